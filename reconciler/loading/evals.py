"""Reads `kind: eval` documents, and checks them against the project's agents and tools."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec

from reconciler.loading.schema import DataPath, Finding, schema, spell, violations
from reconciler.loading.unknown_keys import unknown_keys
from reconciler.loading.yaml_source import Spot
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic
from reconciler.model.evals import Case, names_of, offers_unknown_names, tools_of
from reconciler.model.kinds import Specs, Tool, of_type
from reconciler.model.kinds.spec import Fields
from reconciler.model.kinds.tool import MCP_SERVER
from reconciler.model.output_schema import schema_problem
from reconciler.model.wording import did_you_mean

_Mistake = tuple[str, DataPath, str]  # a code, where in the case, and a message
_FORBIDS_A_SERVER = (
    'has "{name}" in `not_calls`, but that stands for an MCP server, so it may forbid nothing. '
    'Name the server\'s own tools. If one of them is "{name}", list it in the `tool_filter`.'
)


class WrittenCase(NamedTuple):
    case: Case
    spot: Spot


def case_faults(document: Fields) -> list[Finding]:
    """What is wrong with a case on its own. All are errors: an ignored key would check nothing."""
    faults = [*violations("eval", document), *unknown_keys(schema("eval"), document)]
    return [fault._replace(is_error=True) for fault in faults] or list(_unusable(document))


def read_case(document: Fields) -> Case:
    """The case in a document that has no faults."""
    turns = [
        turn | {"calls": [{"tool": c} if isinstance(c, str) else c for c in turn.get("calls", ())]}
        for turn in document["turns"]
    ]
    mocks = {
        name: [mock] if isinstance(mock, dict) else mock
        for name, mock in document.get("mocks", {}).items()
    }
    return msgspec.convert({**document, "turns": turns, "mocks": mocks}, Case)


def _unusable(document: Fields) -> Iterator[Finding]:
    for name, given in document.get("mocks", {}).items():
        for mock in [given] if isinstance(given, dict) else given:
            if ("result" in mock) == ("error" in mock):
                message = f'Each mock of "{name}" needs either `result` or `error`.'
                yield Finding("bad-mock", ("mocks", name), message)
        if name in document.get("live", ()):
            message = f'"{name}" is both mocked and live. Remove one of the two.'
            yield Finding("bad-mock", ("live", name), message)
    for number, turn in enumerate(document["turns"]):
        for index, assertion in enumerate(turn.get("assert", ())):
            if fault := _assertion_fault(assertion["type"].removeprefix("not-"), assertion):
                path: DataPath = ("turns", number, "assert", index)
                yield Finding("bad-assertion", path, f"{spell(path)} {fault}.")


def _assertion_fault(test: str, assertion: Fields) -> str | None:
    value = assertion.get("value")
    if test == "is-json":
        if not isinstance(value, dict | None):
            return "takes no `value`, or a JSON Schema"
        problem = schema_problem(value) if value else None
        return problem and f"has a `value` that is not a valid JSON Schema: {problem}"
    if test == "equals":
        is_comparable = isinstance(value, str | dict | list)
        return None if is_comparable else "needs a `value`: text, a mapping or a list"
    if not (isinstance(value, str) and value):
        return "needs a `value` that is text. Put a number in quotes"
    if test == "regex":
        try:
            re.compile(value)
        except (re.error, OverflowError, RecursionError) as error:
            return f"has a `value` that is not a regular expression: {error}"
    return None


def case_problems(
    cases: Sequence[WrittenCase], specs: Specs, may_be_unread: Callable[[str], bool]
) -> Iterator[Diagnostic]:
    """`may_be_unread` says whether a file with errors might define a name."""
    names, first = CaseNames(specs, may_be_unread), dict[str, Spot]()
    for case, spot in cases:
        if (earlier := first.setdefault(case.name, spot)) is not spot:
            message = f'The case "{case.name}" is also defined at {earlier.at()}. Rename one.'
            yield Diagnostic("duplicate-case", message, spot.at("name"))
        for code, path, message in names.mistakes_in(case):
            yield Diagnostic(code, f'The case "{case.name}" {message}', spot.at(*path))


class CaseNames:
    """What the cases may name. A tool that the agent does not have counts too.

    So a case can forbid it, and a change that takes a tool away is a regression and not an error.
    """

    def __init__(
        self, specs: Specs, may_be_unread: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._specs, self._may_be_unread = specs, may_be_unread

    def mistakes_in(self, case: Case) -> Iterator[_Mistake]:
        if Address("agent", case.agent) not in self._specs:
            if not self._may_be_unread(case.agent):
                advice = did_you_mean(case.agent, self._of_kind("agent"))
                message = f'is for the agent "{case.agent}", which the files do not define.{advice}'
                yield "unknown-agent", ("agent",), message
            return
        for name in case.live:
            if name not in self._tools and name not in self._mcp_tools:
                yield from self._unknown(case, name, ("live", name))
        for name in case.mocks:
            yield from self._unknown(case, name, ("mocks", name))
        for number, turn in enumerate(case.turns):
            expected = [call.tool for call in turn.calls]
            for key, listed in (("calls", expected), ("not_calls", turn.not_calls)):
                for index, name in enumerate(listed):
                    if Address("skill", name) in self._specs:
                        continue
                    path: DataPath = ("turns", number, key, index)
                    if key == "not_calls" and name in self._mcp_tools and name not in self._tools:
                        yield "unknown-tool", path, _FORBIDS_A_SERVER.format(name=name)
                    else:
                        yield from self._unknown(case, name, path)

    def is_tool(self, name: str, agent: str) -> bool:
        """Whether a model could call a tool by this name, for all that the files say."""
        if name in self._tools or self._may_be_unread(name):
            return True
        return any(map(offers_unknown_names, tools_of(agent, self._specs).values()))

    def _unknown(self, case: Case, name: str, path: DataPath) -> Iterator[_Mistake]:
        if self.is_tool(name, case.agent):
            return
        if name in self._mcp_tools:
            advice = " That stands for an MCP server. Name one of the server's own tools."
        elif Address("skill", name) in self._specs:
            advice = " That is a skill, which always runs. Name the tools that it calls."
        else:
            advice = did_you_mean(name, self._tools)
        yield "unknown-tool", path, f'names "{name}", which is no tool that a model calls.{advice}'

    @cached_property
    def _tools(self) -> set[str]:
        """The names that a model can call."""
        return {n for a, tool in of_type(Tool, self._specs) for n in names_of(a.name, tool)}

    @cached_property
    def _mcp_tools(self) -> set[str]:
        return {a.name for a, tool in of_type(Tool, self._specs) if tool.type == MCP_SERVER}

    def _of_kind(self, kind: str) -> Iterable[str]:
        return (address.name for address in self._specs if address.kind == kind)
