"""The plan: a value that says all that an apply will do."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from reconciler.model.address import Address
from reconciler.model.data import Data, to_data
from reconciler.model.desired import Desired
from reconciler.model.digests import digest, list_digest
from reconciler.model.errors import Diagnostic
from reconciler.model.kinds import Spec, Tool
from reconciler.model.kinds.spec import FieldPath
from reconciler.model.state import Damage, Deployment, State, row_data

# "accept" is never in a plan's changes: it brings a record up to date with a row that is
# already right, such as a hand edit that the files have since taken over.
Action = Literal["create", "update", "delete", "adopt", "rename", "forget", "accept"]
ACTIONS: tuple[Action, ...] = ("create", "update", "delete", "adopt", "rename", "forget")


class Overwrite(NamedTuple):
    """A value that a change replaces, which a rollback or an apply from elsewhere wrote."""

    path: FieldPath  # empty for the row's existence and name
    revision: int
    by_rollback: bool
    brings_back: bool = False  # whether the new value is the very one that the rollback took out


class Change(NamedTuple):
    """One resource's step. References in its specs use the names that hold after the plan."""

    address: Address
    action: Action
    before: Spec | None  # None: there is no row
    after: Spec | None  # None: there will be no row
    id: str | None = None  # None: the writer draws one
    previous: Address | None = None  # the row's present address, if that is another
    owned: bool = True  # whether the project owns the row afterwards
    drifted: bool = False  # whether this overwrites something done by hand
    applied: Spec | None = None  # what the last apply wrote, if `drifted`
    affects: tuple[Address, ...] = ()
    blocked: tuple[str, ...] = ()  # the reasons why it may not happen
    note: str | None = None
    damage: Damage | None = None  # of the row as it is, which the change mends
    overwrites: tuple[Overwrite, ...] = ()  # no part of the digest

    @property
    def undoes_rollback(self) -> int | None:
        """The revision of the rollback that took out a value which this change brings back."""
        return max((o.revision for o in self.overwrites if o.brings_back), default=None)

    @property
    def overwrites_applies(self) -> list[int]:
        """The revisions, applied from outside the default branch, whose values this replaces."""
        return sorted({o.revision for o in self.overwrites if not o.by_rollback})

    @property
    def sides(self) -> tuple[Data | None, Data | None]:
        """The row before and after, as data."""
        if self.address.kind == "project":  # a project that is renamed has no fields
            return {}, {}
        before = row_data(self.before, self.damage) if self.before else None
        return before, to_data(self.after) if self.after else None

    @property
    def digest(self) -> str:
        return digest(_substance(self))


def _substance(change: Change) -> tuple[object, ...]:
    return (
        *(change.address, change.action, change.previous, *change.sides),
        *(change.owned, change.drifted),
    )


class Gain(NamedTuple):
    """What an agent can reach after the plan and could not before."""

    agent: Address
    resources: tuple[Address, ...]  # tools, MCP servers, and functions behind existing tools
    secrets: tuple[str, ...]  # their names, never their values


class Uploads(NamedTuple):
    files: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class Plan:
    desired: Desired
    state: State
    changes: tuple[Change, ...]
    accepted: tuple[Change, ...] = ()
    gains: tuple[Gain, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    uploads: Uploads = field(default_factory=Uploads)
    contents: Mapping[str, bytes] = field(default_factory=dict)  # what showing the changes needs
    against: str | None = None  # the Git ref that stands in for the database

    @cached_property
    def digest(self) -> str:
        """Covers the changes alone: no time, commit, id, layout or machine."""
        return list_digest(map(_substance, self.changes))

    @property
    def deployment(self) -> Deployment | None:
        """What the database remembered of the project when the plan was made."""
        return self.desired.deployment(self.state.deployments)

    @property
    def summary(self) -> dict[str, int]:
        return summarise(self.changes)

    @property
    def blocked(self) -> bool:
        return any(change.blocked for change in self.changes)

    @property
    def undone_rollbacks(self) -> list[int]:
        return sorted({number for c in self.changes if (number := c.undoes_rollback)})

    @property
    def owned_count(self) -> int:
        """How many rows the project owns before the plan."""
        deployment = self.deployment
        if deployment is None or deployment.name is None:
            return 0
        return sum(row.owner == deployment.name for row in self.state.rows.values())

    @property
    def is_mass_delete(self) -> bool:
        """Whether it deletes all of the project, or over half and more than five resources."""
        deleted, owned = self.summary["delete"], self.owned_count
        return deleted > 0 and (deleted == owned or deleted > max(5, owned / 2))

    @property
    def turns_apm_on(self) -> bool:
        return any(has_apm(c.after) and not has_apm(c.before) for c in self.changes)

    @property
    def keeps_apm_on(self) -> bool:
        """Whether APM was asked for, and some tool has it."""
        return bool(self.desired.apm) and any(map(has_apm, self.desired.resources.values()))


def has_apm(spec: Spec | None) -> bool:
    return isinstance(spec, Tool) and spec.apm


def summarise(changes: Iterable[Change]) -> dict[str, int]:
    counts = Counter(change.action for change in changes)
    return {action: counts[action] for action in ACTIONS}
