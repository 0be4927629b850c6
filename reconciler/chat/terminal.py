"""The chat as plain lines, for a terminal or a script."""

import asyncio
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from reconciler.chat.conversation import HELP, Chat, is_goodbye
from reconciler.chat.text import harmless, using
from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.host import Host
from reconciler.store.database import Database

Say = Callable[[str], None]


class _Kept:
    """Holds the reply back, so that a script gets all of it or none."""

    def __init__(self, tell: Say) -> None:
        self._tell = tell
        self.text = ""

    def notice(self, text: str) -> None:
        self.text += harmless(text)

    def begin_reply(self, agent: str) -> None:
        self._tell(using(agent))

    extend_reply = notice


class _Streamed:
    def __init__(self) -> None:
        self._mid_line = False

    def notice(self, text: str) -> None:
        print(harmless(text), flush=True)

    def begin_reply(self, agent: str) -> None:
        self.notice(using(agent))

    def extend_reply(self, text: str) -> None:
        print(harmless(text), end="", flush=True)
        self._mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._mid_line:
            print(flush=True)
            self._mid_line = False


async def answer_once(database: Database, message: str, tell: Say, warn: Say) -> str:
    if not message.strip():
        raise WowbitsError("The message is empty.")
    screen = _Kept(tell)
    async with Host(database, warn) as host:
        chat = Chat(host)
        await chat.open()
        await chat.send(message, screen)
    return screen.text


def converse(database: Database, warn: Say, complain: Say) -> None:
    """Answer each line of standard input. The event loop rests while one is being typed."""
    screen = _Streamed()

    def aside(say: Say, text: str) -> None:
        screen.end_line()
        say(text)

    with asyncio.Runner() as loop:
        host = Host(database, lambda text: aside(warn, text))
        chat = Chat(host)
        try:
            loop.run(chat.open())
            for message in _messages():
                try:
                    loop.run(chat.send(message, screen))
                except WowbitsError as error:
                    aside(complain, str(error))
                except KeyboardInterrupt:
                    aside(screen.notice, "Stopped.")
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
