"""In a repository, Git says what is ignored and how the checkout differs from the commit."""

import shutil
import subprocess

import pytest

from reconciler.deploy.provenance import provenance_of
from reconciler.loading.discovery import Scope
from reconciler.loading.loader import load_project
from reconciler.model.address import Address
from tests.support.documents import agent, code, project, tool
from tests.support.postgres import unavailable
from tests.support.workspace import Workspace

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def repo(ws):
    """A project in `project/`, whose shared code and prompt lie outside it."""
    desk = agent("desk", tools=["f"], instructions={"file": "../prompts/tone.md"})
    ws.define(project(shared=["../lib"]), tool("f"), desk, file="project/agents.yaml")
    ws.define(agent("other"), file="project/more/other.yaml")
    ws.write("project/functions/f/main.py", code("f"))
    ws.write("project/functions/f/d/rates.csv", "FR,4\nDE,5\n")
    ws.write("prompts/tone.md", "Be kind.\n")
    ws.write("lib/a.py", "")
    ws.write("lib/b.py", "B = 1\n")
    ws.write("docs/guide.md", "Read me.\n")
    ws.commit()
    return ws


def loaded(ws):
    return load_project(Scope(ws.root / "project")).desired()


def files(ws):
    return sorted(loaded(ws).resources[Address("function", "f")].files)


def clone(ws, *options):
    ws.git(*LOCAL, "clone", *options, ".", "../clone")
    return ws.beside("clone")


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        (".gitignore", "*\n!*/\n!*.py\n!*.yaml\n"),
        ("project/functions/f/.gitignore", "d/**\n!d/a.py\n"),
        (".git/info/exclude", "*.json\n*.csv\n"),
        ("../global-excludes", "*.json\n"),
    ],
)
def test_git_says_what_is_ignored_and_a_tracked_file_never_is(repo, file, rules):
    repo.git("config", "core.excludesFile", repo.root.parent / "global-excludes")
    repo.write(file, rules)
    repo.write("project/functions/f/d/credentials.json", "{}")
    repo.write("project/functions/f/d/a.py", "")
    assert files(repo) == ["d/a.py", "d/rates.csv", "main.py"]


@pytest.mark.parametrize("rules", ["*\n!*/\n!*.py\n!*.yaml\n!*.md\n", "**/d/**\n!**/d/a.py\n"])
def test_an_unpacked_archive_gets_the_same_verdict(repo, rules, monkeypatch):
    shutil.rmtree(repo.root / ".git")
    monkeypatch.chdir(repo.root)
    repo.write(".gitignore", rules)
    repo.write("project/functions/f/d/a.py", "")
    assert files(repo) == ["d/a.py", "main.py"]


def test_a_merge_conflict_is_refused(repo):
    for branch in ("one", "two"):
        repo.git("switch", "--create", branch, "main")
        repo.write("prompts/tone.md", branch)
        repo.commit()
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "one")
    assert repo.refusals("validate") == ["incomplete-checkout"]


@pytest.mark.parametrize("place", ["project/team", "project/functions/f/vendor", "lib/vendor"])
def test_a_submodule_has_to_be_checked_out_at_its_commit(repo, place):
    inner = repo.beside("inner")
    inner.define(agent("inner"))
    inner.write(".gitignore", "*.key\n")
    inner.commit()
    repo.git(*LOCAL, "submodule", "add", inner.root, place)
    repo.git(*LOCAL, "submodule", "add", inner.root, "docs/theme")
    repo.commit()
    copy = clone(repo)
    assert copy.refusals("apply", "--auto-approve") == ["incomplete-checkout"]
    assert copy.dump() == {}
    copy.git(*LOCAL, "submodule", "update", "--init", place)
    copy.write(f"{place}/private.key", "ignored by the submodule's own rules")
    assert (loaded(copy).resources, loaded(copy).checkout.dirty) == (loaded(repo).resources, False)
    Workspace(copy.root / place, "").commit()
    assert copy.refusals("validate") == ["incomplete-checkout"]


@pytest.mark.parametrize("left_out", ["other.yaml", "rates.csv", "b.py", "tone.md", "guide.md"])
def test_a_sparse_checkout_is_refused_if_it_lacks_a_file_of_the_project(repo, left_out):
    repo.git("sparse-checkout", "set", "--no-cone", "/*", f"!{left_out}")
    if left_out == "guide.md":
        repo.ok("validate")
    else:
        assert "incomplete-checkout" in repo.refusals("validate")


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_overlooks_is_refused(repo, flag):
    repo.write("project/compose.yaml", "port: 1")
    repo.commit()
    repo.git("update-index", flag, "project/more/other.yaml", "project/compose.yaml")
    repo.write("project/compose.yaml", "port: 2")
    repo.ok("validate")
    repo.define(agent("edited"), file="project/more/other.yaml")
    assert repo.refusals("validate") == ["incomplete-checkout"]


@pytest.mark.parametrize("file", ["lib/x.bin", "prompts/tone.md", "project/x.yaml"])
def test_an_lfs_pointer_is_refused(repo, file):
    repo.write(file, LFS_POINTER)
    assert repo.refusals("validate") == ["incomplete-checkout"]


def test_a_file_in_lfs_is_deployed_with_its_real_contents_or_not_at_all(repo, monkeypatch):
    if not shutil.which("git-lfs"):
        unavailable("git-lfs is not installed")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.write("project/functions/f/model.bin", b"\0weights\r\n")
    repo.commit()
    assert b"\0weights\r\n" in loaded(repo).contents.values()
    assert not loaded(repo).checkout.dirty
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    assert clone(repo).refusals("validate") == ["incomplete-checkout"]


@pytest.mark.parametrize(
    ("link", "target", "refusals"),
    [
        ("project/functions/f/b.py", "../../../lib/b.py", ["incomplete-checkout"]),
        ("project/teams", "../docs", ["incomplete-checkout"]),
        ("project/GUIDE.md", "../docs/guide.md", None),
    ],
)
def test_a_link_that_is_checked_out_as_text_is_refused(repo, link, target, refusals):
    (repo.root / link).symlink_to(target)
    repo.commit()
    copy = clone(repo, "--config", "core.symlinks=false")
    assert copy.refusals("validate")[:1] == refusals if refusals else copy.ok("validate")


@pytest.mark.parametrize("attributes", ["", "*.csv eol=crlf\n"])
def test_line_endings_that_git_converts_change_nothing(repo, attributes):
    repo.write(".gitattributes", attributes)
    repo.write("project/functions/f/windows.txt", b"committed\r\nlike this\r\n")
    repo.commit()
    copy = clone(repo, "--config", f"core.autocrlf={not attributes}")
    assert b"\r\n" in (copy.root / "project/functions/f/d/rates.csv").read_bytes()
    assert loaded(copy).resources == loaded(repo).resources
    assert b"committed\r\nlike this\r\n" in loaded(copy).contents.values()


@pytest.mark.parametrize(
    ("file", "content", "dirty"),
    [
        ("project/new.yaml", "kind: skill\nname: new\n", True),
        ("project/functions/g.py", code("g"), True),
        ("prompts/tone.md", "Be curt.", True),
        ("lib/c.py", "", True),
        ("lib/b.py", None, True),
        (".wowbitsignore", "*.csv\n", True),
        ("project/reviewed.plan", "not read", False),
        ("project/functions/f/.env", "NOT=read", False),
        ("docs/guide.md", None, False),
    ],
)
def test_a_checkout_is_dirty_if_what_is_loaded_is_not_the_commit(repo, file, content, dirty):
    if content is None:
        (repo.root / file).unlink()
    else:
        repo.write(file, content)
    assert provenance_of(repo.root / "project", loaded(repo)).dirty == dirty


def test_git_is_asked_as_often_for_many_functions_as_for_one(repo, monkeypatch):
    calls, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    for number in range(20):
        repo.write(f"project/functions/f{number}/main.py", code(f"f{number}"))
    loaded(repo)
    assert len(calls) == 4  # two for the project's folder, and two for what lies outside it


def test_a_hook_s_variables_do_not_mislead_the_loader(repo, monkeypatch):
    copy = clone(repo)
    shutil.rmtree(repo.root / "project")
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", "nowhere")
    assert not loaded(copy).checkout.dirty


def test_the_outer_rules_hold_in_a_clone_that_is_no_submodule(repo):
    repo.write(".gitignore", "*.pem\nkeys/\n")
    inner = Workspace(repo.root / "project/functions/f/v", "")
    for name in ("a.py", "tracked.pem"):
        inner.write(name, "")
    inner.commit()
    for name in ("k.pem", "keys/k.json"):
        inner.write(name, "")
    assert files(repo) == ["d/rates.csv", "main.py", "v/a.py"]


@pytest.mark.parametrize("rule", ["shop/", "*"])
def test_the_other_rules_hold_in_a_project_that_is_itself_ignored(ws, rule):
    outer = ws.beside("")
    outer.write(".gitignore", f"*.pem\n{rule}\n")
    outer.git("init")
    ws.define(tool("f"), file="project/agents.yaml")
    ws.write("project/functions/f/main.py", code("f"))
    ws.write("project/functions/f/k.pem", "")
    assert files(ws) == ["main.py"]


@pytest.mark.parametrize("file", [".wowbitsignore", "project/more/tone.md"])
def test_a_sparse_checkout_is_refused_if_it_would_read_other_files(repo, file):
    repo.define(agent("other", instructions={"file": "tone.md"}), file="project/more/other.yaml")
    repo.write("project/tone.md", "The one to fall back on.")
    repo.write(file, "*.csv")
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/*", f"!/{file}")
    assert repo.refusals("validate") == ["incomplete-checkout"]


def test_without_the_git_program_local_excludes_still_hold(repo, monkeypatch):
    repo.write(".git/info/exclude", "*.pem\n")
    repo.write("project/functions/f/k.pem", "")
    monkeypatch.setenv("PATH", "")
    assert files(repo) == ["d/rates.csv", "main.py"]


def test_what_is_deployed_survives_a_checkout_that_lacks_it(repo, postgres_workspace, monkeypatch):
    repo.url = postgres_workspace.url
    inner = repo.beside("inner")
    inner.define(agent("inner"))
    inner.commit()
    repo.git(*LOCAL, "submodule", "add", inner.root, "project/team")
    repo.commit()
    repo.apply()
    deployed, copy, apply = repo.dump(), clone(repo), ("apply", "--auto-approve")
    assert "agent.inner" in repo.specs()
    assert copy.refusals(*apply) == ["incomplete-checkout"]
    repo.write("project/functions/f/d/rates.csv", LFS_POINTER)
    assert repo.refusals(*apply) == ["incomplete-checkout"]
    monkeypatch.setenv("PATH", "")
    assert copy.refusals(*apply) == ["incomplete-checkout"]
    shutil.rmtree(copy.root / ".git")  # as in an archive
    assert copy.refusals(*apply) == ["incomplete-checkout"]
    assert repo.dump() == deployed
