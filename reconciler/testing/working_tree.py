"""Which files to load in order to test what lies at a path."""

from collections.abc import Iterable
from pathlib import Path

from reconciler.loading.discovery import STUDIO, SUFFIXES, Scope, find_scope, is_ours, yaml_files
from reconciler.loading.functions import TESTS
from reconciler.loading.git import repository_of
from reconciler.loading.tree import Tree
from reconciler.loading.yaml_source import YamlFile


def scope_around(path: Path | None) -> tuple[Scope, Path | None]:
    """What to load for a path, and the folder whose cases to run if that loads more.

    A function's folder is not enough to run it: the definition above holds its entry point,
    parameters and credentials.
    """
    if path and path.name == TESTS and path.is_file():
        path = path.parent
    if path is None or not path.is_dir():
        return find_scope(path), None
    folder = path.resolve()
    if folder.parent.name != "functions" and _has_definitions(folder, deep=True):
        return find_scope(folder), None
    top = repository_of(folder)
    for above in folder.parents if folder != top else ():
        is_root = above == top or (above / STUDIO).is_dir()
        if _has_definitions(above, deep=is_root or folder.is_relative_to(above / "functions")):
            return Scope(above), folder
        if above == top:
            break
    # Functions that no definition uses yet.
    functions = folder.parent if (folder / "main.py").exists() else folder
    if (functions / "functions").is_dir() and functions == folder:
        functions /= "functions"
    root = functions.parent if functions.name == "functions" else functions
    return Scope(root, files=(), functions=functions), folder


def _has_definitions(folder: Path, *, deep: bool) -> bool:
    paths: Iterable[Path] = yaml_files(Tree(folder)) if deep else folder.glob("*.y*ml")
    files = (YamlFile(p) for p in paths if p.suffix in SUFFIXES and p.name != TESTS and p.is_file())
    return any(is_ours(file, folder) for file in files)
