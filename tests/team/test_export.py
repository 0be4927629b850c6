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


def test_nothing_is_written_if_one_file_would_be_overwritten(shop):
    copy = shop.beside("copy")
    mine = copy.write("tools.yaml", "mine")
    assert "overwrites nothing" in shop.fails("export", copy.root)
    assert list(copy.root.iterdir()) == [mine]
    assert mine.read_text() == "mine"
