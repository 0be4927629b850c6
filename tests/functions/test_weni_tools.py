"""Weni tool classes on the real toolkit, with the habits that public projects have."""

import asyncio
import json

import pytest

from reconciler.runtime.functions import ToolError
from reconciler.runtime.functions.tools import NO_CONVERSATION
from tests.functions.support import answering, weni_class

pytestmark = pytest.mark.anyio

PARAMETERS = {
    "city": {"description": "Where.", "type": "string", "required": True, "contact_field": True},
    "days": {"description": "How long.", "type": "integer", "default": 3},
    "items": {"description": "What.", "type": "array"},
}
CREDENTIAL = {"label": "Key", "placeholder": "key"}
API_KEY = {"api_key": CREDENTIAL}
VERSION = "from importlib.metadata import version"


async def test_the_model_sees_the_key_and_the_declared_parameters(deployed, runner):
    tool = deployed.weni_tool(answering("1"), key="get weather", parameters=PARAMETERS)
    declaration = await runner.declare(tool)
    assert (declaration.name, declaration.description) == ("get_weather", "Acts.")
    assert declaration.parameters["required"] == ["city"]
    assert declaration.parameters["properties"] == {
        "city": {"type": "string", "description": "Where."},
        "days": {"type": "integer", "description": "How long.", "default": 3},
        "items": {"type": "array", "description": "What.", "items": {}},
    }
    with pytest.raises(ToolError, match="days: 'two' is not of type 'integer'"):
        await runner.call(tool, {"city": "Maceió", "days": "two"})


async def test_the_context_is_the_toolkits_own_and_is_filled(deployed, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "key-of-shop")
    source = answering(
        "[type(context).__module__, version('weni-agents-toolkit'), "
        "{name: dict(value) for name, value in vars(context).items() if name[0] != '_'}]",
        VERSION,
    )
    constants = {"UNIT": {"label": "Unit", "type": "text", "required": True, "default": "km"}}
    tool = deployed.weni_tool(
        source, parameters=PARAMETERS, credentials=API_KEY, constants=constants
    )
    async with deployed.runner() as runner:
        contact = {"fields": {"size": "M"}}
        result, _ = await runner.call_as(NO_CONVERSATION, tool, {"city": "Maceió"}, contact=contact)
    assert result[:2] == ["weni.context.context", "2.10.0"]
    assert result[2] == {
        "credentials": {"api_key": "(sensitive)"},
        "parameters": {"city": "Maceió", "days": 3},
        "globals": {},
        "contact": {"fields": {"size": "M", "city": "Maceió"}},
        "project": {},
        "constants": {"UNIT": "km"},
    }
    assert tool.contact_fields({"city": "Maceió", "days": 1}) == {"city": "Maceió"}


@pytest.mark.parametrize(
    ("key", "variables"),
    [
        ("apiKey", {"SHOP_APIKEY": "right", "apiKey": "wrong"}),
        ("apiKey", {"apiKey": "right", "APIKEY": "wrong"}),
        ("api_key", {"API_KEY": "right", "SHOP_API_KEY": ""}),
        ("API_KEY", {"API_KEY": "right"}),
    ],
)
async def test_credential_keys_come_in_either_case(deployed, monkeypatch, key, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    tool = deployed.weni_tool(answering("1"), credentials={key: CREDENTIAL})
    context = deployed.runner().context(tool.function, tool.settings, {})
    assert context["credentials"] == {key: "right"}


async def test_a_missing_credential_is_named_even_past_a_catch_all(deployed, runner):
    source = weni_class("""
        try:
            data = context.credentials.get("api_key", "") if context.parameters["city"] else "free"
        except Exception:
            data = "swallowed"
        return TextResponse(data=data)
    """)
    tool = deployed.weni_tool(source, parameters=PARAMETERS, credentials=API_KEY)
    with pytest.raises(ToolError, match=r'"api_key"\. Set SHOP_API_KEY or api_key or API_KEY'):
        await runner.call(tool, {"city": "Recife"})
    assert await runner.call(tool, {"city": ""}) == "free"


async def test_a_key_that_two_agents_declare_needs_the_agents_name(deployed, monkeypatch):
    monkeypatch.setenv("API_KEY", "whose?")
    deployed.add("agent", "other", weni={"credentials": {"API_KEY": CREDENTIAL}})
    source = answering("context.credentials['api_key']")
    tool = deployed.weni_tool(source, agent="my-shop", credentials=API_KEY)
    async with deployed.runner() as runner:
        with pytest.raises(ToolError, match=r"Set MY_SHOP_API_KEY\.$"):
            await runner.call(tool, {})


async def test_an_undeclared_credential_comes_only_from_the_agents_variable(deployed, monkeypatch):
    monkeypatch.setenv("SHOP_REGION", "south")
    monkeypatch.setenv("SHOP_TOKEN", "short")
    monkeypatch.setenv("STORE", "not for this agent")
    tool = deployed.weni_tool(
        answering("[context.credentials.get(k) for k in ('region', 'token', 'store')]")
    )
    async with deployed.runner() as runner:
        assert await runner.call(tool, {}) == ["south", "short", None]


async def test_an_error_does_not_quote_a_credential(deployed, monkeypatch):
    monkeypatch.setenv("SHOP_PIN", "open sesame")
    source = weni_class("raise ValueError('refused ' + context.credentials['pin'])")
    tool = deployed.weni_tool(source, credentials={"pin": CREDENTIAL})
    async with deployed.runner() as runner:
        with pytest.raises(ToolError, match=r"ValueError: refused \(sensitive\) "):
            await runner.call(tool, {})


async def test_a_list_reaches_the_tool_as_it_was_sent(deployed, runner):
    tool = deployed.weni_tool(answering("context.parameters['items']"), parameters=PARAMETERS)
    for items in (["a", {"b": 1}], "[a, b]"):
        assert await runner.call(tool, {"city": "", "items": items}) == items


async def test_imports_data_files_and_print(deployed, runner, capfd):
    header = """
        import pathlib, bare, requests
        from . import relative
        from tool.relative import NAME
        print("noise")
        TEXT = (pathlib.Path(__file__).parent / "menu do dia.json").read_text()
    """
    files = {
        "bare.py": "NAME = 'bare'",
        "relative.py": "NAME = 'relative'",
        "requests.py": "raise ImportError('hid the library')",
        "menu do dia.json": "feijão",
    }
    tool = deployed.weni_tool(answering("[bare.NAME, relative.NAME, NAME, TEXT]", header), files)
    assert await runner.call(tool, {}) == ["bare", "relative", "relative", "feijão"]
    assert capfd.readouterr() == ("", "noise\n")


async def test_tools_with_one_key_one_module_name_and_other_pins_stay_apart(deployed, runner):
    tools = [
        deployed.weni_tool(
            answering(f"[{agent!r}, version('requests')]", VERSION),
            {"requirements.txt": f"requests=={pin}"},
            agent=agent,
        )
        for agent, pin in (("one", "2.31.0"), ("two", "2.32.3"))
    ]
    results = await asyncio.gather(*(runner.call(tool, {}) for tool in tools))
    assert results == [["one", "2.31.0"], ["two", "2.32.3"]]


@pytest.mark.parametrize("version", ["2.0.0", "2.3.3"])
async def test_requirements_choose_the_toolkit(deployed, runner, version):
    source = answering("{'result': version('weni-agents-toolkit')}", VERSION)
    tool = deployed.weni_tool(source, {"requirements.txt": f"Weni_Agents_Toolkit=={version}"})
    assert await runner.call(tool, {}) == {"result": version}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (weni_class("return {'a': 1, 'b': 2}"), "returned a dict from execute"),
        ("from weni import Tool\nclass Act(Tool):\n    def run(self): pass", "no execute method"),
    ],
)
async def test_a_class_that_the_toolkit_would_misread_is_refused(deployed, runner, source, cause):
    with pytest.raises(ToolError, match=cause):
        await runner.call(deployed.weni_tool(source), {})


async def test_a_final_response_is_recognised(deployed, runner):
    tool = deployed.weni_tool(weni_class("return FinalResponse()"))
    assert tool.is_final(await runner.call(tool, {}))
    assert not tool.is_final({"text": "more to say"})


async def test_weni_is_called_only_at_an_address_that_the_user_sets(
    deployed, monkeypatch, loopback
):
    address, received = loopback
    source = weni_class(
        """
        os.environ["https_proxy"] = context.parameters["city"]  # so that a fault stays on loopback
        os.environ["no_proxy"] = "127.0.0.1"
        if context.parameters["days"] == 1:
            RetailClient(context).post("/orders")
        if context.parameters["days"] == 2:
            self.contact.get("tel:1")
        self.send_broadcast(Text(text="Olá"))
        return FinalResponse()
        """,
        "import os\nfrom weni.broadcasts import Text\nfrom weni.vtex.client import RetailClient",
    )
    tool = deployed.weni_tool(source, parameters=PARAMETERS)
    monkeypatch.setenv("WENI_AUTH_TOKEN", "project-token")
    async with deployed.runner() as runner:
        for days, variable in enumerate(("RETAIL_BASE_URL", "FLOWS_BASE_URL", "FLOWS_BASE_URL"), 1):
            with pytest.raises(ToolError, match=f"called only when {variable} is set"):
                await runner.call(tool, {"city": address, "days": days})
    assert received == []

    monkeypatch.setenv("FLOWS_BASE_URL", address)
    async with deployed.runner() as runner:
        await runner.call(tool, {"city": address})
    ((path, authorization, body),) = received
    assert (path, authorization) == ("/api/v2/whatsapp_broadcasts.json", "Bearer project-token")
    assert json.loads(body) == {"msg": {"text": "Olá"}}
