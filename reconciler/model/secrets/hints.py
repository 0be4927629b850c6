"""The quick search for words that may name a secret. It spares most of a text the patterns."""

import re
from collections.abc import Iterable

from reconciler.model.secrets.shapes import Span

HINTS = (
    *("secret", "pass", "pwd", "token", "key", "auth", "credential", "cookie", "bearer"),
    *("signature", "dsn", "pin", "jwt", "login"),
)
LONGEST_NAME = 80
_WORD = re.compile(r"[\w-]*")


def hinting_names(text: str, hints: Iterable[str]) -> set[Span]:
    """Where each word that has one of the hints starts and ends."""
    lower = text.encode("ascii", "replace").decode().lower()  # every position stays as it is
    spans = set()
    for hint in filter(lower.__contains__, hints):
        at = lower.find(hint)
        while at >= 0:
            end = at + _word_length(text[at : at + LONGEST_NAME])
            spans.add((at - _word_length(text[max(at - LONGEST_NAME, 0) : at][::-1]), end))
            at = lower.find(hint, end)
    return spans


def _word_length(text: str) -> int:
    return word.end() if (word := _WORD.match(text)) else 0
