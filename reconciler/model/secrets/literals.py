"""Literal values in a text: where they stand, and which parts of them may be a secret."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property

from reconciler.model.secrets.names import is_sample, is_secret_name
from reconciler.model.secrets.shapes import Found

QUOTED = (
    r"""[bfru]{0,2}(?P<quote>(?P<triple>\"{3}|'{3})|\\?["'])(?(triple)\s*+)"""
    r"""(?P<value>(?:[^\\\n]|\\.|(?(triple)\n|(?!))){0,4000}?)(?(triple)\s*+)(?P=quote)"""
)
ANCHOR = r"(?<=: )(&[A-Za-z][A-Za-z_-]{0,40}\d?|!![a-z]+)"  # or a tag, before a value in YAML
# What may follow a name. In Markdown, emphasis or code may close before or after the sign.
SIGN = rf"[*`]{{0,2}}[ \t]*(?:[?:]{{0,2}}=|:)([*_]{{1,2}}(?=\s))?[ \t]*({ANCHOR}[ \t]+(?=[^\s#]))?"
PUNCTUATION = ".,;:!?)]"
_PYTHON_TEXT = re.compile(
    r"""#.*|(\"{3}|'{3})(?:[^\\]|\\[\s\S])*?\1|(["'])(?:[^\\\n]|\\[\s\S])*?\2"""
)
_F_STRING = re.compile(r"""(?i:fr?)["']{1,3}$""")
PLACEHOLDER = re.compile(
    r"\$?\{+[^{}]*\}+|^\$[A-Z_]+$|^<[^<>]*>$|%(\(\w+\))?s\b|\(sensitive\)?"
    r"|^(?i:bearer|basic|token)\b ?"
)
_NO_SECRET = re.compile(r"(?i:true|false|null|none|required|optional)|\W*")
_CAPITALS = re.compile(r"[A-Z]+\d?(_[A-Z]+\d?)+")
_SECRET_VARIABLE = r"([A-Z]++(\d[A-Z]*+)?_)+(KEY|TOKEN|SECRET|PASSWORD)"
# Words and small numbers that are joined, as in created_at_v2.
_NAME = re.compile(r"(?:([a-z]{1,15}\d{0,2}|\d{1,2})(?=[-_.:/]|$)[-_.:/]?){2,}")


class Source:
    """A text, which may be Python or another script.

    In Python, only a string or a comment can hold a literal.
    """

    def __init__(self, text: str, *, python: bool, script: bool = False) -> None:
        self.text, self.python, self.script = text, python, script

    def is_code(self, position: int) -> bool:
        return self.python and bisect(self._edges, position) % 2 == 0

    def is_literal(self, match: re.Match[str]) -> bool:
        """Whether masking the match's `value`, but for its placeholders, leaves all code shown."""
        return not (self.has_code(*match.span("value")) or self.has_nested_code(match))

    def has_code(self, start: int, end: int) -> bool:
        """Whether this part leaves a Python string or comment, or runs a command in a script."""
        if self.script:
            return bool(re.search(r"\$\(|`", self.text[start:end]))
        if not self.python:
            return False
        index = bisect(self._edges, start)
        return index % 2 == 0 or end > self._edges[index]

    def has_nested_code(self, match: re.Match[str]) -> bool:
        """Whether it is an f-string whose expressions have braces or quotes of their own."""
        start = match.start("value")
        is_formatted = self.python and _F_STRING.search(self.text, max(start - 5, 0), start)
        return bool(is_formatted and re.search("[{}]", PLACEHOLDER.sub("", match["value"])))

    @cached_property
    def _edges(self) -> list[int]:
        return [edge for found in _PYTHON_TEXT.finditer(self.text) for edge in found.span()]


def literals(value: str, start: int, certain: bool, name: str = "") -> Iterator[Found]:
    """The parts of a value that are not placeholders, such as `{token}` or `${env:TOKEN}`.

    `name` is given if it is plainly a secret's and this is its own value. Words in capitals are
    then masked too, where they would otherwise be taken for the name of a variable.
    """
    edges = [0, *(edge for found in PLACEHOLDER.finditer(value) for edge in found.span())]
    for first, last in zip(edges[::2], [*edges[1::2], len(value)], strict=True):
        if _NO_SECRET.fullmatch(part := value[first:last]):
            continue
        if _CAPITALS.fullmatch(part) and not _may_be_chosen(part, name):
            continue
        whole = len(edges) == 1 or has_letters_and_digits(part)
        is_sure = certain and whole and not (is_sample(part) or is_variable(part))
        yield Found(start + first, start + last, is_sure)


def _may_be_chosen(capitals: str, name: str) -> bool:
    """A person may choose any words for a password, but no service issues the token CRM_TOKEN."""
    if not name or capitals == name.upper():
        return False
    return not is_secret_name(capitals) or bool(re.search("(?i)pass|pwd|secret$", name))


def is_variable(value: str) -> bool:
    """Whether it is written as the name of an environment variable is."""
    return value.isupper() and bool(
        _CAPITALS.fullmatch(value) or re.fullmatch(_SECRET_VARIABLE, value)
    )


def has_letters_and_digits(value: str) -> bool:
    return len(value) >= 6 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def is_key_like(value: str, shortest: int = 6) -> bool:
    """Whether it is one word of letters and digits, and no name."""
    is_word = len(value) >= shortest and not re.search(r"\s", value)
    return is_word and has_letters_and_digits(value) and not _NAME.fullmatch(value)
