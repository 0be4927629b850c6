"""What ADK's server takes for a runner: it hands one request of a client to the host."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, ClassVar

from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.apps import App
from google.adk.artifacts import BaseArtifactService
from google.adk.events import Event
from google.adk.runners import Runner
from google.genai import types

from reconciler.runtime.agents.blueprint import identifier
from reconciler.runtime.agents.message import Message
from reconciler.runtime.serving.drawing import drawing_of
from reconciler.runtime.serving.intake import Intake
from reconciler.runtime.serving.served import Found


@dataclass(frozen=True)
class RequestRunner:
    intake: Intake
    app_name: str
    found: Found
    artifacts: BaseArtifactService
    has_web_ui: bool
    auto_create_session: ClassVar[bool] = True

    @property
    def app(self) -> App:
        name = identifier(self.found.agent.name)
        return App(name=name, root_agent=drawing_of(self.found.blueprint))

    async def rewind_async(self, **where: Any) -> None:
        sessions = self.intake.sessions.of_agent(self.found.id)
        runner = Runner(app=self.app, session_service=sessions, artifact_service=self.artifacts)
        await runner.rewind_async(**where)

    async def run_async(
        self,
        *,
        user_id: str,
        session_id: str,
        new_message: types.Content | None,
        state_delta: dict[str, Any] | None,
        run_config: RunConfig | None,
        abort_signal: asyncio.Event,  # set when the client leaves, and before a rewind
        invocation_id: str | None,  # not needed: an answer to a request for approval names its turn
    ) -> AsyncGenerator[Event, None]:
        async with self.intake.admitting(self.app_name, user_id, session_id):
            message = Message(
                new_message or types.Content(),
                user_id,
                session_id,
                can_ask=True,
                streamed=run_config is not None and run_config.streaming_mode == StreamingMode.SSE,
                debugged=self.has_web_ui,
                state_changes=state_delta,
                metadata=run_config.custom_metadata if run_config else None,
            )
        sessions = self.intake.sessions.of_agent(self.found.id)
        run = self.intake.host.send(self.found.blueprint, message, sessions)

        async def stop_if_aborted() -> None:
            await abort_signal.wait()
            run.stop()

        watching = asyncio.create_task(stop_if_aborted())
        try:
            async with aclosing(run.events()) as events:
                async for event in events:
                    yield event
        except Exception:
            if abort_signal.is_set():  # a rewind must come after the turn's last event
                await run.finished()
            raise
        finally:
            watching.cancel()
