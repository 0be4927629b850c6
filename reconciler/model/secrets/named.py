"""Secrets that a text gives away by their place after a telling name.

Only literal values count. Expressions and placeholders stay, so that code can be reviewed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from reconciler.model.secrets.assigned import (
    added_start,
    assigned_start,
    assigned_strings,
    unpacked_start,
)
from reconciler.model.secrets.blocks import values_below
from reconciler.model.secrets.commands import SUBSTITUTION, computed_value
from reconciler.model.secrets.hints import LONGEST_NAME
from reconciler.model.secrets.literals import (
    PLACEHOLDER,
    PUNCTUATION,
    QUOTED,
    SIGN,
    Source,
    has_letters_and_digits,
    is_key_like,
    is_variable,
    literals,
)
from reconciler.model.secrets.names import (
    HEXADECIMAL_KEY,
    holds_secret,
    holds_secret_value,
    is_as_promised,
    is_plainly_secret,
    is_sentence,
    is_topic,
    names_amount,
    says_who_may,
)
from reconciler.model.secrets.phrases import is_speech, said_value, unquoted_phrase
from reconciler.model.secrets.shapes import Found, Span
from reconciler.model.secrets.strictness import Strictness, is_long_key, is_password, strictness_of
from reconciler.model.secrets.tables import table_values

_FIRST_WORD = re.compile(r"\b(api|access|secret|private|license) $", re.IGNORECASE)  # of "API key"

_ASSIGNED = re.compile(  # name = "value", "name": "value", name: str = "value", x["name"] = "value"
    rf"""(\\?["']\]?)?(: *[\w |\[\]]{{1,30}}?)?(?P<sign>[ \t]*==[ \t]*|{SIGN})(\(\s*)?{QUOTED}"""
)
_NEXT_ARGUMENT = re.compile(rf"""(?P<sign>["'],\s*(default=)?|[ \t]+){QUOTED}""")
_LOGIN_PAIR = re.compile(rf"[ =]{{0,3}}\([^,()]{{1,80}},\s*{QUOTED}")
_BARE = re.compile(
    rf"(?P<sign>{SIGN}|[*`]{{0,2}}( is | +\| )|[ \t]+|>)(`|\*\*)?"
    r"(?P<scheme>(?i:bearer|basic|token) )?"
    r"""(?P<value>[^\s"'`,;<\\]{1,4000}([,;][^\s"'`=]{0,99}[^\s"'`=,;](?=`?[ \t]*\r?$))?)"""
    r"(?P<last>`?[ \t]*\r?$|[ \t]+#)?",
    re.MULTILINE,
)
# A call, an operator, a variable, the start of a command, or an image's tag and digest.
_EXPRESSION = re.compile(r"[\w.]*[(\[]|[=|>{]|\$\{|\$\([a-z_./-]+(\)|$)|[\w.-]+@sha256:")
_COMPUTED = re.compile(  # as a shell reads a value, so a command in it may have quotes of its own
    r"""(=|: | )(?P<quote>")?(?=[^"\n$`]{0,200}+(\$\(|(?(quote)`|(?!))))(?i:bearer |basic )?"""
    rf"""(?P<value>(?:{SUBSTITUTION}|(?(quote)[^"\n]|[^\s"'`;&|])){{1,400}}+)"""
)
_HEXADECIMAL = re.compile(rf"""["']?\]?{SIGN}["']?(?P<value>{HEXADECIMAL_KEY})(?![\w./-])""")
_STRING = re.compile(QUOTED)
_NUMBER = re.compile(r"""(\\?["']\]?)?(: int)? ?[:=][ \t]*(?P<value>\d{4,})(?=[,;)}\s]|$)""")
_PAIRED = re.compile(  # "name": "API_KEY", "value": "...", and the same in YAML
    r"""["']?(,\s{0,40}|\r?\n[ \t]{0,40})["']?[Vv]alue["']?: ?["']?(?P<value>[^\s"',}]{1,500})"""
)
_WORDS = r"([A-Z]?[a-z]{1,20}+|[A-Z]{1,20}+|\d{1,8}+|[-_ =])++"
_PATH = re.compile(rf"/?({_WORDS}/)*{_WORDS}(\.[a-z]{{2,7}}|\.gz){{1,2}}")

_holds_secret = lru_cache(maxsize=4096)(holds_secret)


def named_values(source: Source, names: Iterable[Span]) -> Iterator[Found]:
    text, spans = source.text, sorted(names)
    yield from table_values(source, spans)
    # A name such as `tokens` lets more pass, so a stricter name within its value is read again.
    expressions_end: dict[Strictness, int] = {}
    blocks_end: dict[Strictness, int] = {}
    for start, end in spans:
        name, before = text[start:end].strip("_"), text[max(start - LONGEST_NAME, 0) : start]
        is_login = name.lower().endswith(("auth", "login"))
        pair = _LOGIN_PAIR.match(text, end) if is_login else None
        if pair and (name.lower().endswith("auth") or is_key_like(pair["value"])):
            yield from literals(pair["value"], pair.start("value"), certain=True)
        if name.lower() in ("key", "keys") and (first := _FIRST_WORD.search(before)):
            name, before = first[0] + name, before[: first.start()]
        if not (rule := strictness_of(name)):
            key = _HEXADECIMAL.match(text, end)
            if key and holds_secret_value(name, key["value"]) and source.is_literal(key):
                yield Found(*key.span("value"), certain=False)
            continue
        line = before.rpartition("\n")[2]
        unpacked = unpacked_start(text, line, end)
        # What is passed or added to the name may be anything, so only a long key counts there.
        added = end if pair else added_start(text, name, end)
        position = unpacked or assigned_start(text, end)
        for at, level in ((position, rule), (added, Strictness.HINT)):
            if at and at >= expressions_end.get(level, 0):
                found, expressions_end[level] = assigned_strings(source, name, at, level)
                yield from found
        if not source.is_code(start):
            if start >= blocks_end.get(rule, 0):
                found, blocks_end[rule] = values_below(source, name, line, end, rule)
                yield from found
            yield from said_value(source, name, end, rule)
        if pair or not _holds_secret(name):
            continue
        if not unpacked:
            yield from _value_after(source, name, before, (start, end), rule)
        elif quoted := _STRING.match(text, unpacked):
            yield from _quoted_value(source, name, quoted)


def _value_after(
    source: Source, name: str, before: str, span: Span, rule: Strictness
) -> Iterator[Found]:
    """The one literal that stands right after the name."""
    text, (start, end) = source.text, span
    computed = None if source.python else _COMPUTED.match(text, end)
    if computed and re.search(SUBSTITUTION, computed["value"]):
        if computed[1] != " " or name.startswith("--"):
            yield from computed_value(computed["value"], computed.start("value"))
            return
    if quoted := _quoted_after(name, before, text, end):
        sign, value = quoted["sign"].strip(), quoted["value"]
        is_said = sign == ":" and re.search("[a-z] $", before) and is_speech(name, value)
        is_role = sign == "==" and value.isalpha() and re.search("(?i)(token|authori.ation)$", name)
        if not (is_said or is_role):
            yield from _quoted_value(source, name, quoted)
        return
    if (number := _NUMBER.match(text, end)) and _is_secret_number(name, number["value"], rule):
        is_sure = is_password(name) and not name.lower().endswith("pass")  # which may be a ticket
        yield Found(*number.span("value"), is_sure)
    if (paired := _PAIRED.match(text, end)) and source.is_literal(paired):
        if rule.is_key(paired["value"]) or is_password(name):
            yield from literals(
                paired["value"],
                paired.start("value"),
                rule is Strictness.SECRET,
                name if is_password(name) else "",
            )
    if (bare := _BARE.match(text, end)) and not source.is_code(start):
        line = before.rpartition("\n")[2]
        opens_line = not line.strip(" \t-*`>")
        yield from _bare_value(source, name, bare, opens_line)
        yield from unquoted_phrase(source, name, line, end, opens_line)


def _is_secret_number(name: str, digits: str, rule: Strictness) -> bool:
    """A shorter number under another secret's name is more often a count or a code for a kind."""
    if is_as_promised(name, digits):
        return False
    if is_password(name) or re.search(r"(?i)(^|[-_])pin$", name):
        return True
    return rule is Strictness.SECRET and len(digits) >= 8


def _quoted_after(name: str, before: str, text: str, end: int) -> re.Match[str] | None:
    """The value that is assigned, that follows a flag, or that getenv("NAME", "default") has."""
    is_argument = name.startswith("--") or before[:-1].endswith(("getenv(", "get(", "setdefault("))
    is_header = before[:-1].endswith("(") and is_plainly_secret(name)  # add_header("Token", "...")
    argument = _NEXT_ARGUMENT.match(text, end)
    if argument and (is_argument or (is_header and is_key_like(argument["value"], 8))):
        return argument
    return _ASSIGNED.match(text, end)


def _quoted_value(source: Source, name: str, match: re.Match[str]) -> Iterator[Found]:
    value = match["value"]
    if says_who_may(name, value) or _is_amount(name, value):
        return
    if source.has_nested_code(match):
        value = value.partition("{")[0]
    one_word = " " not in PLACEHOLDER.sub("", value)
    if is_plainly_secret(name) and not value.startswith("--"):
        yield from literals(value, match.start("value"), certain=one_word, name=name)
    elif _is_object_key(name, value) or _names_variable(name, value):
        return
    elif (
        (strictness_of(name) is Strictness.CREDENTIALS and _is_login(value))
        or is_key_like(PLACEHOLDER.sub("", value))
        or (value.isdigit() and len(value) > 3)
    ):
        yield from literals(value, match.start("value"), certain=False)


def _is_amount(name: str, value: str) -> bool:
    return names_amount(name) and is_as_promised(name, value)


def _names_variable(name: str, value: str) -> bool:
    """As in `TOKEN_ENV = "B2B_TOKEN"`, where the name only hints at a secret."""
    return strictness_of(name) is Strictness.HINT and is_variable(value)


def _is_login(value: str) -> bool:
    """Whether it is several words or `user:password`, and no message, address or path."""
    is_message = value[:1].isupper() and (is_sentence(value) or is_topic(value))
    return bool(re.search(r"\w[ :]\w", value)) and not (is_message or "/" in value)


def _is_object_key(name: str, value: str) -> bool:
    """Whether this is the path of a file, which a bucket calls its key."""
    is_key = name.lower() == "key" or (name.lower().endswith("key") and "/" in value)
    is_path = is_key and _PATH.fullmatch(value)
    return bool(is_path) and not (is_plainly_secret(name) or is_long_key(value))


def _bare_value(
    source: Source, name: str, match: re.Match[str], opens_line: bool
) -> Iterator[Found]:
    """NAME=value, `name: value`, `--name value`, "the password is value", and a table's cell."""
    sign, value = match["sign"], match["value"]
    plain, is_flag = is_plainly_secret(name), name.startswith("--") and not value.startswith("-")
    is_rule = not match["scheme"] and says_who_may(name, value.rstrip(".*"))
    if is_rule or _EXPRESSION.match(value) or _is_object_key(name, value):
        return
    if _is_amount(name, value) or _names_variable(name, value):
        return
    is_prose = not is_flag and sign.strip("*` \t") in ("", "is", "|")
    fills_line = opens_line and not is_prose and match["last"] is not None
    is_element = sign == ">" and match.string.startswith(f"</{name}", match.end("value"))
    is_enclosed = fills_line or match.string.startswith(("`", " |", "</"), match.end("value"))
    value = value if is_enclosed else value.rstrip(PUNCTUATION)
    if is_prose and not is_key_like(value, 20 if sign.isspace() else 6):
        return
    if sign.isspace() and not (is_flag or plain):
        return
    if has_letters_and_digits(value) and (plain or is_flag or fills_line or len(value) >= 16):
        certain = plain and (fills_line or len(value) > 6)
        yield from literals(value, match.start("value"), certain)
    elif plain and (is_flag or sign == "=" or fills_line or is_element):
        may_be_constant = (source.script and sign != "=") or source.python
        yield from literals(value, match.start("value"), False, "" if may_be_constant else name)
