"""Which values of a plan were put there by a rollback, or by an apply from outside the branch."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from reconciler.model.address import Address
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change, Overwrite, Plan
from reconciler.planning.holds import GoneRows, held_values, rolled_back
from reconciler.planning.writes import (
    History,
    RowKey,
    Version,
    Write,
    row_key,
    with_renames,
    writes_to,
)

BEFORE_HISTORY = 0  # stands for the revisions that `gc` has dropped


def with_overwrites(
    plan: Plan, history: History, holding: Collection[int], outside: Collection[int]
) -> Plan:
    """Mark what the plan overwrites of the rollbacks that hold, and of the outside applies.

    `history` is newest first. It reaches back to those, and to all that the rollbacks undid.
    With `BEFORE_HISTORY` in `outside`, a value that none of these revisions wrote counts as the
    oldest outside apply's.
    """
    created = {change.address for change in plan.changes if change.before is None}
    former = {a: name for a, name in plan.desired.renamed_from.items() if a in created}
    names = {Address(new.kind, old): new.name for new, old in former.items()}
    gone = _rows_that_are_gone(plan, rolled_back(history, holding))
    keys = gone | {row_key(change) for change in plan.changes}
    writes = writes_to(keys, history, with_renames(names, plan.changes))
    lost = (value for id_ in gone for value in held_values(writes[id_], holding))
    removed = GoneRows(lost, history, plan.changes)

    def marked(change: Change) -> Change:
        earlier = writes.get(row_key(change), [])
        if not (earlier or gone or BEFORE_HISTORY in outside):
            return change
        before, after = change.sides
        old = Version(change.previous or change.address, before)
        new = Version(change.address, after)
        held = list(held_values(earlier, holding)) if change.before else []
        if held and after is None and removed.is_moved(old):
            held = []
        whole = removed.made_again(old, new)
        if not (earlier or whole or BEFORE_HISTORY in outside):
            return change  # which saves comparing its fields
        found: list[Overwrite] = []
        for path in old.differing(new):
            back = [*whole, *(value for value in held if value.is_at(new, path))]
            undone = max((value.rollback.revision.number for value in back), default=None)
            if undone:
                found.append(Overwrite(path, undone, by_rollback=True, brings_back=True))
            if not plan.desired.rollback:
                replaced = _replaced(change, path, earlier, holding, outside)
                found += [overwrite for overwrite in replaced if overwrite.revision != undone]
        return change._replace(overwrites=tuple(found))

    return replace(plan, changes=tuple(map(marked, plan.changes)))


def _rows_that_are_gone(plan: Plan, changes: Iterable[Change]) -> set[RowKey]:
    """The ids of those changes' rows that will not be there after the plan."""
    deleted = {change.id for change in plan.changes if change.after is None}
    staying = {row.id for row in plan.state.rows.values()} - deleted
    return {change.id for change in changes if change.id not in staying}


def _replaced(
    change: Change,
    path: FieldPath,
    earlier: Iterable[Write],
    holding: Collection[int],
    outside: Collection[int],
) -> Iterator[Overwrite]:
    # Deleting a row overwrites whatever was written to it.
    writes = [write for write in earlier if write.touches(path) or change.after is None]
    # Once the files have been applied, what a rollback restored is their own value.
    if writes and writes[0].revision.number in holding and writes[0].revision.held is None:
        yield Overwrite(path, writes[0].revision.number, by_rollback=True)
    if (author := _author(writes)) in outside and (author or change.before is not None):
        yield Overwrite(path, author or min(filter(None, outside)), by_rollback=False)


def _author(writes: list[Write]) -> int:
    """The revision that first wrote the live value, which a rollback may have restored since."""
    newest = None
    for write in writes:
        if newest is None or write.revision.number <= newest:
            if write.revision.restores is None:
                return write.revision.number
            newest = write.revision.restores
    return BEFORE_HISTORY
