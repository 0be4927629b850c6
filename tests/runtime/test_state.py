"""What functions put in a conversation's state and results is kept."""

import json

import pytest

from tests.runtime.refunds import answer, requests_in
from tests.runtime.remote import call
from tests.runtime.servers import deploy
from tests.support.documents import agent, skill, tool

ADD = """
    def add(item: str, tool_context, key: str = "cart"):
        tool_context.state[key] = [*tool_context.state.get(key, []), item]
"""
NEST = """
    def nest(tool_context, keep: bool):
        value = []
        for _ in range(300):
            value = [value]
        if keep:
            tool_context.state["nested"] = value
        return value
"""


def test_calls_of_one_reply_and_of_parallel_branches_lose_no_change(shop, model, serve):
    shop.write("functions/add.py", ADD)
    branches = (skill(name, instructions=f"<{name}>", tools=["add"]) for name in "xy")
    desk = agent("desk", skills=["x", "y"], config={"exec_mode": "parallel"})
    deploy(shop, tool("add"), *branches, desk)
    model.script("<x>", call("add", item="a") + call("add", item="b"), "Added.")
    model.script("<y>", call("add", item="c"), "Added.")
    server = serve(shop)

    server.say("Add them")

    cart = server.sessions(session="s1").json()["state"]["cart"]
    assert sorted(cart) == ["a", "b", "c"] and cart.index("a") < cart.index("b")


def test_temp_state_outlasts_a_pause_and_not_its_turn(shop, model, serve):
    shop.write("functions/add.py", ADD)
    pay = "def pay(order: str, tool_context):\n    return tool_context.state.get('temp:cart')\n"
    shop.write("functions/pay.py", pay)
    tools = tool("add"), tool("pay", require_confirmation=True)
    deploy(shop, *tools, agent("desk", tools=["add", "pay"]))
    model.script("", call("add", item="a", key="temp:cart"), *[call("pay", order="7"), "Paid."] * 2)
    first, second = serve(shop), serve(shop)

    for _ in range(2):
        answer(second, requests_in(first.post("Pay"))["7"])

    assert model.requests[-1].results[1:] == [{"result": ["a"]}, {"result": None}]


@pytest.mark.parametrize(("keep", "status"), [(False, 200), (True, 503)])
def test_a_result_that_is_nested_too_deeply_is_kept_as_text(shop, model, serve, keep, status):
    shop.write("functions/nest.py", NEST)
    deploy(shop, tool("nest"), agent("desk", tools=["nest"]))
    model.script("", call("nest", keep=keep), "Done.")
    server = serve(shop)

    assert server.post("Go").status_code == status
    server.say("Well?")

    assert model.requests[-1].results == [{"result": "[" * 301 + "]" * 301}]


@pytest.mark.parametrize("field", ["customMetadata", "stateDelta"])
def test_half_a_surrogate_pair_is_refused_before_it_is_stored(shop, serve, field):
    deploy(shop, agent("desk"))
    server = serve(shop)
    body = {"appName": "desk", "userId": "u1", "sessionId": "s1", field: {"note": "cut \ud83d"}}
    body["newMessage"] = {"parts": [{"text": "Hi"}]}
    headers = {"Content-Type": "application/json"}

    response = server.request("POST", "/run", content=json.dumps(body), headers=headers)

    assert (response.status_code, server.sessions().json()) == (400, [])
