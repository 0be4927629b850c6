"""A function has only its own secrets, and they go no further."""

import json

from tests.runtime.remote import call
from tests.runtime.servers import deploy
from tests.support.documents import agent, tool

PAY = """
    import os

    def pay(tool_context, fail: bool):
        cause = f"401 for https://pay.example/?key={os.environ['PAY_KEY']}"
        if fail:
            raise RuntimeError(cause)
        tool_context.state["last_error"] = cause
        return {"error": cause, "has": [name for name in os.environ if name.endswith("_KEY")]}
"""


def test_a_key_reaches_neither_the_model_nor_the_client_nor_the_tables(
    shop, model, serve, monkeypatch
):
    secret = "pay-value-1234567"
    monkeypatch.setenv("PAY_KEY", secret)
    monkeypatch.setenv("MAIL_KEY", "mail-value-1234567")
    shop.write("functions/pay.py", PAY)
    deploy(shop, tool("pay"), agent("desk", tools=["pay"]))
    model.script("", call("pay", fail=False) + call("pay", fail=True), "It failed.")
    server = serve(shop)

    events = server.stream("Pay")

    returned, raised = model.requests[-1].results
    assert returned["has"] == ["PAY_KEY"]
    assert all("key=(sensitive)" in result["error"] for result in (returned, raised))
    everywhere = [[request.body for request in model.requests], events, server.warnings]
    assert secret not in json.dumps(everywhere) + str(shop.dump())
