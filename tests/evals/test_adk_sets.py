"""ADK's eval sets run as they are."""

import json
from pathlib import Path

import pytest

from reconciler.evals.adk_cases import read_eval_set
from reconciler.model.evals import Mock
from tests.evals.support import verdicts
from tests.runtime.remote import call, say
from tests.support.documents import agent, mcp, mcp_tool, skill, tool

REPLY = "Your orders have shipped."


def content(*parts):
    return {"parts": list(parts)}


def turn(query="A-1", reply=REPLY, **others):
    uses = {
        "toolUses": [{"name": "transfer_to_agent"}, {"name": "find", "args": {"query": query}}],
        "toolResponses": [{"name": "find", "response": {"status": "shipped"}}],
    }
    said = {
        "userContent": content({"text": "Where is A-1?"}),
        "finalResponse": content({"text": reply}),
    }
    return said | {"intermediateData": uses} | others


def eval_set(**cases):
    session = {"appName": "desk", "userId": "ada", "state": {"tier": "gold"}}
    listed = [
        {"evalId": name, "sessionInput": session}
        | (c if "conversationScenario" in c else {"conversation": [c]})
        for name, c in cases.items()
    ]
    return json.dumps({"evalSetId": "orders", "evalCases": listed})


@pytest.fixture
def shop(ws, answer_with):
    desk = agent("desk", instructions="Serve a {tier} customer.", skills=["orders"])
    ws.define(
        tool("find"), skill("orders", tools=["find"]), desk, agent("sales"), functions=["find"]
    )
    answer_with(
        lambda r: (
            say(REPLY)
            if r.results
            else call("orders", request="Find it.")
            if "Serve" in r.system
            else call("find", query="A-1")
        )
    )
    return ws


def test_a_set_passes_and_fails_as_it_should(shop, model, evaluate):
    events = [
        {
            "author": "desk",
            "content": content({"functionCall": {"name": "find", "args": {"query": "A-1"}}}),
        },
        {
            "author": "desk",
            "content": content({"functionResponse": {"name": "find", "response": {}}}),
        },
    ]
    written = eval_set(
        right=turn(reply="your order have shipping"),
        events=turn(intermediateData={"invocationEvents": events}),
        other_call=turn(query="A-2"),
        other_reply=turn(reply="It is lost."),
        simulated={"conversationScenario": {"startingPrompt": "Hi", "conversationPlan": "Ask."}},
    )
    shop.write("a.evalset.json", written)
    cases = evaluate(exits=1)
    assert verdicts(cases) == {
        "a:right": "passed",
        "a:events": "passed",
        "a:other_call": "failed",
        "a:other_reply": "failed",
        "a:simulated": "not_run",
    }
    assert model.asked("Serve a gold customer.")
    assert "tool_trajectory_avg_score" in cases["a:other_call"]["head_trial"]["failures"][0]
    assert "response_match_score" in cases["a:other_reply"]["head_trial"]["failures"][0]


def test_the_config_beside_a_set_and_the_older_format(shop, evaluate):
    loose = {"tool_trajectory_avg_score": {"threshold": 1, "match_type": "IN_ORDER"}}
    old = json.dumps([{"query": "Where?", "expected_tool_use": [], "reference": "Elsewhere."}])
    shop.write("evals/desk/test_config.json", json.dumps({"criteria": loose}))
    shop.write("evals/desk/old.test.json", b"\xef\xbb\xbf" + old.encode())
    shop.write("nobody.test.json", old)
    shop.write("safe/test_config.json", json.dumps({"criteria": {"safety_v1": 0.8}}))
    shop.write("safe/a.test.json", eval_set(c=turn()))
    shop.write("web/button.test.json", '{"clicks": 3}')
    cases = evaluate(exits=1)
    assert set(verdicts(cases).values()) == {"not_run"}
    assert "--live find" in cases["evals/desk/old"]["note"]
    assert "safety_v1" in cases["safe/a:c"]["note"]
    assert "app_name" in cases["nobody"]["note"]
    assert verdicts(evaluate("evals/desk", "--live=find")) == {"evals/desk/old": "passed"}


@pytest.mark.parametrize(
    "text",
    ['{"eval_cases": [', '{"eval_set_id": "a", "eval_cases": [{}]}', '[{"query": "Hi"}, {}]'],
)
def test_a_set_that_cannot_be_read_is_an_error(shop, text):
    shop.write("a.test.json", text)
    assert shop.refusals("eval") == ["bad-eval-set"]


def test_another_program_s_file_need_not_be_json(shop):
    shop.write("web/tsconfig.test.json", '{\n // For tests.\n "extends": "./tsconfig.json",\n}')
    assert shop.ok("eval").out == "No eval case was found.\n"
    shop.write("a.evalset.json", "{")
    assert shop.refusals("eval") == ["bad-eval-set"]


def test_a_stored_response_answers_its_own_call():
    def stored(args, result):
        uses = {"toolUses": [{"name": "find", "args": args}]}
        return turn(
            intermediateData=uses | {"toolResponses": [{"name": "find", "response": result}]}
        )

    turns = [stored({}, {"orders": 3}), stored({"query": "A"}, {"status": "shipped"})]
    data = {"evalSetId": "s", "evalCases": [{"evalId": "e", "conversation": turns}]}
    (case,) = read_eval_set(Path("a.test.json"), "a", data, None, ["desk"])
    assert case.mocks["find"] == (
        Mock({"query": "A"}, {"status": "shipped"}),
        Mock({}, {"orders": 3}),
    )


def test_live_starts_no_server_for_a_set_that_does_not_name_the_tool(shop, evaluate):
    down = [mcp("crm", url=None, config={"command": "no-such-program"}), mcp_tool("crm", "crm")]
    desk = agent("desk", tools=["find", "crm"])
    shop.define(*down, tool("find"), desk, functions=["find"])
    shop.write("a.test.json", eval_set(c=turn()))
    assert verdicts(evaluate("--live=count_stock")) == {"a:c": "passed"}


def test_only_a_changed_case_of_a_set_runs(shop, evaluate):
    shop.write("a.test.json", eval_set(same=turn(), edited=turn(reply="Gone.")))
    shop.commit()
    shop.write("a.test.json", eval_set(same=turn(creationTimestamp=5), edited=turn()))
    assert verdicts(evaluate("--against=HEAD")) == {"a:same": "unaffected", "a:edited": "passed"}
