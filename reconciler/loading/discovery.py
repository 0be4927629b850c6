"""Finding the project, and the YAML files in it that are ours."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reconciler.loading.git import repository_of
from reconciler.loading.tree import Listed, Tree
from reconciler.loading.yaml_source import YamlFile
from reconciler.model.errors import Diagnostic, Place, WowbitsError

STUDIO = "agent_studio"
SUFFIXES = (".yaml", ".yml")
_DEFINITION_NAMES = ("agents.yaml", "agent_definition.yaml")
_NOT_SEARCHED = ("functions", "data", "agent_runner")
_PROJECT_KIND = re.compile(rb"""kind["']?\s*:\s*["']?(wowbits_)?project\b""", re.IGNORECASE)


@dataclass(frozen=True)
class Scope:
    """What a run reads: the whole of `root`, or only some files and functions in its name."""

    root: Path
    files: tuple[Path, ...] | None = None
    project_file: Path | None = None  # where a partial run finds its name and environments
    functions: Path | None = None  # a folder of which a partial run takes every function
    adds_missing_functions: bool = True  # those that its tools name and the database lacks
    database: Path | None = None  # the SQLite file in use, which is no part of any function

    @property
    def whole(self) -> bool:
        return self.files is None


def find_scope(path: Path | None) -> Scope:
    path = path or default_root()
    if path is None:
        raise WowbitsError(
            "No project is here: there is no ./project, agent_studio/ or definition file, and "
            "WOWBITS_ROOT_DIR is not set. Pass a PATH, or start one with `wowbits setup`.",
            code="no-project",
        )
    if path.is_dir():
        return Scope(_root_of(path.resolve()))
    if not path.is_file():
        raise WowbitsError(f"{path} does not exist.", code="no-such-path")
    file = path.parent.resolve() / path.name
    root, project_file = enclosing_project(file.parent)
    return Scope(root, (file,), project_file)


def default_root() -> Path | None:
    """`./project`, else this folder if it has definitions, else `WOWBITS_ROOT_DIR`."""
    here = Path.cwd()
    if (here / "project").is_dir():
        return here / "project"
    # Git is not asked, so that agents can run in a checkout that it refuses to read.
    if (here / STUDIO).is_dir() or _yaml_in(Tree(here, asks_git=False), _may_be_ours):
        return here
    return exported_root()


def exported_root() -> Path | None:
    named = os.environ.get("WOWBITS_ROOT_DIR")
    return Path(named).expanduser().resolve() if named else None


def workspace_root() -> Path | None:
    """The default root, for a command that reads no definition from it.

    A folder that merely holds a loose definition gives way to `WOWBITS_ROOT_DIR`, whose database
    is the one that is meant.
    """
    root, exported = default_root(), exported_root()
    if root and exported and root == Path.cwd():
        is_workspace = any((root / name).exists() for name in (STUDIO, "data/wowbits.db"))
        return root if is_workspace or project_file_in(root) else exported
    return root


def enclosing_project(folder: Path) -> tuple[Path, Path | None]:
    """The root that a folder lies in, and the file that holds its `kind: project`, if any."""
    top = repository_of(folder)
    for above in (folder, *folder.parents):
        if above.name == STUDIO:
            continue
        is_root = above.name == "project" or (above / STUDIO).is_dir()
        is_root |= (above / "functions").is_dir()
        file = project_file_in(above) if is_root else _yaml_in(Tree(above), _names_a_project)
        if file:
            return above, file
        if above == top:
            break
    return next((a.parent for a in (folder, *folder.parents) if a.name == STUDIO), folder), None


def project_file_in(root: Path) -> Path | None:
    return next(filter(_names_a_project, yaml_files(Tree(root))), None)


def yaml_files(tree: Tree) -> list[Path]:
    return list(map(Path, yaml_paths(tree)))


def yaml_paths(tree: Tree) -> list[str]:
    closed = {os.path.join(tree.root, name) for name in _NOT_SEARCHED}

    def wanted(entry: Listed) -> bool:
        is_open = entry.path not in closed and _may_hold_definitions(entry.name, entry.is_dir)
        return is_open and entry.standing.counts

    paths = []
    for entry in tree.walk(str(tree.root), wanted):
        if entry.is_file:
            paths.append(entry.path)
        else:  # opening a named pipe would wait for a writer
            message = "This is not a regular file. Remove it, or list it in .wowbitsignore."
            tree.problems.append(Diagnostic("irregular-file", message, Place(Path(entry.path))))
    return sorted(paths)


def is_searched(tree: Tree, path: Path, is_dir: bool = False) -> bool:
    """Whether the search for definitions reaches a path, which need not exist."""
    if tree.root not in path.parents:
        return False
    *folders, name = steps = path.relative_to(tree.root).parts
    return (
        steps[0] not in _NOT_SEARCHED
        and all(_may_hold_definitions(folder, True) for folder in folders)
        and _may_hold_definitions(name, is_dir)
        and tree.would_count(path, is_dir)
    )


def _may_hold_definitions(name: str, is_dir: bool) -> bool:
    is_hidden = name.startswith(".") or name == "node_modules"
    return not is_hidden and (is_dir or name.lower().endswith(SUFFIXES))


def is_ours(file: YamlFile, root: Path) -> bool:
    return (
        any(map(_is_definition, file.documents))
        or file.path.name in _DEFINITION_NAMES
        or STUDIO in file.path.parts[len(root.parts) :]
    )


def _is_definition(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    return "agents" in document or ("kind" in document and "apiVersion" not in document)


def kind_of(document: Any) -> str | None:
    """A document's kind in our spelling, or None if it has none."""
    kind = document.get("kind") if isinstance(document, dict) else None
    return kind.lower().removeprefix("wowbits_") if isinstance(kind, str) else None


def _may_be_ours(path: Path) -> bool:
    file = YamlFile(path)
    return bool(file.fault) or is_ours(file, path.parent)


def _names_a_project(path: Path) -> bool:
    # The search spares a partial run from parsing every file of the project.
    if not _PROJECT_KIND.search(path.read_bytes().replace(b"\0", b"")):
        return False
    file = YamlFile(path)
    documents = filter(_is_definition, file.documents)
    return bool(file.fault) or any(kind_of(document) == "project" for document in documents)


def _root_of(folder: Path) -> Path:
    return folder.parent if folder.name == STUDIO else folder


def _yaml_in(tree: Tree, wanted: Callable[[Path], bool]) -> Path | None:
    """The first wanted YAML file right in the root that is neither hidden nor ignored."""
    folder = tree.root
    names = sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else []
    files = (folder / name for name in names if _may_hold_definitions(name, False))
    return next((f for f in files if f.is_file() and wanted(f) and tree.standing(f).counts), None)
