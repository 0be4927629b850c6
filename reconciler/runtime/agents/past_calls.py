"""Tool calls in words, for a model that did not make them or cannot be sent them as calls."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from google.genai.types import Content, Part
from pydantic import Field

from reconciler.runtime.agents.tools import is_unknown

OF_ANOTHER_NODE = 2000  # the characters of its arguments, and of its result, that a node is told
IN_BRIEF = 200  # the same where room is short


class PastCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    response: dict[str, Any]
    caller: str | None = None  # None if the node that reads this made the call

    def in_words(self, longest: int | None = None) -> str:
        longest = longest or (OF_ANOTHER_NODE if self.caller else None)
        arguments = start_of(as_json(self.arguments), longest)
        result = start_of(as_json(self.response), None if is_unknown(self.response) else longest)
        return f"{self.caller or 'You'} called {self.tool} with {arguments}:\n{quoted(result)}"


class CallsInWords(Content):
    """The part of an earlier turn that tells of these calls. It is not a message of the user."""

    calls: Sequence[Any] = Field(exclude=True)  # of `PastCall`, which needs no validation

    @classmethod
    def of(cls, calls: Sequence[PastCall], longest: int | None = None) -> Self:
        return cls(role="user", parts=[Part(text=in_words(calls, longest))], calls=calls)


def in_words(calls: Iterable[PastCall], longest: int | None = None) -> str:
    heading = "[These tools were already called for the message above.]"
    return "\n".join((heading, *(call.in_words(longest) for call in calls)))


def calls_in(contents: Iterable[Content]) -> Iterator[PastCall]:
    """The calls of a turn, in whichever form it has them."""
    arguments = {}
    for content in contents:
        if isinstance(content, CallsInWords):
            yield from content.calls
        for part in content.parts or ():
            if call := part.function_call:
                arguments[call.id] = call.args or {}
            elif result := part.function_response:
                yield PastCall(str(result.name), arguments[result.id], result.response or {})


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def quoted(result: str) -> str:
    return f"<result>\n{result}\n</result>"


def start_of(text: str, longest: int | None) -> str:
    """A text that is only a little too long stays whole, so cutting twice changes nothing."""
    if longest is None or len(text) <= longest + 50:
        return text
    return f"{text[:longest]} [{len(text) - longest} more characters are left out.]"
