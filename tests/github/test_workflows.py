"""This repository's workflows, and those that `wowbits setup` gives to others."""

import re
import subprocess

import pytest
import yaml

from tests.github.programs import ROOT, linter

PLACEHOLDER = "__OWNER__/__REPOSITORY__@__COMMIT__"
OURS = sorted((ROOT / ".github/workflows").iterdir())
GUIDE = (ROOT / "docs/github.md").read_text()
# For each command of the action: what its job may write, and the secrets that it holds.
ALLOWED = {
    "plan": (["pull-requests"], ["WOWBITS_DB_READ_ONLY"]),
    "apply": (["pull-requests"], ["WOWBITS_DB_CONNECTION_STRING"]),
    "drift": (["issues"], ["WOWBITS_DB_READ_ONLY"]),
    "test": ([], []),
    None: ([], []),
}


def actionlint(folder, *files):
    newer_than_it = ("-ignore", 'unexpected key "queue" for "concurrency"')
    command = [linter("actionlint"), "-shellcheck", linter("shellcheck"), *newer_than_it, *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_actionlint_passes_our_workflows_and_the_action_that_they_use():
    assert actionlint(ROOT, *OURS) == (0, "")


def test_actionlint_passes_the_workflow_of_the_guide(tmp_path):
    (text,) = re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)
    (tmp_path / "plan.yml").write_text(text)
    assert actionlint(tmp_path, "plan.yml") == (0, "")


def test_setup_copies_the_same_workflows_with_a_placeholder_for_the_action(sqlite_workspace):
    sqlite_workspace.ok("setup", "--root-dir", ".")
    copies = sorted((sqlite_workspace.root / ".github/workflows").iterdir())
    shared = [file for file in copies if file.name != "wowbits-eval.yml"]  # we have no model's key
    assert [file.name for file in OURS] == ["tests.yml", *(file.name for file in shared)]
    for copy, ours in zip(shared, OURS[1:], strict=True):
        note, _, text = copy.read_text().partition("\n")
        assert note.startswith(f"# Replace {PLACEHOLDER} ")
        assert text.replace(PLACEHOLDER, "./") == ours.read_text()
    assert actionlint(sqlite_workspace.root, *copies) == (0, "")


def test_a_project_from_setup_reaches_its_first_deploy(new_hub):
    pull = new_hub.open(lambda repo: repo.ok("setup", "--root-dir", "."))
    assert new_hub.plan(pull, "--against", "base", database="").code == 0
    assert "4 to create" in new_hub.comment(pull)
    new_hub.merge(pull)
    new_hub.apply()
    assert "Applied revision 1" in new_hub.comment(pull, "apply")


@pytest.mark.parametrize("file", OURS, ids=lambda file: file.name)
def test_each_job_has_the_least_that_it_needs(file):
    text = file.read_text()
    workflow = yaml.safe_load(text)
    (job,) = workflow["jobs"].values()
    command = job["steps"][-1].get("with", {}).get("command")
    writes = [scope for scope, level in job["permissions"].items() if level == "write"]
    assert (writes, sorted({*re.findall(r"secrets\.(\w+)", text)})) == ALLOWED[command]
    assert workflow["permissions"] == {}
    assert job["concurrency"]["cancel-in-progress"] == (command not in ("apply", "drift"))
    assert job["steps"][0]["with"]["persist-credentials"] is False
    assert (job["concurrency"].get("queue") == "max") == (command == "apply")
    if command:
        assert job["steps"][0]["with"].items() >= {("submodules", "recursive"), ("lfs", True)}
        assert ("merge_group" in workflow[True]) == (command in ("plan", "test"))  # True is `on`
    assert "pull_request_target" not in text
    assert not any("${{" in step.get("run", "") for step in job["steps"])
