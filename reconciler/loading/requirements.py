"""Makes a function's requirements installable from the files that are shipped with it."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.functions import FunctionReader, FunctionSource
from reconciler.loading.text import not_text
from reconciler.loading.yaml_values import MAX_BYTES
from reconciler.model.digests import content_digest
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds.function import CONSTRAINTS, REQUIREMENTS

_PACKAGE_FILES = {"pyproject.toml", "setup.py"}
_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDE = re.compile(r"(?:-([rc])|--(r)equirement|--(c)onstraint)[\s=]*(?!\w+://|\$)([^\s=].*)")
_LOCAL_PATH = re.compile(
    r"""(?: (?:-[ef]|--editable|--find-links) [\s=]* | [\w.-]+ (?:\[.*\])? \s*@\s* )?
        (?: file: (?://)? (?P<url>[^\s;\[]+)
          | (?P<path> [./~][^\s;\[]* | \w[\w.-]* (?: /[^\s;\[]* | \.(?:whl|zip|tar\.gz)\b ) ) )""",
    re.VERBOSE,
)


class _Line(NamedTuple):
    text: str
    place: Place
    is_constraint: bool = False


class Requirements:
    def __init__(self, reader: FunctionReader) -> None:
        self.reader, self.tree = reader, reader.tree
        self._joined: dict[str, list[_Line]] = {}
        self._parsed: dict[str, list[tuple[str, re.Match[str] | None]]] = {}

    def complete(self, function: FunctionSource) -> list[Diagnostic]:
        """Bring in the files that the requirements include. Returns why they cannot be installed.

        If one of those lies outside the function, they are joined into one file, and all
        constraints into another.
        """
        if function.requirements is None:
            return []
        lines = self._as_shipped(function)
        if lines is None:
            if function.requirements not in self._joined:
                self._joined[function.requirements] = list(self._join(function.requirements))
            lines = self._joined[function.requirements]
            self._store(function, lines)
        return [fault for line in lines if (fault := _unshipped_path(line, function.files))]

    def _as_shipped(self, function: FunctionSource) -> list[_Line] | None:
        """The lines, if all that they include is among the function's files."""
        lines, paths = [], [REQUIREMENTS]
        for path in paths:  # grows by the files that are included
            if path not in function.files:
                return None
            for number, (text, include) in enumerate(self._lines(function.files[path]), 1):
                if include:
                    other = posixpath.normpath(posixpath.join(posixpath.dirname(path), include[4]))
                    paths += [other] * (other not in paths)
                elif _LOCAL_PATH.match(text):
                    lines.append(_Line(text, Place(Path(function.file(path)), number)))
        return lines

    def _join(self, first: str) -> Iterator[_Line]:
        files = [(first, False)]
        for file, is_constraint in files:  # grows by the files that are included
            digest = self.reader.digest(file)
            if digest and (problem := not_text(self.reader.contents[digest], file)):
                self.reader.problems.append(problem)
                continue
            for number, (text, include) in enumerate(self._lines(digest) if digest else (), 1):
                place = Place(Path(file), number)
                if include is None:
                    yield _Line(text, place, is_constraint)
                elif other := self._included(include[4], place):
                    wanted = (other, is_constraint or "c" in include.groups()[:3])
                    files += [wanted] * (wanted not in files)

    def _included(self, written: str, place: Place) -> str | None:
        path = os.path.join(os.path.dirname(os.path.realpath(place.file)), written)
        fault = self.tree.fault_of(path)
        if not fault and not (os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES):
            fault = f"is not a file of at most {MAX_BYTES >> 20} MiB"
        if fault:
            message = f'The included path "{written}" {fault}.'
            self.reader.problems.append(Diagnostic("bad-requirement", message, place))
        return None if fault else os.path.realpath(path)

    def _lines(self, digest: str) -> list[tuple[str, re.Match[str] | None]]:
        """Each line without its comment, and its match if it includes another file."""
        if digest not in self._parsed:
            written = self.reader.contents[digest].decode("utf-8-sig", "replace").splitlines()
            texts = (_COMMENT.sub("", line).strip() for line in written)
            self._parsed[digest] = [(text, _INCLUDE.fullmatch(text)) for text in texts]
        return self._parsed[digest]

    def _store(self, function: FunctionSource, lines: list[_Line]) -> None:
        texts = {REQUIREMENTS: [line.text for line in lines if not line.is_constraint]}
        if constraints := [line.text for line in lines if line.is_constraint]:
            texts[REQUIREMENTS].append(f"-c {CONSTRAINTS}")
            texts[CONSTRAINTS] = constraints
        for path, found in texts.items():
            content = "".join(f"{text}\n" for text in found if text).encode()
            function.files[path] = digest = content_digest(content)
            self.reader.contents[digest] = content


def _unshipped_path(line: _Line, files: Mapping[str, str]) -> Diagnostic | None:
    if (local := _LOCAL_PATH.match(line.text)) is None or "${" in local[0]:
        return None
    written = local["url"] or local["path"]
    path = posixpath.normpath(written)
    if path == "." and (line.text.startswith(("-f", "--f")) or files.keys() & _PACKAGE_FILES):
        return None
    if path in files or any(file.startswith(f"{path}/") for file in files):
        return None
    message = (
        f'The requirement "{written}" is a local path, but not among the function\'s files, so it '
        "could not be installed. Move it into the function's folder, or remove this line and "
        "list the code under `shared` in the `kind: project`."
    )
    return Diagnostic("bad-requirement", message, line.place)
