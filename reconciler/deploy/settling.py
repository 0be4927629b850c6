"""After an apply: remember which files the database matched, and end the holds that they end."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from reconciler.deploy.branch import Branch
from reconciler.deploy.overwrites import history_from, holding_rollbacks, unsettled_rollbacks
from reconciler.model.desired import Desired
from reconciler.model.history import HeldValue, Provenance, Revision
from reconciler.model.state import Deployment
from reconciler.planning.settling import EarlierFiles, held_again, oldest_compared, still_held
from reconciler.store import history
from reconciler.store.transaction import Transaction

_MOST_MATCHED = 20  # commits that one revision remembers


def is_all_of_commit(desired: Desired, provenance: Provenance) -> bool:
    """A rollback, a partial run, uncommitted edits and `--destroy` say nothing of what Git has."""
    if desired.rollback or not desired.whole:
        return False
    return provenance.origin != "command" or (bool(desired.resources) and not provenance.dirty)


def settles(was: Deployment, desired: Desired, provenance: Provenance) -> bool:
    """Whether this apply can end a hold. Where a branch is followed, only its own applies can."""
    is_own = provenance.origin != "command" or was.branch_revision is None
    return is_own and is_all_of_commit(desired, provenance)


def settle(
    transaction: Transaction,
    was: Deployment,
    now: Deployment,
    desired: Desired,
    provenance: Provenance,
    *,
    older: bool,
) -> None:
    if desired.rollback and now.revision != was.revision:
        _renew_holds(transaction, now)
    if not is_all_of_commit(desired, provenance):
        return
    revisions = history.read_revisions(transaction, now)
    # An older commit shows the files as they once were, unless only a side branch is ahead of it.
    is_stale = older and provenance.origin == "command" and not Branch(desired, provenance).is_tip
    if revisions and not is_stale and provenance.commit not in revisions[-1].matched:
        matched = (*revisions[-1].matched, provenance.commit)[-_MOST_MATCHED:]
        history.save_matched(transaction, now, matched)
    before = [revision for revision in revisions if revision.number <= was.revision]
    if not (settles(was, desired, provenance) and (rollbacks := holding_rollbacks(was, before))):
        return
    branch = Branch(desired, provenance)
    files = _earlier_files(was, before if branch.is_known and not is_stale else [], branch)
    oldest = oldest_compared(before, rollbacks, files)
    past = history_from(transaction, now, revisions, oldest + 1)
    held = still_held(past, {rollback.number for rollback in rollbacks}, files)
    for rollback in rollbacks:
        if held[rollback.number] != rollback.held:
            history.save_held(transaction, now, rollback.number, held[rollback.number])


def _renew_holds(transaction: Transaction, now: Deployment) -> None:
    revisions = history.read_revisions(transaction, now)
    unsettled = unsettled_rollbacks(now, revisions)  # which hold everything anyway
    whole = revisions[1:]  # `gc` has taken from the oldest what it replaced
    settled = {r.number: r for r in whole if r.restores is not None and r not in unsettled}
    if not settled:
        return
    oldest = min(rollback.restores or 0 for rollback in settled.values())
    past = history_from(transaction, now, revisions, oldest + 1)
    renewed: dict[int, set[HeldValue]] = defaultdict(set)
    for number, value in held_again(past, settled):
        renewed[number].add(value)
    for number, values in renewed.items():
        history.save_held(transaction, now, number, values.union(settled[number].held or ()))


def _earlier_files(was: Deployment, revisions: Sequence[Revision], branch: Branch) -> EarlierFiles:
    merged = {r.number for r in revisions if r.origin != "command" or branch.lineage & {*r.matched}}
    if was.branch_revision is None:
        on_branch = {r.number for r in revisions if {*r.matched}.intersection(branch.line)}
        applied = {commit for revision in revisions for commit in revision.matched}
        if not any(applied):  # as in a team that always applies before it commits
            applied = {revision.commit for revision in revisions}
    else:
        on_branch, applied = {was.branch_revision}, {was.branch_commit}
    unapplied = cache(lambda: branch.files_since(applied))
    return EarlierFiles(on_branch, merged, unapplied, cache(branch.default_files))
