"""A stored conversation becomes a case."""

import os
from datetime import UTC, datetime

import pytest
import yaml

from reconciler.evals.from_run import write_case
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.model.errors import WowbitsError
from reconciler.model.runs import Run, StoredCall, StoredTurn
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.run_log import RunLog
from tests.evals.support import bookshop, make_careless, verdicts
from tests.evals.test_reports import KEY
from tests.runtime.remote import call, say
from tests.support.documents import agent, connector, project, skill, tool
from tests.support.example import copy_example


def run_of(name, agent_id="1", invocation=None):
    where = {"user": "u1", "conversation": "s1", "invocation": invocation}
    return Run(id="r1", time=datetime.now(UTC), agent=name, agent_id=agent_id, revision=1, **where)


def test_a_complaint_becomes_a_case_that_finds_the_next_fault(ws, serve, answer_with, evaluate):
    copy_example(ws.root)
    ws.apply()
    answer_with(bookshop)
    events = serve(ws, "helpdesk").post("Where is A-1001?").json()
    with Database(locate(ws.url, None)) as database, RunLog(database, pytest.fail) as log:
        log.add(run_of("helpdesk", ws.ids()["agent.helpdesk"], events[0]["invocationId"]))

    assert "customer's text" in ws.ok("eval", "record", "r1", "--name", "where").err

    written = yaml.safe_load((ws.root / "evals/where.yaml").read_text())
    assert written["mocks"]["find_order"]["result"]["status"] == "shipped"
    assert written["turns"] == [
        {"say": "Where is A-1001?", "calls": [{"tool": "find_order", "args": {"number": "A-1001"}}]}
    ]
    assert verdicts(evaluate("--case=where")) == {"where": "passed"}
    make_careless(ws.root)
    answer_with(lambda _: say("No idea."))
    assert verdicts(evaluate("--case=where", exits=1)) == {"where": "failed"}
    assert ws.refusals("eval", "record", "r1", "--name", "where") == ["duplicate-case"]
    assert ws.refusals("eval", "record", "r2") == ["no-run"]


def test_secrets_are_masked_and_the_project_stays_valid(ws):
    ws.define(tool("find"), agent("desk", tools=["find"]), functions=["find"])
    calls = [
        StoredCall(
            "find",
            {"query": "no", "password": "hunter2"},
            False,
            {"token": "t0k", "pin": 4815},
            "ok",
        ),
        StoredCall("find", {"query": "017"}, False, {"error": "Down."}, "error"),
        StoredCall("imagined", {}, False, {"error": "There is no such tool."}, "not_run"),
    ]
    turns = [StoredTurn(f"My key is {KEY}\n---\nkind: agent # x\0", calls=calls), StoredTurn("")]
    loaded, warnings = load_project(Scope(ws.root)), []

    file = write_case(loaded, run_of("desk"), turns, "../a b", warnings.append)

    assert ["imagined" in warning for warning in warnings] == [True]
    assert file == ws.root / "evals/___a_b.yaml"
    assert not any(secret in file.read_text() for secret in (KEY, "hunter2", "t0k", "4815"))
    ws.ok("validate", "--strict")
    ((case, _),) = load_project(Scope(ws.root)).cases
    assert [(mock.args, mock.error) for mock in case.mocks["find"]] == [
        ({"query": "no"}, None),
        ({"query": "017"}, "Down."),
    ]
    assert case.turns[0].say.endswith("\n---\nkind: agent # x\ufffd")
    with pytest.raises(WowbitsError, match="not stored"):
        write_case(loaded, run_of("desk"), [], None, pytest.fail)


def recorded(ws, *calls, message="Hello"):
    turn = StoredTurn(message, calls=[StoredCall(n, a, False, r, "ok") for n, a, r in calls])
    file = write_case(load_project(Scope(ws.root)), run_of("desk"), [turn], "c", pytest.fail)
    ws.ok("validate", "--strict")
    return yaml.safe_load(file.read_text())


def test_the_secrets_of_the_environment_are_masked(ws, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "BANK_TOKEN": "open-sesame-42"})
    ws.define(tool("find"), agent("desk", tools=["find"]), functions=["find"])
    ws.write(".env", "SHOP_SECRET=close-sesame-43\n")
    made = ("find", {"query": "open-sesame-42"}, {"note": "It is close-sesame-43."})
    assert "sesame" not in str(recorded(ws, made, message="Try open-sesame-42"))


def test_declared_secrets_and_the_api_token_are_masked(ws, monkeypatch, answer_with, evaluate):
    for number, name in enumerate(("MARKET", "WOWBITS_API_TOKEN", "BAZAAR")):
        monkeypatch.setenv(name, f"open-sesame-{number}")
    in_prod = {"connector.prices": {"config": {"api_key": "${env:BAZAAR}"}}}
    prices = connector("prices", api_key="${env:MARKET}")
    ws.define(project(environments={"prod": in_prod}), prices, agent("desk"))
    assert "sesame" not in str(recorded(ws, message="open-sesame-0 open-sesame-1 open-sesame-2"))
    answer_with(lambda _: say("Try open-sesame-0 or open-sesame-1"))
    assert "Try (sensitive) or (sensitive)" in str(evaluate())


def test_a_recorded_case_passes_with_a_renamed_tool_and_with_added_arguments(
    ws, answer_with, evaluate
):
    ws.write("functions/find.py", "def find(query: str, page: int = 1): ...\n")
    ws.define(tool("Find Order", python_function_name="find"), agent("desk", tools=["Find Order"]))
    pages = [{"query": "x"}, {"query": "x", "page": 2}]
    recorded(ws, *(("Find_Order", args, {"page": n}) for n, args in enumerate(pages, 1)))
    answer_with(
        lambda r: (
            call("Find_Order", **pages[len(r.results)])
            if len(r.results) < 2
            else say(str(r.results))
        )
    )
    found = evaluate()["c"]
    assert found["verdict"] == "passed"
    assert found["head_trial"]["transcript"][-1] == "reply: [{'page': 1}, {'page': 2}]"


def test_only_one_of_the_parallel_branches_is_expected(ws):
    parts = [part for name in "ab" for part in (tool(name), skill(name, tools=[name]))]
    desk = agent("desk", skills=["a", "b"], config={"exec_mode": "parallel"})
    ws.define(*parts, desk, functions=["a", "b"])
    written = recorded(ws, ("b", {}, {"n": 2}), ("a", {}, {"n": 1}))
    assert (written["mocks"].keys(), written["turns"][0]["calls"]) == ({"a", "b"}, [{"tool": "a"}])
