"""`require_confirmation`, over ADK's API."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.store.conversations import ConversationStore
from tests.runtime.refunds import Ledger, answer, refunds_told, requests_in
from tests.runtime.remote import PATIENCE, call, think
from tests.runtime.servers import deploy, in_this_process, text_of
from tests.support.documents import SEQUENTIAL, agent, skill, tool

REFUND = tool("refund", require_confirmation=True)
DESK = agent("desk", tools=["refund"])


@pytest.fixture
def ledger(shop, model, tmp_path):
    ledger = Ledger(shop, tmp_path)
    deploy(shop, REFUND, DESK)
    model.script("Help", call("refund", order="7"), "Done.")
    return ledger


def step(name, **keys):
    return skill(name, instructions=f"<{name}>", **keys)


def reply(response):
    assert response.status_code == 200, response.text
    return text_of(response.json()[-1])


def test_an_approval_survives_a_restart_and_runs_its_own_call_once(shop, model, ledger, serve):
    with in_this_process(shop) as first:
        asked = first.post("Refund 7")
    request = requests_in(asked)["7"]
    assert asked.json()[-1]["longRunningToolIds"] == [request]
    assert ledger.orders == []
    server = serve(shop)

    for elsewhere in ({"session": "s2"}, {"user": "u2"}):
        assert answer(server, request, **elsewhere).status_code == 409
    assert answer(server, request, response={"confirmed": "perhaps"}).status_code == 400
    assert ledger.orders == []
    other_arguments = {"confirmed": True, "payload": {"order": "8"}}
    assert reply(answer(server, request, response=other_arguments)) == "Done."
    assert answer(server, request).status_code == 409
    server.say("Thanks")

    assert ledger.orders == ["7"]
    assert model.requests[-1].dialogue == [
        ("user", "Refund 7"),
        ("assistant", ""),
        ("tool", '{"result": "refunded 7"}'),
        ("assistant", "Done."),
        ("user", "Thanks"),
    ]


def test_a_declined_call_does_not_run_and_cannot_be_approved_later(shop, model, ledger, serve):
    server = serve(shop)
    request = requests_in(server.post("Refund 7"))["7"]

    assert reply(answer(server, request, confirmed=False)) == "Done."

    assert "the user declined" in model.requests[-1].results[0]["error"]
    assert answer(server, request).status_code == 409
    assert ledger.orders == []


def test_a_new_message_replaces_the_request(shop, model, ledger, serve):
    server = serve(shop)
    request = requests_in(server.post("Refund 7"))["7"]

    assert server.say("Never mind") == "Done."

    assert model.requests[-1].results[0]["error"].startswith("The tool did not run")
    assert answer(server, request).status_code == 409
    assert ledger.orders == []


def test_a_rewind_withdraws_the_request(shop, model, ledger, serve):
    server = serve(shop)
    asked = server.post("Refund 7")

    before = {"rewindBeforeInvocationId": asked.json()[0]["invocationId"]}
    assert server.sessions("POST", "s1/rewind", json=before).status_code == 200

    assert answer(server, requests_in(asked)["7"]).status_code == 409
    server.say("Hello")
    assert (model.requests[-1].dialogue, ledger.orders) == ([("user", "Hello")], [])


@pytest.mark.parametrize("change", ["code", "removal"])
def test_an_approval_lapses_if_the_tool_changes(shop, model, ledger, serve, change):
    server = serve(shop)
    request = requests_in(server.post("Refund 7"))["7"]
    ledger.write_function("paid double for")
    deploy(shop, REFUND, DESK if change == "code" else agent("desk"))

    assert reply(answer(server, request)) == "Done."

    assert "the approval has lapsed" in model.requests[-1].results[0]["error"]
    assert ledger.orders == []


def test_an_approval_sent_to_two_servers_at_once_runs_once(
    workspace, model, serve, tmp_path, monkeypatch
):
    ledger = Ledger(workspace, tmp_path)
    deploy(workspace, REFUND, DESK)
    model.script("", call("refund", order="7"), "Done.")
    servers = [serve(workspace), serve(workspace)]
    request = requests_in(servers[0].post("Refund 7"))["7"]
    meet, append = threading.Barrier(2, timeout=PATIENCE), ConversationStore.append

    def when_both_have_read(store, key, event, *rest):
        if event["author"] == "user":
            meet.wait()
        return append(store, key, event, *rest)

    monkeypatch.setattr(ConversationStore, "append", when_both_have_read)
    with ThreadPoolExecutor() as pool:
        responses = list(pool.map(lambda server: answer(server, request), servers))

    assert sorted(response.status_code for response in responses) == [200, 409]
    assert (ledger.orders, len(model.requests)) == (["7"], 2)


def test_a_turn_pauses_at_any_depth_and_nothing_finished_runs_again(
    shop, model, ledger, serve, tmp_path
):
    looked_up = Ledger(shop, tmp_path, "look")

    def deploy_with(first):
        deploy(
            shop,
            REFUND,
            tool("look"),
            first,
            *(step(name, tools=["look", "refund"]) for name in ("east", "west", "free")),
            step("last"),
            skill("all", skills=["east", "west", "free"], config={"exec_mode": "parallel"}),
            skill("chain", skills=[first["name"], "all", "last"], config=SEQUENTIAL),
            step("note", config={"output_key": "noted"}),
            agent("desk", instructions="<desk>", skills=["chain", "note"]),
        )

    first = step("first", tools=["look"], config={"output_key": "found"})
    deploy_with(first)
    model.script("<desk>", call("note", request="n"), call("chain", request="go"), "Finished.")
    model.script("<note>", "Noted.")
    model.script("<first>", call("look", order="1"), "Found.")
    both = call("look", order="2") + call("refund", order="E")
    model.script("<east>", both, call("refund", order="F"), "East done.")
    model.script("<west>", call("refund", order="W"), "West done.")
    model.script("<free>", call("look", order="3"), "Free done.")
    model.script("<last>", "All done.")
    server = serve(shop)

    requests = requests_in(server.post("Go"))
    assert (sorted(requests), looked_up.orders) == (["E", "W"], ["1", "2", "3"])
    deploy_with(first | {"name": "opening", "renamed_from": "first"})
    assert requests_in(answer(server, requests["E"])) == {"W": requests["W"]}
    assert ledger.orders == []
    second = requests_in(answer(serve(shop), requests["W"], confirmed=False))
    assert (list(second), ledger.orders) == (["F"], ["E"])
    assert reply(answer(server, second["F"])) == "Finished."

    assert (ledger.orders, looked_up.orders) == (["E", "F"], ["1", "2", "3"])
    cues = ("desk", "note", "first", "east", "west", "free", "last")
    assert [len(model.asked(f"<{cue}>")) for cue in cues] == [3, 1, 2, 3, 2, 2, 1]
    results = ("Noted.", "Found.", "East done.", "West done.", "Free done.")
    assert all(result in model.asked("<last>")[0].message for result in results)
    assert model.refused == []


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "bedrock"])
def test_a_providers_thinking_survives_the_pause(shop, model, ledger, serve, provider):
    deploy(shop, REFUND, DESK | {"config": model.config(provider)})
    both = think("Two orders.") + call("refund", order="7") + call("refund", order="8")
    model.script("Help", both, "Done.")
    requests = requests_in(serve(shop).post("Refund both"))
    server = serve(shop)

    assert reply(answer(server, *requests.values())) == "Done."

    assert server.say("Thanks") == "Done."
    assert (ledger.orders, model.refused) == (["7", "8"], [])


@pytest.mark.parametrize("skills", [["wrapped", "second"], ["second", "first"], ["first"]])
def test_an_approval_lapses_if_the_steps_change(shop, model, ledger, serve, tmp_path, skills):
    paid = Ledger(shop, tmp_path, "pay")
    steps = step("first", tools=["pay"]), step("second", tools=["refund"])
    parts = REFUND, tool("pay"), *steps, skill("wrapped", skills=["first"], config=SEQUENTIAL)
    deploy(shop, *parts, agent("desk", skills=["first", "second"], config=SEQUENTIAL))
    model.script("<first>", call("pay", order="1"), "Paid.")
    model.script("<second>", call("refund", order="7"), "Done.")
    server = serve(shop)
    request = requests_in(server.post("Go"))["7"]
    deploy(shop, *parts, agent("desk", skills=skills, config=SEQUENTIAL))

    lapsed = answer(server, request)

    assert (lapsed.status_code, len(model.requests)) == (409, 3)
    assert "steps were changed" in lapsed.text
    server.say("Well?")
    assert refunds_told(model.requests[3]) == {"1": "its result", "7": "not done"}
    assert (paid.orders, ledger.orders) == (["1"], [])
