"""What the command line adds to the cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DEFAULT_MAX_CALLS = 500


@dataclass(frozen=True)
class Choices:
    against: str | None = None
    environment: str | None = None
    names: Sequence[str] = ()  # of the only cases to run
    max_calls: int = DEFAULT_MAX_CALLS
    offline: bool = False
    recordings: Path | None = None
    judge: str | None = None  # for the cases that name none
    live: Sequence[str] = ()  # for the cases from ADK's files, which cannot say so themselves
