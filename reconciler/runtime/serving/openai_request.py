"""A request to `/v1/chat/completions`. What would not be honoured is refused by name."""

import base64
import re
from dataclasses import dataclass
from typing import Any, Self

import msgspec
from google.genai import types

from reconciler.runtime.agents.message import BadRequest, TooLarge
from reconciler.runtime.agents.steps import text_of

MOST_MESSAGES = 10_000

_READ = {"model", "messages", "stream", "stream_options", "user", "safety_identifier"}
# These tell OpenAI how to file or schedule a request. They change no reply, and every
# turn is stored whatever `store` says.
_NO_EFFECT = {"metadata", "store", "service_tier", "prompt_cache_key"}
# With these values a parameter asks for nothing, and some clients always send them.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("n", "temperature", "top_p"), (1,)),
    **dict.fromkeys(("frequency_penalty", "presence_penalty", "logprobs"), (0,)),
    **dict.fromkeys(("tools", "functions", "stop", "logit_bias"), ([], {})),
    **dict.fromkeys(("tool_choice", "function_call"), ("auto",)),
    "response_format": ({"type": "text"},),
    "parallel_tool_calls": (True,),
    "modalities": (["text"],),
}
_ROLES = {"user": "user", "system": "user", "developer": "user", "assistant": "model"}
_FROM_GIT = "An agent's model settings and tools come from its definition."
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,(.*)", re.DOTALL)


class BadParameter(BadRequest):
    code = "bad-parameter"

    def __init__(self, parameter: str, problem: str, *, code: str | None = None) -> None:
        self.parameter = parameter[:200]
        super().__init__(f"`{self.parameter}` {problem}", code=code)


@dataclass(frozen=True)
class CompletionRequest:
    model: str
    user: str
    history: list[types.Content]
    said_before: list[str]  # the texts of the history whose role was "user"
    message: types.Content
    streamed: bool
    wants_usage: bool  # at the end of a stream

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        for name, value in fields.items():
            if name not in _READ | _NO_EFFECT and value not in (None, *_DEFAULTS.get(name, ())):
                raise _unsupported(name, _FROM_GIT)
        messages = _typed(fields.get("messages"), list, "messages")
        if len(messages) > MOST_MESSAGES:
            raise TooLarge(f"A request may have at most {MOST_MESSAGES:,} messages.")
        contents = [_content(message, f"messages[{n}]") for n, message in enumerate(messages)]
        if not messages or messages[-1]["role"] != "user":
            raise BadParameter("messages", 'must end with a message whose role is "user".')
        options = _typed(fields.get("stream_options") or {}, dict, "stream_options")
        return cls(
            model=_typed(fields.get("model"), str, "model"),
            user=_typed(_user(fields), str, "user"),
            history=[content for content in contents[:-1] if content.parts],
            said_before=[
                text_of(content)
                for content, message in zip(contents[:-1], messages, strict=False)
                if message["role"] == "user"
            ],
            message=contents[-1],
            streamed=_typed(fields.get("stream") or False, bool, "stream"),
            wants_usage=bool(options.get("include_usage")),
        )


def fields_of(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequest(f"The body must be a JSON object: {error}.") from None


def addressing(fields: dict[str, Any]) -> tuple[str, str]:
    """The model and the user, as far as a request that may be malformed tells them."""
    model, user = (v if isinstance(v, str) else "" for v in (fields.get("model"), _user(fields)))
    return model, user


def _user(fields: dict[str, Any]) -> Any:
    return fields.get("user") or fields.get("safety_identifier") or "user"


def _unsupported(parameter: str, reason: str) -> BadParameter:
    return BadParameter(parameter, f"is not supported. {reason}", code="unsupported-parameter")


def _typed(value: Any, kind: type, parameter: str) -> Any:
    if not isinstance(value, kind):
        names = {str: "a string", list: "an array", dict: "an object", bool: "true or false"}
        raise BadParameter(parameter, f"must be {names[kind]}.")
    return value


def _content(message: Any, where: str) -> types.Content:
    """A system message counts as the user's words: no client replaces an agent's instructions."""
    role = _typed(_typed(message, dict, where).get("role"), str, f"{where}.role")
    if role not in _ROLES:
        raise _unsupported(f"{where}.role", f"The roles are {', '.join(_ROLES)}.")
    for key in ("tool_calls", "function_call", "audio"):
        if message.get(key):
            raise _unsupported(f"{where}.{key}", "Tools run on the server, and replies are text.")
    given = message.get("content") or []
    if isinstance(given, str):
        given = [{"type": "text", "text": given}]
    items = enumerate(_typed(given, list, f"{where}.content"))
    parts = [_part(item, f"{where}.content[{n}]") for n, item in items]
    return types.Content(role=_ROLES[role], parts=[part for part in parts if part.text != ""])


def _part(item: Any, where: str) -> types.Part:
    match item:
        case {"type": "text", "text": str(text)}:
            return types.Part(text=text)
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            return _attachment(url, f"{where}.image_url.url")
        case {"type": "file", "file": {"file_data": str(url)}}:
            return _attachment(url, f"{where}.file.file_data")
    raise _unsupported(where, "A part is a text, an image_url, or a file with file_data.")


def _attachment(url: str, where: str) -> types.Part:
    if not (found := _DATA_URL.fullmatch(url)):
        raise BadParameter(where, "must be data:TYPE;base64,DATA. The server fetches no links.")
    try:
        data = base64.b64decode(found[2], validate=True)
    except ValueError:
        raise BadParameter(where, "holds data that is not base64.") from None
    return types.Part.from_bytes(data=data, mime_type=found[1])
