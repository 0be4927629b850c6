"""`github plan`: the plan of a pull request, as its one comment."""

import os
from contextlib import suppress

from reconciler.deploy.plan import Request, load_desired, plan_in
from reconciler.deploy.provenance import provenance_of
from reconciler.deploy.refusals import Blocked
from reconciler.github import labels, pages
from reconciler.github.api import Missing
from reconciler.github.commits import first_parent
from reconciler.github.job import Job, database_digest
from reconciler.github.record import Record, record_of
from reconciler.github.repository import Pull, Repository
from reconciler.github.runner import Page, Runner
from reconciler.loading.loader import load_project
from reconciler.model.errors import WowbitsError
from reconciler.model.plan import Plan
from reconciler.model.wording import plural
from reconciler.store.history import read_revisions
from reconciler.store.location import VARIABLE
from reconciler.store.transaction import Transaction

_DEPENDABOT = "dependabot[bot]"
_CLOSED = "The pull request is closed, so its comment stays as it was reviewed."


class _Behind(WowbitsError):
    """The trial merge is older than what is deployed."""


def plan_pull_request(job: Job) -> None:
    runner = job.runner
    event = runner.variable("GITHUB_EVENT_NAME")
    number, head = runner.event("pull_request.number"), runner.event("pull_request.head.sha")
    if event != "pull_request" or not (number and head):
        raise WowbitsError(
            f"`wowbits github plan` needs the event pull_request and its payload. This is {event}."
        )
    if why := _without_secrets(runner):
        _validate(job, why)
        return
    with runner.repository() as repository:
        pull = repository.pull(number)
        if not pull.is_open:
            runner.log(_CLOSED)
            return
        try:
            plan, record = _plan(job, repository, pull, head)
        except _Behind as error:  # the fault is this run's, so the comment stays as it is
            runner.summarise(_no_plan(job, error))
            raise
        except WowbitsError as error:  # an earlier plan must not stay up as if it still held
            _publish(job, repository, number, head, _no_plan(job, error), None)
            raise
        page = pages.proposal(plan, head, allow_mass_delete=labels.MASS_DELETE in pull.labels)
        _publish(job, repository, number, head, page, record)
    if plan.blocked:
        raise Blocked(plan)


def _plan(job: Job, repository: Repository, pull: Pull, head: str) -> tuple[Plan, Record]:
    checkout = provenance_of(job.top)
    if head not in (checkout.commit, *checkout.ancestors):
        raise WowbitsError(
            f"The checkout does not hold the pull request's commit {head[:10]}. "
            "Give actions/checkout no `ref`."
        )
    base = job.runner.event("pull_request.base.ref") or ""
    onto = head if checkout.commit == head else first_parent(job.top)
    apm = labels.apm_from(pull.labels)
    with job.database() as database:
        desired = load_desired(database, job.scope(), Request(job.env, apm))
        with database.snapshot() as transaction:
            plan, identity = plan_in(transaction, desired), database_digest(database, transaction)
            deployed = _last_changed_by(transaction, plan)
        if deployed and deployed not in checkout.ancestors:
            _require_deployed(repository, deployed, pull.base, onto)
        job.announce(database, plan)
    return plan, record_of(plan, head, base, onto, identity)


def _last_changed_by(transaction: Transaction, plan: Plan) -> str | None:
    """The commit of the newest apply of the whole project that changed anything."""
    deployment = plan.desired.deployment(plan.state.deployments)
    revisions = read_revisions(transaction, deployment) if deployment else []
    return next((r.commit for r in reversed(revisions) if r.deploys_files), None)


def _require_deployed(repository: Repository, deployed: str, base: str, onto: str) -> None:
    """A re-run keeps its old trial merge, whose plan would seem to undo later merges."""
    with suppress(Missing):  # a commit that was applied from a laptop, and never pushed
        if not repository.place(deployed, onto) and repository.place(deployed, base):
            raise _Behind(
                f"This run's checkout lacks {deployed[:10]} of {base}, which is deployed, so its "
                "plan would be wrong. For a new plan, update the pull request's branch or push "
                "a commit to it; a re-run gets the same checkout."
            )


def _no_plan(job: Job, error: WowbitsError) -> Page:
    return pages.failure("No plan", job.folder, job.env, error.diagnostics)


def _publish(
    job: Job, repository: Repository, number: int, head: str, page: Page, record: Record | None
) -> None:
    job.runner.summarise(page)
    # Asked last, as planning takes a while. What is posted after the merge was not reviewed.
    pull = repository.pull(number)
    if not pull.is_open:
        job.runner.log(_CLOSED)
    elif pull.head != head:
        job.runner.log("The pull request has a newer commit, whose run will write the comment.")
    else:
        mark = job.mark("plan", record)
        repository.keep_comment(number, mark, job.body(mark, page))


def _without_secrets(runner: Runner) -> str | None:
    """Which kind of pull request this is, if GitHub gives its runs no secrets."""
    source = runner.event("pull_request.head.repo.full_name") or ""  # a fork may be deleted
    if source.lower() != runner.variable("GITHUB_REPOSITORY").lower():
        return "a pull request from a fork"
    by_dependabot = runner.event("pull_request.user.login") == _DEPENDABOT
    if os.environ.get("GITHUB_ACTOR") == _DEPENDABOT or (
        by_dependabot and not os.environ.get(VARIABLE)
    ):
        return "a pull request from Dependabot"
    return None


def _validate(job: Job, why: str) -> None:
    try:
        project = load_project(job.scope())
        warnings = project.validate(job.env)
    except WowbitsError as error:
        job.runner.summarise(_no_plan(job, error))
        raise
    resources = len(project.definitions)
    job.runner.annotate(warnings)
    job.runner.summarise(pages.validated(project.header.name, job.env, resources, why))
    job.runner.log(f"Valid: {plural(resources, 'resource')}. There is no plan for {why}.")
