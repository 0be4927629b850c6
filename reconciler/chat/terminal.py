"""The chat as plain lines, for a terminal or a script."""

import asyncio
import io
import sys
import termios
from collections.abc import Callable, Iterable, Iterator
from contextlib import AsyncExitStack, suppress

from reconciler.chat.conversation import HELP, Report, Setup, is_goodbye, opened_chat
from reconciler.chat.text import escaped, using_line
from reconciler.model.errors import Diagnostic, WowbitsError

Say = Callable[[str], None]


class _BufferedScreen:
    """Holds the reply back, so that a script gets all of it or none."""

    def __init__(self, tell: Say) -> None:
        self._tell = tell
        self.text = ""

    def notice(self, text: str) -> None:
        self.text += escaped(text)

    def begin_reply(self, agent: str) -> None:
        self._tell(using_line(agent))

    def show_call(self, line: str) -> None:
        self._tell(line)

    extend_reply = ask = notice


class _StreamingScreen:
    def __init__(self) -> None:
        self._mid_line = False

    def notice(self, text: str) -> None:
        print(escaped(text), flush=True)

    def begin_reply(self, agent: str) -> None:
        self.notice(using_line(agent))

    def extend_reply(self, text: str) -> None:
        print(escaped(text), end="", flush=True)
        self._mid_line = not text.endswith("\n")

    def show_call(self, line: str) -> None:
        self.end_line()
        self.notice(line)

    def ask(self, text: str) -> None:
        self.end_line()
        if sys.stdin.isatty():  # a "y" that was typed ahead must not approve what nobody has seen
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        self.notice(text)

    def end_line(self) -> None:
        if self._mid_line:
            print(flush=True)
            self._mid_line = False


async def answer_once(setup: Setup, message: str, tell: Say, report: Report) -> str:
    if not message.strip():
        raise WowbitsError("The message is empty.", code="empty-message")
    screen = _BufferedScreen(tell)
    async with opened_chat(setup, report, can_ask=False) as chat:
        await chat.send(message, screen)
    return screen.text


def converse(setup: Setup, report: Report) -> None:
    """Answer each line of standard input. The event loop is paused while a line is being typed."""
    screen, stack = _StreamingScreen(), AsyncExitStack()

    def report_on_new_line(diagnostics: Iterable[Diagnostic]) -> None:
        screen.end_line()
        report(diagnostics)

    with asyncio.Runner() as loop:
        try:
            chat = loop.run(stack.enter_async_context(opened_chat(setup, report_on_new_line)))
            loop.run(chat.greet())
            for message in _messages():
                try:
                    loop.run(chat.send(message, screen, chat.question))
                except WowbitsError as error:
                    report_on_new_line(error.diagnostics)
                except KeyboardInterrupt:
                    screen.end_line()
                    screen.notice("Stopped.")
                screen.end_line()
        finally:
            loop.run(stack.aclose())


def _messages() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    prompt = ""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and history)
        print(f"{HELP} lists the agents. Ctrl-C stops a reply; exit or Ctrl-D leaves.")
        prompt = "You: "
    try:
        while not is_goodbye(message := input(prompt)):
            if message.strip():
                yield message
    except (EOFError, KeyboardInterrupt):
        print(end="\n" if prompt else "")
