"""Functions that were written for ADK, and what a failure says about the effect."""

import asyncio

import pytest

from reconciler.runtime.functions import Caller, ToolError
from tests.functions.support import eventually

pytestmark = pytest.mark.anyio

ANA = Caller("ana", "s1", {"cart": ["tea"], "gone": 1, "same": {"a": 1}})


@pytest.mark.parametrize(
    ("header", "parameter"),
    [
        ("def", "tool_context"),
        ("from google.adk.tools import ToolContext\nasync def", "tool_context: ToolContext"),
        ("from google.adk.tools.tool_context import ToolContext\ndef", "c: ToolContext | None"),
    ],
)
async def test_the_context_is_hidden_and_its_changes_come_back(deployed, runner, header, parameter):
    name = parameter.partition(":")[0]
    tool = deployed.tool(
        f"{header} f(item: str, {parameter}, **more):\n"
        f"    {name}.state['cart'].append(item)\n"
        f"    {name}.state['user:visits'] = {name}.state.get('user:visits', 0) + 1\n"
        f"    del {name}.state['gone']\n"
        f"    return [{name}.user_id, {name}.session.id]\n"
    )
    assert list((await runner.declare(tool)).parameters["properties"]) == ["item"]
    value, changes = await runner.call_as(ANA, tool, {"item": "jam", name: {"user_id": "eve"}})
    assert value == ["ana", "s1"]
    assert changes == {"cart": ["tea", "jam"], "user:visits": 1, "gone": None}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def f(tool_context): tool_context.actions", "and state, but no actions"),
        ("def f(tool_context): tool_context.state['x'] = print", r"JSON data in .*\['x'\]"),
        ("from google.adk.tools import FunctionTool\nf = 1", "needs the package google-adk"),
    ],
)
async def test_what_a_worker_cannot_offer_is_named(deployed, runner, source, said):
    with pytest.raises(ToolError, match=said):
        await runner.call(deployed.tool(source), {})


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("import os; os._exit(3)\ndef f(): pass", "not_run"),
        ("raise ValueError\ndef f(): pass", "not_run"),
        ("class Timeout(Exception): pass\ndef f(): raise Timeout", "failed"),
        ("import os\ndef f(): os._exit(3)", "unknown"),
        ("import time\ndef f(): time.sleep(60)", "unknown"),
    ],
)
async def test_a_failure_says_whether_the_function_ran(deployed, runner, source, status):
    with pytest.raises(ToolError) as raised:
        await runner.call(deployed.tool(source, timeout=0.1 if "sleep" in source else None), {})
    assert raised.value.status == status


async def test_a_shutdown_leaves_unknown_only_the_call_that_began(deployed, runner, tmp_path):
    hang = f"import time; open('{tmp_path}/%s', 'w'); time.sleep(60)"
    tools = [
        deployed.tool(f"def a(): {hang % 'a'}", name="a"),
        deployed.tool(f"{hang % 'b'}\ndef b(): pass", name="b"),
    ]
    calls = asyncio.gather(*(runner.call(tool, {}) for tool in tools), return_exceptions=True)
    await eventually(lambda: (tmp_path / "a").exists() and (tmp_path / "b").exists())
    assert await runner.call(deployed.tool("def f(): return 1"), {}) == 1  # b harms no other
    await runner.aclose()
    assert [error.status for error in await calls] == ["unknown", "not_run"]
