"""When a hold ends: once the project's own files have changed the field, or the value is back.

The files are compared only with earlier versions of themselves. What a rollback or another branch
put in the database says nothing about them.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from reconciler.model.data import to_data
from reconciler.model.history import HeldValue, Revision
from reconciler.model.kinds import Specs
from reconciler.planning.holds import TakenOut, held_values, rolled_back
from reconciler.planning.writes import History, Version, Write, writes_to


class EarlierFiles(NamedTuple):
    """Earlier versions of the files. A number is a revision at which the database matched one."""

    on_branch: Collection[int]  # the branch itself was that version
    merged: Collection[int]  # the branch has that version in its history, perhaps by a merge
    unapplied: Callable[[], Iterable[Specs]]  # the versions since the last one that was applied
    # For a side branch, the files of the default branch, which may keep what this one has left.
    default_branch: Callable[[], Iterable[Specs]]


def oldest_compared(
    revisions: Sequence[Revision], holding: Iterable[Revision], files: EarlierFiles
) -> int:
    """`still_held` needs the history after this revision."""
    oldest = min(rollback.restores or 0 for rollback in holding)
    for revision in reversed(revisions):
        if revision.number >= oldest and revision.restores is not None:
            oldest = min(oldest, revision.restores)
    return min([oldest, *_since(oldest, files.on_branch), *_since(oldest, files.merged)])


def still_held(
    history: History, holding: Collection[int], files: EarlierFiles
) -> Mapping[int, frozenset[HeldValue]]:
    """What each rollback holds, now that the database has been made to match the files."""
    restores = {revision.number: revision.restores for revision, _ in history}
    held: dict[int, set[HeldValue]] = {number: set() for number in holding}
    for value, resource in _values(history, holding):
        number = value.rollback.revision.number
        written = min(value.author.number, number - 1)
        while (restored := restores.get(written)) is not None:
            written = restored  # a rollback only repeats what an earlier revision wrote
        is_left = _has_changed(value, resource, files, written)
        if not is_left or _is_in(value, value.version, files.default_branch()):
            held[number].add(value.stored)
    return {number: frozenset(values) for number, values in held.items()}


def held_again(history: History, rollbacks: Collection[int]) -> Iterator[tuple[int, HeldValue]]:
    """What earlier rollbacks took out of the fields that the newest one has put back as they did.

    A fix ends a hold. If the fix is rolled back, reverting it would bring back the first mistake.
    """
    newest = history[0][0].number
    unsettled = [(replace(revision, held=None), entries) for revision, entries in history]
    for value, resource in _values(unsettled, rollbacks):
        before, now = resource.at(newest - 1), resource.at(newest)
        if value.differs(before, now) and not value.differs(now, value.rollback.after):
            yield value.rollback.revision.number, value.stored


class _Resource(NamedTuple):
    """The writes to a row, and those to the rows that had its name. Both are newest first."""

    by_id: Sequence[Write]
    by_name: Sequence[Write]

    def at(self, number: float) -> Version:
        """As the revisions up to this one left it."""
        own, named = (
            next((w.after for w in writes if w.revision.number <= number), writes[-1].applied)
            for writes in self
        )
        return named if own.data is None else own


def _values(history: History, holding: Collection[int]) -> Iterator[tuple[TakenOut, _Resource]]:
    changes = list(rolled_back(history, holding))
    rows = writes_to({key for c in changes for key in (c.id, c.address)}, history, {})
    for id_ in {change.id for change in changes}:
        for value in held_values(rows[id_], holding):
            resource = _Resource(rows[id_], rows[value.rollback.change.address])
            if not value.came_back(resource.by_name):
                yield value, resource


def _has_changed(value: TakenOut, resource: _Resource, files: EarlierFiles, written: int) -> bool:
    """Whether the files changed the field since the rollback, or had the value and left it."""
    now = resource.at(float("inf"))
    recent = _since(value.rollback.revision.number - 1, files.on_branch)
    if any(value.differs(resource.at(seen), now) for seen in recent):
        if not _is_in(value, now, files.default_branch()):  # or a side branch has only caught up
            return True
    applied = map(resource.at, _since(written, {*files.on_branch, *files.merged}))
    had = any(not value.differs(version, value.version) for version in applied)
    return had or _is_in(value, value.version, files.unapplied())


def _since(number: int, seen: Collection[int]) -> list[int]:
    """Those that show the files from a revision on, starting with the last one up to it."""
    first = max((other for other in seen if other <= number), default=number)
    return [other for other in seen if other >= first]


def _is_in(value: TakenOut, wanted: Version, projects: Iterable[Specs]) -> bool:
    """Whether any of the projects agrees with `wanted` in the value's field."""
    address = value.version.address
    specs = (resources.get(address) for resources in projects)
    versions = (Version(address, to_data(spec) if spec else None) for spec in specs)
    return any(not value.differs(version, wanted) for version in versions)
