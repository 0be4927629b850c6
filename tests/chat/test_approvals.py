"""`require_confirmation`, in `wowbits chat`."""

import io

import pytest

from tests.runtime.refunds import Ledger
from tests.runtime.remote import call
from tests.runtime.servers import deploy
from tests.support.documents import agent, tool


@pytest.fixture
def ledger(sqlite_workspace, tmp_path):
    ledger = Ledger(sqlite_workspace, tmp_path)
    desk = agent("desk", tools=["refund"], routing={"default": True})
    deploy(sqlite_workspace, tool("refund", require_confirmation=True), desk)
    return ledger


def test_the_chat_asks_about_each_call(sqlite_workspace, model, ledger):
    two = call("refund", order="7") + call("refund", order="8\N{RIGHT-TO-LEFT OVERRIDE}")
    model.script("", two, "One of two.", call("refund", order="9"), "Left alone.")
    typed = io.StringIO("Refund both\nY\nno\nAnd 9\nWait\nyes\n")

    out = sqlite_workspace.ok("chat", stdin=typed).out

    assert [line for line in out.splitlines() if line != "[using @desk]"] == [
        'Run refund with {"order": "7"}? [y/n]',
        'Run refund with {"order": "8\\u202e"}? [y/n]',
        "One of two.",
        'Run refund with {"order": "9"}? [y/n]',
        "Left alone.",
        "Left alone.",
    ]
    assert ledger.orders == ["7"]


def test_with_nobody_to_ask_the_model_is_told(sqlite_workspace, model, ledger):
    model.script("", call("refund", order="7"), "I cannot.")

    assert sqlite_workspace.ok("chat", "-m", "Refund 7").out == "I cannot.\n"

    assert "nobody can be asked" in model.requests[-1].results[0]["error"]
    assert ledger.orders == []
