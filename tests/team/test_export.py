import pytest

from tests.support.documents import agent, mcp, project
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
