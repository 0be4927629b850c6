"""What a Weni class finds in its `Context`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reconciler.model.grants import variable_name
from reconciler.model.kinds import Agent, Tool
from reconciler.model.release import Release

TOOLKIT = "weni-agents-toolkit==2.10.0"

# The toolkit calls Weni's own hosts when these are unset. No HTTP client can follow `unset://`.
NO_ADDRESSES = {name: f"unset://{name}" for name in ("FLOWS_BASE_URL", "RETAIL_BASE_URL")}

_SITE = re.compile(r"https?://[\w.:-]+/?")
_PROJECT_VARIABLES = {"auth_token": "WENI_AUTH_TOKEN", "uuid": "PROJECT_UUID"}


@dataclass(frozen=True)
class WeniSettings:
    """The settings that an agent shares with its classes."""

    agent_name: str = ""
    # Each declared credential, with the variables that may hold it, the first choice first.
    credentials: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    constants: Mapping[str, Any] = field(default_factory=dict)
    public: tuple[str, ...] = ()  # the credentials with `is_confidential: false`

    def context(self, environ: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, Any]:
        """The namespaces of a context. Values in `given` win over the environment's."""
        supplied: dict[str, Mapping[str, Any]] = {
            "credentials": {
                key: environ[variable]
                for key, variables in self.credentials.items()
                for variable in reversed(variables)
                if environ.get(variable)
            },
            "project": {key: environ[v] for key, v in _PROJECT_VARIABLES.items() if environ.get(v)},
            "constants": self.constants,
            "globals": {},
            "contact": {},
        }
        context = {name: {**values, **given.get(name, {})} for name, values in supplied.items()}
        unset = {
            key: " or ".join(variables)
            for key, variables in self.credentials.items()
            if key not in context["credentials"]
        }
        return context | {
            "agent": self.agent_name,
            "unset_credentials": unset,
            "public": self.public,
        }


def secrets_of(context: Mapping[str, Any]) -> list[Any]:
    """Many agents keep their store's address among the credentials, and build links from it."""
    credentials = context.get("credentials", {}).items()
    return [
        context.get("project", {}).get("auth_token", ""),
        *(v for k, v in credentials if k not in context["public"] and not _SITE.fullmatch(str(v))),
    ]


def settings_for_agent(release: Release, name: str) -> WeniSettings:
    weni = release.get(Agent, name).weni
    # A variable without the agent's prefix would reach every agent that declares the same key.
    declared_by_others = {
        variable_name(key)
        for other, spec in release.all(Agent).items()
        if other != name
        for key in spec.weni.credentials
    }
    credentials = {}
    for key in weni.credentials:
        unprefixed = () if variable_name(key) in declared_by_others else (key, variable_name(key))
        credentials[key] = tuple(dict.fromkeys((variable_name(name, key), *unprefixed)))
    constants = {key: constant.default for key, constant in weni.constants.items()}
    public = tuple(key for key, each in weni.credentials.items() if each.is_confidential is False)
    return WeniSettings(name, credentials, constants, public)


def settings_for_tool(release: Release, name: str) -> WeniSettings:
    """The settings of the agent that defines a Weni tool, whichever agent calls the tool."""
    owner = release.get(Tool, name).weni_owner(name)
    if owner and owner.name in release.all(Agent):
        return settings_for_agent(release, owner.name)
    return WeniSettings()
