"""A project's test cases: finding what each runs, and judging what comes back."""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dotenv import dotenv_values

from reconciler.loading.functions import TESTS
from reconciler.loading.project import Project
from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic, Place, WowbitsError, did_you_mean
from reconciler.model.specs import is_active_weni, make_spec, references
from reconciler.runtime.functions.active import ActiveAgent, active_agent, trigger
from reconciler.runtime.functions.cases import AGENT_KEYS, EXPECTED, FUNCTION_KEYS, Case, read_cases
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.runner import FunctionRunner
from reconciler.runtime.functions.tools import FunctionTool, find_function, function_tool
from reconciler.runtime.functions.weni import WeniAgent
from reconciler.runtime.functions.working_tree import as_deployed


class Verdict(NamedTuple):
    passed: bool
    got: str = ""  # the output as JSON, with secrets masked
    error: str | None = None  # if there is none and the case failed, the output is not as expected

    def details(self, case: Case) -> list[str]:
        if self.error:
            return [self.error]
        got = f"got:      {self.got}"
        if self.passed:
            return [got]
        return [f"expected: {_json(case.given[EXPECTED])}", got]


class Test(NamedTuple):
    subject: Address
    case: Case
    run: Callable[[FunctionRunner], Awaitable[Verdict]]


class Suite:
    """The tests under `folder`, or all. A fault in one test file leaves the others to run."""

    def __init__(self, project: Project, desired: Desired, folder: Path | None) -> None:
        self.problems: list[Diagnostic] = []
        self._state = as_deployed(desired)
        functions = {
            address: source
            for address, source in sorted(project.function_folders.items())
            if folder is None or source.folder.is_relative_to(folder)
        }
        if folder is not None and not functions:
            raise WowbitsError(
                f"{folder} holds no function. A function's folder has a main.py, or is the "
                "`source.path` of a definition in a folder above it."
            )
        agents: dict[Path, list[Address]] = defaultdict(list)
        for address, spec in sorted(desired.resources.items()):
            if address.kind == "agent" and is_active_weni(spec):
                # Rules and preprocessors are tested through their agent.
                steps = {step for path, step in references("agent", spec) if path == ("weni",)}
                if steps & functions.keys():
                    agents[(project.root / desired.sources[address]).with_name(TESTS)] += [address]
                functions = {a: source for a, source in functions.items() if a not in steps}
        self.tests: list[Test] = []
        for address, source in functions.items():
            if source.tests:
                self.tests += self._of_function(address, source.tests, source.folder)
        for file, addresses in agents.items():
            if file.is_file():
                self.tests += self._of_agents(addresses, file)

    def _of_function(self, address: Address, file: Path, folder: Path) -> Iterator[Test]:
        tool = self._tool_on(address)
        local = self._local_settings(folder)
        for case in read_cases(file, FUNCTION_KEYS, self.problems):
            yield Test(address, case, partial(_test_tool, tool, local | dict(case.given)))

    def _of_agents(self, agents: list[Address], file: Path) -> Iterator[Test]:
        """Agents that are defined side by side share a test file, so a case may name its own."""
        local = self._local_settings(file.parent)
        specs = self._state.specs
        names = [a.name for a in specs if a.kind == "agent" and is_active_weni(specs[a])]
        for case in read_cases(file, AGENT_KEYS, self.problems):
            if (named := case.given.get("agent", "")) not in ("", *names):
                message = f'There is no active agent "{named}".{did_you_mean(named, names)}'
                self.problems.append(Diagnostic(message, case.spot.at("agent")))
            for address in agents:
                if named in ("", address.name):
                    agent = active_agent(self._state, address)
                    yield Test(address, case, partial(_test_agent, agent, local | dict(case.given)))

    def _tool_on(self, function: Address) -> FunctionTool:
        """The function's Weni tool, or else a plain one: it need not have a tool yet."""
        address = Address("tool", function.name)
        if self._state.specs.get(address, {}).get("weni"):
            return function_tool(self._state, address)
        plain = make_spec(address, {})
        return FunctionTool(address, plain, find_function(self._state, function.name), WeniAgent())

    def _local_settings(self, folder: Path) -> dict[str, Any]:
        """What Weni gives a case that lists no credentials or no globals."""
        settings = {}
        for key, file in (("credentials", folder / ".env"), ("globals", folder / ".globals")):
            try:
                values = dotenv_values(file, encoding="utf-8-sig", interpolate=False)
                settings[key] = {name: value for name, value in values.items() if value}
            except UnicodeDecodeError:
                self.problems.append(Diagnostic("This is not UTF-8 text.", Place(file)))
        return settings


async def _test_tool(
    tool: FunctionTool, given: Mapping[str, Any], runner: FunctionRunner
) -> Verdict:
    arguments = given.get("parameters", {})
    try:
        if not tool.spec["weni"]:  # Weni checks none, and its cases count on that
            arguments = (await runner.declare(tool)).checked(arguments)
        output = await runner.call_unchecked(tool, arguments, given)
    except ToolError as error:
        return Verdict(False, error=str(error))
    got = runner.mask(_json(output), tool.function, tool.agent, given)
    return Verdict(EXPECTED not in given or _equal(given[EXPECTED], output), got)


async def _test_agent(
    agent: ActiveAgent, given: Mapping[str, Any], runner: FunctionRunner
) -> Verdict:
    """Only the fields that the case expects are compared. A failure passes only if expected."""
    outcome = await trigger(runner, agent, given)
    output, expected = asdict(outcome), given.get(EXPECTED, {})
    got = runner.mask(_json(output), agent.first_function, agent.settings, given)
    if not isinstance(expected, dict):
        return Verdict(False, got)
    if outcome.error and expected.get("status") != outcome.status:
        return Verdict(False, got, outcome.error)
    return Verdict(_equal(expected, {k: v for k, v in output.items() if k in expected}), got)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _equal(one: Any, other: Any) -> bool:
    """JSON equality: `1` is `1.0`, but it is not `true`."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
