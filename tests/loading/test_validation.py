import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from reconciler.loading import schema
from reconciler.model.kinds import KINDS
from tests.support.documents import SEQUENTIAL, agent, mcp, project, skill, tool
from tests.support.workspace import codes, fields_of

REPOSITORY = Path(__file__).parents[2]


def test_every_kind_has_a_valid_schema_that_an_editor_can_follow():
    files = {file.name: json.loads(file.read_text()) for file in schema.FOLDER.glob("*.json")}
    assert {f"{kind}.schema.json" for kind in (*KINDS, "project", "weni")} <= files.keys()
    for content in files.values():
        Draft202012Validator.check_schema(content)
    example = REPOSITORY / "project" / "agents.yaml"
    named = example.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    registry = Registry().with_resources((n, Resource.from_contents(c)) for n, c in files.items())
    editor = Draft202012Validator(
        json.loads((example.parent / named).read_text()), registry=registry
    )
    assert all(map(editor.is_valid, yaml.safe_load_all(example.read_text())))
    assert not editor.is_valid(agent("a", config={"temperature": "hot"}))
    assert not editor.is_valid({"agents": {"a": {"name": "No description"}}})


def test_all_independent_problems_come_in_one_run(ws):
    ws.write("functions/find.py", "def find(:\n")
    ws.write("broken.yaml", "kind: skill\nname: [hidden\n")
    ws.write(
        "agents.yaml",
        """\
        kind: tool
        name: find
        ---
        kind: skill
        name: orders
        instructions: Look.
        tools: [fnid]
        skills: [hidden]
        config: {temperature: warm}
        ---
        kind: agent
        name: desk
        instrutions: Help.
        status: ACTIV
        """,
    )
    printed = ws.fails("validate")
    places = [line.partition(": error")[0] for line in printed.splitlines()]
    assert list(zip(places, codes(printed), strict=True)) == [
        ("agents.yaml:7:9", "unknown-reference"),
        ("agents.yaml:9:10", "bad-value"),
        ("agents.yaml:13:1", "misspelled-key"),
        ("agents.yaml:14:1", "bad-value"),
        ("broken.yaml:3:1", "bad-yaml"),
        ("functions/find.py:1:10", "bad-code"),
    ]
    assert re.findall(r'Did you mean "(\w+)"', printed) == ["find", "instructions", "ACTIVE"]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (agent("a", model="x"), "belongs one level down, under `config`"),
        (agent("a", config={"tools": []}), "`config.tools`. It belongs one level up"),
        (agent("a", config={"Temprature": 1}), 'Did you mean "temperature"?'),
        (agent("a" * 256), "`name` may have at most 255 characters, but has 256"),
        (agent("a", config={"model": "m" * 256}), "`config.model` may have at most 255"),
        (agent("a", config={"output_key": "k" * 256}), "may have at most 255"),
        (agent("a", config={"max_output_tokens": 2**31}), "must be at most 2147483647"),
        (agent(7), "`name` must be text, but is a number. Put it in quotes."),
        (agent("a", skills="b"), "`skills` must be a list, but is text"),
        (agent("a", config=SEQUENTIAL), "is sequential but has no skills"),
        ({"kind": "agent"}, "This document needs `name`"),
        ({"kind": "skil", "name": "s"}, 'Did you mean "skill"?'),
        ({"name": "s"}, "This document needs a `kind`"),
        ({"kind": "connector", "name": "c"}, "needs `provider`"),
        ({"kind": "wowbits_mcp_config", "config": {"url": "u"}}, "`config` needs `name`"),
        ({"kind": "function", "name": "f"}, "function.f has no code"),
        (tool("t"), "Add functions/t.py"),
        (project(external=["search"]), "must be an address such as skill.search"),
        (project(environments={"p": {"agent.x": {}}}), "overrides agent.x, which is not defined"),
    ],
)
def test_a_mistake_is_named(ws, document, expected):
    ws.define(document)
    error = ws.fails("validate")
    assert expected in error
    assert error.startswith("agents.yaml:")
    assert error.count("\n") == 1


def test_other_unknown_keys_warn_and_strict_makes_that_an_error(ws):
    ws.define(agent("a", owner_team="support", apm=True, **{"x-notes": "silent"}))
    warnings = ws.ok("validate").err
    assert "warning: Unknown key `owner_team`. It has no effect." in warnings
    assert "x-notes" not in warnings
    assert "error: Unknown key `owner_team`" in ws.fails("validate", "--strict")


def test_what_would_do_nothing_is_a_warning(ws):
    ws.define(
        tool("find"),
        skill("step", instructions=""),
        agent("desk", tools=["find"], skills=["step"], config=SEQUENTIAL),
        functions=["find"],
    )
    warnings = ws.ok("validate").err
    assert "skill.step has no instructions" in warnings
    assert "agent.desk is sequential, so it cannot use tools" in warnings


def test_a_cycle_is_printed(ws):
    ws.define(skill("a", skills=["b"]), skill("b", skills=["c"]), skill("c", skills=["a"]))
    assert "agents.yaml:17:5: error: Skills form a cycle: a -> b -> c -> a." in ws.fails("validate")


def test_copies_that_agree_are_one_resource(ws):
    ws.define(skill("s", config={"default_model": "gpt-4.1"}, skills=[]), file="a.yaml")
    ws.define(skill("s", description="Described once."), file="b.yaml")
    assert fields_of(ws.plan(), "skill.s")["description"] == (None, "Described once.")


def test_copies_that_differ_name_both_places_and_the_field(ws):
    ws.define(skill("s", config={"temperature": 0.5}), file="a.yaml")
    ws.define(skill("s"), file="b.yaml")
    assert ws.fails("validate").startswith(
        "b.yaml:1:1: error: skill.s is also defined at a.yaml:5:3, with another "
        "`config.temperature`."
    )


def test_every_way_to_define_a_server_gives_the_same_row(ws):
    settings = {"transport_mode": "sse"}
    ws.define(
        mcp("graph", url="http://g", config=settings),
        tool("t", type="MCP_SERVER", mcp_config_name="graph", url="http://g", mcp_config=settings),
    )
    inner = {"name": "graph", "url": "http://g", "config": settings}
    ws.define({"kind": "wowbits_mcp_config", "config": inner}, file="mcps/other/config.yaml")
    ws.apply("--strict")
    assert ws.specs()["mcp.graph"] == {"url": "http://g", "config": settings, "protect": False}


def test_the_first_spelling_of_the_model_wins_as_in_wowbits(ws):
    ws.define(agent("a", config={"model": "second", "default_model": "first"}))
    assert fields_of(ws.plan(), "agent.a")["config.model"] == (None, "first")


def test_routing_claims_may_not_collide(ws):
    ws.define(
        agent("a", routing={"default": True, "keywords": ["Déjà vu"]}),
        agent("b", routing={"default": True, "keywords": ["deja  VU"]}),
        agent("retired", status="INACTIVE", routing={"default": True}),
    )
    errors = ws.fails("validate")
    assert "Both agent.a and agent.b are the default" in errors
    assert 'Both agent.a and agent.b claim the keyword "deja  VU"' in errors
    assert "retired" not in errors


def test_what_an_apply_found_valid_is_checked_again_once_it_changes(ws):
    ws.define(project(), tool("find"), agent("a", note_to_self="x"), functions=["find"])
    ws.apply()
    assert "Unknown key `note_to_self`" in ws.ok("plan").err
    ws.write("functions/find.py", "def lost(): ...\n")
    ws.define(project(), tool("find"), agent("a", status="GONE"))
    errors = ws.fails("plan")
    assert 'does not define its entry point "find"' in errors
    assert "`status` must be one of" in errors
