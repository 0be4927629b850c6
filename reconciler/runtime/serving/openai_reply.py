"""A run as one of OpenAI's chat completions: the final answer alone, whole or in chunks."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from starlette.background import BackgroundTask
from starlette.responses import JSONResponse, Response, StreamingResponse

from reconciler.model.errors import WowbitsError
from reconciler.model.event_marks import SPEAKER
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.run import LiveRun
from reconciler.runtime.agents.steps import mark, text_of
from reconciler.runtime.serving.errors import openai_error
from reconciler.runtime.serving.openai_request import CompletionRequest

_Pieces = AsyncGenerator[str, None]
_UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


@dataclass(frozen=True)
class Completion:
    asked: CompletionRequest
    blueprint: Blueprint
    run: LiveRun

    async def response(self) -> Response:
        """Raises the run's failure if that comes before the first piece of the answer."""
        pieces = self._pieces()
        if not self.asked.streamed:
            message = {"role": "assistant", "content": "".join([piece async for piece in pieces])}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            return JSONResponse(self._object("chat.completion", [choice], usage=self._usage()))
        return StreamingResponse(
            self._chunks(await anext(pieces), pieces),
            headers=_UNBUFFERED,
            media_type="text/event-stream",
            background=BackgroundTask(self._stop),  # in case the client has left
        )

    async def _stop(self) -> None:
        self.run.stop()

    async def _pieces(self) -> _Pieces:
        """At least one. A model that could still call a tool may not be writing the answer yet."""
        blueprint, sent = self.blueprint, ""
        final = {
            blueprint.id_of(node)
            for node in blueprint.llm_nodes
            if not (blueprint[node].tools or blueprint[node].skills)
        }
        async with aclosing(self.run.events()) as events:
            async for event in events:
                if (
                    event.partial
                    and mark(event, SPEAKER) in final
                    and (p := text_of(event.content))
                ):
                    sent += p
                    yield p
        answer = self.run.report.answer or ""
        if not answer.startswith(sent):
            cause = "The model began its reply anew, so what was streamed is not the answer."
            raise WowbitsError(cause, code="reply-restarted")
        if answer != sent or not sent:
            yield answer.removeprefix(sent)

    async def _chunks(self, first: str, others: _Pieces) -> AsyncGenerator[str, None]:
        yield self._chunk({"role": "assistant", "content": first})
        try:
            async for piece in others:
                yield self._chunk({"content": piece})
        except Exception as error:
            yield _event(openai_error(error))
            return
        yield self._chunk({}, "stop")
        if self.asked.wants_usage:
            yield _event(self._object("chat.completion.chunk", [], usage=self._usage()))
        yield "data: [DONE]\n\n"

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return _event(self._object("chat.completion.chunk", [choice]))

    def _object(self, kind: str, choices: list[Any], **others: Any) -> dict[str, Any]:
        report = self.run.report
        return {
            "id": report.id,
            "object": kind,
            "created": int(report.began.timestamp()),
            "model": self.blueprint.agent.name,
            "choices": choices,
            **others,
        }

    def _usage(self) -> dict[str, int]:
        tokens = self.run.report.tokens
        read, written = sum(t.input for t in tokens), sum(t.output for t in tokens)
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _event(data: Any) -> str:
    return f"data: {json.dumps(data)}\n\n"
