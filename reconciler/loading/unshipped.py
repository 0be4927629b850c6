"""Whether an import that no shipped module answers was meant for code of the project."""

import os
import posixpath
import re
import sys
import sysconfig
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.shipped import Surveyed
from reconciler.model.import_scan import imported_words
from reconciler.model.imports import Use
from reconciler.model.module_names import offered_names

SHARE_IT = "List it under `shared` in the `kind: project`, and import it by its own name."


class Required(NamedTuple):
    """The names under which a function's requirements may be imported, judging by their own."""

    is_empty: bool  # otherwise they may bring a package of any name with them
    likely: frozenset[str]  # `python-dotenv` gives dotenv, and `google-auth` gives google
    possible: frozenset[str]  # every word, since `apache-airflow` gives airflow


@lru_cache(maxsize=256)
def required_by(requirements: bytes) -> Required:
    text = requirements.decode(errors="replace").lower()
    likely, possible = {"weni"}, set()
    for name in re.findall(r"(?m)^[ \t]*(\w[\w.-]*)", text):
        words = re.split("[-_.]", name)
        telling = [word for word in words if word not in ("python", "py")]
        likely.update(("_".join(words), "_".join(telling), *telling[:1]))
        possible.update(words)
    likely |= {word.removeprefix("py") for word in likely}
    possible |= {word.removeprefix("py") for word in possible}
    is_empty = not re.search(r"(?m)^[ \t]*[^#\s]", text)
    return Required(is_empty, frozenset(likely), frozenset(likely | possible))


def left_behind(project: Surveyed, folders: list[str], use: Use, required: Required) -> str | None:
    """What to say if the import would find a module in one of the folders."""
    name = use.path[0]
    if (root := project.shared_roots.get(name)) and _module_at(str(root.parent), use):
        return _ignored(project, str(root))
    for folder in folders:
        if path := _module_at(folder, use):
            if folder == project.functions and not required.is_empty and _is_function(path):
                return None  # it may be named after the package that it wraps
            if folder in project.above:
                if not required.is_empty:  # the rest of a repository may have any names
                    continue
            elif not project.tree.would_count(Path(path), os.path.isdir(path)):
                return _ignored(project, path)
            return (
                f"This imports {project.tree.relative(path)}, which is not shipped with the "
                f"function. {SHARE_IT} If a package is meant, add that to the requirements."
            )
    return None


def outline_of(path: str) -> list[object]:
    """All that `left_behind` can see of a module, given its path without a suffix."""
    files = (file for pattern in ("*.py", "*/*.py") for file in Path(path).glob(pattern))
    inside = sorted(file.relative_to(path).as_posix() for file in files)
    return [inside, os.path.isfile(f"{path}.py"), _is_function(path), _is_function(f"{path}.py")]


def meant_for_sibling(project: Surveyed, file: str, use: Use, required: Required) -> str | None:
    """What to say if a shared file imports a module of its own folder by the last name alone."""
    name, shared = use.path[0], project.shared
    sibling = posixpath.join(posixpath.dirname(file), name)
    if "/" not in sibling or not (source := shared.source(sibling)):
        return None
    if source == file or name in imported_words(project.contents[shared.files[source]]):
        return None  # the sibling wraps the module that it is named after
    member = use.path[1] if use.path[1:] else ""
    offered = project.names_of(shared, sibling) or ()
    has_member = member in offered or f"{sibling}/{member}" in shared.modules
    if is_standard := name in sys.stdlib_module_names:
        is_meant = has_member and _standard_module_lacks(name, member)
    else:
        is_meant = use.is_import and required.is_empty
    if not is_meant:
        return None
    found = "Python's own module" if is_standard else "a package"
    package = posixpath.dirname(sibling).replace("/", ".")
    return (
        f"Here {name} means {found}, not {project.tree.relative(shared.file(source))}. "
        f"Import that as {package}.{name}, as in `from {package} import {name}`."
    )


def is_plainly_standard(use: Use) -> bool:
    """Whether Python has what is imported, here or on another platform, so it is not tried."""
    module, members = ".".join(use.path[: use.modules]), set(use.path[use.modules :]) - {"*"}
    if use.path[0] not in sys.stdlib_module_names:
        return False
    if module in sys.modules and members <= vars(sys.modules[module]).keys():
        return True
    if (not members and use.modules == 1) or find_spec(use.path[0]) is None:
        return True
    return _has(sysconfig.get_path("stdlib"), "/".join(use.path)) or any(
        member in (_standard_names(module) or ()) for member in members
    )


def _standard_module_lacks(module: str, member: str) -> bool:
    """If in doubt, it has the member."""
    names = _standard_names(module)
    path = os.path.join(sysconfig.get_path("stdlib"), module)
    return names is not None and member not in names and not _has(path, member)


@cache
def _standard_names(module: str) -> frozenset[str] | None:
    """Its source is read, since importing it could do anything."""
    path = os.path.join(sysconfig.get_path("stdlib"), *module.split("."))
    file = Path(path, "__init__.py") if os.path.isdir(path) else Path(f"{path}.py")
    return offered_names(file.read_bytes()) if file.is_file() else None


def _ignored(project: Surveyed, path: str) -> str:
    return f"This imports {project.tree.relative(path)}, which is ignored, so it is not shipped."


def _module_at(folder: str, use: Use) -> str | None:
    """The file or the package in a folder that the import would find."""
    path = os.path.join(folder, use.path[0])
    if os.path.isfile(f"{path}.py"):
        return f"{path}.py"
    has_code = _has(path, use.path[1]) if use.path[1:] else any(Path(path).glob("*.py"))
    return path if has_code or _has(path, "__init__") else None


def _has(package: str, module: str) -> bool:
    path = os.path.join(package, module)
    return os.path.isfile(f"{path}.py") or any(Path(path).glob("*.py"))


def _is_function(path: str) -> bool:
    entry = Path(path, "main.py") if os.path.isdir(path) else Path(path)
    return entry.is_file() and b"def %s(" % Path(path).stem.encode() in entry.read_bytes()
