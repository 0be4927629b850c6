"""`wowbits chat` and `wowbits chat -m`, from an apply to the printed reply."""

import io
import signal
import subprocess
import threading

import pytest

from tests.chat.team import DOCS, GENERAL, REVIEW, TEAM, specialist
from tests.runtime.remote import PATIENCE, call, refuse, say
from tests.runtime.servers import deploy
from tests.support.documents import SEQUENTIAL, mcp, mcp_tool, skill, tool


def chat(workspace, *lines):
    return workspace.ok("chat", stdin=io.StringIO("\n".join(lines)))


@pytest.mark.parametrize(
    ("typed", "agent", "sent"),
    [
        pytest.param("@review Look at cart.py", "review", "Look at cart.py", id="explicit"),
        pytest.param("Review the login", "review", "Review the login", id="keyword"),
        pytest.param("@docs Explain the cart", "docs", "Explain the cart", id="second agent"),
        pytest.param("Which files are here?", "general", "Which files are here?", id="default"),
    ],
)
def test_a_message_reaches_its_agent(team, model, typed, agent, sent):
    assert chat(team, typed) == (0, f"[using @{agent}]\nThis is {agent}.\n", "")
    (request,) = model.requests
    assert (request.system, request.dialogue) == (f"<{agent}>", [("user", sent)])


def test_a_new_agent_takes_only_yaml_and_joins_a_chat_in_progress(team, model):
    def add_the_agent():
        team.write(
            "refactor.yaml",
            """
            kind: agent
            name: refactor
            description: Tidies code.
            instructions: <refactor>
            routing: {keywords: [simplify, clean up]}
            """,
        )
        team.spawn("apply", "--auto-approve").communicate()

    model.script("<general>", say("Hello.", add_the_agent))
    model.script("<refactor>", "Tidied.")

    out = chat(team, "Hi", "@refactor the queries", "Clean up the models", "@help").out

    assert out.count("[using @refactor]\nTidied.\n") == 2
    assert "@refactor  Tidies code.\n      keywords: clean up, simplify\n" in out


def test_whoever_answers_has_the_conversation_and_is_told_of_anothers_calls(team, model):
    deploy(team, tool("lint"), REVIEW | {"tools": ["lint"]}, DOCS, functions=["lint"])
    model.script("<review>", say("Looking.") + call("lint", query="cart"), "Two bugs.")

    out = chat(team, "@review cart.py", "@docs Write that up", "And shorter").out

    assert out.startswith("[using @review]\nLooking.\n\nTwo bugs.\n[using @docs]\n")
    first, (_, calls), *rest = model.asked("<docs>")[1].dialogue
    assert 'review called lint with {"query": "cart"}' in calls
    assert [first, *rest] == [
        ("user", "cart.py"),
        ("assistant", "Looking."),
        ("assistant", "Two bugs."),
        ("user", "Write that up"),
        ("assistant", "This is docs."),
        ("user", "And shorter"),
    ]


def test_only_the_last_step_of_a_pipeline_is_shown(team, model):
    steps = skill("draft", instructions="<docs>"), skill("polish", instructions="<review>")
    deploy(team, *steps, GENERAL | {"skills": ["draft", "polish"], "config": SEQUENTIAL})
    assert chat(team, "Go").out == "[using @general]\nThis is review.\n"


def test_bytes_that_are_not_text_do_not_end_the_chat(team, model):
    team.ok("chat", stdin=io.TextIOWrapper(io.BytesIO(b"caf\xe9\nHello\n"), "utf-8"))
    assert [request.message for request in model.requests] == ["caf\ufffd", "Hello"]


@pytest.mark.parametrize("typed", ["@help", " @Help? "])
def test_help_lists_agents_and_keywords(team, model, typed):
    assert chat(team, "", typed, "exit", "never read").out == (
        "  @docs\n"
        "      keywords: document, readme\n"
        "  @general (default)  Takes the rest.\n"
        "  @review  Reads [b]code[/b].\n"
        "      keywords: find bugs, review\n"
        "Begin a message with @NAME to pick an agent. Otherwise its words decide.\n"
    )
    assert model.requests == []


def test_no_error_ends_the_chat_and_a_broken_agent_matters_only_when_used(team, model):
    server = mcp("graph", url="${env:GRAPH_URL}"), mcp_tool("query", "graph")
    broken = specialist("broken", "graph", tools=["query"])
    deploy(team, *TEAM, *server, broken, specialist("away", "away", status="MAINTENANCE"))
    model.script("<review>", refuse(401, "Wrong key."))

    result = chat(team, "@review it", "@broken hi", "@away hi", "@dosc hi", "Still there?")

    causes = ["Wrong key.", "variable GRAPH_URL", "status is MAINTENANCE", 'mean "@docs"?']
    codes = ["model-failed", "unset-variable", "agent-not-active", "unknown-agent"]
    for error, cause, code in zip(result.err.splitlines(), causes, codes, strict=True):
        assert cause in error and error.endswith(f" [{code}]")
    assert result.out.endswith("[using @general]\nThis is general.\n")


def test_a_reply_cannot_steer_the_terminal(team, model):
    model.script("<general>", say("[red]a\x1b", "[2Jb\r\n\tc\x07"))
    assert chat(team, "Hi").out == "[using @general]\n[red]a\\x1b[2Jb\n\tc\\x07\n"


def test_one_message_prints_the_reply_alone(team):
    assert team.ok("chat", "-m", "@docs Hi") == (0, "This is docs.\n", "[using @docs]\n")


def test_one_message_that_fails_prints_no_part_of_a_reply(team, model):
    model.script("<general>", say("Let me see.") + call("anything"), refuse(401, "Wrong key."))
    result = team.run("chat", "-m", "Hi")
    assert (result.code, result.out) == (1, "")
    assert "Wrong key." in result.err


def test_each_reason_not_to_chat_is_named(sqlite_workspace):
    workspace = sqlite_workspace
    assert "[no-agents]" in workspace.fails("chat")
    deploy(workspace, REVIEW, DOCS)
    assert "one of: @docs, @review" in workspace.fails("chat", "-m", "Hello")
    assert "[empty-message]" in workspace.fails("chat", "-m", " ")
    assert "[no-terminal]" in workspace.fails("chat", "--tui")
    assert "[usage]" in workspace.fails("chat", "--tui", "-m", "Hello")


def test_a_reply_streams_and_ctrl_c_stops_only_that_reply(team, model):
    finished = threading.Event()
    model.script("<review>", say("So far\n", lambda: finished.wait(PATIENCE), "never shown"))
    with team.spawn(
        "chat",
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        print("@review it", file=process.stdin, flush=True)
        assert [process.stdout.readline() for _ in range(2)] == ["[using @review]\n", "So far\n"]
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "Stopped.\n"
        rest = process.communicate("Hello\n")
    finished.set()
    assert (process.returncode, *rest) == (0, "[using @general]\nThis is general.\n", "")
