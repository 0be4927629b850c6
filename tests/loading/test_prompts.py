"""Prompt files, defaults and overrides, and text that would silently mean something else."""

import shlex

import pytest

from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.loading.yaml_values import MAX_BYTES
from reconciler.model.graph import MAX_DEPTH
from reconciler.model.kinds import parse_address
from tests.support.documents import agent, connector, mcp, project, skill
from tests.support.workspace import codes

TONE = {"file": "prompts/tone.md"}


def spec(ws, address, environment=None):
    return load_project(Scope(ws.root)).desired(environment).resources[parse_address(address)]


def test_wowbits_columns_hold_the_resolved_prompt_however_the_file_is_saved(workspace):
    workspace.define(project(), agent("desk", instructions=TONE))
    workspace.define(skill("triage", instructions=[TONE, "Pick the queue.\n"]), file="a/b.yaml")
    workspace.write("prompts/tone.md", "Be kind.\nBe brief.\n")
    workspace.apply()
    assert workspace.sql("SELECT instructions FROM agents") == [("Be kind.\nBe brief.",)]
    joined = "Be kind.\nBe brief.\n\nPick the queue."
    assert workspace.sql("SELECT instructions FROM skills") == [(joined,)]
    workspace.write("prompts/tone.md", b"\xef\xbb\xbfBe kind.\r\nBe brief. \r\n  ")
    assert workspace.actions() == {}
    workspace.write("a/prompts/tone.md", "The file beside the YAML comes first.")
    assert workspace.actions() == {"skill.triage": "update"}


@pytest.mark.parametrize(
    ("file", "refusal", "place"),
    [
        ("missing.md", "no-such-file", "agents.yaml:5:"),
        ("ignored.md", "forbidden-path", "agents.yaml:5:"),
        (".env", "forbidden-path", "agents.yaml:5:"),
        ("../outside.md", "forbidden-path", "agents.yaml:5:"),
        ("link.md", "forbidden-path", "agents.yaml:5:"),
        ("folder", "irregular-file", "agents.yaml:5:"),
        ("huge.md", "over-limit", "agents.yaml:5:"),
        ("latin.md", "not-utf8", "latin.md:2:"),
    ],
)
def test_a_bad_prompt_file_gets_a_located_error_and_nothing_is_written(ws, file, refusal, place):
    ws.write("agents.yaml", f"kind: agent\nname: a\ninstructions:\n- Help.\n- file: {file}\n")
    ws.write(".gitignore", "ignored.md\n")
    for name in ("ignored.md", ".env", "../outside.md", "folder/x"):
        ws.write(name, "text")
    ws.write("latin.md", b"ok\ncaf\xe9")
    (ws.root / "link.md").symlink_to("../outside.md")
    with (ws.root / "huge.md").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    printed = ws.fails("apply", "--auto-approve")
    assert (codes(printed), printed[: len(place)]) == ([refusal], place)
    assert ws.dump() == {}


def test_prompts_may_not_expand_without_limit(ws):
    ws.write("prompts/tone.md", "Be kind. " * 10_000)
    ws.define(agent("a", instructions=[TONE] * 400))
    assert ws.refusals("validate") == ["over-limit"]


def test_the_strongest_layer_wins(ws):
    defaults = {"config": {"model": "base", "temperature": 1, "model_config": {"a": 1, "b": 2}}}
    prod = {
        "defaults": {"config": {"default_model": "prod", "model_config": {"b": None}}},
        "skill.overridden": {"config": {"model": "override", "temperature": None}},
        "agent.plain": {"instructions": [TONE]},
    }
    ws.write("prompts/tone.md", "Be kind.")
    ws.define(
        project(defaults=defaults | {"guardrails": ["No refunds."]}, environments={"prod": prod}),
        agent("plain", config={"model": None}),
        skill("own", config={"model": "own", "temperature": 0}),
        skill("overridden", config={"model": "own"}),
    )
    assert spec(ws, "agent.plain").config.model == "base"
    plain, own, overridden = (
        spec(ws, address, "prod") for address in ("agent.plain", "skill.own", "skill.overridden")
    )
    assert [s.config.model for s in (plain, own, overridden)] == ["prod", "own", "override"]
    assert [s.config.temperature for s in (plain, own)] == [1, 0]
    assert overridden.config.temperature == type(own.config)().normalised().temperature
    assert (plain.instructions, plain.guardrails) == ("Be kind.", ("No refunds.",))
    assert own.config.model_config == {"a": 1}


def test_null_in_an_override_removes_a_header(ws):
    prod = {"mcp.m": {"config": {"headers": {"X-Debug": None}}}}
    headers = {"X-Debug": "1", "X-Team": "a"}
    ws.define(project(environments={"prod": prod}), mcp("m", config={"headers": headers}))
    assert spec(ws, "mcp.m", "prod").config == {"headers": {"X-Team": "a"}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("config:\n\xa0\xa0model: m", "U+00A0"),
        ("config:\n  model: m\n\u2003\u2003temperature: 1", "U+2003"),
        ("tools:\n\xa0\xa0- a\n\xa0\xa0- b", "U+00A0"),
        ("config:\n\tmodel: m", "a tab"),
        ("config:\n  model:\xa0m", "U+00A0"),
    ],
)
def test_an_invisible_character_in_the_layout_is_named(ws, text, expected):
    ws.write("agents.yaml", f"kind: agent\nname: a\n{text}\n")
    assert expected in ws.fails("validate")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("instructions: Send outages to #ops-help and never restart.", ["cut-text"]),
        ("instructions: Hi.\nguardrails:\n- Use #ops", ["cut-text"]),
        ("instructions: Hi.\ndescription: #1 in sales", ["cut-text"]),
        ("instructions: Prix\xa05 € # a note\nguardrails: [Be kind.] #why\n#note", []),
        ("instructions: |\n  Send outages to #ops.\nconfig:\n  model: m #cheap", []),
        ("instructions: Write to\n  #ops at once.", ["cut-text"]),
        ("instructions: Hi.\nguardrails:\n  - Be kind.\n  #- Be brief.\n#tools: [a]", []),
        ("instructions: ${file:p.md}", ["unread-file"]),
        ("instructions: prompts/tone.md", ["unread-file"]),
        (
            "instructions: Hi.\nguardrails: [Never give legal, tax or medical advice.]",
            ["split-text"],
        ),
        ("instructions: [Be kind., Cite README.md]\nguardrails: [be kind, be brief]", []),
    ],
)
def test_text_that_yaml_would_misread_is_pointed_out(ws, text, expected):
    ws.write("agents.yaml", f"kind: agent\nname: a\n{text}\n")
    applied = ws.run("apply", "--auto-approve")
    assert (codes(applied.err), applied.code) == (expected, int(expected == ["cut-text"]))
    assert codes(ws.run("plan").err) == expected


@pytest.mark.parametrize(
    "value", ["Bearer ${TOKEN}", "Bearer $TOKEN", "${TOKEN:-x}", "${{ secrets.TOKEN }}"]
)
def test_another_program_s_way_to_name_a_variable_is_refused(ws, value):
    ws.define(mcp("m", config={"headers": {"Authorization": value}}), connector("c", key=value))
    printed = ws.fails("validate")
    assert codes(printed, "error") == ["bad-variable"] * 2
    assert "Write ${env:TOKEN}" in printed


def test_a_variable_that_the_server_s_program_fills_in_is_left_alone(ws):
    config = {"command": "npx", "args": ["--header", "X:${AUTH}"], "env": {"AUTH": "${env:A}"}}
    ws.define(mcp("m", config=config), connector("c", path="/orders/${id}"))
    assert codes(ws.run("validate").err, "error") == []


@pytest.mark.parametrize(
    ("schema", "is_valid"),
    [
        ({"type": "text"}, False),
        ({"$schema": 7}, False),
        ({"properties": {"a": {"$ref": "https://example.com/a.json"}}}, False),
        ({"$ref": "#/$defs/missing"}, False),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"const": None}}}, True),
    ],
)
def test_an_output_schema_is_a_json_schema_that_stands_alone(ws, schema, is_valid):
    ws.define(project(defaults={"config": {"output_schema": schema}}), agent("a"))
    if is_valid:
        assert spec(ws, "agent.a").config.output_schema == schema
    else:
        assert ws.refusals("validate") == ["bad-output-schema"]


def test_a_chain_of_skills_has_a_limit(ws):
    def chain(length):
        skills = [skill(f"s{n}", skills=[f"s{n + 1}"]) for n in range(1, length)]
        ws.define(agent("a", skills=["s1"]), *skills, skill(f"s{length}"))

    chain(MAX_DEPTH)
    ws.ok("validate")
    chain(MAX_DEPTH + 1)
    assert ws.refusals("validate") == ["over-limit"]


def test_two_agents_cannot_swap_names(ws):
    ws.define(agent("a", renamed_from="b"), agent("b", renamed_from="a"))
    assert ws.refusals("validate") == ["rename-conflict"]


@pytest.mark.parametrize(
    "text", ["researcher: {role: R}", "agents: [{role: R}]", "agents: {researcher: {role: R}}"]
)
def test_the_advice_for_another_framework_s_file_works_when_followed(ws, text):
    ws.write("agents.yaml", text)
    assert "list it in .wowbitsignore" in ws.fails("plan", ".")
    ws.write(".wowbitsignore", "agents.yaml\n")
    printed = ws.fails("plan", ".")
    assert "--destroy" not in printed
    ws.ok(*shlex.split(printed.split("`")[-2])[1:])
    ws.ok("validate", ".")


@pytest.mark.parametrize("file", ["prompts/tone.md", "lib/a.py", "functions/f.py", "agents.yaml"])
def test_a_literal_secret_is_warned_of_also_after_an_apply(ws, file):
    ws.define(project(shared=["lib"]), agent("a", instructions=TONE), functions=["f"])
    ws.write("prompts/tone.md", "Be kind.\n")
    ws.write("lib/a.py", "")
    with (ws.root / file).open("a") as opened:
        opened.write(f"# ghp_{'aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL3oR5'}\n")
    ws.apply()
    assert codes(ws.ok("plan").err) == ["literal-secret"]


@pytest.mark.parametrize(
    ("part", "advice"), [("Note: be brief", "in quotes"), ("file: loop.md", "leads nowhere")]
)
def test_a_part_that_is_neither_text_nor_a_file_is_explained_at_its_line(ws, part, advice):
    ws.write("agents.yaml", f"kind: agent\nname: a\ninstructions:\n- {part}\n")
    (ws.root / "loop.md").symlink_to("loop.md")
    assert any("agents.yaml:4:" in x and advice in x for x in ws.fails("validate").splitlines())


@pytest.mark.parametrize(
    ("text", "edits"),
    [
        ("word " * 80_000 + "holds " + "word " * 80_000, 1),
        ("".join(f"Rule {n} {'holds' if n % 2 else 'stays'} here.\n" for n in range(8000)), 4000),
    ],
    ids=["one line of 800 kB", "every second line of 8,000"],
)
def test_the_plan_of_a_very_large_prompt_points_out_each_changed_word(ws, text, edits):
    ws.write("agents.yaml", "kind: agent\nname: a\ninstructions: {file: p.md}\n")
    ws.write("p.md", text)
    ws.apply()
    ws.write("p.md", text.replace("holds", "fails"))
    assert ws.ok("plan").out.count("{+fails+}") == edits
