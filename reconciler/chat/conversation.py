"""One conversation, passed from agent to agent. It lasts as long as the process."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol, TextIO

from google.genai import types

from reconciler.dev.calls import call_line
from reconciler.dev.difference import DifferenceWatch
from reconciler.model.errors import Diagnostic, WowbitsError, warning
from reconciler.model.kinds import Agent
from reconciler.model.release import AgentSource, Release
from reconciler.render.lines import visible
from reconciler.runtime.agents.approvals import ApprovalRequest, answer_with
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.dialogue import Dialogue
from reconciler.runtime.agents.host import Host
from reconciler.runtime.agents.report import CallReport
from reconciler.runtime.notices import code_of
from reconciler.runtime.router import Router
from reconciler.store.database import Database
from reconciler.store.location import Location
from reconciler.store.run_log import RunLog

HELP = "@help"
_HOW = "Begin a message with @NAME to pick an agent. Otherwise its words decide."
_DECISIONS = {"y": True, "yes": True, "n": False, "no": False}

Report = Callable[[Iterable[Diagnostic]], None]  # it may be called from any thread


@dataclass(frozen=True)
class Setup:
    """Whom a chat talks to: what is deployed, or the files."""

    open_source: Callable[[Report], AgentSource]
    hidden_database: Location | None = None
    runs: Database | None = None  # where each message is logged
    watch: DifferenceWatch | None = None
    is_dev: bool = False  # calls are shown, and the chat opens whatever is wrong with the agents


class Screen(Protocol):
    """Where a chat is shown. All text is plain: none of it is markup."""

    def notice(self, text: str) -> None: ...

    def begin_reply(self, agent: str) -> None: ...

    def extend_reply(self, text: str) -> None: ...

    def show_call(self, line: str) -> None: ...

    def ask(self, text: str) -> None:
        """Show a question, which the user's next line may answer."""


def is_goodbye(message: str) -> bool:
    return message.strip().lower() in ("exit", "quit")


class Chat:
    """With `can_ask=False`, a tool that needs approval does not run."""

    def __init__(self, host: Host, setup: Setup, report: Report, *, can_ask: bool = True) -> None:
        self._host = host
        self._setup = setup
        self._report = report
        self._source = setup.open_source(report)
        self._dialogue = Dialogue(host, can_ask=can_ask, user=os.environ.get("USER") or "user")
        self._previous_id: str | None = None  # of the agent that took the last message
        self.router = Router({})
        self.question: ApprovalRequest | None = None  # the call that the user was last asked about

    async def greet(self) -> None:
        """Read which agents there are, ahead of the first message. None of them is built yet."""
        try:
            await self._read_agents()
        except WowbitsError as error:
            if not self._setup.is_dev:
                raise
            self._report(error.diagnostics)

    async def _read_agents(self) -> Release:
        listing = await asyncio.to_thread(self._source.listing)
        self.router = Router.of(listing)
        if not self.router.routable:
            advice = "" if self._setup.is_dev else " `wowbits apply` deploys what the files define."
            where = "The project" if self._setup.is_dev else listing.origin
            raise WowbitsError(
                f"{where} has no agent to chat with: one whose status is ACTIVE and that has no "
                f"rules.{advice}",
                code="no-agents",
            )
        return listing

    async def send(self, message: str, screen: Screen, seen: ApprovalRequest | None = None) -> None:
        """Show the answer as it comes. After a `WowbitsError` the chat can go on.

        `seen` is the question that was on the screen when the message was typed. A yes or a no
        answers only that one.
        """
        if watch := self._setup.watch:
            watch.look()
        try:
            await self._answer(message, screen, seen)
        finally:
            if watch and (news := await asyncio.to_thread(watch.news)):
                self._report([warning("files-differ", news)])
        if self.question:
            screen.ask(_question(self.question))

    async def _answer(self, message: str, screen: Screen, seen: ApprovalRequest | None) -> None:
        listing = await self._read_agents()
        previous = listing.name_of(Agent, self._previous_id) if self._previous_id else None
        if self.router.wants_help(message):
            screen.notice(f"{self.router.listing()}\n{_HOW}")
            return
        content: str | types.Content
        decision = _DECISIONS.get(message.strip().lower())
        if decision is not None and self.question and previous:
            if seen != self.question:
                return
            agent, content = previous, answer_with({self.question.id: decision})
        else:
            agent, content = self.router.route(message, previous)
        blueprint = await self._blueprint(agent)
        self._previous_id, self.question = blueprint.id_of(blueprint.agent), None

        def show_call(call: CallReport) -> None:
            if self._setup.is_dev:
                screen.show_call(call_line(call))

        screen.begin_reply(agent)
        report = await self._dialogue.say(blueprint, content, screen.extend_reply, show_call)
        self.question = next(iter(report.waiting), None)

    async def _blueprint(self, agent: str) -> Blueprint:
        release = await asyncio.to_thread(self._source.named, agent)
        try:
            return Blueprint.of(release, agent)
        except WowbitsError as error:
            await self._host.refuse(release, agent, self._dialogue.user, self._dialogue.id, error)
            raise


@asynccontextmanager
async def opened_chat(
    setup: Setup, report: Report, output: TextIO | None = sys.__stderr__, *, can_ask: bool = True
) -> AsyncIterator[Chat]:
    """What functions print goes to `output`, which has to be a real file."""

    def warn(text: str) -> None:
        report([warning(code_of(text), text)])

    with ExitStack() as stack:
        log = stack.enter_context(RunLog(setup.runs, warn)) if setup.runs else None
        async with Host(warn, output, hidden_database=setup.hidden_database, run_log=log) as host:
            yield Chat(host, setup, report, can_ask=can_ask)


def _question(request: ApprovalRequest) -> str:
    """Characters that would hide or reorder the arguments are spelled out."""
    call = f"{request.tool} with {json.dumps(request.arguments, ensure_ascii=False)}"
    return f"Run {visible(call)}? [y/n]"
