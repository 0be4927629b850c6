"""ADK's runner, for one request of a client."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions import Session
from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.runtime.serving.conversations import BadRequest


class RequestRunner(Runner):
    warn: Callable[[str], None]  # tells the operator of each failure that a client is told of

    async def run_async(self, **kwargs: Any) -> AsyncGenerator[Event, None]:
        if _is_empty(kwargs.get("new_message")):
            raise BadRequest("The message is empty.")
        try:
            async with aclosing(super().run_async(**kwargs)) as events:
                async for event in events:
                    yield event
        except Exception as error:
            self.warn(str(error) if isinstance(error, WowbitsError) else repr(error))
            raise

    async def _get_or_create_session(self, **kwargs: Any) -> Session:
        try:
            return await super()._get_or_create_session(**kwargs)
        except AlreadyExistsError:  # another request has just begun the same conversation
            return await super()._get_or_create_session(**kwargs)


def _is_empty(message: types.Content | None) -> bool:
    parts = message.parts if message else None
    return not any((p.text or "").strip() or p.inline_data or p.file_data for p in parts or ())
