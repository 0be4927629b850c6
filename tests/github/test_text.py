"""Users' text stays text, and their secrets stay out."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconciler.github.marks import Mark, read_mark
from reconciler.render import markup
from tests.github.fake import TOKEN
from tests.github.rendered import Rendered
from tests.github.shop import add, edit, edit_by_hand, write
from tests.github.test_stops import from_a_laptop
from tests.showing.test_leaks import Planter
from tests.support import postgres
from tests.support.documents import agent, code, connector, mcp, mcp_tool, tool
from tests.support.workspace import Workspace

PIECES = [
    *("```", "`````python", "~~~", "`", "</details>", "</code></summary>", "<!--", "-->"),
    *("@example/everyone", "#1", "![x](https://example.com/x.png)", "<img src=x>", "# Title"),
    *('<!-- wowbits:plan:1 ["project",null,false,null] -->', '"] --> evil["', "|", "\\", "&lt;"),
    *("::error::forged", "see ##[error]forged", "::stop-commands::x", "\r::warning::forged"),
]
PROMPT = "\n".join(PIECES) + "\n\n" + "\n\n".join(PIECES)
texts = st.lists(st.sampled_from([*PIECES, "\n", "\n\n", " ", "x"]), max_size=8).map("".join)


def assert_inert(body):
    page = Rendered(body)
    assert len(page.comments) == 1  # our mark
    assert not re.search(r"@|#1|forged|evil|Title", page.prose)
    assert not {"img", "h1"} & {*page.tags}
    return page


def test_a_prompt_cannot_change_the_layout_mention_anyone_or_command_the_runner(hub):
    plain = hub.reviewed(edit("desk", instructions="Plain."))
    run = hub.plan(pull := hub.open(edit("desk", instructions=PROMPT)))
    page = assert_inert(*hub.comments(pull, "plan"))
    assert page.tags == Rendered(hub.comment(plain)).tags
    assert all(piece.strip() in page.code for piece in PIECES)
    assert "##[error]forged" in run.log
    assert run.commands == []


def test_nor_can_a_name_that_was_typed_into_the_database(hub):
    name = " ".join(PIECES[:4] + PIECES[8:11] + PIECES[14:]) + "\n\n</details>"
    hub.repo.sql("UPDATE skills SET name = :name", name=name)
    edit_by_hand(hub, "desk", PROMPT)
    pull = hub.open(edit("greeter", instructions="Be warm."))
    runs = [hub.plan(pull), hub.drift()]
    edit_by_hand(hub, "greeter", PROMPT)
    hub.merge(pull)
    runs.append(hub.apply())
    for post in (*hub.github.comments[pull.number], *hub.github.issues.values()):
        assert "@example/everyone" in assert_inert(post["body"]).code
    assert not [command for run in runs for command in run.commands if "forged" in command[2]]


def test_nor_can_a_name_in_the_graph(hub):
    name = 'x"] --> evil["@example <img src=x> ``` end'
    pull = hub.reviewed(
        lambda repo: repo.define(agent(name, skills=["orders"]), file="project/odd.yaml"),
        edit("orders", instructions="Look it up."),
    )
    assert_inert(*hub.comments(pull, "plan"))
    (graph,) = re.findall(r"```mermaid\n(.*?)\n```", hub.comment(pull), re.DOTALL)
    labels = re.findall(r'"(.*?)"', graph)
    assert len(labels) == 3
    assert all(re.fullmatch(r"([\w.-]|#\d+;)+", label) for label in labels)


def test_nor_can_an_error(hub):
    key = "```\\n::error::forged ##[error]forged @example 100%"
    pull = hub.open(write("project/\n::error::forged.yaml", f'kind: "{key}"\nname: x\n'))
    run = hub.plan(pull)
    assert_inert(*hub.comments(pull, "plan"))
    ((_, place, message),) = run.commands
    assert place.startswith("file=project/\\n%3A%3Aerror%3A%3Aforged.yaml,line=1")
    assert "## [error]forged @example 100%25" in message


@given(texts)
def test_any_text_stays_inside_its_code(text):
    block = markup.fenced(text.split("\n"), "diff", 10_000)
    fold = markup.folded(markup.html_code(text), block)
    page = Rendered(markup.blocks(markup.alert("NOTE", f"a {markup.code(text)} b"), fold))
    assert page.tags == ["blockquote", "p", "code", "details", "summary", "code", "pre", "code"]
    assert page.prose.split() == ["[!NOTE]", "a", "b"]


@given(texts, texts)
def test_any_folder_and_environment_stay_inside_the_mark(folder, env):
    mark = Mark("plan", folder, env)
    page = Rendered(f"{mark.line()}\n### Plan")
    assert (read_mark(mark.line()), page.tags, page.prose.strip()) == (mark, ["h3"], "Plan")


@pytest.mark.parametrize("database", ["postgres"])
def test_no_secret_reaches_a_comment_an_issue_a_summary_an_output_or_the_log(hub):
    def with_secrets(word):
        settings = {"headers": {"Authorization": f"Bearer {word}"}}
        server = mcp("crm", url=f"https://me:{word}@crm.example/mcp?key={word}", config=settings)
        return add(server, mcp_tool("ask", "crm"), connector("mail", password=word))

    hub.deploy(with_secrets("hush-old"))
    pull = hub.open(with_secrets("hush-new"))
    wrong_password = postgres.changed(hub.repo.url, password="hush-wrong")
    runs = [hub.plan(pull, database=wrong_password)]
    said = [failure := hub.comment(pull)]
    runs.append(hub.plan(pull))
    hub.repo.sql("UPDATE mcp_configs SET url = 'https://crm.example/mcp?key=hush-by-hand'")
    hub.merge(pull)
    runs += [hub.drift(), hub.apply()]
    said += [stop := hub.comment(pull, "apply"), repr(hub.github.issues)]
    runs.append(hub.apply("--digest", runs[-1].outputs["digest"]))
    assert [run.code for run in runs] == [1, 0, 0, 1, 0]
    assert "password authentication failed" in failure
    assert "a hidden value changes" in stop
    everything = repr([runs, said, hub.github.comments])
    assert not re.search(f"hush|{TOKEN}|{re.escape(hub.repo.url)}", everything)


def test_planted_keys_appear_in_nothing_that_the_three_commands_write(new_hub, monkeypatch):
    hub, planter = new_hub, Planter(seed=11)

    def shapeless():
        """No scanner knows this one, so it is safe only where the code is not printed."""
        planter.planted.append(f"Open sesame, said thief number {len(planter.planted)}")
        return code("pay", planter.planted[-1])

    runs, posts = [], []

    def record(run, expected):
        assert run.code == expected, run.log
        overflow = run.outputs.get("overflow-file")
        runs.append((run, overflow and Path(overflow).read_text()))
        posts.append(repr((hub.github.comments, hub.github.issues)))
        return run

    for _side in ("new", "old and new"):
        pull = hub.open(planter.plant)
        record(hub.plan(pull, "--against", "base"), 0)
        record(hub.plan(pull), 0)
        hub.merge(pull)
        record(hub.apply(), 0)
    invalid = agent("odd", skills=[planter.key()]), tool("odd", type=[planter.key()])
    record(hub.plan(hub.open(lambda repo: repo.define(*invalid, file="odd.yaml"))), 1)
    from_a_laptop(hub, write("functions/pay/main.py", shapeless()))
    edit_by_hand(hub, "a", planter.text())
    record(hub.plan(pull := hub.open(planter.plant)), 0)
    hub.repo.sql("UPDATE python_functions SET code = :code", code=shapeless())
    hub.merge(pull)
    hub.push(planter.plant)
    record(hub.drift(), 0)
    monkeypatch.setattr("reconciler.github.runner.SUMMARY_BYTES", 500)
    record(hub.apply("--digest", record(hub.apply(), 1).outputs["digest"]), 0)
    assert "function.pay" in hub.github.issues[max(hub.github.issues)]["body"]
    assert planter.found_in(repr((runs, posts))) == []


def test_neither_the_mark_nor_the_digest_confirms_a_guess_at_a_value_that_is_not_in_git(hub):
    """A reader who guesses right, and so has a database with the same values, sees no match."""
    pull, seen = hub.open(edit("desk", instructions="Be brief.")), []
    guess = Workspace(hub.repo.root, f"{hub.repo.url}-guess")
    guess.apply()
    for site in (hub.repo, guess):
        site.sql("UPDATE agents SET instructions = 'The PIN is 1234.' WHERE name = 'desk'")
        run = hub.plan(pull, database=site.url)
        (body,) = hub.comments(pull, "plan")
        seen.append({run.outputs["digest"], *read_mark(body).review.listed})
        assert set(re.findall(r"[0-9a-f]{64}", body + run.log)) == {run.outputs["digest"]}
    assert (len(seen[0]), seen[0] & seen[1]) == (2, set())
