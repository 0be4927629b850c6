"""Follows the imports of the project's own code from a function's entry file.

Only what is sure to fail is reported. `wowbits test` looks for the packages that are imported.
"""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from reconciler.loading.functions import FunctionSource
from reconciler.loading.import_walk import Surveyed, Walk
from reconciler.loading.shared import Shared
from reconciler.loading.tree import Tree
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.imports import certain_uses, imported_words, possible_uses
from reconciler.model.kinds.function import REQUIREMENTS


class Imports:
    def __init__(
        self, tree: Tree, functions: Path, shared: Shared, contents: Mapping[str, bytes]
    ) -> None:
        self.shared_names = shared.roots.keys()
        self._project = Surveyed(tree, functions, shared, contents)
        self._names_in = cache(_module_names)
        self._words_in = cache(lambda digest: imported_words(contents[digest]))
        self._in_shared = self._words(shared.files)

    def nearby(self, function: FunctionSource) -> list[str]:
        """The project's modules that the function may be importing, of those that are not shared.

        The verdict on a function holds for as long as its files and this list stay the same.
        """
        words = (self._words(function.files) | self._in_shared) - self.shared_names
        folders = self._project.folders_near(function) if words else ()
        return sorted({word for folder in folders for word in words & self._names_in(folder)})

    def faults(self, function: FunctionSource) -> list[Diagnostic]:
        is_alone = len(function.files) - (REQUIREMENTS in function.files) == 1
        words = self._words(function.files)
        if is_alone and "." not in words and words.isdisjoint(self.shared_names):
            if not self.nearby(function):
                return []
        # Parsing whole files is slow, so that is done only to confirm a suspicion.
        if not any(
            found.fault for found in Walk(self._project, function, possible_uses).findings()
        ):
            return []
        findings = Walk(self._project, function, certain_uses).findings()
        return [
            *dict.fromkeys(Diagnostic("bad-import", f.fault, f.place) for f in findings if f.fault)
        ]

    def packages(self, function: FunctionSource) -> dict[str, Place]:
        """The modules that it needs from its environment, each with a place that imports it."""
        findings = Walk(self._project, function, certain_uses).findings()
        return {found.package: found.place for found in findings if found.package}

    def _words(self, files: Mapping[str, str]) -> set[str]:
        python = (digest for path, digest in files.items() if path.endswith(".py"))
        return {word for d in python for word in self._words_in(d)} - sys.stdlib_module_names


def _module_names(folder: str) -> set[str]:
    return {n.removesuffix(".py") for n in (os.listdir(folder) if os.path.isdir(folder) else ())}
