"""`github plan`: the one comment on a pull request."""

from copy import copy

import pytest

from tests.github.fake import BOT
from tests.github.shop import add, edit, edit_by_hand, remove, start, write
from tests.support.documents import agent, code, mcp, mcp_tool, project
from tests.support.postgres import find_program

BRIEF = edit("desk", instructions="Be brief.")


def test_opening_a_pull_request_posts_its_plan_and_writes_nothing_to_the_database(hub):
    before, pull = hub.repo.dump(), hub.open(BRIEF)
    run = hub.plan(pull)
    comment = hub.comment(pull)
    assert run.code == 0
    assert comment.startswith(f"### Plan for `shop` at {pull.head[:7]}\n\n**0 to create, 1 to up")
    assert "Be brief" in comment
    assert run.summary == comment
    assert "~ agent.desk (update)" in run.log
    assert hub.repo.dump() == before


def test_the_outputs_are_those_of_a_plan_on_a_laptop(hub):
    pull = hub.open(BRIEF, add(agent("new")), remove("greeter.yaml"))
    run = hub.plan(pull)
    hub.merge(pull)
    counts = {"create": "1", "update": "1", "delete": "1", "adopt": "0", "rename": "0"}
    digest = hub.repo.plan()["digest"]
    assert run.outputs == {"has-changes": "true", "digest": digest, "forget": "0", **counts}


def test_a_push_edits_the_comment_in_place_and_a_repeated_run_leaves_it_alone(hub):
    pull = hub.reviewed(BRIEF)
    hub.add_commit(pull, edit("desk", instructions="Be kind."))
    hub.plan(pull)
    hub.plan(pull)
    assert "kind" in hub.comment(pull)
    assert "brief" not in hub.comment(pull)
    assert hub.github.writes == ["issues/create-comment", "issues/update-comment"]


def test_a_plan_that_becomes_empty_says_so(hub):
    pull = hub.reviewed(BRIEF)
    hub.add_commit(pull, start)
    assert hub.plan(pull).outputs["has-changes"] == "false"
    assert "**No changes.**" in hub.comment(pull)
    assert "brief" not in hub.comment(pull)


def test_counts_and_dangers_come_before_the_agents_the_graph_and_the_diffs(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    server = mcp("crm", config={"headers": {"Authorization": "Bearer ${env:CRM_TOKEN}"}})
    pull = hub.reviewed(
        add(server, mcp_tool("refund", "crm")),
        edit("orders", tools=["look", "refund"]),
        remove("greeter.yaml"),
    )
    landmarks = [
        "**2 to create, 2 to update, 1 to delete**",
        "**Deletes 1 resource:** `agent.greeter`",
        "**Overwrites edits by hand in 1 resource:** `agent.desk`",
        "`agent.desk` **gains** the secret `${env:CRM_TOKEN}`",
        "**Affects",
        "```mermaid",
        "<details><summary><code>",
    ]
    places = list(map(hub.comment(pull).index, landmarks))
    assert places == sorted(places)


def test_changed_words_are_marked_only_in_a_long_line(hub):
    def prompt(word):
        return edit("desk", instructions=f"Be {word}.\n\n{'Take care. ' * 10}Stay {word}.")

    hub.deploy(prompt("brief"))
    comment = hub.comment(hub.reviewed(prompt("kind")))
    assert "-    Be brief.\n+    Be kind.\n" in comment
    assert "Stay {+kind+}." in comment


def test_invalid_files_replace_the_plan_with_their_errors_and_annotate_their_lines(hub):
    pull = hub.reviewed(BRIEF)
    broken = "kind: agent\nname: x\ninstructions: Hi.\nskills: [ordrs]\n"
    hub.add_commit(pull, write("project/a,b.yaml", broken))
    run = hub.plan(pull)
    ((name, place, message),) = run.commands
    assert (run.code, name, place) == (1, "error", "file=project/a%2Cb.yaml,line=4,col=10")
    assert 'Did you mean "orders"?' in message
    assert f"project/a,b.yaml:4:10: error: {message}" in hub.comment(pull)
    assert "brief" not in hub.comment(pull)
    assert run.outputs == {}


def test_removing_the_project_folder_is_an_error_in_the_same_comment(hub):
    pull = hub.open(BRIEF)
    hub.plan(pull, "project")
    hub.add_commit(pull, remove(""))
    assert hub.plan(pull, "project").code == 1
    assert "project does not exist" in hub.comment(pull)


def test_a_blocked_plan_is_shown_whole_and_fails(hub):
    hub.deploy(edit("greeter", protect=True))
    pull = hub.open(remove("greeter.yaml"), BRIEF)
    assert hub.plan(pull).code == 1
    assert "**Blocked, so nothing can be applied:** `agent.greeter`" in hub.comment(pull)
    assert "Be brief" in hub.comment(pull)


def test_each_project_and_environment_has_a_comment_of_its_own(new_hub):
    hub, header = new_hub, project(environments={"staging": {}, "prod": {}})
    other = write("other/agents.yaml", "kind: project\nname: other\n---\nkind: agent\nname: x")
    pull = hub.open(start, add(header), other)
    for arguments in (["--env", "staging"], ["--env", "prod"], ["other"], ["--env", "prod"]):
        assert hub.plan(pull, *arguments).code == 0
    titles = [body.split("\n")[1].rpartition(" at ")[0] for body in hub.comments(pull, "plan")]
    assert titles == [
        "### Plan for `shop` in `staging`",
        "### Plan for `shop` in `prod`",
        "### Plan for `other`",
    ]


def test_our_comment_is_found_on_the_third_page(hub):
    pull = hub.open(BRIEF)
    for number in range(205):
        hub.github.add_comment(pull.number, "reviewer", f"Remark {number}")
    hub.plan(pull)
    hub.add_commit(pull, edit("desk", instructions="Be kind."))
    hub.plan(pull)
    assert "kind" in hub.comment(pull)
    assert hub.github.writes == ["issues/create-comment", "issues/update-comment"]


def test_comments_that_only_look_like_ours_are_left_alone(hub):
    (ours,) = hub.comments(hub.reviewed(BRIEF), "plan")
    pull = hub.open(edit("desk", instructions="Be kind."))
    others = [("reviewer", ours), (None, ours), (BOT, f"Another workflow quotes us:\n{ours}")]
    added = [hub.github.add_comment(pull.number, *other) for other in others]
    hub.plan(pull)
    assert [comment["body"] for comment in added] == [body for _, body in others]
    assert "kind" in hub.comment(pull)


def test_a_slow_run_for_an_older_commit_leaves_the_newer_plan(hub):
    pull = hub.open(BRIEF)
    older = copy(pull)
    hub.add_commit(pull, edit("desk", instructions="Be kind."))
    hub.plan(pull)
    assert "has a newer commit" in hub.plan(older).log
    assert "kind" in hub.comment(pull)


def test_a_label_on_a_pull_request_that_was_squashed_ends_quietly(hub):
    pull = hub.reviewed(BRIEF)
    _, variables = hub.on_pull_request(pull)
    hub.merge(pull, "squash")
    checkout, _ = hub.on_push(depth=1)
    run = hub.run(checkout, variables, "plan")
    assert (run.code, run.commands, hub.github.writes) == (0, [], ["issues/create-comment"])
    assert "is closed" in run.log


def test_a_stale_trial_merge_is_made_again_on_the_base_as_it_is_now(hub):
    pull = hub.reviewed(BRIEF)
    comment = hub.comment(pull)
    hub.deploy(add(agent("new")))
    checkout, variables = hub.on_pull_request(pull)
    assert not (checkout.root / "project/new.yaml").exists()
    for _step in range(2):
        run = hub.run(checkout, variables, "plan")
        assert (run.code, run.outputs["delete"], hub.comment(pull)) == (0, "0", comment)


def test_a_re_run_names_a_conflict_with_the_base(hub):
    pull = hub.reviewed(BRIEF)
    hub.deploy(edit("desk", instructions="Be kind."))
    assert hub.plan(pull).code == 1
    assert "[merge-conflict]" in hub.comment(pull)


def test_the_submodule_and_the_lfs_file_of_a_newer_base_are_fetched(hub, monkeypatch):
    find_program("git-lfs")
    settings = {"protocol.file.allow": "always", "filter.lfs.process": "git-lfs filter-process"}
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", " ".join(f"'{k}={v}'" for k, v in settings.items()))
    peek = hub.repo.beside("peek")
    peek.write("main.py", code("peek"))
    peek.commit()
    hub.repo.git("submodule", "add", peek.root, "project/functions/peek")
    hub.repo.write(".gitattributes", "desk.yaml filter=lfs\n")
    hub.push(edit("desk", instructions="Be large."))
    checkout, variables = hub.on_pull_request(hub.open(edit("greeter", instructions="Be warm.")))
    checkout.git("submodule", "update", "--init")
    peek.write("main.py", code("peek", "newer"))
    peek.commit()
    hub.repo.git("submodule", "update", "--remote")
    hub.push(BRIEF)
    assert hub.repo.git("show", "main:project/desk.yaml").startswith("version https://git-lfs")
    run = hub.run(checkout, variables, "plan", "--against", "base")
    assert (run.code, run.outputs.get("update")) == (0, "1"), run.log
    summary = hub.run(checkout, variables, "plan").summary
    assert ("newer" in summary, "Be brief" in summary) == (True, True)


def test_a_merge_queue_is_let_through(hub):
    run = hub.run(*hub.on_push(event="merge_group", depth=1), "plan")
    assert (run.code, hub.github.requests) == (0, [])


@pytest.mark.parametrize(
    "mistake",
    [
        'config: {headers: {Authorization: "Bearer hush}}',
        'config: {headers: "Authorization: Bearer hush"}',
        "config: {headers: {Authorization: hush, Authorization: hush}}",
        "headers: {Authorization: hush}",
    ],
)
def test_the_errors_of_an_invalid_file_do_not_quote_its_secret(hub, mistake):
    server = f"kind: mcp\nname: crm\nurl: http://localhost:1/mcp\n{mistake}\n"
    run = hub.plan(pull := hub.open(write("project/crm.yaml", server)))
    assert (run.code, "project/crm.yaml:" in hub.comment(pull)) == (1, True)
    assert "hush" not in "".join([*hub.comments(pull, "plan"), run.summary, run.log])


def test_an_empty_secret_is_an_error_even_if_the_pull_request_brings_a_dotenv(hub):
    pull = hub.open(write("project/.env", f"WOWBITS_DB_CONNECTION_STRING={hub.repo.url}\n"))
    assert hub.plan(pull, database="").code == 1
    assert "No database is named" in hub.comment(pull)


def test_a_checkout_of_the_base_is_not_passed_off_as_the_pull_request(hub):
    pull = hub.open(BRIEF)
    (checkout, _), (_, variables) = hub.on_push(), hub.on_pull_request(pull)
    assert hub.run(checkout, variables, "plan").code == 1
    assert "does not hold the pull request's commit" in hub.comment(pull)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"GITHUB_EVENT_NAME": "pull_request_target"}, "needs the event pull_request"),
        ({"GITHUB_REPOSITORY": ""}, "runs as a step of a GitHub Actions workflow"),
        ({"GITHUB_TOKEN": ""}, "GITHUB_TOKEN is not set"),
        ({"GITHUB_TOKEN": "two\nlines"}, "a character that no token has"),
        ({"GITHUB_TOKEN": "expired"}, "401 (Bad credentials). Check GITHUB_TOKEN."),
        ({"GITHUB_API_URL": "nonsense"}, "is not a URL"),
        ({"GITHUB_EVENT_PATH": __file__}, "is not JSON"),
    ],
)
def test_a_wrong_setting_is_named(new_hub, variables, message):
    run = new_hub.plan(new_hub.open(start), **variables)
    assert run.code == 1
    assert message in run.log
    assert new_hub.github.writes == []
