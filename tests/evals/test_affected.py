"""Which cases a change makes run."""

import pytest

from reconciler.evals.suite import load_suite, project_around
from tests.evals.support import case
from tests.support.documents import agent, connector, mcp, mcp_tool, project, skill, tool

FILES = {
    "functions/pay.py": "import os\nimport lib\n\ndef pay():\n    os.environ['BANK_HOST']\n",
    "lib/__init__.py": "LIMIT = 10\n",
    "tone.md": "Be warm.",
    "README.md": "A shop.",
}
SHOP = [
    project(shared=["lib"], defaults={"config": {"temperature": 0.3}}),
    connector("bank", host="bank.example"),
    connector("mail", host="mail.example"),
    tool("pay"),
    mcp("crm"),
    mcp_tool("crm", "crm"),
    skill("inner", instructions="Pay up.", tools=["pay"]),
    skill("outer", skills=["inner"]),
    agent("desk", skills=["outer"]),
    agent("sales", instructions={"file": "tone.md"}, tools=["crm"], config={"temperature": 1}),
    agent("untested", skills=["inner"]),
]


@pytest.fixture
def shop(ws):
    for path, content in FILES.items():
        ws.write(path, content)
    ws.define(*SHOP)
    ws.define(case("d", "desk", "Hello"), case("s", "sales", "Good day"), file="evals/all.yaml")
    ws.commit()
    return ws


@pytest.mark.parametrize(
    ("path", "old", "new", "due", "without_cases"),
    [
        ("README.md", "shop", "store", "", ()),
        ("evals/all.yaml", "name: d", "name: d\ndescription: Why.", "", ()),
        ("evals/all.yaml", "Good day", "Good night", "s", ()),
        ("agents.yaml", "Pay up", "Pay now", "d", ("untested",)),
        ("agents.yaml", "0.3", "0.4", "d", ("untested",)),
        ("agents.yaml", "8931", "8932", "s", ()),
        ("agents.yaml", "bank.example", "bank.test", "d", ("untested",)),
        ("agents.yaml", "mail.example", "mail.test", "", ()),
        ("tone.md", "warm", "brief", "s", ()),
        ("lib/__init__.py", "10", "20", "d", ("untested",)),
        ("functions/pay.py", "os.environ", "return os.environ", "d", ("untested",)),
    ],
)
def test_a_case_runs_if_a_change_reaches_it(shop, path, old, new, due, without_cases):
    shop.write(path, (shop.root / path).read_text().replace(old, new).encode())
    suite = load_suite(shop.root, against="HEAD")
    assert "".join(c.name for c in suite.cases if suite.must_run(c)) == due
    assert suite.agents_without_cases == without_cases


def test_all_run_if_the_ref_has_no_valid_project(shop):
    shop.write("broken.yaml", "kind: agnet")
    shop.commit()
    (shop.root / "broken.yaml").unlink()
    suite = load_suite(shop.root, against="HEAD")
    assert all(map(suite.must_run, suite.cases))
    assert "agnet" in suite.notes[0]


def test_code_that_the_change_breaks_is_an_error(shop):
    shop.write("functions/pay.py", "def pay(:")
    assert shop.refusals("eval", "--against=HEAD") == shop.refusals("validate") == ["bad-code"]


def test_a_path_or_a_name_narrows_the_cases(shop):
    file = shop.write("evals/more/one.yaml", "{kind: eval, name: m, agent: desk, turns: [say: Hi]}")
    for path, names in ((file, "m"), (file.parent, "m"), (file.parents[1], "dsm")):
        assert "".join(c.name for c in load_suite(*project_around(path)).cases) == names
    assert [c.name for c in load_suite(shop.root, names=["s"]).cases] == ["s"]
    assert shop.refusals("eval", "--case", "x") == ["unknown-case"]
    assert shop.refusals("eval", "--against", "nowhere") == ["unknown-ref"]
