"""Which values of a plan were put there by a rollback, or by an apply from outside the branch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, differs_at, to_data
from reconciler.model.history import Revision, RevisionEntry
from reconciler.model.kinds import Node, Spec
from reconciler.model.kinds.spec import FieldPath, NewNames
from reconciler.model.plan import Change, Overwrite, Plan

_WHOLE: FieldPath = ()  # stands for a row's existence and its name
BEFORE_HISTORY = 0  # stands for the revisions that `gc` has dropped


class _Write(NamedTuple):
    """One revision's change to one row. References use the names that hold after the plan."""

    revision: Revision
    change: Change
    before: Data | None
    after: Data | None
    applied: Data | None  # what the last apply had written, if the row was edited by hand since

    def touches(self, path: FieldPath) -> bool:
        if path == _WHOLE:
            return self.before is None or self.after is None or self.change.previous is not None
        return differs_at(self.before, self.after, path)


def with_overwrites(
    plan: Plan,
    history: Iterable[tuple[Revision, Sequence[RevisionEntry]]],
    holding: Collection[int],
    outside: Collection[int],
) -> Plan:
    """Mark what the plan overwrites of the rollbacks that hold, and of the outside applies.

    `history` is newest first. It reaches back to those, and to all that the rollbacks undid.
    With `BEFORE_HISTORY` in `outside`, a value that none of these revisions wrote counts as the
    oldest outside apply's.
    """
    keys = {_key(change) for change in plan.changes}
    names = _with_renames({}, plan.changes)
    writes: dict[Address | str | None, list[_Write]] = defaultdict(list)
    for revision, entries in history:
        changes = [entry.change for entry in entries]
        for change in changes:
            for key in keys & {change.id, change.address, change.previous} - {None}:
                specs = change.before, change.after, change.applied
                sides = (to_data(spec.with_renamed(names)) if spec else None for spec in specs)
                writes[key].append(_Write(revision, change, *sides))
        names = _with_renames(names, changes)

    def marked(change: Change) -> Change:
        earlier = writes.get(_key(change), [])
        may_overwrite = earlier or BEFORE_HISTORY in outside
        found = _overwrites(change, earlier, holding, outside) if may_overwrite else ()
        return change._replace(overwrites=tuple(found))

    return replace(plan, changes=tuple(map(marked, plan.changes)))


def _key(change: Change) -> Address | str | None:
    """A row is followed by its id. One that is being created can only be known by its address."""
    return change.id if change.before else change.address


def _with_renames(names: NewNames, changes: Iterable[Change]) -> NewNames:
    """From the addresses before these changes to the final names, given those after them."""
    renamed = {change.address: change.previous for change in changes if change.previous}
    kept = {address: name for address, name in names.items() if address not in renamed}
    return kept | {old: names.get(new, new.name) for new, old in renamed.items()}


def _overwrites(
    change: Change, earlier: list[_Write], holding: Collection[int], outside: Collection[int]
) -> Iterator[Overwrite]:
    before, after = change.sides
    if before is None or after is None:
        paths = [_WHOLE]
    else:  # APM is switched by a flag, and so is never at odds with the files
        paths = [path for path in differing(before, after) if path != ("apm",)]
        paths += [_WHOLE] if change.previous else []
    for path in paths:
        # Deleting a row overwrites whatever was written to it.
        writes = [write for write in earlier if write.touches(path) or after is None]
        rollbacks = (write for write in writes if write.revision.number in holding)
        undone = next((w for w in rollbacks if _brings_back(change, after, path, w, earlier)), None)
        if undone:
            yield Overwrite(path, undone.revision.number, by_rollback=True, brings_back=True)
        if writes and writes[0] is not undone and writes[0].revision.number in holding:
            yield Overwrite(path, writes[0].revision.number, by_rollback=True)
        if (author := _author(writes)) in outside and (author or before is not None):
            yield Overwrite(path, author or min(filter(None, outside)), by_rollback=False)


def _author(writes: list[_Write]) -> int:
    """The revision that first wrote the live value, which a rollback may have restored since."""
    newest = None
    for write in writes:
        if newest is None or write.revision.number <= newest:
            if write.revision.restores is None:
                return write.revision.number
            newest = write.revision.restores
    return BEFORE_HISTORY


def _brings_back(
    change: Change, after: Data | None, path: FieldPath, rollback: _Write, earlier: list[_Write]
) -> bool:
    """A rollback takes out the live value, and also any that was tried before it since."""
    between = range((rollback.revision.restores or 0) + 1, rollback.revision.number)
    undone = [write for write in earlier if write.revision.number in between]
    taken_out = [rollback.before, rollback.applied, *(w.after for w in undone if w.touches(path))]
    if path != _WHOLE:
        is_among = any(old and not differs_at(old, after, path) for old in taken_out)
        return is_among and differs_at(rollback.after, after, path)
    if after is None:
        was_deleted = rollback.before is None or any(write.after is None for write in undone)
        return was_deleted and rollback.after is not None
    if change.previous:
        former_names = {rollback.change.previous, *(write.change.address for write in undone)}
        return change.address in former_names - {rollback.change.address}
    taken_out += [write.after for write in undone]
    return rollback.after is None and any(
        old and _is_same_resource(change.after, old, after) for old in taken_out
    )


def _is_same_resource(spec: Spec | None, old: Data, new: Data) -> bool:
    """Whether they differ only in what changes without anybody touching that very resource."""
    inherited = {"apm", "shared", *(["config"] if isinstance(spec, Node) else [])}
    return all(path[0] in inherited for path in differing(old, new))
