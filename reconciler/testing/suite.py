"""A project's test cases: finding what each runs, and judging what comes back."""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dotenv import dotenv_values

from reconciler.loading.functions import TESTS
from reconciler.loading.import_checks import Imports
from reconciler.loading.project import Project
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic, Place, WowbitsError
from reconciler.model.kinds import Agent, Tool
from reconciler.model.release import Release, Resolutions
from reconciler.model.wording import did_you_mean
from reconciler.runtime.functions import FunctionRunner, FunctionTool, ToolError, function_tool
from reconciler.runtime.functions.active import ActiveAgent, active_agent, trigger
from reconciler.runtime.functions.tools import runnable_function
from reconciler.runtime.functions.weni import WeniSettings
from reconciler.testing.cases import AGENT_KEYS, EXPECTED, FUNCTION_KEYS, Case, read_cases
from reconciler.testing.late_imports import failing_imports


class Verdict(NamedTuple):
    passed: bool
    details: list[str]  # the error, or the output and what was expected, with secrets masked


class Test(NamedTuple):
    subject: Address
    case: Case
    run: Callable[[FunctionRunner], Awaitable[Verdict]]


class Totals(NamedTuple):
    passed: int
    failed: int
    imported: int  # the functions without cases that could be installed and imported
    succeeded: bool  # nothing failed, and no test file has an error


class Suite:
    """The tests under `folder`, or all. A fault in one test file leaves the others to run."""

    def __init__(
        self,
        project: Project,
        environment: str | None,
        folder: Path | None,
        resolutions: Resolutions | None,
    ) -> None:
        self.problems: list[Diagnostic] = []
        self.root, desired = project.root, project.desired(environment)
        self._release = replace(Release.from_files(desired), resolutions=resolutions)
        functions = {
            address: source
            for address, source in sorted(project.function_folders.items())
            if folder is None or source.folder.is_relative_to(folder)
        }
        if folder is not None and not functions:
            raise WowbitsError(
                f"{folder} holds no function. A function's folder has a main.py, or is the "
                "`source.path` of a definition in a folder above it.",
                code="no-functions",
            )
        runnable = {address: self._tool_for(address).function for address in functions}
        agents: dict[Path, list[Address]] = defaultdict(list)
        for name, spec in sorted(self._release.all(Agent).items()):
            if spec.has_rules:
                # Rules and preprocessors are tested through their agent.
                address, steps = Address("agent", name), set(spec.weni_functions)
                if steps & functions.keys():
                    in_agent = active_agent(self._release, name).functions
                    runnable |= {Address("function", each.name): each for each in in_agent}
                    agents[(project.root / desired.sources[address]).with_name(TESTS)] += [address]
                functions = {a: source for a, source in functions.items() if a not in steps}
        self.tests: list[Test] = []
        for address, source in functions.items():
            if source.tests:
                self.tests += self._of_function(address, source.tests, source.folder)
        for file, addresses in agents.items():
            if file.is_file():
                self.tests += self._of_agents(addresses, file)
        self._runnable = runnable
        imports = Imports(
            project.tree, project.root / "functions", project.shared, project.contents
        )
        sources = project.function_folders
        self._late = {a: imports.late(sources[a]) for a in runnable if a in sources}

    async def run(self, runner: FunctionRunner, show: Callable[[str, Verdict], None]) -> Totals:
        """Check the functions' imports, then run the cases, one at a time.

        Each verdict goes to `show` as soon as it is known, but for an import that succeeds.
        """
        tested, broken = {test.subject for test in self.tests}, set()
        for address, function in self._runnable.items():
            faults = []
            try:
                if address not in tested:
                    await runner.describe(function)
                late = self._late.get(address, [])
                if address in tested:  # its cases run its own modules, after what a call sets up
                    late = [each for each in late if not each.importer]
                faults = await failing_imports(runner, function, late, self.root)
            except ToolError as error:
                faults = [] if address in tested else [str(error)]  # its cases will say so
            if faults:
                broken.add(address)
                show(f"{address} (import)", Verdict(False, faults))
            if address not in tested:
                runner.retire(function)
        failed = 0
        for test in self.tests:
            verdict = await test.run(runner)
            failed += not verdict.passed
            show(f"{test.subject} {test.case.name}", verdict)
        has_errors = any(problem.severity == "error" for problem in self.problems)
        imported = len(self._runnable.keys() - tested - broken)
        succeeded = not (failed or broken or has_errors)
        return Totals(len(self.tests) - failed, failed + len(broken), imported, succeeded)

    def _of_function(self, address: Address, file: Path, folder: Path) -> Iterator[Test]:
        tool = self._tool_for(address)
        local = self._local_settings(folder)
        for case in read_cases(file, FUNCTION_KEYS, self.problems):
            yield Test(address, case, partial(_test_tool, tool, local | dict(case.given)))

    def _of_agents(self, agents: list[Address], file: Path) -> Iterator[Test]:
        """Agents that are defined side by side share a test file, so a case may name its own."""
        local = self._local_settings(file.parent)
        names = [name for name, spec in self._release.all(Agent).items() if spec.has_rules]
        for case in read_cases(file, AGENT_KEYS, self.problems):
            if (named := case.given.get("agent", "")) not in ("", *names):
                message = f'There is no active agent "{named}".{did_you_mean(named, names)}'
                self.problems.append(Diagnostic("unknown-agent", message, case.spot.at("agent")))
            for address in agents:
                if named in ("", address.name):
                    agent = active_agent(self._release, address.name)
                    yield Test(address, case, partial(_test_agent, agent, local | dict(case.given)))

    def _tool_for(self, function: Address) -> FunctionTool:
        """The function's Weni tool, or else a plain one: it need not have a tool yet."""
        name = function.name
        if (tool := self._release.all(Tool).get(name)) and tool.is_weni:
            return function_tool(self._release, name)
        runnable = runnable_function(self._release, name)
        plain = Tool.from_fields(name, {})
        return FunctionTool(Address("tool", name), plain, runnable, WeniSettings())

    def _local_settings(self, folder: Path) -> dict[str, Any]:
        """What Weni gives a case that lists no credentials or no globals."""
        settings = {}
        for key, file in (("credentials", folder / ".env"), ("globals", folder / ".globals")):
            try:
                values = dotenv_values(file, encoding="utf-8-sig", interpolate=False)
                settings[key] = {name: value for name, value in values.items() if value}
            except UnicodeDecodeError:
                self.problems.append(Diagnostic("not-utf8", "This is not UTF-8 text.", Place(file)))
        return settings


async def _test_tool(
    tool: FunctionTool, given: Mapping[str, Any], runner: FunctionRunner
) -> Verdict:
    arguments = given.get("parameters", {})
    try:
        if not tool.spec.is_weni:  # Weni checks no arguments, and its cases rely on that
            arguments = (await runner.declare(tool)).checked(arguments)
        output, _ = await runner.call_unchecked(tool, arguments, given)
    except ToolError as error:
        return Verdict(False, [str(error)])
    expected = runner.masked(tool.function, given.get(EXPECTED))  # as the output is
    return _verdict(EXPECTED not in given or _equal(expected, output), expected, output)


async def _test_agent(
    agent: ActiveAgent, given: Mapping[str, Any], runner: FunctionRunner
) -> Verdict:
    """Only the fields that the case expects are compared. A failure passes only if expected."""
    result = await trigger(runner, agent, given)
    output, expected = asdict(result), given.get(EXPECTED, {})
    for function in agent.functions:
        expected = runner.masked(function, expected)  # as the output is
    if not isinstance(expected, dict):
        return _verdict(False, expected, output)
    if result.error and expected.get("status") != result.status:
        return Verdict(False, [result.error])
    compared = {key: value for key, value in output.items() if key in expected}
    return _verdict(_equal(expected, compared), expected, output)


def _verdict(passed: bool, expected: Any, output: Any) -> Verdict:
    got = f"got:      {_json(output)}"
    return Verdict(passed, [got] if passed else [f"expected: {_json(expected)}", got])


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _equal(one: Any, other: Any) -> bool:
    """JSON equality: `1` is `1.0`, but it is not `true`."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
