"""ADK's runner, for one request of a client."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from google.adk.events import Event
from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.adk_private import ConcurrentRunner
from reconciler.runtime.serving.sessions import BadRequest


class RequestRunner(ConcurrentRunner):
    warn: Callable[[str], None]  # tells the operator of each failure that a client is told of

    async def run_async(self, **kwargs: Any) -> AsyncGenerator[Event, None]:
        _check(kwargs.get("new_message"))
        try:
            async with aclosing(super().run_async(**kwargs)) as events:
                async for event in events:
                    yield event
        except Exception as error:
            self.warn(str(error) if isinstance(error, WowbitsError) else repr(error))
            raise


def _check(message: types.Content | None) -> None:
    parts = (message.parts if message else None) or []
    if any(part.function_call or part.function_response for part in parts):
        raise BadRequest("A message holds text and files. Tools run on the server.")
    if any(re.search(r"[\ud800-\udfff]", part.text or "") for part in parts):
        raise BadRequest("The message holds half of a surrogate pair, which is not text.")
    if not any((part.text or "").strip() or part.inline_data or part.file_data for part in parts):
        raise BadRequest("The message is empty.")
