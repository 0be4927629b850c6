"""An eval case: a conversation with an agent, and what should come of it. It is never deployed."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from reconciler.model.address import Address
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Specs, Tool
from reconciler.model.kinds.tool import MCP_SERVER
from reconciler.model.tool_names import accepted_name, qualified_name

JUDGED = "llm-rubric"


class Mock(Struct, frozen=True):
    """One answer of a tool that does not run."""

    args: dict[str, Any] = {}  # it answers the calls that have these arguments, among others
    result: Any = None
    error: str | None = None
    # What the model is told of a tool that the files do not describe, such as an MCP server's.
    description: str | None = None
    parameters: dict[str, Any] | None = None


class ExpectedCall(Struct, frozen=True):
    tool: str
    args: dict[str, Any] = {}


class Assertion(Struct, frozen=True):
    type: str
    value: Any = None

    @property
    def is_negated(self) -> bool:
        return self.type.startswith("not-")

    @property
    def test(self) -> str:
        """The type without its `not-`."""
        return self.type.removeprefix("not-")


class CaseTurn(Struct, frozen=True):
    say: str
    calls: tuple[ExpectedCall, ...] = ()
    not_calls: tuple[str, ...] = ()
    assertions: tuple[Assertion, ...] = field(default=(), name="assert")


class AdkScoring(Struct, frozen=True):
    """How a case from one of ADK's files is scored, as JSON data of ADK's own types."""

    invocations: list[dict[str, Any]]  # one for each turn
    metrics: list[dict[str, Any]]


class Case(Struct, frozen=True):
    name: str
    agent: str
    turns: tuple[CaseTurn, ...]
    mocks: dict[str, tuple[Mock, ...]] = {}
    live: tuple[str, ...] = ()
    user: str = "user"
    state: dict[str, Any] = {}  # of the session, before the first message
    judge: str | None = None  # the model for `llm-rubric`
    adk: AdkScoring | None = None
    unsupported: str | None = None  # why a case from one of ADK's files cannot run

    @property
    def has_checks(self) -> bool:
        if self.adk:
            return bool(self.adk.metrics)
        return any(turn.calls or turn.not_calls or turn.assertions for turn in self.turns)

    def called_names(self) -> Iterator[str]:
        """Every name that it mocks, expects or forbids."""
        yield from self.mocks
        for turn in self.turns:
            yield from (*(call.tool for call in turn.calls), *turn.not_calls)


def key_count(args: Any) -> int:
    """At every depth. A mock with more keys has to come first, or one with fewer would answer."""
    if isinstance(args, dict):
        return len(args) + key_count(list(args.values()))
    return sum(map(key_count, args)) if isinstance(args, list) else 0


def tools_of(agent: str, specs: Specs) -> dict[str, Tool | None]:
    """The tools of an agent and of the skills below it, by name. An external one is None."""
    found: dict[str, Tool | None] = {}
    for address in sorted(reachable([Address("agent", agent)], uses(specs))):
        if address.kind == Tool.kind:
            spec = specs.get(address)
            found[address.name] = spec if isinstance(spec, Tool) else None
    return found


def names_of(name: str, tool: Tool | None) -> set[str]:
    """What a case may call a tool: its name, its Weni key, or a name in its `tool_filter`.

    Each also counts as a model calls it. The name of a tool that stands for a server is left out.
    """
    if tool and tool.type == MCP_SERVER:
        server = str(tool.mcp_config_name)
        names = {*tool.tool_filter, *(qualified_name(server, own) for own in tool.tool_filter)}
    else:
        names = {name, (tool and tool.weni.key) or name}
    return names | set(map(accepted_name, names))


def offers_unknown_names(tool: Tool | None) -> bool:
    """Whether only a server or a database could tell what the model may call through it."""
    return tool is None or (tool.type == MCP_SERVER and not tool.tool_filter)
