import shutil

from tests.support.documents import agent, code, project, skill, tool
from tests.support.workspace import Workspace


def test_the_default_path_is_project_then_this_folder_then_the_variable(ws, tmp_path, monkeypatch):
    named, elsewhere = ws.beside("named"), tmp_path / "elsewhere"
    named.define(agent("from_variable"))
    elsewhere.mkdir()
    assert "No project is here" in ws.fails("plan", cwd=elsewhere)
    monkeypatch.setenv("WOWBITS_ROOT_DIR", str(named.root))
    assert list(ws.actions()) == ["agent.from_variable"]
    ws.define(agent("from_here"), file="anything.yml")
    assert list(ws.actions()) == ["agent.from_here"]
    ws.define(agent("from_project"), file="project/agents.yaml")
    assert list(ws.actions()) == ["agent.from_project"]


def test_only_definitions_are_read_and_other_yaml_is_named(ws):
    ws.define(agent("found"), file="teams/deep/desk.yml")
    ws.write("deploy.yaml", "apiVersion: v1\nkind: Service\nport: !Ref x\nport: 2\n")
    ws.write(".gitignore", "scratch/\n")
    ws.write(".wowbitsignore", "chart.yaml\n")
    for hidden in (".github/x", "data/x", "agent_runner/x", "functions/f/x", "scratch/x", "chart"):
        ws.write(f"{hidden}.yaml", "kind: [broken")
    plan = ws.ok("plan", ".").out
    assert list(ws.actions(".")) == ["agent.found"]
    assert plan.startswith(f"Folder:   {ws.root}\nProject:  (unnamed")
    assert "\nSkipped:  deploy.yaml (not a definition)\n" in plan


def test_a_source_that_cannot_be_read_is_never_taken_for_empty(workspace):
    workspace.define(project(), file="project.yaml")
    workspace.define(agent("a"), agent("b"), file="desk.yaml")
    workspace.define(agent("c"), file="other.yaml")
    workspace.apply()
    before = workspace.dump()
    for content, error in [
        ("kind: [agent", "Invalid YAML"),
        ("knd: agent\nname: a\n", "desk.yaml supplied agent.a at the last apply"),
        ("", "desk.yaml supplied agent.b at the last apply"),
    ]:
        workspace.write("desk.yaml", content)
        assert error in workspace.fails("apply", "--auto-approve", "--allow-mass-delete")
    for file in workspace.root.glob("*.yaml"):
        file.unlink()
    assert "holds no definition" in workspace.fails("apply", ".", "--auto-approve")
    assert workspace.dump() == before


def test_removing_the_last_file_of_a_folder_deletes_what_it_defined(workspace):
    workspace.define(project(), agent("stays"), file="project.yaml")
    workspace.define(skill("goes"), file="skills/goes.yaml", functions=["too"])
    workspace.apply()
    shutil.rmtree(workspace.root / "skills")
    shutil.rmtree(workspace.root / "functions")
    assert workspace.actions() == {"function.too": "delete", "skill.goes": "delete"}


def test_a_single_file_takes_its_project_s_name_and_never_deletes(ws, tmp_path):
    ws.define(project(), skill("shared"), agent("old"), file="config/base.yaml", functions=["f"])
    ws.apply(".")
    ws.define(project(), file="config/base.yaml")
    ws.define(agent("new", skills=["shared"]), file="agents/new.yaml")
    applied = ws.ok("apply", ws.root / "agents/new.yaml", "--auto-approve", cwd=tmp_path).out
    assert "1 created, 0 updated, 0 deleted" in applied
    assert {row.owner for row in ws.state().rows.values()} == {"shop"}
    ws.define(agent("new", skills=["sharde"]), file="agents/new.yaml")
    assert 'nor in the database. Did you mean "shared"?' in ws.fails("plan", "agents/new.yaml")


def test_a_single_file_adds_the_functions_that_the_database_lacks(ws):
    ws.define(tool("find"), functions=["find", "unrelated"])
    assert ws.actions("agents.yaml") == {"function.find": "create", "tool.find": "create"}
    ws.apply("agents.yaml")
    ws.write("functions/find.py", code("find", "newer"))
    assert ws.actions("agents.yaml") == {}
    assert "function.find differs in the database" in ws.ok("plan", "agents.yaml").err


def test_the_root_of_a_studio_file_is_the_folder_above(tmp_path):
    ws = Workspace(tmp_path / "space", "")
    ws.define(agent("a"), file="agent_studio/a.yaml")
    ws.ok("apply", ws.root / "agent_studio/a.yaml", "--auto-approve", cwd=tmp_path)
    assert (ws.root / "data/wowbits.db").stat().st_mode & 0o777 == 0o600


def test_a_project_that_its_repository_ignores_is_still_read(ws):
    outer = Workspace(ws.root.parent, ws.url)
    outer.write(".gitignore", "*\n")
    outer.commit()
    ws.define(tool("f"), functions=["f"])
    assert list(ws.actions()) == ["function.f", "tool.f"]


def test_there_is_one_project_document_at_most(ws):
    ws.define(project("one"), project("two"))
    assert "agents.yaml:4:1: error: There can be only one `kind: project`" in ws.fails("validate")


def test_a_project_is_not_planned_from_above_without_its_functions(ws):
    ws.define(project(), file="project/agents.yaml")
    ws.write("project/functions/f.py", "def f(): pass\n")
    assert f"Give {ws.root}/project as the PATH" in ws.fails("plan", ".")


def test_a_project_document_that_partial_runs_would_miss_is_pointed_out(ws):
    ws.define(project(), file="meta/project.yaml")
    assert f"Move it to {ws.root}" in ws.ok("plan", ".").err


def test_a_path_that_no_database_could_store_is_refused(ws):
    ws.define(agent("desk"), file="caf\udce9.yaml")
    assert "path is not UTF-8" in ws.fails("plan")


def test_what_a_file_outside_the_project_adds_survives_the_next_apply(repository):
    ws = repository
    ws.define(project(), agent("desk"))
    ws.commit()
    ws.apply()
    ws.define(agent("guest"), agent("desk", instructions="Edited."), file="../outside.yaml")
    ws.ok("create", "agent", "guest", "-c", "../outside.yaml")
    owners = {str(address): row.owner for address, row in ws.state().rows.items()}
    assert owners == {"agent.desk": "shop", "agent.guest": None}
    assert ws.actions() == {"agent.desk": "update"}
    ws.apply()
    assert "agent.guest" in ws.specs()
