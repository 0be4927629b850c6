"""What agents run on: typed resources and their files, from a database or from a project."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar, runtime_checkable

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent, Node, Skill, Spec, Specs
from reconciler.model.wording import did_you_mean

WORKING_TREE = "working tree"

# Given digests, returns the contents that it has for them. It may block, so call it in a thread.
ReadContents = Callable[[Collection[str]], Mapping[str, bytes]]

_S = TypeVar("_S", bound=Spec)


@runtime_checkable  # ADK keeps a release in a Pydantic model, which checks its fields
class Resolutions(Protocol):
    """The package versions, or pins, of each set of requirements. Both methods may block."""

    def read(self, digest: str) -> str | None: ...

    def keep(self, digest: str, pins: str) -> str:
        """Record the pins unless others are on record, and return those that now are."""


@dataclass(frozen=True, eq=False, repr=False)  # the specs may hold secrets
class Release:
    """It never changes. An apply or an edit leads to another release."""

    label: str  # "revision 7", a commit, or "working tree"
    # Names where it was read. A release replaces only the earlier ones of the same origin.
    origin: str
    specs: Specs
    ids: Mapping[Address, str]  # a row's id survives a rename; from files, the id is the address
    read_contents: ReadContents
    is_deployed: bool = False
    revisions: Mapping[Address, int] = field(default_factory=dict)  # of each resource's project
    never_applied: frozenset[Address] = frozenset()  # rows that only other programs have written
    resolutions: Resolutions | None = None  # None if there is no database to keep them in

    @classmethod
    def from_files(cls, desired: Desired, label: str = WORKING_TREE) -> Self:
        """A project as its files define it. It lacks the resources that are `external`."""
        contents = desired.contents
        return cls(
            label=label,
            origin=label,
            specs=desired.resources,
            ids={address: str(address) for address in desired.resources},
            read_contents=lambda digests: {d: contents[d] for d in digests if d in contents},
        )

    def all(self, spec_type: type[_S]) -> Mapping[str, _S]:
        """The resources of one kind, by name."""
        return self._by_kind.get(spec_type.kind, {})

    def get(self, spec_type: type[_S], name: str) -> _S:
        """Raises `WowbitsError`, suggesting a similar name, if there is no such resource."""
        known = self.all(spec_type)
        if name not in known:
            raise self._not_found(spec_type.kind, name, sorted(known))
        return known[name]

    def node(self, address: Address) -> Node:
        """The agent or the skill at an address."""
        if address.kind == Agent.kind:
            return self.get(Agent, address.name)
        return self.get(Skill, address.name)

    def name_of(self, spec_type: type[Spec], row_id: str) -> str | None:
        """The name that the resource with this id has in this release."""
        return self._names.get((spec_type.kind, row_id))

    @cached_property
    def _names(self) -> Mapping[tuple[str, str], str]:
        return {(a.kind, self.ids[a]): a.name for a in self.specs}

    @cached_property
    def _by_kind(self) -> Mapping[str, Mapping[str, Any]]:
        kinds: dict[str, dict[str, Spec]] = defaultdict(dict)
        for (kind, name), spec in self.specs.items():
            kinds[kind][name] = spec
        return kinds

    def _not_found(self, kind: str, name: str, known: list[str]) -> WowbitsError:
        # A Weni tool is named AGENT.KEY, and may be asked for by its key.
        keyed = " or ".join(f'"{other}"' for other in known if other.endswith(f".{name}"))
        near = f" Did you mean {keyed}?" if keyed else did_you_mean(name, known)
        if not self.is_deployed:
            message = f'The files ({self.label}) define no {kind} "{name}".{near}'
            return WowbitsError(message, code="not-defined")
        hint = near or " `wowbits apply` deploys what the files define."
        return WowbitsError(f'No {kind} "{name}" is deployed.{hint}', code="not-deployed")


class AgentSource(Protocol):
    """Where a server finds its agents as they are now. Methods block, and suit any thread."""

    def listing(self) -> Release:
        """Every agent, with at least what it takes to list agents and to route a message."""

    def named(self, name: str) -> Release:
        """All that running the agent takes. Raises `WowbitsError` if there is no such agent."""

    def with_id(self, agent_id: str) -> Release | None:
        """As `named`, whatever the agent is called by now. None if it has been deleted."""
