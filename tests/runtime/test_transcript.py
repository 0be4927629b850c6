"""What a model is shown of the turns that went wrong."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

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
