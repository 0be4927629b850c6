"""Which values of a plan were put there by a rollback, or by an apply from outside the branch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, differs_at
from reconciler.model.history import Entry, Revision
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change, Overwrite, Plan

_WHOLE: FieldPath = ()


class _Write(NamedTuple):
    """One revision's change to one row."""

    revision: Revision
    change: Change
    before: Data | None
    after: Data | None

    def touches(self, path: FieldPath) -> bool:
        if path == _WHOLE:
            return self.before is None or self.after is None or self.change.previous is not None
        return differs_at(self.before, self.after, path)


def with_overwrites(
    plan: Plan,
    history: Iterable[tuple[Revision, Sequence[Entry]]],
    holding: Collection[int],
    outside: Collection[int],
) -> Plan:
    """Mark what the plan overwrites of the rollbacks that hold, and of the outside applies.

    `history` is newest first, and has every revision since the oldest of those.
    """
    keys = {_key(change) for change in plan.changes}
    writes: dict[Address | str | None, list[_Write]] = defaultdict(list)
    for revision, entries in history:
        for change, _ in entries:
            if change.action != "accept":
                for key in keys & {change.id, change.address, change.previous} - {None}:
                    writes[key].append(_Write(revision, change, *change.sides))

    def marked(change: Change) -> Change:
        earlier = writes.get(_key(change))
        found = _overwrites(change, earlier, holding, outside) if earlier else ()
        return change._replace(overwrites=tuple(found))

    return replace(plan, changes=tuple(map(marked, plan.changes)))


def _key(change: Change) -> Address | str | None:
    """A row is followed by its id. One that is being created can only be known by its address."""
    return change.id if change.before else change.address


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
        undone = next((w for w in rollbacks if _brings_back(change, after, w, path)), None)
        if undone:
            yield Overwrite(path, undone.revision.number, by_rollback=True, brings_back=True)
        if writes and writes[0] is not undone:
            if (newest := writes[0].revision.number) in holding or newest in outside:
                yield Overwrite(path, newest, by_rollback=newest in holding)


def _brings_back(change: Change, after: Data | None, rollback: _Write, path: FieldPath) -> bool:
    if path != _WHOLE:
        return rollback.before is not None and not differs_at(rollback.before, after, path)
    if after is None:
        return rollback.before is None
    if change.previous:
        return rollback.change.previous == change.address
    if rollback.before is None or rollback.after is not None:
        return False
    return set(differing(rollback.before, after)) <= {("apm",)}
