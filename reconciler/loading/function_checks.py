"""What can be told of a function without running it."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from reconciler.loading.checked import Checked
from reconciler.loading.functions import FunctionReader, FunctionSource
from reconciler.loading.import_checks import Imports
from reconciler.loading.secret_checks import secrets_in_file
from reconciler.loading.shared import Shared
from reconciler.loading.text import not_text
from reconciler.model.address import Address
from reconciler.model.digests import digest
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds.function import CONSTRAINTS, REQUIREMENTS
from reconciler.model.outlines import PythonFile, outlining


class Fault(NamedTuple):
    diagnostic: Diagnostic
    storable: bool = True  # whether the function could still deploy, were nothing to use it


class FunctionChecks:
    """Warnings, and the faults of shared code, go to the reader's problems."""

    def __init__(self, reader: FunctionReader, shared: Shared, checked: Checked) -> None:
        self.reader, self.shared, self.checked = reader, shared, checked
        self.contents = reader.contents
        self._imports = Imports(reader.tree, reader.folder, shared, reader.contents)
        self._shared_digest = digest(shared.files)

    def check_shared(self) -> None:
        key = self.checked.digest(self._shared_digest.encode())
        found = [] if self.checked.is_known(key) else list(self._shared_problems())
        self.reader.problems += found
        if self.shared.files and not found:
            self.checked.passed.add(key)

    def check(self, functions: Mapping[Address, FunctionSource]) -> dict[Address, list[Fault]]:
        """The faults of those functions that have any."""
        keys = {address: self._key(function) for address, function in functions.items()}
        doubted = {} if self.checked.trusts_code else keys
        unchecked = {a: functions[a] for a, k in doubted.items() if not self.checked.is_known(k)}
        with outlining([file for f in unchecked.values() for file in self._python_files(f)]):
            secrets = {a: seen for a, f in unchecked.items() if (seen := [*self._secrets(f)])}
        self.reader.problems += chain.from_iterable(secrets.values())
        faults = {a: found for a, f in unchecked.items() if (found := self._faults(a, f))}
        self.checked.passed.update(keys[a] for a in keys if a not in faults and a not in secrets)
        return faults

    def _key(self, function: FunctionSource) -> str:
        """The digest of all that the verdict on a function depends on."""
        facts = [function.entry_file, function.entry_name, function.wants_class, function.files]
        facts += [function.single, function.private, self._shared_digest]
        return self.checked.digest(msgspec.json.encode([facts, self._imports.nearby(function)]))

    def _python_files(self, function: FunctionSource) -> Iterator[PythonFile]:
        for path, content in function.files.items():
            if path.endswith(".py"):
                entry = function.entry_name if path == function.entry_file else None
                yield PythonFile(content, self.contents[content], entry)

    def _shared_problems(self) -> Iterator[Diagnostic]:
        for path, stored_as in self.shared.files.items():
            content = self.contents[stored_as]
            yield from secrets_in_file(self.shared.file(path), content)
            if path.endswith(".py") and (found := PythonFile(stored_as, content).outline()).problem:
                place = Place(self.shared.file(path), found.line, found.column)
                yield Diagnostic("bad-code", f"This shared file {found.problem}.", place)

    def _secrets(self, function: FunctionSource) -> Iterator[Diagnostic]:
        for path, content in function.files.items():
            if path not in function.private and path != CONSTRAINTS:
                yield from secrets_in_file(Path(function.file(path)), self.contents[content])

    def _faults(self, address: Address, function: FunctionSource) -> list[Fault]:
        if (faults := list(self._faults_in_files(address, function))) or self.shared.has_errors:
            return faults
        return [Fault(fault) for fault in self._imports.faults(function)]

    def _faults_in_files(self, address: Address, function: FunctionSource) -> Iterator[Fault]:
        if function.entry_file not in function.files:
            place = function.declared.spot.at("entrypoint") if function.declared else function.at()
            message = f"{address} has no file {function.entry_file}, or that file is ignored."
            yield Fault(Diagnostic("no-entry-file", message, place), storable=False)
        yield from self._hidden_by_shared(address, function)
        for path in function.files:
            is_entry, content = path == function.entry_file, self.contents[function.files[path]]
            must_be_text = is_entry or path == REQUIREMENTS
            if must_be_text and (unreadable := not_text(content, function.file(path))):
                yield Fault(unreadable, storable=False)
            elif path.endswith(".py"):
                entry = function.entry_name if is_entry else None
                found = PythonFile(function.files[path], content, entry).outline()
                problem = found.problem
                if is_entry and function.wants_class and not found.is_class and not problem:
                    problem = f'has no class "{function.entry_name}" of its own'
                if problem:
                    place = Place(Path(function.file(path)), found.line, found.column)
                    yield Fault(Diagnostic("bad-code", f"{address} {problem}.", place))

    def _hidden_by_shared(self, address: Address, function: FunctionSource) -> Iterator[Fault]:
        """A module of its own with a shared name, since an import could mean either."""
        for path, content in () if function.single else function.files.items():
            name = path.partition("/")[0].removesuffix(".py")
            if path.endswith(".py") and name in self.shared.roots:
                if self.shared.files.get(path) != content:
                    message = f"{address} has a module {name}, and so has `shared`. Rename one."
                    yield Fault(Diagnostic("bad-shared", message, Place(Path(function.file(path)))))
                    return
