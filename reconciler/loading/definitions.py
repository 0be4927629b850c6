"""What every input format is read into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reconciler.loading.yaml_source import Spot
from reconciler.model.address import Address
from reconciler.model.data import differing, to_data
from reconciler.model.errors import Diagnostic, Locator, Place
from reconciler.model.kinds import KINDS
from reconciler.model.kinds.spec import FieldPath, Fields


class Source(NamedTuple):
    """A folder of code, as a definition names it."""

    path: str
    entrypoint: str
    spot: Spot
    tests: str | None = None
    is_class: bool = False  # whether the entry point has to be a class


class Definition(Struct, frozen=True):
    """One resource as written: our spellings, but no defaults yet, and lists in their order."""

    address: Address
    fields: Fields
    locator: Locator
    file: Path | str
    renamed_from: str | None = None
    source: Source | None = None  # of a function
    has_errors: bool = False  # checks that could only repeat those errors skip it


class BareKey(NamedTuple):
    """A key in an environment that has nothing after it."""

    address: Address | None  # None in the environment's defaults
    path: FieldPath
    place: Place


@dataclass(frozen=True)
class Environment:
    defaults: Fields = field(default_factory=dict)
    overrides: Mapping[Address, Fields] = field(default_factory=dict)
    bare_keys: tuple[BareKey, ...] = ()


@dataclass(frozen=True)
class Header:
    """The `kind: project` document. A project without one has no name."""

    spot: Spot | None = None
    name: str | None = None
    renamed_from: str | None = None
    external: frozenset[Address] = frozenset()
    forget: frozenset[Address] = frozenset()
    environments: Mapping[str, Environment] = field(default_factory=dict)
    defaults: Fields = field(default_factory=dict)  # under every agent and skill
    shared: tuple[str, ...] = ()  # paths, as they are written

    @property
    def shared_paths(self) -> list[tuple[str, Spot]]:
        spot = self.spot
        return [(path, spot.inside("shared", path)) for path in self.shared if spot]

    def at(self, *path: str | int) -> Place | None:
        return self.spot.at(*path) if self.spot else None


def given(mapping: Fields, *keys: str) -> dict[str, Any]:
    """Those of the keys that the mapping sets to something."""
    return {key: mapping[key] for key in keys if mapping.get(key) is not None}


def merge_copies(
    definitions: Iterable[Definition], problems: list[Diagnostic]
) -> dict[Address, Definition]:
    """One definition for each address. Copies must agree, though one may omit `description`."""
    merged: dict[Address, Definition] = {}
    for copy in definitions:
        first = merged.setdefault(copy.address, copy)
        if first is copy or first.has_errors or copy.has_errors:
            continue
        described = {"description": first.fields.get("description")}
        described = described if described["description"] else given(copy.fields, "description")
        specs = [
            to_data(KINDS[d.address.kind].from_fields(d.address.name, _described(d, described)))
            | {"renamed_from": d.renamed_from}
            for d in (first, copy)
        ]
        file = copy.file if described and not first.fields.get("description") else first.file
        merged[copy.address] = replace(first, fields={**first.fields, **described}, file=file)
        for path in differing(*specs):
            other = first.locator.at(*path)
            problems.append(
                Diagnostic(
                    "conflicting-copies",
                    f"{copy.address} is also defined at {other}, with another "
                    f"`{'.'.join(path)}`. Make the two agree, or remove one.",
                    copy.locator.at(*path),
                )
            )
    return merged


def _described(definition: Definition, description: Fields) -> Fields:
    fields = definition.fields
    return fields if fields.get("description") else {**fields, **description}
