"""The environment variables that a project needs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.digests import canonical
from reconciler.model.grants import connector_variables, grants_of, is_secret_variable
from reconciler.model.kinds import Agent, Connector, Function, of_type
from reconciler.model.secrets.names import ENV_REFERENCE


class Need(NamedTuple):
    user: Address
    names: tuple[str, ...]  # any one of them will do
    required: bool = True  # False if the code may do without it
    is_met: bool = False  # whether something other than these variables supplies it


class Variable(NamedTuple):
    names: tuple[str, ...]
    is_set: bool
    required: bool
    needed_by: tuple[Address, ...]


def variables_for(needs: Iterable[Need]) -> list[Variable]:
    grouped = defaultdict(list)
    for need in needs:
        grouped[need.names].append(need)
    present = [name for name, value in os.environ.items() if value]
    return [
        Variable(
            names,
            all(need.is_met for need in group)
            or any(fnmatchcase(found, name) for name in names for found in present),
            any(need.required for need in group),
            tuple(dict.fromkeys(need.user for need in group)),
        )
        for names, group in sorted(grouped.items())
    ]


def needs_of_settings(desired: Desired) -> Iterator[Need]:
    for address, spec in desired.resources.items():
        if not isinstance(spec, Connector) or spec.is_active:
            written = canonical([setting.value for setting in spec.settings()])
            yield from (Need(address, (name,)) for name in ENV_REFERENCE.findall(written))


def needs_of_code(desired: Desired) -> Iterator[Need]:
    supplied = supplied_by_connectors(desired)
    # A Weni class names a credential by its key. The variable behind it is its agent's need.
    keys = {key for _, agent in of_type(Agent, desired.resources) for key in agent.weni.credentials}
    for address, function in of_type(Function, desired.resources):
        grants = grants_of(function, desired.contents)
        named = set(filter(is_secret_variable, grants.names)) - keys
        for name in (named | grants.reads | grants.env) - supplied:
            required = name in grants.reads or (name in grants.env and "*" not in name)
            yield Need(address, (name,), required)


def supplied_by_connectors(desired: Desired) -> set[str]:
    connectors = {address.name: spec for address, spec in of_type(Connector, desired.resources)}
    return set(connector_variables(connectors))
