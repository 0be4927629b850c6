"""A running server follows the database, whoever writes to it."""

import pytest

from reconciler.model.errors import WowbitsError
from reconciler.store import wowbits_tables as wowbits
from tests.functions.projects import write_active_agent
from tests.runtime.remote import call, say
from tests.runtime.servers import deploy
from tests.support.documents import agent, code, tool


def deploy_version(workspace, version):
    workspace.write("functions/find.py", code("find", version))
    deploy(workspace, tool("find"), agent("desk", instructions=version, tools=["find"]))


def versions_in(request):
    return request.system, request.results[-1]["result"]


def test_the_next_message_uses_the_new_revision(workspace, model, serve):
    model.script("", *[call("find", query="q"), "Found."] * 3)
    deploy_version(workspace, "v1")
    server = serve(workspace)

    server.say("One")
    deploy_version(workspace, "v2")
    server.say("Two")
    workspace.ok("rollback", "1", "--auto-approve")
    server.say("Three")

    assert [versions_in(r) for r in model.requests[1::2]] == [(v, v) for v in ("v1", "v2", "v1")]
    asked = [text for role, text in model.requests[-1].dialogue if role == "user"]
    assert asked == ["One", "Two", "Three"]


def test_a_reply_under_way_ends_on_the_revision_it_began_with(workspace, model, serve):
    apply_meanwhile = say(lambda: deploy_version(workspace, "v2"))
    find = call("find", query="q")
    model.script("", apply_meanwhile + find, "Old.", find, "New.")
    deploy_version(workspace, "v1")
    server = serve(workspace)

    assert [server.say("One"), server.say("Two")] == ["Old.", "New."]
    assert [versions_in(r) for r in model.requests[1::2]] == [("v1", "v1"), ("v2", "v2")]


def test_calls_of_a_tool_that_is_gone_are_told_in_words(shop, model, serve):
    model.script("", call("find", query="q"), "Found.")
    deploy_version(shop, "v1")
    server = serve(shop)
    server.say("One")

    deploy(shop, agent("desk"))
    server.say("Two")

    one, (_, called), *rest = model.requests[-1].dialogue
    assert [one, *rest] == [("user", "One"), ("assistant", "Found."), ("user", "Two")]
    assert 'You called find with {"query": "q"}:\n<result>\n{"result": "v1"}' in called


@pytest.mark.parametrize("status", ["INACTIVE", "MAINTENANCE"])
def test_an_agent_that_is_not_active_refuses_with_that_reason(shop, model, serve, status):
    model.script("", "Back again.")
    deploy(shop, agent("desk"))
    server = serve(shop)

    deploy(shop, agent("desk", status=status))
    assert f"its status is {status}" in server.refusal()
    assert f"its status is {status}" in server.post("Hi", path="/run_sse").text
    assert "[agent-not-active]" in shop.fails("run", "agent", "desk", "--port", "0")
    assert model.requests == []

    deploy(shop, agent("desk"))
    assert server.say("Hi") == "Back again."


def test_an_active_weni_agent_does_not_converse(shop, serve):
    write_active_agent(shop)
    shop.apply()
    with pytest.raises(WowbitsError) as raised:
        serve(shop, "updates")
    assert raised.value.code == "agent-has-rules"


class WowbitsCli:
    """Writes rows as wowbits-cli does: its own tables only, with NULL wherever it may be."""

    def __init__(self, workspace):
        self.workspace = workspace
        with workspace.connect() as connection:
            wowbits.metadata.create_all(connection)

    def insert(self, table, **row):
        if "id" in table.c:
            row["id"] = wowbits.new_id(self.workspace.is_postgres)
        with self.workspace.connect() as connection:
            connection.execute(table.insert(), row)
        return row.get("id")

    def node(self, table, name, mode="LLM"):
        prompt = f"<{name}>"
        return self.insert(
            table, name=name, instructions=prompt, default_model="gpt-4.1", exec_mode=mode
        )


def test_rows_that_wowbits_cli_wrote(workspace, model, serve):
    cli = WowbitsCli(workspace)
    source = "import yaml\n\ndef parse(text: str):\n    return yaml.safe_load(text)\n"
    function = cli.insert(wowbits.python_functions, name="parse", code=source)
    parse = cli.insert(
        wowbits.tools, name="parse", type="PYTHON_FUNCTION", python_function_id=function
    )
    unrunnable = cli.insert(wowbits.tools, name="crm", type="API")
    desk = cli.node(wowbits.agents, "desk", "SEQUENTIAL")
    write, read = (
        cli.node(wowbits.skills, "a_write", "PARALLEL"),
        cli.node(wowbits.skills, "b_read"),
    )
    for number, step in ((3, write), (1, read)):
        cli.insert(wowbits.agent_skills, agent_id=desk, skill_id=step)
        cli.insert(wowbits.agent_order, agent_id=desk, skill_id=step, sequence_num=number)
    for attached in (parse, unrunnable):
        cli.insert(wowbits.skill_tools, skill_id=read, tool_id=attached)
    model.script("<b_read>", call("parse", text="a: 1"), "Parsed.")
    model.script("<a_write>", "Written.")
    before = workspace.dump()
    server = serve(workspace)

    assert server.say("Go") == "Written."

    assert model.asked("<b_read>")[1].results == [{"a": 1}]
    assert server.warnings == ["tool.crm has type API, which nothing can run, so it is left out."]
    assert before.items() <= workspace.dump().items()


def test_a_cycle_in_such_rows_is_named(shop, serve):
    cli = WowbitsCli(shop)
    desk, loop = cli.node(wowbits.agents, "desk"), cli.node(wowbits.skills, "loop")
    cli.insert(wowbits.agent_skills, agent_id=desk, skill_id=loop)
    cli.insert(wowbits.skill_skills, parent_skill_id=loop, child_skill_id=loop)
    with pytest.raises(WowbitsError, match=r"cycle: skill\.loop -> skill\.loop"):
        serve(shop)
