import resource
from random import Random

import pytest

from tests.showing.keys import made_up_key
from tests.support.documents import agent, connector, mcp, mcp_tool, project, tool
from tests.support.workspace import Workspace, codes
from tests.team.shop import define


def exported(workspace, *arguments):
    copy = workspace.beside("copy")
    workspace.ok("export", copy.root, *arguments)
    return copy


def test_an_export_is_a_tidy_project_with_an_empty_plan(shop):
    define(shop, greeter={"instructions": "Say hello.\nThen listen.\n", "description": "no"})
    shop.write("functions/rates/main.py", "def rates():\n    return 1\n")
    shop.write("functions/rates/table.bin", b"\0\xff\r\n")
    shop.apply()
    copy = exported(shop)
    assert (copy.root / "agents/greeter.yaml").read_text() == (
        "kind: agent\nname: greeter\ndescription: 'no'\n"
        "instructions: |\n  Say hello.\n  Then listen.\nconfig:\n  model: gpt-4.1\n"
    )
    assert (copy.root / "functions/rates/table.bin").read_bytes() == b"\0\xff\r\n"
    assert copy.actions() == {}


def test_secrets_stay_in_the_database(shop):
    define(shop, server=mcp("server", config={"headers": {"Authorization": "Bearer hunter2"}}))
    shop.apply()
    copy = exported(shop)
    assert "Authorization: ${keep}" in (copy.root / "mcps.yaml").read_text()
    assert not any(b"hunter2" in f.read_bytes() for f in copy.root.rglob("*") if f.is_file())
    assert copy.actions() == {}


def test_rows_that_nobody_owns_are_adopted_unchanged(workspace):
    define(workspace, header=None)
    workspace.apply()
    changes = exported(workspace).plan()["changes"]
    assert [(change["action"], change["fields"]) for change in changes] == [("adopt", [])] * 6


def test_each_of_several_projects_gets_a_folder(shop):
    other = shop.beside("other")
    other.define(project("other", external=["skill.reply"]), agent("theirs", skills=["reply"]))
    other.apply()
    copy = exported(shop)
    assert copy.actions("shop") == copy.actions("other") == {}


def test_a_git_ignored_file_stays_in_the_database(shop):
    shop.write("functions/rates/main.py", "def rates():\n    return 1\n")
    shop.write("functions/rates/key.json", "hunter2")
    shop.write(".gitignore", "key.json\n")
    shop.write(".wowbitsignore", "!key.json\n")
    shop.apply()
    copy = exported(shop, "--project", "shop")
    assert not (copy.root / "functions/rates/key.json").exists()
    assert copy.actions() == {}


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        ("DELETE FROM agent_skills", "agent.desk is not stored cleanly"),
        (f"INSERT INTO python_functions (id, name) VALUES ('{'a' * 32}', '__init__')", "read back"),
    ],
)
def test_what_files_cannot_say_is_warned_of(shop, edit, warning):
    shop.sql(edit)
    assert warning in shop.ok("export", shop.root.parent / "copy").err


@pytest.mark.parametrize("name", ["tools.yaml", "skills"])
def test_nothing_is_written_if_one_file_is_in_the_way(shop, name):
    copy = shop.beside("copy")
    mine = copy.write(name, "mine")
    assert shop.refusals("export", copy.root) == ["file-exists"]
    assert list(copy.root.iterdir()) == [mine]
    assert mine.read_text() == "mine"


def test_only_secrets_are_left_behind_so_that_an_empty_database_takes_the_rest(ws, tmp_path):
    server = mcp("local", url=None, config={"command": "npx", "args": ["-y", "@acme/mcp@1.2"]})
    ws.define(project(), connector("crm", region="eu", max_refund=50, live=True), server)
    ws.apply()
    fresh = Workspace(exported(ws).root, f"sqlite:///{tmp_path}/fresh.db")
    fresh.apply()
    assert fresh.specs() == ws.specs()


def test_a_key_in_a_prompt_or_in_code_is_kept_and_warned_of(ws):
    key = made_up_key(Random(1))
    ws.write("functions/f.py", f"def f():\n    return {key!r}\n")
    ws.define(project(), agent("a", instructions=f"Use {key}."))
    ws.apply()
    copy = ws.beside("copy")
    warned = ws.ok("export", copy.root).err
    assert codes(warned) == ["literal-secret"] * 2
    assert "functions/f.py:2:13: warning" in warned
    assert key not in warned
    assert copy.actions() == {}


def test_shared_code_prompt_files_defaults_and_the_newer_fields_survive(ws):
    ws.write("lib/http/get.py", "def get(): ...\n")
    ws.write("lib/rates.yaml", "eur: 1\n")
    ws.write("functions/common.py", "RATE = 1\n")
    ws.write("functions/pay.py", "import common\nfrom lib.http import get\ndef pay(): ...\n")
    ws.write("tone.md", "Be kind.\n")
    schema = {"type": "object", "properties": {"password": {"type": "string", "default": None}}}
    ws.define(
        project(shared=["lib", "functions/common.py"], defaults={"config": {"model": "m"}}),
        mcp("crm", optional=True),
        mcp_tool("notes", "crm", tool_filter=["get"], require_confirmation=True),
        tool("pay", env=["PAY_KEY", "AWS_*"], timeout=2.5),
        agent(
            "a",
            instructions=[{"file": "tone.md"}, "Pay."],
            tools=["pay", "notes"],
            config={"output_schema": schema},
        ),
    )
    ws.apply()
    copy = ws.beside("copy")
    assert ws.ok("export", copy.root).err == ""
    assert (copy.root / "shared/lib/http/get.py").is_file()
    assert copy.actions() == {}


def test_functions_with_different_shared_code_are_warned_of(ws):
    ws.write("lib.py", "RATE = 1\n")
    ws.define(project(shared=["lib.py"]), functions=["a", "b", "c"])
    ws.apply()
    ws.write("lib.py", "RATE = 2\n")
    ws.apply("--target", "function.a")
    copy = ws.beside("copy")
    assert codes(ws.ok("export", copy.root).err) == ["mixed-shared"]
    assert copy.actions() == {"function.a": "update"}


def test_a_write_that_fails_part_of_the_way_leaves_nothing(repository, tmp_path):
    ws = repository
    ws.define(project(), agent("a"), agent("z", instructions="Long. " * 50_000))
    ws.apply()

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    process = ws.spawn("export", tmp_path / "new/copy", preexec_fn=fill_up)
    assert codes(process.communicate()[1]) == ["file-system"]
    assert not (tmp_path / "new").exists()
