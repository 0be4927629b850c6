"""`runs`, `stats`, and what `gc` does to runs and conversations."""

import statistics

import pytest

from reconciler.model.runs import ToolUse
from reconciler.store.conversations import ConversationKey, ConversationStore
from tests.runs.support import database_at, deployed, listed, log, run
from tests.runtime.remote import call
from tests.runtime.servers import deploy
from tests.support.documents import agent, project, skill, tool


def stats(workspace, *flags):
    return workspace.ok("stats", "--format", "json", *flags).json


def test_runs_are_filtered_and_outlast_a_rename_and_a_delete(workspace):
    desk = deployed(workspace)
    log(
        workspace,
        run("old", hours_ago=30, agent_id=desk),
        run("bad", hours_ago=2, agent_id=desk, error="model-refused", user="u2"),
        run("other", hours_ago=1, agent="sales"),
    )
    for flags, expected in {
        "": "other bad old",
        "--limit 1": "other",
        "--user u1": "other old",
        "--since 1d": "other bad",
        "--since 2000-01-01": "other bad old",
        "--failed": "bad",
        "--agent desk --user u1": "old",
        "--agent sales": "other",
    }.items():
        assert listed(workspace, *flags.split()) == expected.split(), flags
    workspace.define(project(), agent("front", renamed_from="desk"))
    workspace.apply()
    log(workspace, run("new", agent="front", agent_id=desk))
    assert listed(workspace, "--agent", "front") == ["new", "bad", "old"]
    assert [(s["agent"], s["count"]) for s in stats(workspace)] == [("front", 3), ("sales", 1)]
    workspace.apply("--destroy")
    assert listed(workspace, "--agent", "desk") == ["bad", "old"]
    assert "error: model-refused" in workspace.ok("runs", "bad").out


def test_stats_show_the_bad_revision_and_tool(workspace):
    desk = deployed(workspace)
    times, broken = [10, 20, 40, 80, 160, 1000], (ToolUse("look", "error", 7),)
    priced = {"agent_id": desk, "input_tokens": 10, "output_tokens": 1, "cost": 0.25}
    log(
        workspace,
        *(run(f"{ms}", hours_ago=3, duration_ms=ms, **priced) for ms in times),
        run("x", revision=2, error="failed", tools=broken, **priced),
        run("y", revision=2, tools=(ToolUse("look", "ok", 9),), **priced | {"cost": None}),
    )
    bad, good = stats(workspace, "--by", "revision")
    assert good == {
        "project": "shop",
        "revision": 1,
        "count": 6,
        "errors": 0,
        "error_rate": 0,
        "median_ms": statistics.median(times),
        "p95_ms": round(statistics.quantiles(times, n=20, method="inclusive")[-1]),
        "tool_errors": 0,
        "input_tokens": 60,
        "output_tokens": 6,
        "cost": 1.5,
    }
    assert (bad["revision"], bad["error_rate"], bad["tool_errors"]) == (2, 0.5, 1)
    assert bad["cost"] is None
    assert stats(workspace, "--by", "revision", "--since", "1h") == [bad]
    assert workspace.ok("stats", "--by", "tool", "--since", "1h").out == (
        "TOOL  CALLS  ERRORS     MEDIAN  95TH\nlook  2      1 (50.0%)  8 ms    9 ms\n"
    )
    assert "unknown" in workspace.ok("stats").out


def test_a_run_shows_the_turn_that_a_server_stored(ws, model, serve):
    ws.write("functions/look.py", "def look(password: str):\n    raise ValueError('No order')\n")
    deploy(ws, tool("look"), skill("orders", tools=["look"]), agent("desk", skills=["orders"]))
    asking = call("orders", request="Find it")
    model.script("", "Hi.", asking, call("look", password="hunter"), "None.", "Sorry.", "Bye.")
    server = serve(ws)
    for text in ("Hello", "Where\x1b[2J is\n[b]it?", "Thanks"):
        server.say(text)
    events = server.sessions(session="s1").json()["events"]
    invocation = [e["invocationId"] for e in events if e["author"] == "user"][1]
    log(ws, run("a", agent_id=ws.ids()["agent.desk"], invocation=invocation))
    first, own = ws.ok("runs", "a", "--format", "json").json["turns"]
    assert first == {"message": "Hello", "reply": "Hi.", "error": None, "calls": []}
    assert own["reply"] == "Sorry."
    assert [(c["name"], c["is_skill"]) for c in own["calls"]] == [("orders", True), ("look", False)]
    shown = ws.ok("runs", "a").out
    assert "user    Where\\x1b[2J is\n          [b]it?" in shown
    assert "No order" in shown
    assert "hunter" not in shown + str(own)


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("runs nothing", "no-run"),
        ("runs a --failed", "usage"),
        ("runs --since yesterday", "usage"),
        ("stats --since 99999999999d", "usage"),
        ("stats --by user", "usage"),
        ("gc --user=", "usage"),
        ("gc --runs-older-than 30", "usage"),
    ],
)
def test_bad_input_is_refused(ws, command, code):
    assert ws.refusals(*command.split()) == [code]


def test_gc_drops_only_what_it_is_asked_to(workspace):
    desk, other = deployed(workspace), workspace.beside("other")
    other.define(project("other"), agent("sales"))
    other.apply()
    sales = workspace.ids()["agent.sales"]
    keys = [(desk, "u1", "old"), (desk, "u1", "new"), (desk, "u2", "new"), (sales, "u1", "old")]
    with database_at(workspace.url) as database:
        for key in keys:
            state = {"own": 1, "user:name": key[1], "app:all": 1}
            ConversationStore(database).create(ConversationKey(*key), state)
    workspace.sql(
        "INSERT INTO reconciler_conversation_events "
        "SELECT agent_id, user_id, conversation_id, 1, '{}' FROM reconciler_conversations"
    )
    workspace.sql(
        "UPDATE reconciler_conversations SET updated_at = '2001-01-01 00:00:00.000000' "
        "WHERE conversation_id = 'old'"
    )
    ages = {"old": 99, "new": 0}
    runs = [
        run(f"{n}", agent_id=a, user=u, hours_ago=ages[c]) for n, (a, u, c) in enumerate(keys, 1)
    ]
    log(workspace, *runs)

    def left():
        tables = ("runs", "conversations", "conversation_events", "conversation_state")
        return [workspace.sql(f"SELECT count(*) FROM reconciler_{t}")[0][0] for t in tables]

    for flags, expected in {
        "--keep 1": [4, 4, 4, 9],
        "--runs-older-than 1d --user u2": [4, 4, 4, 9],
        "--runs-older-than 1d": [3, 4, 4, 9],
        "--conversations-older-than 1d": [3, 3, 3, 8],
        "--user u1": [2, 2, 2, 6],
    }.items():
        printed = workspace.ok("gc", *flags.split()).out
        assert left() == expected, flags
        assert ("revision" in printed) == ("--keep" in flags)
    assert listed(workspace) == ["3", "4"]
