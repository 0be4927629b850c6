"""The run log: what came of each message to a deployed agent, and the turn that was stored."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

Grouping = Literal["revision", "agent", "tool"]

# From the status with which the runtime ends a call, to its outcome in the log.
TOOL_OUTCOMES = {"done": "ok", "failed": "error", "not_run": "not_run", "unknown": "unknown"}


class ToolUse(Struct, frozen=True):
    name: str
    outcome: str  # one of the values of `TOOL_OUTCOMES`
    duration_ms: int


class Run(Struct, frozen=True, kw_only=True):
    """One message. It holds no text of the conversation."""

    id: str
    time: datetime  # when the message arrived, with a time zone
    agent: str  # the name that it had then
    agent_id: str
    revision: int | None  # None for an agent that no apply has written
    user: str
    conversation: str
    invocation: str | None  # ADK's id of the stored turn; None if nothing was stored
    error: str | None = None  # the failure's code. Its message may quote the conversation.
    duration_ms: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars; None if a price is unknown
    tools: tuple[ToolUse, ...] = ()

    @property
    def outcome(self) -> str:
        return "ok" if self.error is None else "error"


@dataclass(frozen=True)
class RunFilter:
    agent: str | None = None
    user: str | None = None
    since: datetime | None = None
    failed: bool = False


class Totals(Struct, frozen=True):
    """Of the runs of one revision or agent, or of the calls of one tool."""

    group: dict[str, Any]  # such as {"agent": "helpdesk"}
    count: int
    errors: int
    median_ms: int
    p95_ms: int
    # A tool has none of these.
    tool_errors: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # None if the price of any of the tokens is unknown


@dataclass
class StoredCall:
    name: str
    arguments: dict[str, Any]
    is_skill: bool = False
    result: dict[str, Any] | None = None  # as the model read it; None if none is stored
    outcome: str | None = None  # as in `ToolUse`


@dataclass
class StoredTurn:
    """A user's message and what followed, with no secret masked."""

    message: str
    reply: str | None = None
    error: str | None = None
    calls: list[StoredCall] = field(default_factory=list)  # at any depth, as they were made
