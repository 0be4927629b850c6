"""Each model setting reaches the provider, or is reported."""

import re

import pytest

from reconciler.model.errors import WowbitsError
from tests.runtime.remote import API_KEY, call, refuse
from tests.runtime.servers import deploy
from tests.support.documents import agent, skill

GEMINI_3 = "gemini/gemini-3-pro-preview"
SAFETY = [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_ONLY_HIGH"}]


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
        ({"temperature": 0, "model_config": {"temperature": 1}}, "temperature", 0, "overridden"),
        ({"model_config": {"temperature": 0}}, "temperature", 0, "not the default temperature"),
        ({"model_config": {"max_tokens": 9}}, "max_completion_tokens", 9, "not the default max"),
        ({"model": "openai/small"}, "max_completion_tokens", None, "the default, is not sent"),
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


@pytest.mark.parametrize(
    ("name", "own", "further", "sent", "notes"),
    [
        ("hosted_vllm/small", {}, {}, (0.2, None), 1),
        ("hosted_vllm/small", {"max_output_tokens": 900}, {}, (0.2, 900), 0),
        ("hosted_vllm/small", {}, {"max_tokens": 32000}, (0.2, 32000), 0),
        (GEMINI_3, {}, {}, (1.0, 32000), 1),  # LiteLLM fills in the model's own default
        (GEMINI_3, {"temperature": 0.3}, {}, (0.3, 32000), 0),
        (GEMINI_3, {}, {"temperature": 0.2}, (0.2, 32000), 0),
        ("anthropic/claude-opus-4-5", {}, {"top_p": 0.9}, (None, 32000), 1),
        ("anthropic/claude-of-next-year", {}, {}, (0.2, 32000), 0),
    ],
)
def test_a_default_that_would_harm_is_withheld_and_named(
    shop, model, serve, name, own, further, sent, notes
):
    deploy(shop, agent("desk", config=model.config("any", name, **further) | own))
    model.script("", "Fine.")
    server = serve(shop)

    server.say("Hi")

    body = model.requests[0].body.get("generationConfig", model.requests[0].body)
    limit = next((value for key, value in body.items() if re.match("max_.*tokens", key)), None)
    assert (body.get("temperature"), limit) == sent
    assert len(server.warnings) == notes


def test_gemini_gets_its_safety_settings(shop, model, serve):
    config = model.config("gemini", top_k=5, mirostat=1, metadata={"team": "books"})
    deploy(shop, agent("desk", config=config | {"safety_settings": SAFETY}))
    model.script("", "Olá.")
    server = serve(shop)

    assert server.say("Hi") == "Olá."

    body = model.requests[0].body
    assert body["safetySettings"] == SAFETY
    assert body["generationConfig"] == {"temperature": 0.2, "max_output_tokens": 32000, "top_k": 5}
    metadata, mirostat = server.warnings
    assert "metadata is not supported" in metadata and "mirostat is not supported" in mirostat


def test_claude_reports_the_temperature_that_thinking_rules_out(shop, model, serve):
    thinking = {"type": "enabled", "budget_tokens": 2000}
    deploy(shop, agent("desk", config=model.config("anthropic", thinking=thinking)))
    model.script("", "Hello.")
    server = serve(shop)

    assert server.say("Hi") == "Hello."

    body = model.requests[0].body
    assert (body["thinking"], body["max_tokens"]) == (thinking, 32000)
    assert "temperature" not in body
    (warning,) = server.warnings
    assert "temperature is not supported" in warning


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model": "house"}, "provider is not known. Write PROVIDER/MODEL, such as openai/house"),
        ({"model_config": {"api_key": "${env:NO_SUCH_KEY}"}}, "needs the variable NO_SUCH_KEY"),
        ({"model_config": {"num_retries": "many"}}, "retries in its model_config"),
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


def test_a_model_that_never_finishes_is_stopped(shop, model, serve, monkeypatch):
    monkeypatch.setenv("ADK_MAX_LLM_CALLS", "3")
    deploy(shop, skill("again"), agent("desk", skills=["again"]))
    model.script("", call("again", request="Once more"))

    assert "agent.desk was stopped" in serve(shop).refusal()
    assert len(model.requests) == 3
