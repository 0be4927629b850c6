"""`github apply`: the branch has moved since a pull request was planned."""

import pytest

from tests.github.shop import add, edit, instructions, remove, start, write
from tests.github.test_stops import BRIEF, RUDE, WARM, stops
from tests.support.documents import agent, code, mcp, mcp_tool, project, skill, tool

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


def test_a_direct_push_under_an_override_does_not_deploy_with_its_removal(overridden):
    hub = overridden
    pull, commit = hub.reviewed(NO_OVERRIDE), hub.push(RUDE)
    assert hub.apply().outputs["has-changes"] == "false"
    hub.merge(pull)
    stops(hub, f"Commit {commit[:10]} changed the project outside a pull request.")


def test_nor_does_an_unplanned_pull_request(overridden):
    hub = overridden
    merge_both(hub, hub.open(RUDE, source="stranger/agents"), hub.reviewed(NO_OVERRIDE))
    stops(hub, "has no plan")


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_direct_push_to_unused_code_does_not_deploy_with_its_first_use(hub, how):
    hub.deploy(write("common/peek/main.py", code("peek")))
    source = {"path": "../common/peek", "entrypoint": "main.peek"}
    pull = hub.reviewed(add(tool("peek", source=source)), WARM)
    commit = hub.push(write("common/peek/main.py", code("peek", "pushed")))
    assert hub.apply().code == 0
    hub.deploy(BRIEF)
    hub.merge(pull, how)
    stops(hub, f"Commit {commit[:10]} changed the project outside a pull request.")


def test_a_harmless_direct_push_holds_up_no_pull_request_planned_after_it(hub):
    unrelated = hub.reviewed(write("README.md", "Hello"))
    hub.push(write("project/notes.txt", "Unused."))
    assert hub.apply().code == 0
    for pull in [unrelated, hub.reviewed(BRIEF), hub.reviewed(WARM)]:
        hub.merge(pull)
    assert hub.apply().outputs["update"] == "2"
    assert instructions(hub, "desk") == "Be brief."


def test_a_value_that_two_pull_requests_make_together_deploys_and_the_comment_says_so(overridden):
    hub = overridden
    merge_both(hub, hub.reviewed(RUDE), second := hub.reviewed(NO_OVERRIDE))
    assert "Be rude" in hub.apply().summary
    assert instructions(hub, "desk") == "Be rude."
    assert "Pull requests overlapped" in hub.comment(second, "apply")


@each_first_run
def test_a_new_function_and_new_requirements_both_deploy(hub, cancelled):
    requirements = "project/functions/requirements.txt"
    hub.deploy(write(requirements, "httpx==0.27\n"))
    adding = hub.reviewed(write("project/functions/peek.py", code("peek")))
    merge_both(hub, adding, hub.reviewed(write(requirements, "httpx==0.28\n")), cancelled=cancelled)
    assert hub.apply().outputs["applied"] == "true"
    assert hub.repo.plan()["changes"] == []


@each_first_run
def test_a_gain_that_was_shown_for_another_agent_deploys_and_is_named(hub, cancelled):
    refund = add(tool("refund", python_function_name="look"))
    extending = hub.reviewed(refund, edit("orders", tools=["look", "refund"]))
    merge_both(hub, extending, second := hub.reviewed(HAND_OUT_ORDERS), cancelled=cancelled)
    assert hub.apply().code == 0
    assert "`agent.greeter` **gains** `tool.look`, `tool.refund`" in hub.comment(second, "apply")


@pytest.fixture
def hidden_gain(hub):
    """One pull request extends a skill that no agent has, and another hands it out."""
    hub.deploy(add(skill("spare", tools=["look"])))
    server = mcp("crm", config={"headers": {"Authorization": "${env:CRM_TOKEN}"}})
    extending = hub.reviewed(add(server, mcp_tool("ask", "crm")), edit("spare", tools=["ask"]))
    return extending, hub.reviewed(edit("greeter", skills=["spare"]))


def test_under_the_reviewed_digest_a_gain_that_nobody_saw_deploys_and_is_named(hub, hidden_gain):
    merge_both(hub, *hidden_gain)
    assert hub.apply().code == 0
    assert "**gains** the secret `${env:CRM_TOKEN}`" in hub.comment(hidden_gain[1], "apply")


def test_under_another_digest_it_stops_the_apply(hub, hidden_gain):
    merge_both(hub, *hidden_gain, cancelled=True)
    run = stops(hub, "agent.greeter would gain tool.ask, which no merged pull request showed")
    assert "would gain mcp.crm" in run.summary
    assert "would gain the secret ${env:CRM_TOKEN}" in run.summary


def test_a_gain_that_was_shown_under_its_former_name_deploys(hub):
    renamed = tool("see", renamed_from="look", python_function_name="look")
    renaming = hub.reviewed(remove("look.yaml"), add(renamed), edit("orders", tools=["see"]))
    merge_both(hub, renaming, hub.reviewed(HAND_OUT_ORDERS), cancelled=True)
    assert hub.apply().outputs["applied"] == "true"


def test_a_second_unnamed_project_is_told_to_take_a_name(new_hub):
    hub = new_hub
    pull = hub.open(lambda repo: [repo.define(agent(n), file=f"{n}/agents.yaml") for n in "ab"])
    assert [hub.plan(pull, folder).code for folder in "ab"] == [0, 0]
    hub.merge(pull)
    assert hub.apply("a").code == 0
    stops(hub, "give each a name", "b")
