"""Which row each wanted resource is. That is the row of its name, unless a name is changing."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Self

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic
from reconciler.model.state import Record, Row, State


class Matching:
    def __init__(self, desired: Desired, state: State) -> None:
        self.desired, self.state = desired, state
        deployment = desired.deployment(state.deployments)
        # The project's name in the database, which is the old one while it is being renamed.
        self.owner = deployment.name if deployment else desired.project
        self.vanished = {r.address: r for r in state.vanished if r.owner == self.owner}
        rollback = desired.rollback
        self.ids: Mapping[Address, str] = rollback.ids if rollback else {}
        self.disowned: frozenset[Address] = rollback.released if rollback else frozenset()
        self.current: dict[Address, Address] = {}  # from the wanted address to the row's
        self.rows: dict[Address, Row] = {}  # by the wanted address
        self.taken: set[Address] = set()
        self._by_id()
        self._renamed_by_hand()
        self._renamed_in_files()
        self._by_name()

    def with_specs(self, desired: Desired) -> Self:
        """The same matching, for a desired state that differs only in what its resources hold."""
        same = copy(self)
        same.desired = desired
        return same

    def record(self, row: Row) -> Record | None:
        """What this project last applied to the row."""
        return row.record if row.owner == self.owner else None

    def is_owned(self, row: Row) -> bool:
        return self.owner is not None and row.owner == self.owner

    def will_own(self, address: Address) -> bool:
        """Whether the project owns a wanted resource after the plan."""
        if self.desired.project is None or address in self.disowned:
            return False
        if self.desired.adopts or address in self.vanished:
            return True
        return address in self.rows and self.is_owned(self.rows[address])

    def problems(self) -> Iterator[Diagnostic]:
        for address, row in self.rows.items():
            if (owner := row.owner) not in (None, self.owner):
                others = "Use another name, refer to it under `external`, or have"
                yield Diagnostic(
                    "owned-elsewhere",
                    f'{self.current[address]} belongs to the project "{owner}". '
                    f"{'Have' if self.desired.rollback else others} that project `forget` it.",
                    self.desired.place(address, "name"),
                )
        for address, name in self.desired.renamed_from.items():
            former = Address(address.kind, name)
            if address in self.current and self._is_free(former) and self._owns(former):
                yield Diagnostic(
                    "name-taken",
                    f"{former} cannot be renamed, because {address} exists too. "
                    f"Remove `renamed_from` to delete {former}, or choose another name.",
                    self.desired.place(address, "renamed_from"),
                )

    def _take(self, address: Address, current: Address) -> None:
        self.current[address], self.rows[address] = current, self.state.rows[current]
        self.taken.add(current)

    def _is_free(self, current: Address) -> bool:
        return current in self.state.rows and current not in self.taken

    def _owns(self, current: Address) -> bool:
        return self.is_owned(self.state.rows[current])

    def _by_id(self) -> None:
        wanted = {(address.kind, id_): address for address, id_ in self.ids.items()}
        for current, row in self.state.rows.items() if wanted else ():
            if address := wanted.get((current.kind, row.id)):
                self._take(address, current)

    def _renamed_by_hand(self) -> None:
        resources = self.desired.resources
        for current, row in self.state.rows.items():
            record = row.record
            if record and record.address != current and self.record(row) and self._is_free(current):
                missing = record.address in resources and record.address not in self.state.rows
                if missing and current not in resources and record.address not in self.current:
                    self._take(record.address, current)

    def _renamed_in_files(self) -> None:
        # One rename may free the name that another needs, so go on until none can be made.
        pending = {
            address: Address(address.kind, name)
            for address, name in self.desired.renamed_from.items()
            if address in self.desired.resources
            and address not in self.current
            and address not in self.vanished
        }
        while ready := [a for a, old in pending.items() if self._can_rename(old, a)]:
            for address in ready:
                self._take(address, pending.pop(address))

    def _can_rename(self, former: Address, address: Address) -> bool:
        return self._is_free(former) and not self._is_free(address)

    def _by_name(self) -> None:
        found = {a: row for a in self.desired.resources if (row := self.state.rows.get(a))}
        # A rollback wants its old id back, so a newer row of that name has to go.
        newer = (address for address in self.ids if address in found and self._owns(address))
        for address in {*self.current, *self.taken, *newer}:
            found.pop(address, None)
        self.rows.update(found)
        self.current.update(zip(found, found, strict=True))
        self.taken.update(found)
