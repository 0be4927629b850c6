"""The modules that are shipped with a project's functions, and what is known of their code."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from reconciler.loading.functions import FunctionSource
from reconciler.loading.shared import Shared
from reconciler.loading.tree import Tree
from reconciler.model.calls import calls
from reconciler.model.import_scan import words_of_imports
from reconciler.model.module_names import assignments, offered_names
from reconciler.model.probes import flags_of

COMPILED = (".so", ".pyd")


class Shipped:
    """A function's own files, or the shared ones. A module is a path without a suffix."""

    def __init__(self, files: Mapping[str, str], file: Callable[[str], str | Path]) -> None:
        self.files, self.file = files, file

    @cached_property
    def modules(self) -> set[str]:
        found: set[str] = set()
        code = (path for path in self.files if path.endswith((".py", *COMPILED)))
        for *folders, name in (path.split("/") for path in code):
            parts = [*folders, name.partition(".")[0]]
            found.update("/".join(parts[:end]) for end in range(1, len(parts) + 1))
        return found

    def source(self, module: str) -> str | None:
        for path in (f"{module}/__init__.py".removeprefix("/"), f"{module}.py"):
            if path in self.files:
                return path
        return None

    def is_compiled(self, module: str) -> bool:
        return any(path.startswith(f"{module}.") and path.endswith(COMPILED) for path in self.files)

    def count_named(self, name: str) -> int:
        """How many modules have this last name, in whichever folder."""
        return sum(module.rpartition("/")[2] == name for module in self.modules)

    def python_digests(self) -> Iterator[str]:
        return (digest for path, digest in self.files.items() if path.endswith(".py"))


class Surveyed:
    """What the functions of one project have in common. A file is asked each question once."""

    def __init__(
        self, tree: Tree, functions: Path, shared: Shared, contents: Mapping[str, bytes]
    ) -> None:
        self.tree, self.functions, self.contents = tree, str(functions), contents
        self.shared, self.shared_roots = Shipped(shared.files, shared.file), shared.roots
        self.shared_names = shared.roots.keys() & self.shared.modules  # those that hold code
        self.above = [str(f) for f in tree.root.parents if f.is_relative_to(tree.top)]
        self.folders = [str(functions), str(tree.root), *self.above]
        self.uses = cache(lambda digest, find_uses: find_uses(contents[digest]))
        self.offered = cache(lambda digest: offered_names(contents[digest]))
        self.assignments = cache(lambda digest: assignments(contents[digest]))
        self.import_words = cache(lambda digest: words_of_imports(contents[digest]))
        self.flags = cache(lambda digest: flags_of(contents[digest]))
        self.calls = cache(lambda digest, flags: calls(contents[digest], flags))

    def folders_near(self, function: FunctionSource) -> list[str]:
        """Where its author's Python may have found a module that is not shipped."""
        own = () if function.single else (function.directory, os.path.dirname(function.directory))
        return [f for f in (*own, *self.folders) if f.startswith(str(self.tree.top))]

    def names_of(self, shipped: Shipped, module: str) -> frozenset[str] | None:
        source = shipped.source(module)
        return self.offered(shipped.files[source]) if source else frozenset()
