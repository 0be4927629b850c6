"""`wowbits chat --tui`, driven by Textual's pilot."""

import threading

import pytest
from textual import events
from textual.widgets import Input, OptionList, Static

from reconciler.chat.conversation import Setup, opened_chat
from reconciler.chat.tui import ChatApp
from reconciler.store.agent_reader import AgentReader
from reconciler.store.database import Database
from reconciler.store.location import locate
from tests.chat.team import REVIEW
from tests.functions.support import eventually
from tests.runtime.refunds import Ledger
from tests.runtime.remote import PATIENCE, call, refuse, say
from tests.runtime.servers import deploy
from tests.support.documents import tool

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press
        self.prompt, self.agents = self.app.query_one(Input), self.app.query_one(OptionList)

    @property
    def transcript(self):
        return [str(line.render()) for line in self.app.query("#transcript Static").results(Static)]

    async def send(self, message):
        self.app.post_message(events.Paste(message))
        await eventually(lambda: self.prompt.value)
        await self.press("enter")

    async def sees(self, text):
        await eventually(lambda: any(text in line for line in self.transcript))


@pytest.fixture
async def user(team):
    with Database(locate(team.url, None)) as database:
        async with opened_chat(Setup(lambda _: AgentReader(database)), pytest.fail) as chat:
            await chat.greet()
            async with ChatApp(chat).run_test() as pilot:
                yield User(pilot)


@pytest.fixture
def go_on(team, model):
    """`review` stops in mid-reply until this is set."""
    event = threading.Event()
    model.script("<review>", say("First, ", lambda: event.wait(PATIENCE), "second."))
    yield event
    event.set()


async def test_a_routed_reply_is_shown_as_plain_text(user, model):
    model.script("<review>", "[bold]Two[/] bugs\x1b[2J")

    await user.send("Find bugs in [i]this")
    await user.sees("Two")

    expected = ["You: Find bugs in [i]this", "[using @review]", "[bold]Two[/] bugs\\x1b[2J"]
    assert user.transcript == expected
    assert user.agents.highlighted_option.id == "review"


async def test_the_panel_lists_agents_and_a_click_mentions_one(user):
    assert [str(option.prompt) for option in user.agents.options] == [
        "@docs\ndocument, readme\n",
        "@general (default)\nTakes the rest.\n",
        "@review\nReads [b]code[/b].\nfind bugs, review\n",
    ]
    await user.press("h", "i")
    await user.pilot.click("#agents", offset=(3, 1))
    assert user.prompt.value == "@docs hi"


async def test_tab_completes_a_mention_even_in_a_burst_of_keys(user):
    for key, character in (("at", "@"), ("R", "R"), ("tab", "\t"), ("x", "x")):
        user.app.post_message(events.Key(key, character))
    await user.press("tab")
    assert user.prompt.value == "@review x"


async def test_typing_works_while_a_reply_streams_and_the_next_message_waits(user, model, go_on):
    await user.send("@review it")
    await user.sees("First, ")

    await user.press("h", "i")
    assert user.prompt.value == "hi"
    await user.press("enter")
    assert len(model.requests) == 1

    go_on.set()
    await user.sees("This is general.")
    assert user.transcript[2:4] == ["First, second.", "You: hi"]
    assert model.requests[1].dialogue[1] == ("assistant", "First, second.")


async def test_escape_stops_a_reply_and_the_chat_goes_on(user, go_on):
    await user.send("@review it")
    await user.sees("First, ")

    await user.press("escape")
    await user.sees("Stopped.")
    await user.send("Hello")
    await user.sees("This is general.")

    assert user.transcript[2:4] == ["First, ", "Stopped."]


async def test_errors_and_help_appear_in_the_transcript(user, model):
    model.script("<review>", refuse(401, "Wrong key."))

    for message in ("@review it", "@dosc it", "@help"):
        await user.send(message)
    await user.sees("keywords: document, readme")

    failed, unknown = [line for line in user.transcript if line.startswith("Error: ")]
    assert failed.endswith("Wrong key.") and unknown.endswith('Did you mean "@docs"?')


async def test_pasted_lines_are_one_message(user, model):
    await user.send("@docs one\n  two")
    await user.sees("This is docs.")
    assert model.requests[0].message == "one\n  two"


async def test_exit_leaves_even_in_mid_reply(user, go_on):
    await user.send("@review it")
    await user.sees("First, ")
    await user.send("exit")
    assert user.app.return_code == 0


async def test_a_call_runs_on_a_yes_that_was_typed_after_the_question(user, team, model, tmp_path):
    ledger = Ledger(team, tmp_path)
    deploy(team, tool("refund", require_confirmation=True), REVIEW | {"tools": ["refund"]})
    go_on = threading.Event()
    slowly = say("First, ", lambda: go_on.wait(PATIENCE)) + call("refund", order="7")
    model.script("<review>", slowly, "Refunded.")
    question = 'Run refund with {"order": "7"}? [y/n]'

    await user.send("@review it")
    await user.sees("First, ")
    await user.send("yes")
    go_on.set()
    await eventually(lambda: user.transcript.count(question) == 2)
    assert ledger.orders == []
    await user.send("yes")
    await user.sees("Refunded.")

    assert ledger.orders == ["7"]
