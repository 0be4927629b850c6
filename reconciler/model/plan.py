"""The plan: a value that says all that an apply will do."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic
from reconciler.model.specs import Spec, digest
from reconciler.model.state import State

# "accept" is never in a plan's changes: it brings a record up to date with a row that is
# already right, such as a hand edit that the files have since taken over.
Action = Literal["create", "update", "delete", "adopt", "rename", "forget", "accept"]
ACTIONS: tuple[Action, ...] = ("create", "update", "delete", "adopt", "rename", "forget")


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

    @property
    def digest(self) -> str:
        return digest(_substance(self))


def _substance(change: Change) -> tuple[object, ...]:
    return (
        *(change.address, change.action, change.previous, change.before, change.after),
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

    @cached_property
    def digest(self) -> str:
        """Covers the changes alone: no time, commit, id, layout or machine."""
        return digest([_substance(change) for change in self.changes])

    @property
    def summary(self) -> dict[str, int]:
        return summarise(self.changes)

    @property
    def blocked(self) -> bool:
        return any(change.blocked for change in self.changes)

    @property
    def owned(self) -> int:
        """How many rows the project owns before the plan."""
        deployment = self.desired.deployment(self.state.deployments)
        if deployment is None or deployment.name is None:
            return 0
        return sum(row.owner == deployment.name for row in self.state.rows.values())

    @property
    def is_mass_delete(self) -> bool:
        """Whether it deletes all of the project, or over half and more than five resources."""
        deleted = self.summary["delete"]
        return deleted > 0 and (deleted == self.owned or deleted > max(5, self.owned / 2))

    @property
    def turns_apm_on(self) -> bool:
        return any(
            (change.after or {}).get("apm") and not (change.before or {}).get("apm")
            for change in self.changes
        )


def summarise(changes: Iterable[Change]) -> dict[str, int]:
    counts = Counter(change.action for change in changes)
    return {action: counts[action] for action in ACTIONS}
