"""Each model setting reaches the provider, or is reported."""

import json

import pytest

from reconciler.model.errors import WowbitsError
from tests.runtime.remote import API_KEY, LoopbackServer, Reply, call, refuse, respond, say
from tests.runtime.servers import deploy
from tests.support.documents import agent, skill

SAFETY = [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_ONLY_HIGH"}]


class Provider(LoopbackServer):
    """Gives one answer, in whichever protocol that is written. A list is streamed."""

    def __init__(self, answer):
        super().__init__()
        self.answer, self.bodies = answer, []

    def handle(self, http, body):
        self.bodies.append(json.loads(body))
        if isinstance(self.answer, list):
            events = "".join(f"data: {json.dumps(event)}\n\n" for event in self.answer)
            respond(http, 200, "text/event-stream", events.encode())
        else:
            respond(http, 200, "application/json", json.dumps(self.answer).encode())


def test_each_node_sends_its_own_settings(shop, model, serve, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "sk-of-the-team")
    further = {
        "top_p": 0.9,
        "seed": 7,
        "stop_sequences": ["END"],
        "repetition_penalty": 1.1,
        "metadata": {"team": "books"},
        "extra_body": {"priority": 1},
        "extra_headers": {"X-Team": "books"},
        "api_key": "${env:TEAM_KEY}",
    }
    config = {"model": "openai/house", "temperature": 0, "max_output_tokens": 50}
    deploy(
        shop,
        skill("a", config=config | {"model_config": further}),
        skill("b"),
        agent("desk", skills=["a", "b"], config={"exec_mode": "sequential"}),
    )
    model.script("", "Fine.")
    server = serve(shop)

    server.say("Hi")

    own, default = ({**request.body, "messages": None} for request in model.requests)
    assert own == {
        "model": "house",
        "messages": None,
        "temperature": 0,
        "max_completion_tokens": 50,
        "top_p": 0.9,
        "seed": 7,
        "stop": ["END"],
        "repetition_penalty": 1.1,
        "metadata": {"team": "books"},
        "priority": 1,
    }
    assert default == {
        "model": "gpt-4.1",
        "messages": None,
        "temperature": 0.2,
        "max_completion_tokens": 32000,
    }
    keys = [request.headers["authorization"] for request in model.requests]
    assert keys == ["Bearer sk-of-the-team", f"Bearer {API_KEY}"]
    assert model.requests[0].headers["x-team"] == "books"
    assert server.warnings == []


@pytest.mark.parametrize(
    ("config", "key", "sent", "note"),
    [
        ({"safety_settings": SAFETY}, "safety_settings", None, "safety_settings is not supported"),
        ({"model": "o3"}, "temperature", None, "temperature is not supported by o3"),
        ({"model": "gpt-4o"}, "max_completion_tokens", 16384, "writes at most 16384 tokens"),
        ({"model_config": {"drop_params": True}}, "drop_params", None, "drop_params is not"),
        ({"model_config": {"temperature": 1}}, "temperature", 0.2, "overridden by config.temp"),
        ({"model_config": {"reasoning_effort": "low"}}, "reasoning_effort", None, "reasoning_eff"),
        ({"model_config": {"tags": ["a"]}}, "tags", None, "tags is not supported"),
        ({"model_config": {"api_version": "2"}}, "api_version", None, "api_version is not"),
    ],
)
def test_a_setting_that_is_not_sent_is_reported_once(shop, model, serve, config, key, sent, note):
    deploy(shop, agent("desk", config=config))
    model.script("", "Fine.")
    server = serve(shop)

    server.say("Hi")
    server.say("Again")

    assert model.requests[0].body.get(key) == sent
    (warning,) = server.warnings
    assert warning.startswith("agent.desk: ") and note in warning


def test_gemini_gets_its_safety_settings(shop, serve):
    answer = {
        "candidates": [{"content": {"parts": [{"text": "Olá."}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }
    with Provider(answer) as gemini:
        further = {"api_base": gemini.url, "api_key": "key", "top_k": 5, "mirostat": 1}
        further["metadata"] = {"team": "books"}
        config = {"safety_settings": SAFETY, "model_config": further}
        deploy(shop, agent("desk", config={"model": "gemini/gemini-2.5-flash", **config}))
        server = serve(shop)
        assert server.say("Hi") == "Olá."

    (body,) = gemini.bodies
    assert body["safetySettings"] == SAFETY
    assert body["generationConfig"] == {"temperature": 0.2, "max_output_tokens": 32000, "top_k": 5}
    metadata, mirostat = server.warnings
    assert "metadata is not supported" in metadata and "mirostat is not supported" in mirostat


def test_claude_reports_the_temperature_that_thinking_rules_out(shop, serve):
    answer = {
        "content": [{"type": "text", "text": "Hello."}],
        "model": "claude",
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    thinking = {"type": "enabled", "budget_tokens": 2000}
    with Provider(answer) as claude:
        further = {"api_base": claude.url, "api_key": "key", "thinking": thinking}
        config = {"model": "anthropic/claude-sonnet-4-5", "model_config": further}
        deploy(shop, agent("desk", config=config))
        server = serve(shop)
        assert server.say("Hi") == "Hello."

    (body,) = claude.bodies
    assert (body["thinking"], body["max_tokens"]) == (thinking, 32000)
    assert "temperature" not in body
    (warning,) = server.warnings
    assert "temperature is not supported" in warning


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model": "house"}, "provider is not known. Write PROVIDER/MODEL, such as openai/house"),
        ({"model_config": {"api_key": "${env:NO_SUCH_KEY}"}}, "needs the variable NO_SUCH_KEY"),
    ],
)
def test_a_model_that_cannot_work_stops_the_start(shop, serve, config, cause):
    deploy(shop, agent("desk", config=config))
    with pytest.raises(WowbitsError, match=cause):
        serve(shop)


def test_a_missing_key_is_named(shop, model, serve, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    deploy(shop, agent("desk"))
    assert "OPENAI_API_KEY" in serve(shop).refusal()
    assert model.requests == []


def test_a_providers_error_is_passed_on_without_the_key(shop, model, serve):
    deploy(shop, agent("desk"))
    model.script("", refuse(401, f"Wrong key {API_KEY}"), "Fine.")
    server = serve(shop)

    detail = server.refusal("First")
    server.say("Second")

    assert detail.endswith("Wrong key (sensitive)")
    assert server.warnings == [detail]
    assert API_KEY not in str(shop.dump())
    assert model.requests[-1].dialogue == [("user", "First"), ("user", "Second")]


def test_a_cut_or_blocked_reply_does_not_pass_for_a_whole_one(shop, model, serve):
    deploy(shop, agent("desk"))
    model.script("", say("Once upon", finish="length"), say(finish="content_filter"))
    server = serve(shop)

    assert server.say("A story") == "Once upon"
    assert server.warnings == ["The reply of agent.desk was cut off by max_output_tokens."]
    assert "SAFETY" in server.refusal()


CLAUDE_STREAM = [
    {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Once"}},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
]
OPENAI_STREAM = [
    {"id": "m", "choices": [{"index": 0, "delta": {"content": "Once"}}]},
    {"id": "m", "choices": [{"index": 0, "delta": {"content": "."}, "finish_reason": "stop"}]},
]


@pytest.mark.parametrize(
    ("name", "events"),
    [("anthropic/claude-sonnet-4-5", CLAUDE_STREAM), ("openai/house", OPENAI_STREAM)],
)
def test_a_stream_is_whole_only_with_its_finish_reason(shop, serve, name, events):
    with Provider(events) as provider:
        further = {"api_base": provider.url, "api_key": "key"}
        deploy(shop, agent("desk", config={"model": name, "model_config": further}))
        server = serve(shop)
        assert server.stream("A story")[-1]["finishReason"] == "STOP"

        provider.answer = events[:-1]
        assert "ended with no finish reason" in server.stream("Another")[-1]["error"]


@pytest.mark.parametrize("streaming", [False, True])
def test_a_model_is_told_of_arguments_that_are_not_json(shop, model, serve, streaming):
    deploy(shop, skill("find", instructions="<find>"), agent("desk", skills=["find"]))
    broken = say("Looking.") + Reply(calls=(("find", '{"request": "ma'),), finish="tool_calls")
    model.script("<find>", "Shelf 4.")
    model.script("", broken, call("find", request="maps"), "We have one.", broken)
    server = serve(shop)

    assert "We have one." in server.post("Maps?", path="/run_sse", streaming=streaming).text
    assert "not a valid JSON object" in model.requests[1].message
    assert model.requests[-1].results == [{"result": "Shelf 4."}]
    assert "not a valid JSON object" in server.refusal("And if it never learns?")


def test_an_empty_reply_is_reported(shop, model, serve):
    deploy(shop, agent("desk"))
    model.script("", say())
    server = serve(shop)

    server.post("Whole")
    server.stream("In pieces")

    assert server.warnings == ["The model gpt-4.1 of agent.desk gave an empty reply."] * 2


def test_a_model_that_never_finishes_is_stopped(shop, model, serve, monkeypatch):
    monkeypatch.setenv("ADK_MAX_LLM_CALLS", "3")
    deploy(shop, skill("again"), agent("desk", skills=["again"]))
    model.script("", call("again", request="Once more"))

    assert "agent.desk was stopped" in serve(shop).refusal()
    assert len(model.requests) == 3
