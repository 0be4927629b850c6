"""Keeps track of the rollbacks that hold, and the applies that did not come from the branch."""

from collections.abc import Callable, Sequence

from reconciler.model.history import Provenance, Revision
from reconciler.model.plan import Plan
from reconciler.model.state import Deployment
from reconciler.planning.holds import still_held
from reconciler.planning.overwrites import BEFORE_HISTORY, with_overwrites
from reconciler.planning.writes import History
from reconciler.store import history
from reconciler.store.transaction import Transaction

OnBranch = Callable[[str], bool]  # whether a commit is in the history of the default branch


def mark_overwrites(transaction: Transaction, plan: Plan, on_branch: OnBranch | None) -> Plan:
    """Without `on_branch` there is no telling which applies came from outside, so none counts."""
    deployment = plan.deployment
    if deployment is None or not plan.changes:
        return plan
    revisions = history.read_revisions(transaction, deployment)
    rollbacks = holding_rollbacks(deployment, revisions)
    holding = {revision.number for revision in rollbacks}
    outside = _outside_applies(deployment, revisions, on_branch) if on_branch else set()
    if not (holding or outside):
        return plan
    oldest = min(outside.union((rollback.restores or 0) + 1 for rollback in rollbacks))
    # If the oldest kept revision is from outside, those that `gc` dropped may be too.
    first = revisions[0].number
    is_cut = first in outside and first > (deployment.branch_revision or 0) + 1
    past = _history_from(transaction, deployment, revisions, oldest)
    return with_overwrites(plan, past, holding, {*outside, BEFORE_HISTORY} if is_cut else outside)


def settle_holds(
    transaction: Transaction, was: Deployment, now: Deployment, provenance: Provenance
) -> None:
    """After an apply of all the files, record which values each rollback goes on holding."""
    revisions = history.read_revisions(transaction, now)
    before = [revision for revision in revisions if revision.number <= was.revision]
    if not (rollbacks := holding_rollbacks(was, before)):
        return
    since, lineage = was.branch_revision, {provenance.commit, *provenance.ancestors}

    def files_had(author: Revision, rollback: Revision) -> bool:
        if author.origin != "command" or author.number <= (since or 0) < rollback.number:
            return True
        if author.commit is None:  # without Git, there are no other files
            return provenance.commit is None
        return author.commit in lineage and not author.dirty and author.restores is None

    oldest = min(rollback.restores or 0 for rollback in rollbacks)
    past = _history_from(transaction, now, revisions, min(oldest, since or oldest) + 1)
    held = still_held(past, {rollback.number for rollback in rollbacks}, since, files_had)
    for rollback in rollbacks:
        if held[rollback.number] != rollback.held:
            history.save_held(transaction, now, rollback.number, held[rollback.number])


def holding_rollbacks(deployment: Deployment, revisions: Sequence[Revision]) -> list[Revision]:
    return [r for r in revisions if r.held] + unsettled_rollbacks(deployment, revisions)


def unsettled_rollbacks(deployment: Deployment, revisions: Sequence[Revision]) -> list[Revision]:
    """Those since which the files have not been applied. They hold all that they took out."""
    settled = deployment.settled_revision
    if settled is None:  # the first release did not record it
        whole = [r for r in revisions if r.deploys_files and not r.dirty]
        settled = max(
            (r.number for r in [r for r in whole if r.origin != "command"] or whole), default=0
        )
    return [r for r in revisions if r.restores is not None and r.number > settled]


def _history_from(
    transaction: Transaction, deployment: Deployment, revisions: Sequence[Revision], oldest: int
) -> History:
    entries = history.read_entries(transaction, deployment, oldest, deployment.revision)
    return list(zip(reversed(revisions), entries, strict=False))


def _outside_applies(
    deployment: Deployment, revisions: Sequence[Revision], on_branch: OnBranch
) -> set[int]:
    """Applying the whole of a commit on the branch leaves nothing of the applies before it."""
    outside = set()
    for revision in reversed(revisions):
        if revision.number <= (deployment.branch_revision or 0):
            break
        if revision.restores is not None:
            continue
        commit = None if revision.dirty or revision.older else revision.commit
        if revision.origin == "command" and not (commit and on_branch(commit)):
            outside.add(revision.number)
        elif revision.whole:
            break
    return outside
