"""Why a reply ended, in the provider's own words.

LiteLLM reports "stop" for every reason that it does not know, "tool_calls" for any reply with a
call in it, and drops OpenAI's `refusal`. It has no hook that sees a stream before that, so the
reason is read from the bytes of the response as LiteLLM receives them.
"""

import re
from collections.abc import AsyncIterator, Awaitable
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any, Literal, TypeVar

import httpx

from reconciler.runtime.agents.settings import Dialect

Verdict = Literal["whole", "cut", "window", "malformed", "blocked", "broken"]

_KEYS: dict[Dialect, str] = {
    "openai": "finish_reason",
    "anthropic": "stop_reason",
    "gemini": "finishReason",
    "bedrock": "stopReason",
    "ollama": "done_reason",
}
_REASONS: dict[Verdict, str] = {
    "whole": "stop end_turn stop_sequence tool_calls tool_call tool_use function_call complete "
    "completed finish finished end normal eos eos_token stop_word",
    "cut": "length max_tokens",
    "window": "model_context_window_exceeded model_length",
    "malformed": "malformed_function_call malformed_tool_use unexpected_tool_call",
    "blocked": "content_filter content_filtered refusal guardrail_intervened safety sensitive "
    "recitation blocklist prohibited_content spii image_safety",
}
_VERDICTS = {reason: verdict for verdict, words in _REASONS.items() for reason in words.split()}
# Within text a quotation mark is escaped, and the reason follows a call's arguments. So the last
# match for a key is the provider's own.
_REASON = re.compile(rb'"(%b)"\s*:\s*"([\w-]+)"' % "|".join(_KEYS.values()).encode())
_GEMINI = re.compile(rb'"candidates"\s*:')
_REFUSAL = re.compile(rb'"refusal"\s*:\s*"[^"]')
_OVERLAP = 100  # bytes; more than any match, so that none is lost between two reads

_T = TypeVar("_T")
_listening: ContextVar["Ending | None"] = ContextVar("listening", default=None)


class Ending:
    """Listens to the response to one request."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._tail = b""
        self._reasons: dict[str, str] = {}  # by key; one of `fallbacks` may speak another protocol
        self._refused = self._is_gemini = False
        self.translated_reason: str | None = None  # LiteLLM's, for a protocol not listed above

    async def during(self, work: Awaitable[_T]) -> _T:
        token = _listening.set(self)
        try:
            return await work
        finally:
            _listening.reset(token)

    def hear(self, data: bytes) -> None:
        data = self._tail + data
        self._tail = data[-_OVERLAP:]
        self._reasons |= {key.decode(): reason.decode() for key, reason in _REASON.findall(data)}
        self._refused |= self._dialect == "openai" and bool(_REFUSAL.search(data))
        self._is_gemini |= bool(_GEMINI.search(data))

    @property
    def reason(self) -> str | None:
        if self._refused:
            return "refusal"
        if self._reasons:
            return self._reasons.get(_KEYS[self._dialect]) or [*self._reasons.values()][-1]
        # LiteLLM says "stop" for every piece of a Gemini stream, also if the last never came.
        return None if self._is_gemini else self.translated_reason

    def verdict(self, *, has_calls: bool) -> Verdict:
        """A reply is whole only if its reason is known to mean that."""
        reason = (self.reason or "").lower()
        if has_calls and reason in ("end_turn", "stop_sequence") and self._dialect != "openai":
            return "malformed"  # only `tool_use` asks for a call to be run
        return _VERDICTS.get(reason, "broken")


_aiter_bytes = httpx.Response.aiter_bytes


def _overheard_bytes(self: httpx.Response, chunk_size: int | None = None) -> AsyncIterator[bytes]:
    """Every way to read a response goes through this. Outside `during`, it changes nothing."""
    pieces, ending = _aiter_bytes(self, chunk_size), _listening.get()
    return _overheard(pieces, ending) if ending else pieces


async def _overheard(pieces: Any, ending: Ending) -> AsyncIterator[bytes]:
    async with aclosing(pieces):
        async for data in pieces:
            ending.hear(data)
            yield data


httpx.Response.aiter_bytes = _overheard_bytes  # type: ignore[method-assign]
