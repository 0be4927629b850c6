"""Problems as data, and the exceptions that end a command without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Protocol


class WowbitsError(Exception):
    """Work cannot go on. The message names the cause and the way out, and holds no secret."""

    code = "failed"  # as in `Diagnostic`

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code

    @property
    def diagnostics(self) -> tuple["Diagnostic", ...]:
        return (Diagnostic(self.code, str(self)),)


class Place(NamedTuple):
    file: Path
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        here = Path.cwd()
        file = self.file.relative_to(here) if self.file.is_relative_to(here) else self.file
        return f"{file}:{self.line}:{self.column}"


class Locator(Protocol):
    """Finds where a value was written. Positions are worked out only when a problem needs one."""

    def at(self, *path: str | int) -> Place: ...


@dataclass(frozen=True)
class Diagnostic:
    code: str  # names the class of problem, and stays the same when the message is reworded
    message: str
    place: Place | None = None
    severity: Literal["error", "warning"] = "error"


class Invalid(WowbitsError):
    """The project has errors. Carries every problem found, warnings included."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self._diagnostics = tuple(diagnostics)
        super().__init__("\n".join(d.message for d in self._diagnostics))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return self._diagnostics


def warning(code: str, message: str, place: Place | None = None) -> Diagnostic:
    return Diagnostic(code, message, place, "warning")


def raise_errors(
    diagnostics: Iterable[Diagnostic], *, strict: bool = False
) -> tuple[Diagnostic, ...]:
    """Raise all the diagnostics if any is an error, and otherwise return the warnings, once each.

    With `strict`, every warning is an error.
    """
    found = tuple(dict.fromkeys(diagnostics))
    if strict:
        found = tuple(replace(d, severity="error") for d in found)
    if any(d.severity == "error" for d in found):
        raise Invalid(found)
    return found
