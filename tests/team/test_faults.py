"""Real processes that are killed or cut off leave the old state or the new, and no lock."""

import random
import signal
import subprocess
import sys

import pytest

from tests.support import postgres
from tests.support.relay import relay_to
from tests.support.statements import statements
from tests.team.processes import interrupted
from tests.team.shop import define, revisions

APPLY = ("apply", "--auto-approve")
POINTS = 10  # for each of the first apply and a later one


@pytest.fixture(params=["first", "later"])
def stage(request):
    return request.param


def prepare(workspace, stage):
    """Empty the database, and leave an apply to be made that does something of every sort."""
    if workspace.is_postgres:
        workspace.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    else:
        (workspace.root.parent / "wowbits.db").unlink(missing_ok=True)
    if stage == "later":
        define(workspace)
        workspace.apply()
    renamed = {"name": "answer", "renamed_from": "reply"}
    define(workspace, "new", reply=renamed, desk={"skills": ["answer", "orders"]}, greeter=None)


def survives(workspace, stage, points, fail_at):
    """Fail an apply at each point. Returns the points at which it had landed."""
    new, landed = workspace.specs(), []
    for point in points:
        prepare(workspace, stage)
        old = workspace.dump()
        fail_at(point)
        if workspace.dump() != old:
            assert workspace.actions() == {}, point
            landed.append(point)
        workspace.apply("--lock-timeout", 20)
        assert workspace.specs() == new
        assert len(revisions(workspace)) == (1 if stage == "first" else 2)
    return landed


def test_an_apply_that_is_killed_lands_whole_or_not_at_all(workspace, stage):
    def kill_at(point):
        process = interrupted(workspace, "KILL", point, *APPLY)
        process.communicate()
        assert process.returncode == -signal.SIGKILL

    prepare(workspace, stage)
    with statements() as sent:
        workspace.apply()
    points = [*random.Random(stage).sample(range(5, len(sent)), POINTS), "COMMIT", "END"]
    assert survives(workspace, stage, points, kill_at) == ["END"]


def test_an_apply_that_is_cut_off_lands_whole_or_not_at_all(postgres_workspace, stage):
    workspace, errors = postgres_workspace, {}

    def cut_at(point):
        with relay_to(workspace.url, cut_at=point) as relay:
            process = workspace.spawn(*APPLY, "--db", f"{relay.url}?sslmode=disable")
            out, errors[point] = process.communicate()
        assert (process.returncode, out) == (1, "")
        assert "Traceback" not in errors[point]

    prepare(workspace, stage)
    with relay_to(workspace.url) as relay:
        workspace.apply("--db", f"{relay.url}?sslmode=disable")
    commit, inside_the_transaction = relay.round_trips, range(20, relay.round_trips)
    points = [*random.Random(stage).sample(inside_the_transaction, POINTS), commit]
    assert survives(workspace, stage, points, cut_at) == [commit]
    assert "either all of it landed or none" in errors.pop(commit)
    assert all("Nothing was changed" in error for error in errors.values())


def test_a_death_halfway_through_sqlite_s_commit_is_undone_by_the_next_plan(ws):
    define(ws)
    ws.apply()
    database, old = ws.root.parent / "wowbits.db", ws.dump()
    define(ws, "long " * 100_000)
    dies_at_size = (
        "import resource, signal, reconciler.cli.main as cli;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({database.stat().st_size + 9000},) * 2);"
        "cli.main()"
    )
    command = [sys.executable, "-c", dies_at_size, *APPLY, "--db", ws.url]
    assert subprocess.run(command, cwd=ws.root).returncode == -signal.SIGXFSZ
    assert database.with_name("wowbits.db-journal").exists()
    assert ws.actions() == {"function.look": "update"}
    assert ws.dump() == old


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("RAISE EXCEPTION 'frozen'", "frozen. Nothing was changed"),
        ("NEW.description = 'bent'; RETURN NEW", "did not store agent.greeter as it was written"),
    ],
)
def test_a_write_that_fails_late_takes_the_earlier_ones_with_it(postgres_workspace, body, error):
    workspace = postgres_workspace
    define(workspace)
    workspace.apply()
    postgres.administer(
        workspace.url,
        f"CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; END$$",
        "CREATE TRIGGER meddle BEFORE UPDATE ON agents FOR EACH ROW EXECUTE FUNCTION meddle()",
    )
    define(workspace, "new", greeter={"description": "New"})
    before = workspace.dump()
    result = workspace.run(*APPLY)
    assert (result.code, result.out) == (1, "")
    assert error in result.err
    assert workspace.dump() == before
