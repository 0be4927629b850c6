"""The three-way comparison of the files, the last applied state and the live rows."""

from collections.abc import Iterator
from functools import cached_property

from reconciler.model.address import Address
from reconciler.model.data import differing, differs_at, to_data
from reconciler.model.kinds import Spec, in_order
from reconciler.model.kinds.spec import same
from reconciler.model.plan import Action, Change
from reconciler.model.state import Record, Row
from reconciler.planning.matching import Matching


class Diff:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.desired, self.state = matching, matching.desired, matching.state
        # The rows that nothing in the files stands for.
        self.unmatched = {a: row for a, row in self.state.rows.items() if a not in matching.taken}
        owned = {address for address, row in self.unmatched.items() if matching.is_owned(row)}
        self.forgotten = {
            a for a in owned if not self.desired.forget.isdisjoint(self._addresses(a))
        }
        self.deleted = owned - self.forgotten if self.desired.whole else set()
        # References are compared under the names that hold afterwards, so that a rename changes
        # nothing that refers to it, and a link to a row that another replaces does change.
        self.new_names = {old: new.name for new, old in matching.current.items() if old != new}
        replaced = self.deleted & self.desired.resources.keys()
        self.new_names |= {address: f"{address.name} (replaced)" for address in replaced}

    def changes(self) -> list[Change]:
        found = [self._wanted(address, spec) for address, spec in self.desired.resources.items()]
        found += [self._leaving(address) for address in (*self.deleted, *self.forgotten)]
        if self.matching.owner != self.desired.project:
            project = Address("project", self.desired.project or "")
            previous = Address("project", self.matching.owner or "")
            found.append(Change(project, "rename", None, None, previous=previous))
        return sorted(
            filter(None, found), key=lambda c: (in_order(c.address), c.action != "delete")
        )

    def accepted(self, changes: list[Change]) -> Iterator[Change]:
        """Records that are out of date although their rows need no change."""
        settled = {(change.address.kind, change.id) for change in changes}
        for address, spec in self.desired.resources.items():
            if (row := self.matching.rows.get(address)) and (record := row.record):
                source = self.desired.sources.get(address, record.source)
                if same(record.spec, spec) and (record.address, record.source) == (address, source):
                    continue
                if (address.kind, row.id) not in settled:
                    yield Change(address, "accept", self._applied(record), spec, row.id)
        for address, row in self.unmatched.items() if self.new_names else ():
            if (address.kind, row.id) not in settled and (record := row.record):
                if (spec := self._applied(record)) is not record.spec:
                    yield Change(record.address, "accept", spec, spec, row.id)
        clears_all = self.desired.whole and self.desired.project is not None
        for address, record in self.matching.vanished.items():
            if (address.kind, record.id) not in settled:
                if clears_all or address in self.desired.resources:
                    yield Change(address, "accept", record.spec, None, record.id)

    @cached_property
    def before(self) -> dict[Address, Spec]:
        """Every row as it is now, under the names that hold afterwards."""
        return {
            self.renamed(address): spec.with_renamed(self.new_names)
            for address, spec in self.state.specs.items()
        }

    @cached_property
    def after(self) -> dict[Address, Spec]:
        """Every row as the plan would leave it."""
        staying = (address for address in self.unmatched if address not in self.deleted)
        return {address: self.before[address] for address in staying} | {**self.desired.resources}

    def renamed(self, address: Address) -> Address:
        return (
            Address(address.kind, self.new_names[address]) if address in self.new_names else address
        )

    def _addresses(self, address: Address) -> tuple[Address, Address]:
        """A row's address, and the one that it was applied under, if it was renamed by hand."""
        record = self.state.rows[address].record
        return address, record.address if record else address

    def _applied(self, record: Record) -> Spec:
        return record.spec.with_renamed(self.new_names)

    def _wanted(self, address: Address, after: Spec) -> Change | None:
        row, owned = self.matching.rows.get(address), self.matching.will_own(address)
        if row is None:
            vanished = self.matching.vanished.get(address)
            id_ = self.matching.ids.get(address, vanished.id if vanished else None)
            applied = self._applied(vanished) if vanished else None
            drifted = vanished is not None
            return Change(address, "create", None, after, id_, None, owned, drifted, applied)
        current, was_owned = self.matching.current[address], self.matching.is_owned(row)
        before = row.spec.with_renamed(self.new_names)
        equal = same(before, after) and not row.damage
        action: Action
        if was_owned and not owned:
            action = "forget"
        elif current != address:
            action = "rename"
        elif owned and not was_owned:
            action = "adopt"
        elif equal:
            return None
        else:
            action = "update"
        previous = current if current != address else None
        applied = self._overwritten(row, current, address, before, after)
        change = Change(address, action, before, after, row.id, previous, owned, damage=row.damage)
        return change._replace(drifted=True, applied=applied) if applied else change

    def _leaving(self, address: Address) -> Change:
        row = self.state.rows[address]
        before = row.spec.with_renamed(self.new_names)
        if address in self.forgotten:
            return Change(address, "forget", before, before, row.id, owned=False)
        applied = self._overwritten(row, address, None, before, None)
        change = Change(address, "delete", before, None, row.id, owned=False, damage=row.damage)
        return change._replace(drifted=True, applied=applied) if applied else change

    def _overwritten(
        self, row: Row, current: Address, address: Address | None, before: Spec, after: Spec | None
    ) -> Spec | None:
        """What was last applied, if the change would undo something done by hand since."""
        record = self.matching.record(row)
        if record is None:  # unless the row was deleted by hand, and another put in its place
            vanished = self.matching.vanished.get(current)
            return self._applied(vanished) if vanished else None
        applied = self._applied(record)
        if row.damage or current not in (record.address, address):
            return applied
        if same(applied, before):
            return None
        if after is None:
            return applied
        last, live, wanted = to_data(applied), to_data(before), to_data(after)
        return applied if any(differs_at(last, live, p) for p in differing(live, wanted)) else None
