"""The agent that a server was started for, followed through applies and renames."""

import asyncio
from typing import Any

from google.adk.cli.utils.base_agent_loader import BaseAgentLoader
from google.adk.workflow import BaseNode
from starlette.exceptions import HTTPException

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent
from reconciler.model.release import ReadRelease
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.serving.drawing import drawing_of


class ServedAgent(BaseAgentLoader):
    def __init__(self, read_release: ReadRelease, blueprint: Blueprint) -> None:
        self._read_release = read_release
        self._app_names: set[str] = set()  # clients may go on using the names it had before
        self._follow(blueprint)

    @property
    def app_name(self) -> str:
        return identifier(self._blueprint.agent.name)

    async def current(self, app_name: str) -> Blueprint:
        """The agent in the newest release. Raises `WowbitsError` if it cannot answer."""
        await self._refresh()
        return self._named(app_name)

    async def id_of(self, app_name: str) -> str:
        if app_name not in self._app_names:
            await self.current(app_name)
        return self._blueprint.id_of(self._blueprint.agent)

    def list_agents(self) -> list[str]:
        return [self.app_name]

    def list_agents_detailed(self) -> list[dict[str, Any]]:
        description = self._blueprint[self._blueprint.agent].description
        names = dict.fromkeys(("name", "root_agent_name"), self.app_name)
        return [names | {"description": description, "language": "python"}]

    def load_agent(self, agent_name: str) -> BaseNode:
        return drawing_of(self._named(agent_name))

    def _named(self, app_name: str) -> Blueprint:
        if app_name not in self._app_names:
            raise HTTPException(404, f'This server runs only the app "{self.app_name}".')
        return self._blueprint

    async def _refresh(self) -> None:
        """Follow the agent by its id. If that is gone, take the agent that now has its name."""
        release = await asyncio.to_thread(self._read_release)
        agent = self._blueprint.agent
        name = release.name_of(Agent, self._blueprint.id_of(agent)) or agent.name
        if name not in release.all(Agent):
            raise WowbitsError(
                f"{agent} has been deleted. Its conversations are kept.", code="agent-deleted"
            )
        self._follow(Blueprint.of(release, name))

    def _follow(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._app_names |= {blueprint.agent.name, self.app_name}
