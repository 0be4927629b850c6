"""Long plans keep to GitHub's limits, and give up detail to do so."""

from pathlib import Path

import pytest

from tests.github.rendered import Rendered
from tests.github.shop import add, edit, remove, write
from tests.support.documents import agent, code, mcp, mcp_tool


def test_five_thousand_changes_keep_their_counts_and_deletions_and_link_to_the_rest(hub):
    prompt = "Ajude o cliente, sem exceção. 😀\n" * 5
    many = [agent(f"a{number}", instructions=prompt) for number in range(4998)]
    server = mcp("crm", config={"headers": {"Authorization": "hush"}})
    pull = hub.open(
        lambda repo: repo.define(*many, server, file="project/many.yaml"), remove("greeter.yaml")
    )
    run = hub.plan(pull)
    (body,) = hub.comments(pull, "plan")
    assert 50_000 < len(body.encode()) < 65_000
    assert "4,999 to create, 0 to update, 1 to delete" in body
    assert "**Deletes 1 resource:** `agent.greeter`" in body
    assert "The full plan is in the run's summary, or its artifact." in Rendered(body).prose
    assert len(run.summary.encode()) < 2**20
    assert "The full plan is this run's artifact." in run.summary
    artifact = Path(run.outputs["overflow-file"]).read_text()
    assert artifact.count("<details><summary><code>") == 5000
    assert "hush" not in artifact


def test_the_artifact_of_a_stopped_apply_holds_no_secret(hub, monkeypatch):
    def server(secret):
        url = f"http://me:{secret}@localhost:1/mcp?key={secret}"
        return add(mcp("crm", url=url, config={"headers": {"Authorization": secret}}))

    hub.deploy(server("hush-before"))
    hub.push(server("hush-after"))
    monkeypatch.setattr("reconciler.github.runner.SUMMARY_BYTES", 500)
    run = hub.apply()
    artifact = Path(run.outputs["overflow-file"]).read_text()
    assert "config.headers.Authorization" in artifact
    assert "hush" not in artifact + run.summary + run.log


def test_one_huge_diff_leaves_room_for_the_others_and_is_not_posted_twice(hub):
    prompt = "".join(f"Rule {number}: ``` 注文を確認する\n" for number in range(3000))
    pull = hub.open(edit("desk", instructions=prompt), edit("greeter", instructions="Be warm."))
    hub.plan(pull)
    run = hub.plan(pull)
    (body,) = hub.comments(pull, "plan")
    assert len(body.encode()) < 65_000
    assert "Be warm" in Rendered(body).code
    assert "lines left out for size" in body
    assert "Rule 2999" in run.summary
    assert "overflow-file" not in run.outputs
    assert hub.github.writes == ["issues/create-comment"]


@pytest.mark.parametrize(
    ("lines", "place"), [(1001, "comment"), (20_000, "summary"), (200_000, "artifact")]
)
def test_the_end_of_a_long_file_can_be_read_where_the_comment_says(hub, lines, place):
    files = {"main.py": code("long"), "notes.txt": "a\n" * lines + "The last line\n"}
    pull = hub.open(*(write(f"project/functions/long/{name}", t) for name, t in files.items()))
    run = hub.plan(pull)
    comment = hub.comment(pull)
    artifact = Path(run.outputs["overflow-file"]).read_text() if place == "artifact" else ""
    assert "The last line" in {"comment": comment, "summary": run.summary}.get(place, artifact)
    assert ("The full plan is in" in comment) == (place != "comment")


def test_the_summary_has_every_new_file(hub):
    def add_files(repo):
        repo.write("project/functions/many/main.py", code("many"))
        for number in range(510):
            repo.write(f"project/functions/many/part_{number}.txt", f"Text {number} of many\n")

    assert hub.plan(hub.open(add_files)).summary.count(" of many") == 510


def test_a_file_that_cannot_be_printed_is_named_unfolded_with_where_to_read_it(hub):
    pull = hub.reviewed(write("project/functions/look.py", code("look") + "# More\n" * 80_000))
    unfolded = hub.comment(pull).partition("<details>")[0]
    assert "**Not printed here, so read in Git:** `look.py` of `function.look`" in unfolded


def test_a_list_that_is_cut_names_the_place_that_has_all_of_it(hub):
    many = [agent(f"{'long_' * 20}{number}", skills=["orders"]) for number in range(700)]
    hub.push(lambda repo: repo.define(*many, file="project/many.yaml"))
    hub.repo.apply()
    comment = hub.comment(hub.reviewed(edit("orders", description="All about orders.")))
    assert "The full plan is in" in comment


def test_more_deletions_than_can_be_named_are_still_counted_first(hub):
    many = [agent(f"{'long_' * 20}{number}") for number in range(700)]
    hub.push(lambda repo: repo.define(*many, file="project/many.yaml"))
    hub.repo.apply()
    (body,) = hub.comments(hub.reviewed(remove("many.yaml")), "plan")
    assert len(body.encode()) < 65_000
    assert "Deletes 700 resources:" in Rendered(body).prose[:500]


def test_a_gained_secret_is_named_however_many_agents_gain_a_tool(hub):
    many = [agent(f"a{number}", tools=["look"]) for number in range(400)]
    server = mcp("crm", config={"headers": {"Authorization": "${env:CRM_TOKEN}"}})
    last = [server, mcp_tool("ask", "crm"), agent("zed", tools=["ask"])]
    run = hub.plan(pull := hub.open(lambda r: r.define(*many, *last, file="project/many.yaml")))
    assert "agents gain a tool or secret:**\n> - `agent.zed` **gains** the s" in hub.comment(pull)
    assert "`agent.a99` **gain** `tool.look`" in run.summary


def test_more_errors_than_fit_are_counted(hub):
    documents = (f"kind: skill\nname: s{number}\ntools: 注文{number}\n" for number in range(1000))
    pull = hub.open(write("project/many.yaml", "---\n".join(documents)))
    assert hub.plan(pull).code == 1
    (body,) = hub.comments(pull, "plan")
    assert len(body.encode()) < 65_000
    assert "1,000 errors" in Rendered(body).prose
    assert "lines left out for size" in body
