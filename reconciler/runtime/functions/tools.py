"""Functions and tools, each with all that running it needs from its release."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from reconciler.model.address import Address
from reconciler.model.data import to_data
from reconciler.model.digests import digest
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Connector, Function, Tool
from reconciler.model.kinds.function import CONSTRAINTS, REQUIREMENTS
from reconciler.model.kinds.tool import MCP_SERVER, PYTHON_FUNCTION
from reconciler.model.release import ReadContents, Release, Resolutions
from reconciler.runtime.functions.variables import declared_secrets
from reconciler.runtime.functions.weni import WeniSettings, settings_for_tool


class Caller(NamedTuple):
    """What a function finds in its `tool_context`."""

    user_id: str
    session_id: str
    state: Mapping[str, Any]  # JSON data


NO_CONVERSATION = Caller("user", "direct", {})  # for `wowbits call` and `wowbits test`


class Returned(NamedTuple):
    value: Any  # JSON data
    state_changes: dict[str, Any]  # to keep with the conversation


@dataclass(frozen=True)
class RunnableFunction:
    """One version of a function, with the active connectors of its release."""

    name: str
    spec: Function
    connectors: Mapping[str, Connector]
    declared_secrets: frozenset[str]  # the variables that its release's settings use as secrets
    read_contents: ReadContents
    origin: str  # of its release
    is_weni: bool  # whether a Weni definition names it, so that it needs the toolkit
    # wowbits-cli stores no requirements: its functions use the packages installed beside it.
    inherits_packages: bool
    resolutions: Resolutions | None
    home: str | None  # names the place where the files that it makes last, if it is deployed

    @cached_property
    def digest(self) -> str:
        return self.spec.digest

    @cached_property
    def connectors_digest(self) -> str:
        return digest({name: to_data(spec) for name, spec in self.connectors.items()})

    @cached_property
    def identity(self) -> str:
        """Equal for functions that one worker can serve, whichever releases they are from."""
        packages = [self.is_weni, self.inherits_packages, self.resolutions is None]
        return digest(
            [self.name, self.digest, self.spec.env, self.connectors_digest, packages, self.home]
        )

    @property
    def is_single_file(self) -> bool:
        """Whether it is `NAME.py` alone, with no folder of its own."""
        file, name = self.spec.entry_file, self.spec.entry_name
        return file == f"{name}.py" and self.spec.files.keys() <= {file, REQUIREMENTS, CONSTRAINTS}


@dataclass(frozen=True)
class FunctionTool:
    """A tool that is backed by a function. It stays usable after later applies."""

    address: Address
    spec: Tool
    function: RunnableFunction
    settings: WeniSettings  # empty unless the tool comes from a Weni definition

    @property
    def name(self) -> str:
        """What the model calls it: the name or Weni key, in characters that providers accept."""
        return re.sub(r"[^A-Za-z0-9_-]", "_", self.spec.weni.key or self.address.name)[:64]

    @cached_property
    def identity(self) -> str:
        """Equal for tools that a model is told the same about."""
        return digest([self.address, to_data(self.spec), self.function.identity])

    def contact_fields(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that Weni saves on the contact.

        Keep them with the conversation, and give later calls `contact={"fields": kept}`.
        """
        return {
            name: arguments[name]
            for name, parameter in self.spec.weni_parameters.items()
            if parameter.contact_field and arguments.get(name) is not None
        }

    def is_final(self, result: Any) -> bool:
        """Whether the result is Weni's `FinalResponse`, after which the agent adds nothing."""
        return self.spec.is_weni and result == {"is_final_output": True}


# Finding a tool reads all agents and connectors, and its digests are costly, so it is done once.
_found: WeakKeyDictionary[Release, dict[str, FunctionTool]] = WeakKeyDictionary()
_declared: WeakKeyDictionary[Release, frozenset[str]] = WeakKeyDictionary()


def _declared_in(release: Release) -> frozenset[str]:
    if release not in _declared:
        _declared[release] = declared_secrets(release.specs.values())
    return _declared[release]


def function_tool(release: Release, name: str) -> FunctionTool:
    """Raises `WowbitsError` if there is no such tool, or it has no function."""
    tools = _found.setdefault(release, {})
    if name not in tools:
        tools[name] = _find_tool(release, name)
    return tools[name]


def _find_tool(release: Release, name: str) -> FunctionTool:
    address, spec = Address("tool", name), release.get(Tool, name)
    if spec.type == MCP_SERVER:
        raise WowbitsError(
            f"{address} stands for the tools of an MCP server, not for a Python function. "
            "Reach them through an agent, with `wowbits chat` or `wowbits run agent`.",
            code="not-a-function",
        )
    if spec.type != PYTHON_FUNCTION:
        raise WowbitsError(
            f"{address} has type {spec.type}, which nothing can run.", code="unrunnable-type"
        )
    if not spec.python_function_name:
        raise WowbitsError(
            f"{address} has no function. Apply its definition again.", code="damaged-row"
        )
    function = runnable_function(release, spec.python_function_name, is_weni=spec.is_weni)
    return FunctionTool(address, spec, function, settings_for_tool(release, name))


def runnable_function(release: Release, name: str, *, is_weni: bool = False) -> RunnableFunction:
    address, spec = Address("function", name), release.get(Function, name)
    return RunnableFunction(
        name=name,
        spec=spec,
        connectors={n: spec for n, spec in release.all(Connector).items() if spec.is_active},
        declared_secrets=_declared_in(release),
        read_contents=release.read_contents,
        origin=release.origin,
        is_weni=is_weni,
        inherits_packages=address in release.never_applied,
        resolutions=release.resolutions,
        home=digest(release.ids[address])[:32] if release.is_deployed else None,
    )
