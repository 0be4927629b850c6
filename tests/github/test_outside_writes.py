"""A rollback holds, and an apply from outside the default branch is drift."""

import pytest

from tests.github.shop import edit, instructions, start, write
from tests.github.test_stops import RUDE, WARM, from_a_laptop, stops
from tests.support.documents import code

README = write("README.md", "Hello")
HELD = "brings back what a rollback took out"


def deploy_and_roll_back(hub):
    hub.deploy(RUDE)
    hub.repo.ok("rollback", "--auto-approve")


@pytest.mark.parametrize("labels", [[], ["undo-rollback"]])
def test_a_pull_request_from_before_a_rollback_does_not_undo_it(hub, labels):
    pull = hub.reviewed(README, labels=labels)
    deploy_and_roll_back(hub)
    hub.merge(pull)
    stops(hub, HELD)


def test_a_later_one_has_a_red_check_and_does_not_undo_it_either(hub):
    deploy_and_roll_back(hub)
    run = hub.plan(pull := hub.open(README))
    assert (run.code, "[undoes-rollback]" in run.log) == (1, True)
    assert "so it needs the label `undo-rollback`" in hub.comment(pull)
    hub.merge(pull)
    stops(hub, HELD)


def test_the_label_undoes_it_once(hub):
    deploy_and_roll_back(hub)
    hub.deploy(README, labels=["undo-rollback"])
    assert instructions(hub, "desk") == "Be rude."
    hub.repo.ok("rollback", "--auto-approve")
    stops(hub, HELD, GITHUB_RUN_ATTEMPT="2")


@pytest.mark.parametrize("mend", [start, edit("desk", instructions="Be kind.")])
def test_a_revert_or_another_value_needs_no_label_and_ends_the_hold(hub, mend):
    deploy_and_roll_back(hub)
    hub.deploy(mend)
    hub.deploy(RUDE)
    assert instructions(hub, "desk") == "Be rude."


def apply_from(hub, pull):
    hub.repo.git("switch", "--detach", pull.head)
    hub.repo.apply()
    hub.repo.git("switch", "main")


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_branch_that_never_had_the_value_has_not_reverted_it(hub):
    hub.deploy(WARM)
    apply_from(hub, pull := hub.open(RUDE))
    hub.repo.ok("rollback", "--auto-approve")
    hub.deploy(README)
    assert "[undoes-rollback]" in hub.plan(pull).log
    hub.merge(pull, "squash")
    stops(hub, HELD)
    hub.deploy(write("README.md", "Meant"), labels=["undo-rollback"])
    assert instructions(hub, "desk") == "Be rude."


def test_nor_is_the_branchs_old_value_a_new_one(hub):
    hub.deploy(WARM)
    apply_from(hub, hub.open(edit("desk", instructions="Hot fix.")))
    hub.repo.ok("gc", "--keep", 1)
    apply_from(hub, pull := hub.open(RUDE))
    hub.repo.ok("rollback", "--auto-approve")
    hub.deploy(README)
    assert "[undoes-rollback]" in hub.plan(pull).log


def test_a_value_from_a_laptop_that_reached_the_branch_can_be_reverted_there(hub):
    hub.deploy(WARM)
    apply_from(hub, pull := hub.reviewed(RUDE))
    hub.merge(pull, "squash")
    assert hub.apply().code == 0
    hub.repo.ok("rollback", "--auto-approve")
    hub.deploy(start)
    hub.deploy(RUDE)


def test_so_can_one_whose_deploy_a_rollback_stopped(hub):
    hub.deploy(WARM)
    apply_from(hub, pull := hub.reviewed(RUDE))
    hub.merge(pull, "squash")
    hub.repo.ok("rollback", "--auto-approve")
    stops(hub, HELD)
    hub.deploy(start)
    hub.deploy(RUDE)


def test_a_revert_needs_no_label_after_a_rollback_was_rolled_back(hub):
    deploy_and_roll_back(hub)
    hub.repo.ok("rollback", 2, "--auto-approve")
    hub.deploy(README)
    hub.deploy(start)
    assert instructions(hub, "desk") == "Help the customer."


def test_a_new_manual_run_undoes_it_and_a_re_run_does_not(hub):
    deploy_and_roll_back(hub)
    digest = hub.drift().outputs["digest"]
    assert "1 resource rolled back" in hub.github.issues[2]["body"]
    stops(hub, "A re-run does not undo a rollback", "--digest", digest, GITHUB_RUN_ATTEMPT="2")
    assert (hub.apply("--digest", digest).code, instructions(hub, "desk")) == (0, "Be rude.")


def test_a_fix_from_a_laptop_is_drift_and_the_next_comment_says_that_it_is_overwritten(hub):
    from_a_laptop(hub, edit("desk", instructions="Hot fix."))
    assert hub.drift().outputs["has-drift"] == "true"
    assert "1 resource applied from outside the default branch" in hub.github.issues[1]["body"]
    unfolded = hub.comment(hub.deploy(WARM)).partition("<details>")[0]
    assert "revision 2" in unfolded
    assert "agent.desk" in unfolded
    assert instructions(hub, "desk") == "Help the customer."


@pytest.mark.parametrize("follows_the_branch", [True, False])
def test_gc_does_not_make_code_from_a_laptop_pass_for_the_branchs(hub, follows_the_branch):
    if follows_the_branch:
        hub.deploy(WARM)
    from_a_laptop(hub, write("project/functions/look.py", code("look") + "# Only here\n"))
    laptop = hub.repo.beside("laptop")
    RUDE(laptop)
    laptop.apply()
    hub.repo.ok("gc", "--keep", 1)
    run = hub.drift()
    assert "Only here" not in run.summary + run.log
    assert "2 resources applied from outside the default branch" in run.summary
