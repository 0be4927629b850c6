"""Finding the database, and what each role may see of it."""

import re
from contextlib import suppress
from pathlib import Path

import psycopg2
import pytest

from reconciler.store.location import VARIABLE
from tests.support import postgres
from tests.support.documents import agent, project, tool
from tests.support.workspace import Workspace

MANUAL = Path(__file__).parents[2] / "docs" / "database.md"


def grant_as_documented(url, role):
    """Run the manual's SQL for a read-only role, but for the statement that makes the role."""
    script = re.search(r"```sql\n(CREATE ROLE wowbits_plan.*?)```", MANUAL.read_text(), re.DOTALL)
    postgres.administer(url, script[1].partition(";")[2].replace("wowbits_plan", role))


def test_a_plan_creates_nothing(workspace):
    workspace.define(project(), agent("desk"))
    assert workspace.actions() == {"agent.desk": "create"}
    assert workspace.dump() == {}
    assert [file.name for file in workspace.root.parent.rglob("*.*")] == ["agents.yaml"]


def test_the_option_wins_then_the_variable_then_dotenv_then_sqlite(tmp_path, monkeypatch):
    def database(url, *arguments):
        return Workspace(tmp_path, url).ok("plan", *arguments).out.splitlines()[2]

    Workspace(tmp_path, "").define(agent("desk"))
    assert database("") == f"Database: SQLite at {tmp_path}/data/wowbits.db"
    with monkeypatch.context() as patch:
        patch.setenv("GITHUB_ACTIONS", "true")
        assert "no SQLite fallback" in Workspace(tmp_path, "").fails("plan")
    (tmp_path / ".env").write_bytes(f'\ufeffexport {VARIABLE}="sqlite:///a.db"\r\n'.encode())
    assert database("").endswith(f"{tmp_path}/a.db")
    assert database("sqlite:///b.db").endswith("/b.db")
    assert database("sqlite:///b.db", "--db", "sqlite:///c.db").endswith("/c.db")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_every_spelling_of_postgresql_works(postgres_workspace, scheme):
    postgres_workspace.define(agent("desk"))
    url = postgres_workspace.url.replace("postgresql", scheme, 1)
    assert postgres_workspace.actions("--db", url) == {"agent.desk": "create"}


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@127.0.0.1:{port}/db", "Connection refused"),
        ("postgresql://me@127.0.0.1:{port}/db?password=hunter2", "Connection refused"),
        ("postgresql://me:x@hunter2@127.0.0.1:{port}/db", "more than one @"),
        ("postgresql://me:hunter2@127.0.0.1:port/db", "cannot be read"),
        ("postgresql://me:hunter2@127.0.0.1/db?port=abc", "port is not a number"),
        ("mysql://me:hunter2@127.0.0.1:{port}/db", "Only PostgreSQL and SQLite"),
    ],
)
def test_an_unusable_database_is_explained_without_its_password(ws, url, cause):
    ws.define(agent("desk"))
    result = ws.run("apply", "--auto-approve", "--db", url.format(port=postgres.free_port()))
    assert (result.code, result.out) == (1, "")
    assert cause in result.err
    assert "hunter2" not in result.err


def test_a_file_that_is_no_database_is_left_as_it_is(ws):
    ws.define(agent("desk"))
    notes = ws.write("notes.txt", "Not a database. " * 20)
    assert "not a database" in ws.fails("apply", "--auto-approve", "--db", f"sqlite:///{notes}")
    assert notes.read_text() == "Not a database. " * 20


def test_a_read_only_role_can_plan_before_and_after_the_first_apply(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), tool("look"), agent("desk", tools=["look"]), functions=["look"])
    with postgres.scratch_role(ws.url) as (role, url):
        grant_as_documented(ws.url, role)
        assert len(ws.actions("--db", url)) == 3
        ws.apply()
        ws.define(project(), tool("look"))
        ws.write("functions/look.py", "def look():\n    return 2\n")
        assert ws.plan("--db", url) == ws.plan()
        ws.ok("plan", "--db", url, "--out", "reviewed.plan")
        assert "Nothing was changed" in ws.fails("apply", "--auto-approve", "--db", url)
        ws.ok("apply", "--plan", "reviewed.plan")
        assert ws.actions("--db", url) == {}


def test_rows_that_row_level_security_would_filter_are_not_planned_from(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), agent("desk"))
    ws.apply()
    ws.sql("ALTER TABLE agents ENABLE ROW LEVEL SECURITY")
    with postgres.scratch_role(ws.url) as (role, url):
        grant_as_documented(ws.url, role)
        assert "A plan from filtered rows would be wrong" in ws.fails("plan", "--db", url)
        ws.sql(f"ALTER ROLE {role} BYPASSRLS")
        assert ws.actions("--db", url) == {}


@pytest.mark.parametrize(
    ("revoke", "cause"),
    [("", "permission denied"), ("REVOKE ALL ON SCHEMA public FROM PUBLIC", "can use no schema")],
)
def test_a_role_that_sees_nothing_is_not_told_to_create_all(postgres_workspace, revoke, cause):
    ws = postgres_workspace
    ws.define(project(), agent("desk"))
    ws.apply()
    ws.sql(revoke or "SELECT 1")
    with postgres.scratch_role(ws.url) as (_, url):
        assert cause in ws.fails("plan", "--db", url)


def test_new_tables_are_closed_to_supabase_s_api_roles(postgres_workspace):
    ws = postgres_workspace
    for role in ("anon", "authenticated"):
        with suppress(psycopg2.errors.DuplicateObject):
            postgres.administer(ws.url, f"CREATE ROLE {role}")
    ws.sql("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon, authenticated")
    ws.sql("CREATE TABLE theirs (id int)")
    ws.define(project(), agent("desk"))
    ws.apply()
    assert ws.sql(
        "SELECT DISTINCT table_name FROM information_schema.table_privileges "
        "WHERE grantee IN ('anon', 'authenticated')"
    ) == [("theirs",)]
    assert ws.sql("SELECT count(*) FROM pg_class WHERE relrowsecurity") == [(0,)]
