"""The chat as plain lines, for a terminal or a script."""

import asyncio
import io
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import suppress

from reconciler.chat.conversation import HELP, Chat, is_goodbye
from reconciler.chat.text import escaped, using_line
from reconciler.model.errors import WowbitsError
from reconciler.model.release import ReadRelease
from reconciler.runtime.agents.host import Host
from reconciler.store.location import Location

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

    def ask(self, text: str) -> None:
        self.end_line()
        if sys.stdin.isatty():  # a "y" that was typed ahead must not approve what nobody has seen
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        self.notice(text)

    def end_line(self) -> None:
        if self._mid_line:
            print(flush=True)
            self._mid_line = False


async def answer_once(
    read_release: ReadRelease,
    message: str,
    tell: Say,
    warn: Say,
    *,
    hidden_database: Location | None = None,
) -> str:
    if not message.strip():
        raise WowbitsError("The message is empty.", code="empty-message")
    screen = _BufferedScreen(tell)
    async with Host(warn, hidden_database=hidden_database) as host:
        chat = Chat(host, read_release, can_ask=False)
        await chat.open()
        await chat.send(message, screen)
    return screen.text


def converse(
    read_release: ReadRelease,
    warn: Say,
    report: Callable[[WowbitsError], None],
    *,
    hidden_database: Location | None = None,
) -> None:
    """Answer each line of standard input. The event loop is paused while a line is being typed."""
    screen = _StreamingScreen()

    def on_new_line(say: Say, text: str) -> None:
        screen.end_line()
        say(text)

    with asyncio.Runner() as loop:
        host = Host(lambda text: on_new_line(warn, text), hidden_database=hidden_database)
        chat = Chat(host, read_release)
        try:
            loop.run(chat.open())
            for message in _messages():
                try:
                    loop.run(chat.send(message, screen, chat.question))
                except WowbitsError as error:
                    screen.end_line()
                    report(error)
                except KeyboardInterrupt:
                    on_new_line(screen.notice, "Stopped.")
                screen.end_line()
        finally:
            loop.run(host.aclose())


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
