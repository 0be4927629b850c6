"""Finding the project, and the YAML files in it that are ours."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reconciler.loading.tree import Entry, Tree, repository_of
from reconciler.loading.yaml_source import YamlFile
from reconciler.model.errors import WowbitsError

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
    files = map(YamlFile, _yaml_in(here))
    if (here / STUDIO).is_dir() or any(file.fault or is_ours(file, here) for file in files):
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
        file = project_file_in(above) if is_root else _project_file(_yaml_in(above))
        if file:
            return above, file
        if above == top:
            break
    return next((a.parent for a in (folder, *folder.parents) if a.name == STUDIO), folder), None


def project_file_in(root: Path) -> Path | None:
    return _project_file(yaml_files(Tree(root)))


def yaml_files(tree: Tree) -> list[Path]:
    closed = {os.path.join(tree.root, name) for name in _NOT_SEARCHED}

    def wanted(entry: Entry) -> bool:
        if entry.name.startswith(".") or entry.path in closed or entry.name == "node_modules":
            return False
        return entry.standing.counts and (entry.is_dir or entry.name.lower().endswith(SUFFIXES))

    return [Path(path) for path in sorted(e.path for e in tree.walk(str(tree.root), wanted))]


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


def _project_file(paths: Iterable[Path]) -> Path | None:
    return next(filter(_names_a_project, paths), None)


def _names_a_project(path: Path) -> bool:
    # The search spares a partial run from parsing every file of the project.
    if not _PROJECT_KIND.search(path.read_bytes().replace(b"\0", b"")):
        return False
    file = YamlFile(path)
    documents = filter(_is_definition, file.documents)
    return bool(file.fault) or any(kind_of(document) == "project" for document in documents)


def _root_of(folder: Path) -> Path:
    return folder.parent if folder.name == STUDIO else folder


def _yaml_in(folder: Path) -> Iterator[Path]:
    """The YAML files right in a folder, without those that are hidden or ignored."""
    if os.access(folder, os.R_OK):
        for entry in Tree(folder).entries(str(folder)):
            is_yaml = entry.name.lower().endswith(SUFFIXES) and not entry.name.startswith(".")
            if is_yaml and entry.standing.counts and os.path.isfile(entry.path):
                yield Path(entry.path)
