"""Every use of a private name of ADK, behind a public name of ours.

Check this module first when upgrading ADK. A test keeps such names out of all other modules.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from google.adk.agents.base_agent import BaseAgent
from google.adk.agents.invocation_context import InvocationContext
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions import Session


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
