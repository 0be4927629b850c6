"""Keys in an environment with nothing after them, as commenting out a last line leaves one.

YAML reads that as null, which removes a setting. It is refused only where it would remove
something, since elsewhere every reading gives the same resource.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import yaml

from reconciler.loading.definitions import BareKey, Definition, Environment, Header
from reconciler.loading.layers import TAKEN_WHOLE, Layers
from reconciler.loading.schema import spell
from reconciler.loading.wowbits_format import read_fields
from reconciler.loading.yaml_source import Spot
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds import KINDS, Spec
from reconciler.model.kinds.spec import FieldPath, Fields

_ANY_SKILL = Address("skill", "any")  # stands for all that the defaults reach


def find_bare_keys(environment: Environment, spot: Spot) -> tuple[BareKey, ...]:
    layers = ((None, environment.defaults), *environment.overrides.items())
    nulls = [
        BareKey(address, path, spot.at(str(address or "defaults"), *path))
        for address, layer in layers
        for path in _null_paths(layer)
    ]
    bare = _bare_places(spot) if nulls else set()
    return tuple(null for null in nulls if null.place in bare)


def bare_key_errors(
    header: Header, environment: Environment, definitions: Mapping[Address, Definition]
) -> Iterator[Diagnostic]:
    def spec(address: Address, own: Fields, layers: Environment) -> Spec:
        fields = Layers(replace(header, environments={"": layers}), "").fields(address, own)
        return KINDS[address.kind].from_file(address.name, fields)

    for address, path, place in environment.bare_keys:
        if address and address not in definitions:
            continue
        resource, own = (address, definitions[address].fields) if address else (_ANY_SKILL, {})
        null = read_fields(resource.kind, _null_at(path))
        below = Environment(environment.defaults if address else {})
        with_null = replace(below, overrides={address: null}) if address else Environment(null)
        if spec(resource, own, below) != spec(resource, own, with_null):
            message = (
                f"{spell(path)} has nothing after it, which would remove its value. To change "
                "nothing, delete this key. Otherwise write null after it."
            )
            yield Diagnostic("empty-override", message, place)


def _bare_places(spot: Spot) -> set[Place]:
    """The data has None for a bare key and for a written null alike, so the nodes have to tell."""
    pending, seen, found = spot.file.nodes[spot.document : spot.document + 1], set(), set()
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            pending += (value for _, value in node.value)
            found |= {spot.file.place(k.start_mark) for k, value in node.value if value.value == ""}
    return found


def _null_paths(fields: Fields) -> Iterator[FieldPath]:
    for key, value in fields.items():
        if value is None:
            yield (key,)
        elif isinstance(value, dict) and key != TAKEN_WHOLE:
            yield from ((key, *path) for path in _null_paths(value))


def _null_at(path: FieldPath) -> Any:
    return {path[0]: _null_at(path[1:])} if path else None
