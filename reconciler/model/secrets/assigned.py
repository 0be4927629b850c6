"""The strings in an expression that is assigned to a secret's name, such as a fallback."""

import re
from typing import NamedTuple, Self

from reconciler.model.secrets.literals import QUOTED, is_key_like, literals
from reconciler.model.secrets.names import is_counted_or_paging
from reconciler.model.secrets.shapes import Found

_LONGEST = 20_000  # characters, in case a bracket is never closed
_ASSIGNMENT = re.compile(
    r"""(["']\]?)?(:[\w |\[\]]{1,30}=|[ \t]*[:=])[ \t]*"""
    r"""(?=(await |not )?[\w.]*([(\[{"']| (or|and|if) | ?[+\\]))"""
)
_TOKEN = re.compile(
    rf"""{QUOTED}|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])|(?P<ends>[,;\n])|[#"'].*|\\\r?\n"""
)
_FILE_OR_URL = re.compile(r"\.[a-z]{2,4}$|://")
_JOINS = re.compile(r"\s*\+?\s*")
_GIVES_VALUE = re.compile(r"(\bor |\bdefault ?= ?|\bSecret(Str|Bytes)\()$")
_CODE = re.compile(r"[\s()\[\]{}|;]")  # a string that could be run stays readable
_ENDS_OPERAND = re.compile(r"[\w)\]]")  # a bracket after this is a call or a subscript
# What comes before the name of a thing: a subscript, a call that looks it up, or a telling keyword.
_TAKES_NAME = re.compile(
    r"([\w)\]]\[|\b(get|getenv|pop|(get|read|load|fetch|access)_?(secret|param)\w*)\("
    r"|\b(name|region(_name)?|model|secret_?id|scope|algorithm) ?= ?)\s*$",
    re.IGNORECASE,
)
_PART = r"(([A-Z]?[a-z]{1,20}|[A-Z]{1,20})\d{0,3}|\d{1,12}[a-z]?)"
_JOINED_PARTS = re.compile(rf"/?{_PART}([-_.:/]{_PART})+")
_ENCODING = re.compile(r"(?i:iso[-_]?8859[-_]\d\d?|(windows|cp)-?\d{3,4}|utf-?(8|16|32)-?[bl]e)")


class Strictness(NamedTuple):
    shortest_key: int
    hides_any_fallback: bool

    @classmethod
    def of(cls, name: str) -> Self:
        shortest = 16 if name.lower().endswith("tokens") else 8  # they may be a model's
        return cls(shortest, not is_counted_or_paging(name))


def assigned_strings(text: str, name_end: int, rule: Strictness) -> tuple[list[Found], int]:
    """Those that look like a key or stand as the value itself, and where the expression ends."""
    if not (assignment := _ASSIGNMENT.match(text, name_end)):
        return [], name_end
    found: list[Found] = []
    brackets: list[bool] = []  # for each that is open, whether it is a call or a subscript
    position, secret_end = assignment.end(), None
    for token in _TOKEN.finditer(text, position, position + _LONGEST):
        if not brackets and (token["closes"] or token["ends"]):
            break
        position, value, start = token.end(), token["value"], token.start()
        if token["opens"]:
            brackets.append(bool(_ENDS_OPERAND.match(text, start - 1)))
        elif token["closes"]:
            brackets.pop()
        if not value or _CODE.search(value) or (brackets and text.startswith(":", position)):
            continue
        is_rest = secret_end is not None and _JOINS.fullmatch(text, secret_end, start)
        before = text[max(start - 60, 0) : start]
        is_value = _GIVES_VALUE.search(before) or (before.endswith("else ") and not any(brackets))
        is_key = is_key_like(value, rule.shortest_key) and not _names_something(value, before)
        if is_rest or is_key or (is_value and rule.hides_any_fallback):
            found += literals(value, token.start("value"), certain=True)
            secret_end = position
    return found, position


def _names_something(value: str, before: str) -> bool:
    """A password may be joined words too, so those count only where a name is expected."""
    if _FILE_OR_URL.search(value) or _ENCODING.fullmatch(value):
        return True
    return bool(_JOINED_PARTS.fullmatch(value) and _TAKES_NAME.search(before))
