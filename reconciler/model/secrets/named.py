"""Secrets that a text gives away by their place after a telling name.

Only literal values count. Expressions and placeholders stay, so that code can be reviewed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from reconciler.model.secrets.assigned import Strictness, assigned_strings
from reconciler.model.secrets.literals import (
    PLACEHOLDER,
    PUNCTUATION,
    QUOTED,
    Source,
    has_letters_and_digits,
    is_key_like,
    literals,
)
from reconciler.model.secrets.names import (
    holds_secret,
    is_plainly_secret,
    is_sentence,
    names_secrets,
    says_who_may,
)
from reconciler.model.secrets.shapes import Found, Span

# Every name of a secret has one of these. Finding them first spares most of a text the patterns.
_HINTS = (
    *("secret", "pass", "pwd", "token", "key", "auth", "credential", "cookie", "bearer"),
    *("signature", "dsn", "pin", "jwt", "login"),
)
_LONGEST_NAME = 80
_WORD = re.compile(r"[\w-]*")

_FIRST_WORD = re.compile(r"\b(api|access|secret|private|license) $", re.IGNORECASE)  # of "API key"

# What may follow a name. In Markdown, emphasis or code may close before or after the sign.
_SIGN = r"[*`]{0,2}[ \t]*[:=]([*_]{1,2}(?=\s))?[ \t]*"
_ASSIGNED = re.compile(  # name = "value", "name": "value", name: str = "value", x["name"] = "value"
    rf"""(\\?["']\]?)?(: *[\w |\[\]]{{1,30}}?)?(?P<sign>[ \t]*==[ \t]*|{_SIGN})(\(\s*)?{QUOTED}"""
)
_NEXT_ARGUMENT = re.compile(rf"""(?P<sign>["'],\s*(default=)?|[ \t]+){QUOTED}""")
_LOGIN_PAIR = re.compile(rf"[ =]{{0,3}}\([^,()]{{1,80}},\s*{QUOTED}")
_BARE = re.compile(
    rf"(?P<sign>{_SIGN}|[*`]{{0,2}}( is | +\| )|[ \t]+|>)(`|\*\*)?"
    r"(?P<scheme>(?i:bearer|basic|token) )?"
    r"""(?P<value>[^\s"'`,;<\\]{1,4000}([,;][^\s"'`=]{0,99}[^\s"'`=,;](?=`?[ \t]*\r?$))?)"""
    r"(?P<last>`?[ \t]*\r?$)?",
    re.MULTILINE,
)
_EXPRESSION = re.compile(r"[\w.]*[(\[]|[=|>{]|\$\{")
_LINE_END = re.compile(rf"{_SIGN}(?P<block>[|>][-+]?)?(?=\r?\n)")
_WORD_BELOW = re.compile(
    r"""\r?\n(?P<indent>[ \t]*)(- )?["'`]?(?P<value>[^\s"'`]*[^\s"'`:])["'`]?(?=[ \t]*\r?$)""",
    re.MULTILINE,
)


def named_values(source: Source, names: Iterable[Span]) -> Iterator[Found]:
    text = source.text
    # A name such as `tokens` lets more pass, so a stricter name within its value is read again.
    read_to: dict[Strictness, int] = {}
    for start, end in sorted(names):
        name, before = text[start:end].strip("_"), text[max(start - _LONGEST_NAME, 0) : start]
        if name.lower().endswith(("auth", "login")) and (pair := _LOGIN_PAIR.match(text, end)):
            if name.lower().endswith("auth") or is_key_like(pair["value"]):
                yield from literals(pair["value"], pair.start("value"), certain=True)
            continue
        if name.lower() in ("key", "keys") and (first := _FIRST_WORD.search(before)):
            name, before = first[0] + name, before[: first.start()]
        if _names_secrets(name) and start >= read_to.get(rule := Strictness.of(name), 0):
            strings, read_to[rule] = assigned_strings(text, end, rule)
            yield from strings
            if (line_end := _LINE_END.match(text, end)) and not source.is_code(start):
                yield from _words_below(text, line_end)
        if not _holds_secret(name):
            continue
        if quoted := _quoted_after(name, before, text, end):
            yield from _quoted_value(name, quoted, in_prose=bool(re.search("[a-z] $", before)))
        elif (bare := _BARE.match(text, end)) and not source.is_code(start):
            yield from _bare_value(name, bare, not before.rpartition("\n")[2].strip(" \t-*`>"))


_holds_secret = lru_cache(maxsize=4096)(holds_secret)
_names_secrets = lru_cache(maxsize=4096)(names_secrets)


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
    is_header = before[:-1].endswith("(") and is_plainly_secret(name)  # add_header("Token", "...")
    argument = _NEXT_ARGUMENT.match(text, end)
    if argument and (is_argument or (is_header and is_key_like(argument["value"], 8))):
        return argument
    return _ASSIGNED.match(text, end)


def _quoted_value(name: str, match: re.Match[str], *, in_prose: bool) -> Iterator[Found]:
    sign, value = match["sign"].strip(), match["value"]
    is_speech = in_prose and sign == ":" and is_sentence(value)
    is_role = sign == "==" and value.isalpha() and re.search("(?i)(token|authori.ation)$", name)
    if is_speech or is_role or says_who_may(name, value):
        return
    one_word = " " not in PLACEHOLDER.sub("", value)
    if is_plainly_secret(name) and not value.startswith("--"):
        yield from literals(value, match.start("value"), certain=one_word)
    elif is_key_like(PLACEHOLDER.sub("", value)) or (value.isdigit() and len(value) > 3):
        yield from literals(value, match.start("value"), certain=False)


def _bare_value(name: str, match: re.Match[str], opens_line: bool) -> Iterator[Found]:
    """NAME=value, `name: value`, `--name value`, "the password is value", and a table's cell."""
    sign, value = match["sign"], match["value"]
    plain, is_flag = is_plainly_secret(name), name.startswith("--") and not value.startswith("-")
    is_rule = not match["scheme"] and says_who_may(name, value.rstrip(".*"))
    if is_rule or _EXPRESSION.match(value):
        return
    is_prose = not is_flag and sign.strip("*` \t") in ("", "is", "|")
    fills_line = opens_line and not is_prose and match["last"] is not None
    is_enclosed = fills_line or match.string.startswith(("`", " |"), match.end("value"))
    value = value if is_enclosed else value.rstrip(PUNCTUATION)
    if is_prose and not is_key_like(value, 20 if sign.isspace() else 6):
        return
    if sign.isspace() and not (is_flag or plain):
        return
    if has_letters_and_digits(value) and (plain or is_flag or fills_line or len(value) >= 16):
        certain = plain and (fills_line or len(value) > 6)
        yield from literals(value, match.start("value"), certain)
    elif plain and (is_flag or sign == "=" or fills_line):
        yield from literals(value, match.start("value"), certain=False)


def _words_below(text: str, line_end: re.Match[str]) -> Iterator[Found]:
    """A value on the next line, or a list or block of them, as YAML and Markdown have it."""
    position = line_end.end()
    while word := _WORD_BELOW.match(text, position):
        position, value = word.end(), word["value"]
        if not (is_key_like(value, 8) or (line_end["block"] and word["indent"])):
            return
        yield from literals(value, word.start("value"), certain=True)
