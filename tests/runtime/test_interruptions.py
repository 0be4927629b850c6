"""However a turn is interrupted, the model is told the truth about its tools.

WOWBITS_TEST_INTERRUPTIONS=200 interrupts that many turns, and `pytest -s` shows the counts.
"""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random
from threading import Timer

import pytest
from sqlalchemy import make_url

from reconciler.runtime.agents import journal
from tests.runtime.interruptions import (
    DOCUMENTS,
    MOMENTS,
    Cluster,
    ServerProcess,
    Turn,
    kill_worker,
)
from tests.runtime.refunds import Ledger, wait_until
from tests.runtime.remote import call, refuse
from tests.runtime.servers import deploy
from tests.support import postgres
from tests.support.documents import agent, skill, tool
from tests.support.workspace import Workspace

CAUSES = ("disconnect", "timeout", "killed worker", "stopped database", "killed server")
TURNS = int(os.environ.get("WOWBITS_TEST_INTERRUPTIONS", 15))
AT_ONCE = min(TURNS // len(CAUSES), 10)


@pytest.fixture
def own_postgres(tmp_path, monkeypatch):
    monkeypatch.delenv("WOWBITS_TEST_DB_URL", raising=False)
    with postgres.running_server() as url:
        yield Workspace(tmp_path / "shop", url)


def interrupt(cause, turns, server, ledger, cluster, reader, random):
    if cause == "timeout":
        for turn in turns:
            turn.read_to_the_end()
        return
    for turn in turns:  # these calls race with the interruption
        if turn.moment == "as the model calls":
            turn.model_may_go_on.set()
    time.sleep(random.uniform(0, 0.02 * len(turns)))
    if cause == "disconnect":
        for turn in turns:
            turn.connection.close()
        for turn in turns:
            turn.let_go()
        for turn in turns:
            wait_until(lambda turn=turn: has_ended(reader, turn))
        return
    if cause == "killed worker":
        for turn in turns:
            kill_worker(ledger, turn.orders[1])
    elif cause == "killed server":
        server.kill()
    else:
        cluster.control("stop", "-m", "immediate")
    for turn in turns:
        turn.let_go()
    if cause == "stopped database":
        time.sleep(random.choice([0, 1, 8]) if TURNS > 15 else 0)
        cluster.control("restart")
    for turn in turns:
        turn.read_to_the_end()


def has_ended(reader, turn):
    last = reader.sessions("GET", turn.case).json()["events"][-1]
    parts = last.get("content", {}).get("parts")
    spoken = "wowbits_speaker" in last.get("customMetadata", ())
    return "errorCode" in last or (spoken and parts == [{"text": "Done."}])


def test_every_effect_is_told_as_its_result_or_as_unknown(own_postgres, model, serve, tmp_path):
    random, counts = Random(13), Counter()
    ledgers = {name: Ledger(own_postgres, tmp_path, name) for name in ("refund", "hasty")}
    deploy(own_postgres, *DOCUMENTS)
    model.script("<aside>", "Nothing to add.")
    cluster, second_server, server = Cluster(own_postgres), serve(own_postgres), None
    try:
        for round_number in range(TURNS // AT_ONCE):
            cause = CAUSES[round_number % len(CAUSES)]
            if server is None or server.process.poll() is not None:
                server = ServerProcess(own_postgres)
            ledger = ledgers["hasty" if cause == "timeout" else "refund"]
            moments = ["in a tool"] if cause in ("timeout", "killed worker") else MOMENTS
            cases = (f"r{round_number}t{n}" for n in range(AT_ONCE))
            turns = [Turn(case, random, model, ledger, moments) for case in cases]
            for turn in turns:
                turn.begin(server.port)
            for turn in turns:
                turn.reach_the_moment()

            interrupt(cause, turns, server, ledger, cluster, second_server, random)

            for turn in turns:
                turn.let_go()
                for order, told in turn.follow_up(second_server).items():
                    effects = ledger.orders.count(order)
                    counts[cause, f"{effects} effect, told: {told}"] += 1
                    certain = {(1, "its result"), (0, "not done"), (0, "not called")}
                    uncertain = set() if cause == "disconnect" else {(0, "unknown"), (1, "unknown")}
                    assert (effects, told) in certain | uncertain, (cause, turn.moment, order)
                counts[cause, "turns, each with its next message answered"] += 1
            assert "Traceback" not in "".join(server.output)
    finally:
        if server:
            server.kill()
    assert model.refused == []
    print(*(f"\n{cause:17} {n:4}  {what}" for (cause, what), n in sorted(counts.items())))


def test_a_skill_that_fails_says_what_it_had_done(shop, model, serve, tmp_path):
    """Its other branch fails while the refund runs, and the refund is still seen to its end."""
    ledger = Ledger(shop, tmp_path)
    steps = skill("pay", instructions="<pay>", tools=["refund"]), skill("mail")
    both = skill("both", skills=["pay", "mail"], config={"exec_mode": "parallel"})
    deploy(shop, tool("refund"), *steps, both, agent("desk", skills=["both"]))
    ledger.hold("7")
    failure = refuse(401, "Wrong key.")
    timing = (lambda: ledger.wait_for("7"), Timer(0.5, ledger.release, ["7"]).start)
    model.script("Help", call("both", request="go"), "Partly done.")
    model.script("<pay>", call("refund", order="7"))
    model.script("Do your part", replace(failure, pieces=(*timing, *failure.pieces)))

    assert serve(shop).say("Refund 7") == "Partly done."

    (result,) = model.requests[-1].results
    made = {"tool": "refund", "arguments": {"order": "7"}, "result": {"result": "refunded 7"}}
    assert "Wrong key." in result["error"] and result["calls_made"] == [made]


def test_a_result_is_kept_even_if_its_changes_to_the_state_are_not(shop, model, serve):
    shop.write(
        "functions/pay.py", "def pay(tool_context):\n    tool_context.state['a' * 300] = 1\n"
    )
    deploy(shop, tool("pay"), agent("desk", tools=["pay"]))
    model.script("", call("pay"), "Paid.")
    server = serve(shop)

    assert "pay ran, but" in server.refusal()
    server.say("Well?")

    assert model.requests[-1].results == [{"result": None}]


def test_a_call_whose_result_cannot_be_stored_is_unknown(
    postgres_workspace, postgres_server, model, serve, tmp_path, monkeypatch
):
    ledger = Ledger(postgres_workspace, tmp_path)
    deploy(postgres_workspace, tool("refund"), agent("desk", tools=["refund"]))
    model.script("", call("refund", order="7"), "Checking.")
    monkeypatch.setattr(journal, "_RETRY_SECONDS", 0.1)
    server, name = serve(postgres_workspace), make_url(postgres_workspace.url).database
    allow = f"ALTER DATABASE {name} ALLOW_CONNECTIONS"
    ledger.hold("7")

    with ThreadPoolExecutor() as pool:
        refusal = pool.submit(server.refusal, "Refund 7")
        ledger.wait_for("7")
        cut = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
        postgres.administer(postgres_server, f"{allow} false", cut)
        ledger.release("7")
    postgres.administer(postgres_server, f"{allow} true")
    server.say("Well?")

    assert "Nothing was changed" not in refusal.result()
    assert "outcome is unknown" in model.requests[-1].results[0]["error"]
