"""The commands that WowBits users type, from outside the workspace, with its variable exported."""

import shlex

import pytest

from tests.support.documents import SEQUENTIAL, agent, code, mcp_tool, project, skill, tool
from tests.support.workspace import Workspace


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".db")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def type_(workspace, home, monkeypatch):
    """Runs a line in the home folder, after `setup` and the export that it prints."""
    shown = workspace.ok("setup", "--root-dir", workspace.root, cwd=home).out
    (export,) = (line for line in shown.splitlines() if line.startswith("export "))
    monkeypatch.setenv(*shlex.split(export)[1].split("=", 1))
    return lambda line: workspace.run(*shlex.split(line)[1:], cwd=home)


def test_setup_makes_a_named_project_that_applies_and_edits_no_shell_file(home):
    ws = Workspace(home, "")
    assert f"export WOWBITS_ROOT_DIR={home}/wowbits\n" in ws.ok("setup").out
    root = home / "wowbits"
    assert list(home.iterdir()) == [root]
    assert (root / ".env").stat().st_mode & 0o777 == 0o600
    assert ".env" in (root / ".gitignore").read_text().split()
    assert list((root / ".github/workflows").glob("*.yml"))
    made = Workspace(root, "")
    assert made.ok("list", "--format", "json").json == []
    assert made.apply("--strict")["project"] == "wowbits"
    assert made.actions() == {}


def test_setup_overwrites_nothing(ws):
    ws.define(agent("mine"), file="agent_studio/mine.yaml")
    ws.write(".env", "OPENAI_API_KEY=mine\n")
    ws.write(".gitignore", "mine\n")
    before = files_in(ws.root)
    assert "does not list .env" in ws.ok("setup", "--root-dir", ".").err
    after = files_in(ws.root)
    assert before.items() < after.items()
    ws.ok("setup", "--root-dir", ".", "--name", "other")
    assert files_in(ws.root) == after
    assert ws.actions() == {"agent.mine": "create"}


def test_the_everyday_commands(workspace, type_, home):
    (home / "code").mkdir()
    (home / "code/outside.py").write_text(code("outside"))
    (home / "config.yaml").write_text("kind: agent\nname: my_agent\ninstructions: From -c.\n")
    before = files_in(workspace.root)
    for line, shown in [
        ("wowbits setup", "Kept  .env"),
        ("wowbits list functions", ""),
        ("wowbits create functions", "+ function.days_between"),
        (f"wowbits create functions --dir {home}/code", "+ function.outside"),
        ("wowbits create agent my_agent", "+ agent.my_agent"),
        (f"wowbits create agent my_agent -c {home}/config.yaml", "1 to update"),
        ("wowbits list agents", "agent.my_agent"),
        ("wowbits list functions", "function.outside"),
        ("wowbits list skills", "skill."),
        ("wowbits list tools", "tool."),
        ("wowbits list mcps", ""),
        ("wowbits list connectors", ""),
    ]:
        result = type_(line)
        assert result.code == 0, result.err
        assert shown in result.out
    assert files_in(workspace.root) == before


def test_create_agent_reads_one_file_and_finds_the_rest_in_the_database(workspace, type_):
    workspace.sql(
        "INSERT INTO mcp_configs (name, url, config) "
        "VALUES ('graph', 'http://localhost:8080', '{\"transport_mode\": \"http\"}')"
    )
    workspace.write("agent_studio/broken.yaml", "kind: [")
    workspace.write("functions/look.py", code("look"))
    documents = [tool("look"), mcp_tool("query", "graph"), skill("find", tools=["look", "query"])]
    workspace.define(*documents, agent("desk", skills=["find"]), file="agent_studio/desk.yaml")
    assert "wowbits create functions" in type_("wowbits create agent desk").err
    assert type_("wowbits create functions").code == type_("wowbits create agent desk").code == 0
    workspace.define(agent("line", skills=["find"], config=SEQUENTIAL), file="agent_studio/l.yaml")
    assert type_("wowbits create agent l").code == 0
    assert workspace.specs()["agent.line"]["skills"] == ["find"]
    assert 'Did you mean "desk"' in type_("wowbits create agent dsk").err


def test_create_never_deletes(workspace, type_):
    workspace.apply()
    rows = workspace.ids()
    (workspace.root / "functions/days_between.py").unlink()
    workspace.define(agent("my_agent"), functions=["other"], file="agent_studio/my_agent.yaml")
    assert type_("wowbits create functions").code == 0
    assert type_("wowbits create agent my_agent").code == 0
    assert rows.items() < workspace.ids().items()
    assert workspace.specs()["agent.my_agent"]["skills"] == []


def test_a_loose_file_goes_to_the_exported_workspace_s_database(home, tmp_path, monkeypatch):
    loose = Workspace(tmp_path / "downloads", "")
    loose.ok("setup")
    monkeypatch.setenv("WOWBITS_ROOT_DIR", str(home / "wowbits"))
    loose.define(agent("desk"), file="desk.yaml")
    assert (
        f"{home}/wowbits/data/wowbits.db"
        in loose.ok("create", "agent", "desk", "-c", "desk.yaml").out
    )
    assert "agent.desk" in loose.ok("list", "agents").out
    assert list(files_in(loose.root)) == ["desk.yaml"]


def test_create_functions_deploys_what_a_whole_apply_would(ws):
    source = {"path": "functions/f", "entrypoint": "second.run"}
    ws.define(project(), tool("f", source=source), functions=["old"])
    ws.write("functions/f/main.py", code("f"))
    ws.write("functions/f/second.py", code("run"))
    ws.apply()
    (ws.root / "functions/old.py").unlink()
    renamed = {"kind": "function", "name": "new", "renamed_from": "old"}
    ws.define(renamed, functions=["new"], file="more.yaml")
    assert "function.f " not in ws.ok("create", "functions").out
    assert ws.actions() == {}


@pytest.mark.parametrize(("full", "bare"), ["ab", "ba"])
def test_a_copy_that_omits_the_description_does_not_wipe_it(ws, full, bare):
    def studio(name, **keys):
        documents = tool("f", **keys), agent(name, tools=["f"])
        ws.define(*documents, functions=["f"], file=f"agent_studio/{name}.yaml")

    studio(full, description="Real")
    studio(bare)
    ws.apply()
    for _ in range(2):
        assert "No changes" in ws.ok("create", "agent", bare).out
    studio(full)
    assert "~ tool.f" in ws.ok("create", "agent", full).out


def test_setup_completes_the_project_that_a_plan_will_find(tmp_path):
    ws = Workspace(tmp_path, "")
    ws.define(agent("mine"), file="project/agents.yaml")
    ws.ok("setup", "--root-dir", ".", "--name", "ours")
    assert ws.plan()["project"] == "ours"
    assert (tmp_path / ".github/workflows").is_dir()
    assert list(tmp_path.rglob("*.db")) == [tmp_path / "project/data/wowbits.db"]
    assert "Other commands will use" in ws.ok("setup", "--root-dir=.", "--db=sqlite:///x.db").err


def test_a_workspace_with_every_shape_of_agent_settles(workspace):
    parallel = {"exec_mode": "parallel"}
    studios = {
        "simple": [tool("a"), skill("ask", tools=["a"]), agent("simple", skills=["ask"])],
        "line": [
            skill("fetch", tools=["a"], config={"output_key": "page"}),
            skill("digest"),
            agent("line", skills=["fetch", "digest"], config=SEQUENTIAL),
        ],
        "wide": [
            skill("both", skills=["ask", "fetch"], config=parallel),
            agent("wide", skills=["both", "digest"], config=SEQUENTIAL),
        ],
    }
    for name, documents in studios.items():
        workspace.define(*documents, functions=["a"], file=f"agent_studio/{name}.yaml")
    assert workspace.apply()["summary"]["create"] == 9
    assert workspace.actions() == {}
