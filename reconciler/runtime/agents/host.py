"""What outlives a message: workers, MCP connections and the trace exporter.

Agents do not outlive it. Each message gets one that is made from its release, so there is no cache
to go stale, and an apply changes nothing in a turn that has begun.
"""

import sys
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import Self, TextIO

from google.adk.agents.context import Context
from google.adk.events import Event
from google.adk.workflow import BaseNode
from google.genai import types
from msgspec import to_builtins
from pydantic import BaseModel, Field, InstanceOf

from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.kinds import Node
from reconciler.runtime.agents.adk_private import CustomNode, DynamicNodeFailError
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.model import Model
from reconciler.runtime.agents.prompts import Brief
from reconciler.runtime.agents.settings import ModelSettings, model_settings
from reconciler.runtime.agents.toolbox import Toolbox
from reconciler.runtime.agents.transcript import SPEAKER, Transcript
from reconciler.runtime.agents.turn import Turn
from reconciler.runtime.apm import Apm
from reconciler.runtime.functions import FunctionRunner
from reconciler.runtime.idle import DEFAULT_IDLE_LIMITS, IdleLimits
from reconciler.store.location import Location


class Host:
    """Runs the agents of any number of releases, on one event loop.

    Warnings go to `warn`, from any thread. What functions and MCP servers print goes to `output`.
    No function gets a variable that opens `hidden_database`.
    """

    def __init__(
        self,
        warn: Callable[[str], None],
        output: TextIO | None = None,
        *,
        hidden_database: Location | None = None,
        idle_limits: IdleLimits = DEFAULT_IDLE_LIMITS,
    ) -> None:
        output = output or sys.stderr
        self.warn = warn
        self._warn_once = cache(warn)
        self._settings: dict[str, ModelSettings] = {}
        self._apm = Apm(warn)
        functions = FunctionRunner(
            hidden_database=hidden_database, output=output, warn=warn, idle_limits=idle_limits
        )
        self._toolbox = Toolbox(functions, output, idle_limits, warn, self._warn_once)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(self._apm.close)
            stack.push_async_callback(self._toolbox.aclose)

    def agent(self, blueprint: Blueprint) -> BaseNode:
        """The root node for an ADK runner."""

        @cache
        def drawn(node: Address) -> _DrawnNode:
            return _DrawnNode(
                name=identifier(node.name),
                description=blueprint[node].description,
                tools=list(blueprint[node].tools),
                sub_agents=[drawn(skill) for skill in blueprint.skills(node)],
            )

        return _RootNode(**dict(drawn(blueprint.agent)), host=self, blueprint=blueprint)

    async def prepare(self, blueprint: Blueprint) -> None:
        """Start what the agent needs, and raise whatever would stop a message. Calls no model."""
        async with self.turn(blueprint, types.Content(), Transcript([], "")):
            pass

    @asynccontextmanager
    async def turn(
        self, blueprint: Blueprint, message: types.Content, transcript: Transcript
    ) -> AsyncIterator[Turn]:
        revision = blueprint.release.revisions.get(blueprint.agent)
        with self._apm.trace(blueprint.agent.name, revision) as trace:
            settings = {n: self._settings_of(n, blueprint[n]) for n in blueprint.llm_nodes}
            models = {n: Model(settings[n], trace, self.warn, self._warn_once) for n in settings}
            async with self._toolbox.opened(blueprint, trace) as offered:
                try:
                    yield Turn(blueprint, message, transcript, models, offered, self.warn)
                except DynamicNodeFailError as failure:  # ADK's wrapping says nothing of the cause
                    trace.root.fail(failure.error)
                    raise

    def _settings_of(self, node: Address, spec: Node) -> ModelSettings:
        key = canonical([node, to_builtins(spec.config)])
        if key not in self._settings:
            self._settings[key] = model_settings(node, spec)
            for note in self._settings[key].notes:
                self.warn(note)
        return self._settings[key]


class _DrawnNode(BaseModel):
    """The fields from which ADK's web UI draws its graph."""

    name: str
    description: str
    tools: list[str]
    sub_agents: list["_DrawnNode"]


class _RootNode(CustomNode):
    tools: list[str]
    sub_agents: list[_DrawnNode]
    rerun_on_resume: bool = True  # ADK requires this of a node that runs others
    host: InstanceOf[Host] = Field(exclude=True)
    blueprint: InstanceOf[Blueprint] = Field(exclude=True)

    async def answer(self, context: Context, message: types.Content) -> AsyncGenerator[Event, None]:
        transcript = Transcript(context.session.events, context.invocation_id)
        async with self.host.turn(self.blueprint, message, transcript) as turn:
            answer = await turn.run(context, self.blueprint.agent, Brief())
        if not answer.spoken:
            speaker = {SPEAKER: self.blueprint.id_of(self.blueprint.agent)}
            yield Event(content=types.ModelContent(answer.text), custom_metadata=speaker)
