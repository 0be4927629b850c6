"""Results go to standard output; diagnostics and progress to standard error."""

import os
import re
import secrets
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from reconciler.model.errors import Diagnostic, WowbitsError, warning

_WORKFLOW_COMMAND = re.compile(r"^\s*::|##\[", re.MULTILINE)
_QUIET_SECONDS = 2


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        stream.isatty() and os.environ.get("TERM") != "dumb"
    )


def in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def write(text: str, stream: TextIO | None = None) -> None:
    """Print text as it is. Under GitHub Actions, no part of it can act as a workflow command."""
    stream = stream or sys.stdout
    if in_actions() and _WORKFLOW_COMMAND.search(text):
        token = secrets.token_hex(16)
        lines = text.removesuffix("\n")
        text = f"::stop-commands::{token}\n{lines}\n::{token}::\n"
    stream.write(text)
    stream.flush()


def tell(text: str) -> None:
    """A line about the run itself, rather than its result."""
    write(f"{text}\n", sys.stderr)


def report(diagnostics: Iterable[Diagnostic]) -> None:
    from reconciler.render.text import diagnostic_text

    colour = wants_colour(sys.stderr)
    ordered = sorted(diagnostics, key=lambda d: (d.place is None, d.place or ()))
    write("".join(diagnostic_text(found, colour=colour) for found in ordered), sys.stderr)


def warn(message: str, code: str = "runtime") -> None:
    report([warning(code, message)])


def confirm(question: str) -> None:
    write(f"\n{question} Only yes is accepted: ", sys.stderr)
    if sys.stdin.readline().strip().lower() != "yes":
        raise WowbitsError("That was not approved. Nothing was changed.", code="not-approved")


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.cells import cell_len

    from reconciler.render.lines import visible
    from reconciler.render.text import paint

    cells = [[column.upper() for column in columns], *([visible(c) for c in row] for row in rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*cells, strict=True)]
    head, *body = (
        "".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )
    write("\n".join([paint(head, "1", colour=wants_colour(sys.stdout)), *body, ""]))


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal. In a log, a line for each step once the run has proved long."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Working") as status:
            yield status.update
    else:
        quiet_until = time.monotonic() + _QUIET_SECONDS
        yield lambda step: tell(f"{step}...") if time.monotonic() > quiet_until else None
