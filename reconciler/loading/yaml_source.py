"""A YAML file, and the way back from a value in it to its line."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct
from yaml.cyaml import CBaseLoader

from reconciler.loading.text import stand_in
from reconciler.loading.yaml_values import BLANKS, MAX_BYTES, Builder, name_of_blank
from reconciler.model.errors import Diagnostic, Place

_ODD_BLANK = re.compile(rf"(?:[ -]*|[ -]*[\w.]+:)([\t{BLANKS}])")


class Parsed:
    """The documents of files without a fault, by their bytes, so that those are parsed once.

    `coming` gives those that are being parsed elsewhere. It is read only as far as is needed.
    """

    def __init__(self, coming: Iterable[tuple[bytes, list[Any]]] = ()) -> None:
        self._coming = iter(coming)
        self._known: dict[bytes, list[Any]] = {}

    def keep(self, content: bytes, documents: list[Any]) -> None:
        self._known[content] = documents

    def take(self, content: bytes) -> list[Any] | None:
        while content not in self._known and (found := next(self._coming, None)):
            self.keep(*found)
        return self._known.pop(content, None)


class YamlFile:
    """A file's documents. If it does not parse, `fault` says why and there are none."""

    def __init__(self, path: Path, parsed: Parsed | None = None) -> None:
        self.path = path
        self.documents: list[Any] = []
        self.problems: list[Diagnostic] = []  # errors, but only if the file proves to be ours
        self.fault: Diagnostic | None = None
        with open(path, "rb", buffering=0) as file:
            too_large = file.seek(0, 2) > MAX_BYTES
            file.seek(0)
            self.content = b"" if too_large else file.read()
        if re.search("[\\ud800-\\udfff]", str(path)):
            self._fail("This file's path is not UTF-8. Rename it.", Place(path))
            return
        if too_large:
            self._fail(f"The file is over the limit of {MAX_BYTES >> 20} MiB.", Place(path))
            return
        if problem := stand_in(self.content, path):
            self.fault = problem
            return
        if parsed and (documents := parsed.take(self.content)) is not None:
            self.documents = documents
            return
        builder = Builder(self.content)
        try:
            self.documents = builder.documents()
            self.problems = [
                Diagnostic("bad-yaml", text, self.place(mark)) for text, mark in builder.faults
            ]
            if parsed and not self.problems:
                parsed.keep(self.content, self.documents)
        except yaml.MarkedYAMLError as error:
            start = error.context_mark
            context = f" ({error.context} that starts on line {start.line + 1})" if start else ""
            advice = self._odd_blank(error.problem_mark, start)
            message = f"Invalid YAML: {error.problem}{context}.{advice}"
            self._fail(message, self.place(error.problem_mark))
        except yaml.reader.ReaderError as error:
            line = self.content.count(b"\n", 0, error.position) + 1
            cause = "it holds a NUL" if error.character == 0 else error.reason
            self._fail(f"This is not plain UTF-8 text: {cause}.", Place(path, line))

    def _fail(self, message: str, place: Place) -> None:
        self.fault = Diagnostic("bad-yaml", message, place)

    def _odd_blank(self, *marks: Any) -> str:
        """A sentence on a tab or an unusual space near a fault, since nobody can see those."""
        lines = self.content.decode("utf-8-sig", "replace").split("\n")
        for number in sorted({mark.line - back for mark in marks if mark for back in (0, 1)}):
            if 0 <= number < len(lines) and (found := _ODD_BLANK.match(lines[number])):
                return f" Line {number + 1} has {name_of_blank(found[1])}. Use plain spaces."
        return ""

    def place(self, mark: Any) -> Place:
        return Place(self.path, mark.line + 1, mark.column + 1)

    def unload(self) -> None:
        """Free the memory. If a position is needed later, the file is read again."""
        self.documents, self.content = [], b""

    @cached_property
    def nodes(self) -> list[yaml.Node]:
        try:
            return list(yaml.compose_all(self.content or self.path.read_bytes(), CBaseLoader))
        # PyYAML refuses an anchor that is defined again, though YAML allows it.
        except (yaml.YAMLError, OSError):
            return []


class Spot(Struct, frozen=True):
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
        if self.document >= len(self.file.nodes):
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
