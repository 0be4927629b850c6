"""`plan --against REF` compares two versions of the files, and opens no database."""

import pytest

from reconciler.cli.main import run
from tests.support.documents import agent, mcp, project, skill
from tests.support.workspace import Workspace, codes, fields_of
from tests.team.shop import define


@pytest.fixture
def repo(tmp_path):
    """A committed project whose database cannot be reached."""
    repo = Workspace(tmp_path / "repo", "not a URL")
    define(repo)
    repo.commit()
    return repo


def test_it_gives_the_plan_that_the_database_would(repo, tmp_path):
    deployed = Workspace(repo.root, f"sqlite:///{tmp_path}/wowbits.db")
    deployed.apply()
    renamed = {"name": "answer", "renamed_from": "reply", "tools": ["look"]}
    desk = {"skills": ["orders", "answer"]}
    define(repo, "new", reply=renamed, desk=desk, greeter=None, extra=agent("x", skills=["orders"]))
    status = repo.git("status", "--porcelain")
    assert repo.plan("--against", "HEAD") == deployed.plan()
    assert repo.git("status", "--porcelain") == status
    assert "Against:  HEAD" in repo.ok("plan", "--against", "HEAD").out


def test_both_sides_are_in_the_environment(repo):
    for model in ("old", "new"):
        define(
            repo, header={"environments": {"prod": {"agent.greeter": {"config": {"model": model}}}}}
        )
        repo.commit()
    assert repo.actions("--against", "HEAD~") == {}
    plan = repo.plan("--against", "HEAD~", "--env", "prod")
    assert fields_of(plan, "agent.greeter") == {"config.model": ("old", "new")}
    assert repo.actions("--against", "HEAD~2", "--env", "prod") == {"agent.greeter": "update"}


def test_what_only_a_database_knows_is_no_obstacle(repo):
    server = mcp("crm", config={"headers": {"Authorization": "${keep}"}})
    desk = agent("desk", skills=["theirs"])
    repo.define(project(external=["skill.theirs"]), server, desk)
    assert repo.actions("--against", "HEAD")["mcp.crm"] == "create"


def test_a_new_project_is_all_created(repo):
    inner = Workspace(repo.root / "second", repo.url)
    inner.define(project("second"), skill("s"))
    assert inner.actions("--against", "main") == {"skill.s": "create"}


def test_a_broken_base_can_be_mended(repo):
    repo.write("agents.yaml", "kind: agent\nname: [\n")
    repo.commit()
    define(repo)
    result = repo.ok("plan", "--against", "HEAD")
    assert (codes(result.err), "6 to create" in result.out) == (["invalid-base"], True)


def test_a_submodule_and_a_shallow_clone_are_read_as_they_were(repo):
    module = repo.beside("module")
    module.define(agent("inside"))
    module.commit()
    local = ("-c", "protocol.file.allow=always")
    repo.git(*local, "submodule", "add", module.root, "more")
    repo.commit()
    clone = repo.beside("clone")
    clone.git(*local, "clone", "--depth=1", "--recurse-submodules", repo.root.as_uri(), ".")
    clone.define(agent("inside", description="Edited"), file="more/agents.yaml")
    assert clone.actions("--against", "HEAD") == {"agent.inside": "update"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--against", "nowhere"], "unknown-ref"),
        (["--against=--all"], "unknown-ref"),
        (["--against", ""], "unknown-ref"),
        (["--against", "HEAD", "--out", "saved.plan"], "usage"),
        (["agents.yaml", "--against", "HEAD"], "usage"),
    ],
)
def test_bad_input(repo, arguments, code):
    assert repo.refusals("plan", *arguments) == [code]


def test_a_source_path_from_the_current_folder_is_found_in_a_clone(repo, tmp_path, monkeypatch):
    inner = Workspace(repo.root / "second", f"sqlite:///{tmp_path}/wowbits.db")
    source = {"path": "tools/hi", "entrypoint": "main.hi"}
    inner.define(project("second"), {"kind": "tool", "name": "hi", "source": source})
    repo.write("tools/hi/main.py", "def hi() -> str:\n    return 'hi'\n")
    repo.commit()
    monkeypatch.chdir(repo.root)
    assert run(["plan", "second", "--against", "HEAD", "--detailed-exitcode"]) == 0
    assert run(["sync", ".", "second", "--once", "--db", inner.url]) == 0
    assert run(["plan", "second", "--db", inner.url, "--detailed-exitcode"]) == 0
