"""Finding the database, and what each role may see of it."""

import resource
import shlex
from contextlib import suppress

import psycopg2
import pytest
import sqlalchemy as sa

from reconciler.store.database import Database
from reconciler.store.location import VARIABLE, locate
from reconciler.store.reader import current_state
from reconciler.store.transaction import DatabaseError
from tests.support import postgres
from tests.support.documents import agent, project, tool
from tests.support.workspace import Workspace, codes


def grant_as_documented(ws, role):
    postgres.administer(ws.url, ws.ok("grants", "plan", "--role", role).out)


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
        grant_as_documented(ws, role)
        assert len(ws.actions("--db", url)) == 3
        ws.apply()
        grant_as_documented(ws, role)
        ws.define(project(), tool("look"))
        ws.write("functions/look.py", "def look():\n    return 2\n")
        assert ws.plan("--db", url) == ws.plan()
        ws.ok("plan", "--db", url, "--out", "reviewed.plan")
        assert "Nothing was changed" in ws.fails("apply", "--auto-approve", "--db", url)
        ws.ok("apply", "--plan", "reviewed.plan")
        assert ws.actions("--db", url) == {}


def test_the_plan_role_loses_all_that_a_plan_does_not_read(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), agent("desk"), agent("other"))
    ws.apply()
    ws.sql('CREATE TABLE "their notes" (agent uuid REFERENCES agents, note text)')
    ws.sql("""INSERT INTO "their notes" SELECT id, 'private' FROM agents WHERE name = 'desk'""")
    ws.define(project(), agent("other"))
    with postgres.scratch_role(ws.url) as (role, url):
        ws.sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
        ws.sql(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {role}")
        grant_as_documented(ws, role)
        assert ws.refusals("plan", "--db", url) == ["blocked"]
        ws.sql("CREATE TABLE later (agent uuid REFERENCES agents)")
        assert codes(ws.fails("plan", "--db", url)) == ["missing-grant", "blocked"]
        for table in (
            "reconciler_conversation_events",
            "chat_messages",
            "users",
            '"their notes"',
            "later",
        ):
            with pytest.raises(sa.exc.ProgrammingError, match="permission denied"):
                Workspace(ws.root, url).sql(f"SELECT * FROM {table}")


def test_two_roles_with_dots_in_their_names_use_one_database(repository):
    ws = repository
    ws.define(project(), agent("desk"))
    with postgres.scratch_role(ws.url) as (role, url):
        ws.sql(f"""ALTER ROLE {role} RENAME TO "{role}.plan" """)
        try:
            dotted = postgres.changed(url, username=f"{role}.plan")
            advice = ws.ok("plan", "--db", f"{dotted}?pgbouncer=true&supa=base", "--out=a.plan").err
        finally:
            ws.sql(f"""ALTER ROLE "{role}.plan" RENAME TO {role}""")
    assert "pw-" not in advice
    ws.ok("apply", "--plan", "a.plan")


def test_the_command_that_a_saved_plan_prints_works_when_typed(ws, tmp_path):
    ws.define(project(), agent("desk"))
    other = f"sqlite:///{tmp_path}/an other.db"
    advice = ws.ok("plan", "--db", other, "--out", "my plan").err
    ws.ok(*shlex.split(advice.partition(": wowbits ")[2]))
    assert ws.actions("--db", other) == {}


@pytest.mark.parametrize("has_password", [False, True])
def test_the_printed_command_works_for_postgresql_and_shows_no_password(
    repository, postgres_server, monkeypatch, has_password
):
    repository.define(project(), agent("desk"))
    repository.commit()
    with postgres.scratch_database(postgres_server) as other:
        url = sa.make_url(other)
        password = url.password or "not-asked-for"
        monkeypatch.setenv("PGPASSWORD", password)
        db = url._replace(password=password if has_password else None).render_as_string(False)
        advice = repository.ok("plan", "--db", db, "--out", "my plan").err
        assert f":{password}@" not in advice
        typed = advice.replace("(and the same --db as here)", shlex.join(["--db", db]))
        assert (typed != advice) == has_password
        repository.ok(*shlex.split(typed.partition(": wowbits ")[2]))
        assert repository.actions("--db", other) == {}
    assert repository.dump() == {}


def test_a_full_disk_leaves_no_saved_plan(repository):
    ws = repository
    ws.define(project(), agent("desk", instructions="Long. " * 2000))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    process = ws.spawn("plan", "--out", "a.plan", preexec_fn=limit)
    assert codes(process.communicate()[1]) == ["file-system"]
    assert {file.name for file in ws.root.iterdir()} == {".git", "agents.yaml"}


def test_an_environment_with_no_database_named_is_pointed_out(repository):
    repository.define(project(environments={"prod": {}}), agent("desk"))
    repository.commit()
    repository.apply("--env", "prod")
    assert codes(repository.ok("plan", "--env", "prod").err) == []
    ws = Workspace(repository.root, "")
    assert codes(ws.ok("plan", "--env", "prod").err) == ["no-database"]
    assert codes(ws.ok("plan").err) == []


def test_only_the_first_schema_of_the_search_path_is_used(repository):
    ws = repository
    ws.define(project(), agent("desk"))
    ws.apply()
    before = ws.dump()
    dev = Workspace(ws.root, f"{ws.url}?options=-csearch_path%3Ddev,public")
    dev.define(project(), agent("desk", instructions="In development."))
    assert dev.refusals("apply", "--auto-approve") == ["wrong-schema"]
    ws.sql("CREATE SCHEMA dev")
    assert ", schema dev\n" in dev.ok("plan").out
    assert dev.apply()["summary"]["create"] == 1
    assert ws.sql("SELECT instructions FROM dev.agents") == [("In development.",)]
    assert ws.dump() == before
    ws.sql("DROP SCHEMA public CASCADE")  # nothing in dev may rest on it
    assert dev.actions() == dev.actions("--db", f"{ws.url}?schema=dev") == {}


def test_another_application_s_tables_are_left_alone_or_named(workspace):
    workspace.sql("CREATE TABLE users (id bigint PRIMARY KEY, email text)")
    workspace.define(project(), agent("desk"))
    workspace.commit()
    workspace.sql("CREATE TABLE tools (id bigint PRIMARY KEY, name text)")
    error = workspace.fails("apply", "--auto-approve")
    assert ("tools.description" in error, "a schema of its own" in error) == (True, True)
    workspace.sql("DROP TABLE tools")
    workspace.apply()
    assert workspace.actions() == {}
    assert "chat_sessions" not in workspace.dump()


def test_a_silent_server_is_given_up_on(postgres_workspace):
    with Database(locate(postgres_workspace.url, None), patience=0.3) as database:
        with pytest.raises(DatabaseError, match="did not answer"), database.snapshot() as waiting:
            waiting.connection.exec_driver_sql("SELECT pg_sleep(5)")
        assert current_state(database).rows == {}


def test_rows_that_row_level_security_would_filter_are_not_planned_from(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), agent("desk"))
    ws.apply()
    ws.sql("ALTER TABLE agents ENABLE ROW LEVEL SECURITY")
    with postgres.scratch_role(ws.url) as (role, url):
        grant_as_documented(ws, role)
        assert "A plan from filtered rows would be wrong" in ws.fails("plan", "--db", url)
        ws.sql(f"ALTER ROLE {role} BYPASSRLS")
        assert ws.actions("--db", url) == {}


@pytest.mark.parametrize(
    ("revoke", "cause"),
    [("", "permission denied"), ("REVOKE ALL ON SCHEMA public FROM PUBLIC", "[wrong-schema]")],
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
