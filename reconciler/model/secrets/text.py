"""Secrets in any text: prompts, code, data files and messages.

Only literal values are masked. Expressions and placeholders stay, so that code can be reviewed.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from reconciler.model.secrets.names import MASK, holds_secret, is_plainly_secret
from reconciler.model.secrets.shapes import Found, known_keys, random_words

# Looking for these first spares most texts the patterns below.
_HINTS = ("secret", "pass", "pwd", "token", "key", "auth", "credential", "cookie", "bearer", "sig")

_NAME = r"(?<![\w-])(?P<name>[\w-]{1,80})"
_QUOTED = (
    r"""[bfru]{0,2}(?P<quote>\"{3}|'{3}|\\?["'])(?P<value>(?:[^\\\n]|\\.){0,4000}?)(?P=quote)"""
)
_QUOTED_VALUES = [
    # name = "value", "name": "value", name: str = "value", headers["name"] = "value"
    re.compile(rf"""{_NAME}(\\?["']\]?)?(: *[\w |\[\]]{{1,30}}?)?[ \t]*(:|==?)[\s(]*{_QUOTED}"""),
    re.compile(rf"""(getenv|get|setdefault)\(\s*["']{_NAME}["'],\s*(default=)?{_QUOTED}"""),
    re.compile(rf"""(?<![\w-])(?=--){_NAME}(["'],\s*|[ \t]+){_QUOTED}"""),  # --name "value"
]
_BARE = re.compile(
    rf"{_NAME}(?P<sign>[ \t]*[:=][ \t]*| is |[ \t]+|>)(?=(?P<scheme>(?i:bearer|basic|token) )?"
    r"""(?P<value>[^\s"'`,;<\\]{1,4000})(?P<last>[ \t]*\r?$)?)""",
    re.MULTILINE,
)
_URL = re.compile(
    r"""://(?:(?P<login>[^\s/"'`<>]{1,500}|[\w.%-]{1,99}:(?!\d+/)[^\s"'`<>@]{1,500})@)?"""
    r"""[^\s?"'`<>]{0,2000}(?P<query>\?[^\s"'`<>]*)?"""
)
_PARAMETER = re.compile(r"[?&#](?:(?P<name>[\w.%\[\]-]+)=(?!=))?(?P<value>[^&#]*)")
_PYTHON_TEXT = re.compile(
    r"""#.*|(\"{3}|'{3})(?:[^\\]|\\[\s\S])*?\1|(["'])(?:[^\\\n]|\\[\s\S])*?\2"""
)
_PLACEHOLDER = re.compile(
    r"\$?\{+[^{}]*\}+|^\$[A-Z_]+$|^<[^<>]*>$|%(\(\w+\))?s\b|\(sensitive\)?"
    r"|^(?i:bearer|basic|token)\b ?"
)
_NO_SECRET = re.compile(r"(?i:true|false|null|none)|[A-Z]+(_[A-Z]+)+|\W*")
_PUNCTUATION = ".,;:!?)]"


def mask_text(text: str, *, python: bool = False) -> str:
    """The text with each secret in it masked."""
    pieces, position = [], 0
    for start, end, _ in find_secrets(text, python=python):
        pieces += [text[position:start], MASK]
        position = end
    return "".join(pieces) + text[position:] if pieces else text


def mask_data(value: Any) -> Any:
    """JSON data with the secrets in all its texts masked."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        return {mask_text(key): mask_data(item) for key, item in value.items()}
    return list(map(mask_data, value)) if isinstance(value, list) else value


def secrets_differ(before: str, after: str, *, python: bool = False) -> bool:
    """Whether masking hides something new in the second text, in place of what the first had."""
    old, new = (
        {text[start:end] for start, end, _ in find_secrets(text, python=python)}
        for text in (before, after)
    )
    return bool(old - new and new - old)


def find_secrets(text: str, *, python: bool = False) -> tuple[Found, ...]:
    """In order, and without overlap. In Python, a value without quotes is a variable."""
    return _find_in_short(text, python) if len(text) < 200 else _find(text, python)


def _find(text: str, python: bool) -> tuple[Found, ...]:
    found = [*known_keys(text), *random_words(text)]
    if "://" in text:
        found += _in_urls(text)
    lower = text.lower()
    if any(word in lower for word in _HINTS):
        found += [*_quoted_values(text), *_bare_values(text, python)]
    merged: list[Found] = []
    for one in sorted(found):
        if merged and one.start <= (last := merged[-1]).end:
            merged[-1] = Found(last.start, max(last.end, one.end), last.certain or one.certain)
        elif text[one.start : one.end] not in (MASK, MASK[:-1]):
            merged.append(one)
    return tuple(merged)


_find_in_short = lru_cache(maxsize=4096)(_find)  # names and keys, which come again and again


def _literals(value: str, start: int, certain: bool) -> Iterator[Found]:
    """The parts of a value that are not placeholders, such as `{token}` or `${env:TOKEN}`."""
    edges = [0, *(edge for found in _PLACEHOLDER.finditer(value) for edge in found.span())]
    for first, last in zip(edges[::2], [*edges[1::2], len(value)], strict=True):
        if not _NO_SECRET.fullmatch(part := value[first:last]):
            whole = len(edges) == 1 or _has_letters_and_digits(part)
            yield Found(start + first, start + last, certain and whole)


def _has_letters_and_digits(value: str) -> bool:
    return len(value) >= 6 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _quoted_values(text: str) -> Iterator[Found]:
    for match in (match for pattern in _QUOTED_VALUES for match in _named(pattern, text)):
        name, value = match.group("name", "value")
        one_word = " " not in _PLACEHOLDER.sub("", value)
        if is_plainly_secret(name):
            yield from _literals(value, match.start("value"), certain=one_word)
        elif one_word and _has_letters_and_digits(value):
            yield from _literals(value, match.start("value"), certain=len(value) >= 16)


def _named(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches whose name marks a secret, also inside the value of another name."""
    position = 0
    while match := pattern.search(text, position):
        is_secret = holds_secret(match["name"])
        position = match.end() if is_secret else match.end("name")
        if is_secret:
            yield match


def _bare_values(text: str, python: bool) -> Iterator[Found]:
    """Values without quotes: NAME=value, `name: value`, `--name value`, "the password is value"."""
    edges: list[int] | None = None  # where Python's strings and comments start and end
    for match in _named(_BARE, text):
        name, sign, value = match["name"], match["sign"], match["value"]
        is_flag = name.startswith("--") and not value.startswith("-")
        if (sign.isspace() and not is_flag) or re.match(r"[\w.]*[(\[]|[=|>{]|\$\{", value):
            continue
        if python:
            edges = edges or [e for found in _PYTHON_TEXT.finditer(text) for e in found.span()]
            if bisect(edges, match.start()) % 2 == 0:
                continue
        plain = is_plainly_secret(name)
        value = value if match["last"] is not None else value.rstrip(_PUNCTUATION)
        if _has_letters_and_digits(value) and (plain or is_flag or len(value) >= 16):
            yield from _literals(value, match.start("value"), certain=plain)
        elif plain and (is_flag or sign == "=" or (match["last"] is not None and _opens(match))):
            yield from _literals(value, match.start("value"), certain=False)


def _opens(match: re.Match[str]) -> bool:
    """Whether the name opens its line and a sign follows, as in a file of settings."""
    before = match.string[max(match.start() - 80, 0) : match.start()].rpartition("\n")[2]
    return match["sign"] != " is " and not before.strip(" \t-")


def _in_urls(text: str) -> Iterator[Found]:
    for url in _URL.finditer(text):
        if (login := url["login"]) and login != "git":
            user = re.match(r"[\w.%{}-]*:", login)
            skipped = user.end() if user else 0
            yield from _literals(login[skipped:], url.start("login") + skipped, bool(user))
        for parameter in _PARAMETER.finditer((url["query"] or "").rstrip(_PUNCTUATION)):
            secret = holds_secret(parameter["name"] or "")
            if secret or not re.fullmatch(r"[\d.]{1,5}", parameter["value"]):
                start = url.start("query") + parameter.start("value")
                yield from _literals(parameter["value"], start, secret)
