"""The chat as a full-screen application."""

import asyncio
import sys
import tempfile
from collections.abc import Callable, Iterable
from typing import ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Footer, Input, OptionList, Static
from textual.widgets.option_list import Option

from reconciler.chat.conversation import HELP, Chat, Setup, is_goodbye, opened_chat
from reconciler.chat.message_input import Mentions, MessageInput
from reconciler.chat.text import escaped, using_line
from reconciler.model.errors import Diagnostic, WowbitsError
from reconciler.model.kinds import Agent
from reconciler.model.secrets import mask_text
from reconciler.runtime.agents.approvals import ApprovalRequest
from reconciler.runtime.router import summary

_STYLE = """
#transcript { width: 1fr; padding: 0 1; }
#agents { width: 32; max-width: 35%; height: 1fr; max-height: 100%; border: round $primary; }
.you { margin-top: 1; text-style: bold; }
.using { color: $text-accent; }
.notice { color: $text-muted; }
.question { color: $text-warning; text-style: bold; }
.warning { color: $text-warning; }
.error { color: $text-error; }
"""


class Reported(Message):
    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        super().__init__()
        self.diagnostics = tuple(diagnostics)


class ChatApp(App[None]):
    CSS = _STYLE
    AUTO_FOCUS = "Input"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop the reply"),
        Binding("pageup", "page(-1)", "Scroll", key_display="PgUp/PgDn", priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("ctrl+q", "quit", "Quit"),
    ]

    def __init__(self, chat: Chat, early: Iterable[Reported] = ()) -> None:
        super().__init__()
        self._early = early
        self._chat = chat
        self._transcript = VerticalScroll(id="transcript", can_focus=False)
        self._agents = OptionList(id="agents")
        self._input = MessageInput(
            placeholder=f"A message, @name and a message, or {HELP}",
            suggester=Mentions(self._completion),
            select_on_focus=False,
        )
        self._one_at_a_time = asyncio.Lock()  # a message sent during a reply waits its turn
        self._reply: Static | None = None
        self._reply_text = ""

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self._transcript
            yield self._agents
        yield self._input
        yield Footer()

    def on_mount(self) -> None:
        self._agents.border_title = "Agents"
        self._agents.can_focus = False
        self._list_agents()
        for reported in self._early:
            self._show_reported(reported)

    def notice(self, text: str) -> None:
        self._add(text, "notice")

    def begin_reply(self, agent: str) -> None:
        self._add(using_line(agent), "using")
        self._await_reply()
        self._list_agents(current=agent)

    def _await_reply(self) -> None:
        self._reply, self._reply_text = self._add("\N{HORIZONTAL ELLIPSIS}", "reply"), ""

    def extend_reply(self, text: str) -> None:
        assert self._reply
        self._reply_text += escaped(text)
        self._reply.update(self._reply_text)

    def show_call(self, line: str) -> None:
        """The reply goes on below the call."""
        assert self._reply
        if not self._reply_text:
            self._reply.remove()
        self.notice(line)
        self._await_reply()

    def ask(self, text: str) -> None:
        self._add(text, "question")

    def action_complete(self) -> None:
        if completed := self._completion(self._input.value):
            self._type(completed)

    def action_stop(self) -> None:
        self.workers.cancel_all()

    def action_page(self, direction: int) -> None:
        (self._transcript.scroll_page_down if direction > 0 else self._transcript.scroll_page_up)()

    @on(Reported)
    def _show_reported(self, reported: Reported) -> None:
        self._show_problems(reported.diagnostics)

    def _show_problems(self, diagnostics: Iterable[Diagnostic]) -> None:
        for found in diagnostics:
            place = f"{found.place}: " if found.place else ""
            text = f"{found.severity.capitalize()}: {place}{mask_text(found.message)}"
            self._add(text, found.severity)

    @on(OptionList.OptionSelected)
    def _pick_agent(self, picked: OptionList.OptionSelected) -> None:
        draft = self._input.value
        self._type(f"@{picked.option_id} {draft.partition(' ')[2] if draft[:1] == '@' else draft}")

    @on(Input.Submitted)
    def _submit(self, submitted: Input.Submitted) -> None:
        message = submitted.value.replace(MessageInput.LINE_BREAK, "\n")
        self._input.clear()
        if is_goodbye(message):
            self.exit()
        elif message.strip():
            self.run_worker(self._send(message, self._chat.question))

    async def _send(self, message: str, seen: ApprovalRequest | None) -> None:
        try:
            async with self._one_at_a_time:
                self._add(f"You: {message}", "you")
                self._transcript.anchor()
                await self._answer(message, seen)
        except asyncio.CancelledError:
            if self._transcript.is_attached and self.is_running:
                self.notice("Stopped.")
            raise

    async def _answer(self, message: str, seen: ApprovalRequest | None) -> None:
        try:
            await self._chat.send(message, self, seen)
        except WowbitsError as error:
            self._show_problems(error.diagnostics)
        finally:
            if self._reply and not self._reply_text:
                self._reply.display = False

    def _add(self, text: str, kind: str) -> Static:
        line = Static(escaped(text), markup=False, classes=kind)
        self._transcript.mount(line)
        return line

    def _type(self, text: str) -> None:
        self._input.value = text
        self._input.cursor_position = len(text)

    def _completion(self, typed: str) -> str | None:
        mentions = [*(f"@{name} " for name in self._chat.router.routable), HELP]
        fitting = (m for m in mentions if typed and m.casefold().startswith(typed.casefold()))
        return next(fitting, None)

    def _list_agents(self, current: str | None = None) -> None:
        agents = self._chat.router.routable
        self._agents.set_options(Option(_card(n, spec), id=n) for n, spec in agents.items())
        self._agents.highlighted = self._agents.get_option_index(current) if current else None


def _card(name: str, agent: Agent) -> Content:
    default = " (default)" if agent.routing.default else ""
    details = filter(None, (summary(agent), ", ".join(agent.routing.keywords)))
    below = "".join(f"\n{detail}" for detail in details)
    return Content.assemble((escaped(f"@{name}"), "bold"), default, (escaped(below), "dim"), "\n")


async def run_tui(setup: Setup) -> None:
    def report(diagnostics: Iterable[Diagnostic]) -> None:
        show(Reported(diagnostics))

    early: list[Reported] = []  # what is reported before there is a screen
    show: Callable[[Reported], object] = early.append
    # What functions print would garble the screen, so it is shown after the chat ends.
    with tempfile.TemporaryFile("a+", errors="replace") as output:
        async with opened_chat(setup, report, output) as chat:
            await chat.greet()
            app = ChatApp(chat, early)
            show = app.post_message
            await app.run_async()
        output.seek(0)
        sys.stderr.writelines(map(escaped, output))
