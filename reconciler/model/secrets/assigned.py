"""The strings in an expression that is assigned to a secret's name, such as a fallback."""

import re
from dataclasses import dataclass

from reconciler.model.secrets.literals import QUOTED, Source, is_key_like, is_variable, literals
from reconciler.model.secrets.shapes import Found
from reconciler.model.secrets.strictness import Strictness, is_long_key

_TAKE_WORDS = (Strictness.SECRET, Strictness.PASSWORDS, Strictness.CREDENTIALS)
_LONGEST = 20_000  # characters, in case a bracket is never closed
_ASSIGNMENT = re.compile(
    r"""(["']\]?)?(:[\w |\[\]]{1,30}=|[ \t]*[:=])[ \t]*"""
    r"""(?=(await |not )?[\w.]*([(\[{"']| (or|and|if) | ?([+\\]|\|\||\?[?.])))"""
)
_ADDITION = re.compile(r"\[[^\[\]\n]{1,80}\] ?= ?|\.(update|append|add|extend|setdefault)(?=\()")
_TARGETS_BEFORE = re.compile(r"[ \t]*\(?([\w.]+, ?)*[\w.]*")
_TARGETS_AFTER = re.compile(r"(?P<others>(, ?[\w.]{1,80}){0,20})\)? = (\((?=[\"']))?")
_TOKEN = re.compile(
    rf"""{QUOTED}|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])|(?P<ends>[,;\n])|[#"'].*|\\\r?\n"""
    r"|(?<=\s)(?P<keyword>if|else|for)(?=\s)|(\|\||\?[?.])(\r?\n)?"
)
_POSITIONAL = re.compile(r""" ?(?=[\w"'(\[{])(?!\w+ ?=)""")  # and not a call's keyword argument
_FILE_OR_URL = re.compile(r"\.[a-z]{2,4}$|://")
_PLACE_OR_PROGRAM = re.compile(  # the name that a fallback is given for
    r"""(ur[li]|endpoint|host(name)?|server|domain|cmd|command|bin|path|file)["']?[)\]]?"""
    r"(,\s*(default ?= ?)?| or )$",
    re.IGNORECASE,
)
_JOINS = re.compile(r"\s*\+?\s*")
_GIVES_VALUE = re.compile(r"(\bor |(\|\||\?\?)\s*|\bdefault ?= ?|\bSecret(Str|Bytes)\()$")
_CODE = re.compile(r"[\s()\[\]{}|;]")  # such a string could be run by a call that is given it
_ENDS_OPERAND = re.compile(r"[\w)\]]")  # a bracket after this is a call or a subscript
_LOOKS_UP = re.compile(r"\b(get|getenv|pop|setdefault|\w*env|env\.str|config)$", re.IGNORECASE)
_WRAPS = re.compile(r"\b(Secret(Str|Bytes)|Field|field|str)$")
# What comes before the name of a thing: a call that fetches it, or a telling keyword.
_TAKES_NAME = re.compile(
    r"(\b(get|read|load|fetch|access)_?(secret|param)\w*\("
    r"|\b(name|region(_name)?|model|secret_?id|scope|algorithm) ?= ?)\s*$",
    re.IGNORECASE,
)
_PART = r"(([A-Z]?[a-z]{1,20}|[A-Z]{1,20})(\d{1,3}|\d[A-Za-z])?|\d{1,12}[a-z]?)"
_JOINED_PARTS = re.compile(rf"/?{_PART}([-_.:/]{_PART})+")
_IDENTIFIER = re.compile(r"[\w./:-]+")
_ENCODING = re.compile(r"(?i:iso[-_]?8859[-_]\d\d?|(windows|cp)-?\d{3,4}|utf-?(8|16|32)-?[bl]e)")


@dataclass
class _Bracket:
    is_call: bool = False  # or a subscript, and not a collection or a group
    looks_up: bool = False  # its first argument is a name, and its second a fallback
    may_run: bool = False  # it, or a call around it, could do anything with a string
    in_call: bool = False  # it is a call or stands in one
    in_condition: bool = False  # what stands here is compared, and not assigned
    commas: int = 0

    def inner(self, text: str, start: int) -> "_Bracket":
        if not _ENDS_OPERAND.match(text, start - 1):
            return _Bracket(may_run=self.may_run, in_call=self.in_call or self.in_condition)
        callee = text[max(start - 30, 0) : start]
        looks_up = text[start] == "[" or bool(_LOOKS_UP.search(callee))
        may_run = self.may_run or not (looks_up or _WRAPS.search(callee))
        return _Bracket(True, looks_up, may_run, in_call=True)


def assigned_start(text: str, name_end: int) -> int | None:
    """Where the expression starts that is assigned to the name."""
    return found.end() if (found := _ASSIGNMENT.match(text, name_end)) else None


def added_start(text: str, name: str, name_end: int) -> int | None:
    """The same for `name[item] = ...`, `name.update(...)`, `set_name(...)` and `Name(...)`."""
    if (name.startswith("set") or name[:1].isupper()) and text.startswith("(", name_end):
        return name_end
    return found.end() if (found := _ADDITION.match(text, name_end)) else None


def unpacked_start(text: str, line_before: str, name_end: int) -> int | None:
    """Where the name's own value starts in `user, password = "bob", "..."`."""
    if not (after := _TARGETS_AFTER.match(text, name_end)):
        return None
    index, later = line_before.count(","), after["others"].count(",")
    if not (index + later and _TARGETS_BEFORE.fullmatch(line_before)):
        return None
    starts, depth = [after.end()], 0
    for token in _TOKEN.finditer(text, after.end(), after.end() + 1000):
        depth += bool(token["opens"]) - bool(token["closes"])
        if depth < 0 or token["ends"] in (";", "\n"):
            break
        if depth == 0 and token["ends"]:
            if not (value := _POSITIONAL.match(text, token.end())):
                return None
            starts.append(value.end())
    return starts[index] if len(starts) == index + later + 1 else None


def assigned_strings(
    source: Source, name: str, position: int, rule: Strictness
) -> tuple[list[Found], int]:
    """Those that look like a key or stand as the value itself, and where the expression ends."""
    text, secret_end, first = source.text, None, position
    found: list[Found] = []
    brackets = [_Bracket()]
    for token in _TOKEN.finditer(text, position, position + _LONGEST):
        if len(brackets) == 1 and (token["closes"] or token["ends"]):
            break
        position, value, start = token.end(), token["value"], token.start()
        if token["opens"]:
            brackets.append(brackets[-1].inner(text, start))
        elif token["closes"]:
            brackets.pop()
        elif token["ends"] == ",":
            brackets[-1].commas += 1
        if token["keyword"] or token["ends"] == ",":
            brackets[-1].in_condition = token["keyword"] == "if"
        if not value:
            continue
        bracket, before = brackets[-1], text[max(start - 60, first - 10, 0) : start]
        is_label = len(brackets) > 1 and text.startswith(":", position)
        is_value = not is_label and _stands_as_value(before, bracket, rule)
        if bracket.may_run and (_FILE_OR_URL.search(value) or _PLACE_OR_PROGRAM.search(before)):
            is_value = False  # it tells a call where to connect or what to run
        if _CODE.search(value):
            is_secret = is_value and not bracket.may_run and source.is_literal(token)
            is_secret = is_secret and rule in _TAKE_WORDS
        elif is_label:
            is_secret = is_long_key(value) and rule is not Strictness.HINT
        else:
            is_rest = secret_end is not None and bool(_JOINS.fullmatch(text, secret_end, start))
            is_key = rule.is_key(value) and not _names_something(value, before, bracket)
            is_key = is_key and not rule.spares(before if before.endswith((" ", ":", "=")) else "")
            is_secret = is_rest or is_key or (is_value and _may_be_fallback(value, rule))
        if is_secret:
            certain = rule.is_sure_of(value) or (is_value and is_long_key(value))
            own_name = name if is_value and rule in _TAKE_WORDS else ""
            found += literals(value, token.start("value"), certain, own_name)
            secret_end = position
    return found, position


def _stands_as_value(before: str, bracket: _Bracket, rule: Strictness) -> bool:
    if _GIVES_VALUE.search(before) or (before.endswith("else ") and not bracket.in_call):
        return True
    if rule is Strictness.PASSWORDS and not (bracket.in_call or bracket.in_condition):
        return True
    return bracket.looks_up and bracket.commas == 1 and before.rstrip().endswith(",")


def _may_be_fallback(value: str, rule: Strictness) -> bool:
    if rule in (Strictness.HINT, Strictness.CREDENTIALS):
        return is_key_like(value, 8) and not _FILE_OR_URL.search(value)
    return rule is not Strictness.PAGING


def _names_something(value: str, before: str, bracket: _Bracket) -> bool:
    """A password may be joined words too, so those count only where a name is expected."""
    if _FILE_OR_URL.search(value) or _ENCODING.fullmatch(value):
        return True
    if (
        bracket.is_call
        and not bracket.commas
        and before.rstrip().endswith("(")
        and is_variable(value)
    ):
        return True
    if bracket.looks_up and not bracket.commas and before.rstrip().endswith(("(", "[")):
        return bool(_IDENTIFIER.fullmatch(value)) and not is_long_key(value)
    return bool(_JOINED_PARTS.fullmatch(value) and _TAKES_NAME.search(before))
