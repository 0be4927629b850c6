"""`github apply`: deploy the default branch, if all that it changes was reviewed.

GitHub is asked before the lock is taken and told after it is gone. The plan that was judged is
the one that is carried out, or else none is.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reconciler.deploy.apply import Applier
from reconciler.deploy.plan import Request, load_desired, plan_in
from reconciler.deploy.provenance import provenance_of
from reconciler.deploy.refusals import Consent, OlderCommit, Stale, why_older
from reconciler.github import gate, labels
from reconciler.github.commits import MOST_CHECKED, Commit, commits_since
from reconciler.github.job import Job, database_digest
from reconciler.github.merges import Merges, find_merges
from reconciler.github.outcome import Outcome, Stopped
from reconciler.github.repository import Repository
from reconciler.loading.loader import load_project
from reconciler.loading.project import Project
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance, Revision
from reconciler.model.plan import Plan
from reconciler.model.state import Deployment
from reconciler.planning.review import review
from reconciler.store.database import Database
from reconciler.store.history import read_revisions
from reconciler.store.reader import read_deployments

_TRIES = 3


@dataclass(frozen=True)
class Inputs:
    """What whoever started a manual run has asked for."""

    digest: str | None
    apm: bool | None
    allow_mass_delete: bool
    lock_timeout: float


def apply_merged(job: Job, inputs: Inputs) -> None:
    with job.runner.repository() as repository:
        job.runner.require_default_branch(repository)
        outcome = Outcome(job, repository, job.runner.variable("GITHUB_SHA"))
        try:
            checkout = _checkout(job, outcome.commit)
            with job.database() as database:
                desired = load_desired(database, job.scope(), Request(job.env))
                _Deploy(job, inputs, repository, database, desired, checkout, outcome).run()
        except WowbitsError as error:
            outcome.failed(error)
            raise


def _checkout(job: Job, commit: str) -> Provenance:
    checkout = provenance_of(job.scope().root)
    if checkout.commit != commit:
        raise WowbitsError("The checkout is not at GITHUB_SHA. Give actions/checkout no `ref`.")
    if checkout.shallow:
        raise WowbitsError(
            "The checkout has no history, so there is no telling what was reviewed. "
            "Give actions/checkout `fetch-depth: 0`."
        )
    return replace(checkout, origin="github")


@dataclass(frozen=True)
class _Deploy:
    job: Job
    inputs: Inputs
    repository: Repository
    database: Database
    desired: Desired
    checkout: Provenance
    outcome: Outcome

    def run(self) -> None:
        """If the database changes before we hold the lock, what it then needs is judged afresh."""
        for _ in range(_TRIES):
            with suppress(Stale, OlderCommit):
                return self._attempt()
            self.job.runner.log("The database has changed meanwhile. Planning again.")
        raise WowbitsError("The database keeps changing. Nothing was written; run the job again.")

    def _attempt(self) -> None:
        inputs, commit = self.inputs, self.outcome.commit
        deployment, revisions = self._history()
        project = load_project(self.job.scope(), self.desired.checkout.checked)
        pending = commits_since(project, _deployed(deployment, revisions))
        merges = self._merges(pending)
        self.outcome.pulls = merges.pulls
        with self.database.snapshot() as transaction:
            plans = {
                apm: plan_in(transaction, replace(self.desired, apm=apm))
                for apm in {None, merges.apm, inputs.apm}
            }
            # The choice of APM in a manual run needs no review, so `judged` is without it.
            judged = plans[merges.apm]
            plan = judged if inputs.apm is None else plans[inputs.apm]
            older = why_older(transaction, plan, self.checkout)
            identity = database_digest(self.database, transaction)
        if self.desired.deployment(plan.state.deployments) != deployment:
            raise Stale(plan, "Another apply has run.")
        if older and deployment and deployment.commit != commit:
            return self.outcome.skipped(plan, older)
        if outdated := self._why_outdated():
            return self.outcome.skipped(plan, outdated)

        newest = revisions[-1] if revisions else None
        rolled_back = older or (newest and newest.restores is not None)
        seen_whole, reasons = True, []
        if inputs.digest:
            if rolled_back and plan.changes and self.job.runner.is_rerun:
                reasons = ["A re-run does not undo a rollback. That takes a new run."]
            elif judged.changes and all(inputs.digest != p.digest for p in plans.values()):
                reasons = ["The plan is not the one whose digest this run has."]
        elif older and plan.changes:
            reasons = [older]  # it was rolled back
        elif not (seen_whole := gate.is_reviewed(judged, plans[None], merges)):
            overtaking = self._merges(_overtaking(project, merges, pending))
            dirty = self.checkout.dirty
            reasons = gate.objections(judged, merges, overtaking, newest, identity, dirty=dirty)
        consent = Consent(
            mass_delete=inputs.allow_mass_delete or merges.allow_mass_delete,
            older_commit=older is not None,
        )
        if reasons := [*reasons, *_dangers(plan, consent)]:
            self.job.announce(self.database, judged)
            raise Stopped(judged, reasons)
        applier = Applier(self.database, self.checkout, consent, inputs.lock_timeout)
        applied = applier.apply(review(plan))
        self.job.announce(self.database, applied.plan)
        return self.outcome.applied(applied, seen_whole=seen_whole)

    def _history(self) -> tuple[Deployment | None, list[Revision]]:
        with self.database.snapshot() as transaction:
            deployment = self.desired.deployment(read_deployments(transaction))
            return deployment, read_revisions(transaction, deployment) if deployment else []

    def _merges(self, commits: Sequence[Commit]) -> Merges:
        head, mark = self.outcome.commit, self.job.mark("apply")
        return find_merges(self.repository, commits, head, mark, self.desired.environment)

    def _why_outdated(self) -> str | None:
        """A first run may be behind the branch, as when two merges come back to back."""
        commit = self.outcome.commit
        place = self.repository.place(commit, self.repository.default_branch)
        if place is None:
            return f"The commit {commit[:10]} has left the branch."
        if place != "tip" and self.job.runner.is_rerun:
            return (
                f"This is a re-run of {commit[:10]}, and the branch has moved on. "
                "To deploy its newest commit, run the workflow by hand."
            )
        return None


def _deployed(deployment: Deployment | None, revisions: Sequence[Revision]) -> set[str]:
    """A review is used up once it is deployed, even if an older commit was applied after it."""
    commits = [r.commit for r in revisions if r.deploys_files][-MOST_CHECKED:]
    commits.append(deployment.whole_commit if deployment else None)
    return set(filter(None, commits))


def _overtaking(project: Project, merges: Merges, pending: Sequence[Commit]) -> list[Commit]:
    """The deployed changes to the project that the plan of one of `merges` did not take in."""
    unseen = max((commits_since(project, [base]) for base in merges.bases), key=len, default=[])
    return [commit for commit in unseen[len(pending) :] if commit.touches]


def _dangers(plan: Plan, consent: Consent) -> list[str]:
    """What no review makes up for."""
    found = [f"{c.address} is blocked. {reason}" for c in plan.changes for reason in c.blocked]
    if plan.is_mass_delete and not consent.mass_delete:
        found.append(
            f"The plan deletes {plan.summary['delete']:,} of the project's {plan.owned:,} "
            f"resources, and no pull request that showed them has the label {labels.MASS_DELETE}."
        )
    return found
