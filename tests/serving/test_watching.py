"""What an operator sees: the run log, log lines, `/ready` and `/metrics`."""

import json
from datetime import UTC, datetime

from prometheus_client.parser import text_string_to_metric_families

from reconciler.runtime.serving.log import Entry, json_line, text_line
from tests.runtime.remote import call, refuse, say
from tests.runtime.servers import deploy
from tests.serving.support import TOKEN
from tests.support.documents import agent, code, tool
from tests.support.postgres import administer, scratch_role

RAISES = "def find(query: str):\n    raise LookupError('no such order')\n"
DESK = tool("find"), agent("desk", tools=["find"])


def test_a_users_id_leads_to_the_failed_answer_and_stats_to_the_bad_deploy(workspace, model, serve):
    find = call("find", query="7")
    model.script("", find, "Found.", find, refuse(401, "Bad key."))
    workspace.write("functions/find.py", code("find"))
    deploy(workspace, *DESK)
    server = serve(workspace)
    server.say("One", user="ann")
    workspace.write("functions/find.py", RAISES)
    workspace.apply()
    server.post("Where is order 7?", user="ann")

    (failed,) = workspace.ok("runs", "--user", "ann", "--failed", "--format", "json").json
    explained = workspace.ok("runs", failed["id"]).out

    assert (failed["revision"], failed["error"], failed["conversation"]) == (
        2,
        "model-failed",
        "s1",
    )
    assert failed["cost"] > 0 and failed["input_tokens"] == 11
    for seen in ("Where is order 7?", "find", "no such order", "Bad key."):
        assert seen in explained
    stats = workspace.ok("stats", "--by", "revision", "--format", "json").json
    assert [(row["revision"], row["errors"]) for row in stats] == [(2, 1), (1, 0)]
    _, raised, ended = (entry for entry in server.log if entry.event != "warning")
    assert (raised.fields["run"], raised.fields["tool"]) == (failed["id"], "find")
    assert "LookupError" in raised.text
    assert (ended.fields["run"], ended.fields["code"]) == (failed["id"], "model-failed")


def test_refused_messages_are_runs_and_warnings_carry_their_run(shop, model, serve):
    model.script("", say())
    deploy(shop, agent("desk"))
    server = serve(shop)
    server.post("Hi")
    server.post(" ")
    deploy(shop, agent("desk", status="MAINTENANCE"))
    server.post("Hi", user="bob", path="/run_sse")
    server.post("Hi", appName="nobody")

    runs = shop.ok("runs", "--format", "json").json[::-1]
    expected = [("u1", 1, None), ("u1", 1, "bad-request"), ("bob", 2, "agent-not-active")]
    assert [(run["user"], run["revision"], run["error"]) for run in runs] == expected
    assert server.log[0].fields == {"code": "empty-reply", "run": runs[0]["id"]}
    assert [entry.fields.get("run") for entry in server.log[1:]] == [*(r["id"] for r in runs), None]


def test_no_text_of_a_client_breaks_a_log_line_or_passes_for_a_field():
    fields = {"run": "r1", "user": "a outcome=ok\n\x1b[2J\u2028", "code": None}
    entry = Entry("error", "message", fields, "One\ntwo", datetime(2026, 1, 31, tzinfo=UTC))

    assert text_line(entry) == (
        r'2026-01-31T00:00:00.000Z error message run=r1 user="a outcome=ok\n\u001b[2J\u2028": '
        r"One\ntwo"
    )
    assert json_line(entry).isprintable() and json.loads(json_line(entry))["user"] == fields["user"]


def test_metrics_count_by_agent_and_take_no_label_from_a_client(shop, model, serve):
    model.script("", call("invented"), "Done.", refuse(401, "Bad key."))
    deploy(shop, agent("desk"))
    server, bearer = serve(shop, token=TOKEN), {"Authorization": f"Bearer {TOKEN}"}
    for app in ("desk", "desk", "invented"):
        server.post("Hi", appName=app, user="invented", headers=bearer)

    assert server.request("GET", "/metrics").status_code == 401
    page = server.request("GET", "/metrics", headers=bearer).text
    families = text_string_to_metric_families(page)
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values.items() >= {
        (("wowbits_messages_total", "desk", "ok"), 1),
        (("wowbits_messages_total", "desk", "error"), 1),
        (("wowbits_failures_total", "", "unknown-agent"), 1),
        (("wowbits_tool_calls_total", "desk", "not_run"), 1),
        (("wowbits_tokens_total", "desk", "input"), 22),
        (("wowbits_message_duration_seconds_count", "desk"), 2),
        (("wowbits_messages_in_progress",), 0),
    }
    assert "invented" not in page


def test_ready_says_why_no_message_could_be_answered(shop, serve):
    deploy(shop, agent("desk"))
    server = serve(shop, None, token=TOKEN)
    assert server.request("GET", "/ready").json() == {"status": "ready"}

    deploy(shop, agent("desk", status="INACTIVE"))
    response = server.request("GET", "/ready")
    assert (response.status_code, response.json()["code"]) == (503, "no-agents")
    deploy(shop, agent("desk", config={"model_config": {"api_key": "${env:NOT_SET}"}}))
    assert "NOT_SET" not in server.request("GET", "/ready").text
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert "NOT_SET" in server.request("GET", "/ready", headers=bearer).json()["detail"]
    assert server.request("GET", "/health").status_code == 200


def test_a_role_with_the_released_grants_answers_and_is_told_once_what_to_grant(
    postgres_workspace, model, serve
):
    owner = postgres_workspace
    model.script("", *[call("find", query="7"), "Found."] * 2)
    deploy(owner, *DESK, functions=["find"])
    conversations = (
        "reconciler_conversations, reconciler_conversation_events, reconciler_conversation_state"
    )
    with scratch_role(owner.url) as (role, url):
        administer(
            owner.url,
            f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}",
            f"REVOKE ALL ON reconciler_runs, reconciler_resolutions FROM {role}",
            f"GRANT INSERT, UPDATE, DELETE ON {conversations} TO {role}",
        )
        server = serve(type(owner)(owner.root, url))

        assert [server.say("One"), server.say("Two")] == ["Found."] * 2
        (warning,) = server.warnings
        assert "wowbits grants server" in warning
        assert server.request("GET", "/ready").status_code == 200

        administer(owner.url, f"REVOKE INSERT ON {conversations} FROM {role}")
        assert server.request("GET", "/ready").json()["code"] == "database"


def test_a_server_with_no_key_for_any_agent_is_not_ready_and_says_so(
    shop, model, serve, monkeypatch
):
    monkeypatch.delenv("OPENAI_API_KEY")
    deploy(shop, agent("desk"))
    server = serve(shop, None)

    assert [entry.fields["code"] for entry in server.log] == ["no-provider-key"]
    assert server.request("GET", "/ready").json()["code"] == "no-provider-key"
    deploy(shop, agent("desk", config={"model_config": {"api_base": model.url}}))
    assert server.request("GET", "/ready").status_code == 200
