"""Which files of a working tree count: ignore rules, and links that must stay inside."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.git import LocalRepository, repository_of
from reconciler.loading.ignore_files import (
    Rules,
    git_matches,
    has_negation,
    matches,
    read_rules,
    sparing,
)
from reconciler.loading.text import stand_in
from reconciler.loading.yaml_source import Spot
from reconciler.model.errors import Diagnostic, Place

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


class Listed(NamedTuple):
    """A file or a folder, as the folder above lists it."""

    path: str
    name: str
    is_dir: bool
    is_link: bool
    standing: Standing
    is_file: bool = True  # a regular one, or a link to one


class _Folder(NamedTuple):
    """The rules in force in a folder: its own, and those of the folders above it."""

    real: str = ""  # its path without links, which is the one that Git knows
    repository: LocalRepository | None = None
    git: Rules = ()  # only where there is no repository to ask
    ours: Rules = ()
    git_ignored: bool = False

    def git_ignores(self, path: str, name: str) -> bool:
        if self.git_ignored or self.repository is None:
            return self.git_ignored or git_matches(self.git, path)
        return self.repository.ignores(os.path.join(self.real, name))


class Tree:
    def __init__(self, root: Path, database: Path | None = None, *, asks_git: bool = True) -> None:
        self.root = root
        self.problems: list[Diagnostic] = []
        self.followed: set[str] = set()  # where links and the paths in YAML files have led
        self.has_read_uncommitted = False
        repository = repository_of(root)
        self.top = repository or (Path.cwd() if root.is_relative_to(Path.cwd()) else root)
        # An unpacked archive has no .git, and its rules must not depend on the current folder.
        self._ceiling = str(repository or root.anchor)
        self._asks_git = bool(asks_git and repository and shutil.which("git"))
        self._database = {f"{database}{suffix}" for suffix in ("", "-journal") if database}
        self._folders: dict[str, _Folder] = {}

    def relative(self, path: Path | str) -> str:
        """The path as it is stored: from the root, with forward slashes."""
        inside = str(path).removeprefix(f"{self.root}{os.sep}")
        return (os.path.relpath(path, self.root) if os.path.isabs(inside) else inside).replace(
            os.sep, "/"
        )

    def entries(self, folder: str) -> list[Listed]:
        with os.scandir(folder) as listing:
            found = [  # `is_dir` fails on a link that leads to itself
                (e.path, e.name, os.path.isdir(e), True, os.path.isfile(e))
                if e.is_symlink()
                else (e.path, e.name, e.is_dir(), False, e.is_file())
                for e in listing
            ]
        rules = self._rules(folder)
        return [
            Listed(path, name, is_dir, is_link, _standing(rules, path, name, is_dir), is_file)
            for path, name, is_dir, is_link, is_file in sorted(found)
            if path not in self._database
        ]

    def walk(self, folder: str, wanted: Callable[[Listed], bool] = bool) -> Iterator[Listed]:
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

    def standing(self, path: Path, is_dir: bool | None = None) -> Standing:
        is_dir = path.is_dir() if is_dir is None else is_dir
        return _standing(self._rules(str(path.parent)), str(path), path.name, is_dir)

    def would_count(self, path: Path, is_dir: bool) -> bool:
        """Whether neither a path, which need not exist, nor a folder above it is ignored."""
        above = (self.standing(step, True) for step in self._steps(path)[1:])
        return self.standing(path, is_dir).counts and Standing.IGNORED not in above

    def hides(self, path: Path) -> bool:
        """Whether a file is there, but it or a folder above it is ignored."""
        steps = [step for step in (path, *path.parents) if self.root in step.parents]
        return path.exists() and not all(self.standing(step).counts for step in steps)

    def git_ignores(self, path: Path) -> bool:
        """Whether Git would leave a file out, be it there or not."""
        rules = self._rules(str(path.parent))
        if rules.repository:
            return rules.repository.would_ignore(str(path))
        return rules.git_ignores(str(path), path.name)

    def brings_back(self, path: Path) -> bool:
        """Whether `.wowbitsignore` has a `!name` for the path, be it there or not."""
        return matches(self._rules(str(path.parent)).ours, str(path)) is False

    def fault_of(self, path: str) -> str | None:
        """Why a link or a `source.path` may not be followed, if it may not."""
        target = Path(os.path.realpath(path))
        if target.is_relative_to(self.top):
            self._follow(Path(path), target)
        if not target.exists():
            return "leads nowhere"
        if not target.is_relative_to(self.top):
            return "leads out of the repository"
        if any(self.standing(step) is not Standing.KEPT for step in self._steps(target)):
            return f"leads to {self.relative(target)}, which is ignored or never uploaded"
        return None

    def find(self, written: str, spot: Spot) -> Path | None:
        """What a YAML file names: beside that file, else in the root. If None, it is a problem."""
        bases = (spot.file.path.parent, self.root)
        paths = [Path(os.path.normpath(base / written)) for base in bases]
        path = next(filter(os.path.lexists, paths), None)
        for absent in paths[: paths.index(path) if path else None]:  # the commit may have it
            if absent.is_relative_to(self.top):
                self._follow(absent, absent)
        if path is None:
            code, fault = "no-such-file", "is neither beside this file nor in the project's root"
        elif reason := self.fault_of(str(path)):
            code, fault = "forbidden-path", reason
        else:
            return path
        self.problems.append(Diagnostic(code, f'The path "{written}" {fault}.', spot.at()))
        return None

    def read(self, file: str) -> bytes:
        """The contents of a file that is deployed, free of what the checkout did to them."""
        with open(file, "rb", buffering=0) as opened:
            content = opened.read()
        if problem := stand_in(content, file):
            self.problems.append(problem)
        if not self._asks_git:
            return content
        self.note_read(file)
        repository, real = self._in_git(os.path.realpath(file) if os.path.islink(file) else file)
        return repository.as_committed(real, content) if repository else content

    def note_read(self, file: str) -> None:
        """Note whether the commit holds a file that bears on the plan.

        A private file is never in a commit, and makes no checkout dirty.
        """
        if not self._asks_git or self.has_read_uncommitted:
            return
        for path in (file, os.path.realpath(file)) if os.path.islink(file) else (file,):
            repository, real = self._in_git(path)
            if not (repository and repository.is_committed(real)):
                self.has_read_uncommitted |= self.standing(Path(path)) is not Standing.PRIVATE

    def rule_files(self) -> list[str]:
        """The `.wowbitsignore` files that have been read."""
        folders = {folder for rules in self._folders.values() for folder, _ in rules.ours}
        return [os.path.join(folder, ".wowbitsignore") for folder in folders]

    def repositories(self) -> list[LocalRepository]:
        """Those that Git has been asked about: the project's, and any that are nested in it."""
        found = dict.fromkeys(rules.repository for rules in self._folders.values())
        return [repository for repository in found if repository and repository.was_asked]

    def follows(self, link: str) -> bool:
        """Whether a link may be followed. If not, that is a problem."""
        if fault := self.fault_of(link):
            self._refuse(link, fault)
        return not fault

    def _follow(self, path: Path, target: Path) -> None:
        self.followed.add(str(target))
        if repository := self._rules(str(target.parent)).repository:
            repository.ask()
        for step in (path, *path.parents) if path != target else ():
            if step.is_symlink() and step.is_relative_to(self.top):
                repository, real = self._in_git(str(step))
                self.has_read_uncommitted |= bool(repository and not repository.is_committed(real))

    def _in_git(self, path: str) -> tuple[LocalRepository | None, str]:
        folder, name = os.path.split(path)
        rules = self._rules(folder)
        return rules.repository, os.path.join(rules.real, name)

    def _steps(self, path: Path) -> list[Path]:
        """The path and the folders above it, below the root or else the top."""
        below = self.root if path.is_relative_to(self.root) else self.top
        return [step for step in (path, *path.parents) if below in step.parents]

    def _refuse(self, link: str, fault: str) -> None:
        message = f"This link {fault}. Remove it, or list it in .wowbitsignore."
        self.problems.append(Diagnostic("forbidden-path", message, Place(Path(link))))

    def _may_hide_private(self, entry: Listed) -> bool:
        rules = self._rules(os.path.dirname(entry.path)).ours
        return entry.is_dir and not entry.is_link and has_negation(rules)

    def _rules(self, folder: str) -> _Folder:
        if (known := self._folders.get(folder)) is None:
            is_inside = folder.startswith(os.path.join(self._ceiling, ""))
            has_above = is_inside and folder != self._ceiling
            above = self._rules(os.path.dirname(folder)) if has_above else _Folder()
            known = self._entered(folder, above)
            if known.git_ignored and folder == str(self.root):
                known = self._apart(above)
            ours = read_rules(folder, ".wowbitsignore")
            if folder == self._ceiling and not known.repository:
                known = known._replace(git=read_rules(folder, ".git/info/exclude"))
            known = self._folders[folder] = known._replace(
                git=() if known.repository else read_rules(folder, ".gitignore") + known.git,
                ours=ours + known.ours,
            )
        return known

    def _apart(self, above: _Folder) -> _Folder:
        """A root that Git ignores is no part of the repository, but rules such as `*.pem` hold."""
        folders = [str(f) for f in self.root.parents if f.is_relative_to(self._ceiling)]
        rules = tuple(rule for folder in folders for rule in read_rules(folder, ".gitignore"))
        root = os.path.join(self.root, "")
        return _Folder(str(self.root), None, sparing(rules, root), sparing(above.ours, root))

    def _entered(self, folder: str, above: _Folder) -> _Folder:
        """What a folder takes over from the one above it."""
        real, repository = os.path.realpath(folder), above.repository
        if self._asks_git and real != folder and real.startswith(self._ceiling + os.sep):
            return self._rules(real)._replace(ours=above.ours)
        if self._asks_git and folder == str(self.root):
            # Git is asked about the rest of the repository only if the project reaches into it.
            own = LocalRepository(self._ceiling, folder)
            ignored = any(own.ignores(str(step)) for step in (self.root, *self.root.parents))
            return _Folder(real, own, (), above.ours, ignored)
        if self._asks_git and folder == self._ceiling:
            return _Folder(real, LocalRepository(folder, folder))
        if repository and self.root.is_relative_to(folder):
            return above._replace(real=real)
        ignored = above.git_ignores(folder + os.sep, os.path.basename(folder))
        if repository and not ignored and repository.is_nested(real):
            repository = repository.nested_at(real)
        return _Folder(real, repository, above.git, above.ours, ignored)


def _standing(rules: _Folder, path: str, name: str, is_dir: bool) -> Standing:
    if _NEVER.fullmatch(name) or (is_dir and _is_environment(path)):
        return Standing.IGNORED
    path += os.sep * is_dir
    if ours := matches(rules.ours, path):
        return Standing.IGNORED
    if name.lower().endswith(".zip") and not is_dir:
        return Standing.LEFT_OUT
    if rules.git_ignores(path, name):
        return Standing.PRIVATE if ours is False else Standing.LEFT_OUT
    return Standing.KEPT


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))
