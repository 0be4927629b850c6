"""Secrets among words: a passphrase without quotes, and a value that a sentence gives."""

import re
from collections.abc import Iterator

from reconciler.model.secrets.commands import is_command
from reconciler.model.secrets.literals import SIGN, Source, is_key_like, literals
from reconciler.model.secrets.names import is_reference, is_secret_name, is_sentence, is_topic
from reconciler.model.secrets.shapes import Found
from reconciler.model.secrets.strictness import Strictness, is_password

# Its words have nothing that an expression or a command's options and paths need.
_PHRASE = re.compile(
    rf"(?P<sign>{SIGN})`?(?P<value>\w[\w!?@#%&*+'.-]{{0,40}}(,? \w[\w!?@#%&*+'-]{{0,40}}){{1,24}})"
    r"(?P<stop>[.,;](?=\s|$)|(?=`|[ \t]+#|[ \t]*\r?$))",
    re.MULTILINE,
)
_RULE = re.compile(
    r"\b(must|should|at (least|most)|minimum|maximum|required|optional|characters|chars|digits)\b",
    re.IGNORECASE,
)
# A sentence is known by its small words, which are few, and not by its verb, which may be any.
_GRAMMAR = re.compile(
    r"(?<!\S)(an?|the|all|any\w*|every\w*|each|no|not|never|always|only|don't|it|its|them|their|you"
    r"|your|this|that|who\w*|to|of|for|in|on|at|by|from|with|without|and|or|is|are|if|when\w*"
    r"|unless|until|before|after|then)(?!\S)",
    re.IGNORECASE,
)
_OTHER_SETTING = re.compile(r"^[ \t-]*[a-z][\w.-]*:( \S+)?[ \t]*\r?$", re.MULTILINE)
# As in "The token format is base64url", where the name only qualifies what the sentence is about.
_TERM = re.compile(
    r" (format|type|scheme|encoding|algorithm|manager|provider|(is|are) (hash|encod)ed \w+)"
    r"(:| is| are) [A-Za-z]*\d{1,3}[A-Za-z]+"
)
_SCHEME = re.compile(r"(?i:bearer|basic|token) ")
_QUOTATION = r"""["'“‘](?P<value>[^\s"'“”‘’][^\n"“”]{0,200}?)["'”’](?!\w)"""  # noqa: RUF001
_QUOTED_NEXT = re.compile(rf"[*`]{{0,2}} (is:? )?{_QUOTATION}")
_SAID_LATER = re.compile(
    r"""[*`]{0,2}( [\w'()-]{1,30}(\.\w{1,20}){0,3}){1,8}?(:| is:?| are:?)[*]{0,2} ["'`*]{0,2}"""
    r"""(?P<value>[^\s"'`*]{0,200}[^\s"'`*.,;:)])(?=["'`*.,;:)]{0,4}(\s|$))"""
)
_CODE_OR_PLACE = re.compile(r"[(\[{<]|://|^[./~]|\.[a-z]{2,4}$")


def unquoted_phrase(
    source: Source, name: str, line: str, end: int, opens_line: bool
) -> Iterator[Found]:
    """Several words after `password:` or `PASSWORD=`, unless they instruct, describe or run.

    `line` is what stands before the name.
    """
    if source.script or not (is_password(name) or name.lower().endswith(("secret", "secret_key"))):
        return
    if not (phrase := _PHRASE.match(source.text, end)) or _SCHEME.match(value := phrase["value"]):
        return
    sign, words = phrase["sign"].partition(" &")[0].strip(), value.split()
    is_setting = opens_line and (sign == "=" or (sign == ":" and not name.istitle()))
    if is_command(line, name + phrase[0]):
        return
    if sign != "=" and _instructs(line, name, phrase, is_setting):
        return
    is_remark = any(map(is_secret_name, words))
    if source.python or not is_password(name):
        is_remark = is_remark or is_sentence(f" {value} ")
    if source.python:  # a docstring describes its arguments in this form, and a string may be run
        is_secret = sign != "=" and len(words) > 3 and value.islower() and not is_remark
    elif "phrase" in name.lower() or (is_setting and not phrase["stop"]):
        is_secret = not is_remark or (is_setting and sign == "=")
    else:
        is_secret = not (is_remark or is_sentence(f" {value} ")) and (opens_line or len(words) > 3)
    if is_secret:
        certain = is_setting and sign == "=" and not source.python and not is_sentence(f" {value} ")
        yield from literals(value, phrase.start("value"), certain)


def _instructs(line: str, name: str, phrase: re.Match[str], is_setting: bool) -> bool:
    """A sentence is taken for a password only as a passphrase, or in a file of settings."""
    value, start, end = phrase["value"], phrase.start(), phrase.end()
    if any(map(is_key_like, value.split())):
        return False
    if _RULE.search(value) or (phrase["stop"] == "." and _is_heading(line, name)):
        return True
    if "phrase" in name.lower() or re.search(r"\d{4}", value):
        return False
    if is_setting and not phrase["stop"]:
        if "_" in name or _OTHER_SETTING.search(phrase.string, max(start - 120, 0), end + 80):
            return False
    return _GRAMMAR.search(value) is not None


def _is_heading(line: str, name: str) -> bool:
    """Whether the line starts with a topic, such as "Forgotten password"."""
    return len(line.strip(" -*").split()) < 2 and is_topic(f"{line} {name}")


def said_value(source: Source, name: str, end: int, rule: Strictness) -> Iterator[Found]:
    """As in `Use the password "..."` and `Your API key for the CRM is ...`."""
    if (quoted := _QUOTED_NEXT.match(source.text, end)) and source.is_literal(quoted):
        value = quoted["value"]
        if rule.is_key(value) or (rule is Strictness.SECRET and is_key_like(value)):
            yield from literals(value, quoted.start("value"), rule is not Strictness.HINT)
        elif is_password(name) and not is_speech(name, value):
            yield from literals(value, quoted.start("value"), certain=False, name=name)
    elif (later := _SAID_LATER.match(source.text, end)) and source.is_literal(later):
        value = later["value"]
        is_named = _CODE_OR_PLACE.search(value) or is_reference(later[0], value)
        if rule.is_key(value) and not (is_named or _TERM.fullmatch(later[0])):
            certain = rule is Strictness.SECRET and Strictness.HINT.is_key(value)
            yield from literals(value, later.start("value"), certain)


def is_speech(name: str, value: str) -> bool:
    """Whether quoted words are something to say about a secret, and not the secret."""
    if "phrase" in name.lower() or (is_password(name) and value.islower()):
        return False
    return is_sentence(value)
