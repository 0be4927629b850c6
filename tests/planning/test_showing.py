import pytest

from reconciler.model.data import leaves, to_data
from reconciler.model.kinds import KINDS
from tests.support.documents import agent, connector, mcp, mcp_tool, project, skill, tool
from tests.support.workspace import change_of, fields_of

FORMATS = ("text", "json", "markdown")


def test_the_text_plan(ws):
    def define(prompt, tools, *more):
        orders = skill("orders", instructions=prompt, tools=tools)
        desk = agent("desk", skills=["orders"])
        ws.define(project(), tool("find"), tool("refund"), orders, desk, *more)

    ws.write("functions/find.py", "def find(number):\n    return number\n")
    ws.write("functions/refund.py", "def refund(): ...\n")
    define("Greet them.\nLook the order up before you answer.\n", ["find"], agent("old"))
    ws.apply()
    ws.write("functions/find.py", "def find(number, shop=None):\n    return number\n")
    define("Greet them.\nLook the parcel up before you answer.\n", ["find", "refund"])
    assert ws.ok("plan").out.split("\n\n", 1)[1] == (
        "! Deletes 1 resource: agent.old\n"
        "! agent.desk gains tool.refund\n"
        "\n"
        "~ function.find (update)\n"
        "    # affects agent.desk\n"
        "    ~ signature:\n"
        "        - find(number)\n"
        "        + find(number, shop=None)\n"
        "    ~ file find.py\n"
        "        - def find(number):\n"
        "        + def find(number, shop=None):\n"
        "              return number\n"
        "\n"
        "~ skill.orders (update)\n"
        "    # affects agent.desk\n"
        "    ~ instructions:\n"
        "          Greet them.\n"
        "        - Look the [-order-] up before you answer.\n"
        "        + Look the {+parcel+} up before you answer.\n"
        "    ~ tools:\n"
        '          "find"\n'
        '        + "refund"\n'
        "\n"
        "- agent.old (delete)\n"
        "\n"
        "Upload: 1 file (47 bytes).\n"
        "Plan: 0 to create, 2 to update, 1 to delete.\n"
    )


def test_colour_marks_the_changed_words_and_no_color_turns_it_off(ws, monkeypatch):
    ws.define(agent("a", instructions="Be very brief."))
    ws.apply()
    ws.define(agent("a", instructions="Be quite brief."))
    assert "\x1b" not in ws.ok("plan").out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[32;7mquite\x1b[0m" in ws.ok("plan").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in ws.ok("plan").out


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Go.", "Go.\n", "the line break at the end is added"),
        ("Go.", "Go. ", "+ Go.{+ +}"),
        ("Go.", "Go\u200b.", "{+\\u200b+}"),
        ("Go.", "\x1b[2J[red]\rGo.", "\\x1b[2J[red]\\r"),
        ("", "Go.", "+ Go."),
    ],
)
def test_a_change_that_cannot_be_seen_is_spelled_out(ws, before, after, expected):
    ws.define(agent("a", instructions=before))
    ws.apply()
    ws.define(agent("a", instructions=after))
    assert expected in ws.ok("plan").out


NODE = {
    "description": "d",
    "instructions": "i",
    "guardrails": ["g"],
    "tools": ["t"],
    "skills": ["child"],
    "config": {
        "exec_mode": "parallel",
        "model": "m",
        "temperature": 1,
        "max_output_tokens": 1,
        "output_key": "k",
        "model_config": {"top_p": 1},
        "safety_settings": [{"category": "c", "threshold": "t"}],
    },
    "protect": True,
}


def test_every_stored_field_shows_in_every_format(workspace):
    plain = [tool("t"), skill("child"), skill("s"), agent("a"), mcp("m"), connector("c")]
    workspace.define(project(), *plain, functions=["t"])
    workspace.apply()
    workspace.write(".gitignore", "key\n")
    workspace.write(".wowbitsignore", "!key\n")
    workspace.write("code/key", "k")
    workspace.write("code/main.py", "def run(): ...\n")
    (workspace.root / "functions/t.py").unlink()
    source = {"path": "code", "entrypoint": "main.run"}
    routing = {"keywords": ["k"], "default": True}
    workspace.define(
        project(),
        {"kind": "function", "name": "t", "source": source, "protect": True},
        mcp("m", url="http://other", config={"timeout": 1}, protect=True),
        connector("c", region="eu") | {"provider": "p", "status": "INACTIVE", "protect": True},
        mcp_tool("t", "m", description="d", weni={"key": "t"}, protect=True),
        skill("child"),
        skill("s", **NODE),
        agent("a", **NODE, status="INACTIVE", routing=routing, weni={"name": "A"}),
    )
    texts = [workspace.ok("plan", "--use-apm", "--format", form).out for form in FORMATS]
    plan = workspace.apply("--use-apm")
    for address in ("function.t", "mcp.m", "connector.c", "tool.t", "skill.s", "agent.a"):
        shown = list(fields_of(plan, address))
        for path in map(".".join, dict(leaves(to_data(KINDS[address.partition(".")[0]]())))):
            assert any(name.startswith(path) for name in shown), (address, path)
        for name in shown:
            assert all(name.removeprefix("files.") in text for text in texts), name
    assert workspace.actions() == {}


def test_an_agent_that_gains_something_however_indirectly_is_called_out(ws):
    header = {"Authorization": "Bearer ${env:GRAPH_TOKEN}"}
    parts = [mcp("graph", config={"headers": header}), mcp_tool("query", "graph")]
    other = ws.beside("other")
    ws.define(project(), *parts, skill("inner"), agent("unmoved", tools=["query"]))
    ws.apply()
    other.define(
        project("other", external=["skill.inner"]),
        skill("outer", skills=["inner"]),
        agent("far", skills=["outer"]),
    )
    other.apply()
    unmoved = agent("unmoved", tools=["query"])
    ws.define(project(), *parts, skill("inner", tools=["query"]), unmoved)
    plan = ws.plan()
    assert change_of(plan, "skill.inner")["affects"] == ["agent.far"]
    assert plan["gains"] == [
        {
            "agent": "agent.far",
            "resources": ["mcp.graph", "tool.query"],
            "secrets": ["${env:GRAPH_TOKEN}"],
        }
    ]


def test_a_connector_reaches_every_agent_whose_function_reads_it(ws):
    parts = [project(), tool("f"), agent("coder", tools=["f"]), agent("talker")]
    ws.write("functions/f.py", "import os\ndef f():\n    return os.environ['CRM_API_KEY']\n")
    ws.define(*parts)
    ws.apply()
    ws.define(*parts, connector("crm", api_key="hunter2"))
    assert "! agent.coder gains the secret connector.crm config.api_key" in ws.ok("plan").out
    ws.apply()
    ws.define(*parts)
    assert change_of(ws.plan(), "connector.crm")["affects"] == ["agent.coder"]


def test_a_tool_pointed_at_other_code_is_called_out(ws):
    ws.define(tool("t", python_function_name="read"), agent("a", tools=["t"]), functions=["read"])
    ws.apply()
    ws.define(tool("t", python_function_name="wipe"), agent("a", tools=["t"]), functions=["wipe"])
    assert "! agent.a gains function.wipe\n" in ws.ok("plan").out


def test_list_and_show(workspace):
    workspace.define(project(), tool("f"), agent("desk", description="[b]Hi"), functions=["f"])
    workspace.apply()
    assert workspace.ok("list", "agents").out == (
        "ADDRESS     PROJECT  SUMMARY\nagent.desk  shop     ACTIVE, llm, gpt-4.1: [b]Hi\n"
    )
    listed = workspace.ok("list", "functions", "tools", "--format", "json").json
    assert [entry["address"] for entry in listed] == ["function.f", "tool.f"]
    shown = workspace.ok("show", "agent.desk", "--format", "json").json
    assert (shown["id"], shown["project"]) == (workspace.ids()["agent.desk"], "shop")
    assert 'Did you mean "agent.desk"?' in workspace.fails("show", "agent.dsk")
    assert 'Did you mean "agents"?' in workspace.fails("list", "agnets")


def test_the_graph_keeps_names_as_text(ws):
    odd = 'x"] --> <b>%%'
    ws.define(skill(odd), agent("a", skills=[odd], config={"exec_mode": "sequential"}), agent("b"))
    ws.apply()
    assert ws.ok("graph", "agent.a").out == (
        'flowchart LR\n  n0(["agent.a"])\n'
        '  n1["skill.x#34;#93;#32;--#62;#32;#60;b#62;#37;#37;"]\n  n0 -->|1| n1\n'
    )


def test_a_prompt_cannot_run_a_workflow_command_from_a_plain_plan(ws, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    ws.define(agent("a", instructions="##[error]no"))
    first, *_, last = ws.ok("plan").out.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert "##[" not in ws.ok("plan", "--format", "json").out
    assert fields_of(ws.plan(), "agent.a")["instructions"] == (None, "##[error]no")
