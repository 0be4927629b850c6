"""`doctor` tells a newcomer all that is missing, in one run."""

import os
from unittest import mock

import pytest

from tests.support import postgres
from tests.support.documents import agent, connector, mcp, mcp_tool, project, tool
from tests.support.workspace import codes

PAY = """\
import os

def pay() -> str:
    return os.environ["PAY_KEY"] + os.environ["BANK_URL"] + os.getenv("SPARE_TOKEN", "")
"""


@pytest.fixture(autouse=True)
def _own_environment():
    """The command loads the project's `.env` into its process, which here is the tests'."""
    with mock.patch.dict(os.environ):
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
            os.environ.pop(name, None)
        yield


def test_every_variable_is_listed_and_no_value(ws):
    prod = {"agent.desk": {"config": {"model": "anthropic/claude-sonnet-4-5"}}}
    credential = {"CRM_KEY": {"label": "Key", "placeholder": "key"}}
    ws.write("functions/pay.py", PAY)
    ws.write(".env", "PAY_KEY=hunter2\nCRM_TOKEN=\n")
    ws.define(
        project(environments={"prod": prod}),
        mcp("crm", config={"headers": {"Authorization": "Bearer ${env:CRM_TOKEN}"}}),
        connector("bank", url="${env:THE_BANK}"),
        mcp_tool("crm", "crm"),
        tool("pay"),
        agent("desk", tools=["pay", "crm"], weni={"credentials": credential}),
    )
    report = ws.run("doctor", "--format", "json").json
    assert {
        v["names"][0]: (v["set"], v["required"], *v["needed_by"]) for v in report["variables"]
    } == {
        "CRM_TOKEN": (False, True, "mcp.crm"),
        "DESK_CRM_KEY": (False, True, "agent.desk"),
        "OPENAI_API_KEY": (False, True, "agent.desk"),
        "PAY_KEY": (True, True, "function.pay"),
        "SPARE_TOKEN": (False, False, "function.pay"),
        "THE_BANK": (False, True, "connector.bank"),
    }
    ws.apply("--env", "prod")
    os.environ |= dict.fromkeys(["CRM_TOKEN", "CRM_KEY", "THE_BANK"], "hunter2")
    result = ws.run("doctor")
    assert result.code == 1
    assert [line.split()[0] for line in result.out.splitlines() if "NOT SET" in line] == [
        "ANTHROPIC_API_KEY"
    ]
    os.environ["ANTHROPIC_API_KEY"] = "hunter2"
    assert "hunter2" not in ws.ok("doctor").out


def test_a_database_that_is_down_does_not_hide_the_variables(ws):
    ws.define(agent("desk"))
    result = ws.run(
        "doctor", "--db", f"postgresql://me:hunter2@127.0.0.1:{postgres.free_port()}/db"
    )
    assert (result.code, codes(result.err)) == (1, ["database"])
    assert "OPENAI_API_KEY" in result.out


def test_the_role_s_rights_are_checked(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), functions=["look"])
    with postgres.scratch_role(ws.url) as (role, url):
        assert "for apply: lacks the right to create" in ws.ok("doctor", "--db", url).out
        ws.apply()
        for duty in ("plan", "server"):
            postgres.administer(ws.url, ws.ok("grants", duty, "--role", role).out)
            lacking = ws.ok("doctor", "--db", url, "--format", "json").json["lacking_rights"]
            assert [name for name, rights in lacking.items() if not rights] == [duty]


def test_another_application_s_table_is_found(ws):
    ws.define(project(), functions=["look"])
    ws.sql("CREATE TABLE tools (id bigint, name text)")
    assert ws.refusals("doctor") == ["database"]
