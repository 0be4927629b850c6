"""One version of the project as trials run it, and what it lacks without a database."""

import os
from collections.abc import Iterator
from typing import Any

from reconciler.evals.affected import variables_of
from reconciler.evals.errors import Unrunnable
from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.digests import canonical
from reconciler.model.grants import grants_of
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Function, Node, Spec
from reconciler.model.release import Release
from reconciler.model.secrets import ENV_REFERENCE, KEEP
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.functions.weni import settings_for_tool

_KEPT = f"is {KEEP}, whose value only the database has. Write ${{env:NAME}} instead."


class Version:
    def __init__(self, desired: Desired, label: str) -> None:
        self._desired = desired
        resources = {address: replayable(spec) for address, spec in desired.resources.items()}
        self._release = Release.from_files(
            Desired(None, resources, contents=desired.contents), label
        )

    def defines(self, address: Address) -> bool:
        return address in self._desired.resources

    def written(self, node: Address) -> Node:
        """An agent or a skill with all its model settings, also those that have no value here."""
        spec = self._desired.resources[node]
        assert isinstance(spec, Node)
        return spec

    def blueprint(self, agent: str) -> Blueprint:
        """Raises `WowbitsError` if the agent cannot answer."""
        for address in self._undefined(Address("agent", agent)):
            if address.kind == "skill":
                raise Unrunnable(f"{address} is external, so the files do not say what it does.")
        return Blueprint.of(self._release, agent)

    def check_can_run(self, tool: str) -> None:
        """Raises `Unrunnable` if the tool needs something that only the database has."""
        specs, start = self._desired.resources, Address("tool", tool)
        for address in self._undefined(start):
            raise Unrunnable(f"{tool} cannot be live, as {address} is external. Mock it.")
        values: list[Any] = [*settings_for_tool(self._release, tool).constants.values()]
        for spec in (specs[address] for address in reachable([start], uses(specs))):
            values += (setting.value for setting in spec.settings())
            if isinstance(spec, Function):
                allows = grants_of(spec, self._desired.contents).allows
                values += (v for name, v in variables_of(self._desired).items() if allows(name))
        if KEEP in canonical(values):
            raise Unrunnable(f"{tool} cannot be live: a setting that it gets {_KEPT}")

    def _undefined(self, start: Address) -> list[Address]:
        specs = self._desired.resources
        return sorted(a for a in reachable([start], uses(specs)) if a not in specs)


def lacking_settings(spec: Node) -> Iterator[tuple[str, str]]:
    """Each key of `model_config` that has no value here, with the reason."""
    settings = spec.config.model_config
    for key, value in settings.items() if isinstance(settings, dict) else ():
        text = canonical(value)
        if KEEP in text:
            yield key, f"model_config.{key} {_KEPT}"
        for name in ENV_REFERENCE.findall(text):
            if not os.environ.get(name):
                yield key, f"model_config.{key} needs the variable {name}, which is not set."


def replayable(spec: Spec) -> Any:
    """The spec without its lacking settings, which only a call to the provider would need."""
    if not isinstance(spec, Node) or not (lacking := dict(lacking_settings(spec))):
        return spec
    settings = spec.config.model_config
    assert isinstance(settings, dict)
    kept = {key: value for key, value in settings.items() if key not in lacking}
    return spec.with_value(("config", "model_config"), kept)
