"""What a model may call, and how a call ends. A failure is a result, so the model can go on."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self, TypeVar

from google.adk.agents.context import Context
from google.genai import types

from reconciler.model.tool_names import accepted_name, qualified_name
from reconciler.runtime.agents.unicode import well_formed

# done: the tool ran and answered. failed: it ran and reported an error.
# not_run: it certainly had no effect. unknown: it may have had its effect, but gave no answer.
CallStatus = Literal["done", "failed", "not_run", "unknown"]

_UNKNOWN = "The outcome is unknown: the call may have taken effect. Check before you repeat it."
_DEEPEST = 50  # levels of a result; ADK cannot store much more than 200, and providers take fewer


@dataclass(frozen=True)
class CallResult:
    status: CallStatus
    response: dict[str, Any]  # what the model reads
    media: tuple[types.Part, ...] = ()  # images that go with the response

    @classmethod
    def of(cls, value: Any, media: Iterable[types.Part] = ()) -> Self:
        """The result of a tool that answered with any JSON value."""
        if _is_deeper(value, _DEEPEST):
            value = json.dumps(value, ensure_ascii=False)
        response = value if value and isinstance(value, dict) else {"result": value}
        return cls("done", well_formed(response), tuple(media))

    @classmethod
    def error(cls, status: CallStatus, cause: str) -> Self:
        text = f"{cause.rstrip('. ')}. {_UNKNOWN}" if status == "unknown" else cause
        return cls(status, {"error": well_formed(text)})


def is_unknown(response: dict[str, Any]) -> bool:
    return isinstance(error := response.get("error"), str) and error.endswith(_UNKNOWN)


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in inner)


@dataclass(frozen=True)
class OfferedTool:
    """A function or an MCP server's tool, as a model can call it."""

    name: str
    qualifier: str  # put before the name if another tool already has that name
    description: str
    parameters: Any
    call: Callable[[dict[str, Any], Context], Awaitable[CallResult]]
    needs_approval: bool = False
    digest: str = ""  # of what a call would run: the tool, and its function or its server
    uses_state: bool = False  # whether a call may change the conversation's state


class _Nameable(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def qualifier(self) -> str: ...


_Offer = TypeVar("_Offer", bound=_Nameable)


def named(all_offered: Iterable[_Offer]) -> dict[str, _Offer]:
    """Give each tool a unique name that every provider accepts. A clash renames the later one."""
    tools: dict[str, _Offer] = {}
    for offered in all_offered:
        name = accepted_name(offered.name)
        if name in tools:
            name = qualified_name(offered.qualifier, offered.name)
        while name in tools:
            name = accepted_name(f"n{len(tools)}_{name}")
        tools[name] = offered
    return tools
