"""One request to a provider through ADK and LiteLLM, and the check that its reply is whole."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from copy import deepcopy
from typing import Any, Literal

from google.adk.models.lite_llm import LiteLlm, LiteLLMClient
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types
from litellm.exceptions import ContextWindowExceededError

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents import thinking
from reconciler.runtime.agents.endings import Ending, Verdict
from reconciler.runtime.agents.settings import ModelSettings, unsupported
from reconciler.runtime.agents.tool_schemas import adapted
from reconciler.runtime.agents.unicode import well_formed
from reconciler.runtime.notices import Notice

# What could make another request succeed. "withdraw" is to leave out messages that got no answer.
Remedy = Literal["wait", "shorten", "simplify", "correct", "withdraw"]

_LONGEST_CAUSE = 600
_LITELLM_PREFIXES = re.compile(r"^(litellm\.\w+: )+")
# What LiteLLM does not recognise, such as a request above an account's tokens per minute.
_TOO_LONG = re.compile(r"(request|prompt|input) (is )?too (large|long)|context (size|window)", re.I)
_REMEDY_BY_STATUS: dict[int, Remedy] = {
    **dict.fromkeys((400, 415, 422), "simplify"),
    **dict.fromkeys((408, 409, 429, *range(500, 600)), "wait"),
    413: "shorten",
}
_CUT_BY_PROVIDER = "Its reply was cut off by a full context window or a provider's limit ({})."
_FAULTS: dict[Verdict, tuple[str, Remedy | None]] = {
    "cut": ("Its reply was cut off at the token limit ({}). Raise max_output_tokens.", None),
    "window": ("Its reply was cut off, as the context window was full ({}).", "shorten"),
    "malformed": ("Its tool call was not a valid JSON object, or not complete ({}).", "correct"),
    "blocked": ("It refused to reply, or a content filter stopped it ({}).", "withdraw"),
    "broken": ("Its reply broke off ({}).", "wait"),
}


class ModelError(WowbitsError):
    code = "model-failed"

    def __init__(
        self, settings: ModelSettings, cause: str, kind: str, remedy: Remedy | None = None
    ) -> None:
        shown = well_formed(settings.resolved.redact(cause)[:_LONGEST_CAUSE])
        super().__init__(f"The model {settings.model} of {settings.node} failed: {shown}")
        self.kind = kind  # for traces, which carry no messages
        self.remedy = remedy
        self.retry_after: float | None = None  # seconds, if the provider said
        self.cut_after = 0  # the tokens of a reply that was cut off for no stated reason


class Exchange(LiteLLMClient):
    """Stands between ADK and LiteLLM, where it mends what each of them would lose."""

    def __init__(self, settings: ModelSettings, warn_once: Callable[[str], None]) -> None:
        self.usage: types.GenerateContentResponseUsageMetadata | None = None
        self._settings, self._warn_once = settings, warn_once
        self._ending = Ending(settings.dialect)
        self._was_sent = False
        self._blocks_to_send: list[list[thinking.Block]] = []  # for each reply with calls in it
        self._blocks_received: list[thinking.Block] = []

    async def replies(self, request: LlmRequest, stream: bool) -> AsyncGenerator[LlmResponse, None]:
        """Any pieces of text, and then one whole reply. Raises `ModelError` if there is none."""
        request.contents = [self._without_blocks(content) for content in request.contents]
        model = LiteLlm(self._settings.model, llm_client=self, **deepcopy(self._settings.arguments))
        whole = []
        try:
            async with aclosing(model.generate_content_async(request, stream)) as responses:
                async for response in responses:
                    self.usage = response.usage_metadata or self.usage
                    if not response.partial:
                        whole.append(response)
                    elif not response.get_function_calls():
                        yield _mended(response)
        except Exception as error:
            raise self._failure(error) from None
        yield _mended(self._checked(whole))

    async def acompletion(self, model: Any, messages: Any, tools: Any, **kwargs: Any) -> Any:
        self._was_sent = True
        # ADK removes some settings, as it does beside Claude's extended thinking.
        for key in sorted(self._settings.arguments.keys() - kwargs.keys()):
            text = f"{self._settings.node}: {unsupported(model, key)}"
            self._warn_once(Notice("setting-not-sent", text))
        if self._settings.dialect == "openai":  # other models need not wait for the SDK to load
            from reconciler.runtime.agents.openai_sdk import skip_plain_messages

            skip_plain_messages()
        messages = well_formed(messages)
        calling = (message for message in messages if message.get("tool_calls"))
        for message, blocks in zip(calling, self._blocks_to_send, strict=True):
            if blocks:
                message["thinking_blocks"] = blocks
        for tool in tools or ():
            if declared := tool.get("function"):
                for_gemini = self._settings.dialect == "gemini"
                declared["parameters"] = adapted(declared["parameters"], for_gemini=for_gemini)
        kwargs["_skip_mcp_handler"] = True  # or LiteLLM imports the MCP SDK to look at the tools
        asking = super().acompletion(model, messages, well_formed(tools), max_retries=0, **kwargs)
        response = await self._ending.during(asking)
        if kwargs.get("stream"):
            return self._chunks(response)
        for choice in response.choices[:1]:
            self._ending.translated_reason = choice.finish_reason
            self._blocks_received += choice.message.get("thinking_blocks") or ()
        return response

    async def _chunks(self, stream: Any) -> AsyncIterator[Any]:
        async with aclosing(stream):
            while (chunk := await self._ending.during(anext(stream, None))) is not None:
                for choice in chunk.choices[:1]:
                    self._blocks_received += choice.delta.get("thinking_blocks") or ()
                yield chunk
        # The last chunk says "stop" even if the provider never gave a reason.
        reason = stream.received_finish_reason or stream.intermittent_finish_reason
        self._ending.translated_reason = reason

    def _without_blocks(self, content: types.Content) -> types.Content:
        """Takes the thinking blocks out, so that `acompletion` can put them back unchanged."""
        parts = content.parts or ()
        if content.role != "user" and any(part.function_call for part in parts):
            self._blocks_to_send.append(list(thinking.blocks_in(content)))
        if not any(map(thinking.is_block, parts)):
            return content
        return types.Content(role=content.role, parts=[p for p in parts if not p.thought])

    def _checked(self, responses: list[LlmResponse]) -> LlmResponse:
        parts = [part for r in responses if r.content for part in r.content.parts or ()]
        verdict = self._ending.verdict(has_calls=any(part.function_call for part in parts))
        reason = self._ending.reason or "it ended with no finish reason"
        codes = {response.error_code for response in responses}
        if verdict == "whole" and types.FinishReason.MALFORMED_FUNCTION_CALL in codes:
            verdict = "malformed"  # ADK could not parse the arguments, and has dropped the call
        if verdict != "whole":
            cause, remedy = _FAULTS[verdict]
            if verdict == "cut" and self._stopped_short():
                cause, remedy = _CUT_BY_PROVIDER, "shorten"
            error = ModelError(self._settings, cause.format(reason), f"reply-{verdict}", remedy)
            error.cut_after = self._output_tokens() if verdict == "cut" else 0
            raise error
        blocks = thinking.parts_from(self._blocks_received)
        if blocks and self._settings.dialect != "gemini":  # Gemini signs its calls instead
            parts = [*blocks, *(part for part in parts if not part.thought)]
        reply = responses[-1] if responses else LlmResponse()
        reply.content, reply.usage_metadata = types.Content(role="model", parts=parts), self.usage
        reply.error_code = reply.error_message = None
        return reply

    def _stopped_short(self) -> bool:
        """Whether a reply was cut before any limit of ours, as is one that fills the window."""
        limit, usage = self._settings.arguments.get("max_completion_tokens"), self.usage
        if not (isinstance(limit, int) and usage and usage.total_token_count):
            return limit is None
        return self._output_tokens() < 0.9 * limit

    def _output_tokens(self) -> int:
        """With those of any thinking. It is 0 if the provider does not say."""
        if not (self.usage and self.usage.total_token_count):
            return 0
        return self.usage.total_token_count - (self.usage.prompt_token_count or 0)

    def _failure(self, error: Exception) -> ModelError:
        error = getattr(error, "original_exception", None) or error  # if a stream had begun
        # All that can fail before the request is converting or uploading an attachment.
        status = getattr(error, "status_code", 0) if self._was_sent else 415
        too_long = isinstance(error, ContextWindowExceededError) or (
            status in (400, 429) and _TOO_LONG.search(str(error))
        )
        remedy = "shorten" if too_long else _REMEDY_BY_STATUS.get(status)
        cause = _LITELLM_PREFIXES.sub("", str(error).partition("\nTraceback")[0])
        failure = ModelError(self._settings, cause, type(error).__name__, remedy)
        delay = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
        failure.retry_after = float(delay) if str(delay).isdecimal() else None
        return failure


def _mended(response: LlmResponse) -> LlmResponse:
    for part in (response.content and response.content.parts) or ():
        part.text = well_formed(part.text)
        if call := part.function_call:
            call.id, call.name, call.args = well_formed([call.id, call.name, call.args])
    return response
