"""Prompt files, defaults and overrides, and text that would silently mean something else."""

import os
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


def test_null_in_an_override_removes_a_header(repository):
    ws = repository
    prod = {"mcp.m": {"config": {"headers": {"X-Debug": None}}}}
    headers = {"X-Debug": "1", "X-Team": "a"}
    ws.define(project(environments={"prod": prod}), mcp("m", config={"headers": headers}))
    ws.commit()
    ws.apply("--env", "prod")
    assert ws.specs()["mcp.m"]["config"] == {"headers": {"X-Team": "a"}}
    assert ws.actions() == {}


def write_environment(ws, entry, own="config: {model: own, model_config: {a: 1}}"):
    header = "kind: project\nname: p\ndefaults: {config: {temperature: 1}, guardrails: [Be kind.]}"
    ws.write("agents.yaml", f"{header}\nenvironments:\n  prod:\n    {entry}\n")
    ws.write("a.yaml", f"kind: agent\nname: a\ninstructions: Go.\n{own}\n")


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        ("agent.a:\n      config:\n        # temperature: 0.1", 7),
        ("agent.a:\n      config:\n        model_config:\n          # a: 2", 8),
        ("agent.a:\n      config:\n        default_model:", 8),
        ("agent.a:\n      guardrails:\n      # - Be brief.", 7),
        ("agent.a:\n      <<: {instructions: }", 7),
        ("defaults:\n      config:\n        # temperature: 0.1", 7),
        ("defaults: {config: {temperature: }}", 6),
    ],
)
def test_an_empty_key_in_an_environment_wipes_nothing(ws, entry, line):
    write_environment(ws, entry)
    printed = ws.fails("apply", "--auto-approve", "--env", "prod")
    assert codes(printed, "error") == ["empty-override"]
    assert f"agents.yaml:{line}:" in printed
    assert (ws.refusals("validate"), ws.dump()) == (["empty-override"], {})


@pytest.mark.parametrize("null", ["null", "~"])
def test_a_written_null_removes_a_value(ws, null):
    write_environment(ws, f"agent.a: {{guardrails: {null}, config: {{model_config: {null}}}}}")
    found = spec(ws, "agent.a", "prod")
    assert (found.guardrails, found.config.model_config, found.config.model) == ((), {}, "own")


def test_a_written_null_removes_a_whole_group(ws):
    write_environment(ws, "agent.a: {config: null}")
    assert spec(ws, "agent.a", "prod").config.model == "gpt-4.1"


def test_an_empty_key_means_nothing_until_another_file_gives_it_something_to_remove(ws):
    write_environment(ws, "agent.a: {routing: , description: }")
    ws.apply("--env", "prod", "--strict")
    write_environment(ws, "agent.a: {routing: , description: }", "description: Helps.")
    assert ws.refusals("plan") == ["empty-override"]


@pytest.mark.parametrize(
    ("environments", "expected"),
    [
        ("{prod: {config: {model: m}}}", "bad-key"),
        ("{prod: {agent.a: }}", "bad-value"),
        ("{prod: {defaults: {config: {temperature: hot}}}}", "bad-value"),
        ("{prod: {agent.a: {config: {model: {a: {b: }}}}}}", "bad-value"),
        ("{prod: {}, dev: 7}", "bad-value"),
        ("[prod]", "bad-value"),
        ("{prod: {}", "bad-yaml"),
    ],
)
def test_a_fault_among_the_environments_hides_none_of_them(ws, environments, expected):
    ws.write("agents.yaml", f"kind: project\nname: p\nenvironments: {environments}\n")
    ws.define(agent("a"), file="a.yaml")
    assert ws.refusals("plan", "--env", "prod") == [expected]


@pytest.mark.parametrize(("others", "status"), [([], 1), (["Go."], 0)])
def test_an_empty_prompt_file_does_not_silently_select_the_default(ws, others, status):
    ws.write("prompts/tone.md", b"\xef\xbb\xbf \n")
    own = [TONE, *others] if others else TONE
    ws.define(project(defaults={"instructions": "Default."}), agent("a", instructions=own))
    for _ in range(2):
        result = ws.run("apply", "--auto-approve")
        assert (result.code, codes(result.err)) == (status, ["empty-prompt"])
        assert result.err.startswith("agents.yaml:")


def test_a_prompt_file_that_names_another_is_pointed_out(ws):
    ws.write("prompts/tone.md", "Be kind.\n{file: more.md}\n")
    ws.define(agent("a", instructions=TONE))
    ws.apply()
    printed = ws.ok("plan").err
    assert (codes(printed), printed[:18]) == (["unread-file"], "prompts/tone.md:2:")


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


def test_a_named_pipe_is_never_opened(ws):
    ws.define(agent("desk"))
    os.mkfifo(ws.root / "x.yaml")
    (ws.root / "y.yaml").symlink_to("x.yaml")
    assert ws.refusals("plan") == ["irregular-file"] * 2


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
        ("instructions: |\n  {file: t.prompt}\n  Go.", ["unread-file"]),
        ("instructions: |\n  - file: t.md\n  - Go.", ["unread-file"]),
        ('instructions: |\n  Reply {"file": "a.pdf"} or {file: NAME}.', []),
        ("instructions: |\n  Report each as {file: src/app.py}.\n  file: handbook.txt", []),
        ("instructions: |\n  Like this:\n  ```\n  - file: README.md\n  ```", []),
        ("instructions: |\n  ```\n  a\n  ```\n  {file: t.md}", ["unread-file"]),
        ("instructions: |\n  ~~~\n  {file: a.md}\n  ~~~\n  As:\n\n      - file: README.md", []),
        ("instructions: >\n  ````\n  ```\n  {file: a.md}\n  ```\n  ````\n  Or `${file:a}`.", []),
        ("instructions: >\n  Be kind\n  {file: t.md}", ["unread-file"]),
        ('instructions: "{file: t.md} Pick the queue."', ["unread-file"]),
        ("instructions: [\n  Pick billing,\n  delivery or other.\n]", ["split-text"]),
        ("instructions: [Be brief, Answer in French]", []),
        ("instructions: [简短回答。, 使用中文。]", []),
        ("instructions: Hi.\nguardrails: [\n  Give no legal advice,\n  Stay on topic.\n]", []),
        ("instructions: [pick billing, delivery or other]", ["split-text"]),
        ("instructions: Hi.\nguardrails: [give no legal, tax or medical advice]", ["split-text"]),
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


def test_two_agents_cannot_swap_names(repository):
    repository.define(project(), agent("a"), agent("b", instructions="Other."))
    repository.commit()
    repository.apply()
    before = repository.dump()
    repository.define(project(), agent("a", renamed_from="b"), agent("b", renamed_from="a"))
    repository.commit()
    assert repository.refusals("apply", "--auto-approve") == ["rename-conflict"]
    assert repository.dump() == before


def test_misread_text_is_pointed_out_in_a_deployed_project(repository):
    def applied(text):
        repository.write("agents.yaml", f"kind: agent\nname: a\n{text}\n")
        repository.commit()
        return repository.run("apply", "--auto-approve", "--strict")

    assert applied("instructions: Hi.").code == 0
    before = repository.dump()
    assert "U+00A0" in applied("config:\n\xa0\xa0model: m").err
    assert "a tab" in applied("config:\n\tmodel: m").err
    assert codes(applied("instructions: Send outages to #ops-help.").err) == ["cut-text"]
    split = applied("instructions: ${file:p.md}\nguardrails: [Never give legal, tax advice.]")
    assert codes(split.err)[:2] == ["unread-file", "split-text"]
    assert repository.dump() == before


def test_the_advice_for_a_folder_with_no_file_of_ours_works_when_typed(repository):
    repository.write("my agents/notes.yaml", "todo: []")
    repository.commit()
    printed = repository.fails("plan", "my agents")
    assert (codes(printed), "--destroy" in printed) == (["no-definition"], False)
    repository.ok(*shlex.split(printed.split("`")[-2])[1:])
    repository.commit()
    assert repository.apply("my agents")["summary"]["create"]


@pytest.mark.parametrize(
    "text", ["researcher: {role: R}", "agents: [{role: R}]", "agents: {researcher: {role: R}}"]
)
def test_the_advice_for_another_framework_s_file_works_when_followed(repository, text):
    ws = repository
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
def test_the_plan_of_a_very_large_prompt_points_out_each_changed_word(repository, text, edits):
    ws = repository
    ws.write("agents.yaml", "kind: agent\nname: a\ninstructions: {file: p.md}\n")
    ws.write("p.md", text)
    ws.commit()
    ws.apply()
    ws.write("p.md", text.replace("holds", "fails"))
    assert ws.ok("plan").out.count("{+fails+}") == edits
