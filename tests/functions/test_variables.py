"""What a worker finds in its environment, and what its errors give away."""

import pytest

from reconciler.model.secrets import MASK
from reconciler.runtime.functions import Caller, ToolError
from reconciler.store.location import VARIABLE, locate

pytestmark = pytest.mark.anyio

ENVIRON = """
    import os

    def f(name: str = ""):
        found = {key: value[::-1] for key, value in os.environ.items()}  # or it would be masked
        return found[name] if name else found
"""


async def environ_of(runner, tool):
    return {name: value[::-1] for name, value in (await runner.call(tool, {})).items()}


async def test_no_variable_gives_the_database_away(deployed, monkeypatch):
    # Nothing connects to these: the runner only compares them.
    url = "postgresql://app:s3cr%40t-word@127.0.0.1/agents"
    withheld = {
        VARIABLE: "postgresql://app:another-word@127.0.0.1/staging",
        "STAGING": "postgresql://app:another-word@127.0.0.1/staging",
        "DATABASE_URL": url,
        "RESPELLED": "postgres://app:s3cr%40t-word@localhost:5432/agents?sslmode=disable",
        "NO_PASSWORD": "postgresql+asyncpg://app@127.0.0.1:5432/agents",
        "INSIDE": f'{{"db": "{url}"}}',
        "DSN": "host=127.0.0.1 password=s3cr@t-word",
        "PGPASSWORD": "s3cr@t-word",
    }
    kept = {"SHOP_DB": "postgresql://shop:its-own@127.0.0.1/shop", "GREETING": "olá"}
    for name, value in (withheld | kept).items():
        monkeypatch.setenv(name, value)
    deployed.add("connector", "side", provider="custom", config={"url": "${env:DATABASE_URL}"})
    tool = deployed.tool(ENVIRON, env=["*"])
    async with deployed.runner(hidden_database=locate(url, None)) as runner:
        environ = await environ_of(runner, tool)
        with pytest.raises(ToolError, match="Functions do not get DATABASE_URL"):
            await runner.call(tool, {"name": "DATABASE_URL"})
    assert not environ.keys() & {*withheld, "SIDE_URL"}
    assert kept.items() <= environ.items()


async def test_connector_settings_become_variables(deployed, monkeypatch):
    monkeypatch.setenv("PRICES_SECRET", "from-env")
    settings = {"api_key": "${env:PRICES_SECRET}", "retries": 3}
    deployed.add("connector", "Market Prices", provider="fmp", config=settings)
    deployed.add("connector", "off", provider="custom", status="INACTIVE", config={"key": "k"})
    deployed.add("connector", "crm", provider="custom", config={"token": "${env:NOT_SET_HERE}"})
    tool = deployed.tool(ENVIRON, env=["*"])
    async with deployed.runner() as runner:
        environ = await environ_of(runner, tool)
        assert environ["MARKET_PRICES_API_KEY"] == environ["FMP_API_KEY"] == "from-env"
        assert environ["FMP_RETRIES"] == "3"
        assert not environ.keys() & {"OFF_KEY", "CRM_TOKEN"}
        with pytest.raises(ToolError, match=r"connector\.crm needs NOT_SET_HERE"):
            await runner.call(tool, {"name": "CRM_TOKEN"})

        deployed.add("connector", "Market Prices", provider="fmp", config={"api_key": "rotated"})
        environ = await environ_of(runner, deployed.tool(ENVIRON, env=["FMP_*"]))
        assert environ["FMP_API_KEY"] == "rotated"


async def test_errors_mask_the_secrets_they_quote(deployed, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "/token-from-env")
    deployed.add("connector", "crm", provider="custom", config={"pin": "pin-from-row"})
    tool = deployed.tool("""
        from os import environ

        def f():
            url = "http://127.0.0.1/x?key=in-the-query"
            raise OSError(f"{environ['SERVICE_TOKEN']} {environ['CRM_PIN']} refused by {url}")
    """)
    async with deployed.runner() as runner:
        with pytest.raises(ToolError) as raised:
            await runner.call(tool, {})
    assert str(raised.value) == (
        "function.f raised OSError: (sensitive) (sensitive) refused by "
        "http://127.0.0.1/x?key=(sensitive) (f.py, line 6)."
    )


@pytest.mark.parametrize("shown", ["key", "repr(key)", "key.encode()", "json.dumps(key)"])
async def test_a_secret_of_several_lines_is_masked_however_it_is_quoted(
    deployed, monkeypatch, shown
):
    monkeypatch.setenv("SIGNING_SECRET", "first-liné\\one\nend")
    tool = deployed.tool(f"""
        import json, os

        def f():
            key = os.environ["SIGNING_SECRET"]
            raise ValueError({shown})
    """)
    async with deployed.runner() as runner:
        with pytest.raises(ToolError, match=r"""ValueError: b?['"]?\(sensitive\)['"]? \(f\.py"""):
            await runner.call(tool, {})


async def test_no_worker_gets_the_api_token(deployed, monkeypatch):
    monkeypatch.setenv("WOWBITS_API_TOKEN", "opens-the-whole-api")
    deployed.add("connector", "own", provider="custom", config={"key": "${env:WOWBITS_API_TOKEN}"})
    async with deployed.runner() as runner:
        environ = await environ_of(runner, deployed.tool(ENVIRON, env=["*"]))
    assert "PATH" in environ and "opens-the-whole-api" not in environ.values()


async def test_a_function_gets_only_its_own_secrets(deployed, monkeypatch):
    secrets = {"PAY_KEY", "LIB_TOKEN", "AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "MAIL_PASSWORD"}
    for name in (*secrets, "REGION"):
        monkeypatch.setenv(name, f"value-of-{name.lower()}")
    deployed.add("connector", "crm", provider="custom", config={"host": "h", "port": 1})
    source = ENVIRON + "\n    import lib.used\n    NEEDED = 'PAY_KEY', 'CRM_HOST'"
    shared = {"lib/used.py": "NAME = 'LIB_TOKEN'", "lib/unused.py": "NAME = 'MAIL_PASSWORD'"}
    tool = deployed.tool(source, env=["AWS_*"], shared=shared)
    warnings = []
    async with deployed.runner(warn=warnings.append) as runner:
        given = (await environ_of(runner, tool)).keys() & {
            *secrets,
            "REGION",
            "CRM_HOST",
            "CRM_PORT",
        }
        assert given == {"PAY_KEY", "LIB_TOKEN", "AWS_SECRET_ACCESS_KEY", "REGION", "CRM_HOST"}
        assert not warnings
        for _ in range(2):
            with pytest.raises(ToolError, match=r"CRM_PORT was withheld.*`env`") as raised:
                await runner.call(tool, {"name": "CRM_PORT"})
    (warning,) = warnings
    assert all(word in warning for word in ("CRM_PORT", "MAIL_PASSWORD", "OPENAI_API_KEY", "`env`"))
    assert "PAY_KEY" not in warning and "OPENAI" not in str(raised.value)


async def test_a_function_cannot_echo_its_secrets(deployed, monkeypatch, tmp_path):
    monkeypatch.setenv("PAY_KEY", "pay key/0123")
    monkeypatch.setenv("PAY_PIN", "739104")
    monkeypatch.setenv("CRM_PASSWORD", "word-of-crm")
    settings = {"region": "eu-west-1", "login": "ana:${env:CRM_PASSWORD}"}
    deployed.add("connector", "crm", provider="custom", config=settings)
    tool = deployed.tool("""
        import os, sys, time, urllib.parse

        KEY = os.environ["PAY_KEY"]

        def f(tool_context, key: str = KEY):
            print("key:", key[:5], end="")
            time.sleep(0.05)
            print(key[5:])
            os.system("echo child: $PAY_KEY >&2")
            print(("x" * 1000 + key) * 300, end="", file=sys.stderr)
            tool_context.state["kept"] = key
            return {
                "error": f"refused {urllib.parse.quote(key)}",
                key: [int(os.environ["PAY_PIN"]), os.environ["CRM_LOGIN"].split(":")],
                "region": os.environ["CRM_REGION"],
            }
    """)
    with (tmp_path / "log").open("w") as log:
        async with deployed.runner(output=log) as runner:
            value, changes = await runner.call_as(Caller("u", "s", {}), tool, {})
            declared = await runner.declare(tool)
    assert value == {"error": f"refused {MASK}", MASK: [MASK, ["ana", MASK]], "region": "eu-west-1"}
    assert changes == {"kept": MASK}
    assert declared.parameters["properties"]["key"]["default"] == MASK
    printed = (tmp_path / "log").read_text()
    assert printed == f"key: {MASK}\nchild: {MASK}\n" + ("x" * 1000 + MASK) * 300


async def test_load_dotenv_does_not_bring_back_what_was_withheld(deployed, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("MAIL_PASSWORD=not-for-this-function\n")
    source = ENVIRON + "\n    import dotenv\n    dotenv.load_dotenv()"
    async with deployed.runner() as runner:
        environ = await environ_of(runner, deployed.tool(source, recorded=False))
    assert "MAIL_PASSWORD" not in environ


async def test_a_secret_is_withheld_and_masked_whatever_its_name(deployed, monkeypatch, tmp_path):
    secrets = {
        "MARKET": "market-0123",
        "GATEWAY": "gateway-0123",
        "CATALOGUE": "catalogue-0123",
        "CACHE_URL": "redis://app:word-0123@127.0.0.1",
        "SLACK_WEBHOOK_URL": "http://127.0.0.1/services/T01/B04/x7Kq",
        "GOOGLE_API_KEY": "google-0123",
    }
    plain = {"REGION": "eu-west-1", "NO_SUCH_PROXY": "http://app:other-0123@127.0.0.1"}
    for name, value in (secrets | plain).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(" ".join(secrets.values()))
    deployed.add("connector", "prices", provider="custom", config={"api_key": "${env:MARKET}"})
    deployed.add("agent", "desk", config={"model_config": {"api_key": "${env:GATEWAY}"}})
    headers = {"Authorization": "Bearer ${env:CATALOGUE}", "X-Region": "${env:REGION}"}
    deployed.add("mcp", "catalogue", url="http://127.0.0.1", config={"headers": headers})
    tool = deployed.tool("""
        import os
        from google.adk.tools import ToolContext

        def f(): return [list(os.environ), open(".env").read().split()]
    """)
    async with deployed.runner() as runner:
        names, read = await runner.call(tool, {})
    assert {*names} & {*secrets, *plain} == {*plain}
    assert read == [MASK] * len(secrets)


async def test_a_name_that_only_hints_at_a_secret_changes_no_other_result(deployed, monkeypatch):
    settings = {
        "COOKIE_DOMAIN": "acme.com",
        "SECRETS_REGION": "us-east-1",
        "EMAIL_SIGNATURE": "Acme Support",
        "WEBHOOK_BASE": "https://shop.example/",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    values = list(settings.values())
    async with deployed.runner() as runner:
        assert await runner.call(deployed.tool(f"def f(): return {values}"), {}) == values


async def test_an_ordinary_word_is_not_taken_for_a_secret(deployed, monkeypatch):
    monkeypatch.setenv("JIRA_PROJECT_KEY", "SUPPORT")
    monkeypatch.setenv("OTHER_PASSWORD", "postgres")
    source = "import os\ndef f(): return os.environ['JIRA_PROJECT_KEY'] + '-12: postgres is down'"
    async with deployed.runner() as runner:
        assert await runner.call(deployed.tool(source), {}) == "SUPPORT-12: postgres is down"
