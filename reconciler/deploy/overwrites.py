"""Keeps track of the rollbacks that hold, and the applies that did not come from the branch."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reconciler.model.history import Revision
from reconciler.model.plan import Plan
from reconciler.model.state import Deployment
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
    newest = revisions[-1] if revisions else None
    if plan.desired.rollback and newest and newest.restores is not None:
        # Whatever Git has done since, undoing a rollback brings back all that it took out.
        revisions[-1] = replace(newest, held=None)
        rollbacks.append(newest)
    holding = {revision.number for revision in rollbacks}
    outside = _outside_applies(deployment, revisions, on_branch) if on_branch else set()
    if not (holding or outside):
        return plan
    oldest = min(outside.union((rollback.restores or 0) + 1 for rollback in rollbacks))
    # If the oldest kept revision is from outside, those that `gc` dropped may be too.
    first = revisions[0].number
    is_cut = first in outside and first > (deployment.branch_revision or 0) + 1
    past = history_from(transaction, deployment, revisions, oldest)
    return with_overwrites(plan, past, holding, {*outside, BEFORE_HISTORY} if is_cut else outside)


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


def history_from(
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
