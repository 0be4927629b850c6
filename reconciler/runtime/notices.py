"""Warnings of the runtime, and the run that caused them."""

from contextvars import ContextVar
from typing import Self

current_run_id: ContextVar[str | None] = ContextVar("current_run_id", default=None)


class Notice(str):
    """The text of a warning, with a code that stays the same when the text is reworded."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        notice = super().__new__(cls, text)
        notice.code = code
        return notice


def code_of(warning: str) -> str:
    return warning.code if isinstance(warning, Notice) else "runtime"
