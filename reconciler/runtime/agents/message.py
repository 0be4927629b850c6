"""A message for an agent, checked before anything is stored."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.approvals import REQUEST_NAME, decisions_in
from reconciler.runtime.agents.unicode import well_formed

LONGEST_TEXT = 1_000_000  # characters
_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")


class BadRequest(WowbitsError):
    """A client sent something that cannot be part of a conversation."""

    code = "bad-request"


class TooLarge(BadRequest):
    code = "message-too-large"


@dataclass(frozen=True)
class Message:
    """Text and files, or the answers to requests for approval. Raises `BadRequest` otherwise."""

    content: types.Content
    user: str = "user"
    conversation: str = "chat"
    can_ask: bool = False  # whether the sender can answer a request for approval
    streamed: bool = False  # whether a model's reply also comes in pieces, as partial events
    debugged: bool = False  # whether to make the spans that ADK's web UI shows
    state_changes: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None  # added to each event of the turn

    def __post_init__(self) -> None:
        parts = self.content.parts or []
        if any(key.startswith("wowbits_") for key in self.metadata or ()):
            raise BadRequest("Metadata whose key starts with wowbits_ is written by the server.")
        given = [self.metadata, self.state_changes]
        if well_formed(given) != given:
            raise BadRequest("The metadata or the state holds half of a surrogate pair.")
        if any(part.function_call or part.function_response for part in parts):
            if len(self.decisions) != len(parts):
                raise BadRequest(
                    f"A message holds text and files, or one answer to each {REQUEST_NAME} that "
                    "it names and nothing else. Tools run on the server."
                )
            return
        texts = [part.text for part in parts if part.text]
        if (length := sum(map(len, texts))) > LONGEST_TEXT:
            raise TooLarge(f"The message has {length:,} characters. The limit is {LONGEST_TEXT:,}.")
        if any(map(_HALF_A_PAIR.search, texts)):
            raise BadRequest("The message holds half of a surrogate pair, which is not text.")
        if not any(map(str.strip, texts)) and not any(p.inline_data or p.file_data for p in parts):
            raise BadRequest("The message is empty.")

    @cached_property
    def decisions(self) -> dict[str, bool]:
        try:
            return decisions_in(self.content)
        except ValueError:
            raise BadRequest(
                f'The response to {REQUEST_NAME} must be {{"confirmed": true}}, or false.'
            ) from None
