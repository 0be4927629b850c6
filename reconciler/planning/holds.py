"""The values that rollbacks took out, and how to recognise one that is coming back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, leaves, value_at
from reconciler.model.digests import canonical
from reconciler.model.history import HeldValue, Revision
from reconciler.model.kinds import KINDS, Node
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.plan import Change
from reconciler.planning.writes import WHOLE, History, Version, Write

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

    @property
    def is_resource(self) -> bool:
        """Whether the rollback deleted the row, so that all of its content is the value."""
        return self.rollback.after.data is None

    def differs(self, one: Version, other: Version) -> bool:
        """Whether two versions of the resource differ in the field that this is a value of."""
        if self.is_resource:
            return content(one) != content(other)
        return (one.data is None) != (other.data is None) or one.differs_at(other, self.path)

    def came_back(self, writes: Iterable[Write]) -> bool:
        """Whether it was written again after the rollback, which took consent."""
        later = (w.after for w in writes if w.revision.number > self.rollback.revision.number)
        if self.is_resource:  # with another model, say, it was a new value and nobody was asked
            later = (row for row in later if not row.differs_at(self.version, ("config",)))
        return any(not self.differs(version, self.version) for version in later)

    def is_at(self, new: Version, path: FieldPath) -> bool:
        """Whether a row would have this value again at a path. Code may have moved."""
        old, restored = self.version, self.rollback.after
        if WHOLE in (path, self.path):
            return path == self.path and not old.differs_at(new, WHOLE)
        if _code(old, self.path) & _code(new, path) - _code(restored, WHOLE):
            return True
        overlaps = path[: len(self.path)] == self.path[: len(path)]
        return overlaps and not old.differs_at(new, path) and restored.differs_at(new, path)


class GoneRows:
    """The held values of rows that are gone. Another row stands for one by its name or content."""

    def __init__(self, values: Iterable[TakenOut], history: History, planned: Sequence[Change]):
        self._history, self._planned = history, planned
        self._values: dict[Address | str | None, list[TakenOut]] = defaultdict(list)
        for value in values:
            if value.version.data:
                self._values[content(value.version)].append(value)
                self._values[value.version.address].append(value)
                if value.rollback.after.address != value.version.address:
                    self._values[value.rollback.after.address].append(value)

    def made_again(self, old: Version, new: Version) -> list[TakenOut]:
        """Those that a change brings back: in a new row, or in the row that has taken the name."""
        if not self._values or not new.data:
            return []
        found = self._values.get(new.address, [])
        if old.data is None:
            found = [*found, *self._values.get(content(new), [])]
        return [value for value in found if self._has(new, value) and not self._has(old, value)]

    def is_moved(self, deleted: Version) -> bool:
        """Whether the plan makes a row again under another name, and so only renames it."""
        return content(deleted) in self._contents["create"]

    def _has(self, row: Version, value: TakenOut) -> bool:
        if row.data is None:
            return False
        if not value.is_resource:
            return value.is_at(row, value.path) or value.is_at(row, value.path[:1])
        if row.address != value.version.address and content(row) in self._contents["delete"]:
            return False  # it is a live resource that gets a new name
        return content(row) == content(value.version) and all(
            self._left.get(setting, 0) > value.rollback.revision.number
            for setting in _settings_left(value.version.data, row.data)
        )

    @cached_property
    def _contents(self) -> dict[str, set[str | None]]:
        """Of the rows that the plan creates, and of those that it deletes."""
        found: dict[str, set[str | None]] = {"create": set(), "delete": set()}
        for change in (change for change in self._planned if change.action in found):
            before, after = change.sides
            found[change.action].add(content(Version(change.address, after or before)))
        return found

    @cached_property
    def _left(self) -> dict[str, float]:
        """The last revision in which a row left each setting, as all do when a default changes."""
        past = ((r.number, e.change) for r, entries in reversed(self._history) for e in entries)
        return {
            setting: number
            for number, change in (*past, *((float("inf"), change) for change in self._planned))
            if change.before and change.after
            for setting in _settings_left(*change.sides)
        }


def rolled_back(history: History, holding: Collection[int]) -> Iterator[Change]:
    """The changes that the rollbacks in `holding` made."""
    for revision, entries in history:
        if revision.number in holding:
            yield from (entry.change for entry in entries)


def held_values(writes: Sequence[Write], holding: Collection[int]) -> Iterator[TakenOut]:
    """What the rollbacks in `holding` hold of one row, whose writes are given newest first."""
    for rollback in (write for write in writes if write.revision.number in holding):
        held = rollback.revision.held  # None until the files are next applied
        for value in _taken_out(rollback, writes):
            if (held is None or value.stored in held) and not value.came_back(writes):
                yield value


def content(version: Version) -> str | None:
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


def _settings_left(before: Data | None, after: Data | None) -> list[str]:
    """Each value under `config` that a change replaces, with its path."""
    old, new = (value_at(data, ("config",)) or {} for data in (before, after))
    return [canonical([path, value_at(old, path)]) for path in differing(old, new)]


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
