"""Secrets in any text: prompts, code, data files and messages."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from reconciler.model.secrets.hints import HINTS, hinting_names
from reconciler.model.secrets.literals import Source
from reconciler.model.secrets.names import MASK
from reconciler.model.secrets.shapes import Found, known_keys, odd_runs, random_words
from reconciler.model.secrets.urls import url_parts


def mask_text(text: str, *, python: bool = False, script: bool = False) -> str:
    """The text with each secret in it masked."""
    return with_masks(text, find_secrets(text, python=python, script=script))


def with_masks(text: str, secrets: Iterable[Found]) -> str:
    """The text with these parts masked. They are in order, and may overlap."""
    pieces: list[str] = []
    position = 0
    for start, end, _ in secrets:
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:] if pieces else text


def mask_data(value: Any) -> Any:
    """JSON data with the secrets in all its texts masked."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        return {mask_text(key): mask_data(item) for key, item in value.items()}
    return list(map(mask_data, value)) if isinstance(value, list) else value


def find_secrets(text: str, *, python: bool = False, script: bool = False) -> tuple[Found, ...]:
    """In order, and without overlap.

    `python` says that the text is Python source, and `script` that it is code in another language.
    """
    return (_find_in_short if len(text) < 200 else _find)(text, python, script)


def _find(text: str, python: bool, script: bool) -> tuple[Found, ...]:
    runs = odd_runs(text)
    names = hinting_names(text, (*HINTS, "headers") if runs else HINTS)  # only a long key counts
    if not (names or runs or "://" in text):
        return ()
    source = Source(text, python=python, script=script)
    found = [
        *known_keys(text, python=python),
        *(word for word in random_words(text, runs) if not source.is_code(word.start)),
        *url_parts(text),
    ]
    if names:  # imported only here, because compiling its patterns would slow every command
        from reconciler.model.secrets.named import named_values

        found += named_values(source, names)
    merged: list[Found] = []
    for one in sorted(found):
        if merged and one.start <= (last := merged[-1]).end:
            merged[-1] = Found(last.start, max(last.end, one.end), last.certain or one.certain)
        elif text[one.start : one.end] not in (MASK, MASK[:-1]):
            merged.append(one)
    return tuple(merged)


_find_in_short = lru_cache(maxsize=4096)(_find)  # names and keys, which come again and again
