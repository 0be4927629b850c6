"""YAML 1.2 as plain data, within limits.

Data is built straight from libyaml's events. That is faster than PyYAML's loaders, and lets a
limit stop the work before a hostile or mistaken file has been expanded.

Helper processes run this file on its own, so it imports nothing from `reconciler`.
"""

import math
import os
import re
import sys
import unicodedata
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_EXPANSION = 32 * 2**20  # bytes that aliases may add to a file
_BYTES_PER_VALUE = 32
# These look like a space or like nothing, and YAML takes them for letters.
BLANKS = "\xa0\u1680\u2000-\u200d\u202f\u205f\u2060\u3000\ufeff"
_BLANK_AT_EDGE = re.compile(f"^[{BLANKS}]|[{BLANKS}]$")

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)
# The first characters of the words and numbers above.
_MAY_NOT_BE_TEXT = frozenset({word[:1] for word in _WORDS} | {*"+-.0123456789"})
_SCALAR, _MAPPING_END = yaml.ScalarEvent, yaml.MappingEndEvent
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_OTHER_TAGS = {f"tag:yaml.org,2002:{t}" for t in ("int", "float", "bool", "null", "seq", "map")}


def reads_as_text(plain: str) -> bool:
    """Whether a scalar without quotes is read as the text that it is."""
    return plain not in _WORDS and not _NUMBER.fullmatch(plain)


def name_of_blank(character: str) -> str:
    if character == "\t":
        return "a tab"
    return f"the character U+{ord(character):04X} ({unicodedata.name(character).lower()})"


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class Builder:
    """Raises PyYAML's errors where it cannot go on, and collects the faults that it can pass."""

    def __init__(self, content: bytes) -> None:
        self.next = CParser(content).get_event
        self.faults: list[tuple[str, Any]] = []  # each with its mark
        self.anchors: dict[str, _Anchored] = {}
        self.size = 0  # of all values so far, with aliases expanded
        self.expansion = 0
        self.deepest = 0

    def documents(self) -> list[Any]:
        found = []
        while (event := self.next()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors = {}
                found.append(self.value(self.next(), 0))
        return found

    def value(self, event: Any, depth: int) -> Any:
        if event.anchor is None:
            if type(event) is _SCALAR and event.tag is None:  # the common case
                text = event.value
                if event.style == "|" or (not event.style and text[:1] not in _MAY_NOT_BE_TEXT):
                    self.size += _BYTES_PER_VALUE + len(text)
                    return text
                self.size += _BYTES_PER_VALUE
                return self.scalar(event)
            return self.literal(event, depth)
        if type(event) is yaml.AliasEvent:
            return self.alias(event, depth)
        size, deepest, self.deepest = self.size, self.deepest, depth
        value = self.literal(event, depth)
        self.anchors[event.anchor] = _Anchored(value, self.size - size, self.deepest - depth)
        self.deepest = max(deepest, self.deepest)
        return value

    def literal(self, event: Any, depth: int) -> Any:
        self.size += _BYTES_PER_VALUE
        if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _OTHER_TAGS:
            self.refuse(
                event, "Tags are not supported. If this is text that starts with !, quote it."
            )
        if type(event) is _SCALAR:
            return self.scalar(event)
        self.reach(event, depth + 1)
        if type(event) is yaml.MappingStartEvent:
            return self.mapping(depth + 1)
        items = []
        while type(event := self.next()) is not yaml.SequenceEndEvent:
            items.append(self.value(event, depth + 1))
        return items

    def alias(self, event: Any, depth: int) -> Any:
        if (anchored := self.anchors.get(event.anchor)) is None:
            raise _stop(event, "no anchor for this alias ends before it. If it is text, quote it")
        self.size += anchored.size
        self.expansion += anchored.size
        if self.expansion > MAX_EXPANSION:
            raise _stop(event, f"aliases expand past the limit of {MAX_EXPANSION >> 20} MiB")
        self.reach(event, depth + anchored.height)
        return anchored.value

    def reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _stop(event, f"it is nested past the limit of {MAX_DEPTH} levels")
        self.deepest = max(depth, self.deepest)

    def mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        next_event = self.next
        while type(event := next_event()) is not _MAPPING_END:
            key = self.key(event, depth)
            value = self.value(written := next_event(), depth)
            if value is not None and key not in own and key != "<<":  # the common case
                own[key] = value
            elif value is None and not getattr(written, "value", True) and re.search("[:=]", key):
                self.refuse(event, "This key has no value. Write KEY: VALUE, with the space.")
            elif key == "<<" and not getattr(event, "style", None):
                for other in value if isinstance(value, list) else [value]:
                    if isinstance(other, dict):
                        merged = other | merged
                    else:
                        self.refuse(event, "The merge key << takes a mapping or a list of them.")
            elif key in own:
                self.refuse(event, f'The key "{key}" is repeated. Keep one of the two.')
            else:
                own[key] = value
        return merged | own if merged else own

    def key(self, event: Any, depth: int) -> str:
        """Keys are the text written, so `on` and `404` stay what they look like."""
        if type(event) is _SCALAR and event.anchor is None:
            if event.style:
                return self.text(event)
            text: str = event.value
            self.size += len(text)
            if not text.isascii() and (blank := _BLANK_AT_EDGE.search(text)):
                raise _stop(event, f"this key starts or ends with {name_of_blank(blank[0])}")
            return sys.intern(text)
        if not isinstance(key := self.value(event, depth), str):
            self.refuse(event, "A key must be text. If this is a {{ template }}, quote it.")
            return f"line {event.start_mark.line + 1}"
        return key

    def text(self, event: Any) -> str:
        text: str = event.value
        self.size += len(text)
        if event.style == '"' and "\0" in text:
            self.refuse(event, "This text holds a NUL, which a database cannot store.")
        return text

    def scalar(self, event: Any) -> Any:
        text = self.text(event)
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return text
        if text in _WORDS:
            return _WORDS[text]
        if (number := _NUMBER.fullmatch(text)) is None:
            return text
        if number["decimal"] or number["based"]:
            if len(text) <= 100:
                return int(text, 10 if number["decimal"] else 0)
        elif number["float"] and math.isfinite(float(text)):
            return float(text)
        self.refuse(event, "This number cannot be stored. If it is text, quote it.")
        return None

    def refuse(self, event: Any, message: str) -> None:
        """Messages quote no value, since any may be a secret."""
        self.faults.append((message, event.start_mark))


def parse_if_flawless(path: str) -> tuple[bytes, list[Any]] | tuple[()]:
    """A file's bytes and documents, or nothing if there is anything to report of it."""
    with suppress(OSError, yaml.YAMLError):
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES:
            with open(path, "rb") as file:
                builder = Builder(content := file.read())
            documents = builder.documents()
            if not builder.faults:
                return content, documents
    return ()


def _stop(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
