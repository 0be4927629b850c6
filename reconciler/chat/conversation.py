"""One conversation, passed from agent to agent. It lasts as long as the process."""

import asyncio
from typing import Protocol

from reconciler.chat.router import Router
from reconciler.model.errors import WowbitsError
from reconciler.model.release import ReadRelease
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.dialogue import Dialogue
from reconciler.runtime.agents.host import Host

HELP = "@help"
_HOW = "Begin a message with @NAME to pick an agent. Otherwise its words decide."


class Screen(Protocol):
    """Where a chat is shown. All text is plain: none of it is markup."""

    def notice(self, text: str) -> None: ...

    def begin_reply(self, agent: str) -> None: ...

    def extend_reply(self, text: str) -> None: ...


def is_goodbye(message: str) -> bool:
    return message.strip().lower() in ("exit", "quit")


class Chat:
    def __init__(self, host: Host, read_release: ReadRelease) -> None:
        self._read_release = read_release
        self._dialogue = Dialogue(host)
        self._previous: str | None = None
        self.router = Router({})

    async def open(self) -> None:
        """Read which agents there are. No agent is built before its first message."""
        release = await asyncio.to_thread(self._read_release)
        self.router = Router.of(release)
        if not self.router.routable:
            raise WowbitsError(
                f"{release.origin} has no agent to chat with: one whose status is "
                "ACTIVE and that has no rules. `wowbits apply` deploys what the files define.",
                code="no-agents",
            )

    async def send(self, message: str, screen: Screen) -> None:
        """Show the answer as it comes. After a `WowbitsError` the chat can go on."""
        release = await asyncio.to_thread(self._read_release)
        self.router = Router.of(release)
        if self.router.wants_help(message):
            screen.notice(f"{self.router.listing()}\n{_HOW}")
            return
        route = self.router.route(message, self._previous)
        blueprint = Blueprint.of(release, route.agent)
        self._previous = route.agent
        screen.begin_reply(route.agent)
        await self._dialogue.say(blueprint, route.message, screen.extend_reply)
