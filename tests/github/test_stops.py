"""`github apply`: what was not shown is not deployed."""

import json

import pytest

from tests.github.fake import BOT, refusal
from tests.github.shop import add, edit, edit_by_hand, instructions, remove, start, write
from tests.support.documents import agent, code

BRIEF = edit("desk", instructions="Be brief.")
RUDE = edit("desk", instructions="Be rude.")
WARM = edit("greeter", instructions="Be warm.")
UNSEEN = "No merged pull request showed this for"


def stops(hub, reason, *arguments, **variables):
    before = hub.repo.dump()
    run = hub.apply(*arguments, **variables)
    assert run.code == 1, run.log
    assert reason in run.summary
    assert any(reason in text for _, _, text in run.commands)
    assert run.outputs["applied"] == "false"
    assert hub.repo.dump() == before
    return run


def from_a_laptop(hub, change, *arguments):
    """Apply a commit that is never pushed."""
    laptop = hub.repo.beside("laptop")
    laptop.git("clone", hub.repo.root, ".")
    change(laptop)
    laptop.commit("In a hurry")
    laptop.apply(*arguments)


def insert_agent(hub, name):
    """A row that is nobody's: an unnamed project writes it, and owns nothing."""
    other = hub.repo.beside("unnamed")
    other.define(agent(name, instructions="Made elsewhere."))
    other.apply()


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_hand_edit_since_the_review_stops_it_until_a_manual_run_has_the_digest(hub):
    pull = hub.reviewed(BRIEF)
    edit_by_hand(hub, "greeter", "Patched at night.")
    hub.merge(pull)
    digest = stops(hub, "agent.greeter was changed by hand").outputs["digest"]
    comment = hub.comment(pull, "apply")
    assert comment.startswith("### Not applied")
    assert "Patched at night" in comment
    assert f"```text\n{digest}\n```" in comment
    assert hub.apply("--digest", f" {digest} ", GITHUB_EVENT_NAME="workflow_dispatch").code == 0
    assert instructions(hub, "greeter") == "Help the customer."
    assert hub.comment(pull, "apply").startswith("### Applied revision 2")


def test_a_digest_does_not_cover_a_later_hand_edit(hub):
    hub.push(BRIEF)
    digest = stops(hub, UNSEEN).outputs["digest"]
    edit_by_hand(hub, "desk", "Patched at night.")
    stops(hub, "not the one whose digest this run has", "--digest", digest)


def test_drift_that_was_shown_and_then_edited_again(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    pull = hub.reviewed(BRIEF)
    edit_by_hand(hub, "desk", "Patched again.")
    hub.merge(pull)
    stops(hub, "agent.desk was changed by hand")


def test_a_row_deleted_by_hand_since_the_review(hub):
    hub.merge(hub.reviewed(BRIEF))
    hub.repo.sql("DELETE FROM agents WHERE name = 'greeter'")
    stops(hub, "agent.greeter was changed by hand")


def test_a_hand_edit_while_github_is_being_asked(hub):
    def after_an_edit(carry_out):
        edit_by_hand(hub, "desk", "Patched just now.")
        return carry_out()

    hub.merge(hub.reviewed(BRIEF))
    hub.github.next_time("repos/compare-commits-with-basehead", after_an_edit)
    run = hub.apply()
    assert (run.code, instructions(hub, "desk")) == (1, "Patched just now.")
    assert "Planning again" in run.log
    assert "agent.desk was changed by hand" in run.summary


def test_a_row_that_appeared_since_the_review_is_not_adopted(hub):
    hub.merge(hub.reviewed(add(agent("new"))))
    insert_agent(hub, "new")
    stops(hub, f"{UNSEEN} agent.new: adopt")


def test_nor_is_it_adopted_by_a_rename(hub):
    hub.merge(hub.reviewed(add(agent("new", renamed_from="old"))))
    insert_agent(hub, "old")
    stops(hub, f"{UNSEEN} agent.new: rename")


def test_a_first_deploy_by_a_direct_push_waits_for_its_digest(new_hub):
    new_hub.push(start)
    digest = stops(new_hub, UNSEEN).outputs["digest"]
    assert new_hub.apply("--digest", digest).outputs["revision"] == "1"


def test_a_direct_push_does_not_ride_along_with_a_merge(hub):
    pull = hub.reviewed(BRIEF)
    hub.merge(pull)
    hub.push(RUDE)
    stops(hub, UNSEEN)


def test_a_later_pull_request_that_shows_a_direct_push_deploys_it(hub):
    hub.push(BRIEF)
    assert "Be brief" in hub.comment(hub.deploy(WARM))
    assert instructions(hub, "desk") == "Be brief."


def test_a_direct_push_of_an_open_pull_requests_commit(hub):
    hub.repo.git("merge", "--ff-only", hub.reviewed(BRIEF).head)
    stops(hub, UNSEEN)


def test_a_merge_commit_that_was_edited_before_it_was_pushed(hub):
    pull = hub.reviewed(BRIEF)
    hub.repo.git("merge", "--no-ff", "--no-commit", pull.head)
    pull.commits = [hub.push(RUDE)]
    stops(hub, UNSEEN)


def test_a_merge_before_its_last_commit_was_planned(hub):
    pull = hub.reviewed(BRIEF)
    hub.add_commit(pull, RUDE)
    late_run = hub.on_pull_request(pull)
    hub.merge(pull)
    assert "is closed" in hub.run(*late_run, "plan").log
    stops(hub, UNSEEN)


def test_a_plan_against_another_database(hub, tmp_path):
    pull = hub.open(BRIEF)
    hub.plan(pull, database=f"sqlite:///{tmp_path / 'staging.db'}")
    hub.merge(pull)
    stops(hub, UNSEEN)


def test_a_merged_fork_is_shown_its_plan_then(hub):
    pull = hub.open(BRIEF, source="stranger/agents")
    hub.merge(pull)
    stops(hub, "#1 is from a fork, and a fork's plan does not count as a review.")
    assert "Be brief" in hub.comment(pull, "apply")


def test_a_copy_of_our_comment_by_somebody_else_is_no_review(hub):
    pull = hub.reviewed(BRIEF)
    hub.github.comments[pull.number][0]["user"] = {"login": "developer"}
    hub.merge(pull)
    stops(hub, UNSEEN)


def test_a_mark_in_a_prompt_is_no_review(hub):
    (forged,) = hub.comments(hub.reviewed(RUDE), "plan")
    pull = hub.reviewed(edit("desk", instructions=f"\n{forged}"))
    hub.add_commit(pull, RUDE)
    hub.merge(pull)
    stops(hub, UNSEEN)


@pytest.mark.parametrize("damage", [('"revision":1', '"revision":"1"'), ("{", "(")])
def test_a_damaged_mark_is_no_review(hub, damage):
    pull = hub.reviewed(BRIEF)
    (comment,) = hub.github.comments[pull.number]
    comment["body"] = comment["body"].replace(*damage)
    hub.merge(pull)
    stops(hub, UNSEEN)


def test_a_change_that_the_database_already_had_during_the_review(hub):
    first = hub.merge(hub.reviewed(BRIEF))
    undoing = hub.reviewed(start, edit("desk", description="At the front."))
    assert "brief" not in hub.comment(undoing)
    hub.apply(commit=first)
    hub.merge(undoing)
    stops(hub, "No merged pull request showed this for agent.desk: this change to `instructions`.")


def test_a_deletion_that_neither_of_two_pull_requests_showed(hub):
    first = hub.merge(hub.reviewed(add(agent("new"))))
    undoing = hub.reviewed(remove("new.yaml"))
    hub.apply(commit=first)
    hub.merge(undoing)
    stops(hub, "No merged pull request showed this for agent.new: delete.")


@pytest.mark.parametrize("arguments", [[], ["--target", "agent.desk"]])
def test_an_apply_from_a_laptop_since_the_review(hub, arguments):
    pull = hub.reviewed(BRIEF)
    from_a_laptop(hub, edit("desk", instructions="Hot fix."), *arguments)
    hub.merge(pull)
    stops(hub, "overwrites revision 2")


def test_an_old_review_does_not_approve_undoing_a_fix_from_a_laptop(hub):
    hub.deploy(BRIEF)
    from_a_laptop(hub, start)
    hub.push(write("README.md", "Hello"))
    stops(hub, "overwrites revision 3")


def test_a_blocked_plan_stops_whatever_the_digest(hub):
    hub.deploy(edit("greeter", protect=True))
    hub.push(remove("greeter.yaml"))
    run = stops(hub, "agent.greeter is blocked")
    assert "first mend that" in run.summary
    stops(hub, "agent.greeter is blocked", "--digest", run.outputs["digest"])


def test_files_that_an_earlier_step_changed(hub):
    hub.merge(hub.reviewed(BRIEF))
    checkout, variables = hub.on_push()
    RUDE(checkout)
    assert UNSEEN in hub.run(checkout, variables, "apply").summary
    assert instructions(hub, "desk") == "Help the customer."


def test_a_suspension_until_it_is_lifted(hub):
    hub.merge(pull := hub.reviewed(BRIEF))
    hub.repo.ok("suspend", "--reason", "Looking into refunds")
    stops(hub, "Looking into refunds", "--digest", hub.repo.plan()["digest"])
    assert "[suspended]" in hub.comment(pull, "apply")
    hub.repo.ok("resume")
    assert (hub.apply().code, instructions(hub, "desk")) == (0, "Be brief.")


def test_an_outage_of_github(hub):
    hub.merge(hub.reviewed(BRIEF))
    hub.github.next_time("issues/list-comments", *[refusal(503, "Unavailable")] * 5)
    stops(hub, "Gave up after 5 tries")


def test_a_comment_of_the_first_release_is_edited_in_place_but_is_no_review(hub):
    def with_old_comment(change):
        pull = hub.open(change)
        hub.repo.git("switch", "--detach", pull.head)
        record = json.dumps({"head": pull.head, "digest": hub.repo.plan()["digest"]})
        hub.repo.git("switch", "main")
        mark = f'<!-- wowbits:plan:1 ["project",null,false,{record}] -->'
        hub.github.add_comment(pull.number, BOT, f"{mark}\n### Plan")
        return pull

    planned_again, not_planned = with_old_comment(BRIEF), with_old_comment(WARM)
    hub.plan(planned_again)
    assert ("Be brief" in hub.comment(planned_again), hub.github.writes) == (
        True,
        ["issues/update-comment"],
    )
    hub.merge(not_planned)
    stops(hub, UNSEEN)


def test_a_new_function_whose_requirements_changed_meanwhile_names_the_file(hub):
    hub.deploy(write("project/functions/requirements.txt", "requests\n"))
    pull = hub.reviewed(write("project/functions/two.py", code("two")))
    hub.deploy(write("project/functions/requirements.txt", "requests\nhttpx\n"))
    hub.merge(pull)
    stops(hub, "function.two: create. It includes requirements.txt, which another change")


def test_a_deletion_of_what_changed_meanwhile_names_the_field_and_the_revision(hub):
    needs = write("project/functions/requirements.txt", "requests\n")
    hub.deploy(needs, write("project/functions/two.py", code("two")))
    pull = hub.reviewed(remove("functions/two.py"))
    hub.deploy(write("project/functions/requirements.txt", "requests\nhttpx\n"))
    hub.merge(pull)
    cause = "Its `files.requirements.txt` changed after the review, last in revision 3."
    stops(hub, f"function.two: delete. {cause}")
