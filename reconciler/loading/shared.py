"""The project's `shared` code, which is shipped with every function."""

import keyword
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.loading.definitions import Header
from reconciler.loading.functions import FunctionReader
from reconciler.loading.tree import Listed, Standing
from reconciler.model.errors import Diagnostic, Place


@dataclass
class Shared:
    roots: dict[str, Path] = field(default_factory=dict)  # each folder or file, by its import name
    files: dict[str, str] = field(default_factory=dict)  # digests, by paths such as lib/http.py
    left_out: list[str] = field(default_factory=list)
    has_errors: bool = False  # if so, imports are not followed, as they would only repeat those

    def file(self, path: str) -> Path:
        name, _, inside = path.partition("/")
        return self.roots[name.removesuffix(".py")] / inside


def read_shared(header: Header, reader: FunctionReader) -> Shared:
    shared, known = Shared(), len(reader.problems)
    for written, spot in header.shared_paths:
        if path := reader.tree.find(written, spot):
            if fault := _name_fault(path, shared, reader.tree.root):
                message = f'The shared path "{written}" {fault}.'
                reader.problems.append(Diagnostic("bad-shared", message, spot.at()))
            else:
                shared.roots[path.name.removesuffix(".py")] = path
                _add_files(shared, path, reader)
    shared.has_errors = len(reader.problems) > known or len(shared.roots) < len(header.shared)
    return shared


def _name_fault(path: Path, shared: Shared, root: Path) -> str | None:
    name = path.name if path.is_dir() else path.stem
    if root.is_relative_to(path.resolve()):
        return "holds the whole project. List the folders or files in it that functions import"
    if not path.is_dir() and path.suffix != ".py":
        return "is neither a folder nor a .py file"
    if not name.isidentifier() or keyword.iskeyword(name):
        return f"cannot be imported, as `import {name}` is not Python. Rename it"
    if name in sys.stdlib_module_names:
        return f"would hide Python's own module {name}. Rename it"
    if name in ("wowbits_worker", "wowbits_function"):
        return "has the name of a module that wowbits runs functions with. Rename it"
    if name in shared.roots:
        return f"is the second one that would be imported as {name}. Rename or remove one"
    return None


def _add_files(shared: Shared, root: Path, reader: FunctionReader) -> None:
    alone = Listed(str(root), root.name, False, root.is_symlink(), Standing.KEPT)
    found = reader.tree.walk(str(root)) if root.is_dir() else [alone]
    entries, left_out = reader.within_limits(found, os.path.dirname(root))
    shared.left_out += left_out
    for path, entry in (entries or {}).items():
        if entry.standing is Standing.PRIVATE:
            message = (
                "A git-ignored file cannot be shared, as every function would get it. Move it to "
                "the function that needs it."
            )
            reader.problems.append(Diagnostic("bad-shared", message, Place(Path(entry.path))))
        elif digest := reader.digest(entry.path):
            shared.files[path] = digest
