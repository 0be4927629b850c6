"""What the database holds, read at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from msgspec import Struct, to_builtins

from reconciler.model.address import Address
from reconciler.model.data import Data, to_data
from reconciler.model.kinds import Spec


class Record(Struct, frozen=True, gc=False):
    """What the last apply wrote for one row. Fields that WowBits has no column for live here."""

    id: str
    address: Address
    spec: Spec
    owner: str | None
    source: str | None  # the file that defined it, relative to the project's root


class Damage(Struct, frozen=True, omit_defaults=True):
    """How a skill's or an agent's row is badly stored. No file can say this, so a plan mends it."""

    # By skill: how WowBits' table of members and its table of steps disagree about it.
    stray_links: dict[str, str] | None = None
    malformed_exec_mode: str | None = None  # a value with which WowBits cannot load the row


def row_data(spec: Spec, damage: Damage | None) -> Data:
    """A row as it is shown and digested: its fields, and then any damage."""
    return to_data(spec) | to_builtins(damage) if damage else to_data(spec)


class Row(Struct, frozen=True, gc=False):
    """A resource as it is now. It has no record if no apply ever wrote it."""

    id: str
    spec: Spec
    record: Record | None = None
    damage: Damage | None = None

    @property
    def owner(self) -> str | None:
        return self.record.owner if self.record else None


class Suspension(Struct, frozen=True):
    """While a project has one, neither `sync` nor `github apply` applies anything."""

    reason: str
    actor: str
    time: datetime


@dataclass(frozen=True)
class Deployment:
    """What the database remembers of a project. Unnamed projects share the one named None."""

    id: str
    name: str | None
    environment: str | None = None
    revision: int = 0
    commit: str | None = None  # of the last apply, partial ones included
    whole_commit: str | None = None  # of the last apply of the whole project
    shallow_time: int | None = None  # the time of `commit`, if its ancestors are not all known
    # The newest revision when the database was last made to match the default branch, if ever.
    branch_revision: int | None = None
    branch_commit: str | None = None  # the commit that it was then made to match
    # The files have been applied since the rollbacks up to this one, which keep only their `held`.
    settled_revision: int | None = None
    suspension: Suspension | None = None


Deployments = Mapping[str | None, Deployment]  # by the project's name


@dataclass(frozen=True)
class State:
    rows: Mapping[Address, Row] = field(default_factory=dict)
    vanished: tuple[Record, ...] = ()  # records whose rows were deleted by hand
    deployments: Deployments = field(default_factory=dict)

    @property
    def records(self) -> list[Record]:
        return [*self.vanished, *(row.record for row in self.rows.values() if row.record)]

    def external_ids(self, spec: Spec, owner: str | None) -> dict[Address, str]:
        """The ids of the rows that a spec uses and that are not the owner's."""
        rows = ((target, self.rows.get(target)) for _, target in spec.references())
        return {target: row.id for target, row in rows if row and row.owner != owner}

    @cached_property
    def specs(self) -> dict[Address, Spec]:
        return {address: row.spec for address, row in self.rows.items()}
