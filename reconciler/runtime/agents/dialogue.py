"""A conversation within this process, which any agent can continue."""

from collections.abc import Callable
from contextlib import aclosing

from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.apps import App
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import types

from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.transcript import speaker_of, text_of


class Dialogue:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._sessions = InMemorySessionService()

    async def say(self, blueprint: Blueprint, message: str, show: Callable[[str], None]) -> None:
        """Send a message, and pass each piece of the reply to `show` as it arrives."""
        runner = Runner(
            app=App(name="chat", root_agent=self._host.agent(blueprint)),
            session_service=self._sessions,
            auto_create_session=True,
        )
        events = runner.run_async(
            user_id="user",
            session_id="chat",
            new_message=types.UserContent(message),
            run_config=RunConfig(streaming_mode=StreamingMode.SSE),
        )
        streamed, gap = False, ""
        async with aclosing(events):
            async for event in events:
                if not speaker_of(event) or not (text := text_of(event.content)):
                    continue
                if event.partial or not streamed:  # a whole response repeats its pieces
                    show(gap + text)
                # A model may say something, call a tool, and then go on.
                streamed, gap = bool(event.partial), "" if event.partial else "\n\n"
