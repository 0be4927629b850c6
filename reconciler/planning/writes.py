"""History as the writes to each row, in one form however things have been renamed since."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.data import Data, differing, differs_at, to_data
from reconciler.model.history import Revision, RevisionEntry
from reconciler.model.kinds.spec import FieldPath, NewNames
from reconciler.model.plan import Change

WHOLE: FieldPath = ()  # stands for a row's existence and its name

History = Sequence[tuple[Revision, Sequence[RevisionEntry]]]  # newest first
RowKey = Address | str | None


class Version(NamedTuple):
    """A row at one time."""

    address: Address
    data: Data | None  # None: there is no row

    def differs_at(self, other: "Version", path: FieldPath) -> bool:
        if path != WHOLE:
            return differs_at(self.data, other.data, path)
        if self.data is None or other.data is None:
            return self.data is not other.data
        return self.address != other.address

    def differing(self, other: "Version") -> list[FieldPath]:
        paths = [WHOLE] if self.differs_at(other, WHOLE) else []
        if self.data is None or other.data is None:
            return paths
        # APM is switched by a flag, and so is never at odds with the files.
        return [path for path in differing(self.data, other.data) if path != ("apm",)] + paths


class Write(NamedTuple):
    """One revision's change to one row."""

    revision: Revision
    change: Change
    before: Version
    after: Version
    applied: Version  # what the last apply had written, which an edit by hand may have covered

    def touches(self, path: FieldPath) -> bool:
        return self.before.differs_at(self.after, path)


def row_key(change: Change) -> RowKey:
    """A row is followed by its id. One that is being created can only be known by its address."""
    return change.id if change.before else change.address


def writes_to(
    keys: Collection[RowKey], history: History, names: NewNames
) -> dict[RowKey, list[Write]]:
    """Newest first. References use the newest names, and then those in `names`."""
    writes: dict[RowKey, list[Write]] = defaultdict(list)
    for revision, entries in history:
        changes = [entry.change for entry in entries]
        for change in changes:
            for key in {change.id, change.address, change.previous} - {None}:
                if key in keys:
                    writes[key].append(_write(revision, change, names))
        names = with_renames(names, changes)
    return writes


def with_renames(names: NewNames, changes: Iterable[Change]) -> NewNames:
    """From the addresses before these changes to the final names, given those after them."""
    renamed = {change.address: change.previous for change in changes if change.previous}
    kept = {address: name for address, name in names.items() if address not in renamed}
    return kept | {old: names.get(new, new.name) for new, old in renamed.items()}


def _write(revision: Revision, change: Change, names: NewNames) -> Write:
    specs = change.before, change.after, change.applied or change.before
    before, after, applied = (to_data(spec.with_renamed(names)) if spec else None for spec in specs)
    was = change.previous or change.address
    versions = Version(was, before), Version(change.address, after), Version(was, applied)
    return Write(revision, change, *versions)
