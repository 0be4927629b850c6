"""`doctor` tells a newcomer all that is missing, in one run."""

import os
from unittest import mock

import pytest

from tests.support import postgres
from tests.support.documents import agent, connector, mcp, mcp_tool, project, tool
from tests.support.workspace import codes

PAY = """\
import os

def pay() -> str:
    return os.environ["PAY_KEY"] + os.environ["BANK_URL"] + os.getenv("SPARE_TOKEN", "")
"""


@pytest.fixture(autouse=True)
def _own_environment():
    """The command loads the project's `.env` into its process, which here is the tests'."""
    with mock.patch.dict(os.environ):
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
            os.environ.pop(name, None)
        yield


def test_every_variable_is_listed_and_no_value(ws):
    prod = {"agent.desk": {"config": {"model": "anthropic/claude-sonnet-4-5"}}}
    credential = {"CRM_KEY": {"label": "Key", "placeholder": "key"}}
    ws.write("functions/pay.py", PAY)
    ws.write(".env", "PAY_KEY=hunter2\nCRM_TOKEN=\n")
    ws.define(
        project(environments={"prod": prod}),
        mcp("crm", config={"headers": {"Authorization": "Bearer ${env:CRM_TOKEN}"}}),
        connector("bank", url="${env:THE_BANK}"),
        mcp_tool("crm", "crm"),
        tool("pay"),
        agent("desk", tools=["pay", "crm"], weni={"credentials": credential}),
    )
    report = ws.run("doctor", "--format", "json").json
    assert {
        v["names"][0]: (v["set"], v["required"], *v["needed_by"]) for v in report["variables"]
    } == {
        "CRM_TOKEN": (False, True, "mcp.crm"),
        "DESK_CRM_KEY": (False, True, "agent.desk"),
        "OPENAI_API_KEY": (False, True, "agent.desk"),
        "PAY_KEY": (True, True, "function.pay"),
        "SPARE_TOKEN": (False, False, "function.pay"),
        "THE_BANK": (False, True, "connector.bank"),
    }
    ws.apply("--env", "prod")
    os.environ |= dict.fromkeys(["CRM_TOKEN", "CRM_KEY", "THE_BANK"], "hunter2")
    result = ws.run("doctor")
    assert result.code == 1
    assert [line.split()[0] for line in result.out.splitlines() if "NOT SET" in line] == [
        "ANTHROPIC_API_KEY"
    ]
    os.environ["ANTHROPIC_API_KEY"] = "hunter2"
    assert "hunter2" not in ws.ok("doctor").out


SETTINGS = "from pydantic_settings import BaseSettings\nclass S(BaseSettings):\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("os.environ['A'], int(os.getenv('B')), environ.get('C', None)", "A B C"),
        ("os.getenv('A') or 'eu', os.getenv('B', ''), os.getenv('C') == '1'", "A? B? C?"),
        ("os.getenv('A') or os.environ['B']", "A|B"),
        ("if os.environ.get('A'): print(os.environ['A'])", "A?"),
        ("if 'A' in os.environ: print(os.environ['A'])", "A?"),
        ("if 'A' in os.environ: print(os.getenv('A'))", "A?"),
        ("print(given or os.getenv('A'))\nB = os.getenv('B')", "A? B?"),
        ("if 'A' not in os.environ: raise OSError", "A"),
        ("a = os.getenv('A')\nif a is None: a = 'eu'", "A?"),
        ("a = os.getenv('A')\nb = os.getenv('B')\nif not a or not b: raise OSError", "A B"),
        ("a = os.getenv('A')\nif not all([a]): raise OSError", "A"),
        ("if os.getenv('A'): raise OSError", "A?"),
        ("try: os.environ['A']\nexcept KeyError: pass", "A?"),
        ("try: os.environ['A']\nexcept ValueError: pass", "A"),
        ("os.environ['A_KEY'] = 'x'\nos.environ.setdefault('B', '')\nos.environ['B']", ""),
        ("a = os.environ['A']\nos.environ['A'] = a.strip()", "A"),
        ("NAME = 'A'\nos.environ[NAME]\nif __name__ == '__main__': os.environ['B']", "A"),
        ("from lib import a", "A"),
        ("def f():\n try: os.environ['A']\n except Exception: return 'Sorry.'", "A"),
        ("def g():\n try: os.environ['A']\n except Exception: return 0", "A?"),
        (
            "def f(q):\n if not os.getenv('A'): return 'No key.'\n"
            " elif not os.getenv('B'): return {'error': 'No key.', 'query': q}\n"
            " if not os.getenv('C'): return search_offline(q)\n"
            " if not os.getenv('D'): return {'found': [], 'error': None}",
            "A B C? D?",
        ),
        (
            "def g():\n if not os.getenv('A'): return 'Not configured.'\n"
            "def h():\n if not os.getenv('B'): return 'Not configured.'\n"
            "def f():\n g()\n return h()",
            "A? B",
        ),
        (
            "if os.getenv('A') == 'on': os.environ['B']\n"
            "if mode:\n if not os.getenv('C'): raise OSError\n"
            "if not d:\n d = os.getenv('D', '').strip()\n if not d: sys.exit('No key.')\n"
            "try: pass\nexcept OSError:\n if not os.getenv('E'): raise",
            "A? B? C? D E?",
        ),
        (
            "def g():\n if not os.getenv('A'): return {'error': 'No key.'}\n"
            "def f():\n r = g()\n if 'error' in r: return r\n return r['name']",
            "A",
        ),
        (
            "def g(q):\n if not os.getenv('A'): return {'error': 'No key.'}\n"
            "def f(q):\n if q: return g(q)\n else: return g('all')",
            "A",
        ),
        (
            "def cached():\n if not os.getenv('A'): return None\n"
            "def f(q):\n r = cached()\n if r: return r\n return q",
            "A?",
        ),
        ("dict(key=os.getenv('A_KEY'), url=os.getenv('B'))", "A_KEY B?"),
        ("from agno.models import Gemini\nGemini()", "GEMINI_API_KEY|GOOGLE_API_KEY"),
        ("from openai import OpenAI\nOpenAI(timeout=1)", "OPENAI_API_KEY"),
        ("import anthropic as a\na.AsyncAnthropic()", "ANTHROPIC_API_KEY"),
        ("from openai import OpenAI\nOpenAI(api_key=os.environ['A'])", "A"),
        ("import openai\nopenai.responses.create()", "OPENAI_API_KEY?"),
        (SETTINGS + " a: str\n b: int = 1\n c: str = Field(..., alias='d')", "A B? D"),
        (SETTINGS + " model_config = dict(env_prefix='x_')\n a: str\n _b: str", "X_A"),
        (SETTINGS + " a: str\n b: str\nclass T(S):\n a: str = ''\nT(b='')", "A? B?"),
    ],
)
def test_a_variable_is_required_only_if_the_code_cannot_do_without_it(ws, source, expected):
    ws.define(project(shared=["lib"]), tool("f"))
    ws.write("lib/a.py", "import os\nos.environ['A']")
    ws.write("lib/b.py", "import os\nos.environ['UNUSED']")
    ws.write("functions/f.py", f"import os\ndef f(): pass\n{source}".encode())
    result = ws.run("doctor", "--format", "json")
    variables = result.json["variables"]
    found = ["|".join(v["names"]) + "?" * (not v["required"]) for v in variables]
    assert (" ".join(found), codes(result.err)) == (expected, [])
    assert result.code == any(variable["required"] for variable in variables)


def test_a_secret_that_the_function_would_not_get_is_pointed_out(ws):
    source = SETTINGS + " class Config: env_prefix = 'crm_'\n api_key: str\ndef f(): pass"
    ws.write("functions/f.py", source)
    os.environ["CRM_API_KEY"] = "hunter2"
    ws.define(tool("f"))
    assert codes(ws.ok("doctor").err) == ["withheld-variable"]
    ws.define(tool("f", env=["CRM_API_KEY"]))
    assert codes(ws.ok("doctor").err) == []


def test_a_database_that_is_down_does_not_hide_the_variables(ws):
    ws.define(agent("desk"))
    result = ws.run(
        "doctor", "--db", f"postgresql://me:hunter2@127.0.0.1:{postgres.free_port()}/db"
    )
    assert (result.code, codes(result.err)) == (1, ["database"])
    assert "OPENAI_API_KEY" in result.out


def test_the_role_s_rights_are_checked(postgres_workspace):
    ws = postgres_workspace
    ws.define(project(), functions=["look"])
    with postgres.scratch_role(ws.url) as (role, url):
        assert "for apply: lacks the right to create" in ws.ok("doctor", "--db", url).out
        ws.apply()
        for duty in ("plan", "server"):
            postgres.administer(ws.url, ws.ok("grants", duty, "--role", role).out)
            lacking = ws.ok("doctor", "--db", url, "--format", "json").json["lacking_rights"]
            assert [name for name, rights in lacking.items() if not rights] == [duty]


def test_another_application_s_table_is_found(ws):
    ws.define(project(), functions=["look"])
    ws.sql("CREATE TABLE tools (id bigint, name text)")
    assert ws.refusals("doctor") == ["database"]
