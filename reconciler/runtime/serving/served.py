"""The agent that a server was started for, followed through applies and renames."""

from google.adk.cli.utils.base_agent_loader import BaseAgentLoader
from google.adk.workflow import BaseNode
from starlette.exceptions import HTTPException

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.blueprint import Blueprint, blueprint, identifier
from reconciler.runtime.agents.host import Host


class Served(BaseAgentLoader):
    def __init__(self, host: Host, plan: Blueprint) -> None:
        self._host = host
        self._app_names: set[str] = set()  # clients may go on using the names it had before
        self._follow(plan)

    @property
    def app_name(self) -> str:
        return identifier(self._plan.agent.name)

    async def current(self, app_name: str) -> BaseNode:
        """The agent as the database holds it now. Raises `WowbitsError` if it cannot answer."""
        await self._refresh()
        return self.load_agent(app_name)

    async def id_of(self, app_name: str) -> str:
        if app_name not in self._app_names:
            await self.current(app_name)
        return self._plan.id_of(self._plan.agent)

    def list_agents(self) -> list[str]:
        return [self.app_name]

    def load_agent(self, agent_name: str) -> BaseNode:
        if agent_name not in self._app_names:
            raise HTTPException(404, f'This server runs only the app "{self.app_name}".')
        return self._host.agent(self._plan)

    async def _refresh(self) -> None:
        """The same row under any name, else the agent that has been created in its place."""
        state, agent = await self._host.read(), self._plan.agent
        known = self._plan.id_of(agent)
        same = (a for a, row in state.rows.items() if row.id == known and a.kind == "agent")
        agent = next(same, agent)
        if agent not in state.rows:
            raise WowbitsError(f"{agent} has been deleted. Its conversations are kept.")
        self._follow(blueprint(state, agent.name))

    def _follow(self, plan: Blueprint) -> None:
        self._plan = plan
        self._app_names |= {plan.agent.name, self.app_name}
