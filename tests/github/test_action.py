"""The shell steps of action.yml, run as written. They install this project for real."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.evals.support import case
from tests.github.fake import TOKEN
from tests.github.hub import finished
from tests.github.programs import ROOT, linter
from tests.github.shop import add, edit, edit_by_hand, instructions, write
from tests.support.documents import code

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SCRIPTS = [step for step in ACTION["runs"]["steps"] if "run" in step]
BRIEF = edit("desk", instructions="Be brief.")


def evaluated(text, context):
    """The few forms of expression that the action uses, which Python reads alike."""
    expression = re.fullmatch(r"\$\{\{ (.*) \}\}", text)[1].replace("&&", "and").replace("||", "or")
    return eval(re.sub(r"\b(inputs|steps)\.[\w.-]+", lambda n: repr(context[n[0]]), expression))


@pytest.fixture(scope="module")
def use_action(tmp_path_factory):
    temporary = tmp_path_factory.mktemp("runner temp")  # shared, as by several steps of one job

    def use(start, **inputs):
        checkout, variables = start
        given = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
        given |= {"token": TOKEN} | {name.replace("_", "-"): v for name, v in inputs.items()}
        context = {f"inputs.{name}": value for name, value in given.items()}
        context["steps.python.outputs.python-path"] = sys.executable
        runner = os.environ | variables | {"RUNNER_TEMP": str(temporary)}
        runner |= {"GITHUB_ACTION_PATH": str(ROOT), "WOWBITS_CACHE_DIR": str(temporary / "cache")}
        del runner["GITHUB_TOKEN"]  # a runner sets it for no step
        # Installing again is tried once, by the test that needs the extra.
        installed = (temporary / "wowbits").exists() and inputs["command"] != "test"
        for step in SCRIPTS[installed:]:
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                env=runner | {name: evaluated(text, context) for name, text in step["env"].items()},
                cwd=checkout.root,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0 or step is SCRIPTS[-1], done.stderr
        assert done.stderr == ""
        return finished(checkout, done.returncode, done.stdout)

    return use


def test_the_steps_plan_apply_and_watch_for_drift(hub, use_action):
    database = hub.repo.url
    pull = hub.open(BRIEF, write("venv.py", "raise SystemExit('The checkout was imported.')"))
    plan = use_action(hub.on_pull_request(pull), command="plan", against="base")
    assert "Be brief" in hub.comment(pull)

    hub.merge(pull)
    apply = use_action(hub.on_push(), command="apply", database=database, path="project")
    assert instructions(hub, "desk") == "Be brief."

    edit_by_hand(hub, "desk", "Patched at night.")
    drift = use_action(hub.on_push(event="schedule"), command="drift", database=database)
    assert len(hub.github.issues) == 1

    manual = {"digest": drift.outputs["digest"], "apm": "use-apm", "allow_mass_delete": "true"}
    use_action(hub.on_push(event="workflow_dispatch"), command="apply", database=database, **manual)
    assert (instructions(hub, "desk"), hub.repo.specs()["tool.look"]["apm"]) == ("Be brief.", True)

    assert {*plan.outputs, *apply.outputs, *drift.outputs, "results"} == ACTION["outputs"].keys()
    for name, output in ACTION["outputs"].items():
        assert output["value"] == f"${{{{ steps.wowbits.outputs.{name} }}}}"


@pytest.mark.parametrize("command", ["test", "eval"])
def test_the_project_s_code_gets_the_run_extra_and_no_secret(command):
    given = {"inputs.command": command, "inputs.token": TOKEN, "inputs.database": "sqlite://"}
    assert evaluated(SCRIPTS[0]["env"]["PACKAGE"], given) == ".[run]"
    for name in ("GITHUB_TOKEN", "WOWBITS_DB_CONNECTION_STRING"):
        assert evaluated(SCRIPTS[-1]["env"][name], given) == ""


def test_the_steps_run_the_functions_cases_and_the_evals(hub, use_action):
    cases = """
        tests:
          right: {parameters: {query: x}, expected_output: ok}
          wrong: {parameters: {query: x}, expected_output: "##[error]no"}
    """
    pull = hub.open(
        write("project/functions/peek/main.py", code("peek")),
        write("project/functions/peek/test_definition.yaml", cases),
    )
    run = use_action(hub.on_pull_request(pull), command="test")
    assert (run.code, run.commands) == (1, [])
    assert "1 passed, 1 failed." in run.log

    pull = hub.open(add(case(agent="greeter", mocks={"look": {"result": 1}})))
    run = use_action(hub.on_pull_request(pull, depth=None), command="eval", max_calls="0")
    assert run.code == 1
    use_action(hub.on_pull_request(pull), command="eval-comment", results=run.outputs["results"])
    assert "limit of 0 model calls" in hub.comment(pull, "eval")


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"command": "destroy"}, "must be plan, apply, drift, test, eval or eval-comment"),
        ({"command": "plan", "against": "main"}, "that `against` takes is base"),
        ({"apm": "on"}, "must be keep, use-apm or remove-apm"),
        ({"allow_mass_delete": "yes"}, "must be true or false"),
        ({"path": "--help $(touch made)"}, "--help $(touch made) does not exist"),
    ],
)
def test_a_wrong_input_is_named_and_stays_text(new_hub, use_action, inputs, message):
    run = use_action(new_hub.on_push(), **{"command": "apply"} | inputs)
    ((kind, _, text),) = run.commands
    assert (run.code, kind) == (1, "error")
    assert message in text


@pytest.mark.parametrize("step", SCRIPTS, ids=lambda step: step["name"])
def test_the_scripts_hold_no_expression_and_pass_shellcheck(step):
    command = [linter("shellcheck"), "--shell=bash", "-"]
    done = subprocess.run(command, input=f"set -e\n{step['run']}", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert (step["shell"], "${{" in step["run"]) == ("bash", False)


@pytest.mark.parametrize("step", SCRIPTS, ids=lambda step: step["name"])
def test_python_is_told_where_its_library_is(step):
    (line,) = (line for line in step["run"].splitlines() if "export LD_LIBRARY_PATH" in line)
    variables = {"PYTHON": "/tools/x64/bin/python", "LD_LIBRARY_PATH": "/theirs"}
    script = f'{line}; echo "$LD_LIBRARY_PATH"'
    told = subprocess.check_output(["bash", "-c", script], env=os.environ | variables, text=True)
    assert (told, "PYTHON" in step["env"]) == ("/tools/x64/bin/../lib:/theirs\n", True)
