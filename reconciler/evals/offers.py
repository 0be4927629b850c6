"""What models are offered in place of the tools whose workers and servers a case does not start."""

from collections.abc import Iterator, Sequence
from typing import Any

from reconciler.evals.errors import Unrunnable
from reconciler.model.evals import Case, names_of, offers_unknown_names, tools_of
from reconciler.model.kinds import Function, Skill, Tool
from reconciler.model.kinds.tool import MCP_SERVER, PYTHON_FUNCTION
from reconciler.model.release import Release
from reconciler.runtime.agents.signatures import declared_from_source
from reconciler.runtime.agents.tools import accepted_name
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
    """The tools of a case's agent in one release, as the case names and describes them."""

    def __init__(self, case: Case, release: Release) -> None:
        self._case, self._release = case, release
        self.tools = tools_of(case.agent, release.specs)
        self.started = {tool for name in case.live if (tool := self._behind(name))}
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

    def _behind(self, live: str) -> str | None:
        """The tool that has to be started for a name in `live`, if the agent has it."""
        if live in self.tools:
            return live
        found = [name for name, tool in self.tools.items() if live in names_of(name, tool)]
        if not found and not self._is_defined(live):
            found = [name for name, tool in self.tools.items() if offers_unknown_names(tool)]
        if len(found) > 1:
            choices = " or ".join(found)
            raise Unrunnable(f"{live} may belong to {choices}. Name that tool in `live` instead.")
        return found[0] if found else None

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
        tools = {**self._release.all(Tool), **self.tools}
        is_tool = any(name in names_of(other, tool) for other, tool in tools.items())
        return is_tool or name in self._release.all(Skill)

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


def _schema_for(samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
    types = {key: _JSON_TYPES.get(type(v), "string") for args in samples for key, v in args.items()}
    return {"type": "object", "properties": {key: {"type": types[key]} for key in sorted(types)}}
