"""Nothing that enters a conversation makes its later messages fail."""

import base64

import httpx
import pytest

from reconciler.runtime.agents import rejected_turns
from tests.runtime.remote import Reply, call, refuse, say, think
from tests.runtime.servers import deploy
from tests.support.documents import agent, skill

PROVIDERS = ["openai", "anthropic", "gemini"]


@pytest.fixture
def start(shop, model, serve):
    def start(provider="openai", instructions="<desk>", **settings):
        config = model.config(provider, **settings)
        desk = agent("desk", instructions=instructions, skills=["find"], config=config)
        finder = {"output_key": "found"}
        deploy(shop, skill("find", instructions="<find>", config=finder), desk)
        model.script("<find>", "Shelf 4.")
        model.script("<desk>", "Fine.")
        return serve(shop)

    return start


@pytest.fixture(autouse=True)
def forget_rejected_turns():
    rejected_turns._found_before.clear()


def answer_if(model, monkeypatch, condition, reply):
    """From now on, a request whose messages meet the condition gets that reply."""

    def chosen(request):
        return reply if condition(" ".join(messages(request))) else say("Fine.")

    monkeypatch.setattr(model, "_next", chosen)


def messages(request):
    return [text for role, text in request.dialogue if role == "user"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_oldest_turns_are_left_out_of_a_full_window(start, model, provider):
    server, texts = start(provider), [f"Message {n}." + " la" * 100 for n in range(7)]
    model.script("<desk>", call("find", request="maps"), "Fine.")
    model.window = 1500

    assert [server.say(text) for text in texts] == ["Fine."] * 7

    note, *kept = messages(model.requests[-1])
    assert "left out" in note and "find (1)" in note and "Shelf 4." in note
    assert len(kept) > 2 and kept == texts[-len(kept) :]
    marks = server.sessions(session="s1").json()["events"][-1]["customMetadata"]
    assert marks["wowbits_turns_left_out"] == 7 - len(kept)


@pytest.mark.parametrize(
    "reply",
    [refuse(429, "Request too large for gpt-4.1: Limit 30000."), say("Ha", finish="length")],
)
def test_other_signs_of_a_full_window_are_understood(start, model, monkeypatch, reply):
    server = start()
    answer_if(model, monkeypatch, lambda text: len(text) > 3000, reply)

    assert [server.say(f"{n}" * 900) for n in range(5)] == ["Fine."] * 5
    assert "3" * 900 in messages(model.requests[-1])


@pytest.mark.parametrize("failure", [refuse(429, "Slow down."), say("Ha", finish="length")])
def test_no_turn_is_left_out_where_that_cannot_help(shop, model, serve, failure):
    config = model.config("openai", num_retries=0) | {"max_output_tokens": 7}
    deploy(shop, agent("desk", config=config))
    model.script("", "Noted.", failure, "Fine.")
    server = serve(shop)
    server.say("My order is 7")

    server.refusal("And?")

    assert len(model.requests) == 2


def test_a_reply_that_is_too_long_is_asked_for_only_twice(start, model, monkeypatch):
    server = start()
    for number in range(5):
        server.say(f"Fact {number}")
    answer_if(model, monkeypatch, lambda _: True, say("Chapter", finish="length"))

    server.refusal("Write a novel")

    assert len(model.requests) == 5 + 2


def test_a_value_that_fills_the_prompt_is_cut_and_the_rest_stays(start, model):
    server = start(instructions="<desk> {user:doc} Be kind.")
    model.window = 5000
    server.say("My order is 7")

    server.say("Read this", stateDelta={"user:doc": "x" * 30_000})

    assert messages(model.requests[-1]) == ["My order is 7", "Read this"]
    assert model.requests[-1].system.endswith("more characters are left out.] Be kind.")
    assert server.say("Hello", session="new") == "Fine."


def test_old_turns_make_room_for_a_new_result(start, model):
    server = start()
    model.window = 14_000
    server.say("x" * 3000)
    server.say("z" * 3000)
    model.script("<find>", "y" * 9000)
    model.script("<desk>", call("find", request="all"), "Fine.")

    server.say("Find all")

    assert model.requests[-1].results == [{"result": "y" * 9000}]


def test_a_message_that_is_too_long_fails_alone(start, model):
    server = start()
    model.window = 10_000
    server.say("My order is 7")

    assert "maximum context length" in server.refusal("x" * 30_000)
    server.say("Sorry")

    order, cut, _ = messages(model.requests[-1])
    assert order == "My order is 7" and cut.endswith("[22000 more characters are left out.]")


def test_a_result_that_fills_the_window_is_cut_and_the_history_stays(start, model):
    server = start()
    model.window = 10_000
    server.say("My order is 7")
    model.script("<find>", "y" * 30_000)
    model.script("<desk>", call("find", request="all"), "Fine.")

    assert [server.say("Find all"), server.say("Thanks")] == ["Fine."] * 2

    for request in model.asked("<desk>")[-2:]:
        assert messages(request)[0] == "My order is 7"
        assert "more characters are left out" in request.results[0]["start_of_result"]


def test_a_reply_cut_by_the_window_is_asked_for_again_with_more_room(start, model):
    server = start("anthropic")
    server.say("One")
    model.script("<desk>", say("Half", finish="model_context_window_exceeded"), "Whole.")

    assert server.say("Two") == "Whole."
    assert messages(model.requests[-1])[1:] == ["Two"]


@pytest.mark.parametrize(
    ("provider", "kind"),
    [("openai", "application/zip"), ("openai", "image/bmp"), ("anthropic", "image/bmp")],
)
def test_an_attachment_that_is_refused_fails_only_its_own_message(start, model, provider, kind):
    server = start(provider)
    attachment = {"inlineData": {"mimeType": kind, "data": base64.b64encode(b"hi").decode()}}

    assert server.post("", newMessage={"parts": [{"text": "One"}, attachment]}).status_code == 503
    assert server.say("Two") == "Fine."

    sent = " ".join(messages(model.requests[-1]))
    assert "One" in sent and f"{kind} is left out" in sent


def test_an_old_attachment_is_left_out_after_any_failure_of_the_request(start, model):
    server = start("gemini")
    picture = {"inlineData": {"mimeType": "image/png", "data": "aGk="}}
    server.post("", newMessage={"parts": [{"text": "One"}, picture]})
    model.script("<desk>", refuse(403, "You may not access the file."), "Fine.")

    assert server.say("Two") == "Fine."
    assert "image/png is left out" in " ".join(messages(model.requests[-1]))


@pytest.mark.parametrize("failure", [refuse(400, "Bad input."), say(finish="content_filter")])
def test_a_message_that_is_refused_again_is_left_out_and_the_rest_stays(
    start, model, monkeypatch, failure
):
    server = start()
    answer_if(model, monkeypatch, lambda text: "forbidden" in text, failure)
    server.say("My order is 7")
    server.refusal("Something forbidden")

    assert server.say("Go on") == "Fine."
    note, *kept = messages(model.requests[-1])
    assert "left out" in note and kept == ["My order is 7", "Go on"]
    assert "plainer conversation was sent" in server.warnings[-1]


@pytest.mark.parametrize("finish", ["refusal", "content_filter"])
def test_a_refusal_is_not_talked_round(start, model, monkeypatch, finish):
    server = start()
    server.say("I mean harm")
    answer_if(model, monkeypatch, lambda text: "harm" in text, say("No.", finish=finish))

    assert finish in server.refusal("Do it")
    assert finish in server.refusal("Do it now")

    assert all("I mean harm" in messages(request) for request in model.requests)


def test_only_the_turns_that_a_provider_rejects_are_left_out(start, model, monkeypatch):
    server, texts = start(), ["BAD 0", *(f"Fact {n}" for n in range(1, 6)), "BAD 6", "Fact 7"]
    for text in texts:
        server.say(text)
    answer_if(model, monkeypatch, lambda text: "BAD" in text, refuse(400, "Bad input."))

    server.say("One")
    before = len(model.requests)
    server.say("Two")

    note, *kept = messages(model.requests[-1])
    assert "left out" in note and kept == [*(t for t in texts if "BAD" not in t), "One", "Two"]
    assert len(model.requests) - before == 2


def test_a_prompt_that_changes_within_a_thinking_loop_loses_no_result(start, model):
    thinking = {"type": "enabled", "budget_tokens": 2000}
    server = start("anthropic", "<desk> {found?}", thinking=thinking)
    model.script("<desk>", think("Hmm.") + call("find", request="maps"), "On shelf 4.")

    assert server.say("Maps?") == "On shelf 4."

    assert model.refused == ["Invalid `signature` in `thinking` block"]
    assert len(model.asked("<find>")) == 1 and "Shelf 4." in model.requests[-1].message


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("streaming", [False, True])
def test_a_lone_surrogate_from_a_model_is_replaced(start, model, provider, streaming):
    server = start(provider)
    half = Reply(calls=(("find", r'{"request": "a\ud83d"}'),), finish="tool_calls")
    model.script("<desk>", half, "b\ud83d", "Fine.")

    assert "b\ufffd" in server.post("One", path="/run_sse", streaming=streaming).text
    assert server.say("Two") == "Fine."
    assert model.asked("<find>")[0].message.endswith("a\ufffd")


CALL = {"role": "assistant", "tool_calls": [{"id": "1"}]}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "1"}]}
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "1"}]}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/chat/completions", {"messages": [CALL, {"role": "user"}]}, "has no result"),
        ("/chat/completions", {"messages": [{"role": "tool", "tool_call_id": "1"}]}, "has no call"),
        ("/messages", {"max_tokens": 1, "messages": [USE]}, "has no result"),
        ("/messages", {"max_tokens": 1, "messages": [RESULT]}, "has no call"),
        (
            "/m:generateContent",
            {"contents": [{"role": "model", "parts": [{"function_call": {"name": "f"}}]}]},
            "has no result",
        ),
    ],
)
def test_the_stand_ins_refuse_calls_and_results_that_do_not_pair(model, path, body, cause):
    response = httpx.post(model.url + path, json=body, trust_env=False)
    assert (response.status_code, cause in response.text) == (400, True)
