"""Which files of a working tree count: ignore rules, and links that must stay inside."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from reconciler.loading.yaml_source import Spot
from reconciler.model.errors import Diagnostic, Place

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER = re.compile(
    r"""\.env.* | \.globals | wowbits\.db(-journal|-wal|-shm)?
      | __pycache__ | .*\.py[co] | \.(mypy|pytest|ruff)_cache | \.ipynb_checkpoints
      | .*~ | .*\.sw[op] | \#.*\# | \.[\#_].* | \.idea | \.vscode | \.editorconfig
      | \.ds_store | thumbs\.db | desktop\.ini
      | \.git(ignore|attributes|keep|modules)? | \.hg(ignore)? | \.svn | \.wowbitsignore
      | \.?venv""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


class Standing(Enum):
    KEPT = auto()
    PRIVATE = auto()  # git-ignored, and brought back by `!name` in .wowbitsignore
    LEFT_OUT = auto()  # git-ignored or a zip file: plans name these, as they may be missed
    IGNORED = auto()

    @property
    def counts(self) -> bool:
        return self in (Standing.KEPT, Standing.PRIVATE)


class Entry(NamedTuple):
    path: str
    name: str
    is_dir: bool
    is_link: bool
    standing: Standing


_Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each with its folder, nearest first


class _Folder(NamedTuple):
    git: _Rules = ()
    ours: _Rules = ()
    git_ignored: bool = False


class Tree:
    def __init__(self, root: Path, database: Path | None = None) -> None:
        self.root = root
        self.problems: list[Diagnostic] = []
        repository = repository_of(root)
        self.top = repository or (Path.cwd() if root.is_relative_to(Path.cwd()) else root)
        # An unpacked archive has no .git, and its rules must not depend on the current folder.
        self._ceiling = str(repository or root.anchor)
        self._database = {f"{database}{suffix}" for suffix in ("", "-journal") if database}
        self._folders: dict[str, _Folder] = {}

    def relative(self, path: Path | str) -> str:
        """The path as it is stored: from the root, with forward slashes."""
        inside = str(path).removeprefix(f"{self.root}{os.sep}")
        return (os.path.relpath(path, self.root) if os.path.isabs(inside) else inside).replace(
            os.sep, "/"
        )

    def entries(self, folder: str) -> list[Entry]:
        with os.scandir(folder) as listing:
            found = [(e.path, e.name, e.is_dir(), e.is_symlink()) for e in listing]
        rules = self._rules(folder)
        return [
            Entry(path, name, is_dir, is_link, _standing(rules, path, name, is_dir))
            for path, name, is_dir, is_link in sorted(found)
            if path not in self._database
        ]

    def walk(self, folder: str, wanted: Callable[[Entry], bool] = bool) -> Iterator[Entry]:
        """The wanted files below a folder, with the files and folders that are left out."""
        pending = [(folder, {os.path.realpath(folder)})]
        while pending:
            current, trail = pending.pop()
            for entry in filter(wanted, self.entries(current)):
                if entry.standing is Standing.IGNORED:
                    continue
                if entry.standing is Standing.LEFT_OUT and not self._may_hide_private(entry):
                    yield entry
                elif entry.is_link and not self.follows(entry.path):
                    continue
                elif not entry.is_dir:
                    yield entry
                elif (real := os.path.realpath(entry.path)) in trail:
                    self._refuse(entry.path, "leads to a folder that holds it")
                else:
                    pending.append((entry.path, trail | {real}))

    def standing(self, path: Path) -> Standing:
        return _standing(self._rules(str(path.parent)), str(path), path.name, path.is_dir())

    def hides(self, path: Path) -> bool:
        """Whether a file is there, but it or a folder above it is ignored."""
        steps = [step for step in (path, *path.parents) if self.root in step.parents]
        return path.exists() and not all(self.standing(step).counts for step in steps)

    def git_ignores(self, path: Path) -> bool:
        return bool(_matches(self._rules(str(path.parent)).git, str(path)))

    def brings_back(self, path: Path) -> bool:
        """Whether `.wowbitsignore` has a `!name` for the path, be it there or not."""
        return _matches(self._rules(str(path.parent)).ours, str(path)) is False

    def fault_of(self, path: str) -> str | None:
        """Why a link or a `source.path` may not be followed, if it may not."""
        target = Path(os.path.realpath(path))
        if not target.exists():
            return "leads nowhere"
        if not target.is_relative_to(self.top):
            return "leads out of the repository"
        if not self._is_shareable(target):
            return f"leads to {self.relative(target)}, which is ignored or never uploaded"
        return None

    def find(self, written: str, spot: Spot) -> Path | None:
        """What a YAML file names: beside that file, else in the root. If None, it is a problem."""
        bases = (spot.file.path.parent, self.root)
        paths = [Path(os.path.normpath(base / written)) for base in bases]
        path = next(filter(os.path.lexists, paths), None)
        if path is None:
            code, fault = "no-such-file", "is neither beside this file nor in the project's root"
        elif reason := self.fault_of(str(path)):
            code, fault = "forbidden-path", reason
        else:
            return path
        self.problems.append(Diagnostic(code, f'The path "{written}" {fault}.', spot.at()))
        return None

    def read(self, file: str) -> bytes:
        with open(file, "rb") as opened:
            return opened.read()

    def follows(self, link: str) -> bool:
        """Whether a link may be followed. If not, that is a problem."""
        if fault := self.fault_of(link):
            self._refuse(link, fault)
        return not fault

    def _is_shareable(self, target: Path) -> bool:
        below = self.root if target.is_relative_to(self.root) else self.top
        steps = [step for step in (target, *target.parents) if below in step.parents]
        return all(self.standing(step) is Standing.KEPT for step in steps)

    def _refuse(self, link: str, fault: str) -> None:
        message = f"This link {fault}. Remove it, or list it in .wowbitsignore."
        self.problems.append(Diagnostic("forbidden-path", message, Place(Path(link))))

    def _may_hide_private(self, entry: Entry) -> bool:
        rules = self._rules(os.path.dirname(entry.path)).ours
        negates = any(rule.include is False for _, spec in rules for rule in spec.patterns)
        return entry.is_dir and not entry.is_link and negates

    def _rules(self, folder: str) -> _Folder:
        """The rules in force in a folder: its own, and those of the folders above it."""
        if (known := self._folders.get(folder)) is None:
            if folder.startswith(os.path.join(self._ceiling, "")) and folder != self._ceiling:
                above = self._rules(os.path.dirname(folder))
            else:
                above = _Folder(_read_rules(folder, ".git/info/exclude"))
            ignored = above.git_ignored or bool(_matches(above.git, folder + os.sep))
            if ignored and folder == str(self.root):
                above, ignored = _Folder(), False  # the project is no part of that repository
            known = self._folders[folder] = _Folder(
                _read_rules(folder, ".gitignore") + above.git,
                _read_rules(folder, ".wowbitsignore") + above.ours,
                ignored,
            )
        return known


def repository_of(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def _standing(rules: _Folder, path: str, name: str, is_dir: bool) -> Standing:
    if _NEVER.fullmatch(name) or (is_dir and _is_environment(path)):
        return Standing.IGNORED
    path += os.sep * is_dir
    if ours := _matches(rules.ours, path):
        return Standing.IGNORED
    if name.lower().endswith(".zip") and not is_dir:
        return Standing.LEFT_OUT
    if rules.git_ignored or _matches(rules.git, path):
        return Standing.PRIVATE if ours is False else Standing.LEFT_OUT
    return Standing.KEPT


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))


def _matches(rules: _Rules, path: str) -> bool | None:
    """True if the nearest rule that matches ignores the path, False if it is a `!name`."""
    for folder, spec in rules:
        if (verdict := spec.check_file(path[len(folder) :]).include) is not None:
            return verdict
    return None


def _read_rules(folder: str, name: str) -> _Rules:
    file = os.path.join(folder, name)
    if not os.path.isfile(file):
        return ()
    from pathspec import GitIgnoreSpec

    lines = Path(file).read_text("utf-8-sig", "surrogateescape").splitlines()
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError, re.error):  # as in git, a malformed pattern matches nothing
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((os.path.join(folder, ""), GitIgnoreSpec(patterns)),) if patterns else ()
