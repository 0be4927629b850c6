"""The kinds of resource. Each module here says all that the engine needs to know of one kind."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds.agent import Agent
from reconciler.model.kinds.connector import Connector
from reconciler.model.kinds.function import Function
from reconciler.model.kinds.mcp import Mcp
from reconciler.model.kinds.skill import Node, Skill
from reconciler.model.kinds.spec import Spec
from reconciler.model.kinds.tool import Tool

__all__ = ["Agent", "Connector", "Function", "Mcp", "Node", "Skill", "Spec", "Tool"]

# A kind refers only to itself and to kinds before it: write along this order, delete against it.
TYPES: tuple[type[Spec], ...] = (Function, Mcp, Connector, Tool, Skill, Agent)
KINDS = {spec_type.kind: spec_type for spec_type in TYPES}

Specs = Mapping[Address, Spec]

_S = TypeVar("_S", bound=Spec)
_RANK = {kind: rank for rank, kind in enumerate(("project", *KINDS))}


def in_order(address: Address) -> tuple[int, str]:
    """Sort key: by kind as in `TYPES`, then by name."""
    return _RANK[address.kind], address.name


def agents_first(address: Address) -> tuple[int, str]:
    """Sort key: by kind against `TYPES`, then by name."""
    return -_RANK[address.kind], address.name


def parse_address(text: str) -> Address:
    kind, _, name = text.partition(".")
    if kind not in KINDS or not name:
        raise WowbitsError(
            f'"{text}" is not an address. Write KIND.NAME, such as agent.helpdesk; '
            f"the kinds are {', '.join(KINDS)}.",
            code="bad-address",
        )
    return Address(kind, name)


def of_type(spec_type: type[_S], specs: Specs) -> Iterator[tuple[Address, _S]]:
    return ((address, spec) for address, spec in specs.items() if isinstance(spec, spec_type))


def files_of(specs: Iterable[Spec | None]) -> set[str]:
    """The digests of all files in these specs."""
    return {digest for spec in specs if spec for digest in spec.file_digests()}
