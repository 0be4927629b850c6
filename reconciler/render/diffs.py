"""Line diffs, with the words that changed marked."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_CONTEXT = 2
_MOST_TOKENS = 4000  # past this, marking words takes longer than it is worth
_TOKEN = re.compile(r"\n|\w+|[^\S\n]+|.")


class Line(NamedTuple):
    """A line of a plan. Its odd-numbered parts are the words that changed."""

    sign: str  # one of + - ~ ! #, or a space
    depth: int
    parts: tuple[str, ...]
    prose: bool = False  # whether changed words should be marked even without colour


def diff_lines(before: str, after: str, depth: int, *, prose: bool) -> Iterator[Line]:
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    if not (old and new):
        yield from (Line("-", depth, (text,)) for text in old)
        yield from (Line("+", depth, (text,)) for text in new)
        return
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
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
    if old and new and max(map(len, sides)) <= _MOST_TOKENS:
        matcher = SequenceMatcher(None, sides[0], sides[1], autojunk=max(map(len, sides)) > 500)
        for operation, i, j, k, m in matcher.get_opcodes():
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
    lines = [[""]]
    for index, token in enumerate(tokens):
        parts = lines[-1]
        if token == "\n":
            lines.append([""])
        elif (index in changed) == (len(parts) % 2 == 0):
            parts[-1] += token
        else:
            parts.append(token)
    # A line that changed from end to end has nothing to point out.
    return [(p[1],) if len(p) == 2 and not p[0] else tuple(p) for p in lines]
