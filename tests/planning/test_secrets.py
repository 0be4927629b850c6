import pytest

from reconciler.model.secrets import mask_urls
from tests.support.documents import agent, connector, mcp, project
from tests.support.weni import weni_tool, write
from tests.support.workspace import fields_of


def with_secrets(secret):
    web = {"headers": {"X-Team": f"{secret}-1", "Authorization": f"Basic {secret} ${{env:B}}"}}
    local = {"command": "serve", "args": ["--key", f"{secret}-2"], "env": {"ANY": f"{secret}-3"}}
    model = {"api_key": secret, "extra_headers": {"X": secret}, "api_base": f"http://h?k={secret}"}
    return [
        project(),
        mcp("web", url=f"https://me:{secret}@host/mcp?token={secret}", config=web),
        mcp("local", url=None, config=local),
        connector("crm", nested={"credentials": [f"{secret}-4"]}),
        agent("a", config={"model_config": model | {"max_tokens": 5}}),
    ]


def everything_shown(ws, *commands):
    return "".join("".join(ws.run(*command)[1:]) for command in commands)


def test_no_literal_secret_is_shown_on_either_side_in_any_format(workspace):
    plans = [("plan", "--format", form) for form in ("text", "json", "markdown")]
    workspace.define(*with_secrets("hunter-old"))
    shown = everything_shown(workspace, *plans, ("apply", "--auto-approve"))
    workspace.sql("UPDATE mcp_configs SET url = 'https://x:hunter-hand@h' WHERE name = 'web'")
    workspace.define(*with_secrets("hunter-new"))
    plan = workspace.plan()
    shown += everything_shown(
        workspace,
        *plans,
        ("apply", "--auto-approve"),
        *[(*c, "--format", f) for c in (["history", 2], ["list"]) for f in ("text", "json")],
        *[("show", address) for address in workspace.specs()],
        ("rollback", 1),
        ("plan", "--destroy", "--format", "json"),
    )
    assert "hunter" not in shown
    assert 'config.headers.X-Team: "(sensitive)", a hidden value changes' in shown
    assert "max_tokens: 5" in shown
    assert list(fields_of(plan, "mcp.local")) == ["config.args", "config.env.ANY"]
    assert workspace.specs()["mcp.local"]["config"]["env"] == {"ANY": "hunter-new-3"}


def test_a_reference_is_stored_and_shown_as_written(workspace, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    workspace.define(mcp("m", config={"headers": {"Authorization": "Bearer ${env:TOKEN}"}}))
    assert '"Bearer ${env:TOKEN}"' in workspace.ok("apply", "--auto-approve").out
    assert "hunter2" not in str(workspace.dump())


@pytest.mark.parametrize(
    "content",
    [
        "kind: mcp\nname: m\nconfig: {headers: [hunter2]}\n",
        "kind: mcp\nname: m\nconfig: {env: {PIN: [hunter2]}}\n",
        'kind: mcp\nname: m\nconfig: {env: {PIN: "hunter2}}\n',
        "kind: mcp\nname: m\nurl: http://u:hunter2@a\n---\nkind: mcp\nname: m\nurl: http://b\n",
    ],
)
def test_an_error_does_not_quote_a_secret(sqlite_workspace, content):
    sqlite_workspace.write("agents.yaml", content)
    assert "hunter2" not in sqlite_workspace.fails("plan")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://host/path", "https://host/path"),
        ("https://me:p@ss@host/x", "https://me:(sensitive)@host/x"),
        ("https://me:p/ss@host/x", "https://me:(sensitive)@host/x"),
        ("https://token@host", "https://(sensitive)@host"),
        ("https://h/?a=x&b=${env:B}&bare", "https://h/?a=(sensitive)&b=${env:B}&(sensitive)"),
        ("https://h/?read_only=true&limit=5", "https://h/?read_only=true&limit=5"),
        ("https://h/?to=me@x&key=1", "https://h/?to=(sensitive)&key=(sensitive)"),
        ("https://me:pw@a.io/mcp?to=me@x", "https://me:(sensitive)@a.io/mcp?to=(sensitive)"),
        ("https://me:p?w=d@host", "https://(sensitive)"),
        ("https://me:12/a?w=d@host", "https://(sensitive)"),
        ("me:Summer@2024", "me:(sensitive)@2024"),
        ("me:pw@10.0.0.1", "me:(sensitive)@10.0.0.1"),
        ("${env:BASE}/mcp?key=1", "${env:BASE}/mcp?key=(sensitive)"),
        ("localhost:8080/mcp?key=1", "localhost:8080/mcp?key=(sensitive)"),
        ("https://h/?c2VjcmV0==", "https://h/?(sensitive)"),
        ("https://me:two words@h/x", "https://me:(sensitive)@h/x"),
        ("me:pw@host/mcp", "me:(sensitive)@host/mcp"),
        ("${env:SCHEME}://me:pw@host", "${env:SCHEME}://me:(sensitive)@host"),
    ],
)
def test_urls_are_masked(url, shown):
    assert mask_urls(url) == shown


def test_keep_stands_for_the_stored_value(workspace):
    def define(token, *args):
        workspace.define(mcp("m", config={"command": "c", "env": {"T": token}, "args": list(args)}))

    define("${keep}")
    assert "agents.yaml:7:5: error: ${keep} in `config.env.T`" in workspace.fails("plan")
    define("hunter2", "first")
    workspace.apply()
    define("${keep}", "${keep}")
    assert workspace.actions() == {}
    define("${keep}", "--new", "${keep}")
    assert "`config.args` of mcp.m has no stored value to keep" in workspace.fails("plan")


@pytest.mark.parametrize(
    "setting",
    [
        "password: *hunter2",
        "password: !hunter2",
        "env: {A=hunter2}",
        "headers: {Authorization:Bearer hunter2}",
        "api_key:hunter2, other: 1",
    ],
)
def test_a_secret_that_is_badly_written_is_not_quoted_either(ws, setting):
    ws.write("agents.yaml", f"kind: mcp\nname: m\nurl: http://h\nconfig: {{ {setting} }}\n")
    error = ws.fails("plan")
    assert error.startswith("agents.yaml:4:")
    assert "hunter2" not in error


def test_weni_defaults_with_secret_names_are_masked_and_survive_an_export(ws):
    option = {"label": "Live", "value": "hunter2"}
    constant = {"label": "K", "type": "select", "required": True, "options": [option]}
    parameter = {"description": "K", "type": "string", "default": "hunter2"}
    write(
        ws,
        tool=weni_tool(parameters=[{"api_key": parameter}]),
        constants={"API_KEY": constant | {"default": "hunter2"}},
        config={"model_config": {"access_tokens": ["hunter2"], "max_tokens": 5}},
    )
    shown = ws.ok("apply", "--auto-approve").out
    assert "max_tokens: 5" in shown
    copy = ws.beside("copy")
    ws.ok("export", copy.root)
    assert "hunter2" not in shown + "".join(f.read_text() for f in copy.root.rglob("*.yaml"))
    assert not any(change["fields"] for change in copy.plan()["changes"])


def test_options_written_into_a_command_are_masked(ws):
    ws.define(mcp("m", url=None, config={"command": "npx server --token=hunter2"}))
    assert 'config.command: "npx server --token=(sensitive)"' in ws.ok("plan").out
