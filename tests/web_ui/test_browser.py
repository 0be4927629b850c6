"""`wowbits dev` and its web UI, as a person uses them."""

import re
import signal
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.runtime.remote import PATIENCE, call, say
from tests.support.documents import SEQUENTIAL, agent, skill, tool
from tests.web_ui.page import browser_at, send


@contextmanager
def dev_server(workspace):
    """Its URL, and a list that ends up with all that it printed."""
    with workspace.spawn("dev", "--port", "0") as process:
        printed = []
        try:
            while (line := process.stderr.readline()) and not line.startswith("Serving"):
                printed.append(line)
            assert line, printed
            yield line.split()[-1], printed
        finally:
            process.send_signal(signal.SIGINT)
            printed += process.communicate(timeout=PATIENCE)[1].splitlines()
    assert process.returncode == 0, printed


def define(workspace, name="desk", **keys):
    workspace.define(
        tool("refund", require_confirmation=True),
        skill("stock", instructions="<stock>"),
        skill("price", instructions="<price>"),
        skill("facts", skills=["stock", "price"], config={"exec_mode": "parallel"}),
        skill("reply", instructions="<reply>", tools=["refund"]),
        agent(name, skills=["facts", "reply"], config=SEQUENTIAL, **keys),
        functions=["refund"],
    )


def test_steps_an_approval_and_refusals_are_shown(ws, model):
    ws.write("agents.yaml", "kind: [")
    model.script("<stock>", say("Two ", "are ", "left."))
    model.script("<price>", say("It ", "costs ", "nine."))
    model.script("<reply>", say("Buy ", "it."), call("refund", query="A-1"), "Refunded.")

    with dev_server(ws) as (url, printed), browser_at(url) as page:
        expect(page.locator("#refusal")).to_contain_text("agents.yaml:")
        define(ws)
        page.evaluate("localStorage.setItem('adk-use-sse', 'true')")  # the Streaming option
        page.reload()
        steps = page.locator(".content-bubble.type-thought")
        answers = page.locator(".content-bubble.role-bot.type-message")

        send(page, "Should I buy it?")
        expect(answers).to_have_text(["Buy it."])
        assert sorted(" ".join(text.split()) for text in steps.all_inner_texts()) == [
            "Step price It costs nine.",
            "Step stock Two are left.",
        ]
        expect(page.get_by_role("tab")).to_have_text(["Info", "State", "Artifacts"])

        define(ws, "till")  # the page still knows it as desk
        send(page, "Refund it")
        page.get_by_role("button", name="Approve").click()
        expect(answers).to_have_text(["Buy it.", "Refunded."])

        define(ws, "till", status="MAINTENANCE")
        send(page, "Hello?")
        expect(page.locator("app-event-row").last).to_contain_text("its status is MAINTENANCE")

        ws.define(agent("one"), agent("two"))
        send(page, "Anybody?")
        expect(page.locator("app-event-row").last).to_contain_text("has been deleted")

    assert re.match(r"agents.yaml:\d+:\d+: error: ", printed[0])
    assert any(line.startswith('[tool refund] {"query": "A-1"} -> ') for line in printed)
    assert ws.dump() == {}
