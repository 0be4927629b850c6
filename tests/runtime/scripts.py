"""What a stand-in model is told to reply."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reply:
    pieces: tuple[str | Callable[[], Any], ...] = ()  # a callable runs between two pieces
    calls: tuple[tuple[str, str], ...] = ()  # a name, and its arguments as JSON
    # "stop", "tool_calls" and "length" are put in each provider's words, and others are sent as
    # they are. With none, a stream just ends.
    finish: str | None = "stop"
    status: int = 200
    thoughts: tuple[str | None, ...] = ()  # Claude's thinking blocks; None is a redacted one

    def __add__(self, other: "Reply") -> "Reply":
        pieces, calls = self.pieces + other.pieces, self.calls + other.calls
        return Reply(pieces, calls, other.finish, thoughts=self.thoughts + other.thoughts)

    def texts(self) -> Iterator[str]:
        for piece in self.pieces:
            if callable(piece):
                piece()
            else:
                yield piece


def say(*pieces: str | Callable[[], Any], finish: str | None = "stop") -> Reply:
    return Reply(pieces, finish=finish)


def call(tool: str, /, **arguments: Any) -> Reply:
    """Add several together for one reply with several calls."""
    return Reply(calls=((tool, json.dumps(arguments)),), finish="tool_calls")


def think(*thoughts: str | None) -> Reply:
    return Reply(thoughts=thoughts)


def refuse(status: int, message: str) -> Reply:
    return Reply((message,), status=status)
