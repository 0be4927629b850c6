"""`github apply`: deploy the default branch, if all that it changes was reviewed.

GitHub is asked before the lock is taken and told after it is gone. The plan that was judged is
the one that is carried out, or else none is.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reconciler.deploy.apply import Applier
from reconciler.deploy.plan import PlanOptions, load_desired, plan_in
from reconciler.deploy.provenance import provenance_of
from reconciler.deploy.refusals import Consent, OlderCommit, Stale, refuse_suspended, why_older
from reconciler.github.gate import Approval, Facts, decide
from reconciler.github.job import Job
from reconciler.github.lines import lines_in, lines_of, manual_digest
from reconciler.github.merges import MOST_COMMITS, Merged, commits_since, dated, find_merges
from reconciler.github.outcome import Outcome, Stopped
from reconciler.github.repository import Repository
from reconciler.loading.git import git
from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance, Revision
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.state import Deployment
from reconciler.planning.review import review
from reconciler.store.database import Database
from reconciler.store.history import read_entries, read_revisions
from reconciler.store.projects import read_deployments
from reconciler.store.transaction import Transaction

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
        outcome = Outcome(job, repository, job.runner.commit)
        try:
            checkout = _checkout(job, outcome.commit)
            with job.database() as database:
                desired = load_desired(database, job.scope(), PlanOptions(job.env))
                checkout = replace(checkout, dirty=checkout.dirty or desired.checkout.dirty)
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
        job, inputs, on_branch = self.job, self.inputs, self._on_branch
        deployment, revisions = self._history()
        merges = self.outcome.merges = self._merges(deployment, revisions)
        labelled_apm = next((merged.apm for merged in merges if merged.apm is not None), None)
        apm = labelled_apm if inputs.apm is None else inputs.apm
        approvals = [
            Approval(dated(seen, job.top, deployment, revisions), m.pull.labels, m.pull.number)
            for m in merges
            for seen in m.reviews
        ]
        with self.database.snapshot() as transaction:
            # A digest may come from a plan that knew of neither choice of APM.
            plans = {
                choice: plan_in(transaction, replace(self.desired, apm=choice), on_branch)
                for choice in ({None, labelled_apm, apm} if inputs.digest else {apm})
            }
            plan = plans[apm]
            if plan.deployment != deployment:
                raise Stale(plan, "Another apply has run.")
            older = why_older(transaction, plan, self.checkout)
            written = _written_since(transaction, deployment, revisions, approvals)
        digests = {digest for p in plans.values() for digest in (p.digest, manual_digest(p))}
        facts = Facts(
            lines_of(plan),
            approvals,
            written,
            dropped=revisions[0].number - 1 if revisions else 0,
            forks=[merged.pull.number for merged in merges if merged.pull.is_fork],
            outdated=older or self._why_outdated(),
            blocked=[f"{c.address} is blocked. {why}" for c in plan.changes for why in c.blocked],
            is_mass_delete=plan.is_mass_delete,
            allow_mass_delete=inputs.allow_mass_delete,
            has_digest=inputs.digest in digests if inputs.digest else None,
            is_rerun=job.runner.is_rerun,
        )
        action, reasons = decide(facts)
        if action == "skip":
            return self.outcome.skipped(plan, reasons[0])
        refuse_suspended(plan, self.checkout)
        if action == "stop":
            job.announce(self.database, plan)
            raise Stopped(plan, reasons)
        consent = Consent(
            mass_delete=plan.is_mass_delete, undo_rollback=bool(plan.undone_rollbacks)
        )
        applier = Applier(
            self.database, self.checkout, consent, inputs.lock_timeout, on_branch=on_branch
        )
        applied = applier.apply(review(plan))
        job.announce(self.database, applied.plan)
        return self.outcome.applied(applied)

    def _history(self) -> tuple[Deployment | None, list[Revision]]:
        with self.database.snapshot() as transaction:
            deployment = self.desired.deployment(read_deployments(transaction))
            return deployment, read_revisions(transaction, deployment) if deployment else []

    def _merges(self, deployment: Deployment | None, revisions: Sequence[Revision]) -> list[Merged]:
        """A merge that was deployed stays so, even if an older commit was applied after it."""
        deployed = [r.commit for r in revisions if r.deploys_files][-MOST_COMMITS:]
        deployed.append(deployment.whole_commit if deployment else None)
        commits = commits_since(self.job.top, set(filter(None, deployed)))
        mark, environment = self.job.mark("apply"), self.desired.environment
        return find_merges(self.repository, commits, mark, environment)

    def _on_branch(self, commit: str) -> bool:
        asked = git(self.job.top, "merge-base", "--is-ancestor", "--", commit, "HEAD")
        return asked.returncode == 0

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


def _written_since(
    transaction: Transaction,
    deployment: Deployment | None,
    revisions: Sequence[Revision],
    approvals: Sequence[Approval],
) -> dict[tuple[Address, FieldPath], int]:
    """The newest revision that wrote each field, of those that came after one of the reviews."""
    later = [r.number for r in revisions if any(a.review.revision < r.number for a in approvals)]
    written: dict[tuple[Address, FieldPath], int] = {}
    if deployment and later:
        history = read_entries(transaction, deployment, later[0], later[-1])
        for number, entries in zip(reversed(later), history, strict=False):
            changes = (change for change, _ in entries if change.action != "accept")
            for line in (line for change in changes for line in lines_in(change)):
                written.setdefault((line.address, line.field), number)
    return written
