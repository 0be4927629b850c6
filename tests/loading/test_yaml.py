import codecs

import pytest

from reconciler.loading import yaml_source
from tests.support.workspace import fields_of

CLEAN = """\
kind: project
name: café
---
kind: tool
name: look
type: MCP_SERVER
url: http://localhost:1/mcp
---
kind: skill
name: résumé
instructions: |
  Première ligne.
  Second line.
tools: [look]
---
kind: agent
name: desk
status: INACTIVE
skills: [résumé]
config: {exec_mode: sequential}
"""


def with_model_config(text):
    return f"kind: agent\nname: a\ninstructions: Go.\nconfig:\n  model_config:\n    {text}\n"


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        ("---\n---\n# nothing\n---\n" + CLEAN + "---\n\n...\n").encode(),
        CLEAN.replace("kind: skill", "kind: Skill").replace("kind: tool", "kind: TOOL").encode(),
        CLEAN.replace("kind: agent", "kind: WowBits_Agent").encode(),
        CLEAN.replace("MCP_SERVER", "mcp_server").replace("INACTIVE", "Inactive").encode(),
        CLEAN.replace("sequential", "SEQUENTIAL").encode(),
        CLEAN.replace("status:", "tools:\ndescription: null\nguardrails: []\nstatus:").encode(),
    ],
    ids=["bom", "crlf", "utf16", "empty-documents", "kind", "b7", "type", "mode", "nulls"],
)
def test_a_file_as_people_save_it_gives_the_same_plan(ws, saved):
    ws.write("agents.yaml", CLEAN)
    clean = ws.plan()
    ws.write("agents.yaml", saved)
    assert ws.plan() == clean
    assert clean["summary"]["create"] == 4


@pytest.mark.parametrize(
    ("written", "key", "value"),
    [
        ("v: no", "v", "no"),
        ("on: yes", "on", "yes"),
        ("v: off", "v", "off"),
        ("v: True", "v", True),
        ("v: 1e-3", "v", 0.001),
        ("v: 1e3", "v", 1000.0),
        ("v: '1e3'", "v", "1e3"),
        ("v: 010", "v", 10),
        ("v: 0x1F", "v", 31),
        ("v: 1:30", "v", "1:30"),
        ("v: 1_000", "v", "1_000"),
        ("v: 2026-01-01", "v", "2026-01-01"),
        ("v: !!str 5", "v", "5"),
        ("404: gone", "404", "gone"),
    ],
)
def test_scalars_follow_yaml_1_2_all_the_way_to_the_database(workspace, written, key, value):
    workspace.write("agents.yaml", with_model_config(written))
    workspace.apply()
    stored = workspace.specs()["agent.a"]["config"]["model_config"]
    assert (stored, type(stored[key])) == ({key: value}, type(value))
    assert workspace.actions() == {}


def test_merge_keys_work_and_own_keys_win(ws):
    ws.write(
        "agents.yaml",
        """
        x-fast: &fast {model: small, temperature: 0.9}
        x-slow: &slow {model: large, max_output_tokens: 7}
        kind: agent
        name: a
        instructions: Go.
        config: {temperature: 0.1, <<: [*fast, *slow]}
        """,
    )
    fields = fields_of(ws.plan("--strict"), "agent.a")
    found = [fields[f"config.{key}"][1] for key in ("model", "temperature", "max_output_tokens")]
    assert found == ["small", 0.1, 7]


BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
ALIAS_TOWER = "x-0: &a0 [x]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 500))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("kind: agent\nname: [a\n", "agents.yaml:3:1: error: Invalid YAML"),
        ("kind: agent\n\tname: a\n", "agents.yaml:2:1: error: Invalid YAML"),
        ("kind: agent\nname: a\nname: b\n", 'agents.yaml:3:1: error: The key "name" is repeated'),
        (
            'kind: agent\nname: a\ninstructions: "a\\0b"\n',
            "yaml:3:15: error: This text holds a NUL",
        ),
        (b"kind: agent\nname: a\0\n", "agents.yaml:2:1: error: This is not plain UTF-8 text"),
        ('kind: agent\nname: "\\ud800"\n', "agents.yaml:2:10: error: Invalid YAML"),
        (b"kind: agent\nname: caf\xe9\n", "agents.yaml:2:1: error: This is not plain UTF-8"),
        (with_model_config("v: .nan"), "agents.yaml:6:8: error: This number cannot be stored"),
        (with_model_config("v: 1e999"), "This number cannot be stored"),
        (with_model_config("v: " + "9" * 5000), "This number cannot be stored"),
        (with_model_config("v: !Ref x"), "Tags are not supported"),
        (with_model_config("v: {{ name }}"), "A key must be text"),
        (with_model_config("v: &v [*v]"), "no anchor for this alias ends before it"),
        (with_model_config("v: " + "[" * 100), "nested past the limit of 64 levels"),
        (with_model_config("v: " + "[" * 100_000), "Invalid YAML"),
        (ALIAS_TOWER, "nested past the limit of 64 levels"),
        (BOMB, "aliases expand past the limit of 32 MiB"),
        ("- kind: agent\n", "agents.yaml:1:1: error: A document must be a mapping"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_bad_yaml_is_refused_with_its_place_and_nothing_is_written(ws, content, expected):
    ws.write("agents.yaml", content)
    assert expected in ws.fails("apply", "--auto-approve")
    assert ws.dump() == {}


def test_a_file_past_the_size_limit_is_refused(ws):
    with ws.write("agents.yaml", "").open("wb") as file:
        file.truncate(yaml_source.MAX_BYTES + 1)
    assert "over the limit of 16 MiB" in ws.fails("validate")
