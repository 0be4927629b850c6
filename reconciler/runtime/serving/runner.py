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
from google.adk.sessions import BaseSessionService
from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.message import Message
from reconciler.runtime.serving.drawing import drawing_of


@dataclass(frozen=True)
class RequestRunner:
    host: Host
    blueprint: Blueprint
    sessions: BaseSessionService
    artifacts: BaseArtifactService
    has_web_ui: bool
    auto_create_session: ClassVar[bool] = True

    @property
    def app(self) -> App:
        return App(
            name=identifier(self.blueprint.agent.name), root_agent=drawing_of(self.blueprint)
        )

    async def rewind_async(self, **where: Any) -> None:
        runner = Runner(
            app=self.app, session_service=self.sessions, artifact_service=self.artifacts
        )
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
        run = self.host.send(self.blueprint, message, self.sessions)

        async def stop_if_aborted() -> None:
            await abort_signal.wait()
            run.stop()

        watching = asyncio.create_task(stop_if_aborted())
        try:
            async with aclosing(run.events()) as events:
                async for event in events:
                    yield event
        except Exception as error:  # the operator is told of each failure that a client is told of
            self.host.warn(str(error) if isinstance(error, WowbitsError) else repr(error))
            if abort_signal.is_set():  # a rewind must come after the turn's last event
                await run.finished()
            raise
        finally:
            watching.cancel()
