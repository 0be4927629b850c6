"""A project as its files give it, and the desired state that it means in one environment."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from reconciler.loading import checks
from reconciler.loading.bare_keys import bare_key_errors
from reconciler.loading.checked import Checked
from reconciler.loading.definitions import Definition, Header
from reconciler.loading.discovery import Scope
from reconciler.loading.evals import WrittenCase, case_problems
from reconciler.loading.function_checks import Fault
from reconciler.loading.functions import FunctionSource
from reconciler.loading.layers import Layers
from reconciler.loading.shared import Shared
from reconciler.loading.tree import Tree
from reconciler.loading.variable_checks import unresolved_variables
from reconciler.loading.wowbits_format import field_keys
from reconciler.model.address import Address
from reconciler.model.desired import Checkout, Desired
from reconciler.model.errors import Diagnostic, Invalid, Locator, Place, raise_errors, warning
from reconciler.model.kinds import KINDS, Spec
from reconciler.model.wording import did_you_mean


@dataclass(frozen=True)
class Project:
    """Problems met while reading are kept, so that `desired` can raise them all together."""

    scope: Scope
    tree: Tree
    header: Header
    definitions: Mapping[Address, Definition]
    cases: tuple[WrittenCase, ...]  # for `wowbits eval`, and never deployed
    function_folders: Mapping[Address, FunctionSource]
    function_faults: Mapping[Address, list[Fault]]
    shared: Shared
    if_missing: frozenset[Address]
    contents: Mapping[str, bytes]
    skipped: tuple[str, ...]
    unread: tuple[bytes, ...]  # text whose faults may have hidden a definition
    problems: tuple[Diagnostic, ...]
    checked: Checked
    adopts: bool
    dirty: bool

    @property
    def root(self) -> Path:
        return self.scope.root

    def desired(self, environment: str | None = None) -> Desired:
        """Raises `Invalid` with every problem that can be found without a database."""
        specs = self._specs(environment)
        warnings = raise_errors(self._problems(environment, specs))
        relative = cache(self.tree.relative)
        folders = self.function_folders
        return Desired(
            project=self.header.name,
            resources=specs,
            whole=self.scope.whole,
            adopts=self.adopts,
            environment=environment,
            project_renamed_from=self.header.renamed_from,
            renamed_from={a: d.renamed_from for a, d in self.definitions.items() if d.renamed_from},
            external=self.header.external if self.scope.whole else frozenset(),
            forget=self.header.forget if self.scope.whole else frozenset(),
            contents=self.contents,
            sources={a: relative(d.file) for a, d in self.definitions.items()},
            checkout=Checkout(
                root=self.root,
                locators={a: d.locator for a, d in self.definitions.items()} | self._listed(),
                warnings=warnings,
                skipped={path: Place(self.root / path) for path in self.skipped},
                left_out={
                    address: paths
                    for address, function in folders.items()
                    if (paths := (*function.left_out, *self.shared.left_out))
                },
                broken={a: faults[0].diagnostic for a, faults in self.function_faults.items()},
                if_missing=self.if_missing,
                undescribed=frozenset(() if self.scope.whole else self._undescribed()),
                keeps_protect=frozenset(
                    () if self.scope.whole else self._silent_on_protect(environment)
                ),
                folders={address: function.directory for address, function in folders.items()},
                dirty=self.dirty,
                checked=frozenset(self.checked.passed),
            ),
        )

    def validate(self, environment: str | None = None) -> tuple[Diagnostic, ...]:
        """Check one environment, or else the plain files and all of them. Returns the warnings."""
        found: dict[Diagnostic, str | None] = {}
        for name in [environment] if environment else [None, *self.header.environments]:
            try:
                diagnostics = self.desired(name).checkout.warnings
            except Invalid as invalid:
                diagnostics = invalid.diagnostics
            found = dict.fromkeys(diagnostics, name) | found
        return raise_errors(
            replace(d, message=f'In the environment "{name}": {d.message}')
            if name != environment
            else d
            for d, name in found.items()
        )

    def _specs(self, environment: str | None) -> dict[Address, Spec]:
        layers, specs = Layers(self.header, environment), {}
        for address, definition in self.definitions.items():
            fields = layers.fields(address, definition.fields)
            spec = KINDS[address.kind].from_file(address.name, fields)
            if self.shared.files and address.kind == "function":
                spec = spec.with_value(("shared",), self.shared.files)  # one mapping for them all
            specs[address] = spec
        return specs

    def _problems(
        self, environment: str | None, specs: Mapping[Address, Spec]
    ) -> Iterator[Diagnostic]:
        yield from self.problems
        users = specs.values() if self.function_faults else ()
        used = {target for spec in users for _, target in spec.references()}
        for address, faults in self.function_faults.items():
            for diagnostic, storable in faults:
                if address in used or not storable:
                    yield diagnostic
                else:
                    message = f"{diagnostic.message} No tool here uses it."
                    yield warning(diagnostic.code, message, diagnostic.place)
        if chosen := self.header.environments.get(environment or ""):
            yield from bare_key_errors(self.header, chosen, self.definitions)
        elif environment is not None and not self._unread(environment):
            yield self._unknown_environment(environment)
        if self.scope.whole:
            yield from self._unknown_overrides()
            yield from checks.unknown_references(self.definitions, specs, self.header, self._unread)
        if self.scope.whole and self.cases:  # an environment may narrow what a case names
            plain = self._specs(None) if environment else specs
            yield from case_problems(self.cases, plain, self._unread)
        yield from checks.header_conflicts(self.definitions, self.header)
        yield from checks.rename_conflicts(self.definitions, self.header)
        yield from checks.swapped_names(self.definitions)
        yield from checks.skill_cycles(self.definitions, specs)
        yield from checks.deep_chains(self.definitions, specs)
        yield from unresolved_variables(self.definitions, specs, self.header, environment)
        yield from checks.mistakes(self.definitions, specs)
        yield from checks.routing_conflicts(self.definitions, specs)

    def _undescribed(self) -> Iterator[Address]:
        for address, definition in self.definitions.items():
            describable = "description" in field_keys(address.kind)
            if describable and not definition.fields.get("description"):
                yield address

    def _silent_on_protect(self, environment: str | None) -> Iterator[Address]:
        """A function's `protect` may stand in any file, also in one that this run does not read."""
        overrides = Layers(self.header, environment).overrides
        for address, definition in self.definitions.items():
            stated = {**definition.fields, **overrides.get(address, {})}
            if address.kind == "function" and "protect" not in stated:
                yield address

    def _unread(self, name: str) -> bool:
        return any(name.rpartition(".")[2].encode() in content for content in self.unread)

    def _unknown_environment(self, name: str) -> Diagnostic:
        advice = did_you_mean(name, self.header.environments)
        return Diagnostic(
            "unknown-environment",
            f'The project has no environment "{name}".'
            + (advice or f" Add `{name}: {{}}` under `environments` in its `kind: project`."),
            self.header.at("environments"),
        )

    def _unknown_overrides(self) -> Iterator[Diagnostic]:
        for name, environment in self.header.environments.items():
            for address in environment.overrides:
                if address not in self.definitions and not self._unread(address.name):
                    yield Diagnostic(
                        "unknown-override",
                        f'The environment "{name}" overrides {address}, which is not defined.'
                        + did_you_mean(str(address), map(str, self.definitions)),
                        self.header.at("environments", name, str(address)),
                    )

    def _listed(self) -> dict[Address, Locator]:
        """Where the project's document names each external or forgotten resource."""
        spot = self.header.spot
        lists = {"external": self.header.external, "forget": self.header.forget}
        return {a: spot.inside(key, str(a)) for key in lists for a in lists[key] if spot}
