"""Follows the imports of the project's own code from a function's entry file.

Only what is sure to fail is reported. Anything else is left to `wowbits test`, which imports it.
"""

import os
import posixpath
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.functions import FunctionSource
from reconciler.loading.shared import Shared
from reconciler.loading.tree import Tree
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.imports import Use, certain_uses, imported_words, offered_names, possible_uses
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.wording import did_you_mean

_CODE = (".py", ".so", ".pyd")
_SHARE_IT = "List it under `shared` in the `kind: project`, and import it by its own name."

FindUses = Callable[[bytes], list[Use]]


class _Shipped:
    """A function's own files, or the shared ones. A module is a path without a suffix."""

    def __init__(self, files: Mapping[str, str], file: Callable[[str], str | Path]) -> None:
        self.files, self.file = files, file

    @cached_property
    def modules(self) -> set[str]:
        found: set[str] = set()
        for *folders, name in (path.split("/") for path in self.files if path.endswith(_CODE)):
            parts = [*folders, name.partition(".")[0]]
            found.update("/".join(parts[:end]) for end in range(1, len(parts) + 1))
        return found

    def source(self, module: str) -> str | None:
        candidates = (posixpath.join(module, "__init__.py"), f"{module}.py")
        return next((path for path in candidates if path in self.files), None)


class _File(NamedTuple):
    shipped: _Shipped
    path: str


class Imports:
    def __init__(
        self, tree: Tree, functions: Path, shared: Shared, contents: Mapping[str, bytes]
    ) -> None:
        self.tree, self.contents = tree, contents
        self.shared = _Shipped(shared.files, shared.file)
        self.shared_names = shared.roots.keys()
        self.folders = (str(functions), str(tree.root))
        self.offered = cache(lambda digest: offered_names(contents[digest]))
        self.shared_faults: dict[tuple[str, FindUses, frozenset[str]], list[Diagnostic]] = {}
        self._names_in = cache(_module_names)
        self._in_shared = self._words(shared.files)

    def nearby(self, function: FunctionSource) -> list[str]:
        """The project's modules that the function may be importing, of those that are not shared.

        The verdict on a function holds for as long as its files and this list stay the same.
        """
        words = (self._words(function.files) | self._in_shared) - self.shared_names
        folders = self.folders_near(function) if words else ()
        return sorted({word for folder in folders for word in words & self._names_in(folder)})

    def faults(self, function: FunctionSource) -> list[Diagnostic]:
        is_alone = len(function.files) - (REQUIREMENTS in function.files) == 1
        words = self._words(function.files)
        if is_alone and "." not in words and words.isdisjoint(self.shared_names):
            if not self.nearby(function):
                return []
        # Parsing whole files is slow, so that is done only to confirm a suspicion.
        suspected = _Walk(self, function, possible_uses).faults()
        return _Walk(self, function, certain_uses).faults() if suspected else []

    def folders_near(self, function: FunctionSource) -> list[str]:
        own = () if function.single else (function.directory, os.path.dirname(function.directory))
        return [f for f in (*own, *self.folders) if f.startswith(str(self.tree.top))]

    def _words(self, files: Mapping[str, str]) -> set[str]:
        sources = (self.contents[digest] for path, digest in files.items() if path.endswith(".py"))
        return {word for s in sources for word in imported_words(s)} - sys.stdlib_module_names


class _Walk:
    """One walk over the files that a function's entry file leads to."""

    def __init__(self, imports: Imports, function: FunctionSource, find_uses: FindUses) -> None:
        self.imports, self.function, self.find_uses = imports, function, find_uses
        self.own = _Shipped(function.files, function.file)
        listed = imports.contents.get(function.files.get(REQUIREMENTS, ""), b"")
        self.required = _package_words(listed)

    def faults(self) -> list[Diagnostic]:
        return list(dict.fromkeys(self._from(_File(self.own, self.function.entry_file))))

    def _from(self, first: _File) -> Iterator[Diagnostic]:
        reached, pending = {first}, [first]
        for file in pending:  # grows by the files that are imported
            if file.shipped is not first.shipped:
                yield from self._from_shared(file)
                continue
            found: list[_File] = []
            for use in self.find_uses(self.imports.contents[file.shipped.files[file.path]]):
                if fault := self._follow(file, use, found):
                    place = Place(Path(file.shipped.file(file.path)), use.line, use.column)
                    yield Diagnostic("bad-import", fault, place)
            pending += [other for other in dict.fromkeys(found) if other not in reached]
            reached.update(found)

    def _from_shared(self, file: _File) -> list[Diagnostic]:
        known, key = self.imports.shared_faults, (file.path, self.find_uses, self.required)
        if key not in known:
            known[key] = list(self._from(file))
        return known[key]

    def _follow(self, file: _File, use: Use, found: list[_File]) -> str | None:
        """What is wrong with a use, if anything. The files that it imports are added to `found`."""
        if use.level:
            *folders, _ = file.path.split("/")
            if use.level > len(folders) + (file.shipped is self.own):
                message = f"This imports code from outside the folder that is shipped. {_SHARE_IT}"
                return message if use.is_import else None
            base = "/".join(folders[: len(folders) - use.level + 1])
            return self._descend(file.shipped, base, use, found)
        name = use.path[0]
        if name in sys.stdlib_module_names:
            return None
        if name in self.imports.shared_names:
            has_code = name in self.imports.shared.modules
            return self._descend(self.imports.shared, "", use, found) if has_code else None
        if name.lower() in self.required:
            return None
        if file.shipped is self.own and not self.function.single:
            for base in (posixpath.dirname(self.function.entry_file), ""):
                if posixpath.join(base, name) in self.own.modules:
                    return self._descend(self.own, base, use, found)
        return self._not_shipped(file, use) if use.is_import else None

    def _descend(self, shipped: _Shipped, module: str, use: Use, found: list[_File]) -> str | None:
        for position, part in enumerate(use.path):
            source, inner = shipped.source(module), posixpath.join(module, part)
            names = self.imports.offered(shipped.files[source]) if source else frozenset()
            may_be_name = position >= use.modules
            if inner in shipped.modules:
                if use.is_import and (imported := shipped.source(inner)):
                    found.append(_File(shipped, imported))
                if may_be_name and (names is None or part in names):
                    return None
                module = inner
            elif names is None or part in (*names, "*") or part.startswith("__"):
                return None
            elif not use.is_import and not may_be_name:
                return None  # the import itself is what is wrong
            else:
                return self._lacks(shipped, module, part, names)
        return None

    def _lacks(
        self, shipped: _Shipped, module: str, part: str, names: frozenset[str]
    ) -> str | None:
        if any(
            path.startswith(f"{module}.") and path.endswith(_CODE[1:]) for path in shipped.files
        ):
            return None  # compiled code
        assigns = re.compile(rb"\.%s\b[ \t]*(=[^=]|:)|setattr\(" % part.encode())
        files = (*self.own.files.items(), *self.imports.shared.files.items())
        if any(p.endswith(".py") and assigns.search(self.imports.contents[d]) for p, d in files):
            return None  # another module may give it that name
        if source := shipped.source(module):
            where = self.imports.tree.relative(shipped.file(source))
            return f'{where} has no "{part}".{did_you_mean(part, names)}'
        return (
            f"No {posixpath.join(module, part)}.py is shipped with the function. Add it, see that "
            "no ignore file hides it, or if it lies in another folder, list it under `shared`."
        )

    def _not_shipped(self, file: _File, use: Use) -> str | None:
        name = use.path[0]
        if any(posixpath.basename(module) == name for module in self.own.modules):
            return None  # a lone file's library of the same name, or a folder put on `sys.path`
        is_own = file.shipped is self.own
        for folder in self.imports.folders_near(self.function) if is_own else self.imports.folders:
            if path := _module_at(folder, use):
                where = self.imports.tree.relative(path)
                if not self.imports.tree.would_count(Path(path), os.path.isdir(path)):
                    return f"This imports {where}, which is ignored, so it is not shipped."
                return (
                    f"This imports {where}, which is not shipped with the function. {_SHARE_IT} "
                    f"If a package is meant, add {name} to the requirements."
                )
        return None


def _module_names(folder: str) -> set[str]:
    return {n.removesuffix(".py") for n in (os.listdir(folder) if os.path.isdir(folder) else ())}


def _module_at(folder: str, use: Use) -> str | None:
    """The file or the package in a folder that the import would find."""
    path = os.path.join(folder, use.path[0])
    if os.path.isfile(f"{path}.py"):
        return f"{path}.py"
    inner = os.path.join(path, *use.path[1:2])
    is_package = os.path.isfile(os.path.join(path, "__init__.py")) or os.path.isfile(f"{inner}.py")
    return path if is_package or any(Path(inner).glob("*.py")) else None


def _package_words(requirements: bytes) -> frozenset[str]:
    """The names under which the required packages are likely to be imported."""
    names = re.findall(r"(?m)^[ \t]*(\w[\w.-]*)", requirements.decode(errors="replace").lower())
    words = {word for name in names for word in (*re.split("[-_.]", name), name.replace("-", "_"))}
    return frozenset({*words, *(word.removeprefix("py") for word in words), "weni"})
