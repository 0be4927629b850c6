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
    assert model.requests[-1].dialogue[:-1] == [("user", "Pay 7")]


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
