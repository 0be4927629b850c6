"""The agents that a server offers, followed through applies and renames."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent
from reconciler.model.release import AgentSource, Release
from reconciler.model.wording import did_you_mean
from reconciler.runtime.agents.blueprint import Blueprint, identifier


class NotServed(WowbitsError):
    code = "unknown-agent"


class AgentDeleted(WowbitsError):
    code = "agent-deleted"


@dataclass(frozen=True)
class Found:
    """An agent in the newest release, whether or not it can answer."""

    release: Release
    agent: Address

    @property
    def id(self) -> str:
        return self.release.ids[self.agent]

    @cached_property
    def blueprint(self) -> Blueprint:
        """Raises `WowbitsError`, with the reason, if the agent takes no messages."""
        return Blueprint.of(self.release, self.agent.name)


@dataclass(frozen=True)
class Listing:
    """The agents that are served, inactive ones too. Their specs are not enough to run them."""

    release: Release
    agents: Mapping[str, Agent]

    @cached_property
    def app_names(self) -> Mapping[str, str]:
        """ADK's name for each agent: its identifier, or its own name if agents share that."""
        identifiers = {name: identifier(name) for name in self.agents}
        uses = Counter(identifiers.values())
        return {name: app if uses[app] == 1 else name for name, app in identifiers.items()}

    @cached_property
    def ids(self) -> Mapping[str, str]:
        """By an agent's name, and by its app's."""
        ids = {name: self.release.ids[Address("agent", name)] for name in self.agents}
        return {app: ids[name] for name, app in self.app_names.items()} | ids

    @property
    def active(self) -> list[str]:
        return [name for name, spec in self.agents.items() if spec.takes_messages]


class ServedAgents:
    """All agents of the source, or those with the given names.

    An agent that was named is followed by its id. If that is gone, the agent that now has its
    name takes its place. A former name leads to its agent until a served agent takes that name.
    """

    def __init__(self, source: AgentSource, names: Sequence[str]) -> None:
        self._source = source
        self._followed: list[tuple[str | None, str]] = [(None, name) for name in names]
        self._ids: dict[str, str] = {}  # by every name that a served agent has had
        self._found: dict[str, Found] = {}  # by the name that a client used
        self._listing: Listing | None = None
        self._one_listing = asyncio.Lock()  # many at once would each hold all agents in memory
        self._begun = self._done = 0  # the numbers of the last reading begun, and finished

    async def listing(self) -> Listing:
        """Those who arrive while it is being read share the next reading."""
        begun_before = self._begun
        async with self._one_listing:
            if self._listing is None or self._done <= begun_before:
                self._begun += 1
                self._listing = await asyncio.to_thread(self._read_listing)
                self._done = self._begun
            return self._listing

    async def find(self, name: str) -> Found:
        """The agent that a client means by an agent's or an app's name.

        An agent's own name takes one reading. Any other could have passed to another agent.
        """
        is_alone = len(self._followed) == 1
        if (known := self._found.get(name)) and (known.agent.name == name or is_alone):
            release = await asyncio.to_thread(self._source.with_id, known.id)
            if release and (release is known.release or release.name_of(Agent, known.id) == name):
                return self._keep(name, release, known.id)
        listing = await self.listing()
        if (agent_id := self._ids.get(name)) is None:
            near = did_you_mean(name[:200], listing.active)
            raise NotServed(f'This server has no agent "{name[:200]}".{near}')
        if release := await asyncio.to_thread(self._source.with_id, agent_id):
            return self._keep(name, release, agent_id)
        self._found.pop(name, None)
        raise AgentDeleted(f"agent.{name} has been deleted. Its conversations are kept.")

    async def id_of(self, name: str) -> str:
        """The id under which an app's conversations are kept, also after its agent's deletion."""
        try:
            return (await self.find(name)).id
        except AgentDeleted:
            return self._ids[name]

    def last_found(self, name: str) -> Found | None:
        """Without reading. If the agent has only been listed, this is not enough to run it."""
        if name in self._found or not self._listing or name not in self._listing.ids:
            return self._found.get(name)
        release = self._listing.release
        return Found(
            release, Address("agent", release.name_of(Agent, self._listing.ids[name]) or name)
        )

    def _keep(self, name: str, release: Release, agent_id: str) -> Found:
        if (known := self._found.get(name)) and known.release is release and known.id == agent_id:
            return known
        agent = Address("agent", release.name_of(Agent, agent_id) or name)
        found = self._found[name] = Found(release, agent)
        return found

    def _read_listing(self) -> Listing:
        release = self._source.listing()
        if self._listing and self._listing.release is release:
            return self._listing
        agents = release.all(Agent)
        if self._followed:
            self._followed = [_follow(release, *agent) for agent in self._followed]
            agents = {name: agents[name] for _, name in self._followed if name in agents}
        listing = Listing(release, dict(sorted(agents.items())))
        self._ids |= listing.ids
        return listing


def _follow(release: Release, agent_id: str | None, name: str) -> tuple[str | None, str]:
    name = (agent_id and release.name_of(Agent, agent_id)) or name
    return release.ids.get(Address("agent", name), agent_id), name
