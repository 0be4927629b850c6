"""Users' text stays text, and their secrets stay out."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconciler.github.marks import Mark, read_mark
from reconciler.render import markup
from tests.github.fake import TOKEN
from tests.github.rendered import Rendered
from tests.github.shop import add, edit, edit_by_hand, write
from tests.support import postgres
from tests.support.documents import agent, connector, mcp, mcp_tool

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
