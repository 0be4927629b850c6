"""The call to a model: timed for APM, and failing with a message that is safe to show."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from copy import deepcopy
from typing import Any

from google.adk.models.lite_llm import LiteLlm, LiteLLMClient
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.settings import ModelSettings, unsupported
from reconciler.runtime.agents.steps import text_of
from reconciler.runtime.apm import Trace

_LONGEST_CAUSE = 600
_LITELLM_PREFIXES = re.compile(r"^(litellm\.\w+: )+")
# The HTTP statuses and finish reasons that mean that a request's content was rejected.
_REFUSALS = {400, 413, 415, 422, "SAFETY"}
_MALFORMED_RETRIES = 2
_MALFORMED = (
    "Error: the arguments of your tool call were not a valid JSON object, so no tool was run. "
    "Make the call again."
)


class ModelError(WowbitsError):
    code = "model-failed"

    def __init__(self, message: str, kind: str, *, refused: bool) -> None:
        super().__init__(message)
        self.kind = kind  # for traces, which carry no messages
        self.status = "REFUSED" if refused else None  # ADK stores it as the event's `error_code`


class Model(LiteLlm):
    _settings: ModelSettings
    _client: "_Client"
    _trace: Trace
    _warn: Callable[[str], None]

    def __init__(
        self,
        settings: ModelSettings,
        trace: Trace,
        warn: Callable[[str], None],
        warn_once: Callable[[str], None],
    ) -> None:
        client = _Client(settings, warn_once)
        super().__init__(settings.model, llm_client=client, **deepcopy(settings.arguments))
        self._settings, self._trace, self._warn = settings, trace, warn
        self._client = client

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """ADK discards a call whose arguments it cannot parse, so ask the model to repeat it."""
        for retries_left in range(_MALFORMED_RETRIES, -1, -1):
            said = ""
            try:
                async with aclosing(self._generate(llm_request, stream)) as responses:
                    async for response in responses:
                        said += text_of(response.content)
                        yield response
                return
            except ModelError as error:
                if error.kind != types.FinishReason.MALFORMED_FUNCTION_CALL or not retries_left:
                    raise
            if said:  # it has been streamed, so what follows starts a paragraph
                llm_request.contents.append(types.ModelContent(said))
                yield LlmResponse(content=types.ModelContent("\n\n"), partial=True)
            llm_request.contents.append(types.UserContent(_MALFORMED))

    async def _generate(
        self, llm_request: LlmRequest, stream: bool
    ) -> AsyncGenerator[LlmResponse, None]:
        # ADK runs the tools while a whole response is being yielded, so end the span first.
        whole = []
        with self._trace.model(self.model, str(self._settings.node)) as span:
            try:
                responses = super().generate_content_async(llm_request, stream)
                async with aclosing(responses):
                    async for response in responses:
                        if response.partial:
                            yield response
                        else:
                            whole.append(response)
            except Exception as error:
                cause = _LITELLM_PREFIXES.sub("", str(error).partition("\nTraceback")[0])
                # All that can fail before the request is converting or uploading an attachment.
                status = getattr(error, "status_code", 0) if self._client.called else 415
                raise self._failure(cause, type(error).__name__, status) from None
            for response in whole:
                self._check(response)
                if usage := response.usage_metadata:
                    span.attributes["gen_ai.usage.input_tokens"] = usage.prompt_token_count
                    span.attributes["gen_ai.usage.output_tokens"] = usage.candidates_token_count
        if not any(response.content and response.content.parts for response in whole):
            self._warn(f"The model {self.model} of {self._settings.node} gave an empty reply.")
        for response in whole:
            yield response

    def _check(self, response: LlmResponse) -> None:
        """ADK would pass a blocked or broken response on as an empty result."""
        if response.error_code == types.FinishReason.MAX_TOKENS and text_of(response.content):
            self._warn(f"The reply of {self._settings.node} was cut off by max_output_tokens.")
        elif response.error_code:
            reason = response.error_code.rpartition(".")[2]
            raise self._failure(response.error_message or reason, reason, reason)

    def _failure(self, cause: str, kind: str, status: int | str) -> ModelError:
        shown = self._settings.resolved.redact(cause)[:_LONGEST_CAUSE]
        message = f"The model {self.model} of {self._settings.node} failed: {shown}"
        return ModelError(message, kind, refused=status in _REFUSALS)


class _Client(LiteLLMClient):
    """Notices the settings that ADK removes, as it does beside Claude's extended thinking."""

    def __init__(self, settings: ModelSettings, warn_once: Callable[[str], None]) -> None:
        self._settings, self._warn_once = settings, warn_once
        self.called = False

    async def acompletion(self, model: Any, messages: Any, tools: Any, **kwargs: Any) -> Any:
        self.called = True
        for key in sorted(self._settings.arguments.keys() - kwargs.keys()):
            self._warn_once(f"{self._settings.node}: {unsupported(model, key)}")
        response = await super().acompletion(model, messages, tools, **kwargs)
        return _requiring_finish_reason(response) if kwargs.get("stream") else response


async def _requiring_finish_reason(stream: Any) -> AsyncIterator[Any]:
    """Fail a stream that ends with no finish reason, for which LiteLLM would report "stop"."""
    async for chunk in stream:
        yield chunk
    if not (stream.received_finish_reason or stream.intermittent_finish_reason):
        raise ConnectionError("Its reply broke off: the stream ended with no finish reason.")
