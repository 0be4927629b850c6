"""Functions and tools as values: all that running one needs from a state."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError, did_you_mean
from reconciler.model.specs import REQUIREMENTS, Spec, digest, entry, function_digest
from reconciler.model.state import State
from reconciler.runtime.functions.weni import WeniAgent, owner_of


@dataclass(frozen=True)
class Function:
    """One revision of a function, with the connectors deployed beside it."""

    name: str
    spec: Spec
    connectors: Mapping[str, Spec]
    weni: bool = False  # whether a Weni definition names it, so that it needs the toolkit
    # wowbits-cli stores no requirements: its functions count on the packages installed beside it.
    inherits_packages: bool = False

    @cached_property
    def digest(self) -> str:
        return function_digest(self.spec)

    @cached_property
    def identity(self) -> str:
        """Equal for functions that one worker can serve."""
        return digest([self.name, self.digest, self.connectors, self.weni, self.inherits_packages])

    @property
    def is_single_file(self) -> bool:
        """Whether it is `NAME.py` alone, with no folder of its own."""
        file, name = entry(self.spec)
        return file == f"{name}.py" and self.spec["files"].keys() <= {file, REQUIREMENTS}


@dataclass(frozen=True)
class FunctionTool:
    """A tool that is backed by a function. It stays usable after later applies."""

    address: Address
    spec: Spec
    function: Function
    agent: WeniAgent  # empty unless the tool comes from a Weni definition

    @property
    def name(self) -> str:
        """What the model calls it: the name or Weni key, in characters that providers accept."""
        return re.sub(r"[^A-Za-z0-9_-]", "_", self.spec["weni"].get("key", self.address.name))[:64]

    @property
    def apm(self) -> bool:
        return bool(self.spec["apm"])

    @property
    def weni_parameters(self) -> Mapping[str, Spec]:
        return self.spec["weni"].get("parameters") or {}

    def contact_fields(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that Weni saves on the contact.

        Keep them with the conversation, and give later calls `contact={"fields": kept}`.
        """
        return {
            name: arguments[name]
            for name, parameter in self.weni_parameters.items()
            if parameter.get("contact_field") and arguments.get(name) is not None
        }

    def is_final(self, result: Any) -> bool:
        """Whether the result is Weni's `FinalResponse`, after which the agent adds nothing."""
        return bool(self.spec["weni"]) and result == {"is_final_output": True}


def function_tool(state: State, address: Address) -> FunctionTool:
    """The tool at the address. Raises `WowbitsError` if there is none, or it has no function."""
    spec = find(state, address)
    if spec["type"] == "MCP_SERVER":
        raise WowbitsError(
            f"{address} stands for the tools of an MCP server, not for a Python function. "
            "Reach them through an agent, with `wowbits chat` or `wowbits run agent`."
        )
    if spec["type"] != "PYTHON_FUNCTION":
        raise WowbitsError(f"{address} has type {spec['type']}, which nothing can run.")
    if not spec["python_function_name"]:
        raise WowbitsError(f"{address} has no function. Apply its definition again.")
    function = find_function(state, spec["python_function_name"], weni=bool(spec["weni"]))
    return FunctionTool(address, spec, function, owner_of(state, address))


def find_function(state: State, name: str, *, weni: bool = False) -> Function:
    address = Address("function", name)
    spec = find(state, address)
    connectors = {
        other.name: connector
        for other, connector in state.specs.items()
        if other.kind == "connector" and connector["status"] == "ACTIVE"
    }
    return Function(name, spec, connectors, weni, state.rows[address].record is None)


def find(state: State, address: Address) -> Spec:
    if address not in state.rows:
        known = sorted(other.name for other in state.rows if other.kind == address.kind)
        # A Weni tool is named AGENT.KEY, and may be asked for by its key.
        keyed = " or ".join(f'"{name}"' for name in known if name.endswith(f".{address.name}"))
        near = f" Did you mean {keyed}?" if keyed else did_you_mean(address.name, known)
        hint = near or " `wowbits apply` deploys what the files define."
        raise WowbitsError(f'No {address.kind} "{address.name}" is deployed.{hint}')
    return state.specs[address]
