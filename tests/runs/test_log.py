"""Every run is written once, and a log that cannot be written is said once."""

import asyncio

from reconciler.model.runs import ToolUse
from reconciler.store import run_log
from reconciler.store.run_log import RunLog
from tests.runs.support import database_at, deployed, listed, log, run
from tests.support import postgres
from tests.support.relay import relay_to
from tests.support.workspace import Workspace


def test_a_run_is_committed_when_record_returns_and_is_never_doubled(workspace, monkeypatch):
    monkeypatch.setattr(run_log, "REPLY_WAITS_SECONDS", 60)
    deployed(workspace)
    with database_at(workspace.url) as database, RunLog(database, print) as writer:
        for _ in range(2):
            asyncio.run(writer.record(run("a")))
            assert listed(workspace) == ["a"]


def test_a_connection_lost_at_any_step_of_a_write_loses_and_doubles_nothing(
    postgres_workspace, monkeypatch
):
    monkeypatch.setattr(run_log, "RETRY_SECONDS", 0.01)
    deployed(postgres_workspace)
    warnings = []
    with (
        relay_to(postgres_workspace.url) as relay,
        database_at(relay.url) as database,
        RunLog(database, warnings.append) as writer,
    ):
        for step in range(1, 7):
            writer.add(run(f"before-{step}")).result()
            relay.cut_at = relay.round_trips + step
            writer.add(run(f"cut-{step}")).result()
            relay.cut_at = None
    assert warnings
    assert not any("could not be written" in warning for warning in warnings)
    assert len(listed(postgres_workspace)) == 12


def test_a_role_without_the_right_is_told_once_and_catches_up_when_it_gets_it(
    postgres_workspace, monkeypatch
):
    monkeypatch.setattr(run_log, "RETRY_SECONDS", 0.01)
    deployed(shop := postgres_workspace)
    warnings = []
    with postgres.scratch_role(shop.url) as (role, url), database_at(url) as database:
        grants = shop.ok("grants", "server", "--role", role).out
        postgres.administer(shop.url, grants, f"REVOKE ALL ON reconciler_runs FROM {role}")
        with RunLog(database, warnings.append) as writer:
            for id_ in "abc":
                writer.add(run(id_)).result()
            assert listed(shop) == []
            postgres.administer(shop.url, grants)
        server = Workspace(shop.root, url)
        assert listed(server) == ["c", "b", "a"]
        assert "3 runs" in server.ok("gc", "--user", "u1").out
    (warning,) = warnings
    assert "INSERT on reconciler_runs" in warning
    assert "wowbits grants server" in warning


def test_a_database_that_is_yet_to_be_migrated_is_left_alone(ws):
    deployed(ws)
    ws.sql("DROP TABLE reconciler_runs")
    ws.sql("UPDATE reconciler_version SET version_num = '0005'")
    before = ws.dump()
    cause, count = log(ws, run("a"), run("b"))
    assert "wowbits apply" in cause
    assert count.startswith("2 runs")
    assert listed(ws) == ws.ok("stats", "--format", "json").json == []
    assert "0 runs" in ws.ok("gc", "--runs-older-than", "1d").out
    assert ws.dump() == before


def test_a_locked_log_holds_up_one_reply_briefly_and_its_queue_is_bounded(ws, monkeypatch):
    monkeypatch.setattr(run_log, "REPLY_WAITS_SECONDS", 0.01)
    monkeypatch.setattr(run_log, "MOST_WAITING", 2)
    deployed(ws)
    warnings = []
    with (
        database_at(ws.url) as database,
        RunLog(database, warnings.append) as writer,
        ws.connect() as other,
    ):
        other.exec_driver_sql("BEGIN IMMEDIATE")
        for id_ in "abc":
            asyncio.run(writer.record(run(id_)))
    assert listed(ws) == ["b", "a"]
    assert warnings[-1].startswith("1 run ")


def test_no_value_keeps_other_runs_out_of_the_log(workspace):
    deployed(workspace)
    odd = "a\0\ud800'%:x"
    long = "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(5000))
    warnings = log(
        workspace,
        run("odd", user=odd, conversation=odd, cost=float("nan"), tools=(ToolUse(odd, "ok", 1),)),
        run("refused", input_tokens=10**30),
        run("long", user=long),
    )
    assert warnings[-1].startswith("1 run ")
    assert listed(workspace, "--user", odd) == ["odd"]
    assert listed(workspace, "--user", long) == ["long"]
    assert len(workspace.ok("stats", "--by", "tool", "--format", "json").json) == 1
