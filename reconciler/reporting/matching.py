"""Finds what two sequences share, in about linear time. `difflib` alone is quadratic or worse."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import takewhile

_SMALL = 40_000  # pairs of items, up to which `difflib` is quick
_DEEPEST = 6

_Pair = tuple[int, int]  # the positions of two equal items


class Matcher(SequenceMatcher[str]):
    """A patience diff: items that occur once on each side divide the work into small parts."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[list[int]] = []
        for i, j in _pairs(self._old, self._new, 0, 0, _DEEPEST):
            if blocks and (blocks[-1][0] + blocks[-1][2], blocks[-1][1] + blocks[-1][2]) == (i, j):
                blocks[-1][2] += 1
            else:
                blocks.append([i, j, 1])
        return [*(Match(*block) for block in blocks), Match(len(self._old), len(self._new), 0)]


def _pairs(old: Sequence[str], new: Sequence[str], i: int, j: int, depth: int) -> Iterator[_Pair]:
    """The matches, in order, of two parts that start at the positions `i` and `j`."""
    if len(old) * len(new) <= _SMALL:
        if old and new:
            for a, b, size in SequenceMatcher(None, old, new, False).get_matching_blocks():
                yield from ((i + a + n, j + b + n) for n in range(size))
        return
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    yield from ((i + n, j + n) for n in range(head))
    old, new, i, j = old[head : len(old) - tail], new[head : len(new) - tail], i + head, j + head
    if depth:
        a = b = 0
        small = len(old) * len(new) <= _SMALL
        for x, y in () if small else _longest_rising(_anchors(old, new)):
            yield from _pairs(old[a:x], new[b:y], i + a, j + b, depth - 1)
            yield i + x, j + y
            a, b = x + 1, y + 1
        if small or a:
            yield from _pairs(old[a:], new[b:], i + a, j + b, depth - 1)
    yield from ((i + len(old) + n, j + len(new) + n) for n in range(tail))


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """The items that each side has once. Failing that, each item's occurrences, paired in order."""
    in_old = Counter(old)
    places: dict[str, deque[int]] = defaultdict(deque)
    for position, item in enumerate(new):
        places[item].append(position)
    unique = [(i, places[x][0]) for i, x in enumerate(old) if in_old[x] == len(places[x]) == 1]
    return unique or [(i, places[x].popleft()) for i, x in enumerate(old) if places[x]]


def _longest_rising(pairs: list[_Pair]) -> list[_Pair]:
    """The longest choice of the pairs in which the second positions rise too."""
    tops: list[int] = []
    ends: list[_Pair] = []
    before: dict[_Pair, _Pair | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1])
        before[pair] = ends[pile - 1] if pile else None
        tops[pile : pile + 1], ends[pile : pile + 1] = [pair[1]], [pair]
    chosen, last = [], ends[-1] if ends else None
    while last:
        chosen.append(last)
        last = before[last]
    return chosen[::-1]
