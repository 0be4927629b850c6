"""Follows the imports of the project's own code from a function's entry file.

Only what is sure to fail is reported. `wowbits test` tries the imports of packages.
"""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.functions import FunctionSource
from reconciler.loading.import_walk import FindUses, SharedFindings, Walk, flags_among
from reconciler.loading.shared import Shared
from reconciler.loading.shipped import Shipped, Surveyed
from reconciler.loading.tree import Tree
from reconciler.loading.unshipped import outline_of
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.import_scan import imported_words, possible_uses
from reconciler.model.imports import ExpectedUses, Use, certain_uses
from reconciler.model.kinds.function import REQUIREMENTS


class LateImport(NamedTuple):
    """An import that runs in a call, and not yet when the function is loaded."""

    use: Use
    place: Place
    fault: str  # empty if only the function's environment can tell
    advice: str  # for when that environment lacks it, if code of the project may be meant
    importer: str  # the file that has the import, if that is of a module that is shipped


class Imports:
    def __init__(
        self, tree: Tree, functions: Path, shared: Shared, contents: Mapping[str, bytes]
    ) -> None:
        self._project = Surveyed(tree, functions, shared, contents)
        self._names_in, self._outline_of = cache(_module_names), cache(outline_of)
        self._words_in = cache(lambda digest: imported_words(contents[digest]))
        self._words_in_shared = self._words(shared.files)
        self._in_shared: SharedFindings = {}

    def nearby(self, function: FunctionSource) -> dict[str, object]:
        """The project's modules that the function may be importing, of those that are not shared.

        The verdict on a function holds for as long as these and the shipped files stay the same.
        """
        project = self._project
        words = (self._words(function.files) | self._words_in_shared) - project.shared_names
        if not function.single:  # its own module comes first, whatever else has that name
            words = {word for word in words if f"{word}.py" not in function.files}
        if not words:
            return {}
        folders = project.folders_near(function)
        paths = {os.path.join(f, word) for f in folders for word in words & self._names_in(f)}
        paths.update(str(root) for name, root in project.shared_roots.items() if name in words)
        return {project.tree.relative(path): self._outline_of(path) for path in sorted(paths)}

    def faults(self, function: FunctionSource) -> list[Diagnostic]:
        is_alone = len(function.files) - (REQUIREMENTS in function.files) == 1
        words = self._words(function.files)
        if is_alone and "." not in words and words.isdisjoint(self._project.shared_names):
            if not self.nearby(function):
                return []
        # Parsing whole files is slow, so that is done only to confirm a suspicion.
        if not any(self._walk(function, possible_uses).findings()):
            return []
        findings = self._walk(function, certain_uses).findings()
        return [
            *dict.fromkeys(Diagnostic("bad-import", f.fault.message, f.place) for f in findings)
        ]

    def late(self, function: FunctionSource) -> list[LateImport]:
        """What a call imports, with one place for each."""
        flags = flags_among(self._project, Shipped(function.files, function.file))
        found = {}
        for place, use, within, fault in self._walk(function, ExpectedUses(flags)).findings():
            if within and not fault.lacks_name:
                late = LateImport(use, place, fault.message, fault.advice, fault.importer)
                found[use.path, use.modules, use.after, use.level and fault.importer] = late
        return sorted(found.values(), key=lambda late: (late.place.file, late.place.line))

    def _walk(self, function: FunctionSource, find_uses: FindUses) -> Walk:
        return Walk(self._project, function, find_uses, self._in_shared)

    def _words(self, files: Mapping[str, str]) -> set[str]:
        python = (digest for path, digest in files.items() if path.endswith(".py"))
        return {word for d in python for word in self._words_in(d)} - sys.stdlib_module_names


def _module_names(folder: str) -> set[str]:
    return {n.removesuffix(".py") for n in (os.listdir(folder) if os.path.isdir(folder) else ())}
