"""A node's model for one message. It gives a whole reply that fits, or fails with the cause."""

import asyncio
import json
import random
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial

from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types
from pydantic import Field

from reconciler.model.event_marks import LEFT_OUT
from reconciler.model.output_schema import UnfitReplyError, fitted
from reconciler.runtime.agents.exchange import Exchange, ModelError
from reconciler.runtime.agents.fitting import Conversation, Prompt
from reconciler.runtime.agents.rejected_turns import without_rejected_turns
from reconciler.runtime.agents.report import TokenCount
from reconciler.runtime.agents.settings import ModelSettings
from reconciler.runtime.agents.steps import text_of
from reconciler.runtime.apm.trace import Trace
from reconciler.runtime.notices import Notice

FIRST_WAIT = 0.5  # seconds before the first retry; each further wait is twice as long
_LONGEST_WAIT = 60.0
_CORRECTIONS = 2  # of each kind
_SEARCHES = 4  # for the turns that a provider rejects
_UNFIT = "reply-unfit"
_MALFORMED = (
    "Error: the arguments of your tool call were not a valid JSON object, so no tool was run. "
    "Make the call again."
)
_FINAL_ANSWER = "Your final answer must be JSON that fits this JSON Schema, with no other text:"


class NodeRequest(LlmRequest):
    """A request whose system prompt can be made shorter."""

    prompt: Prompt = Field(exclude=True)


class Model:
    """The tokens of every reply are added to `tokens`, also those of a reply that is rejected."""

    def __init__(
        self,
        settings: ModelSettings,
        trace: Trace,
        warn: Callable[[str], None],
        warn_once: Callable[[str], None],
        tokens: list[TokenCount] | None = None,
    ) -> None:
        self.model = settings.model
        self.tokens = [] if tokens is None else tokens
        self._settings, self._trace, self._warn, self._warn_once = settings, trace, warn, warn_once
        self._schema = settings.resolved.spec.config.output_schema
        self._accepted: Conversation | None = None  # the last that had to be reduced

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """Any pieces of text, and then one whole reply. The request is not changed."""
        conversation = Conversation.of(_prompt_of(llm_request), llm_request.contents)
        if self._accepted and len(self._accepted.history) == len(conversation.history):
            conversation = conversation.with_history_of(self._accepted)
        corrections: list[types.Content] = []
        tries: Counter[str] = Counter()
        refusal: ModelError | None = None
        cut_after = 0
        while True:
            request = self._request(llm_request, conversation, *corrections)
            streamed, reply = "", LlmResponse()
            try:
                async with aclosing(self.exchange(request, stream)) as replies:
                    async for reply in replies:
                        # A reply that has to fit a schema is shown only once it does.
                        if reply.partial and self._schema is None:
                            streamed += text_of(reply.content)
                            yield reply
                self._fit(reply)
                break
            except ModelError as error:
                if streamed and error.remedy not in ("correct", "shorten"):
                    raise
                if 0 < error.cut_after <= cut_after:
                    raise  # a shorter request made no room, so the reply itself is too long
                cut_after = error.cut_after or cut_after
                if error.remedy == "wait" and tries["wait"] < self._settings.retries:
                    await asyncio.sleep(_delay(error, tries["wait"]))
                    tries["wait"] += 1
                elif error.remedy == "correct" and tries[error.kind] < _CORRECTIONS:
                    corrections += _correction(error, streamed, reply)
                    tries[error.kind] += 1
                elif reduced := await self._reduced(llm_request, conversation, error, tries):
                    conversation, refusal = reduced, refusal or error
                else:
                    raise
            if streamed:  # what follows starts a paragraph
                yield LlmResponse(content=types.ModelContent("\n\n"), partial=True)
        if refusal:
            self._accepted = conversation
            text = f"A shorter or plainer conversation was sent after this: {refusal}"
            self._warn(Notice("conversation-reduced", text))
        if not (reply.content and reply.content.parts):
            text = f"The model {self.model} of {self._settings.node} gave an empty reply."
            self._warn(Notice("empty-reply", text))
        if conversation.left_out:
            reply.custom_metadata = {LEFT_OUT: len(conversation.left_out)}
        yield reply

    async def exchange(
        self, request: LlmRequest, stream: bool
    ) -> AsyncGenerator[LlmResponse, None]:
        """Every request to a provider is made here."""
        settings = self._settings
        exchange = Exchange(settings, self._warn_once)
        with self._trace.model(self.model, settings.provider, str(settings.node)) as span:
            try:
                async with aclosing(exchange.replies(request, stream)) as replies:
                    async for reply in replies:
                        yield reply
            finally:
                if usage := exchange.usage:
                    counts = usage.prompt_token_count or 0, usage.candidates_token_count or 0
                    self.tokens.append(TokenCount(self.model, *counts))
                    span.attributes["gen_ai.usage.input_tokens"] = usage.prompt_token_count
                    span.attributes["gen_ai.usage.output_tokens"] = usage.candidates_token_count

    async def _reduced(
        self, asked: LlmRequest, sent: Conversation, error: ModelError, tries: Counter[str]
    ) -> Conversation | None:
        """What to send after this error, if anything could help."""
        if error.remedy == "shorten":
            return sent.shorter()
        if error.remedy == "withdraw":
            return sent.after_refusal()
        if error.remedy != "simplify":
            return None if error.kind.startswith("reply-") else sent.without_earlier_media()
        if plainer := sent.plainer():
            return plainer
        tries["search"] += 1
        if tries["search"] > _SEARCHES:
            return None
        is_accepted = partial(self._is_accepted, asked)
        return await without_rejected_turns(sent, self.model, is_accepted) or sent.cut()

    async def _is_accepted(self, asked: LlmRequest, conversation: Conversation) -> bool:
        """Whether the provider takes the request. Its reply is not used."""
        try:
            async for _ in self.exchange(self._request(asked, conversation), stream=False):
                pass
        except ModelError as error:
            if error.kind.startswith("reply-"):
                return True
            if error.remedy in ("simplify", "shorten"):
                return False
            raise
        return True

    def _request(
        self, asked: LlmRequest, conversation: Conversation, *corrections: types.Content
    ) -> LlmRequest:
        prompt, contents = conversation.sent()
        config = asked.config.model_copy(update={"system_instruction": prompt or None})
        request = asked.model_copy(update={"config": config, "contents": [*contents, *corrections]})
        # Providers' own modes for JSON take only some schemas, and often rule out tools.
        if self._schema is not None:
            schema = json.dumps(self._schema, ensure_ascii=False)
            request.append_instructions([f"{_FINAL_ANSWER}\n{schema}"])
        return request

    def _fit(self, reply: LlmResponse) -> None:
        """With an `output_schema`, leave no text in the reply but an answer that fits."""
        if self._schema is None or not reply.content:
            return
        parts = [part for part in reply.content.parts or () if part.thought or part.text is None]
        if not reply.get_function_calls():
            try:
                parts.append(types.Part(text=fitted(text_of(reply.content), self._schema)))
            except UnfitReplyError as unfit:
                # This reaches the client, so it quotes nothing of the reply.
                cause = "Its replies did not fit the output_schema."
                raise ModelError(self._settings, cause, _UNFIT, "correct") from unfit
        reply.content.parts = parts


def _prompt_of(request: LlmRequest) -> Prompt:
    if isinstance(request, NodeRequest):
        return request.prompt
    return lambda _: str(request.config.system_instruction or "")


def _delay(error: ModelError, earlier_waits: int) -> float:
    backoff = FIRST_WAIT * 2.0 ** min(earlier_waits, 10) * random.uniform(0.75, 1)
    return min(error.retry_after or backoff, _LONGEST_WAIT)


def _correction(error: ModelError, streamed: str, reply: LlmResponse) -> list[types.Content]:
    """What the model said, and what was wrong with it."""
    said, wrong = streamed, _MALFORMED
    if error.kind == _UNFIT:
        said = text_of(reply.content)
        wrong = f"Error: your answer does not fit the JSON Schema: {error.__cause__}. Answer again."
    return [*([types.ModelContent(said)] if said.strip() else []), types.UserContent(wrong)]
