"""Problems as data, and the exceptions that end a command without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple, Protocol


class WowbitsError(Exception):
    """Work cannot go on. The message names the cause and the way out, and holds no secret."""


class Place(NamedTuple):
    file: Path
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        here = Path.cwd()
        file = self.file.relative_to(here) if self.file.is_relative_to(here) else self.file
        return f"{file}:{self.line}:{self.column}"


class Origin(Protocol):
    """Where something was written. Positions are worked out only when a problem needs one."""

    def at(self, *path: str | int) -> Place: ...


@dataclass(frozen=True)
class Diagnostic:
    message: str
    place: Place | None = None
    severity: Literal["error", "warning"] = "error"


class Invalid(WowbitsError):
    """The project has errors. Carries every problem found, warnings included."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__("\n".join(d.message for d in self.diagnostics))

    def including(self, error: WowbitsError) -> "Invalid":
        return Invalid((*self.diagnostics, Diagnostic(str(error))))


def warning(message: str, place: Place | None = None) -> Diagnostic:
    return Diagnostic(message, place, "warning")


def only_warnings(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Return the diagnostics once each, or raise them all if any is an error."""
    found = tuple(dict.fromkeys(diagnostics))
    if any(d.severity == "error" for d in found):
        raise Invalid(found)
    return found


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no name comes close."""
    by_fold = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_fold, n=1, cutoff=0.7)
    return f' Did you mean "{by_fold[near[0]]}"?' if near else ""
