"""Functions as a model meets them. `tests/functions` has the workers' own tests."""

import pytest

from tests.functions.projects import write_weni_tool
from tests.functions.support import answering, weni_class
from tests.runtime.remote import call, say
from tests.runtime.servers import deploy
from tests.support.documents import agent, connector, tool

QUOTE = '''
    from pathlib import Path
    from typing import Literal

    import rates

    calls = 0

    async def quote(
        speed: Literal["slow", "fast"], grams: list[int], note: str | None = None
    ) -> dict:
        """Not shown, as the tool has a description.

        Args:
            speed: How soon.
            grams: Each parcel's weight.
        """
        global calls
        calls += 1
        print("quoting")
        currency = Path(__file__).with_name("currency.txt").read_text()
        return {"price": f"{rates.PER_GRAM * sum(grams)} {currency}", "call": calls}
'''
MISBEHAVE = """
    import os, time

    def misbehave(how: str):
        if how == "raise":
            raise LookupError("no such shelf")
        if how == "crash":
            os._exit(3)
        if how == "hang":
            time.sleep(600)
        return "behaved"
"""


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """What a model is told must not depend on how busy this machine is."""
    monkeypatch.setattr("reconciler.runtime.agents.function_offers.LOADING_PATIENCE", 600)


def test_a_stored_function_is_declared_checked_and_kept_warm(shop, model, serve):
    source = shop.write("functions/quote/main.py", QUOTE)
    shop.write("functions/quote/rates.py", "PER_GRAM = 2")
    shop.write("functions/quote/currency.txt", "EUR")
    price = tool("price", python_function_name="quote", description="Prices parcels.")
    deploy(shop, price, agent("desk", tools=["price"]))
    source.unlink()
    good = call("price", speed="fast", grams=[1, 2])
    model.script("", call("price", speed="warp", grams=[1]), good, "Six.", good, "Six again.")
    server = serve(shop)

    server.say("How much?")
    server.say("And now?")

    declared = model.requests[0].tools["price"]
    properties = declared["parameters"]["properties"]
    assert declared["description"] == "Prices parcels."
    assert declared["parameters"]["required"] == ["speed", "grams"]
    assert properties["speed"]["enum"] == ["slow", "fast"]
    assert properties["speed"]["description"] == "How soon."
    assert properties["grams"]["items"] == {"type": "integer"}
    assert "note" in properties
    refused, *answers = model.requests[-1].results
    assert "'warp' is not one of" in refused["error"]
    assert answers == [{"price": "6 EUR", "call": 1}, {"price": "6 EUR", "call": 2}]


@pytest.mark.parametrize(
    ("how", "cause"),
    [("raise", "LookupError: no such shelf"), ("crash", "status 3"), ("hang", "4 s")],
)
def test_a_failure_is_an_error_that_the_model_reads(shop, model, serve, monkeypatch, how, cause):
    if how == "hang":
        monkeypatch.setenv("WOWBITS_FUNCTION_TIMEOUT", "4")
    shop.write("functions/misbehave.py", MISBEHAVE)
    deploy(shop, tool("misbehave"), agent("desk", tools=["misbehave"]))
    model.script("", call("misbehave", how=how), call("misbehave", how="well"), "Recovered.")

    assert serve(shop).say("Go") == "Recovered."

    failed, worked = model.requests[-1].results
    assert cause in failed["error"]
    assert ("outcome is unknown" in failed["error"]) == (how != "raise")
    assert worked == {"result": "behaved"}


def test_a_function_that_cannot_load_spares_the_other_tools(shop, model, serve):
    shop.write("functions/broken.py", "import not_installed\ndef broken(): pass\n")
    documents = tool("broken"), tool("find"), agent("desk", tools=["broken", "find"])
    deploy(shop, *documents, functions=["find"])
    model.script("", call("broken") + call("find", query="q"), "Half done.")
    server = serve(shop)

    server.say("Go")

    failed, worked = model.requests[-1].results
    assert "not_installed" in failed["error"]
    assert worked == {"result": "ok"}
    (warning,) = server.warnings
    assert warning.startswith("tool.broken cannot be used")


def test_conflicting_pins_work_in_one_agent(shop, model, serve):
    for name, version in (("old", "1.15.0"), ("new", "1.16.0")):
        shop.write(f"functions/{name}/main.py", f"import six\ndef {name}(): return six.__version__")
        shop.write(f"functions/{name}/requirements.txt", f"six=={version}\n")
    deploy(shop, tool("old"), tool("new"), agent("desk", tools=["old", "new"]))
    model.script("", call("old") + call("new"), "Both.")

    serve(shop).say("Versions?")

    assert model.requests[-1].results == [{"result": "1.15.0"}, {"result": "1.16.0"}]


def test_a_function_gets_connectors_but_not_the_database(shop, model, serve, monkeypatch):
    monkeypatch.setenv("MARKET_KEY", "k-123")
    monkeypatch.setenv("SOME_DATABASE", shop.url)
    source = "import os\ndef read(names: list[str]): return [os.getenv(n) for n in names]\n"
    shop.write("functions/read.py", source)
    prices = connector("prices", api_key="${env:MARKET_KEY}", region="${env:NO_SUCH_REGION}")
    reader = tool("read", env=["MARKET_KEY", "PRICES_*", "SOME_DATABASE"])
    deploy(shop, prices, reader, agent("desk", tools=["read"]))
    model.script("", call("read", names=["MARKET_KEY", "PRICES_API_KEY", "SOME_DATABASE"]), "Read.")
    server = serve(shop)

    server.say("Go")

    assert model.requests[-1].results == [{"result": ["k-123", "k-123", None]}]
    (warning,) = server.warnings
    assert "connector.prices needs NO_SUCH_REGION" in warning


def test_the_model_sees_a_weni_tool_under_its_key(shop, model, serve, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "k1")
    write_weni_tool(shop, "{**context.parameters, **context.credentials}")
    shop.apply(".")
    model.script("", call("quote", item="tea"), "Two coins.")

    assert serve(shop, "shop").say("Tea?") == "Two coins."

    assert model.requests[0].tools["quote"]["parameters"]["required"] == ["item"]
    assert model.requests[1].results == [{"item": "tea", "api_key": "k1"}]


def test_weni_contact_fields_last_and_a_final_response_ends_the_turn(shop, model, serve):
    def weni_tool(key, source, **keys):
        shop.write(f"{key}/main.py", source)
        where = {"path": key, "entrypoint": "main.Act"}
        return {key: {"name": key, "description": "Acts.", "source": where, **keys}}

    city = {"city": {"description": "Where.", "type": "string", "contact_field": True}}
    tools = [
        weni_tool("note", weni_class("return FinalResponse()"), parameters=[city]),
        weni_tool("recall", answering("dict(context.contact['fields'])")),
    ]
    shop.define({"agents": {"desk": {"name": "Desk", "description": "Helps.", "tools": tools}}})
    shop.apply()
    model.script("", call("note", city="Recife"), call("recall"), "In Recife.")
    server = serve(shop)

    server.say("I live in Recife")
    assert len(model.requests) == 1
    server.say("Where do I live?")
    assert model.requests[-1].results[-1] == {"city": "Recife"}


def test_a_function_knows_its_caller_and_keeps_state(shop, model, serve):
    source = """
        def visit(tool_context):
            tool_context.state["visits"] = tool_context.state.get("visits", 0) + 1
            return [tool_context.user_id, tool_context.session.id, tool_context.state["visits"]]
    """
    shop.write("functions/visit.py", source)
    deploy(shop, tool("visit"), agent("desk", tools=["visit"]))
    model.script("", call("visit"), "One.", call("visit"), "Two.")
    server = serve(shop)

    server.say("Hi")
    server.say("Again")

    assert model.requests[0].tools["visit"]["parameters"]["properties"] == {}
    assert model.requests[-1].results == [{"result": ["u1", "s1", n]} for n in (1, 2)]
    assert server.sessions(session="s1").json()["state"] == {"visits": 2}


def test_only_its_own_calls_wait_for_a_slow_import(shop, model, serve, monkeypatch, tmp_path):
    monkeypatch.setattr("reconciler.runtime.agents.function_offers.LOADING_PATIENCE", 0.05)
    source = f"""
        import os, time
        while not os.path.exists({str(tmp_path / "go")!r}):
            time.sleep(0.05)

        def slow(tool_context, items: list[int], note: str | None = None):
            "Adds up."
            return sum(items)
    """
    shop.write("functions/slow.py", source)
    deploy(shop, tool("slow"), agent("desk", tools=["slow"]))
    model.script("", "Hello.", say((tmp_path / "go").touch) + call("slow", items=[1, 2]), "Three.")
    server = serve(shop)

    assert [server.say("Hi"), server.say("Add")] == ["Hello.", "Three."]

    declared = model.requests[0].tools["slow"]
    assert (declared["description"], declared["parameters"]["required"]) == ("Adds up.", ["items"])
    assert declared["parameters"]["properties"] == {
        "items": {"type": "array", "items": {"type": "integer"}},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    }
    assert model.requests[-1].results == [{"result": 3}]
