"""Pieces of GitHub's Markdown in which any text stays text, and which keep to a size in bytes.

Users' words go only into code spans and blocks. GitHub finds no markup, link or mention there.
"""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from math import inf

from reconciler.model.wording import plural
from reconciler.render.diffs import Line, one_by_one
from reconciler.render.lines import plain, visible

_LONGEST_NAME = 300
_WIDE = 100  # characters of a line in which the changed words take some finding

Part = Callable[[float], str]  # writes as much of itself as fits in so many bytes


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


def diff_block(lines: Iterable[Line], budget: float) -> str:
    """A line that would take most of the budget is cut short, to leave room for the others."""
    texts = list(map(_diff_line, one_by_one(lines)))
    if sum(map(size, texts)) > budget:
        longest = max(int(budget / 3), _WIDE)
        texts = [text if len(text) <= longest else f"{text[:longest]} [cut]" for text in texts]
    return fenced(texts, "diff", budget)


def _diff_line(line: Line) -> str:
    sign = line.sign.replace("~", "!")  # a diff block has a colour for "!", and none for "~"
    text = "".join(line.parts)
    return f"{sign}{'   ' * (line.depth - 1)} {plain(line) if len(text) > _WIDE else text}"


def shares(parts: Sequence[Part], budget: float) -> list[str]:
    """Every part. Short ones are whole, and the long ones share equally what those leave."""
    texts = [part(inf) for part in parts]
    by_size = sorted(range(len(parts)), key=lambda index: size(texts[index]))
    for done, index in enumerate(by_size):
        if size(texts[index]) > (share := budget / (len(parts) - done)):
            texts[index] = parts[index](share)
        budget -= size(texts[index]) + 2
    return texts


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
