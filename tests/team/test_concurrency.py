"""Several people at one database, as real processes."""

import json
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url

from tests.support import postgres
from tests.support.documents import agent, code
from tests.support.workspace import Workspace, change_of, fields_of
from tests.team.processes import interrupted, paused
from tests.team.shop import define, edit_by_hand, revisions

APPLY = ("apply", "--auto-approve", "--format", "json")


def version(workspace, number):
    """A checkout in which every resource bears the version's mark."""
    checkout, mark = workspace.beside(f"v{number}"), {"description": f"v{number}"}
    own = agent(f"only_in_v{number}", **mark)
    parts = dict.fromkeys(("look", "orders", "reply", "desk", "greeter"), mark)
    define(checkout, f"v{number}", own=own, **parts)
    return checkout


def race(workspace, count):
    checkouts = [version(workspace, number) for number in range(count)]
    processes = [checkout.spawn(*APPLY) for checkout in checkouts]
    observer = version(workspace, "observer")
    while any(process.poll() is None for process in processes):
        fields = (field for change in observer.plan()["changes"] for field in change["fields"])
        assert len({f["before"] for f in fields if f["path"] == "description"} - {None}) <= 1
        time.sleep(0.02)
    results = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * count, results
    order = sorted(range(count), key=lambda number: json.loads(results[number][0])["revision"])
    return checkouts, order


def test_eight_applies_end_in_one_version_and_no_plan_sees_half_of_one(workspace):
    checkouts, order = race(workspace, 8)
    winner = checkouts[order[-1]]
    assert [checkout for checkout in checkouts if not checkout.actions()] == [winner]
    assert workspace.sql("SELECT code FROM python_functions") == [(code("look", f"v{order[-1]}"),)]
    marks = [f"v{number}" for number in order]
    assert [
        fields_of(revisions(winner, number), "agent.desk")["description"] for number in range(1, 9)
    ] == list(zip([None, *marks], marks, strict=False))


def test_a_plan_neither_waits_for_an_apply_nor_sees_its_writes(shop):
    define(shop, "new", reply={"description": "New"})
    before = shop.plan()
    with paused(shop, "COMMIT", *APPLY):
        assert shop.plan() == before
    assert shop.actions() == {}


def test_a_plan_reads_one_snapshot_and_holds_no_apply_up(postgres_workspace):
    first, second = (version(postgres_workspace, number) for number in (1, 2))
    first.apply()
    for point in (12, 14, 16):  # among the reads of the tables
        with paused(first, point, "plan", "--format", "json") as plan:
            second.apply("--lock-timeout", 0)
        assert json.loads(plan.output)["changes"] == []
        first.apply()


def test_a_plan_that_is_killed_leaves_no_lock(shop):
    define(shop, "new")
    killed = interrupted(shop, "KILL", 12, "plan")
    assert (killed.communicate()[0], killed.returncode) == ("", -signal.SIGKILL)
    assert shop.apply("--lock-timeout", 0)["revision"] == 2


def test_the_wait_for_another_apply_is_bounded(shop):
    define(shop, "new")
    with paused(shop, "COMMIT", *APPLY):
        assert "stayed locked by another apply" in shop.fails(*APPLY, "--lock-timeout", 0.1)
    assert shop.apply("--lock-timeout", "inf")["changes"] == []


def test_a_hand_edit_during_an_apply_waits_and_then_shows_as_drift(shop):
    define(shop, reply={"description": "From Git"})
    with ThreadPoolExecutor() as pool:
        with paused(shop, "UPDATE", *APPLY):
            edit = pool.submit(edit_by_hand, shop, "skills", "reply", instructions="By hand")
            assert not wait([edit], timeout=0.3).done
        edit.result()
    assert fields_of(shop.plan(), "skill.reply") == {"instructions": ("By hand", "Do your part.")}


def test_a_hand_edit_that_commits_while_an_apply_waits_is_kept_in_history(shop):
    define(shop, reply={"description": "From Git"})
    with shop.connect() as editor:
        editor.exec_driver_sql("UPDATE skills SET instructions = 'By hand' WHERE name = 'reply'")
        process = shop.spawn(*APPLY)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
    assert change_of(json.loads(process.communicate()[0]), "skill.reply")["drifted"]
    assert fields_of(revisions(shop, 2), "skill.reply")["instructions"][0] == "By hand"


@contextmanager
def pgbouncer(url):
    """Transaction mode with two server connections, so that clients have to share them."""
    program, server, port = postgres.find_program("pgbouncer"), make_url(url), postgres.free_port()
    with postgres.server_folder() as folder:
        (folder / "users").write_text(f'"{server.username}" "{server.password or ""}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={server.host} port={server.port or 5432}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\n"
        )
        command = [program, "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=folder, user=postgres.SERVER_USER) as process:
            try:
                while socket.socket().connect_ex(("127.0.0.1", port)):
                    assert process.poll() is None
                    time.sleep(0.05)
                yield postgres.changed(url, host="127.0.0.1", port=port)
            finally:
                process.kill()


def test_plans_and_applies_work_through_pgbouncer_and_strand_nothing(postgres_workspace):
    with pgbouncer(postgres_workspace.url) as url:
        pooled = Workspace(postgres_workspace.root, url)
        checkouts, order = race(pooled, 3)
        assert checkouts[order[-1]].actions() == {}
        define(pooled)
        pooled.ok("plan", "--out", "shop.plan")
        pooled.ok("apply", "--plan", "shop.plan", "--lock-timeout", 0)
        assert pooled.sql(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database "
            "WHERE locktype = 'advisory' AND datname = current_database()"
        ) == [(0,)]
        settings = "SELECT current_setting('lock_timeout'), current_setting('row_security')"
        assert pooled.sql(settings) == [("0", "on")]
