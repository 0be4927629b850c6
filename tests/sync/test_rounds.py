"""What one round applies, and what it refuses."""

import shlex
import shutil
from string import Template

import pytest
import yaml

from tests.support.postgres import unavailable
from tests.support.workspace import codes
from tests.team.shop import define, edit_by_hand, revisions
from tests.test_manual import REPOSITORY, blocks

BAD = {"instructions": "Promise refunds."}


def status(repo):
    result = repo.run("status", "--format", "json", "--detailed-exitcode")
    (report,) = result.json
    assert result.code == (0 if report["ok"] else 2)
    return report


def refused(repo, *options):
    """The code of a round that changes nothing but the status."""
    before = repo.specs(), revisions(repo, "--project=shop")
    code, *_ = repo.refusals(*repo.sync, *options)
    assert (repo.specs(), revisions(repo, "--project=shop")) == before
    assert (status(repo)["last_sync"]["result"], status(repo)["ok"]) == (code, False)
    return code


def test_a_commit_is_applied_and_status_says_so(repo):
    repo.write(".env", "WOWBITS_DB_CONNECTION_STRING=sqlite:///elsewhere.db\n")
    repo.write("functions/trap.py", f"open({str(repo.root / 'ran')!r}, 'w')\ndef trap(): ...\n")
    commit = repo.commit("Add a trap")
    assert f"Applied {commit[:10]} as revision 1" in repo.ok(*repo.sync).out
    assert "matches" in repo.ok(*repo.sync).out
    assert not (repo.root / "ran").exists()
    assert [(r["origin"], r["commit"], r["dirty"]) for r in revisions(repo)] == [
        ("sync", commit, False)
    ]
    shown = repo.ok("status", "--detailed-exitcode").out
    assert f'from {commit[:10]} "Add a trap"' in shown
    assert f"matches the branch as of {commit[:10]}" in shown


def test_what_must_not_be_applied_waits_for_a_good_commit(repo):
    first = repo.git("rev-parse", "HEAD")
    define(repo, greeter={"protect": True})
    repo.commit()
    repo.ok(*repo.sync)
    repo.write("agents.yaml", "kind: [\n")
    repo.commit()
    assert refused(repo) == "bad-yaml"
    assert status(repo)["last_sync"]["message"].startswith("agents.yaml:2:1: ")
    define(repo, greeter=None)
    repo.commit()
    assert refused(repo) == "blocked"
    repo.git("reset", "--hard", first)
    assert refused(repo) == refused(repo, "--self-heal") == "older-commit"
    define(repo, "mended")
    repo.commit()
    repo.ok(*repo.sync)
    assert (status(repo)["ok"], status(repo)["revision"]) == (True, 2)


@pytest.mark.parametrize(
    "write", ["by hand", "accepted", "restored", "uncommitted", "another branch"]
)
def test_an_outside_write_is_overwritten_only_with_self_heal(repo, write):
    repo.ok(*repo.sync)
    wanted = repo.specs()
    if write == "by hand":
        edit_by_hand(repo, "agents", "greeter", **BAD)
    else:
        repo.git("switch", "-c", "hotfix")
        define(repo, greeter=BAD)
        if write == "another branch":
            repo.commit()
        if write == "accepted":
            edit_by_hand(repo, "agents", "greeter", **BAD)
        repo.apply()
        if write == "restored":
            define(repo, greeter={"instructions": "Worse."})
            repo.apply()
            repo.ok("rollback", "--auto-approve")
        repo.git("switch", "--force", "main")
    report = status(repo)
    expected = (["agent.greeter"], []) if write == "by hand" else ([], [2])
    assert (report["drift"], report["outside_applies"][:1]) == expected
    assert refused(repo) == "drift"
    repo.ok(*repo.sync, "--self-heal")
    assert (repo.specs(), status(repo)["ok"]) == (wanted, True)


def test_going_back_to_an_older_commit_by_hand_is_an_outside_write(repo):
    repo.ok(*repo.sync)
    define(repo, greeter=BAD)
    repo.commit()
    repo.ok(*repo.sync)
    repo.git("switch", "--detach", "HEAD~")
    repo.apply("--allow-older-commit")
    repo.git("switch", "main")
    assert refused(repo) == "drift"


def test_a_hotfix_that_reaches_the_branch_is_no_longer_an_outside_write(repo):
    repo.ok(*repo.sync)
    define(repo, greeter=BAD)
    repo.apply()
    for result in ("ok", "later"):
        define(repo, result, greeter=BAD if result == "ok" else {})
        repo.commit()
        repo.ok(*repo.sync)
    assert status(repo)["revision"] == 3


def test_a_rollback_outlasts_an_unrelated_commit_and_gives_way_to_a_fix(repo):
    repo.ok(*repo.sync)
    define(repo, greeter=BAD)
    repo.commit()
    repo.ok(*repo.sync)
    repo.ok("rollback", "--auto-approve")
    assert refused(repo, "--self-heal") == "undoes-rollback"
    define(repo, "unrelated", greeter=BAD)
    repo.commit()
    assert refused(repo, "--self-heal") == "undoes-rollback"
    assert status(repo)["held_rollbacks"] == [3]
    define(repo, "unrelated", greeter={"instructions": "Be careful."})
    repo.commit()
    repo.ok(*repo.sync)
    assert (status(repo)["held_rollbacks"], status(repo)["ok"]) == ([], True)


def test_a_rollback_of_another_branch_holds_until_that_is_merged_and_mended(repo):
    repo.ok(*repo.sync)
    repo.git("switch", "-c", "trial")
    define(repo, greeter=BAD)
    repo.commit()
    repo.apply()
    repo.ok("rollback", "--auto-approve")
    repo.git("switch", "main")
    repo.ok(*repo.sync)
    assert status(repo)["ok"]
    repo.git("merge", "--squash", "trial")
    repo.commit()
    assert refused(repo, "--self-heal") == "undoes-rollback"
    for greeter in ({"instructions": "Be careful."}, BAD):
        define(repo, greeter=greeter)
        repo.commit()
        repo.ok(*repo.sync)


def test_resetting_the_branch_to_the_good_commit_ends_the_hold(repo):
    repo.ok(*repo.sync)
    define(repo, greeter=BAD)
    repo.commit()
    repo.ok(*repo.sync)
    repo.ok("rollback", "--auto-approve")
    repo.git("reset", "--hard", "HEAD~")
    repo.ok(*repo.sync)
    assert status(repo)["ok"]


def test_a_first_round_that_fails_shows_in_the_status(repo):
    repo.apply()
    repo.write("agents.yaml", "kind: [\n")
    repo.commit()
    assert refused(repo) == "bad-yaml"


def test_a_person_cannot_choose_the_environment_that_a_branch_deploys(repo):
    define(repo, header={"environments": {"dev": {}}}, greeter={"unheard_of": 1})
    repo.commit()
    assert codes(repo.ok(*repo.sync).err) == ["unknown-key"]
    assert repo.refusals("apply", "--auto-approve", "--env", "dev") == ["wrong-environment"]


def test_a_suspension_stops_sync_and_not_a_person(repo):
    assert repo.refusals("suspend", "--reason", "Too early") == ["unknown-project"]
    repo.ok(*repo.sync)
    repo.ok("suspend", "--reason", "An incident \x1b[31m")
    define(repo, "new")
    repo.commit()
    assert refused(repo) == "suspended"
    assert "An incident \\x1b[31m" in repo.ok("status").out
    repo.apply()
    repo.ok("rollback", "--auto-approve")
    assert refused(repo) == "suspended"
    repo.ok("resume")
    define(repo, "newer")
    repo.commit()
    repo.ok(*repo.sync)


def test_a_branch_a_folder_and_a_submodule(repo):
    module = repo.beside("module")
    module.write("inside.yaml", "{kind: agent, name: inside, instructions: Help.}")
    module.commit()
    repo.git("switch", "-c", "live")
    repo.write("team/project.yaml", "{kind: project, name: team}")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "../module/.git", "team/more")
    repo.git("config", "--file", ".gitmodules", "submodule.team/more.url", "../../module/.git")
    repo.commit()
    repo.git("switch", "main")
    repo.ok(*repo.sync, "team", "--branch", "live")
    assert list(repo.specs()) == ["agent.inside"]
    assert repo.refusals(*repo.sync, "..") == ["no-such-path"]
    assert repo.refusals(*repo.sync, "--branch", "a:b") == ["git"]


def test_lfs_files_are_fetched(repo, tmp_path, monkeypatch):
    if not shutil.which("git-lfs"):
        unavailable("git-lfs is not installed")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.bin")
    repo.write("functions/rates/main.py", "def rates(): ...\n")
    repo.write("functions/rates/table.bin", b"the real data")
    repo.commit()
    repo.ok("sync", repo.root.as_uri(), "--once")
    assert b"the real data" in [
        bytes(c) for (c,) in repo.sql("SELECT content FROM reconciler_contents")
    ]
    assert repo.actions("--against", "HEAD") == {}


def test_the_manual_s_gitlab_jobs(repo):
    (jobs,) = map(yaml.safe_load, blocks(REPOSITORY / "docs/sync.md", "yaml"))
    define(repo, "new", header={"environments": {"prod": {}}})
    variables = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.commit() + "~",
        "CI_REPOSITORY_URL": repo.remote,
    }
    commands = {
        name: Template(job["script"][0]).substitute(variables) for name, job in jobs.items()
    }
    assert "1 to update" in repo.ok(*shlex.split(commands["plan"])[1:]).out
    assert "as revision 1" in repo.ok(*shlex.split(commands["deploy"])[1:]).out
