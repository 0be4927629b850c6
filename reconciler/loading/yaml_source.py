"""YAML 1.2 as plain data, within limits, and the way back from a value to its line.

Data is built straight from libyaml's events. That is faster than PyYAML's loaders, and lets a
limit stop the work before a hostile or mistaken file has been expanded.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml.cyaml import CBaseLoader, CParser  # type: ignore[attr-defined]

from reconciler.model.errors import Diagnostic, Place

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_EXPANSION = 32 * 2**20  # bytes that aliases may add to a file
_BYTES_PER_VALUE = 32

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
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_OTHER_TAGS = {f"tag:yaml.org,2002:{t}" for t in ("int", "float", "bool", "null", "seq", "map")}


def reads_as_text(plain: str) -> bool:
    """Whether a scalar without quotes is read as the text that it is."""
    return plain not in _WORDS and not _NUMBER.fullmatch(plain)


class YamlFile:
    """A file's documents. If it does not parse, `fault` says why and there are none."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.documents: list[Any] = []
        self.problems: list[Diagnostic] = []  # errors, but only if the file proves to be ours
        self.fault: Diagnostic | None = None
        with open(path, "rb") as file:
            too_large = file.seek(0, 2) > MAX_BYTES
            file.seek(0)
            self.content = b"" if too_large else file.read()
        if re.search("[\\ud800-\\udfff]", str(path)):
            self._fail("This file's path is not UTF-8. Rename it.", Place(path))
            return
        if too_large:
            self._fail(f"The file is over the limit of {MAX_BYTES >> 20} MiB.", Place(path))
            return
        try:
            self.documents = _Builder(self).documents()
        except yaml.MarkedYAMLError as error:
            start = error.context_mark
            context = f" ({error.context} that starts on line {start.line + 1})" if start else ""
            self._fail(f"Invalid YAML: {error.problem}{context}.", self.place(error.problem_mark))
        except yaml.reader.ReaderError as error:
            line = self.content.count(b"\n", 0, error.position) + 1
            cause = "it holds a NUL" if error.character == 0 else error.reason
            self._fail(f"This is not plain UTF-8 text: {cause}.", Place(path, line))

    def _fail(self, message: str, place: Place) -> None:
        self.fault = Diagnostic(message, place)

    def place(self, mark: Any) -> Place:
        return Place(self.path, mark.line + 1, mark.column + 1)

    @cached_property
    def nodes(self) -> list[yaml.Node]:
        try:
            return list(yaml.compose_all(self.content, CBaseLoader))
        except yaml.YAMLError:  # PyYAML refuses an anchor that is defined again; YAML does not
            return []


@dataclass(frozen=True, slots=True)
class Spot:
    """A value in a YAML file, by the number of its document and its path."""

    file: YamlFile
    document: int
    path: tuple[str | int, ...] = ()

    def inside(self, *path: str | int) -> "Spot":
        return Spot(self.file, self.document, (*self.path, *path))

    def at(self, *path: str | int) -> Place:
        """The place of the key or item at the path, or of the nearest one above it.

        In a list, a step may be an item's text instead of its index.
        """
        if not self.file.nodes:
            return Place(self.file.path)
        label = node = self.file.nodes[self.document]
        for step in (*self.path, *path):
            if (found := _child(node, step)) is None:
                break
            label, node = found
        return self.file.place(label.start_mark)


def _child(node: yaml.Node, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    if isinstance(node, yaml.SequenceNode):
        items = (item for i, item in enumerate(node.value) if step in (i, item.value))
        return next(((item, item) for item in items), None)
    mappings = [node]
    for mapping in mappings:  # grows by the mappings that merge keys bring in
        for key, value in mapping.value if isinstance(mapping, yaml.MappingNode) else ():
            if key.value == step:
                return key, value
            if key.value == "<<":
                merged = value.value if isinstance(value, yaml.SequenceNode) else [value]
                mappings += [other for other in merged if other not in mappings]
    return None


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class _Builder:
    def __init__(self, file: YamlFile) -> None:
        self.file = file
        self.next = CParser(file.content).get_event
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
        if type(event) is yaml.ScalarEvent:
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
        while type(event := self.next()) is not yaml.MappingEndEvent:
            key = self.key(event, depth)
            value = self.value(written := self.next(), depth)
            if value is None and not getattr(written, "value", True) and re.search("[:=]", key):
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
        if type(event) is yaml.ScalarEvent and event.anchor is None:
            return self.text(event)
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
        self.file.problems.append(Diagnostic(message, self.file.place(event.start_mark)))


def _stop(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
