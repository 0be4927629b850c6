"""Turns `instructions` that name files into the text that is stored."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from reconciler.loading.checked import Checked
from reconciler.loading.definitions import Definition, Environment, Header
from reconciler.loading.prose_checks import files_named_in
from reconciler.loading.secret_checks import secrets_in_file
from reconciler.loading.text import not_text
from reconciler.loading.tree import Tree
from reconciler.loading.yaml_source import Spot
from reconciler.loading.yaml_values import MAX_BYTES, MAX_EXPANSION
from reconciler.model.errors import Diagnostic, warning
from reconciler.model.kinds.spec import Fields

_KEY = "instructions"


class Prompts:
    def __init__(self, tree: Tree, problems: list[Diagnostic], checked: Checked) -> None:
        self.tree, self.problems, self.checked = tree, problems, checked
        self._texts: dict[Path, str | None] = {}  # None for a file that has a problem
        self._found: dict[tuple[Path, str], Path] = {}
        self._known_empty: set[tuple[Path, str]] = set()
        self._added: Counter[Path] = Counter()  # characters, by the YAML file that asks for them

    def in_definition(self, definition: Definition) -> Definition:
        if not _has_parts(definition.fields) or not isinstance(definition.locator, Spot):
            return definition
        fields = self._in_fields(definition.fields, definition.locator)
        has_errors = definition.has_errors or fields[_KEY] is None
        return structs.replace(definition, fields=fields, has_errors=has_errors)

    def in_header(self, header: Header) -> Header:
        if (spot := header.spot) is None:
            return header
        environments = {
            name: self._in_environment(environment, spot.inside("environments", name))
            for name, environment in header.environments.items()
        }
        defaults = self._in_fields(header.defaults, spot.inside("defaults"))
        return replace(header, defaults=defaults, environments=environments)

    def _in_environment(self, environment: Environment, spot: Spot) -> Environment:
        defaults = self._in_fields(environment.defaults, spot.inside("defaults"))
        overrides = {
            address: self._in_fields(fields, spot.inside(str(address)))
            for address, fields in environment.overrides.items()
        }
        return replace(environment, defaults=defaults, overrides=overrides)

    def _in_fields(self, fields: Fields, spot: Spot) -> Fields:
        if not _has_parts(fields):
            return fields
        return {**fields, _KEY: self._joined(fields[_KEY], spot.inside(_KEY))}

    def _joined(self, written: Any, spot: Spot) -> str | None:
        is_list = isinstance(written, list)
        parts = [
            self._part(part, spot.inside(index) if is_list else spot)
            for index, part in enumerate(written if is_list else [written])
        ]
        texts = [part for part in parts if part]
        if "" in parts and self._report_empty_files(written, parts, spot):
            return None
        before = self._added[spot.file.path]
        self._added[spot.file.path] = after = before + sum(map(len, texts))
        if before <= MAX_EXPANSION < after:
            message = f"This file's prompts expand past the limit of {MAX_EXPANSION >> 20} MiB."
            self.problems.append(Diagnostic("over-limit", message, spot.at()))
        return None if None in parts or after > MAX_EXPANSION else "\n\n".join(texts)

    def _report_empty_files(self, written: Any, parts: list[str | None], spot: Spot) -> bool:
        """Returns whether they leave no prompt, which would select the default one."""
        is_list, is_blank = isinstance(written, list), set(parts) == {""}
        files = {
            index: part["file"]
            for index, part in enumerate(written if is_list else [written])
            if isinstance(part, dict) and parts[index] == ""
        }
        for index, file in files.items():
            place = spot.at(index) if is_list else spot.at("file")
            if is_blank:
                message = f"{file} is empty, which leaves no prompt. Fill it, or delete `{_KEY}`."
                self.problems.append(Diagnostic("empty-prompt", message, place))
            elif (folder := spot.file.path.parent, file) not in self._known_empty:
                self._known_empty.add((folder, file))
                message = f"{file} is empty, and adds nothing to the prompts that name it."
                self.problems.append(warning("empty-prompt", message, place))
        return is_blank and bool(files)

    def _part(self, part: str | Fields, spot: Spot) -> str | None:
        if isinstance(part, str):
            return _trimmed(part)
        key, spot = (spot.file.path.parent, part["file"]), spot.inside("file")
        if (path := self._found.get(key) or self.tree.find(part["file"], spot)) is None:
            return None
        self._found[key] = path
        if path not in self._texts:
            self._texts[path] = self._read(path, spot)
        return self._texts[path]

    def _read(self, path: Path, spot: Spot) -> str | None:
        name = self.tree.relative(path)
        problem: Diagnostic | None
        if not path.is_file():
            problem = Diagnostic("irregular-file", f"{name} is not a file.", spot.at())
        elif path.stat().st_size > MAX_BYTES:
            message = f"{name} is over the limit of {MAX_BYTES >> 20} MiB."
            problem = Diagnostic("over-limit", message, spot.at())
        elif not (problem := not_text(content := self.tree.read(str(path)), path)):
            self._warn_of_contents(path, content)
            return _trimmed(re.sub("\r\n?", "\n", content.decode("utf-8-sig")))
        self.problems.append(problem)
        return None

    def _warn_of_contents(self, path: Path, content: bytes) -> None:
        key = self.checked.digest(b"prompt " + content)
        found = []
        if not self.checked.is_known(key):
            found = [*secrets_in_file(path, content), *files_named_in(path, content)]
        self.problems += found
        if not found:
            self.checked.passed.add(key)


def _trimmed(text: str) -> str:
    """Editors differ in what they leave at the end. The first line keeps its indentation."""
    return text.lstrip("\n").rstrip()


def _has_parts(fields: Fields) -> bool:
    return isinstance(fields.get(_KEY), list | dict)
