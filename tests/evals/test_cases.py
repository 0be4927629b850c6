"""Cases are validated with the project, and are never deployed."""

import pytest

from reconciler.evals import checks
from reconciler.evals.checks import MadeCall
from reconciler.loading.evals import read_case
from reconciler.model.evals import Assertion
from tests.evals.support import case
from tests.support.documents import agent, mcp, mcp_tool, project, skill, tool

SHOP = [
    project(environments={"prod": {"tool.crm": {"tool_filter": ["get_account"]}}}),
    tool("find"),
    tool("refund"),
    mcp("crm"),
    mcp_tool("crm", "crm", tool_filter=["get_account", "list_notes"]),
    mcp_tool("anything", "crm"),
    skill("orders", tools=["find"]),
    agent("desk", skills=["orders"], tools=["crm"]),
    agent("open", tools=["anything"]),
]
DONE = {"result": "done"}


@pytest.fixture
def shop(ws):
    ws.define(*SHOP, functions=["find", "refund"])
    return ws


def test_valid_cases_change_no_plan(shop):
    shop.apply()
    shop.define(
        case("a", calls=["orders", "find"], not_calls=["refund"], live=["crm"]),
        case("b", mocks={"list_notes": DONE, "find": [{"args": {"query": "x"}, "error": "No."}]}),
        case("c", agent="open", mocks={"only_the_server_knows": DONE}),
        file="evals/all.yaml",
    )
    shop.write("evals/old.evalset.json", "{ not JSON")
    shop.ok("validate", "--strict")
    assert shop.actions() == {}


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (case(agent="dsk"), "unknown-agent"),
        (case(calls=["fnd"]), "unknown-tool"),
        (case(not_calls=["delete_account"]), "unknown-tool"),
        (case(agent="open", not_calls=["anything"]), "unknown-tool"),
        (case(agent="open", not_calls=["crm"]), "unknown-tool"),
        (case(live=["fnd"]), "unknown-tool"),
        (case(mocks={"orders": DONE}), "unknown-tool"),
        (case(mocks={"crm": DONE}), "unknown-tool"),
        (case(mocks={"find": DONE}, live=["find"]), "bad-mock"),
        (case(mocks={"find": {}}), "bad-mock"),
        (case(mocks={"find": {"status": "shipped"}}), "unknown-key"),
        (case(asserts=[{"type": "similar", "value": "x"}]), "bad-value"),
        (case(asserts=[{"type": "regex", "value": "("}]), "bad-assertion"),
        (case(asserts=[{"type": "contains", "value": 4}]), "bad-assertion"),
        (case(asserts=[{"type": "llm-rubric"}]), "bad-assertion"),
        (case(asserts=[{"type": "is-json", "value": {"type": "thing"}}]), "bad-assertion"),
        (case(turns=[{"say": "Hello", "expect": ["find"]}]), "unknown-key"),
        (case(say=" "), "bad-value"),
        (case("twice"), "duplicate-case"),
    ],
)
def test_a_mistake_in_a_case_is_an_error_with_its_line(shop, written, code):
    shop.define(case("twice"), written, file="evals/all.yaml")
    printed = shop.fails("validate")
    assert printed.startswith("evals/all.yaml:")
    assert printed.count("error:") == 1
    assert printed.endswith(f"[{code}]\n")


@pytest.mark.parametrize(
    ("kind", "value", "passes", "fails"),
    [
        ("equals", "Yes", "Yes\n", "yes"),
        ("equals", {"ok": True}, '{ "ok": true }', '{"ok": 1}'),
        ("contains", "Ship", "Shipped", "shipped"),
        ("icontains", "STRASSE", "Hauptstraße", "Hauptweg"),
        ("regex", r"A-\d+", "It is A-1.", "It is A-."),
        ("is-json", None, "[1]", "```json\n[1]\n```"),
        ("is-json", {"required": ["queue"]}, '{"queue": 1}', "{}"),
    ],
)
def test_assertions(kind, value, passes, fails):
    assert checks.holds(Assertion(kind, value), passes)
    assert not checks.holds(Assertion(kind, value), fails)


@pytest.mark.parametrize(
    ("calls", "met"),
    [
        (["find", "refund"], True),
        (["refund", "find"], False),
        (["find", "find"], False),
        ([{"tool": "refund", "args": {"to": {"country": "FR"}, "euros": 1.0}}], True),
        ([{"tool": "refund", "args": {"euros": True}}], False),
        ([{"tool": "refund", "args": {"reason": None}}], False),
    ],
)
def test_expected_calls_come_in_order_among_others(calls, met):
    refund = MadeCall("refund", {"euros": 1, "to": {"country": "FR", "city": "Nice"}})
    made = [MadeCall("find", {}), MadeCall("note", {}), refund]
    (turn,) = read_case(case(calls=calls)).turns
    assert (not list(checks.missing_call(turn, made, str))) == met
