"""Finds functions and reads their files, into digests that only their contents can change."""

import codecs
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.loading.definitions import Source
from reconciler.loading.tree import Entry, Standing, Tree
from reconciler.model.digests import content_digest
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.secrets import SAVED_PLAN_START

MAX_BYTES = 100 * 2**20
MAX_FILES = 10_000
TESTS = "test_definition.yaml"
_NOT_FUNCTIONS = ("__init__.py", "create_functions_in_db.py")


@dataclass(slots=True)
class FunctionSource:
    """Where a function's code lies in the working tree, and once it is read, what it holds."""

    directory: str
    entry_file: str
    entry_name: str
    single: Entry | None = None  # set if the function is this one file, not the whole directory
    declared: Source | None = None
    entries: dict[str, Entry] = field(default_factory=dict)  # by their paths in the function
    files: dict[str, str] = field(default_factory=dict)  # their digests
    left_out: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return Path(self.directory)

    @property
    def tests(self) -> Path | None:
        """The file of test cases: the one that is named, or else the usual one if it is there."""
        if self.declared and self.declared.tests:
            return self.folder / self.declared.tests
        usual = self.folder / TESTS
        return usual if not self.single and usual.is_file() else None

    @property
    def fields(self) -> dict[str, object]:
        private = [path for path, e in self.entries.items() if e.standing is Standing.PRIVATE]
        entrypoint = f"{self.entry_file}:{self.entry_name}"
        return {"entrypoint": entrypoint, "files": self.files, "private_files": private}

    def file(self, path: str) -> Path:
        return Path(self.entries[path].path)

    def at(self, *_path: str | int) -> Place:
        return Place(self.folder / self.entry_file)


class FunctionReader:
    def __init__(self, tree: Tree, folder: Path, problems: list[Diagnostic]) -> None:
        self.tree, self.folder, self.problems = tree, folder, problems
        self.contents: dict[str, bytes] = {}
        self._listing: list[Entry] = []
        if folder.is_dir() and (not folder.is_symlink() or self.tree.follows(str(folder))):
            self._listing = tree.entries(str(folder))
        self._requirements = next((e for e in self._listing if e.name == REQUIREMENTS), None)
        self._digests: dict[str, str] = {}

    def discover(self) -> Iterator[tuple[str, FunctionSource]]:
        """`NAME.py` and `NAME/main.py` in the functions folder, by name."""
        for entry in self._listing:
            if not entry.standing.counts or entry.name.startswith("."):
                continue
            if entry.is_dir and os.path.lexists(os.path.join(entry.path, "main.py")):
                if not entry.is_link or self.tree.follows(entry.path):
                    yield entry.name, FunctionSource(entry.path, "main.py", entry.name)
            elif entry.name.endswith(".py") and entry.name not in _NOT_FUNCTIONS:
                name = entry.name.removesuffix(".py")
                if not entry.is_dir and (not entry.is_link or self.tree.follows(entry.path)):
                    yield name, FunctionSource(str(self.folder), entry.name, name, entry)

    def locate(self, source: Source) -> FunctionSource | None:
        """The folder that a `source` names: relative to its file, else to the current folder."""
        folder = source_folder(source)
        if folder is None:
            message = f'There is no folder "{source.path}", beside this file or the current one.'
            self.problems.append(Diagnostic("no-source-folder", message, source.spot.at("path")))
            return None
        if fault := self.tree.fault_of(str(folder)):
            message = f'The path "{source.path}" {fault}.'
            self.problems.append(Diagnostic("forbidden-path", message, source.spot.at("path")))
            return None
        module, _, name = source.entrypoint.rpartition(".")
        return FunctionSource(str(folder), f"{module.replace('.', '/')}.py", name, declared=source)

    def read(self, function: FunctionSource) -> bool:
        """Fill in a function's files. False if one of them has a problem."""
        entries = self._entries(function)
        if entries is None:
            return False
        for path, entry in entries.items():
            digest = self._digest(entry.path, path)
            if not self.contents[digest].startswith(SAVED_PLAN_START):
                function.files[path], function.entries[path] = digest, entry
        return True

    def _entries(self, function: FunctionSource) -> dict[str, Entry] | None:
        entries: dict[str, Entry] = {}
        size = 0
        for entry in [function.single] if function.single else self.tree.walk(function.directory):
            path = entry.path[len(function.directory) + 1 :].replace(os.sep, "/")
            if entry.standing is Standing.LEFT_OUT:
                function.left_out.append(path + "/" * entry.is_dir)
                continue
            status = os.stat(entry.path)
            entries[path], size = entry, size + status.st_size
            if not stat.S_ISREG(status.st_mode) or not path.isprintable():
                code, problem = (
                    "irregular-file",
                    "This is not a regular file with a printable name.",
                )
            elif size > MAX_BYTES or len(entries) > MAX_FILES:
                code, problem = (
                    "over-limit",
                    (
                        f"With this file its function is over the limit of {MAX_BYTES >> 20} MiB "
                        f"or {MAX_FILES:,} files."
                    ),
                )
            else:
                continue
            advice = "List what is not needed in .wowbitsignore."
            self.problems.append(Diagnostic(code, f"{problem} {advice}", Place(Path(entry.path))))
            return None
        if REQUIREMENTS not in entries and (shared := self._requirements):
            if shared.standing is Standing.LEFT_OUT:
                function.left_out.append(self.tree.relative(shared.path))
            elif shared.standing.counts and (not shared.is_link or self.tree.follows(shared.path)):
                entries[REQUIREMENTS] = shared
        return entries

    def _digest(self, file: str, name: str) -> str:
        if file not in self._digests:
            with open(file, "rb") as opened:
                content = opened.read()
            if name.endswith(".py") or _is_requirements(name):
                content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
            self._digests[file] = digest = content_digest(content)
            self.contents[digest] = content
        return self._digests[file]


def source_folder(source: Source) -> Path | None:
    for base in (source.spot.file.path.parent, Path.cwd()):
        if os.path.isdir(base / source.path):
            return (base / source.path).resolve()
    return None


def _is_requirements(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("requirements") and name.endswith(".txt")
