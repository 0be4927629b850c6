"""Made-up keys in every place that takes text, and every command that could print one."""

import json
import re
import sys
from dataclasses import replace
from random import Random
from string import ascii_lowercase

import pytest

from reconciler.deploy.plan import PlanOptions, load_desired, make_plan
from reconciler.loading.discovery import Scope
from reconciler.model.plan import Overwrite
from reconciler.render.json_plan import plan_data, to_json
from reconciler.render.markdown import plan_markdown
from reconciler.render.text import plan_text
from reconciler.reporting.report import report_plan
from reconciler.store.database import Database
from reconciler.store.location import locate
from tests.showing.keys import made_up_key, made_up_password
from tests.support.documents import agent, connector, mcp, mcp_tool, project, skill, tool
from tests.support.workspace import codes

FORMATS = [("--format", form) for form in ("text", "json", "markdown")]


class Planter:
    def __init__(self, seed):
        self.random, self.planted = Random(seed), []

    def key(self):
        self.planted.append(made_up_key(self.random))
        return self.planted[-1]

    def password(self):
        self.planted.append(made_up_password(self.random))
        return self.planted[-1]

    def digest(self):
        """A key that looks like a digest, so that it too is known only by its name."""
        self.planted.append(self.random.randbytes(16).hex())
        return self.planted[-1]

    def phrase(self):
        words = ("".join(self.random.choices(ascii_lowercase, k=6)) for _ in range(4))
        self.planted.append(" ".join(words))
        return self.planted[-1]

    def text(self):
        key, password = self.key, self.password
        url = f"https://me:{password()}@h.io/{key()}?t={password()}"
        return f"{key()} opens {url} password={password()}"

    def plant(self, ws):
        key, password, text = self.key, self.password, self.text
        digest, phrase = self.digest, self.phrase
        prompt = [
            f"Be kind.\n{text()}\n**Password:** {password()}",
            f'Your API key for the CRM is {digest()}. Use the password "{password()}".',
            f'passphrase: {phrase()}\nUse the passphrase: "{phrase()}"',
        ]
        ws.write("tone.md", "\n".join(prompt))
        code = [
            f'WEATHER_KEY = os.getenv("WEATHER_KEY") or "{digest()}"',
            f'STRIPE_KEYS = {{"prod": "{digest()}"}}',
            f'CREDENTIALS = ("bot", "{digest()}")',
            f'USER, PASSWORD = "bot", "{digest()}"',
            f'SMTP_PASSWORD = os.getenv("SMTP", "{phrase()}")',
            f'get(auth=("{digest()}", "X"), headers={{"X-Shop": "{digest()}"}})',
        ]
        ws.write("lib/shops.py", "\n".join(code))
        ws.write("functions/pay/shops.csv", f"name,api_key\nacme,{digest()}\n")
        ws.write("functions/pay/shops.tsv", f"api_key\t{digest()}\n")
        ws.write("functions/pay/shops.yaml", f"api_keys:\n  prod: {digest()}\n")
        ws.write("functions/pay/shops.json", json.dumps({"credentials": {"prod": digest()}}))
        ws.write("functions/pay/shops.ini", f"PASSWORD={phrase()}\n")
        ws.write("lib/http.py", f'TOKEN = "{password()}"\n# {text()}\n')
        ws.write("lib/keys.py", f'API_KEYS = [found("A") or "{password()}", "{password()}"]\n')
        ws.write("functions/pay/data.yaml", f"password: |\n  {password()}\n")
        ws.write(
            "functions/pay/main.py",
            f'def pay(to="{key()}", password: str = "{password()}"):\n    """{text()}"""\n',
        )
        ws.write("functions/pay/requirements.txt", f"a @ https://{password()}@h.io/{key()}/a.zip\n")
        ws.write("functions/pay/credentials.json", json.dumps({"any": password()}))
        ws.write("functions/pay/data.json", json.dumps({"id": key(), "secret": password()}))
        ws.write("functions/pay/data.ini", f"[db]\npassword = {password()}\n")
        local = {
            "command": f"serve --token {password()} {key()}",
            "args": [key(), "--api-key", password(), f"--secret={password()}"],
            "env": {"ANY": password()},
        }
        node = {
            "description": f"It is a rather long description, {text()}",
            "instructions": [{"file": "tone.md"}, text()],
            "guardrails": [text()],
            "config": {
                "model": f"openai/{key()}",
                "model_config": {"api_key": password(), "user": key(), key(): 1},
                "safety_settings": [{"category": key(), "threshold": "t"}],
                "output_schema": {"type": "object", "description": text()},
            },
        }
        url = f"https://me:{password()}@h.io/{key()}/mcp?t={password()}"
        ws.define(
            project(shared=["lib"]),
            mcp("web", url=url, config={"headers": {"X-Any": password()}}),
            mcp("local", url=None, config=local),
            connector("crm", password=password(), any=[{"note": text()}], **{key(): "${env:A}"}),
            mcp_tool("web", "web", description=text(), tool_filter=[key()]),
            tool("pay", description=text()),
            skill("s", tools=["pay", "web"], **node),
            agent("a", skills=["s"], routing={"keywords": [key()]}, weni={"name": key()}, **node),
        )
        ws.commit(f"Now that it has leaked, use {key()}")

    def found_in(self, printed):
        """A part counts too, as when a key is cut short or its changed words are marked."""
        return [s for s in self.planted if s[-12:] in printed or s[-20:-8] in printed]


@pytest.mark.parametrize("seed", range(2))
def test_no_command_prints_a_planted_key(ws, seed):
    planter = Planter(seed)

    def check(*commands, status=0):
        for command in commands:
            result = ws.run(*command)
            assert result.code == status, result.err
            assert planter.found_in(result.out + result.err) == [], command

    plans = [("plan", *form) for form in FORMATS]
    planter.plant(ws)
    check(("validate",), *plans, ("apply", "--auto-approve"))
    ws.sql("UPDATE agents SET instructions = :text", text=planter.text())
    ws.sql("UPDATE python_functions SET code = :code", code=f"def pay(a='{planter.key()}'): ...")
    check(("plan", "--destroy"), ("plan", "--destroy", "--format", "json"))
    planter.plant(ws)
    check(*plans, *((*plan, "--against", "HEAD~") for plan in plans), ("apply", "--auto-approve"))
    readers = [("history",), ("history", 1), ("history", 2), ("list",), ("graph",), ("status",)]
    readers += [("show", address) for address in ws.specs()]
    check(*((*reader, *form) for reader in readers for form in FORMATS[:2]))
    check(("export", ws.root.parent / "copy"), ("rollback", "--auto-approve"), *plans)
    check(("validate", "--strict"), ("show", f"agent.{planter.key()}"), status=1)
    ws.define(agent("a", status=planter.key(), tools=[planter.key()], **{planter.key(): 1}))
    check(("validate",), ("plan", "--format", "json"), status=1)


def test_a_key_that_moves_to_the_environment_is_masked_and_the_code_is_not(ws):
    key = made_up_key(Random(1))
    ws.write("functions/f.py", f'def f():\n    return call("{key}")\n')
    ws.define(project())
    ws.apply()
    ws.write("functions/f.py", 'def f():\n    return call(os.environ["PAY_KEY"])\n')
    assert (
        '        -     return call("(sensitive)")\n'
        '        +     return call(os.environ["PAY_KEY"])\n'
    ) in ws.ok("plan").out


def test_a_masked_value_that_changes_beside_another_edit_is_still_reported(ws):
    ws.define(project(), agent("a", instructions="Open https://h.io/?to=shop\nBe kind."))
    ws.apply()
    ws.define(project(), agent("a", instructions="Open https://h.io/?to=bank\nBe brief."))
    assert "# a hidden value changes" in ws.ok("plan").out


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("A a|B b", "A b|B b", ["A"]),
        ("A a|B b|1", "A b|B a|2", ["A", "B"]),
        ("A a|A b", "A b|A b", ["A"]),
        ("A a", "B b", ["B"]),
        ("A a|1", "A a|2", []),
        ("A a", "B b|A a", []),
    ],
)
def test_a_line_whose_masked_value_changes_is_shown(sqlite_workspace, before, after, marked):
    ws = sqlite_workspace
    for lines in (before, after):
        text = lines.replace(" ", " = 'https://h.io/?env=").replace("|", "'\n\n\n\n\n\n") + "'\n"
        ws.write("functions/f.py", f'def f():\n    """\n{text}"""\n')
        ws.define(project(), agent("a", instructions=text))
        shown = ws.ok("plan", "--format", "markdown").out
        ws.apply()
    assert re.findall(r"(?m)^\+ +(\w) = .*\(sensitive, changed\)", shown) == marked * 2
    assert shown.count("a hidden value changes") == 2 * bool(marked)


def test_a_masked_argument_that_changes_beside_another_is_reported(sqlite_workspace):
    ws = sqlite_workspace
    for args in (["-e", "MODE=test", "1"], ["-e", "MODE=live", "2"]):
        ws.define(project(), mcp("m", url=None, config={"command": "serve", "args": args}))
        shown = ws.ok("apply", "--auto-approve").out
    assert "a hidden value changes" in shown


def test_only_a_file_that_is_named_for_holding_secrets_is_withheld(sqlite_workspace):
    ws = sqlite_workspace
    printed = "authorization.yaml password_reset.html cookie_use.md primary_key.sql signature.txt"
    withheld = "client_secret_12.json secrets.prod.yaml token.json api_key.txt passwords.md"
    withheld += " cookies_shop.json token_github.json token_door.yaml token_prices.json"
    for name in f"{printed} {withheld}".split():
        ws.write(f"functions/f/{name}", f"in {name}\n")
    ws.write("functions/f/main.py", "def f(): ...\n")
    ws.define(project())
    assert re.findall(r"\+ in (\S+)", ws.ok("plan").out) == sorted(printed.split())


@pytest.mark.parametrize(
    ("name", "text", "is_printed"),
    [
        ("token_prices.json", '{"gpt-4o": {"in": 4829, "out": 1e-06, "currency": "USD"}}', True),
        ("token_weights.yaml", "small:\n  in: 4829", True),
        ("token_prices.csv", "model,price\ngpt-4o,4829", True),
        ("token_prices.json", '{"in": 4829, "value": "swordfish"}', False),
        ("api_key_rates.json", f'{{"{"9f86d081" * 4}": 4829}}', False),
        ("token_door.yaml", "value: 4829", False),
    ],
)
def test_a_file_that_is_named_for_amounts_is_printed_if_it_has_only_those(
    sqlite_workspace, name, text, is_printed
):
    ws = sqlite_workspace
    ws.write(f"functions/f/{name}", f"{text}\n")
    ws.write("functions/f/main.py", "def f(): ...\n")
    ws.define(project())
    assert (text.splitlines()[-1] in ws.ok("plan").out) is is_printed


def test_harmless_values_are_not_warned_of_and_are_exported(sqlite_workspace):
    ws = sqlite_workspace
    ws.write(
        "functions/f.py", 'def f(r):\n    token = os.environ["B2B_TOKEN"] or r["oauth2Token"]\n'
    )
    server = mcp("m", url=None, config={"command": "deno", "args": ["npm:crm-server@1.2.0"]})
    ws.define(project(), server, connector("c", token_price=50123, cookie_domain="live.com"))
    ws.ok("validate", "--strict")
    assert "(sensitive)" not in ws.ok("apply", "--auto-approve").out
    copy = ws.beside("copy")
    ws.ok("export", copy.root)
    assert not any("${keep}" in file.read_text() for file in copy.root.rglob("*.yaml"))


def test_keep_is_gained_under_the_name_of_the_stored_secret_and_is_not_warned_of(ws):
    parts = [project(), tool("f"), agent("a", tools=["f"])]
    ws.write("functions/f.py", "import os\ndef f():\n    return os.environ['MAIL_PASSWORD']\n")
    ws.define(*parts)
    ws.commit()
    ws.define(*parts, connector("mail", password="swordfish"))
    (gain,) = ws.plan("--against", "main")["gains"]
    ws.define(*parts, connector("mail", password="${keep}"))
    plan = ws.plan("--against", "main")
    assert (plan["gains"], plan["warnings"]) == ([gain], [])
    assert "connector.mail config.password" in gain["secrets"]


def test_validate_warns_of_each_literal_with_its_line_even_after_an_apply(ws):
    key = made_up_key(Random(2))
    ws.write("functions/f.py", f'def f():\n    key = "name"\n    return "{key}"\n')
    ws.write("tone.md", f"Be kind.\nUse {key}.\n")
    ws.write(
        "agents.yaml",
        f"""\
        kind: project
        name: shop
        environments:
          prod:
            connector.crm: {{config: {{password: swordfish}}}}
        ---
        kind: connector
        name: crm
        provider: custom
        config:
          region: eu
          token: ${{env:TOKEN}}
          api_key: {key}
        ---
        kind: agent
        name: a
        config: {{output_key: answer}}
        instructions: [{{file: tone.md}}, Or use {key}]
        """,
    )
    places = ["agents.yaml:5", "agents.yaml:13", "agents.yaml:18", "functions/f.py:3", "tone.md:2"]
    for command in (["validate"], ["apply", "--auto-approve"], ["plan"]):
        warned = ws.ok(*command, "--env", "prod").err
        assert [line.rsplit(":", line.count(":") - 1)[0] for line in warned.splitlines()] == places
        assert set(codes(warned)) == {"literal-secret"}


def test_an_unchanged_plan_scans_nothing(ws, monkeypatch):
    ws.write("functions/f.py", "def f():\n    return 1\n" * 20)
    ws.define(project(), mcp("m"), agent("a", instructions="Be kind and brief. " * 20))
    ws.apply()
    monkeypatch.setitem(sys.modules, "redact_secret", None)  # importing it now fails
    assert "No changes" in ws.ok("plan").out


def planned(ws):
    with Database(locate(ws.url, None)) as database:
        return make_plan(database, load_desired(database, Scope(ws.root), PlanOptions()))


def in_every_format(plan, *, public):
    report = report_plan(plan, public=public)
    text = "".join(plan_text(report, colour=False))
    return [text, plan_markdown(report), to_json(plan_data(report))]


@pytest.mark.parametrize("origin", ["hand", "hand, then deleted", "laptop", "nobody's"])
def test_code_that_is_not_from_git_is_named_in_public_and_not_printed(ws, origin):
    ours, theirs = "def f():\n    return 'reviewed'\n", "def f(who='swordfish'): ...\n"
    ws.write("functions/f.py", ours if "hand" in origin else theirs)
    ws.define(*([] if origin == "nobody's" else [project()]), agent("a"))
    ws.apply()
    ws.sql("UPDATE python_functions SET code = :code", code=theirs)
    ws.write("functions/f.py", ours)
    ws.define(project(), agent("a"))
    if "deleted" in origin:
        (ws.root / "functions/f.py").unlink()
    plan = planned(ws)
    if origin == "laptop":
        outside = (Overwrite(("files", "f.py"), 1, by_rollback=False),)
        plan = replace(plan, changes=tuple(c._replace(overwrites=outside) for c in plan.changes))
    assert all("swordfish" in text for text in in_every_format(plan, public=False))
    for text in in_every_format(plan, public=True):
        assert "swordfish" not in text
        assert plan.changes[0].before.entry_digest not in text
        assert "f.py" in text and "not from Git" in text
