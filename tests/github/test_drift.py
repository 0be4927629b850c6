"""`github drift`: one issue, for as long as there is drift."""

from tests.github.fake import BOT
from tests.github.shop import edit, edit_by_hand, instructions


def test_one_issue_follows_the_drift_and_closes_after_it(hub):
    assert hub.drift().outputs["has-drift"] == "false"
    edit_by_hand(hub, "desk", "Patched at night.")
    run = hub.drift()
    (issue,) = hub.github.issues.values()
    assert (run.code, run.outputs["has-drift"], issue["title"]) == (0, "true", "Drift in shop")
    assert "Patched at night" in issue["body"]
    hub.drift()
    assert hub.github.writes == ["issues/create"]

    edit_by_hand(hub, "greeter", "And this one.")
    digest = hub.drift().outputs["digest"]
    assert "**2 resources changed by hand.**" in issue["body"]
    assert f"```text\n{digest}\n```" in issue["body"]

    assert hub.apply("--digest", digest).code == 0
    assert instructions(hub, "desk") == "Help the customer."
    hub.drift()
    assert (len(hub.github.issues), issue["state"]) == (1, "closed")
    assert "**Resolved:**" in issue["body"]


def test_a_branch_that_is_ahead_is_reported_and_the_issue_shows_all_that_its_digest_approves(hub):
    hub.push(edit("greeter", instructions="Be warm."))
    assert hub.drift().outputs["has-drift"] == "false"
    assert "1 resource not deployed: the branch is ahead" in hub.github.issues[1]["body"]
    edit_by_hand(hub, "desk", "Patched at night.")
    hub.drift()
    assert "**1 resource changed by hand.**" in hub.github.issues[1]["body"]
    assert "Be warm" in hub.github.issues[1]["body"]


def test_a_check_that_fails_leaves_the_issue_open(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    hub.drift()
    assert hub.drift(database=f"sqlite:///{hub.repo.root}/project/desk.yaml").code == 1
    assert hub.github.writes == ["issues/create"]


def test_only_our_own_issue_is_closed_however_many_are_newer(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    hub.drift()
    ours = hub.github.issues[1]
    hub.github.add_issue("stranger", title="Mine", body=ours["body"])
    hub.github.add_issue(BOT, title="A pull request", body=ours["body"], pull_request={})
    for number in range(100):
        hub.github.add_issue(BOT, title=f"Report {number}", body=None)
    edit_by_hand(hub, "desk", "Help the customer.")
    hub.drift()
    assert [n for n, issue in hub.github.issues.items() if issue["state"] == "closed"] == [1]


def test_a_check_that_a_deploy_has_overtaken_reports_nothing(hub):
    late = hub.on_push(event="schedule", depth=1)
    hub.deploy(edit("desk", instructions="Be brief."))
    assert (hub.run(*late, "drift").code, hub.github.issues) == (0, {})
