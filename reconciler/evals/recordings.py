"""Models' replies on disk, by request and trial number, and the model that answers from them."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import msgspec
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types
from pydantic import BaseModel

from reconciler.evals.errors import NotRun
from reconciler.evals.version import lacking_settings
from reconciler.model.digests import canonical, digest
from reconciler.model.kinds import Node
from reconciler.model.secrets import MASK, mask_data
from reconciler.runtime.agents.exchange import ModelError
from reconciler.runtime.agents.model import Model
from reconciler.runtime.agents.report import TokenCount
from reconciler.runtime.agents.settings import ModelSettings
from reconciler.runtime.agents.steps import text_of
from reconciler.runtime.apm import Trace

# The provider did answer, and the agent's prompt or settings are to blame for what it said.
_FAULTS_OF_AGENT = {"reply-unfit", "reply-malformed", "reply-cut", "reply-blocked"}


class Recording(BaseModel):
    reply: types.Content | None = None
    tokens: list[tuple[int, int]]  # in and out, for each try that the reply took


class Recordings:
    """A folder with a file for each reply. Of the request there is only a digest, as its name."""

    def __init__(self, folder: Path, *, offline: bool, max_calls: int) -> None:
        self.calls_made = self.calls_replayed = 0
        self._folder, self._offline, self._max_calls = folder, offline, max_calls
        # Equal requests wait for each other, so that a replay gives each what it got at first.
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def find(self, key: str) -> Recording | None:
        try:
            found = Recording.model_validate_json((self._folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # a damaged one is asked for again
            return None
        self.calls_replayed += 1
        return found

    def keep(self, key: str, recording: Recording) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            file.write(recording.model_dump_json(exclude_none=True, indent=2).encode() + b"\n")
        os.replace(file.name, self._folder / f"{key}.json")

    def spend_call(self, node: str, written: Node) -> None:
        """Count a call to a provider, or raise `NotRun` if it may not be made."""
        if self._offline:
            raise NotRun(f"No reply of {node} is recorded for this request. Run without --offline.")
        for _, reason in lacking_settings(written):
            raise NotRun(f"The model of {node} cannot be called: {reason}")
        if self.calls_made >= self._max_calls:
            raise NotRun(
                f"The limit of {self._max_calls:,} model calls is reached. Run it again to go on "
                "from the recordings, or raise --max-calls."
            )
        self.calls_made += 1


class _MeteredModel(Model):
    """Every request to the provider counts, also one that repeats a failed request."""

    spend_call: Callable[[], None]

    async def exchange(
        self, request: LlmRequest, stream: bool
    ) -> AsyncGenerator[LlmResponse, None]:
        self.spend_call()
        async with aclosing(super().exchange(request, stream)) as replies:
            async for reply in replies:
                yield reply


class RecordedModel(Model):
    """A provider's failure raises `NotRun`, which no parent of a skill would take for a result."""

    def __init__(
        self,
        recordings: Recordings,
        written: Node,
        trial: int,
        settings: ModelSettings,
        trace: Trace,
        warn: Callable[[str], None],
        warn_once: Callable[[str], None],
        tokens: list[TokenCount] | None = None,
    ) -> None:
        super().__init__(settings, trace, warn, warn_once, tokens)
        self._recordings, self._written, self._trial = recordings, written, trial

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        key = self._key(llm_request)
        async with self._recordings.locks[key]:
            if recording := self._recordings.find(key):
                self.tokens += (TokenCount(self.model, *counts) for counts in recording.tokens)
            else:
                recording = await self._ask(llm_request)
                if self._holds_secret(recording):
                    self._warn_once(
                        f"A reply of {self._node} holds a secret, so it is not recorded."
                    )
                elif not _is_unanswered(llm_request, recording):
                    self._recordings.keep(key, recording)
        yield LlmResponse(content=recording.reply)

    @property
    def _node(self) -> str:
        return str(self._settings.node)

    async def _ask(self, request: LlmRequest) -> Recording:
        model = _MeteredModel(self._settings, self._trace, self._warn, self._warn_once)
        model.spend_call = partial(self._recordings.spend_call, self._node, self._written)
        try:
            *_, reply = [each async for each in model.generate_content_async(request)]
        except ModelError as error:
            if error.kind in _FAULTS_OF_AGENT:
                raise
            raise NotRun(str(error)) from None
        finally:
            self.tokens += model.tokens
        return Recording(reply=reply.content, tokens=[(t.input, t.output) for t in model.tokens])

    def _key(self, request: LlmRequest) -> str:
        """The settings count as they are written, so a replay needs none of their variables."""
        config = msgspec.structs.replace(self._written.config, output_key=None)
        contents = [_without_call_ids(content) for content in request.contents]
        asked = request.config.model_dump(mode="json", exclude_none=True)
        return digest([msgspec.to_builtins(config), asked, contents, self._trial])

    def _holds_secret(self, recording: Recording) -> bool:
        parts = (recording.reply and recording.reply.parts) or ()
        said = [part.function_call.args if part.function_call else part.text for part in parts]
        text = canonical(said)
        has_variable = self._settings.resolved.redact(text).count(MASK) > text.count(MASK)
        return has_variable or mask_data(said) != said


def _is_unanswered(request: LlmRequest, recording: Recording) -> bool:
    """An empty reply may be a provider's passing fault. After a tool's result it is often meant."""
    parts = (recording.reply and recording.reply.parts) or ()
    if text_of(recording.reply).strip() or any(part.function_call for part in parts):
        return False
    return not any(part.function_response for c in request.contents[-1:] for part in c.parts or ())


def _without_call_ids(content: types.Content) -> Any:
    """Where a provider gives no ids, the runtime makes up new ones each time."""
    ids = {"function_call": {"id"}, "function_response": {"id"}}
    return content.model_dump(mode="json", exclude_none=True, exclude={"parts": {"__all__": ids}})
