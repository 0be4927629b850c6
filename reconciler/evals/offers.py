"""What models are offered in place of the tools whose workers and servers a case does not start."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from reconciler.evals.errors import Unrunnable
from reconciler.model.evals import Case, names_of, offers_unknown_names, tools_of
from reconciler.model.kinds import Function, Skill, Tool
from reconciler.model.kinds.tool import MCP_SERVER, PYTHON_FUNCTION
from reconciler.model.release import Release
from reconciler.model.tool_names import accepted_name, qualified_name
from reconciler.runtime.agents.signatures import declared_from_source
from reconciler.runtime.functions import Declaration, function_tool

_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
}


class CaseTools:
    """The tools of a case's agent in one release, as the case names and describes them.

    A case is written for the working tree. So at a ref, `head` tells what its names stand for.
    """

    def __init__(self, case: Case, release: Release, head: "CaseTools | None" = None) -> None:
        self._case, self._release, self._head = case, release, head
        self.tools = tools_of(case.agent, release.specs)
        # For each name in `live` that this agent has, the tool that has to be started.
        self._live = {name: tool for name in case.live if (tool := self._behind(name))}
        self.started = set(self._live.values())
        self.declared = {
            name: [] if name in self.started else list(self._declarations(name, tool))
            for name, tool in self.tools.items()
        }

    def as_called(self, name: str) -> str:
        """A name in the case as a model calls it."""
        tool = self.tools.get(name)
        return accepted_name((tool and tool.weni.key) or name)

    def is_function(self, name: str) -> bool:
        """Whether it is a tool whose function the files have."""
        tool = self.tools[name]
        return bool(tool and tool.python_function_name in self._release.all(Function))

    def ends_turn(self, called: str, result: Any) -> bool:
        """Whether the agent adds nothing after this result, as after Weni's `FinalResponse`."""
        names = (name for name in self.tools if self.as_called(name) == called)
        functions = (function_tool(self._release, n) for n in filter(self.is_function, names))
        return any(function.is_final(result) for function in functions)

    def live_on(self, server: str, listed: Collection[str]) -> set[str]:
        """Those of the tools that a server lists which `live` names, alone or all together."""
        found = set()
        for live, name in self._live.items():
            passing = _let_through(self.tools[name], server, listed)
            meant = {own for own in passing if accepted_name(live) in spellings(server, own)}
            if live == name and not meant:  # all of them, but no more than in the working tree
                written = (self._head or self)._release.all(Tool).get(name)
                meant = _let_through(written, server, passing)
            found |= meant
        return found

    def _behind(self, live: str) -> str | None:
        tools = self.tools
        if self._head:  # the same name may stand for something here that was never meant to run
            meant = self._head._servers_meant(live)
            tools = {name: tool for name, tool in tools.items() if meant == {_server_of(tool)}}
        if live in tools:
            return live
        found = [name for name, tool in tools.items() if live in names_of(name, tool)]
        if not found and not self._is_defined(live):
            found = [name for name, tool in tools.items() if self._may_offer(tool, live)]
        if len(found) > 1:
            choices = " or ".join(found)
            raise Unrunnable(f"{live} may belong to {choices}. Name that tool in `live` instead.")
        return found[0] if found else None

    def _servers_meant(self, live: str) -> set[str | None]:
        """None stands for a function. If the agent has no such tool, the project's tools tell."""
        if live in self._live:
            return {_server_of(self.tools[self._live[live]])}
        tools = self._release.all(Tool).items()
        return {_server_of(t) for n, t in tools if live in (n, *names_of(n, t))} or {None}

    def _may_offer(self, tool: Tool | None, live: str) -> bool:
        """Whether a name that the files do not define is taken for one of this tool's server."""
        if not offers_unknown_names(tool):
            return False
        if self._head:
            return tool is not None and live in self._head._live
        # `--live` is given to all of ADK's cases, also to those of agents with other servers.
        return not self._case.adk or live in self._case.called_names()

    def _declarations(self, name: str, tool: Tool | None) -> Iterator[Declaration]:
        if self.is_function(name):
            yield declared_from_source(function_tool(self._release, name))
        elif tool and tool.type == PYTHON_FUNCTION:  # its function is external
            yield self._described(name, tool.description)
        elif tool is None or tool.type == MCP_SERVER:
            names = tool.tool_filter if tool and tool.tool_filter else self._unclaimed_names()
            yield from map(self._described, sorted(names if tool else {name, *names}))

    def _unclaimed_names(self) -> list[str]:
        """The names in the case that nothing in the files accounts for."""
        # A server's tool may have the name of the tool that stands for the server.
        servers = {name for name, tool in self.tools.items() if offers_unknown_names(tool)}
        names = set(self._case.called_names())
        return [name for name in names if name in servers or not self._is_defined(name)]

    def _is_defined(self, name: str) -> bool:
        """By this version, or as a function or a skill that only the working tree has."""
        tools = {**self._release.all(Tool), **self.tools}
        if name in tools or any(name in names_of(*each) for each in tools.items()):
            return True
        written = (self._head or self)._release
        functions = (each for each in written.all(Tool).items() if each[1].type != MCP_SERVER)
        is_skill = name in self._release.all(Skill) or name in written.all(Skill)
        return is_skill or any(name in names_of(*each) for each in functions)

    def _described(self, name: str, description: str = "") -> Declaration:
        """As its mocks describe it. Its parameters are otherwise those that the case mentions."""
        mocks = self._case.mocks.get(name, ())
        expected = [call for turn in self._case.turns for call in turn.calls if call.tool == name]
        samples = [*(mock.args for mock in mocks), *(call.args for call in expected)]
        return Declaration(
            self.as_called(name),
            next((mock.description for mock in mocks if mock.description), description),
            next((mock.parameters for mock in mocks if mock.parameters), _schema_for(samples)),
        )


def spellings(qualifier: str, name: str) -> tuple[str, str]:
    """Which of the two a model calls depends on the other tools that it is offered."""
    return qualified_name(qualifier, name), accepted_name(name)


def _server_of(tool: Tool | None) -> str | None:
    return tool.mcp_config_name if tool else None


def _let_through(tool: Tool | None, server: str, listed: Collection[str]) -> set[str]:
    if tool is None or tool.type != MCP_SERVER or tool.mcp_config_name != server:
        return set()
    return set(listed).intersection(tool.tool_filter or listed)


def _schema_for(samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
    types = {key: _JSON_TYPES.get(type(v), "string") for args in samples for key, v in args.items()}
    return {"type": "object", "properties": {key: {"type": types[key]} for key in sorted(types)}}
