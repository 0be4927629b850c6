"""The values that rollbacks took out: how to recognise one, and when the hold on it ends.

A value is held until it comes back with consent, the files revert it, or they give its field
another new value. Files that never had the value have not reverted it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.data import Data, leaves
from reconciler.model.digests import canonical
from reconciler.model.history import HeldValue, Revision
from reconciler.model.kinds import KINDS, Node
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change
from reconciler.planning.writes import WHOLE, History, RowKey, Version, Write, writes_to

_FILE_FIELDS = ("files", "shared")


class TakenOut(NamedTuple):
    """One value that a rollback took out: that of `version` at `path`."""

    rollback: Write
    author: Revision  # the one that wrote it, or for an edit by hand the rollback's own
    version: Version
    path: FieldPath

    @property
    def stored(self) -> HeldValue:
        return HeldValue(self.rollback.change.id or "", self.path, self.author.number)

    def is_at(self, new: Version, path: FieldPath) -> bool:
        """Whether a row that is there now would have this value again. Code may have moved."""
        old, restored = self.version, self.rollback.after
        if WHOLE in (path, self.path):
            return path == self.path and not old.differs_at(new, WHOLE)
        if _code(old, self.path) & _code(new, path) - _code(restored, WHOLE):
            return True
        overlaps = path[: len(self.path)] == self.path[: len(path)]
        return overlaps and not old.differs_at(new, path) and restored.differs_at(new, path)


class HeldResources:
    """The held values of rows that are gone. With no id to follow, they are known by content."""

    def __init__(self, values: Iterable[TakenOut]) -> None:
        self._by_content: dict[str | None, list[TakenOut]] = defaultdict(list)
        for value in values:
            if (content := _content(value.version)) not in (None, _content(value.rollback.after)):
                self._by_content[content].append(value)

    def made_again(self, old: Version, new: Version) -> list[TakenOut]:
        """Those that a change brings back: in a new row, or in the row that has taken the name."""
        found = self._by_content.get(_content(new), []) if self._by_content else []
        if old.data is None or not found:
            return found
        is_changed = _content(old) != _content(new)
        return [value for value in found if is_changed and value.version.address == new.address]


def rolled_back(history: History, holding: Collection[int]) -> Iterator[Change]:
    """The changes that the rollbacks in `holding` made."""
    for revision, entries in history:
        if revision.number in holding:
            yield from (entry.change for entry in entries)


def held_values(writes: Sequence[Write], holding: Collection[int]) -> Iterator[TakenOut]:
    """What the rollbacks in `holding` hold of one row, whose writes are given newest first."""
    for rollback in (write for write in writes if write.revision.number in holding):
        held = rollback.revision.held  # None until the files are next applied
        yield from (v for v in _taken_out(rollback, writes) if held is None or v.stored in held)


def still_held(
    history: History,
    holding: Collection[int],
    since: int | None,
    files_had: Callable[[Revision, Revision], bool],
) -> Mapping[int, frozenset[HeldValue]]:
    """What each rollback holds, now that the database has been made to match the files.

    `since` is the revision at which it last matched the same branch, if that is known.
    `files_had(author, rollback)` says whether these files have had what `author` wrote.
    """
    changes = list(rolled_back(history, holding))
    rows = writes_to({key for c in changes for key in (c.id, _key_now(c))}, history, {})
    held: dict[int, set[HeldValue]] = {number: set() for number in holding}
    for id_ in {change.id for change in changes}:
        for value in held_values(rows[id_], holding):
            rollback, change = value.rollback.revision, value.rollback.change
            is_own = value.author is rollback
            is_reverted = not change.drifted if is_own else files_had(value.author, rollback)
            if not (is_reverted or _is_replaced(value, rows[_key_now(change)], since)):
                held[rollback.number].add(value.stored)
    return {number: frozenset(values) for number, values in held.items()}


def _key_now(change: Change) -> RowKey:
    """A deleted row can only come back with another id."""
    return change.id if change.after else change.address


def _is_replaced(value: TakenOut, writes: Sequence[Write], since: int | None) -> bool:
    """Whether it has come back, which took consent, or the files have changed its field."""
    later = [w.after for w in writes if w.revision.number > value.rollback.revision.number]
    if value.rollback.after.data is None:
        later = [version for version in later if _content(version) == _content(value.version)]
    if any(not version.differs_at(value.version, value.path) for version in later):
        return True
    now = writes[0].after
    if since is None:
        return now.differs_at(value.rollback.after, value.path)
    recent = [write for write in writes if write.revision.number > since]
    return bool(recent) and now.differs_at(recent[-1].applied, value.path)


def _taken_out(rollback: Write, writes: Sequence[Write]) -> Iterator[TakenOut]:
    """A rollback takes out the live value, and also any that was tried before it since."""
    between = range((rollback.revision.restores or 0) + 1, rollback.revision.number)
    undone = [write for write in writes if write.revision.number in between]

    def paths_in(version: Version) -> list[FieldPath]:
        return [path for path in version.differing(rollback.after) if rollback.touches(path)]

    deletes = rollback.after.data is None  # then each version of the row is a value of its own
    for write in undone:
        for path in paths_in(write.after):
            if deletes or write.touches(path):
                yield TakenOut(rollback, write.revision, write.after, path)
    for version in (rollback.before, rollback.applied):
        for path in paths_in(version):
            versions = (write.after for write in undone if deletes or write.touches(path))
            if all(v != version if deletes else v.differs_at(version, path) for v in versions):
                yield TakenOut(rollback, rollback.revision, version, path)


def _code(version: Version, path: FieldPath) -> set[str]:
    """The digests of a function's files at or below a path."""
    if version.address.kind != "function" or version.data is None:
        return set()
    files: Data = {key: version.data[key] for key in _FILE_FIELDS if version.data.get(key)}
    return {digest for at, digest in leaves(files) if at[: len(path)] == path}


def _content(version: Version) -> str | None:
    """What makes a resource the same one under any name and wherever its files lie.

    It leaves out what changes without anybody touching that very resource.
    """
    if not version.data:  # there is no row, or it is the project itself
        return None
    kind = version.address.kind
    inherited = {"apm", "shared", *(["config"] if issubclass(KINDS[kind], Node) else [])}
    data = {key: value for key, value in version.data.items() if key not in inherited}
    if kind == "function":
        data |= {"files": sorted(data["files"].values()), "private_files": None}
        data["entrypoint"] = data["entrypoint"].rpartition(":")[2]
    return canonical([kind, data])
