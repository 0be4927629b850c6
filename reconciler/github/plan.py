"""`github plan`: the plan of a pull request, as its one comment."""

import os
from dataclasses import replace

from reconciler.deploy.against import plan_against
from reconciler.deploy.plan import PlanOptions, load_desired, plan_in
from reconciler.deploy.provenance import provenance_of
from reconciler.deploy.refusals import Blocked, UndoesRollback, why_held
from reconciler.github import labels, pages
from reconciler.github.job import Job
from reconciler.github.lines import Review, review_of
from reconciler.github.repository import Pull, Repository
from reconciler.github.runner import Page, Runner
from reconciler.github.trial_merge import first_parent, merge_afresh
from reconciler.model.errors import WowbitsError
from reconciler.model.plan import Plan
from reconciler.store.location import VARIABLE

_DEPENDABOT = "dependabot[bot]"


def plan_pull_request(job: Job, *, against_base: bool) -> None:
    runner = job.runner
    if runner.variable("GITHUB_EVENT_NAME") == "merge_group":
        runner.log("A merge queue needs no plan: the apply checks those of its pull requests.")
        return
    number, head = runner.pull_request("plan")
    with runner.repository() as repository:
        pull = repository.pull(number)._replace(head=head)
        if reason := pull.why_not_comment(head):
            runner.log(reason)
            return
        try:
            plan, base = _plan(job, repository, pull, against_base or _has_no_secrets(runner, pull))
        except WowbitsError as error:  # an earlier plan must not stay up as if it still held
            failure = pages.failure("No plan", job.folder, job.env, error.diagnostics)
            _publish(job, repository, pull, failure, None, is_news=True)
            raise
        page = pages.proposal(plan, pull)
        is_news = bool(plan.changes) or plan.desired.apm is not None
        _publish(job, repository, pull, page, review_of(plan, base), is_news=is_news)
    if plan.blocked:
        raise Blocked(plan)
    if plan.undone_rollbacks and labels.UNDO_ROLLBACK not in pull.labels:
        advice = f"Revert the change in Git, or add the label {labels.UNDO_ROLLBACK}."
        raise UndoesRollback(plan, f"{why_held(plan)} {advice}")


def _plan(
    job: Job, repository: Repository, pull: Pull, against_base: bool
) -> tuple[Plan, str | None]:
    """The plan, and the commit that it compares with if it reads no database."""
    checkout = provenance_of(job.top)
    if pull.head not in (checkout.commit, *checkout.ancestors):
        raise WowbitsError(
            f"The checkout does not hold the pull request's commit {pull.head[:10]}. "
            "Give actions/checkout no `ref`."
        )
    options = PlanOptions(job.env, labels.apm_from(pull.labels))
    is_merge = checkout.commit != pull.head
    if against_base or not is_merge or repository.place(first_parent(job.top), pull.base) != "tip":
        tip = merge_afresh(job.top, job.runner.variable("GITHUB_SERVER_URL"), pull.base, pull.head)
        if against_base:
            plan = replace(plan_against(job.scope(), tip, options), against=pull.base)
            job.announce(None, plan)
            return plan, tip
    with job.database() as database:
        desired = load_desired(database, job.scope(), options)
        with database.snapshot() as transaction:
            plan = plan_in(transaction, desired, repository.on_branch)
        job.announce(database, plan)
    return plan, None


def _publish(
    job: Job, repository: Repository, pull: Pull, page: Page, review: Review | None, is_news: bool
) -> None:
    job.runner.summarise(page)
    if pull.is_fork:  # its token cannot write
        return
    # Asked last, as planning takes a while. What is posted after the merge was not reviewed.
    if reason := repository.pull(pull.number).why_not_comment(pull.head):
        job.runner.log(reason)
    else:
        mark = job.mark("plan", review)
        repository.keep_comment(pull.number, mark, job.body(mark, page), create=is_news)


def _has_no_secrets(runner: Runner, pull: Pull) -> bool:
    """GitHub keeps the repository's secrets from the runs of forks and of Dependabot."""
    people = runner.event("pull_request.user.login"), os.environ.get("GITHUB_ACTOR")
    return pull.is_fork or (_DEPENDABOT in people and not os.environ.get(VARIABLE))
