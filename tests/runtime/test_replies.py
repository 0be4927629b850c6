"""Only a whole reply is an answer, an input or a call, whichever provider gave it."""

import json

import pytest

from tests.runtime.remote import MODELS, Reply, call, refuse, say, think
from tests.runtime.servers import deploy, text_of
from tests.support.documents import SEQUENTIAL, agent, project, skill

CUT = ["length", None, "a_reason_of_next_year"]
NOT_WHOLE = {
    "openai": [*CUT, "refusal", "content_filter"],
    "anthropic": [*CUT, "model_context_window_exceeded", "refusal", "pause_turn"],
    "gemini": [*CUT, "MALFORMED_FUNCTION_CALL", "SAFETY"],
    "bedrock": [*CUT, "malformed_tool_use", "malformed_model_output", "guardrail_intervened"],
}
QUEUE = {"type": "object", "required": ["queue"], "properties": {"queue": {"enum": ["billing"]}}}
FIND = skill("find", instructions="<find>")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("reconciler.runtime.agents.model.FIRST_WAIT", 0.001)


def events(server, session, *, streaming):
    lines = server.post("Go", session=session, path="/run_sse", streaming=streaming).text
    return [json.loads(line.removeprefix("data: ")) for line in lines.splitlines() if line]


@pytest.mark.parametrize("provider", MODELS)
def test_a_reply_that_is_not_whole_fails_its_step_and_runs_no_call(shop, model, serve, provider):
    first = skill("first", instructions="<first>", skills=["find"], config=model.config(provider))
    desk = agent("desk", skills=["first", "second"], config=SEQUENTIAL)
    deploy(shop, FIND, first, skill("second"), desk)
    server = serve(shop)

    for finish in NOT_WHOLE[provider]:
        for streaming in (True, False) if finish else (True,):
            for calls in (Reply(), call("find", request="maps")):
                model.script("<first>", calls + say("Half a sen", finish=finish))
                last = events(server, f"s{len(model.requests)}", streaming=streaming)[-1]
                assert "of skill.first failed" in last.get("error", ""), (finish, streaming, last)
                assert finish in CUT or finish in last["error"]
    assert model.requests == model.asked("<first>")

    model.script("<first>", call("find", request="maps"), "Whole.")
    model.script("", "Done.")
    assert text_of(events(server, "whole", streaming=True)[-1]) == "Done."
    assert model.asked("<first>")[-1].results == [{"result": "Done."}]
    assert model.refused == []


def test_claude_runs_a_call_only_if_it_stopped_for_that(shop, model, serve):
    deploy(shop, FIND, agent("desk", skills=["find"], config=model.config("anthropic")))
    model.script("", call("find", request="maps") + say(finish="end_turn"), "Sorry.")

    assert serve(shop).say("Maps?") == "Sorry."
    assert model.asked("<find>") == []


@pytest.mark.parametrize("provider", MODELS)
def test_words_in_a_reply_are_not_taken_for_its_reason(shop, model, serve, provider):
    deploy(shop, agent("desk", config=model.config(provider)))
    keys = ("finish_reason", "stop_reason", "finishReason", "stopReason", "refusal")
    model.script("", call("nothing", **dict.fromkeys(keys, "length")), '"refusal": "no"')

    assert serve(shop).say("Hi") == '"refusal": "no"'


@pytest.mark.parametrize("streaming", [False, True])
def test_a_model_is_told_of_arguments_that_are_not_json(shop, model, serve, streaming):
    deploy(shop, FIND, agent("desk", skills=["find"]))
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


@pytest.mark.parametrize("provider", MODELS)
def test_a_busy_provider_is_asked_twice_more(shop, model, serve, provider):
    deploy(shop, agent("desk", config=model.config(provider)))
    server = serve(shop)

    for streaming in (False, True):
        model.script("", refuse(503, "Busy."), refuse(529, "Overloaded."), "Here.")
        assert text_of(events(server, "s1", streaming=streaming)[-1]) == "Here."
    model.script("", refuse(429, "Slow down."))
    assert "Slow down." in server.refusal()
    assert len(model.requests) == 9


def test_num_retries_changes_how_often(shop, model, serve):
    deploy(shop, agent("desk", config=model.config("anthropic", num_retries=0)))
    model.script("", refuse(529, "Overloaded."), "Here.")
    assert "Overloaded." in serve(shop).refusal()


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("name", ["anthropic/claude-sonnet-4-5", "claude-sonnet-4-5"])
def test_thinking_goes_back_within_a_loop_and_not_later(shop, model, serve, name, streaming):
    config = model.config("anthropic", name, thinking={"type": "enabled", "budget_tokens": 2000})
    deploy(shop, FIND, agent("desk", skills=["find"], config=config))
    looking = think("Hmm.", None, "") + call("find", request="maps")
    model.script("<find>", "Shelf 4.")
    model.script("", looking, looking, think("So.") + say("On shelf 4."))
    server = serve(shop)

    assert text_of(events(server, "s1", streaming=streaming)[-1]).endswith("On shelf 4.")
    kinds = [block["type"] for block in model.requests[-1].body["messages"][-2]["content"]]
    assert kinds == ["thinking", "redacted_thinking", "thinking", "tool_use"]

    deploy(shop, FIND, agent("desk", instructions="Be brief.", skills=["find"], config=config))
    server.say("Again")
    assert "thinking" not in json.dumps(model.requests[-1].body["messages"])
    assert model.refused == []


def test_no_step_of_a_second_message_gets_the_thinking_of_the_first(shop, model, serve):
    config = model.config("anthropic", thinking={"type": "enabled", "budget_tokens": 2000})
    steps = (skill(name, skills=["find"], config=config) for name in ("first", "second"))
    deploy(shop, FIND, *steps, agent("desk", skills=["first", "second"], config=SEQUENTIAL))
    model.script("<find>", "Shelf 4.")
    model.script("", *[think("Hmm.") + call("find", request="maps"), think("So.") + say("4.")] * 4)
    server = serve(shop)

    assert server.say("Maps?").endswith("4.") and server.say("Again").endswith("4.")

    last = model.requests[-1]
    assert (len(last.results), json.dumps(last.body["messages"]).count("Hmm.")) == (2, 1)
    assert model.refused == []


@pytest.mark.parametrize("streaming", [False, True])
def test_gemini_3_gets_its_signature_back(shop, model, serve, streaming):
    config = model.config("gemini", "gemini/gemini-3-pro-preview")
    deploy(shop, FIND, agent("desk", skills=["find"], config=config))
    model.script("<find>", "Shelf 4.")
    model.script("", call("find", request="maps"), "On shelf 4.")

    assert text_of(events(serve(shop), "s1", streaming=streaming)[-1]) == "On shelf 4."
    assert model.refused == []


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_only_an_answer_that_fits_the_output_schema_is_given(shop, model, serve, provider):
    config = model.config(provider) | {"output_schema": QUEUE}
    deploy(shop, FIND, agent("desk", skills=["find"], config=config))
    unfit = ["UNFIT prose", '{"queue": "UNFIT"}']
    model.script("<find>", "An invoice.")
    looking = say("UNFIT aside") + call("find", request="x")
    model.script("", looking, *unfit, '```json\n{"queue": "billing"}\n```')
    server = serve(shop)

    answered = events(server, "s1", streaming=True)
    assert text_of(answered[-1]) == '{"queue": "billing"}'
    assert "queue: 'UNFIT' is not one of ['billing']" in model.requests[-1].message
    assert '"required": ["queue"]' in model.requests[-1].system

    model.script("", *unfit, '{"queue": "billing", "n": NaN}', '{"queue": "billing"}')
    failed = events(server, "s1", streaming=True)
    assert "did not fit the output_schema" in failed[-1]["error"]
    assert "UNFIT" not in json.dumps([answered, failed, server.sessions(session="s1").json()])


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"output_schema": {"type": "text"}}, "bad-output-schema"),
        ({"output_schema": {"$ref": "#/$defs/missing"}}, "bad-output-schema"),
        ({"output_schema": {"allOf": [{}], "$ref": "#/allOf/x"}}, "bad-output-schema"),
        ({"output_schema": {"$ref": "other.json"}}, "bad-output-schema"),
        ({"output_schema": QUEUE, **SEQUENTIAL}, "unused-key"),
    ],
)
def test_an_output_schema_that_could_not_be_enforced_is_refused(shop, config, code):
    shop.define(project(), FIND, agent("desk", skills=["find"], config=config))
    assert shop.refusals("validate") == [code]
