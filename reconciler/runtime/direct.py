"""Running a tool or one of Weni's active agents directly, with no model, and preparing tools."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent, Spec, Tool
from reconciler.model.kinds.tool import PYTHON_FUNCTION
from reconciler.model.release import Release
from reconciler.runtime.functions import FunctionRunner, FunctionTool, function_tool
from reconciler.runtime.functions.active import TriggerResult, active_agent, trigger


async def call_tool(
    runner: FunctionRunner,
    release: Release,
    name: str,
    arguments: Mapping[str, Any],
    warn: Callable[[str], None],
) -> Any:
    """The tool's result. The call is traced if the tool has APM on."""
    tool = function_tool(release, _bare_name(release, Tool, name))
    with _traced(tool, release.revisions.get(tool.address), warn):
        return await runner.call(tool, arguments)


async def trigger_agent(
    runner: FunctionRunner, release: Release, name: str, event: Mapping[str, Any]
) -> TriggerResult:
    """Unlike a test case, this runs an agent only while its status is ACTIVE."""
    name = _bare_name(release, Agent, name)
    agent = active_agent(release, name)
    if (status := release.get(Agent, name).status) != "ACTIVE":
        raise WowbitsError(
            f"agent.{name} is {status}. Set its `status` to ACTIVE and apply.",
            code="agent-not-active",
        )
    return await trigger(runner, agent, event)


async def prepare_functions(
    runner: FunctionRunner, release: Release
) -> AsyncIterator[tuple[str, WowbitsError | None]]:
    """Install and import each tool's function, one at a time. Yields the tool, and any failure."""
    for name, spec in sorted(release.all(Tool).items()):
        if spec.type == PYTHON_FUNCTION:
            try:
                function = function_tool(release, name).function
                await runner.describe(function)
                runner.retire(function)
            except WowbitsError as error:
                yield name, error
            else:
                yield name, None


@contextmanager
def _traced(
    tool: FunctionTool, revision: int | None, warn: Callable[[str], None]
) -> Iterator[None]:
    """With APM off, nothing of OpenTelemetry is imported or configured."""
    if not tool.spec.apm:
        yield
        return
    from reconciler.runtime.apm import Apm

    with (
        Apm(warn) as apm,
        apm.trace(None, revision) as trace,
        trace.tool(tool.address.name, traced=True, digest=tool.function.digest),
    ):
        yield


def _bare_name(release: Release, spec_type: type[Spec], given: str) -> str:
    """Users may give a name, or an address as plans print it."""
    return given if given in release.all(spec_type) else given.removeprefix(f"{spec_type.kind}.")
