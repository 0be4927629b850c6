"""The strings in an expression that is assigned to a secret's name, such as a fallback."""

import re

from reconciler.model.secrets.literals import QUOTED, is_key_like, literals
from reconciler.model.secrets.shapes import Found

_LONGEST = 20_000  # characters, in case a bracket is never closed
_ASSIGNMENT = re.compile(
    r"""(["']\]?)?(:[\w |\[\]]{1,30}=|[ \t]*[:=])[ \t]*(?=(await )?[\w.]*([(\[{"']| or ))"""
)
_TOKEN = re.compile(
    rf"""{QUOTED}|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])|(?P<ends>[,;\n])|[#"'].*"""
)
_FILE_OR_URL = re.compile(r"\.[a-z]{2,4}$|://")
_JOINS = re.compile(r"\s*\+?\s*")
_GIVES_VALUE = re.compile(r"(\bor |\bdefault ?= ?|\bSecret(Str|Bytes)\()$")
_CODE = re.compile(r"[\s()\[\]{}|;]")  # a string that could be run stays readable


def assigned_strings(text: str, name_end: int, shortest: int) -> tuple[list[Found], int]:
    """Those that look like a key or stand as the value itself, and where the expression ends."""
    if not (assignment := _ASSIGNMENT.match(text, name_end)):
        return [], name_end
    found: list[Found] = []
    depth, position, secret_end = 0, assignment.end(), None
    for token in _TOKEN.finditer(text, position, position + _LONGEST):
        depth += bool(token["opens"]) - bool(token["closes"])
        if depth < 0 or (depth == 0 and token["ends"]):
            break
        position, value, start = token.end(), token["value"], token.start()
        if not value or _CODE.search(value) or (depth and text.startswith(":", position)):
            continue
        is_rest = secret_end is not None and _JOINS.fullmatch(text, secret_end, start)
        is_value = _GIVES_VALUE.search(text, max(start - 20, 0), start)
        is_key = is_key_like(value, shortest) and not _FILE_OR_URL.search(value)
        if is_rest or is_value or is_key:
            found += literals(value, token.start("value"), certain=True)
            secret_end = position
    return found, position
