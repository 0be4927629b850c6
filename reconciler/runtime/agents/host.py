"""What outlives a message: workers, MCP connections and the exporter.

Agents do not. Each message gets one made from the state just read, so there is no cache to go
stale, and an apply changes nothing under a turn that has begun.
"""

import asyncio
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import Any, Self, TextIO

from google.adk.agents.context import Context
from google.adk.events import Event
from google.adk.workflow import BaseNode
from google.adk.workflow._errors import DynamicNodeFailError
from google.genai import types
from pydantic import BaseModel, Field

from reconciler.model.address import Address
from reconciler.model.specs import canonical
from reconciler.model.state import State
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.history import SPEAKER, History
from reconciler.runtime.agents.mcp import Servers
from reconciler.runtime.agents.model import Model
from reconciler.runtime.agents.prompts import Brief
from reconciler.runtime.agents.settings import ModelSettings, model_settings
from reconciler.runtime.agents.tools import Toolbox
from reconciler.runtime.agents.turn import Turn
from reconciler.runtime.apm import Apm, revision_of
from reconciler.runtime.functions import FunctionRunner, stored_contents
from reconciler.store.database import Database
from reconciler.store.reader import current_state


class Host:
    """Runs the agents of one database, on one event loop.

    Warnings go to `warn`, from any thread. What functions and MCP servers print goes to `output`.
    """

    def __init__(
        self, database: Database, warn: Callable[[str], None], output: TextIO | None = None
    ) -> None:
        output = output or sys.stderr
        self.database = database
        self.warn = warn
        self._warn_once = cache(warn)
        self._settings: dict[str, ModelSettings] = {}
        self._apm = Apm(warn)
        functions = FunctionRunner(
            stored_contents(database), database=database.location, output=output, warn=warn
        )
        self._toolbox = Toolbox(functions, Servers(output), self._warn_once)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(self._apm.close)
            stack.push_async_callback(self._toolbox.functions.aclose)
            stack.push_async_callback(self._toolbox.servers.aclose)

    async def read(self) -> State:
        """The rows as they are now, whoever wrote them."""
        return await asyncio.to_thread(current_state, self.database)

    def agent(self, plan: Blueprint) -> BaseNode:
        """The root node for an ADK runner."""

        @cache
        def outline(node: Address) -> _Outline:
            return _Outline(
                name=identifier(node.name),
                description=plan[node]["description"],
                tools=plan[node]["tools"],
                sub_agents=[outline(skill) for skill in plan.skills(node)],
            )

        return _Agent(**dict(outline(plan.agent)), host=self, plan=plan)

    async def prepare(self, plan: Blueprint) -> None:
        """Start what the agent needs, and raise whatever would stop a message. Calls no model."""
        async with self.turn(plan, types.Content(), History([], "")):
            pass

    @asynccontextmanager
    async def turn(
        self, plan: Blueprint, message: types.Content, history: History
    ) -> AsyncIterator[Turn]:
        with self._apm.trace(plan.agent.name, revision_of(plan.state, plan.agent)) as trace:
            models = {
                node: Model(self._settings_of(plan, node), trace, self.warn, self._warn_once)
                for node in plan.llm_nodes
            }
            async with self._toolbox.opened(plan, trace) as offers:
                try:
                    yield Turn(plan, message, history, models, offers, self.warn)
                except DynamicNodeFailError as failure:  # ADK's wrapping says nothing of the cause
                    trace.root.fail(failure.error)
                    raise

    def _settings_of(self, plan: Blueprint, node: Address) -> ModelSettings:
        key = canonical([node, plan[node]["config"]])
        if key not in self._settings:
            self._settings[key] = model_settings(node, plan[node])
            for note in self._settings[key].notes:
                self.warn(note)
        return self._settings[key]


class _Outline(BaseModel):
    """The fields from which ADK's web UI draws its graph."""

    name: str
    description: str
    tools: list[str]
    sub_agents: list["_Outline"]


class _Agent(BaseNode):
    tools: list[str]
    sub_agents: list[_Outline]
    rerun_on_resume: bool = True  # ADK asks this of a node that runs others
    host: Any = Field(exclude=True)
    plan: Any = Field(exclude=True)

    async def _run_impl(self, *, ctx: Context, node_input: Any) -> AsyncGenerator[Event, None]:
        history = History(ctx.session.events, ctx.invocation_id)
        async with self.host.turn(self.plan, node_input, history) as turn:
            outcome = await turn.run(ctx, self.plan.agent, Brief())
        if not outcome.spoken:
            speaker = {SPEAKER: self.plan.id_of(self.plan.agent)}
            yield Event(content=types.ModelContent(outcome.text), custom_metadata=speaker)
