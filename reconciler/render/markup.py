"""Pieces of GitHub's Markdown in which any text stays text, and which keep to a size in bytes.

Users' words go only into code spans and blocks. GitHub finds no markup, link or mention there.
"""

import html
import re
from collections.abc import Iterable, Sequence

from reconciler.model.wording import plural
from reconciler.render.lines import visible

_LONGEST_NAME = 300


def size(text: str) -> int:
    return len(text.encode())


def code(text: str) -> str:
    shown = _shortened(visible(text)) or " "
    ticks = "`" * (_longest_run(shown) + 1)
    gap = " " * (len(ticks) > 1)
    return f"{ticks}{gap}{shown}{gap}{ticks}"


def html_code(text: str) -> str:
    """As `code`, for a line of HTML, in which Markdown is not read."""
    return f"<code>{html.escape(_shortened(visible(text)))}</code>"


def fenced(lines: Iterable[str], language: str, budget: float) -> str:
    """A code block of as many of the lines as fit. It says how many it leaves out."""
    shown = list(map(visible, lines))
    fence = "`" * max(3, _longest_run("\n".join(shown)) + 1)
    kept = _fitting(shown, budget - 2 * len(fence) - 60, gap=1)
    if len(kept) < len(shown):
        kept.append(f"# {plural(len(shown) - len(kept), 'line')} left out for size")
        fence = "`" * max(3, _longest_run("\n".join(kept)) + 1)
    return "\n".join([fence + language, *kept, fence])


def folded(summary: str, body: str) -> str:
    """`summary` is HTML and `body` is Markdown."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def alert(kind: str, text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in (f"[!{kind}]", *text.split("\n")))


def listed(pieces: Sequence[str], budget: float, separator: str = ", ") -> str:
    """As many pieces of Markdown as fit, and then the number of the others."""
    kept = _fitting(pieces, budget - 30, gap=len(separator))
    if len(kept) < len(pieces):
        kept.append(f"and {len(pieces) - len(kept):,} more")
    return separator.join(kept)


def bullets(pieces: Sequence[str], budget: float) -> str:
    return "- " + listed(pieces, budget, "\n- ")


def blocks(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def _fitting(pieces: Sequence[str], budget: float, *, gap: int) -> list[str]:
    kept = []
    for piece in pieces:
        budget -= size(piece) + gap
        if budget < 0:
            break
        kept.append(piece)
    return kept


def _longest_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[:_LONGEST_NAME] + "…"
