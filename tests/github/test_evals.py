"""The two jobs of the eval workflow."""

import base64
import random
import zlib

import pytest
import yaml

from reconciler.github.evals import _packed, _unpacked
from reconciler.reporting.evals import CaseReport, EvalReport, TrialReport
from tests.evals.support import case, contains
from tests.evals.test_reports import KEY, ODD, report_with
from tests.github.programs import ROOT
from tests.github.rendered import Rendered
from tests.github.shop import add, edit, start, write
from tests.runtime.conftest import model  # noqa: F401
from tests.support.workspace import codes

GREETS = case("greets", "greeter", asserts=contains("Welcome"))
CURT = edit("greeter", instructions="Be curt.")


@pytest.fixture
def hub(new_hub, model):  # noqa: F811
    model.script("Be curt.", "What?")
    model.script("", "Welcome!")
    new_hub.push(start)
    return new_hub


def evaluate(hub, pull):
    """The first job has neither a token nor a database."""
    checkout, variables = hub.on_pull_request(pull, depth=None)
    recordings = f"--recordings={variables['RUNNER_TEMP']}/recordings"
    return hub.run(checkout, variables, "eval", recordings, database="", GITHUB_TOKEN="")


def comment(hub, pull, results):
    """The second job has no checkout."""
    checkout, variables = hub.on_pull_request(pull)
    empty = checkout.beside("empty")
    return hub.run(empty, variables, "eval-comment", f"--results={results}", database="")


def both_jobs(hub, pull):
    run = evaluate(hub, pull)
    assert comment(hub, pull, run.outputs.get("results", "")).code == 0
    return run


def test_one_comment_follows_the_pull_request(hub):
    hub.push(add(GREETS))
    pull = hub.open(CURT, edit("orders", instructions="Hurry."))
    run = both_jobs(hub, pull)
    assert (run.code, run.commands, run.outputs["recorded"]) == (1, [], "true")
    shown = hub.comment(pull, "eval")
    assert shown == run.summary
    assert shown.startswith("### Evals: 1 regressed\n\n> [!CAUTION]\n> **Regressed:** `greets`")
    assert "without a case: `desk`" in shown
    assert "Compared with `main`" in shown

    hub.add_commit(pull, edit("greeter", instructions="Be kind."))
    assert both_jobs(hub, pull).code == 0
    assert hub.comment(pull, "eval").startswith("### Evals: 1 passed")

    hub.add_commit(pull, edit("greeter", tools=["missing"]))
    assert both_jobs(hub, pull).code == 1
    assert hub.comment(pull, "eval").startswith("### Evals: not run")


def test_no_comment_and_no_failure_without_cases_or_without_an_effect(hub):
    assert both_jobs(hub, without_cases := hub.open(CURT)).code == 0
    hub.push(add(GREETS))
    assert both_jobs(hub, without_effect := hub.open(write("README.md", "A shop."))).code == 0
    assert hub.comments(without_cases, "eval") == hub.comments(without_effect, "eval") == []


def test_a_removed_case_gets_a_comment(hub):
    results = _packed(EvalReport(notes=("Removed cases: greets.",)))
    assert comment(hub, pull := hub.open(CURT), results).code == 0
    assert "Removed cases: greets." in hub.comment(pull, "eval")


def test_without_a_key_the_comment_says_not_run(hub, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    hub.push(add(GREETS))
    assert both_jobs(hub, pull := hub.open(CURT)).code == 1
    assert hub.comment(pull, "eval").startswith("### Evals: 1 not run")
    assert "OPENAI_API_KEY" in hub.comment(pull, "eval")


def test_a_checkout_without_the_base_is_refused(hub):
    run = hub.run(*hub.on_pull_request(hub.open(CURT)), "eval")
    assert (run.code, codes(run.log)) == (1, ["wrong-checkout"])


def test_the_results_are_only_text_to_the_job_that_comments(hub):
    pull = hub.open(CURT)
    unmasked = EvalReport((CaseReport(ODD, ODD, "not_run", note=f"::error::{ODD}"),), ODD)
    run = comment(hub, pull, _packed(unmasked))
    assert (run.code, run.commands) == (0, [])
    page = Rendered(hub.comment(pull, "eval"))
    assert "@ada" in page.code
    assert KEY not in page.code
    assert ("@" in page.prose, "img" in page.tags, page.comments) == (False, False, [])
    endless = base64.b64encode(zlib.compress(b" " * 2**25 + b"{}")).decode()
    for results in ("### All passed é", endless):
        assert comment(hub, pull, results).code == 1
        assert hub.comment(pull, "eval").startswith("### Evals: not run")


def test_an_outdated_run_and_a_fork_s_post_nothing(hub):
    results = _packed(report_with("word"))
    fork, pull = hub.open(CURT, source="someone/shop"), hub.open(CURT)
    assert comment(hub, fork, results).code == 0
    started = hub.on_pull_request(pull)
    hub.add_commit(pull, write("README.md", "Newer."))
    assert hub.run(*started, "eval-comment", f"--results={results}").code == 0
    assert hub.comments(fork, "eval") == hub.comments(pull, "eval") == []


def test_long_results_keep_every_verdict_and_the_trials_of_the_worst():
    chance = random.Random(1)
    words = (" ".join(str(chance.random())[2:8] for _ in range(500)) for _ in range(100))
    trials = (TrialReport((), (text,), 1, 1, None) for text in words)
    cases = (CaseReport(f"{n:03}", "desk", "failed", head_trial=t) for n, t in enumerate(trials))
    results = _packed(EvalReport(tuple(cases)))
    first, *others, last = _unpacked(results).cases
    assert len(results) < 2**17
    assert (bool(first.head_trial), len(others), last.head_trial) == (True, 98, None)


def test_the_job_that_runs_the_code_cannot_write_and_the_other_has_no_code_or_key():
    text = (ROOT / "reconciler/scaffold/workflows/wowbits-eval.yml").read_text()
    running, commenting = yaml.safe_load(text)["jobs"].values()
    assert running["permissions"] == {"contents": "read"}
    assert running["steps"][0]["with"]["persist-credentials"] is False
    assert text.count("secrets.") == str(running).count("secrets.OPENAI_API_KEY") == 1
    assert [step["with"]["command"] for step in commenting["steps"]] == ["eval-comment"]
