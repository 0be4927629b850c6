"""Secrets that a text gives away by their place: after a telling name, or inside a URL.

Only literal values count. Expressions and placeholders stay, so that code can be reviewed.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import lru_cache

from reconciler.model.secrets.names import holds_secret, is_plainly_secret, is_sample
from reconciler.model.secrets.shapes import Found, Span

# Every name of a secret has one of these. Finding them first spares most of a text the patterns.
_HINTS = (
    *("secret", "pass", "pwd", "token", "key", "auth", "credential", "cookie", "bearer"),
    *("signature", "dsn", "pin", "jwt"),
)
_LONGEST_NAME = 80
_WORD = re.compile(r"[\w-]*")

# What may follow a name.
_QUOTED = (
    r"""[bfru]{0,2}(?P<quote>\"{3}|'{3}|\\?["'])(?P<value>(?:[^\\\n]|\\.){0,4000}?)(?P=quote)"""
)
_ASSIGNED = re.compile(  # name = "value", "name": "value", name: str = "value", x["name"] = "value"
    rf"""(\\?["']\]?)?(: *[\w |\[\]]{{1,30}}?)?[ \t]*(:|==?)[ \t]*(\(\s*)?{_QUOTED}"""
)
_NEXT_ARGUMENT = re.compile(rf"""(["'],\s*(default=)?|[ \t]+){_QUOTED}""")
_LOGIN_PAIR = re.compile(rf"[ =]{{0,3}}\([^,()]{{1,80}},\s*{_QUOTED}")
_BARE = re.compile(
    r"(?P<sign>[ \t]*[:=][ \t]*| is |[ \t]+|>)((?i:bearer|basic|token) )?"
    r"""(?P<value>[^\s"'`,;<\\]{1,4000})(?P<last>[ \t]*\r?$)?""",
    re.MULTILINE,
)
_EXPRESSION = re.compile(r"[\w.]*[(\[]|[=|>{]|\$\{")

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


def named_values(text: str, names: Iterable[Span], *, python: bool) -> Iterator[Found]:
    """In Python, a value without quotes is a variable, unless it is in a string or a comment."""
    edges: list[int] | None = None  # where Python's strings and comments start and end
    for start, end in names:
        name, before = text[start:end], text[max(start - _LONGEST_NAME, 0) : start]
        if name.lower().endswith("auth") and (pair := _LOGIN_PAIR.match(text, end)):
            yield from _literals(pair["value"], pair.start("value"), certain=True)
        elif not _holds_secret(name):
            continue
        elif quoted := _quoted_after(name, before, text, end):
            yield from _quoted_value(name, quoted)
        elif bare := _BARE.match(text, end):
            if python and edges is None:
                edges = [edge for found in _PYTHON_TEXT.finditer(text) for edge in found.span()]
            if edges is None or bisect(edges, start) % 2:
                yield from _bare_value(name, bare, not before.rpartition("\n")[2].strip(" \t-"))


_holds_secret = lru_cache(maxsize=4096)(holds_secret)


def hinting_names(text: str) -> set[Span]:
    """Where each word that has one of the hints starts and ends."""
    lower = text.encode("ascii", "replace").decode().lower()  # every position stays as it is
    spans = set()
    for hint in filter(lower.__contains__, _HINTS):
        at = lower.find(hint)
        while at >= 0:
            end = at + _word_length(text[at : at + _LONGEST_NAME])
            spans.add((at - _word_length(text[max(at - _LONGEST_NAME, 0) : at][::-1]), end))
            at = lower.find(hint, end)
    return spans


def _word_length(text: str) -> int:
    return word.end() if (word := _WORD.match(text)) else 0


def _quoted_after(name: str, before: str, text: str, end: int) -> re.Match[str] | None:
    """The value that is assigned, that follows a flag, or that getenv("NAME", "default") has."""
    is_argument = name.startswith("--") or before[:-1].endswith(("getenv(", "get(", "setdefault("))
    return (is_argument and _NEXT_ARGUMENT.match(text, end)) or _ASSIGNED.match(text, end)


def _quoted_value(name: str, match: re.Match[str]) -> Iterator[Found]:
    value = match["value"]
    one_word = " " not in _PLACEHOLDER.sub("", value)
    if is_plainly_secret(name) and not value.startswith("--"):
        yield from _literals(value, match.start("value"), certain=one_word)
    elif one_word and (_has_letters_and_digits(value) or (value.isdigit() and len(value) > 3)):
        yield from _literals(value, match.start("value"), certain=False)


def _bare_value(name: str, match: re.Match[str], opens_line: bool) -> Iterator[Found]:
    """NAME=value, `name: value`, `--name value`, and "the password is value"."""
    sign, value = match["sign"], match["value"]
    is_flag = name.startswith("--") and not value.startswith("-")
    if (sign.isspace() and not is_flag) or _EXPRESSION.match(value):
        return
    fills_line = opens_line and sign != " is " and match["last"] is not None
    value = value if fills_line else value.rstrip(_PUNCTUATION)
    plain = is_plainly_secret(name)
    if _has_letters_and_digits(value) and (plain or is_flag or fills_line or len(value) >= 16):
        yield from _literals(
            value, match.start("value"), certain=plain and (fills_line or len(value) > 6)
        )
    elif plain and (is_flag or sign == "=" or fills_line):
        yield from _literals(value, match.start("value"), certain=False)


def url_parts(text: str) -> Iterator[Found]:
    """The logins and queries of URLs, but for small numbers such as that of a page."""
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


def _literals(value: str, start: int, certain: bool) -> Iterator[Found]:
    """The parts of a value that are not placeholders, such as `{token}` or `${env:TOKEN}`."""
    edges = [0, *(edge for found in _PLACEHOLDER.finditer(value) for edge in found.span())]
    for first, last in zip(edges[::2], [*edges[1::2], len(value)], strict=True):
        if not _NO_SECRET.fullmatch(part := value[first:last]):
            whole = len(edges) == 1 or _has_letters_and_digits(part)
            yield Found(start + first, start + last, certain and whole and not is_sample(part))


def _has_letters_and_digits(value: str) -> bool:
    return len(value) >= 6 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
