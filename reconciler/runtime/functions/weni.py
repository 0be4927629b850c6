"""What a Weni class finds in its `Context`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reconciler.model.address import Address
from reconciler.model.state import State

TOOLKIT = "weni-agents-toolkit==2.10.0"

# The toolkit turns to Weni's own hosts when these are unset. No HTTP client can follow `unset://`.
NO_ADDRESSES = {name: f"unset://{name}" for name in ("FLOWS_BASE_URL", "RETAIL_BASE_URL")}

_PROJECT_VARIABLES = {"auth_token": "WENI_AUTH_TOKEN", "uuid": "PROJECT_UUID"}


def variable_name(*words: str) -> str:
    return re.sub(r"\W", "_", "_".join(words)).upper()


@dataclass(frozen=True)
class WeniAgent:
    """The settings that an agent shares with its classes."""

    name: str = ""
    # Each declared credential, with the variables that may hold it, the first choice first.
    credentials: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    constants: Mapping[str, Any] = field(default_factory=dict)

    def context(self, environ: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, Any]:
        """The namespaces of a context. What is `given` lies over what the environment supplies."""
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
        return context | {"agent": self.name, "unset_credentials": unset}


def secrets_of(context: Mapping[str, Any]) -> list[Any]:
    token = context.get("project", {}).get("auth_token", "")
    return [*context.get("credentials", {}).values(), token]


def weni_agent(state: State, address: Address) -> WeniAgent:
    weni = state.specs[address]["weni"]
    # A bare variable would hand one agent's secret to every other that chose the same key.
    contested = {
        variable_name(key)
        for other, spec in state.specs.items()
        if other.kind == "agent" and other != address
        for key in spec["weni"].get("credentials", ())
    }
    credentials = {}
    for key in weni.get("credentials", ()):
        bare = () if variable_name(key) in contested else (key, variable_name(key))
        credentials[key] = tuple(dict.fromkeys((variable_name(address.name, key), *bare)))
    constants = {
        key: constant.get("default") for key, constant in weni.get("constants", {}).items()
    }
    return WeniAgent(address.name, credentials, constants)


def owner_of(state: State, tool: Address) -> WeniAgent:
    """The agent that defines a Weni tool. Another that merely uses it lends it no credentials."""
    key = state.specs[tool]["weni"].get("key")
    owner = Address("agent", tool.name.removesuffix(f".{key}"))
    return weni_agent(state, owner) if key and owner in state.rows else WeniAgent()
