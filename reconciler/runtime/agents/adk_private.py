"""Every use of a private name of ADK, behind a public name of ours.

Check this module first when upgrading ADK. A test keeps such names out of all other modules.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from google.adk.agents.base_agent import BaseAgent
from google.adk.agents.invocation_context import InvocationContext
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import Session
from google.adk.telemetry._instrumentation import record_inference_telemetry, record_tool_execution
from google.adk.tools.base_tool import BaseTool


class CustomAgent(BaseAgent):
    """An agent that awaits its `work`, which stores the events of the turn itself."""

    work: Callable[[InvocationContext], Awaitable[None]]

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        await self.work(ctx)
        return
        yield  # ADK expects a generator


class ConcurrentRunner(Runner):
    """A runner that does not fail when another request has just begun the same conversation."""

    async def _get_or_create_session(self, **kwargs: Any) -> Session:
        try:
            return await super()._get_or_create_session(**kwargs)
        except AlreadyExistsError:
            return await super()._get_or_create_session(**kwargs)


@dataclass(frozen=True)
class DebugSpans:
    """The spans in which ADK's web UI shows each request and call. They never leave the process.

    Each block yields a function that takes what came of the work.
    """

    context: InvocationContext
    wanted: bool

    @asynccontextmanager
    async def model(
        self, request: LlmRequest, event_id: str
    ) -> AsyncIterator[Callable[[LlmResponse], None]]:
        if not self.wanted:
            yield lambda _: None
            return
        event = Event(id=event_id, invocation_id=self.context.invocation_id)
        async with record_inference_telemetry(request, self.context, event) as scope:
            yield partial(scope.record_llm_response, self.context)

    @asynccontextmanager
    async def tool(
        self, name: str, description: str, arguments: dict[str, Any]
    ) -> AsyncIterator[Callable[[Event], None]]:
        if not self.wanted:
            yield lambda _: None
            return
        tool, agent = BaseTool(name=name, description=description), self.context.agent
        assert isinstance(agent, BaseAgent)
        async with record_tool_execution(tool, agent, arguments, self.context) as scope:
            yield partial(setattr, scope, "function_response_event")
