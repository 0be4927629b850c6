"""A conversation within this process, which any agent can continue."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import aclosing
from typing import Any
from uuid import uuid4

from google.adk.events import Event
from google.adk.sessions import BaseSessionService, InMemorySessionService, Session
from google.genai import types

from reconciler.model.event_marks import SPEAKER
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.message import Message
from reconciler.runtime.agents.report import CallReport, RunReport
from reconciler.runtime.agents.run import LiveRun
from reconciler.runtime.agents.steps import mark, text_of

_LAST_RESULT_SECONDS = 1.0


class OneSession(InMemorySessionService):
    """A single conversation, which is never copied. It may begin with an earlier history."""

    def __init__(self, history: Iterable[types.Content] = (), user: str = "user") -> None:
        super().__init__()
        events = [
            Event(author="user" if content.role == "user" else "agent", content=content)
            for content in history
        ]
        self.session = Session(id="chat", app_name="chat", user_id=user, events=events)

    async def get_session(self, **_: Any) -> Session:
        return self.session

    async def append_event(self, session: Session, event: Event) -> Event:
        return await BaseSessionService.append_event(self, session, event)


class Dialogue:
    """Unless `can_ask` is set, a tool that needs approval does not run."""

    def __init__(self, host: Host, *, can_ask: bool = False, user: str = "user") -> None:
        self._host = host
        self._can_ask = can_ask
        self._sessions = OneSession(user=user)
        self._latest: LiveRun | None = None
        self.user = user
        self.id = self._sessions.session.id = str(uuid4())

    async def say(
        self,
        blueprint: Blueprint,
        content: str | types.Content,
        show: Callable[[str], None],
        show_call: Callable[[CallReport], None] = lambda _: None,
    ) -> RunReport:
        """Send a message, and pass on each piece of the reply and each call that has ended."""
        if self._latest:  # if it was stopped, the result of its tool may be about to be read
            await asyncio.wait([self._latest.task], timeout=_LAST_RESULT_SECONDS)
        content = types.UserContent(content) if isinstance(content, str) else content
        message = Message(content, self.user, self.id, can_ask=self._can_ask, streamed=True)
        self._latest = self._host.send(blueprint, message, self._sessions)
        await _show_reply(self._latest, show, show_call)
        return self._latest.report


async def _show_reply(
    run: LiveRun, show: Callable[[str], None], show_call: Callable[[CallReport], None]
) -> None:
    streamed, gap, calls_shown = False, "", 0
    async with aclosing(run.events()) as events:
        async for event in events:
            for call in run.report.calls[calls_shown:]:
                show_call(call)
            calls_shown = len(run.report.calls)
            if not mark(event, SPEAKER) or not (text := text_of(event.content)):
                continue
            if event.partial or not streamed:  # a whole response repeats its pieces
                show(gap + text)
            # A model may say something, call a tool, and then go on.
            streamed, gap = bool(event.partial), "" if event.partial else "\n\n"
