"""`github apply`: the branch has moved since a pull request was planned."""

import pytest

from tests.github.shop import add, edit, instructions, remove, start, write
from tests.github.test_stops import BRIEF, RUDE, UNSEEN, WARM, stops
from tests.support.documents import agent, mcp, mcp_tool, project

HAND_OUT_ORDERS = edit("greeter", skills=["orders"])
NO_OVERRIDE = add(project(environments={"prod": {}}))
each_first_run = pytest.mark.parametrize("cancelled", [False, True])


def merge_both(hub, first, second, *, cancelled=False):
    """Up to the run of the second merge."""
    hub.merge(first)
    if not cancelled:
        assert hub.apply().code == 0
    hub.merge(second)


@pytest.fixture
def overridden(new_hub):
    """The shop, where the environment hides the desk's own instructions."""
    new_hub.push(start)
    new_hub.push(add(project(environments={"prod": {"agent.desk": {"instructions": "Shut."}}})))
    new_hub.repo.apply("--env", "prod")
    return new_hub


def test_an_edit_under_an_override_does_not_deploy_with_its_removal(overridden):
    merge_both(overridden, overridden.reviewed(RUDE), overridden.reviewed(NO_OVERRIDE))
    stops(overridden, f"{UNSEEN} agent.desk")


@each_first_run
def test_a_skill_that_one_extends_and_another_hands_out(hub, cancelled):
    server = mcp("crm", config={"headers": {"Authorization": "${env:CRM_TOKEN}"}})
    extending = hub.reviewed(add(server, mcp_tool("ask", "crm")), edit("orders", tools=["ask"]))
    merge_both(hub, extending, hub.reviewed(HAND_OUT_ORDERS), cancelled=cancelled)
    run = stops(hub, "agent.greeter would gain tool.ask, which no merged pull request showed")
    assert "would gain mcp.crm" in run.summary
    assert "would gain the secret ${env:CRM_TOKEN}" in run.summary


def test_an_anchor_that_one_changes_and_another_uses(hub):
    def agents(model, config):
        return write(
            "project/pair.yaml",
            "kind: project\nname: shop\nenvironments:\n  prod:\n"
            f"    agent.desk: {{config: &best {{model: {model}}}}}\n#\n#\n#\n"
            f"    agent.greeter: {{config: {config}}}\n",
        )

    hub.push(remove("shop.yaml"))
    hub.push(agents("gpt-4o", "{model: gpt-4.1}"))
    hub.repo.apply("--env", "prod")
    changing = hub.reviewed(agents("o3", "{model: gpt-4.1}"))
    merge_both(hub, changing, hub.reviewed(agents("gpt-4o", "*best")))
    stops(hub, f"{UNSEEN} agent.greeter: this change to `config.model`")


def test_two_edits_of_one_function_that_git_merges(hub):
    def look(first, result):
        return write("project/functions/look.py", f"{first}\n#\n#\ndef look():\n    {result}\n")

    hub.deploy(look("LIMIT = 1", "return 1"))
    renaming = hub.reviewed(look("MOST = 1", "return 1"))
    merge_both(hub, renaming, hub.reviewed(look("LIMIT = 1", "return LIMIT")))
    stops(hub, f"{UNSEEN} function.look: this change to `files.look.py`")


@pytest.mark.parametrize("collected", [False, True])
def test_a_review_is_spent_once_its_line_has_been_deployed(hub, collected):
    hub.merge(hub.reviewed(BRIEF))
    bystander = hub.reviewed(WARM)
    assert "Be brief" in hub.comment(bystander)
    assert hub.apply().code == 0
    hub.deploy(start)
    if collected:
        hub.repo.ok("gc", "--keep", 1, "--auto-approve")
    hub.push(BRIEF)
    hub.merge(bystander)
    stops(hub, "`gc` has dropped revisions" if collected else "Revision 3 has changed it since")


def approved_by_digest(hub):
    hub.push(add(agent("pushed")))
    assert hub.apply("--digest", hub.apply().outputs["digest"]).code == 0


def rolled_back_and_reverted(hub):
    hub.deploy(edit("orders", instructions="Guess."))
    hub.repo.ok("rollback", "--auto-approve")
    hub.deploy(start)


def stamped_by_a_bot(hub):
    hub.push(write("project/VERSION", "2"))


@pytest.mark.parametrize("event", [approved_by_digest, rolled_back_and_reverted, stamped_by_a_bot])
def test_independent_merges_deploy_whatever_came_between(hub, event):
    pulls = hub.reviewed(BRIEF), hub.reviewed(WARM)
    event(hub)
    merge_both(hub, *pulls)
    assert hub.apply().code == 0
    assert (instructions(hub, "desk"), instructions(hub, "greeter")) == ("Be brief.", "Be warm.")


def test_the_newest_merge_deploys_although_an_older_run_is_queued_after_it(hub):
    older, newer = map(hub.merge, [hub.reviewed(BRIEF), hub.reviewed(WARM)])
    assert [run.outputs["applied"] for run in hub.queue(newer, older)] == ["true", "false"]
    assert instructions(hub, "greeter") == "Be warm."


def test_a_second_unnamed_project_is_told_to_take_a_name(new_hub):
    hub = new_hub
    pull = hub.open(lambda repo: [repo.define(agent(n), file=f"{n}/agents.yaml") for n in "ab"])
    assert [hub.plan(pull, folder).code for folder in "ab"] == [0, 0]
    hub.merge(pull)
    assert hub.apply("a").code == 0
    stops(hub, "give each a name", "b")
