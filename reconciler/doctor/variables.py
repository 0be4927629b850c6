"""The environment variables that a project needs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from reconciler.doctor.code_reads import usage_of
from reconciler.doctor.giving_up import answering_functions
from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.digests import canonical
from reconciler.model.errors import Diagnostic, warning
from reconciler.model.grants import (
    connector_variables,
    grants_of,
    is_secret_variable,
    python_sources,
)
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


def needs_of_code(desired: Desired, problems: list[Diagnostic]) -> Iterator[Need]:
    supplied = supplied_by_connectors(desired)
    # A Weni class names a credential by its key. The variable behind it is its agent's need.
    keys = {key for _, agent in of_type(Agent, desired.resources) for key in agent.weni.credentials}
    in_upper_case = {name.upper() for name, value in os.environ.items() if value}
    for address, function in of_type(Function, desired.resources):
        grants = grants_of(function, desired.contents)
        sources = python_sources(function, desired.contents)
        answering = answering_functions(sources, function.entry_name)
        # Each file is told only of the names that it has, so that a shared one is read once.
        usages = [
            usage_of(source, frozenset(name for name in answering if name.encode() in source))
            for source in sources
        ]
        accounted_for = supplied.union(*(usage.writes for usage in usages))
        for usage in usages:
            set_elsewhere = {name for u in usages if u is not usage for name in u.writes}
            for names, required, any_case in usage.reads:
                accounted_for.update(names)
                guarded = all(is_secret_variable(name) or name in supplied for name in names)
                if required and guarded and not any(map(grants.allows, names)):
                    problems.append(_withheld(address, names[0], desired))
                if supplied.isdisjoint(names):
                    is_met = any_case and not in_upper_case.isdisjoint(names)
                    yield Need(address, names, required and set_elsewhere.isdisjoint(names), is_met)
        for name in set(filter(is_secret_variable, grants.names)) - keys - accounted_for:
            yield Need(address, (name,), required=False)
        for name in grants.env - supplied:
            yield Need(address, (name,), required="*" not in name)


def _withheld(function: Address, name: str, desired: Desired) -> Diagnostic:
    message = f"{function} needs {name}, but would not get it. List it under `env` on its tool."
    return warning("withheld-variable", message, desired.checkout.locators[function].at())


def supplied_by_connectors(desired: Desired) -> set[str]:
    connectors = {address.name: spec for address, spec in of_type(Connector, desired.resources)}
    return set(connector_variables(connectors))
