"""`against: base`: a plan with no database and no secret."""

import pytest

from tests.github.shop import add, edit, edit_by_hand, instructions, remove, start
from tests.github.test_stops import BRIEF, RUDE, UNSEEN, WARM, from_a_laptop, insert_agent, stops
from tests.support.documents import agent, connector, project, tool


def merge_reviewed(hub, *changes, **details):
    pull = hub.open(*changes, **details)
    assert (run := hub.plan(pull, "--against", "base", database="")).code == 0, run.log
    hub.merge(pull)
    return pull


def test_its_lines_deploy_with_apm_on_and_a_kept_secret_in_another_field(hub):
    hub.deploy(add(connector("mail", password="hush", region="eu"), tool("look", timeout=5)))
    hub.deploy(add(connector("mail", password="${keep}", region="eu")), labels=["use-apm"])
    hub.deploy(add(tool("spare", python_function_name="look")), labels=["use-apm"])
    changes = add(connector("mail", password="${keep}", region="us")), remove("spare.yaml")
    merge_reviewed(hub, *changes, edit("look", timeout=9), edit("greeter", tools=["look"]))
    assert hub.apply().code == 0
    specs = hub.repo.specs()
    assert specs["connector.mail"]["config"] == {"password": "hush", "region": "us"}
    assert (specs["tool.look"]["apm"], specs["tool.look"]["timeout"]) == (True, 9)


def test_a_rename_an_apm_label_and_the_environment_that_the_database_remembers(new_hub):
    hub = new_hub
    hub.push(start)
    hub.push(add(project(environments={"prod": {}})))
    hub.repo.apply("--env", "prod")
    host = add(agent("host", renamed_from="greeter", instructions="Be warm.", tools=["look"]))
    merge_reviewed(hub, remove("greeter.yaml"), host, labels=["use-apm"])
    assert hub.apply().code == 0
    assert (instructions(hub, "host"), hub.repo.specs()["tool.look"]["apm"]) == ("Be warm.", True)


def test_it_compares_with_the_base_as_it_is_now(hub):
    pull = hub.reviewed(BRIEF)
    hub.push(WARM)
    assert hub.plan(pull, "--against", "base", database="").outputs["update"] == "1"


def test_what_only_the_database_could_have_shown_stops_the_apply(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    insert_agent(hub, "new")
    merge_reviewed(hub, BRIEF, add(agent("new")))
    assert f"{UNSEEN} agent.new: adopt" in stops(hub, "agent.desk was changed by hand").summary


@pytest.mark.parametrize(
    ("keep", "reason"), [(100, "Revision 3 has changed it"), (1, "`gc` has dropped revisions")]
)
def test_a_stacked_pull_request_does_not_bring_back_what_was_rolled_back(hub, keep, reason):
    first = hub.open(RUDE)
    second = hub.open(lambda repo: repo.git("merge", "--ff-only", first.head), WARM)
    for pull in (first, second):
        hub.plan(pull, "--against", "base", database="")
    hub.merge(first, "squash")
    assert hub.apply().code == 0
    hub.repo.ok("rollback", "--auto-approve")
    merge_reviewed(hub, start)
    assert hub.apply().code == 0
    hub.repo.ok("gc", "--keep", keep)
    hub.merge(second, "squash")
    stops(hub, reason)


def test_a_plan_made_after_a_rollback_and_its_revert_counts(hub):
    hub.deploy(RUDE)
    hub.repo.ok("rollback", "--auto-approve")
    hub.deploy(start)
    merge_reviewed(hub, BRIEF)
    assert (hub.apply().code, instructions(hub, "desk")) == (0, "Be brief.")


def test_a_plan_made_after_a_fix_from_a_laptop_reached_the_branch_counts(hub):
    from_a_laptop(hub, RUDE)
    hub.deploy(RUDE)
    hub.deploy(WARM)
    hub.repo.ok("gc", "--keep", 1)
    merge_reviewed(hub, BRIEF)
    assert (hub.apply().code, instructions(hub, "desk")) == (0, "Be brief.")


def test_a_fork_gets_its_plan_in_the_summary(hub):
    run = hub.plan(hub.open(BRIEF, source="stranger/agents"), database="")
    assert (run.code, run.outputs["update"], hub.github.writes) == (0, "1", [])
    assert "Be brief" in run.summary
    assert "Merging will not deploy it" in run.summary


def test_a_forks_invalid_files_fail_with_a_summary_and_an_annotation(hub):
    run = hub.plan(hub.open(edit("desk", skills=["ordrs"]), source="stranger/agents"), database="")
    assert (run.code, hub.github.writes) == (1, [])
    assert 'Did you mean "orders"?' in run.summary
    assert run.commands[0][1].startswith("file=project/desk.yaml,line=")


@pytest.mark.parametrize("actor", ["dependabot[bot]", "developer"])
def test_dependabot_gets_a_comment_that_counts(hub, actor):
    hub.plan(pull := hub.open(BRIEF, author="dependabot[bot]"), database="", GITHUB_ACTOR=actor)
    hub.merge(pull)
    assert (hub.apply().code, instructions(hub, "desk")) == (0, "Be brief.")
