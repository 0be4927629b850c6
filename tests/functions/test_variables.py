"""What a worker finds in its environment, and what its errors give away."""

import pytest

from reconciler.runtime.functions import ToolError
from reconciler.store.location import VARIABLE, locate

pytestmark = pytest.mark.anyio

ENVIRON = """
    import os

    def f(name: str = ""):
        return os.environ[name] if name else dict(os.environ)
"""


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
    tool = deployed.tool(ENVIRON)
    async with deployed.runner(hidden_database=locate(url, None)) as runner:
        environ = await runner.call(tool, {})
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
    tool = deployed.tool(ENVIRON)
    async with deployed.runner() as runner:
        environ = await runner.call(tool, {})
        assert environ["MARKET_PRICES_API_KEY"] == environ["FMP_API_KEY"] == "from-env"
        assert environ["FMP_RETRIES"] == "3"
        assert not environ.keys() & {"OFF_KEY", "CRM_TOKEN"}
        with pytest.raises(ToolError, match=r"connector\.crm needs NOT_SET_HERE"):
            await runner.call(tool, {"name": "CRM_TOKEN"})

        deployed.add("connector", "Market Prices", provider="fmp", config={"api_key": "rotated"})
        assert await runner.call(deployed.tool(ENVIRON), {"name": "FMP_API_KEY"}) == "rotated"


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
        environ = await runner.call(deployed.tool(ENVIRON), {})
    assert "PATH" in environ and "opens-the-whole-api" not in environ.values()
