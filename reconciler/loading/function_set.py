"""Joins the functions that the YAML declares with those that lie in the functions folder."""

import os
from collections.abc import Collection, Iterator
from functools import cached_property

from msgspec.structs import replace

from reconciler.loading.definitions import Definition, merge_copies
from reconciler.loading.discovery import Scope
from reconciler.loading.function_checks import Fault
from reconciler.loading.functions import FunctionReader, FunctionSource
from reconciler.loading.requirements import Requirements
from reconciler.loading.shared import Shared
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic
from reconciler.model.kinds import KINDS


class FunctionSet:
    def __init__(
        self, scope: Scope, reader: FunctionReader, shared: Shared, written: list[Definition]
    ) -> None:
        self.scope, self.reader, self.problems = scope, reader, reader.problems
        self.sources: dict[Address, FunctionSource] = {}
        self.if_missing: set[Address] = set()
        self.uninstallable: dict[Address, list[Fault]] = {}
        self._requirements = Requirements(reader)
        self._shared = {str(path) for path in shared.roots.values()}
        self._declared = [d for d in written if d.address.kind == "function"]
        self._written = written

    @cached_property
    def _used(self) -> set[Address]:
        users = (d for d in self._written if d.address.kind in ("tool", "agent"))
        specs = (KINDS[d.address.kind].from_file(d.address.name, d.fields) for d in users)
        return {target for spec in specs for _, target in spec.references()}

    def definitions(self) -> Iterator[Definition]:
        settings, found = self._settings(), set()
        for definition in (*self._with_source(), *self._discovered(settings.keys())):
            found.add(definition.address)
            if setting := settings.get(definition.address):
                fields = {**definition.fields, **setting.fields}
                definition = replace(definition, fields=fields, renamed_from=setting.renamed_from)
            yield definition
        for address, setting in settings.items():
            if address not in found:
                if not setting.has_errors:
                    message = f"{address} has no code. Add functions/{address.name}.py or `source`."
                    self.problems.append(Diagnostic("no-code", message, setting.locator.at()))
                yield replace(setting, has_errors=True)

    def _settings(self) -> dict[Address, Definition]:
        """What is said of each function besides its source, which any document may say.

        Several tools may call one function, so their `env` lists add up.
        """
        stating = [d for d in self._declared if not d.source or d.fields or d.renamed_from]
        others = (d for d in stating if d.fields.keys() != {"env"} or d.renamed_from)
        settings = merge_copies(
            (replace(d, fields={**d.fields, "env": ()}) for d in others), self.problems
        )
        for definition in stating:
            first = settings.setdefault(definition.address, definition)
            env = [*(first.fields.get("env") or ()), *(definition.fields.get("env") or ())]
            settings[first.address] = replace(first, fields={**first.fields, "env": env})
        return settings

    def _with_source(self) -> Iterator[Definition]:
        for definition in self._declared:
            if definition.source:
                yield self._read(definition, self.reader.locate(definition.source))

    def _discovered(self, configured: Collection[Address]) -> Iterator[Definition]:
        declared = {d.address for d in self._declared if d.source}
        claimed = {source.directory for source in self.sources.values()}
        for name, source in self.reader.discovered:
            address = Address("function", name)
            is_claimed = not source.single and source.directory in claimed
            if is_claimed and (address in declared or address not in self._used):
                continue
            file = os.path.join(source.directory, source.entry_file)
            is_shared = (file if source.single else source.directory) in self._shared
            if is_shared and address not in self._used:
                continue
            if not (self.scope.whole or self.scope.functions or address in configured):
                if address not in self._used or not self.scope.adds_missing_functions:
                    continue
                if address not in declared:
                    self.if_missing.add(address)
            yield self._read(Definition(address, {}, source, file), source)

    def _read(self, definition: Definition, source: FunctionSource | None) -> Definition:
        if source is None or not self.reader.read(source):
            return replace(definition, has_errors=True)
        if faults := self._requirements.complete(source):
            self.uninstallable[definition.address] = [Fault(fault) for fault in faults]
        self.sources.setdefault(definition.address, source)
        return Definition(definition.address, source.fields, definition.locator, definition.file)
