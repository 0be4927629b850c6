"""One walk over the files that a function's entry file leads to, judging each import."""

import posixpath
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from reconciler.loading.functions import FunctionSource
from reconciler.loading.import_reach import Reach, part_of
from reconciler.loading.shipped import Shipped, Surveyed
from reconciler.loading.unshipped import (
    SHARE_IT,
    Required,
    is_plainly_standard,
    left_behind,
    meant_for_sibling,
    required_by,
)
from reconciler.model.calls import Way
from reconciler.model.errors import Place
from reconciler.model.import_scan import may_import_all, starred_names
from reconciler.model.imports import SOMETIMES, ExpectedUses, Use
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.model.module_names import may_be_given
from reconciler.model.probes import Flags
from reconciler.model.wording import did_you_mean

FindUses = Callable[[bytes], list[Use]]


class Fault(NamedTuple):
    message: str  # empty for an import that only the function's environment can answer
    lacks_name: bool = False  # unlike a module that is not there, this is wrong wherever it stands
    # What shared code gets wrong is found once, but each function's own files may put it right.
    unless: Callable[["Walk"], bool] = lambda _: False
    advice: str = ""  # what to say if the function's environment cannot answer the import
    importer: str = ""  # the file that has the import, if that is of a module that is shipped


class Finding(NamedTuple):
    place: Place
    use: Use
    within: str  # it matters only if this `def` is called; "" if it always does
    fault: Fault


class _File(NamedTuple):
    shipped: Shipped
    path: str
    within: str = ""  # of the import that led here
    after: tuple[str, ...] = ()  # likewise


SharedFindings = dict[tuple[_File, FindUses, Required], list[Finding]]


class Walk:
    def __init__(
        self,
        project: Surveyed,
        function: FunctionSource,
        find_uses: FindUses,
        in_shared: SharedFindings,
    ) -> None:
        self.project, self.function, self.find_uses = project, function, find_uses
        self.own, self._in_shared = Shipped(function.files, function.file), in_shared
        self.required = required_by(project.contents.get(function.files.get(REQUIREMENTS, ""), b""))
        if function.wants_class:  # Weni's toolkit is installed for it
            self.required = self.required._replace(is_empty=False)

    def findings(self) -> Iterator[Finding]:
        for found in self._from(_File(self.own, self.function.entry_file)):
            if found.within == SOMETIMES:
                continue
            if (way := self._ways.get(found.within) if found.within else Way()) is None:
                continue
            if way.after and not isinstance(self.find_uses, ExpectedUses):
                continue
            if not found.fault.unless(self):
                yield found._replace(use=found.use._replace(after=way.after + found.use.after))

    @cached_property
    def _ways(self) -> dict[str, Way]:
        reach = Reach(self.project, flags_among(self.project, self.own), self._locate)
        file, name = self.function.entry_file, self.function.entry_name
        return reach.start(self.own, file, name, is_class=self.function.wants_class)

    def _digests(self) -> list[str]:
        return [*self.own.python_digests(), *self.project.shared.python_digests()]

    @cached_property
    def _extends_path(self) -> bool:
        return any(b"sys.path" in self.project.contents[digest] for digest in self._digests())

    def _from(self, first: _File) -> Iterator[Finding]:
        reached, pending = {first}, [first]
        for file in pending:  # grows by the files that are imported
            if file.shipped is not first.shipped:
                yield from self._from_shared(file)
                continue
            found: list[_File] = []
            for use in self.project.uses(file.shipped.files[file.path], self.find_uses):
                is_late = use.within not in ("", SOMETIMES)
                if is_late:
                    use = use._replace(within=part_of(file.path, use.within))
                elif file.within and not use.within:
                    use = use._replace(within=file.within, after=file.after)
                known = len(found)
                fault = self._follow(file, use, found)
                if is_late and found[known:] and isinstance(self.find_uses, ExpectedUses):
                    fault = fault or Fault("", importer=file.path)
                if fault:
                    place = Place(Path(file.shipped.file(file.path)), use.line, use.column)
                    within = file.within if fault.lacks_name else use.within
                    yield Finding(place, use, within, self._advised(fault, use))
            pending += [other for other in dict.fromkeys(found) if other not in reached]
            reached.update(found)

    def _from_shared(self, file: _File) -> list[Finding]:
        key = (file, self.find_uses, self.required)
        if key not in self._in_shared:
            self._in_shared[key] = list(self._from(file))
        return self._in_shared[key]

    def _advised(self, fault: Fault, use: Use) -> Fault:
        """Shared code that is imported by its place in the project needs other advice."""
        name = next((part for part in use.path if part in self.project.shared_names), None)
        if name is None or fault.lacks_name or (name == use.path[0] and not use.level):
            return fault
        advice = f"{name} is shared, so import it by that name alone, as in `import {name}`."
        return fault._replace(message=fault.message and advice)

    def _follow(self, file: _File, use: Use, found: list[_File]) -> Fault | None:
        """What is wrong with a use, if anything. The files that it imports are added to `found`."""
        if (located := self._locate(file.shipped, file.path, use)) is None:
            if not use.level:
                return self._not_shipped(file, use)
            message = f"This imports code from outside the folder that is shipped. {SHARE_IT}"
            return Fault(message) if use.is_import else None
        fault = self._descend(file, *located, use, found)
        if fault and not use.level and located[0] is self.own:
            if self.own.count_named(use.path[0]) > 1 and self._extends_path:
                return None  # it may mean the other module of that name
        return fault

    def _locate(self, shipped: Shipped, path: str, use: Use) -> tuple[Shipped, str] | None:
        """The shipped files that answer a use in a file, and the folder where its path starts."""
        if use.level:
            *folders, _ = path.split("/")
            if use.level > len(folders) + (shipped is self.own):
                return None
            return shipped, "/".join(folders[: len(folders) - use.level + 1])
        name = use.path[0]
        if name in self.project.shared_names:
            return self.project.shared, ""
        if shipped is self.own and name not in sys.stdlib_module_names:
            if (folder := self._own_folder_with(name)) is not None:
                return self.own, folder
        return None

    def _own_folder_with(self, name: str) -> str | None:
        """The function's folder in which `import name` finds a module, unless a package hides it.

        A package hides any module of a Weni tool, and otherwise a folder without `__init__.py`.
        """
        entry_folder = posixpath.dirname(self.function.entry_file)
        for base in () if self.function.single else (entry_folder, ""):
            if (module := posixpath.join(base, name)) in self.own.modules:
                if not self.own.source(module):
                    return None if name.lower() in self.required.possible else base
                is_hidden = self.function.wants_class and name.lower() in self.required.likely
                return None if is_hidden else base
        return None

    def _may_supply(self, name: str) -> bool:
        """Whether a module that is shipped could answer `import name` after all."""
        is_shipped = self.own.count_named(name) or self.project.shared.count_named(name)
        return self._own_folder_with(name) is not None or bool(is_shipped and self._extends_path)

    def _not_shipped(self, file: _File, use: Use) -> Fault | None:
        name = use.path[0]
        if name in sys.stdlib_module_names or name.lower() not in self.required.possible:
            if message := self._meant_for_project(file, use, self.required):
                return Fault(
                    message, unless=lambda walk: walk._may_supply(name) or walk._is_named(name)
                )
        if use.is_import and isinstance(self.find_uses, ExpectedUses):
            if use.within and not is_plainly_standard(use):
                is_required = name.lower() in self.required.likely
                advice = (
                    None if is_required else self._meant_for_project(file, use, required_by(b""))
                )
                return Fault("", unless=lambda walk: walk._may_supply(name), advice=advice or "")
        return None

    def _meant_for_project(self, file: _File, use: Use, required: Required) -> str | None:
        project, is_own = self.project, file.shipped is self.own
        if not is_own and (message := meant_for_sibling(project, file.path, use, required)):
            return message
        if not use.is_import or use.path[0] in sys.stdlib_module_names:
            return None
        folders = project.folders_near(self.function) if is_own else project.folders
        return left_behind(project, folders, use, required)

    def _is_named(self, name: str) -> bool:
        """A lone file is not on the path, so it can import a library that has its own name."""
        return self.function.single and name in self.own.modules

    def _descend(
        self, file: _File, shipped: Shipped, module: str, use: Use, found: list[_File]
    ) -> Fault | None:
        for position, part in enumerate(use.path):
            inner, names = posixpath.join(module, part), self.project.names_of(shipped, module)
            may_be_name = position >= use.modules
            if inner in shipped.modules:
                if use.is_import and (imported := shipped.source(inner)):
                    found.append(_File(shipped, imported, use.within, use.after))
                if may_be_name and (names is None or part in names):
                    return None
                if may_be_name and not use.is_import:
                    if fault := self._never_imported(file, shipped, module, part):
                        return fault
                module = inner
            elif part == "*":
                starred = (f"{module}/{name}" for name in self._starred(shipped, module))
                paths = filter(None, map(shipped.source, starred))
                found += [_File(shipped, path, use.within, use.after) for path in paths]
            elif names is None or part in names or part.startswith("__"):
                return None
            elif not use.is_import and not may_be_name:
                return None  # the import itself is what is wrong
            else:
                return self._lacks(shipped, module, part, names)
        return None

    def _never_imported(
        self, file: _File, shipped: Shipped, package: str, name: str
    ) -> Fault | None:
        """A module of a package is an attribute of it only once something has imported it."""
        wanted = {name, "import_module", "__import__"}

        def is_imported(digests: list[str]) -> bool:
            if any(not wanted.isdisjoint(self.project.import_words(d)) for d in digests):
                return True
            sources = (self.project.contents[digest] for digest in digests)
            return name in self._starred(shipped, package) and any(
                may_import_all(text, posixpath.basename(package)) for text in sources
            )

        is_own = file.shipped is self.own
        if is_imported(self._digests() if is_own else list(file.shipped.python_digests())):
            return None
        dotted = posixpath.join(package, name).replace("/", ".")
        message = f"Nothing imports {dotted}. Add `import {dotted}`."
        return Fault(message, True, lambda walk: is_imported(walk._digests()))

    def _starred(self, shipped: Shipped, package: str) -> list[str]:
        digest = shipped.files.get(posixpath.join(package, "__init__.py"))
        return starred_names(self.project.contents[digest]) if digest else []

    def _lacks(
        self, shipped: Shipped, module: str, part: str, names: frozenset[str]
    ) -> Fault | None:
        def is_given(walk: Walk) -> bool:
            files = [walk.project.assignments(digest) for digest in walk._digests()]
            return may_be_given(files, posixpath.basename(module), part)

        if shipped.is_compiled(module):
            return None
        if source := shipped.source(module):
            where = self.project.tree.relative(shipped.file(source))
            message = f'{where} has no "{part}".{did_you_mean(part, names)}'
            return Fault(message, not source.endswith("__init__.py"), is_given)
        return Fault(
            f"No {posixpath.join(module, part)}.py is shipped with the function. Add it, see that "
            "no ignore file hides it, or if it lies in another folder, list it under `shared`.",
            unless=is_given,
        )


def flags_among(project: Surveyed, own: Shipped) -> Flags:
    """Those of a function's own files and the shared ones, taken together."""
    digests = (*own.python_digests(), *project.shared.python_digests())
    columns = zip(*map(project.flags, digests), strict=True)
    return Flags(*(frozenset().union(*names) for names in columns))
