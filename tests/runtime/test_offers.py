"""What a turn is told of each tool, and what it costs to find out."""

import asyncio
import subprocess
import sys

import pytest

from reconciler.model.address import Address
from reconciler.model.kinds import Agent, Mcp, Tool
from reconciler.model.release import Release
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.tool_schemas import adapted
from reconciler.runtime.agents.toolbox import Toolbox
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import FunctionRunner
from reconciler.runtime.idle import DEFAULT_IDLE_LIMITS
from tests.runtime.test_mcp import PROGRAM

DESK = Address("agent", "desk")
STOCK = {"command": sys.executable, "args": [PROGRAM, "stdio"]}


def blueprint(server=STOCK, **tools):
    specs = {
        Address("tool", name): Tool(type="MCP_SERVER", mcp_config_name="stock", **keys)
        for name, keys in tools.items()
    }
    specs |= {Address("mcp", "stock"): Mcp(config=server), DESK: Agent(tools=tuple(tools))}
    return Blueprint.of(Release("test", "test", specs, {}, lambda _: {}), "desk")


def offers(*blueprints, only=None):
    async def collect():
        toolbox = Toolbox(FunctionRunner(), sys.__stderr__, DEFAULT_IDLE_LIMITS, print, print)
        found = []
        try:
            for one in blueprints:
                async with toolbox.opened(one, Trace("desk"), only) as offered:
                    found.append({offer.name: offer for offer in offered[DESK]})
        finally:
            await toolbox.aclose()
        return found

    return asyncio.run(collect())


def test_the_strictest_approval_counts_and_a_change_alters_the_digest():
    guarded = {"tool_filter": ("note",), "require_confirmation": True}
    first, same, other_tool, other_server = offers(
        blueprint(everything={}, notes=guarded),
        blueprint(everything={}, notes=guarded),
        blueprint(everything={}, notes=guarded | {"timeout": 5}),
        blueprint(STOCK | {"env": {"STOCK_KEY": "another"}}, everything={}, notes=guarded),
    )

    assert [name for name, offer in first.items() if offer.needs_approval] == ["note"]
    assert first["note"].digest == same["note"].digest
    assert len({found["note"].digest for found in (first, other_tool, other_server)}) == 3


def test_a_tool_that_is_left_out_starts_no_server():
    assert offers(blueprint({"command": "no-such-program"}, shelves={}), only=()) == [{}]


def test_nothing_of_mcp_is_imported_without_a_server():
    program = "import sys, reconciler.runtime.agents.host; print('mcp' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


TEXT, NOTHING = {"type": "string"}, {"type": "object", "properties": {}}


@pytest.mark.parametrize(
    ("shape", "for_gemini"),
    [
        ({"const": "a"}, {"type": "string", "enum": ["a"]}),
        ({"oneOf": [TEXT, {"type": "null"}]}, {"anyOf": [TEXT, {"type": "null"}]}),
        ({"allOf": [TEXT], "description": "A."}, TEXT | {"description": "A."}),
        ({"$ref": "#/definitions/text"}, TEXT),
        ({"$ref": "#/properties/it"}, NOTHING),
        ({"type": "array", "items": [TEXT]}, {"type": "array", "items": {"anyOf": [TEXT]}}),
        ({"type": "string", "required": True}, TEXT),
        (
            {"properties": {"a": TEXT}, "anyOf": [{"required": ["a"]}]},
            {"anyOf": [{"type": "object", "properties": {"a": TEXT}, "required": ["a"]}]},
        ),
    ],
)
def test_gemini_is_told_all_that_a_schema_says(shape, for_gemini):
    schema = {"properties": {"it": shape}, "definitions": {"text": TEXT}}
    assert adapted(schema, for_gemini=True)["properties"]["it"] == for_gemini


def test_a_union_at_the_top_requires_only_what_every_branch_does():
    by_name = {"properties": {"by": {"const": "name"}, "name": TEXT}, "required": ["by", "name"]}
    by_id = {"properties": {"by": {"const": "id"}, "id": TEXT}, "required": ["by", "id"]}

    assert adapted({"oneOf": [by_name, by_id]}, for_gemini=False) == {
        "type": "object",
        "properties": {
            "by": {"anyOf": [{"const": "name"}, {"const": "id"}]},
            "name": TEXT,
            "id": TEXT,
        },
        "required": ["by"],
    }
