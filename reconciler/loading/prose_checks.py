"""Text that is valid YAML, but does not mean what its author thinks."""

import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any

import yaml
from yaml.cyaml import CBaseLoader

from reconciler.loading.yaml_source import YamlFile
from reconciler.model.errors import Diagnostic, Place, warning

_PROMPTS = ("instructions", "guardrails")
_PROSE = (*_PROMPTS, "description")
_CUT = re.compile(r"[ \t]+#[^\s#]")
# The ways to name a prompt file, which mean nothing within text. In Markdown's code or as a part
# of a sentence, they are taken for an example. These three patterns are compiled on first use,
# since files that are known to be valid never need them.
_FILE_PART = r"""(?msx)
    ^[ \t]*(?P<fence>`{3,}+|~{3,}+).*?(?P=fence) | `[^`\n]+`
  | (?P<part>
        \$\{file:
      | (?:^[ ]{0,3}(?:-[ ]+)? | (?<=[.!?][ ])(?<!\.\w\.[ ]))  # where a sentence starts
        \{[ ]*file[ ]*:[ ]*["']?[\w./ -]+\.\w+["']?[ ]*\}
        (?=[ \t\r]*$ | [ ]+[^\sa-z])  # and does not go on
      | ^-[ ]+file:[ ]*["']?[\w./-]+\.(?:md|txt)["']?[ \t\r]*$(?!\n[ ]+\w+:)
    )"""
_FILE_NAME = r"\s*(file:\s*)?[\w./-]+\.(md|txt)\s*"
_FULL_STOPS = (*".!?", "\u3002", "\uff01", "\uff1f")
_ENUMERATION_END = r"(\S+ )?(and|or|nor|but) "
# Few files have any of these, and the others are spared a second reading.
_SUSPECT = [
    re.compile(pattern)  # one by one, as each is then a quick search for its first letters
    for pattern in (
        *(rb"#[^\s#]", rb"file *:", rb"\.(md|txt)\b"),
        *(rb"instructions\W{1,80}?\[", rb"guardrails\W{1,80}?\["),
    )
]
_OPENING = (
    *(yaml.BlockMappingStartToken, yaml.BlockSequenceStartToken),
    *(yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken),
)
_CLOSING = (yaml.BlockEndToken, yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)

_CUT_TEXT = (
    "YAML takes this # for the start of a comment, and drops the rest of the line. Put the text "
    "in quotes, or if it is a comment, put a space after the #."
)
_UNREAD_FILE = (
    "The model would get this file's name, and not its contents. A file is read only where "
    "{file: PATH} is all of `instructions`, or an item of its list."
)
_SPLIT_TEXT = (
    "Within [ ], this comma starts a new item. If the two are one sentence, put it in quotes. "
    "If not, put each in quotes of its own."
)


def misread_prose(file: YamlFile) -> Iterator[Diagnostic]:
    if not any(pattern.search(file.content) for pattern in _SUSPECT):
        return
    lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", file.content.decode("utf-8-sig", "replace"))
    for key, before, last, token in _value_tokens(file.content):
        text = token.value if isinstance(token, yaml.ScalarToken) else ""
        if (key in _PROSE or " " in text) and _is_cut(token, lines):
            yield Diagnostic("cut-text", _CUT_TEXT, file.place(token.end_mark))
        elif key in _PROSE and _is_cut_below(before, last, token, lines):
            place = Place(file.path, token.end_mark.line + 2)
            yield Diagnostic("cut-text", _CUT_TEXT, place)
        if key in _PROMPTS and (
            _file_part(_unfolded(token, lines)) or re.fullmatch(_FILE_NAME, text)
        ):
            yield warning("unread-file", _UNREAD_FILE, file.place(token.start_mark))
        if isinstance(last, yaml.FlowEntryToken) and _is_split(key, before, token):
            yield warning("split-text", _SPLIT_TEXT, file.place(last.start_mark))


def files_named_in(path: Path, prompt: bytes) -> Iterator[Diagnostic]:
    """A prompt file cannot include another."""
    text = prompt.decode("utf-8-sig") if b"file" in prompt else ""
    if found := _file_part(text):
        line = text.count("\n", 0, found.start()) + 1
        yield warning("unread-file", _UNREAD_FILE, Place(path, line))


def _file_part(text: str) -> re.Match[str] | None:
    return next((found for found in re.finditer(_FILE_PART, text) if found["part"]), None)


def _unfolded(token: Any, lines: list[str]) -> str:
    """A token's text, with the line breaks that a `>` block turns into spaces."""
    if not isinstance(token, yaml.ScalarToken):
        return ""
    if token.style != ">":
        return str(token.value)
    end: Any = token.end_mark
    start: Any = token.start_mark
    return dedent("\n".join(lines[start.line + 1 : end.line + bool(end.column)]))


def _value_tokens(content: bytes) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each token that is not a key, after the key that it lies under and the two tokens before."""
    keys, before, last = [""], None, None  # one key for each mapping or list that is open
    tokens: Iterator[Any] = yaml.scan(content, CBaseLoader)
    for token in tokens:
        if isinstance(token, _OPENING):
            keys.append(keys[-1])
        elif isinstance(token, _CLOSING):
            keys.pop()
        elif isinstance(token, yaml.ScalarToken) and isinstance(last, yaml.KeyToken):
            keys[-1] = token.value
        else:
            yield keys[-1], before, last, token
        before, last = last, token


def _is_plain(token: Any) -> bool:
    return isinstance(token, yaml.ScalarToken) and token.plain


def _is_cut(token: Any, lines: list[str]) -> bool:
    """Whether a comment with no space after its # follows unquoted text, or stands in its place."""
    if not (_is_plain(token) or isinstance(token, yaml.ValueToken | yaml.BlockEntryToken)):
        return False
    end = token.end_mark
    return end.line < len(lines) and bool(_CUT.match(lines[end.line], end.column))


def _is_cut_below(before: Any, last: Any, token: Any, lines: list[str]) -> bool:
    """Whether such a comment is indented as the next line of unquoted text would be."""
    if not (_is_plain(token) and isinstance(last, yaml.ValueToken | yaml.BlockEntryToken)):
        return False
    opening = before if isinstance(last, yaml.ValueToken) else last  # the key, or the dash
    below = lines[token.end_mark.line + 1 : token.end_mark.line + 2]
    comment = _CUT.match("".join(below))
    return bool(comment and comment[0].index("#") > opening.start_mark.column)


def _is_split(key: str, first: Any, second: Any) -> bool:
    """Whether two unquoted items read as the halves of one sentence."""
    if key not in _PROMPTS or not (_is_plain(first) and _is_plain(second)):
        return False
    if first.value.endswith(_FULL_STOPS):
        return False
    ends = second.value.endswith(_FULL_STOPS) or re.match(_ENUMERATION_END, second.value)
    if first.end_mark.line != second.start_mark.line:  # the usual layout of separate items
        return second.value[0].islower() and bool(first.value[0].isupper() or ends)
    # An item of `instructions` is a paragraph, whereas a guardrail may be a phrase.
    runs_on = second.value[0].islower() and (first.value[0].isupper() or key == "instructions")
    return bool(runs_on or ends)
