"""Finds functions and reads their files, into digests that only their contents can change."""

import codecs
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from reconciler.loading.definitions import Source
from reconciler.loading.git import repository_of
from reconciler.loading.tree import Listed, Standing, Tree
from reconciler.model.digests import content_digest
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.outlines import PythonFile
from reconciler.model.secrets import SAVED_PLAN_START

MAX_BYTES = 100 * 2**20
MAX_FILES = 10_000
TESTS = "test_definition.yaml"
_NOT_FUNCTIONS = ("__init__.py", "create_functions_in_db.py")
_IRREGULAR = "This is not a regular file with a printable name."
_OVER_LIMIT = (
    f"With this file its folder is over the limit of {MAX_BYTES >> 20} MiB or {MAX_FILES:,} files."
)


@dataclass(slots=True)
class FunctionSource:
    """Where a function's code lies in the working tree, and once it is read, what it holds.

    A large project has tens of thousands of these, so it keeps nothing that it can work out.
    """

    directory: str
    entry_file: str
    entry_name: str
    single: bool = False  # whether the function is this one file, not the whole directory
    declared: Source | None = None
    files: dict[str, str] = field(default_factory=dict)  # digests, by their paths in the function
    private: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    requirements: str | None = None  # the file that lists them, which may lie outside the directory

    @property
    def folder(self) -> Path:
        return Path(self.directory)

    @property
    def wants_class(self) -> bool:
        return bool(self.declared and self.declared.is_class)

    @property
    def tests(self) -> Path | None:
        """The file of test cases: the one that is named, or else the usual one if it is there."""
        if self.declared and self.declared.tests:
            return self.folder / self.declared.tests
        usual = self.folder / TESTS
        return usual if not self.single and usual.is_file() else None

    @property
    def fields(self) -> dict[str, object]:
        entrypoint = f"{self.entry_file}:{self.entry_name}"
        return {"entrypoint": entrypoint, "files": self.files, "private_files": self.private}

    def file(self, path: str) -> str:
        is_requirements = path == REQUIREMENTS
        return (is_requirements and self.requirements) or os.path.join(self.directory, path)

    def at(self, *_path: str | int) -> Place:
        return Place(self.folder / self.entry_file)


class FunctionReader:
    def __init__(self, tree: Tree, folder: Path, problems: list[Diagnostic]) -> None:
        self.tree, self.folder, self.problems = tree, folder, problems
        self.contents: dict[str, bytes] = {}
        self._listing: dict[str, Listed] = {}  # of the functions folder, by name
        if folder.is_dir() and (not folder.is_symlink() or self.tree.follows(str(folder))):
            self._listing = {entry.name: entry for entry in tree.entries(str(folder))}
        self._digests: dict[str, str] = {}
        self._size = cache(_size_if_regular)

    @cached_property
    def discovered(self) -> list[tuple[str, FunctionSource]]:
        """`NAME.py` and `NAME/main.py` in the functions folder, by name."""
        return list(self._discover())

    def lone_files(self) -> Iterator[PythonFile]:
        """Each `NAME.py`. A run of the whole project reads these, whatever its YAML says."""
        for name, function in self.discovered:
            file = self._listing[function.entry_file].path if function.single else None
            if file and (size := self._size(file)) is not None and size <= MAX_BYTES:
                if digest := self.digest(file):
                    yield PythonFile(digest, self.contents[digest], name)

    def _discover(self) -> Iterator[tuple[str, FunctionSource]]:
        for entry in self._listing.values():
            if not entry.standing.counts or entry.name.startswith("."):
                continue
            if entry.is_dir and os.path.lexists(os.path.join(entry.path, "main.py")):
                if not entry.is_link or self.tree.follows(entry.path):
                    yield entry.name, FunctionSource(entry.path, "main.py", entry.name)
            elif entry.name.endswith(".py") and entry.name not in _NOT_FUNCTIONS:
                name = entry.name.removesuffix(".py")
                if not entry.is_dir and (not entry.is_link or self.tree.follows(entry.path)):
                    yield name, FunctionSource(str(self.folder), entry.name, name, single=True)

    def locate(self, source: Source) -> FunctionSource | None:
        """The folder that a `source` names: relative to its file, else to the current folder."""
        folder = source_folder(source)
        if folder is None:
            self.tree.fault_of(str(source.spot.file.path.parent / source.path))  # Git may know why
            message = f'There is no folder "{source.path}", beside this file or the current one.'
            self.problems.append(Diagnostic("no-source-folder", message, source.spot.at("path")))
            return None
        if fault := self.tree.fault_of(str(_as_written(source) or folder)):
            message = f'The path "{source.path}" {fault}.'
            self.problems.append(Diagnostic("forbidden-path", message, source.spot.at("path")))
            return None
        module, _, name = source.entrypoint.rpartition(".")
        return FunctionSource(str(folder), f"{module.replace('.', '/')}.py", name, declared=source)

    def read(self, function: FunctionSource) -> bool:
        """Fill in a function's files. False if one of them has a problem."""
        directory, name = function.directory, function.entry_file
        found = [self._listing[name]] if function.single else self.tree.walk(directory)
        entries, left_out = self.within_limits(found, directory)
        if entries is None:
            return False
        if REQUIREMENTS not in entries and (common := self._listing.get(REQUIREMENTS)):
            if common.standing is Standing.LEFT_OUT:
                left_out.append(self.tree.relative(common.path))
            elif common.standing.counts and (not common.is_link or self.tree.follows(common.path)):
                entries[REQUIREMENTS] = common
        function.files = {p: digest for p, e in entries.items() if (digest := self.digest(e.path))}
        function.private = tuple(
            path for path in function.files if entries[path].standing is Standing.PRIVATE
        )
        function.left_out = tuple(left_out)
        if REQUIREMENTS in function.files:
            function.requirements = entries[REQUIREMENTS].path
        return True

    def within_limits(
        self, found: Iterable[Listed], directory: str
    ) -> tuple[dict[str, Listed] | None, list[str]]:
        """The files by their paths from the directory, or None, and the paths that are left out."""
        entries: dict[str, Listed] = {}
        left_out: list[str] = []
        size = 0
        for entry in found:
            path = entry.path[len(directory) + 1 :].replace(os.sep, "/")
            if entry.standing is Standing.LEFT_OUT:
                left_out.append(path + "/" * entry.is_dir)
                continue
            own_size = self._size(entry.path)
            entries[path], size = entry, size + (own_size or 0)
            if own_size is None or not path.isprintable():
                code, problem = "irregular-file", _IRREGULAR
            elif size > MAX_BYTES or len(entries) > MAX_FILES:
                code, problem = "over-limit", _OVER_LIMIT
            else:
                continue
            advice = "List what is not needed in .wowbitsignore."
            self.problems.append(Diagnostic(code, f"{problem} {advice}", Place(Path(entry.path))))
            return None, left_out
        return entries, left_out

    def digest(self, file: str) -> str | None:
        """Read a file once, and keep its contents. None for a saved plan, which is never kept."""
        if file not in self._digests:
            content = self.tree.read(file)
            if file.endswith(".py") or _is_requirements(file):
                content = content.removeprefix(codecs.BOM_UTF8)
                content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
            if content.startswith(SAVED_PLAN_START):
                return None
            self._digests[file] = digest = content_digest(content)
            self.contents[digest] = content
        return self._digests[file]


def source_folder(source: Source) -> Path | None:
    folder = _as_written(source)
    return folder and folder.resolve()


def _as_written(source: Source) -> Path | None:
    folders = (base / source.path for base in _bases(source.spot.file.path.parent))
    return next(filter(os.path.isdir, folders), None)


def _bases(beside: Path) -> Iterator[Path]:
    """The folders that a `source.path` may start from, in the order in which they are tried.

    `sync` and a plan against a ref read a clone that the current folder lies outside of. The
    clone's folders above the file then stand in for it, beginning with the top.
    """
    yield beside
    here, top = Path.cwd(), repository_of(beside)
    if top and not here.is_relative_to(top):
        yield from (above for above in reversed(beside.parents) if above.is_relative_to(top))
    yield here


def _size_if_regular(file: str) -> int | None:
    status = os.stat(file)
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _is_requirements(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith("requirements") and name.endswith(".txt")
