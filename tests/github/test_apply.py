"""`github apply`: what was reviewed is deployed."""

import json
from itertools import product

import pytest

from tests.github.fake import Reply, refusal
from tests.github.shop import add, edit, edit_by_hand, instructions, remove, start, write
from tests.support import postgres
from tests.support.documents import agent, project, tool
from tests.support.workspace import Workspace

BRIEF = edit("desk", instructions="Be brief.")
WARM = edit("greeter", instructions="Be warm.")
EVERYTHING = remove("desk.yaml", "greeter.yaml", "orders.yaml", "look.yaml", "functions")
each_way_to_merge = pytest.mark.parametrize("how", ["merge", "squash", "rebase"])


def both_deployed(hub):
    return (instructions(hub, "desk"), instructions(hub, "greeter")) == ("Be brief.", "Be warm.")


def apm(hub):
    return hub.repo.specs()["tool.look"]["apm"]


@each_way_to_merge
def test_a_merge_deploys_and_tells_the_pull_request(hub, how):
    pull = hub.reviewed(BRIEF, WARM)
    commit = hub.merge(pull, how)
    run = hub.apply()
    assert run.code == 0
    assert both_deployed(hub)
    assert (run.outputs["applied"], run.outputs["revision"]) == ("true", "2")
    title, text = hub.comment(pull, "apply").split("\n\n")
    assert title == "### Applied revision 2 for `shop`"
    assert text.startswith(f"**0 created, 2 updated, 0 deleted**, from {commit[:7]} in [this run]")
    assert "Be brief" in run.summary
    assert hub.repo.sql("SELECT origin FROM reconciler_revisions WHERE number = 2") == [("github",)]


@pytest.mark.parametrize("database", ["postgres"])
def test_the_first_deploy_is_planned_with_the_read_only_role_of_the_docs(new_hub):
    hub = new_hub
    with postgres.scratch_role(hub.repo.url) as (role, read_only):
        first = hub.open(start)
        assert hub.plan(first, database=read_only).outputs["create"] == "5"
        hub.merge(first)
        assert hub.apply().outputs["revision"] == "1"
        postgres.administer(hub.repo.url, hub.repo.ok("grants", "plan", "--role", role).out)
        pulls = [hub.open(BRIEF), hub.open(WARM)]
        assert [hub.plan(pull, database=read_only).code for pull in pulls] == [0, 0]
        for pull in pulls:
            hub.merge(pull)
        assert hub.apply().outputs["revision"] == "2"
        assert hub.drift(database=read_only).outputs["has-drift"] == "false"
    assert both_deployed(hub)


def test_a_first_deploy_of_an_old_repository_tells_only_the_pull_request_that_showed_it(new_hub):
    hub = new_hub
    hub.push(start)
    hub.merge(old := hub.open(BRIEF))
    pull = hub.deploy(write(".github/workflows/wowbits-apply.yml", "# the workflow\n"))
    assert instructions(hub, "desk") == "Be brief."
    assert "Applied revision 1" in hub.comment(pull, "apply")
    assert old.number not in hub.github.comments


@each_way_to_merge
def test_two_merges_deploy_together_when_the_first_run_was_cancelled(hub, how):
    pulls = hub.reviewed(BRIEF, add(agent("new"))), hub.reviewed(WARM)
    hub.merge(pulls[0], how)
    hub.push(write("project/README.md", "No plan depends on this."))
    hub.push(write("website/index.html", "Nor on this."))
    hub.merge(pulls[1], how)
    assert hub.apply().code == 0
    assert both_deployed(hub)
    assert all("Applied revision 2" in hub.comment(pull, "apply") for pull in pulls)


def test_a_plan_too_long_to_list_in_the_comment_still_deploys_with_another(hub, monkeypatch):
    monkeypatch.setattr("reconciler.github.lines._MOST_LISTED", 2)
    many = [agent(f"a{number}") for number in range(3)]
    large = hub.reviewed(lambda repo: repo.define(*many, file="project/many.yaml"))
    for pull in (hub.reviewed(BRIEF), large):
        hub.merge(pull)
    assert hub.apply().outputs["create"] == "3"


def test_drift_that_both_pull_requests_showed_is_overwritten(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    for pull in [hub.reviewed(BRIEF), hub.reviewed(WARM)]:
        hub.merge(pull)
    assert hub.apply().code == 0
    assert both_deployed(hub)


def test_the_wording_and_layout_of_the_comment_do_not_matter(hub):
    pull = hub.reviewed(BRIEF)
    (comment,) = hub.github.comments[pull.number]
    comment["body"] = comment["body"].replace("\n", "  \r\n").replace("update", "change")
    hub.merge(pull)
    laid_out_anew = {"skills": ["orders"], "instructions": "Be brief."}
    hub.push(write("project/desk.yaml", json.dumps(agent("desk", **laid_out_anew))))
    assert hub.apply().code == 0
    assert instructions(hub, "desk") == "Be brief."


def test_a_merge_that_changes_nothing_gets_no_comment(hub):
    pull = hub.deploy(write("README.md", "Hello"))
    assert hub.github.writes == []
    assert pull.number not in hub.github.comments
    assert len(hub.repo.ok("history", "--format", "json").json) == 1


def test_a_re_run_deploys_nothing_and_keeps_what_the_pull_request_was_told(hub):
    first = hub.deploy(BRIEF)
    hub.deploy(edit("desk", instructions="Be kind."))
    before, told = hub.repo.dump(), hub.comment(first, "apply")
    old, same = hub.apply(commit=first.commits[0]), hub.apply()
    assert (old.code, old.outputs) == (0, {"applied": "false"})
    assert "is older than" in old.summary
    assert (same.code, same.outputs["applied"]) == (0, "false")
    assert hub.apply(commit=first.commits[0], database="").code == 1
    assert (hub.repo.dump(), hub.comment(first, "apply")) == (before, told)


def test_a_re_run_of_a_commit_that_a_forced_push_removed_deploys_nothing(hub):
    commit = hub.merge(hub.reviewed(BRIEF))
    hub.repo.git("branch", "removed")
    hub.repo.git("reset", "--hard", "HEAD^")
    assert "has left the branch" in hub.apply(commit=commit).summary
    assert instructions(hub, "desk") == "Help the customer."


def test_a_re_run_deploys_only_the_newest_commit_of_the_branch(hub):
    old = hub.merge(hub.reviewed(BRIEF))
    hub.merge(hub.reviewed(WARM))
    before = hub.repo.dump()
    run = hub.apply(commit=old, GITHUB_RUN_ATTEMPT="2")
    assert (run.code, hub.repo.dump()) == (0, before)
    assert "the branch has moved on" in run.summary
    assert hub.apply(GITHUB_RUN_ATTEMPT="2").code == 0
    assert both_deployed(hub)


def test_a_merge_that_github_is_slow_to_link_to_its_pull_request(hub, pauses):
    hub.merge(hub.reviewed(BRIEF))
    hub.github.next_time(
        "repos/list-pull-requests-associated-with-commit", lambda _: Reply(200, [])
    )
    assert (hub.apply().code, instructions(hub, "desk")) == (0, "Be brief.")
    assert pauses == [2]


def test_two_environments_deploy_the_same_merges_each_with_its_own_values(new_hub, tmp_path):
    hub, formal = new_hub, {"agent.greeter": {"instructions": "Be formal."}}
    sites = {
        env: Workspace(hub.repo.root, f"sqlite:///{tmp_path}/{env}.db") for env in ("test", "prod")
    }

    def deploy(*pulls):
        for pull, (env, site) in product(pulls, sites.items()):
            hub.plan(pull, "--env", env, database=site.url)
        for pull in pulls:
            hub.merge(pull)
        return [hub.apply("--env", env, database=site.url).code for env, site in sites.items()]

    assert deploy(hub.open(start, add(project(environments={"test": {}, "prod": formal})))) == [
        0,
        0,
    ]
    assert deploy(pull := hub.open(BRIEF), hub.open(WARM)) == [0, 0]
    assert [
        [site.specs()[name]["instructions"] for name in ("agent.desk", "agent.greeter")]
        for site in sites.values()
    ] == [["Be brief.", "Be warm."], ["Be brief.", "Be formal."]]
    assert len(hub.comments(pull, "apply")) == 2


def test_the_apm_labels_are_shown_and_honoured(hub):
    pull = hub.reviewed(write("README.md", "Let us measure."), labels=["Use-APM"])
    assert "The label `use-apm` turns APM on for every tool" in hub.comment(pull)
    assert "apm: false -> true" in hub.comment(pull)
    hub.merge(pull)
    ((kind, _, message),) = hub.apply().commands
    assert (kind, apm(hub)) == ("warning", True)
    assert "overhead" in message
    hub.deploy(BRIEF)
    assert apm(hub)
    hub.deploy(WARM, labels=["remove-apm"])
    assert not apm(hub)


def test_an_apm_label_covers_a_tool_that_another_merge_adds(hub):
    labelled = hub.reviewed(BRIEF, labels=["use-apm"])
    hub.deploy(add(tool("peek", python_function_name="look")))
    hub.merge(labelled)
    assert hub.apply().code == 0
    assert hub.repo.specs()["tool.peek"]["apm"]


@pytest.mark.parametrize(("planned", "merged"), [([], ["use-apm"]), (["use-apm"], [])])
def test_an_apm_label_has_to_be_both_planned_and_kept(hub, planned, merged):
    pull = hub.reviewed(BRIEF, labels=planned)
    pull.labels = merged
    hub.merge(pull)
    run = hub.apply()
    assert (instructions(hub, "desk"), apm(hub)) == ("Be brief.", False)
    assert ("was not in its plan" in run.log) == bool(merged)


@pytest.mark.parametrize("way_out", ["pull request", "drift issue"])
def test_the_apm_label_of_a_stopped_merge_is_honoured_by_either_way_out(hub, way_out):
    pull = hub.reviewed(BRIEF, labels=["use-apm"])
    hub.push(WARM)
    edit_by_hand(hub, "greeter", "Patched at night.")
    hub.merge(pull)
    assert hub.apply().code == 1
    if way_out == "pull request":
        hub.deploy(add(agent("new")))
    else:
        hub.apply("--digest", hub.drift().outputs["digest"])
    assert both_deployed(hub)
    assert apm(hub)


def test_both_apm_labels_are_an_error(hub):
    pull = hub.open(BRIEF, labels=["use-apm", "remove-apm"])
    assert hub.plan(pull).code == 1
    assert "contradict each other" in hub.comment(pull)


def test_a_manual_run_toggles_apm_and_approves_nothing_else(hub):
    assert (hub.apply("--use-apm").code, apm(hub)) == (0, True)
    hub.push(BRIEF)
    stopped = hub.apply("--remove-apm")
    assert (stopped.code, apm(hub)) == (1, True)
    assert hub.apply("--remove-apm", "--digest", stopped.outputs["digest"]).code == 0
    assert (instructions(hub, "desk"), apm(hub)) == ("Be brief.", False)


def test_a_mass_delete_goes_ahead_with_its_label(hub):
    pull = hub.deploy(EVERYTHING, labels=["allow-mass-delete"])
    assert "5 of the project's 5 resources, which the label" in hub.comment(pull)
    assert hub.repo.specs() == {}


def test_a_mass_delete_without_its_label_needs_consent_besides_the_digest(hub):
    unrelated = hub.reviewed(write("README.md", "Hello"), labels=["allow-mass-delete"])
    pull = hub.reviewed(EVERYTHING)
    assert "so it needs the label `allow-mass-delete`" in hub.comment(pull)
    hub.merge(unrelated)
    hub.merge(pull)
    digest = hub.apply().outputs["digest"]
    assert "with this `digest` and `allow-mass-delete`" in hub.comment(pull, "apply")
    assert (hub.apply("--digest", digest).code, len(hub.repo.specs())) == (1, 5)
    assert hub.apply("--digest", digest, "--allow-mass-delete").code == 0
    assert hub.repo.specs() == {}


def test_the_remembered_environment_finds_the_plan_that_named_it(new_hub):
    hub, prod = new_hub, {"prod": {"agent.desk": {"instructions": "Be formal."}}}
    first = hub.open(start, add(project(environments=prod)))
    hub.plan(first, "--env", "prod")
    hub.merge(first)
    assert hub.apply().code == 1
    assert hub.apply("--env", "prod").code == 0
    hub.plan(second := hub.open(WARM), "--env", "prod")
    hub.merge(second)
    assert hub.apply().code == 0
    assert (instructions(hub, "desk"), instructions(hub, "greeter")) == ("Be formal.", "Be warm.")


def test_a_deploy_succeeds_although_the_pull_request_cannot_be_told(hub):
    hub.merge(hub.reviewed(BRIEF))
    hub.github.next_time("issues/create-comment", refusal(403, "Resource not accessible"))
    run = hub.apply()
    assert (run.code, instructions(hub, "desk")) == (0, "Be brief.")
    assert run.commands[0][0] == "warning"
    assert "could not be put on the pull request" in run.commands[0][2]


def test_merges_that_are_invalid_together_are_reported_on_the_last(hub):
    hub.deploy(add(tool("spare", python_function_name="look")))
    pulls = hub.reviewed(remove("spare.yaml")), hub.reviewed(edit("desk", tools=["spare"]))
    for pull in pulls:
        hub.merge(pull)
    assert hub.apply().code == 1
    assert "### Deploy failed" in hub.comment(pulls[1], "apply")
    assert "project/desk.yaml" in hub.comment(pulls[1], "apply")


@pytest.mark.parametrize(
    ("depth", "arguments", "variables", "message"),
    [
        (1, [], {}, "`fetch-depth: 0`"),
        (None, [], {"GITHUB_REF": "refs/heads/pull-1"}, "only on the default branch, main"),
        (None, [], {"GITHUB_SHA": "0" * 40}, "not at GITHUB_SHA"),
        (None, ["--digest", "abc123"], {}, "64 hexadecimal digits"),
        (None, ["project/desk.yaml"], {}, "Name the project's folder"),
    ],
)
def test_a_wrong_setup_is_named(hub, depth, arguments, variables, message):
    hub.merge(hub.reviewed(BRIEF))
    run = hub.run(*hub.on_push(depth=depth), "apply", *arguments, **variables)
    assert (run.code, instructions(hub, "desk")) == (1, "Help the customer.")
    assert message in run.log
