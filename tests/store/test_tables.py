"""The tables are those that WowBits makes, and hold rows the way that it reads them."""

import json
import re

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from reconciler.store import tables
from tests.support.documents import SEQUENTIAL, agent, code, mcp_tool, project, skill, tool
from tests.support.postgres import scratch_database
from tests.support.workspace import Workspace, fields_of

NODE = (
    "default_model default_model_config temperature max_output_tokens safety_settings "
    "exec_mode output_key"
)
COLUMNS = {
    "agents": f"id name description instructions status {NODE}",
    "skills": f"id name description instructions {NODE}",
    "tools": "id name description type python_function_id mcp_config_id",
    "python_functions": "id name description code",
    "mcp_configs": "id name url config",
    "connectors": "id name provider config status created_at updated_at",
    "agent_skills": "agent_id skill_id",
    "skill_tools": "skill_id tool_id",
    "skill_skills": "id parent_skill_id child_skill_id",
    "sequential_agent_exec_order": "id agent_id skill_id sequence_num",
    "sequential_skill_exec_order": "id parent_skill_id child_skill_id sequence_num",
    "users": "id first_name last_name email created_at updated_at is_active",
    "chat_sessions": "id agent_id user_id title summary created_at updated_at",
    "chat_messages": "id session_id agent_id skill_id tool_id user_id content "
    "created_at updated_at",
}


@pytest.fixture
def pipeline(workspace):
    workspace.define(
        project(),
        tool("look"),
        skill("first", tools=["look"]),
        skill("second"),
        agent("line", skills=["second", "first"], config=SEQUENTIAL),
        functions=["look"],
    )
    workspace.apply()
    return workspace


def test_every_table_is_wowbits_own_or_is_named_as_ours(pipeline):
    with pipeline.connect() as connection:
        inspector = sa.inspect(connection)
        found = {
            table: " ".join(column["name"] for column in inspector.get_columns(table))
            for table in inspector.get_table_names()
            if not table.startswith("reconciler_")
        }
    assert found == COLUMNS


def test_the_migrations_give_the_tables_that_the_code_expects(pipeline):
    def ours(name, kind, _parents):
        return kind != "table" or name.startswith("reconciler_")

    options = {"include_name": ours, "version_table": tables.version.name}
    with pipeline.connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == tables.VERSIONS[-1]


def test_rows_are_written_as_wowbits_reads_them(pipeline):
    ((id_, mode, status),) = pipeline.sql(
        "SELECT CAST(id AS text), CAST(exec_mode AS text), CAST(status AS text) FROM agents"
    )
    assert (mode, status) == ("SEQUENTIAL", "ACTIVE")
    assert re.fullmatch("[0-9a-f-]{36}" if pipeline.is_postgres else "[0-9a-f]{32}", id_)
    assert pipeline.sql(
        "SELECT name, sequence_num FROM sequential_agent_exec_order "
        "JOIN skills ON skills.id = skill_id ORDER BY 2"
    ) == [("second", 1), ("first", 2)]
    assert pipeline.sql("SELECT count(*) FROM agent_skills") == [(2,)]
    assert pipeline.sql("SELECT description FROM python_functions") == [("look",)]


def test_a_function_s_description_is_left_alone(pipeline):
    pipeline.sql("UPDATE python_functions SET description = 'Set through the API'")
    pipeline.write("functions/look.py", "def look():\n    return 2\n")
    pipeline.apply()
    assert pipeline.sql("SELECT description FROM python_functions") == [("Set through the API",)]


def test_a_server_can_be_inserted_without_an_id(pipeline):
    pipeline.sql(
        "INSERT INTO mcp_configs (name, url, config) VALUES ('graph', 'http://localhost:8080', :c)",
        c=json.dumps({"transport_mode": "http"}),
    )
    pipeline.define(mcp_tool("query", "graph"), file="more.yaml")
    pipeline.apply()
    assert pipeline.sql(
        "SELECT tools.name FROM tools JOIN mcp_configs ON mcp_configs.id = mcp_config_id"
    ) == [("query",)]
    assert pipeline.actions() == {}


def test_gaps_in_a_sequence_are_no_change(pipeline):
    pipeline.sql("UPDATE sequential_agent_exec_order SET sequence_num = sequence_num * 7")
    assert pipeline.actions() == {}


def test_order_and_membership_that_disagree_are_shown_and_mended(pipeline):
    pipeline.sql("DELETE FROM agent_skills WHERE skill_id = :id", id=pipeline.ids()["skill.first"])
    assert fields_of(pipeline.plan(), "agent.line") == {
        "stray_links": ({"first": "has a step, but is not attached"}, None)
    }
    pipeline.apply()
    assert pipeline.sql("SELECT count(*) FROM agent_skills") == [(2,)]
    assert pipeline.actions() == {}


def test_columns_that_wowbits_leaves_null_mean_their_defaults(pipeline):
    columns = "description temperature max_output_tokens safety_settings default_model_config"
    pipeline.sql(f"UPDATE skills SET {', '.join(f'{c} = NULL' for c in columns.split())}")
    assert pipeline.actions() == {}


def test_a_dangling_link_on_sqlite_is_passed_over(ws):
    ws.define(project(), skill("kept"), agent("desk", skills=["kept"]))
    ws.apply()
    ws.sql("INSERT INTO agent_skills SELECT id, 'ffffffffffffffffffffffffffffffff' FROM agents")
    assert ws.actions() == {}


def test_tables_that_only_wowbits_made_are_planned_against_and_adopted(pipeline):
    ids = pipeline.ids()
    for table in pipeline.dump():
        if table.startswith("reconciler_"):
            pipeline.sql(f"DROP TABLE {table}")
    before = pipeline.dump()
    plan = pipeline.plan()
    assert [(c["action"], c["fields"]) for c in plan["changes"]] == [("adopt", [])] * 5
    assert pipeline.dump() == before
    pipeline.apply()
    assert pipeline.ids() == ids
    assert {table: rows for table, rows in pipeline.dump().items() if table in before} == before


@pytest.mark.parametrize(
    "command", ["plan", "apply --auto-approve", "rollback 1 --auto-approve", "gc", "list", "setup"]
)
def test_a_database_from_a_newer_wowbits_is_refused_untouched(pipeline, command, monkeypatch):
    monkeypatch.setenv("WOWBITS_ROOT_DIR", str(pipeline.root))
    pipeline.sql("UPDATE reconciler_version SET version_num = '9999'")
    pipeline.define(agent("new"), file="more.yaml")
    before = pipeline.dump()
    assert "written by a newer wowbits" in pipeline.fails(*command.split())
    assert pipeline.dump() == before


def test_accents_survive_a_database_without_an_encoding(postgres_server, tmp_path):
    with scratch_database(postgres_server, "ENCODING 'SQL_ASCII' TEMPLATE template0") as url:
        workspace = Workspace(tmp_path, url)
        workspace.define(project(), agent("balcão", config={"model_config": {"stop": "até 🙂"}}))
        workspace.write("functions/oi.py", code("oi", "olá"))
        workspace.apply()
        assert workspace.actions() == {}


def test_a_mode_that_wowbits_cannot_load_is_mended(pipeline):
    pipeline.sql("UPDATE skills SET exec_mode = NULL WHERE name = 'first'")
    assert fields_of(pipeline.apply(), "skill.first") == {"malformed_exec_mode": ("NULL", None)}
    assert pipeline.sql("SELECT DISTINCT CAST(exec_mode AS text) FROM skills") == [("LLM",)]


def test_a_delete_does_not_cascade_into_a_user_s_table(pipeline):
    pipeline.sql('CREATE TABLE "Our Notes" ("On" uuid REFERENCES agents ON DELETE CASCADE)')
    pipeline.sql('INSERT INTO "Our Notes" SELECT id FROM agents')
    assert 'The table "Our Notes" refers to it' in pipeline.run("plan", "--destroy").out
    assert "blocked at agent.line" in pipeline.fails("apply", "--auto-approve", "--destroy")


@pytest.mark.parametrize(
    "edit",
    ["temperature = 9e999", """default_model_config = '{"x": NaN, "y": "\\ud83d"}'"""],
)
def test_a_value_that_json_cannot_hold_is_mended_and_its_history_opens(ws, edit):
    ws.define(project(), agent("desk"))
    ws.apply()
    with ws.connect() as connection:
        connection.exec_driver_sql(f"UPDATE agents SET {edit}")
    assert "inf" in str(plan := ws.apply()["changes"]) or "nan" in str(plan)
    assert "drifted" in ws.ok("history", 2).out
    ws.ok("rollback", "--auto-approve")
    ws.ok("gc", "--keep", 2)
    assert ws.actions() == {}
