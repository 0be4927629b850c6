"""What came of one message, as plain values."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import uuid4

from reconciler.runtime.agents.approvals import ApprovalRequest


class CallReport(NamedTuple):
    name: str
    arguments: dict[str, Any]
    result: dict[str, Any]  # as the model reads it
    outcome: str  # a `CallResult.status`
    seconds: float
    is_skill: bool


class TokenCount(NamedTuple):
    model: str
    input: int
    output: int


@dataclass
class RunReport:
    """It grows while the run lasts. After an approval, it covers only what was done since."""

    id: str = field(default_factory=lambda: str(uuid4()))
    began: datetime = field(default_factory=lambda: datetime.now(UTC))
    invocation: str | None = None  # ADK's id of the turn, once the message is stored
    answer: str | None = None  # the final answer alone; None if the run failed or is waiting
    waiting: list[ApprovalRequest] = field(default_factory=list)
    failure: BaseException | None = None
    calls: list[CallReport] = field(default_factory=list)  # at any depth, as they ended
    tokens: list[TokenCount] = field(default_factory=list)  # one for each reply of a model
    seconds: float = 0.0
