"""Changes that masking would hide. They are found by comparing a value with its masked form."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from reconciler.model.digests import canonical
from reconciler.model.secrets import MASK
from reconciler.reporting.matching import Matcher

CHANGED = "(sensitive, changed)"


def with_hidden_changes(raw: tuple[Any, Any], shown: tuple[Any, Any]) -> tuple[Any, bool]:
    """The masked new value, and whether something masked changes. Each pair is old and new.

    A text of several lines has `CHANGED` in each such place, so that its diff shows the line.
    """
    if raw[0] == shown[0] or raw[1] == shown[1]:
        return shown[1], False
    old, new = (list(_hidden(*pair)) for pair in zip(raw, shown, strict=True))
    if not (all(isinstance(text, str) for text in shown) and "\n" in shown[1]):
        return shown[1], old != new
    changed = {second for first, second in _counterparts(*shown) if old[first] != new[second]}
    start, *parts = shown[1].split(MASK)
    marked = ((CHANGED if index in changed else MASK) + part for index, part in enumerate(parts))
    return start + "".join(marked), bool(changed)


def _hidden(raw: Any, shown: Any) -> Iterator[str]:
    """What stands behind each mask, in order."""
    if isinstance(raw, dict) and isinstance(shown, dict):
        raw, shown = ([*side, *side.values()] for side in (raw, shown))
    if isinstance(raw, list) and isinstance(shown, list):
        for pair in zip(raw, shown, strict=False):
            yield from _hidden(*pair)
    elif isinstance(shown, str) and MASK in shown:
        text = raw if isinstance(raw, str) else canonical(raw)
        first, *between, last = shown.split(MASK)
        start = len(first)
        for part in between:
            end = max(text.find(part, start + 1), start)
            yield text[start:end]
            start = end + len(part)
        yield text[start : len(text) - len(last)]


def _counterparts(old: str, new: str) -> Iterator[tuple[int, int]]:
    """Pairs of masks, by number: those of lines that look unchanged, and then the rest in order."""
    sides = old.split("\n"), new.split("\n")
    before, after = ([0, *accumulate(line.count(MASK) for line in lines)] for lines in sides)
    removed: list[int] = []
    added: list[int] = []
    for operation, i, j, k, m in Matcher(*sides).get_opcodes():
        masks = range(before[i], before[j]), range(after[k], after[m])
        if operation == "equal":
            yield from zip(*masks, strict=True)
        else:
            removed += masks[0]
            added += masks[1]
    yield from zip(removed, added, strict=False)
