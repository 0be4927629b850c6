"""What a model is shown of earlier turns, above all of those that went wrong."""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from google.genai import types

from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.dialogue import OneSession
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.message import Message
from reconciler.store.database import Database
from reconciler.store.location import locate
from reconciler.store.releases import live_release
from tests.runtime.refunds import Ledger, refunds_told
from tests.runtime.remote import PATIENCE, call, refuse, say
from tests.runtime.servers import deploy
from tests.support.documents import SEQUENTIAL, agent, skill, tool


@pytest.fixture
def server(shop, serve):
    deploy(shop, agent("desk"))
    return serve(shop)


def messages(request):
    return [text for role, text in request.dialogue if role == "user"]


@pytest.mark.parametrize("reply", [refuse(401, "No."), say(), say("Half", finish=None)])
def test_a_message_without_an_answer_stays(server, model, reply):
    model.script("", reply, "Found.")
    server.stream("My order is 7")
    server.say("Try again")
    assert model.requests[-1].dialogue == [("user", "My order is 7"), ("user", "Try again")]


def test_a_message_that_is_still_being_answered_is_seen_by_the_next(server, model):
    asked, overtaken = Event(), Event()
    model.script("", say(asked.set, lambda: overtaken.wait(PATIENCE), "Slow."), "Quick.")
    with ThreadPoolExecutor() as pool:
        pool.submit(server.say, "One")
        asked.wait(PATIENCE)
        server.post("Two")
        overtaken.set()
    assert messages(model.requests[1]) == ["One", "Two"]


def test_a_step_sees_what_it_did_before_its_pipeline_failed(shop, model, serve):
    steps = skill("pay", instructions="<pay>", tools=["charge"]), skill("confirm")
    desk = agent("desk", skills=["pay", "confirm"], config=SEQUENTIAL)
    deploy(shop, tool("charge"), *steps, desk, functions=["charge"])
    model.script("<pay>", call("charge", query="7"), "Charged.", "Charged before.")
    model.script("", refuse(401, "No."), "Paid.")
    server = serve(shop)

    server.refusal("Pay 7")
    server.say("Retry")

    assert model.asked("<pay>")[-1].dialogue == [
        ("user", "Pay 7"),
        ("assistant", ""),
        ("tool", '{"result": "ok"}'),
        ("assistant", "Charged."),
        ("user", "Retry"),
    ]
    asked, called, _ = messages(model.requests[-1])
    assert asked == "Pay 7" and 'pay called charge with {"query": "7"}' in called


def test_a_call_is_told_whatever_became_of_the_other_tools_in_its_reply(
    shop, model, serve, tmp_path
):
    Ledger(shop, tmp_path)
    deploy(shop, tool("refund"), agent("desk", tools=["refund"]))
    model.script("", call("refund", order="7") + call("invented"), refuse(401, "No."), "Yes.")
    server = serve(shop)

    server.refusal("Refund 7")
    server.say("Did it work?")

    assert refunds_told(model.requests[-1]) == {"7": "its result"}


@pytest.mark.parametrize("mode", ["sequential", "parallel", "llm"])
def test_every_node_is_told_of_a_call_whichever_node_replied(shop, model, serve, tmp_path, mode):
    Ledger(shop, tmp_path).hold("8")
    pay = skill("pay", instructions="<pay>", tools=["refund"])
    desk = agent("desk", skills=["pay", "tell"], config={"exec_mode": mode})
    deploy(shop, tool("refund", timeout=1), pay, skill("tell", instructions="<tell>"), desk)
    model.script("<pay>", call("refund", order="7"), call("refund", order="8"), "UNSPOKEN")
    model.script("<tell>", "Sorry, please try again.")
    model.script("", *[call("pay", request="go"), call("tell", request="go"), "Sorry."] * 2)
    server = serve(shop)
    server.say("Refund 7 and 8")
    before = len(model.requests)

    server.say("Try again")

    for request in model.requests[before:]:
        assert refunds_told(request) == {"7": "its result", "8": "unknown"}
    if mode != "parallel":  # the doubt also reaches the nodes that run later for that message
        assert refunds_told(model.asked("<tell>")[0]) == {"8": "unknown"}
        assert "UNSPOKEN" not in str(model.asked("<pay>")[-1].dialogue)
    if mode == "llm":
        (in_doubt,) = model.asked("Help")[1].results[0]["calls_made"]
        assert in_doubt["arguments"] == {"order": "8"}


def test_a_skill_that_runs_twice_for_a_message_knows_its_first_calls(shop, model, serve, tmp_path):
    Ledger(shop, tmp_path)
    pay = skill("pay", instructions="<pay>", tools=["refund"])
    deploy(shop, tool("refund"), pay, agent("desk", skills=["pay"]))
    model.script("<pay>", call("refund", order="7"), "Hmm.")
    model.script("", call("pay", request="Refund"), call("pay", request="Again"), "Done.")

    serve(shop).say("Refund 7")

    assert refunds_told(model.asked("<pay>")[-1]) == {"7": "its result"}


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_message_without_http_has_its_given_history_and_a_report(shop, model):
    clerk = skill("clerk", instructions="<clerk>", tools=["find"])
    deploy(shop, tool("find"), clerk, agent("desk", skills=["clerk"]), functions=["find"])
    model.script("<clerk>", call("find", query="7"), "Shelf 4.")
    model.script("", say("Looking.") + call("clerk", request="Find it"), "Found.")
    history = OneSession([types.UserContent("Hi"), types.ModelContent("Hello.")])

    with Database(locate(shop.url, None)) as database:
        async with Host(pytest.fail, sys.__stderr__) as host:
            desk = Blueprint.of(live_release(database), "desk")
            report = await host.send(desk, Message(types.UserContent("7?")), history).finished()

    assert model.requests[0].dialogue == [("user", "Hi"), ("assistant", "Hello."), ("user", "7?")]
    assert (report.answer, report.failure, len(report.tokens)) == ("Found.", None, 4)
    assert [made[:4] for made in report.calls] == [
        ("find", {"query": "7"}, {"result": "ok"}, "done"),
        ("clerk", {"request": "Find it"}, {"result": "Shelf 4."}, "done"),
    ]
