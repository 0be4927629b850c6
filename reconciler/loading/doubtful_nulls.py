"""Nulls in an environment that may be slips: a key with nothing after it, or a whole group's null.

Commenting out the last line under `config:` leaves one. They are refused only where they would
remove something, since elsewhere every reading gives the same resource.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from reconciler.loading.definitions import Definition, Environment, Header
from reconciler.loading.layers import TAKEN_WHOLE, Layers
from reconciler.loading.schema import schema, spell
from reconciler.loading.wowbits_format import read_fields
from reconciler.loading.yaml_source import Spot
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, Place
from reconciler.model.kinds import KINDS, Spec
from reconciler.model.kinds.spec import FieldPath, Fields

_ANY_SKILL = Address("skill", "any")  # stands for all that the defaults reach


class DoubtfulNull(NamedTuple):
    address: Address | None  # None in the environment's defaults
    alone: Fields  # a layer that holds this null and nothing else
    error: Diagnostic


@dataclass(frozen=True)
class DoubtfulEnvironment(Environment):
    nulls: tuple[DoubtfulNull, ...] = ()

    def errors(self, header: Header, defined: Mapping[Address, Definition]) -> Iterator[Diagnostic]:
        def spec(address: Address, own: Fields, environment: Environment) -> Spec:
            layers = Layers(replace(header, environments={"": environment}), "")
            return KINDS[address.kind].from_file(address.name, layers.fields(address, own))

        for address, alone, error in self.nulls:
            if address is None:
                below, with_null = Environment(), Environment(alone)
                if spec(_ANY_SKILL, {}, below) != spec(_ANY_SKILL, {}, with_null):
                    yield error
            elif address in defined:
                own, below = defined[address].fields, Environment(self.defaults)
                with_null = replace(below, overrides={address: alone})
                if spec(address, own, below) != spec(address, own, with_null):
                    yield error


class NullFinder:
    """Searches the environments of one `kind: project`."""

    def __init__(self, project: Spot) -> None:
        self._project = project

    def in_environment(self, name: str, read: Environment) -> Iterator[DoubtfulNull]:
        for address, layer in ((None, read.defaults), *read.overrides.items()):
            key, kind = str(address or "defaults"), (address or _ANY_SKILL).kind
            for path in _null_paths(layer):
                place = self._project.at("environments", name, key, *path)
                if _is_group(kind, path):
                    fault = "is empty, which would remove every setting in it"
                    advice = "write null on each setting that should go"
                elif place in self._bare_keys:
                    fault = "has nothing after it, which would remove its value"
                    advice = "write null after it"
                else:
                    continue
                message = f"{spell(path)} {fault}. To change nothing, delete this key. "
                error = Diagnostic("empty-override", f"{message}Otherwise {advice}.", place)
                yield DoubtfulNull(address, read_fields(kind, _null_at(path)), error)

    @cached_property
    def _bare_keys(self) -> set[Place]:
        """The keys with nothing after them. The data has None either way, so the nodes tell."""
        file, number = self._project.file, self._project.document
        pending, seen, found = file.nodes[number : number + 1], set(), set()
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            if isinstance(node, yaml.SequenceNode):
                pending += node.value
            elif isinstance(node, yaml.MappingNode):
                pending += (value for _, value in node.value)
                found |= {file.place(k.start_mark) for k, value in node.value if value.value == ""}
        return found


def _null_paths(fields: Fields) -> Iterator[FieldPath]:
    for key, value in fields.items():
        if value is None:
            yield (key,)
        elif isinstance(value, dict) and key != TAKEN_WHOLE:
            yield from ((key, *path) for path in _null_paths(value))


def _null_at(path: FieldPath) -> Any:
    return {path[0]: _null_at(path[1:])} if path else None


def _is_group(kind: str, path: FieldPath) -> bool:
    """Whether it is a key of the resource itself that takes a mapping and nothing else."""
    rules = schema(kind)["properties"].get(path[0], {})
    return len(path) == 1 and rules.get("type") == ["object", "null"]
