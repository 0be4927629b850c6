"""One walk over the files that a function's entry file leads to, judging each import."""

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
from reconciler.model.errors import Place
from reconciler.model.imports import (
    Use,
    calls,
    certain_uses,
    may_import,
    may_import_all,
    offered_names,
    starred_names,
)
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.wording import did_you_mean

_CODE = (".py", ".so", ".pyd")
_SHARE_IT = "List it under `shared` in the `kind: project`, and import it by its own name."
_WENI_METHODS = (".execute", ".process", ".get_template_variables")
_SETS_ANY_NAME = rb"setattr\((?!self\b|cls\b)|(?<!self)\.__dict__(\.update|\[)"

FindUses = Callable[[bytes], list[Use]]


class ImportFinding(NamedTuple):
    place: Place
    within: str  # it matters only if this `def` is called; "" if it always does
    fault: str = ""
    package: str = ""  # a module that only the function's environment can supply


class _Fault(NamedTuple):
    message: str
    lacks_name: bool = False  # unlike a module that is not there, this is wrong wherever it stands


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
        for path in (f"{module}/__init__.py".removeprefix("/"), f"{module}.py"):
            if path in self.files:
                return path
        return None


class _File(NamedTuple):
    shipped: _Shipped
    path: str
    within: str = ""  # of the import that led here


class Surveyed:
    """What the walks of one project have in common."""

    def __init__(
        self, tree: Tree, functions: Path, shared: Shared, contents: Mapping[str, bytes]
    ) -> None:
        self.tree, self.functions, self.contents = tree, str(functions), contents
        self.shared, self.shared_names = _Shipped(shared.files, shared.file), shared.roots.keys()
        self.folders = (str(functions), str(tree.root))
        self.offered = cache(lambda digest: offered_names(contents[digest]))
        self.calls = cache(lambda digest: calls(contents[digest]))
        self.in_shared: dict[tuple[_File, FindUses, frozenset[str]], list[ImportFinding]] = {}

    def folders_near(self, function: FunctionSource) -> list[str]:
        own = () if function.single else (function.directory, os.path.dirname(function.directory))
        return [f for f in (*own, *self.folders) if f.startswith(str(self.tree.top))]


class Walk:
    def __init__(self, project: Surveyed, function: FunctionSource, find_uses: FindUses) -> None:
        self.project, self.function, self.find_uses = project, function, find_uses
        self.own = _Shipped(function.files, function.file)
        listed = project.contents.get(function.files.get(REQUIREMENTS, ""), b"")
        self.required = _package_words(listed)

    def findings(self) -> Iterator[ImportFinding]:
        found = self._from(_File(self.own, self.function.entry_file))
        return (each for each in found if not each.within or each.within in self._called)

    @cached_property
    def _called(self) -> set[str]:
        """The names that the entry point and the modules' own code lead to."""
        files = [self.project.calls(digest) for digest in self._python_files()]
        methods = {name for file in files for name in file if "." in name}
        called: set[str] = set()
        new = {"", self.function.entry_name, *_WENI_METHODS}
        while new:
            called |= new
            new = {other for file in files for name in new for other in file.get(name, ())}
            new.update(method for method in methods if _is_reached(method, called))
            new -= called
        return called

    def _python_files(self) -> Iterator[str]:
        for shipped in (self.own, self.project.shared):
            yield from (digest for path, digest in shipped.files.items() if path.endswith(".py"))

    def _sources(self) -> Iterator[bytes]:
        return (self.project.contents[digest] for digest in self._python_files())

    def _from(self, first: _File) -> Iterator[ImportFinding]:
        reached, pending = {first}, [first]
        for file in pending:  # grows by the files that are imported
            if file.shipped is not first.shipped:
                yield from self._from_shared(file)
                continue
            found: list[_File] = []
            for use in self.find_uses(self.project.contents[file.shipped.files[file.path]]):
                use = use._replace(within=file.within) if file.within and not use.within else use
                if fault := self._follow(file, use, found):
                    within = file.within if fault.lacks_name else use.within
                    yield ImportFinding(_place(file, use), within, self._advised(fault, use))
                elif self.find_uses is certain_uses and self._is_package(use):
                    yield ImportFinding(_place(file, use), use.within, package=use.path[0])
            pending += [other for other in dict.fromkeys(found) if other not in reached]
            reached.update(found)

    def _from_shared(self, file: _File) -> list[ImportFinding]:
        known, key = self.project.in_shared, (file, self.find_uses, self.required)
        if key not in known:
            known[key] = list(self._from(file))
        return known[key]

    def _advised(self, fault: _Fault, use: Use) -> str:
        """Shared code that is imported by its place in the project needs other advice."""
        name = next((part for part in use.path if part in self.project.shared_names), None)
        if name is None or fault.lacks_name or (name == use.path[0] and not use.level):
            return fault.message
        return f"{name} is shared, so import it by that name alone, as in `import {name}`."

    def _is_package(self, use: Use) -> bool:
        name = use.path[0]
        if use.level or not use.is_import or name in sys.stdlib_module_names:
            return False
        is_own = not self.function.single and self._own_modules_named(name)
        return not is_own and name not in self.project.shared_names

    def _own_modules_named(self, name: str) -> int:
        return sum(posixpath.basename(module) == name for module in self.own.modules)

    def _follow(self, file: _File, use: Use, found: list[_File]) -> _Fault | None:
        """What is wrong with a use, if anything. The files that it imports are added to `found`."""
        if use.level:
            *folders, _ = file.path.split("/")
            if use.level > len(folders) + (file.shipped is self.own):
                message = f"This imports code from outside the folder that is shipped. {_SHARE_IT}"
                return _Fault(message) if use.is_import else None
            base = "/".join(folders[: len(folders) - use.level + 1])
            return self._descend(file.shipped, base, use, found)
        name = use.path[0]
        if name in sys.stdlib_module_names:
            return None
        if name in self.project.shared_names:
            has_code = name in self.project.shared.modules
            return self._descend(self.project.shared, "", use, found) if has_code else None
        if name.lower() in self.required:
            return None
        if file.shipped is self.own and not self.function.single:
            for base in (posixpath.dirname(self.function.entry_file), ""):
                if posixpath.join(base, name) in self.own.modules:
                    fault = self._descend(self.own, base, use, found)
                    return None if fault and self._may_mean_another(name) else fault
        return self._not_shipped(file, use) if use.is_import else None

    def _may_mean_another(self, name: str) -> bool:
        return self._own_modules_named(name) > 1 and any(b"sys.path" in s for s in self._sources())

    def _descend(
        self, shipped: _Shipped, module: str, use: Use, found: list[_File]
    ) -> _Fault | None:
        for position, part in enumerate(use.path):
            source, inner = shipped.source(module), posixpath.join(module, part)
            names = self.project.offered(shipped.files[source]) if source else frozenset()
            may_be_name = position >= use.modules
            if inner in shipped.modules:
                if use.is_import and (imported := shipped.source(inner)):
                    found.append(_File(shipped, imported, use.within))
                if may_be_name and (names is None or part in names):
                    return None
                is_read = may_be_name and not use.is_import
                if is_read and not self._may_be_imported(shipped, module, part):
                    dotted = inner.replace("/", ".")
                    return _Fault(f"Nothing imports {dotted}. Add `import {dotted}`.", True)
                module = inner
            elif part == "*":
                starred = (f"{module}/{name}" for name in self._starred(shipped, module))
                paths = filter(None, map(shipped.source, starred))
                found += [_File(shipped, path, use.within) for path in paths]
            elif names is None or part in names or part.startswith("__"):
                return None
            elif not use.is_import and not may_be_name:
                return None  # the import itself is what is wrong
            else:
                return self._lacks(shipped, module, part, names)
        return None

    def _may_be_imported(self, shipped: _Shipped, package: str, name: str) -> bool:
        if any(may_import(text, name) for text in self._sources()):
            return True
        return name in self._starred(shipped, package) and any(
            may_import_all(text, posixpath.basename(package)) for text in self._sources()
        )

    def _starred(self, shipped: _Shipped, package: str) -> list[str]:
        digest = shipped.files.get(posixpath.join(package, "__init__.py"))
        return starred_names(self.project.contents[digest]) if digest else []

    def _lacks(
        self, shipped: _Shipped, module: str, part: str, names: frozenset[str]
    ) -> _Fault | None:
        if any(
            path.startswith(f"{module}.") and path.endswith(_CODE[1:]) for path in shipped.files
        ):
            return None  # compiled code
        assigns = re.compile(rb"\.%s\b[ \t]*(=[^=]|:)|%s" % (part.encode(), _SETS_ANY_NAME))
        if any(map(assigns.search, self._sources())):
            return None  # another module may give it that name
        if source := shipped.source(module):
            where = self.project.tree.relative(shipped.file(source))
            message = f'{where} has no "{part}".{did_you_mean(part, names)}'
            return _Fault(message, lacks_name=not source.endswith("__init__.py"))
        return _Fault(
            f"No {posixpath.join(module, part)}.py is shipped with the function. Add it, see that "
            "no ignore file hides it, or if it lies in another folder, list it under `shared`."
        )

    def _not_shipped(self, file: _File, use: Use) -> _Fault | None:
        name, project = use.path[0], self.project
        if self._own_modules_named(name):
            return None  # a lone file's library of the same name, or a folder put on `sys.path`
        is_own = file.shipped is self.own
        for folder in project.folders_near(self.function) if is_own else project.folders:
            if path := _module_at(folder, use):
                if folder == project.functions and self._may_wrap_a_package(path, name):
                    return None
                where = project.tree.relative(path)
                if not project.tree.would_count(Path(path), os.path.isdir(path)):
                    return _Fault(f"This imports {where}, which is ignored, so it is not shipped.")
                return _Fault(
                    f"This imports {where}, which is not shipped with the function. {_SHARE_IT} "
                    "If a package is meant, add that to the requirements."
                )
        return None

    def _may_wrap_a_package(self, path: str, name: str) -> bool:
        """Whether this is another function, and a requirement could supply its name instead."""
        entry = Path(path, "main.py") if os.path.isdir(path) else Path(path)
        if self.required == _package_words(b"") or not entry.is_file():
            return False
        return b"def %s(" % name.encode() in entry.read_bytes()


def _is_reached(method: str, called: set[str]) -> bool:
    """`R.get` is, if the code that runs names the class `R` and reads `.get` from anything."""
    owner, _, name = method.partition(".")
    return f".{name}" in called and (owner in called or f".{owner}" in called)


def _place(file: _File, use: Use) -> Place:
    return Place(Path(file.shipped.file(file.path)), use.line, use.column)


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
