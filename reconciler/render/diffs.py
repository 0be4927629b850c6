"""Line diffs, with the words that changed marked."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reconciler.reporting.matching import Matcher

_CONTEXT = 2
_LONG = 1000  # characters of an unchanged part of a changed line, past which its middle is left out
_KEPT = 200
_TOKEN = re.compile(r"\n|\w+|[^\S\n]+|.")


class Line(NamedTuple):
    """A line of a plan. Its odd-numbered parts are the words that changed."""

    sign: str  # one of + - ~ ! #, or a space
    depth: int
    parts: tuple[str, ...]
    prose: bool = False  # whether changed words should be marked even without colour
    several: bool = False  # whether its one part is several lines, which all have the sign


def one_by_one(lines: Iterable[Line]) -> Iterator[Line]:
    for line in lines:
        if line.several:
            yield from (Line(line.sign, line.depth, (text,)) for text in line.parts[0].split("\n"))
        else:
            yield line


def diff_lines(before: str, after: str, depth: int, *, prose: bool) -> Iterator[Line]:
    if not (before and after):
        if text := before or after:
            yield Line("-" if before else "+", depth, (text.removesuffix("\n"),), several=True)
        return
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    for group in Matcher(old, new).get_grouped_opcodes(_CONTEXT):
        if group[0][3] > 0:
            yield Line("#", depth, (f"line {group[0][3] + 1}:",))
        for operation, i, j, k, m in group:
            if operation == "equal":
                yield from (Line(" ", depth, (text,)) for text in old[i:j])
            else:
                for sign, lines in zip("-+", _marked(old[i:j], new[k:m]), strict=True):
                    yield from (Line(sign, depth, parts, prose) for parts in lines)
    if before.endswith("\n") != after.endswith("\n"):
        verb = "added" if after.endswith("\n") else "removed"
        yield Line("#", depth, (f"the line break at the end is {verb}",))


def _marked(old: list[str], new: list[str]) -> list[list[tuple[str, ...]]]:
    """Both sides' lines, split into the parts that they share and those that they do not."""
    sides = [_TOKEN.findall("\n".join(lines)) for lines in (old, new)]
    changed: list[set[int]] = [set(), set()]
    if old and new:
        for operation, i, j, k, m in Matcher(*sides).get_opcodes():
            # A lone space between two changed words belongs to the change.
            is_gap = sides[0][i:j] == [" "] and i > 0 and j < len(sides[0])
            if operation != "equal" or is_gap:
                changed[0].update(range(i, j))
                changed[1].update(range(k, m))
    return [
        _split(tokens, marks) if lines else []
        for lines, tokens, marks in zip((old, new), sides, changed, strict=True)
    ]


def _split(tokens: list[str], changed: set[int]) -> list[tuple[str, ...]]:
    lines: list[list[list[str]]] = [[[]]]
    for index, token in enumerate(tokens):
        parts = lines[-1]
        if token == "\n":
            lines.append([[]])
        elif (index in changed) == (len(parts) % 2 == 0):
            parts[-1].append(token)
        else:
            parts.append([token])
    return [_pointed_out(["".join(part) for part in parts]) for parts in lines]


def _pointed_out(parts: list[str]) -> tuple[str, ...]:
    if len(parts) == 1 or (len(parts) == 2 and not parts[0]):  # it changed from end to end
        return (parts[-1],)
    return tuple(part if index % 2 else _abridged(part) for index, part in enumerate(parts))


def _abridged(same: str) -> str:
    if len(same) <= _LONG:
        return same
    return f"{same[:_KEPT]} [{len(same) - 2 * _KEPT:,} unchanged characters] {same[-_KEPT:]}"


def unified_diff(before: str, after: str) -> str:
    """As `diff -u` prints it, without the names of the files."""
    if not before and after:
        span = _span(0, after.count("\n") + 1)
        return f"@@ -0,0 +{span} @@\n+" + after.replace("\n", "\n+")
    old, new = (text.split("\n") if text else [] for text in (before, after))
    lines = []
    for group in Matcher(old, new).get_grouped_opcodes(3):
        first, last = group[0], group[-1]
        lines.append(f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@")
        for operation, i, j, k, m in group:
            if operation == "equal":
                lines += [f" {line}" for line in old[i:j]]
            else:
                lines += [*(f"-{line}" for line in old[i:j]), *(f"+{line}" for line in new[k:m])]
    return "\n".join(lines)


def _span(start: int, stop: int) -> str:
    length = stop - start
    return str(start + 1) if length == 1 else f"{start + 1 if length else start},{length}"
