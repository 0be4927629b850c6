"""One conversation, passed from agent to agent. It lasts as long as the process."""

import asyncio
import json
from typing import Protocol

from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.model.release import ReadRelease
from reconciler.runtime.agents.approvals import ApprovalRequest, answer_with
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.dialogue import Dialogue
from reconciler.runtime.agents.host import Host
from reconciler.runtime.router import Router

HELP = "@help"
_HOW = "Begin a message with @NAME to pick an agent. Otherwise its words decide."
_DECISIONS = {"y": True, "yes": True, "n": False, "no": False}


class Screen(Protocol):
    """Where a chat is shown. All text is plain: none of it is markup."""

    def notice(self, text: str) -> None: ...

    def begin_reply(self, agent: str) -> None: ...

    def extend_reply(self, text: str) -> None: ...

    def ask(self, text: str) -> None:
        """Show a question, which the user's next line may answer."""


def is_goodbye(message: str) -> bool:
    return message.strip().lower() in ("exit", "quit")


class Chat:
    """With `can_ask=False`, a tool that needs approval does not run."""

    def __init__(self, host: Host, read_release: ReadRelease, *, can_ask: bool = True) -> None:
        self._read_release = read_release
        self._dialogue = Dialogue(host, can_ask=can_ask)
        self._previous: str | None = None
        self.router = Router({})
        self.question: ApprovalRequest | None = None  # the call that the user was last asked about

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

    async def send(self, message: str, screen: Screen, seen: ApprovalRequest | None = None) -> None:
        """Show the answer as it comes. After a `WowbitsError` the chat can go on.

        `seen` is the question that was on the screen when the message was typed. A yes or a no
        answers only that one.
        """
        release = await asyncio.to_thread(self._read_release)
        self.router = Router.of(release)
        if self.router.wants_help(message):
            screen.notice(f"{self.router.listing()}\n{_HOW}")
            return
        content: str | types.Content
        decision = _DECISIONS.get(message.strip().lower())
        if decision is not None and self.question and self._previous:
            if seen != self.question:
                screen.ask(_question(self.question))
                return
            agent, content = self._previous, answer_with({self.question.id: decision})
        else:
            agent, content = self.router.route(message, self._previous)
        blueprint = Blueprint.of(release, agent)
        self._previous, self.question = agent, None
        screen.begin_reply(agent)
        report = await self._dialogue.say(blueprint, content, screen.extend_reply)
        if report.waiting:
            self.question = report.waiting[0]
            screen.ask(_question(self.question))


def _question(request: ApprovalRequest) -> str:
    """Characters that would hide or reorder the arguments are spelled out."""
    call = f"{request.tool} with {json.dumps(request.arguments, ensure_ascii=False)}"
    return f"Run {''.join(c if c.isprintable() else ascii(c)[1:-1] for c in call)}? [y/n]"
