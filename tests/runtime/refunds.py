"""A tool with a side effect that can be counted, and the client's side of an approval."""

import json
import re
import time

from reconciler.runtime.agents.approvals import REQUEST_NAME
from tests.runtime.remote import PATIENCE

# It notes its effect, and then takes for as long as a file named after the order exists.
REFUND = """
    import asyncio, os

    async def {name}(order: str) -> str:
        with open({folder!r} + "/{name}.log", "a") as ledger:
            print(order, os.getpid(), file=ledger)
        while os.path.exists({folder!r} + "/hold-" + order):
            await asyncio.sleep(0.02)
        return "{verb} " + order
"""


class Ledger:
    """Writes the function into a project, and reads what its calls have done."""

    def __init__(self, workspace, folder, name="refund"):
        self._workspace, self._folder, self.name = workspace, folder, name
        self.write_function()

    def write_function(self, verb="refunded"):
        code = REFUND.format(name=self.name, folder=str(self._folder), verb=verb)
        self._workspace.write(f"functions/{self.name}.py", code)

    @property
    def orders(self):
        return sorted(order for order, _ in self._entries())

    def worker_of(self, order):
        return int(dict(self._entries())[order])

    def _entries(self):
        file = self._folder / f"{self.name}.log"
        return [line.split() for line in file.read_text().splitlines()] if file.exists() else []

    def hold(self, order):
        (self._folder / f"hold-{order}").touch()

    def release(self, order):
        (self._folder / f"hold-{order}").unlink(missing_ok=True)

    def wait_for(self, *orders):
        wait_until(lambda: {*orders} <= {*self.orders})


def refunds_told(request):
    """What a request to OpenAI says of each order's refund, be it as a call or in words."""
    told, orders = [], {}
    for message in request.body["messages"]:
        for made in message.get("tool_calls") or ():
            orders[made["id"]] = json.loads(made["function"]["arguments"]).get("order")
        if message["role"] == "tool" and (order := orders[message["tool_call_id"]]):
            told.append((order, message["content"]))
        elif message["role"] == "user":
            told += re.findall(r'with {"order": "(\w+)"}:\n<result>\n(.*)', message["content"])
    assert len(dict(told)) == len(told), "a call is told twice"
    return {order: _meaning(json.loads(result)) for order, result in told}


def _meaning(result):
    if result.get("result", "").startswith("refunded"):
        return "its result"
    return "unknown" if "outcome is unknown" in result["error"] else "not done"


def requests_in(response):
    """The id of each request for approval, by the order that it is about."""
    assert response.status_code == 200, response.text
    parts = [
        part for event in response.json() for part in event.get("content", {}).get("parts", ())
    ]
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    return {
        call["args"]["originalFunctionCall"]["args"]["order"]: call["id"]
        for call in calls
        if call["name"] == REQUEST_NAME
    }


def answer(server, *ids, confirmed=True, response=None, **options):
    response = response or {"confirmed": confirmed}
    parts = [
        {"functionResponse": {"id": i, "name": REQUEST_NAME, "response": response}} for i in ids
    ]
    return server.post("", newMessage={"role": "user", "parts": parts}, **options)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
