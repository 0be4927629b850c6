"""What outlives a message: workers, MCP connections and the trace exporter.

Agents do not outlive it. Each message gets one that is made from its release, so there is no cache
to go stale, and an apply changes nothing in a turn that has begun.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sized
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cache, partial
from typing import Self, TextIO

from google.adk.sessions import BaseSessionService
from msgspec import to_builtins

from reconciler.model import runs
from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Tool
from reconciler.model.release import Release
from reconciler.runtime.agents.asking import ModelAsker
from reconciler.runtime.agents.blueprint import Blueprint, identifier
from reconciler.runtime.agents.calling import ToolCaller
from reconciler.runtime.agents.journal import Journal
from reconciler.runtime.agents.keys import check_key
from reconciler.runtime.agents.logged import as_logged
from reconciler.runtime.agents.message import Message
from reconciler.runtime.agents.model import Model
from reconciler.runtime.agents.report import RunReport
from reconciler.runtime.agents.run import LiveRun
from reconciler.runtime.agents.settings import ModelSettings, model_settings
from reconciler.runtime.agents.toolbox import Toolbox
from reconciler.runtime.agents.tools import CallResult, OfferedTool
from reconciler.runtime.agents.transcript import Transcript
from reconciler.runtime.agents.turn import Turn
from reconciler.runtime.apm import Apm, Trace
from reconciler.runtime.functions import FunctionRunner
from reconciler.runtime.idle import DEFAULT_IDLE_LIMITS, IdleLimits
from reconciler.runtime.notices import Notice
from reconciler.store.location import Location
from reconciler.store.run_log import RunLog

LAST_CALL_SECONDS = 5.0  # for the tools that are still running when the host closes

OpenTools = Callable[
    [Toolbox, Blueprint, Trace], AbstractAsyncContextManager[dict[Address, list[OfferedTool]]]
]
Observer = Callable[[runs.Run, RunReport], None]


class Host:
    """Runs the agents of any number of releases, on one event loop.

    Warnings go to `warn`, from any thread. What functions and MCP servers print goes to `output`.
    No function gets a variable that opens `hidden_database`. Each message to a deployed agent
    is written to `run_log`.
    """

    def __init__(
        self,
        warn: Callable[[str], None],
        output: TextIO | None = None,
        *,
        hidden_database: Location | None = None,
        idle_limits: IdleLimits = DEFAULT_IDLE_LIMITS,
        run_log: RunLog | None = None,
    ) -> None:
        output = output or sys.stderr
        self.warn = warn
        self.observers: list[Observer] = []  # each is told of every message, once it has ended
        self._run_log = run_log
        self._warn_once = cache(warn)
        self._settings: dict[str, ModelSettings] = {}
        self._runs: set[LiveRun] = set()
        self._calls: set[asyncio.Task[CallResult]] = set()
        self._apm = Apm(warn)
        functions = FunctionRunner(
            hidden_database=hidden_database, output=output, warn=warn, idle_limits=idle_limits
        )
        self._toolbox = Toolbox(functions, output, idle_limits, warn, self._warn_once)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(self._apm.close)
            stack.push_async_callback(self._toolbox.aclose)
            self.stop_runs()
            if tasks := [run.task for run in self._runs]:
                await asyncio.wait(tasks, timeout=LAST_CALL_SECONDS)
                for call in self._calls:
                    call.cancel()
                await asyncio.wait(tasks)

    def send(
        self,
        blueprint: Blueprint,
        message: Message,
        sessions: BaseSessionService,
        *,
        make_model: Callable[..., Model] = Model,
        open_tools: OpenTools = Toolbox.opened,
    ) -> LiveRun:
        """Begin to answer a message, in the conversation that `sessions` keeps for it.

        An eval passes its own `make_model` and `open_tools`, for recordings and mocks.
        """
        report, trace = RunReport(), Trace(blueprint.agent.name)
        open_turn = partial(self._turn, blueprint, message, trace, make_model, open_tools)
        where = blueprint.release, blueprint.agent, message.user, message.conversation
        ended = partial(self._ended, *where, report, trace)
        run = LiveRun(identifier(blueprint.agent.name), message, sessions, open_turn, report, ended)
        self._runs.add(run)
        run.task.add_done_callback(lambda _: self._runs.remove(run))
        return run

    async def refuse(
        self, release: Release, name: str, user: str, conversation: str, error: WowbitsError
    ) -> None:
        """Log and trace a message that could not be sent to this agent of the release."""
        report = RunReport(failure=error)
        await self._ended(release, Address("agent", name), user, conversation, report, Trace(name))

    @property
    def running(self) -> int:
        return len(self._runs)

    def check(self, blueprint: Blueprint) -> None:
        """Raises `WowbitsError` if the agent's models cannot be called as set. Starts nothing."""
        for settings in self._settings_of(blueprint).values():
            check_key(settings)

    def stop_runs(self) -> None:
        for run in self._runs:
            cause = "The server stopped before the answer was ready. The conversation can go on."
            run.stop(WowbitsError(cause, code="shutting-down"))

    async def prepare(self, blueprint: Blueprint) -> None:
        """Start what the agent needs, and raise whatever would stop a message. Calls no model."""
        settings = self._settings_of(blueprint)
        async with self._toolbox.opened(blueprint, Trace(blueprint.agent.name)) as offered:
            _check_tool_counts(blueprint, settings, offered)

    async def _ended(
        self,
        release: Release,
        agent: Address,
        user: str,
        conversation: str,
        report: RunReport,
        trace: Trace,
    ) -> None:
        run = as_logged(release, agent, user, conversation, report)
        trace.end_message(run, report.failure)
        trace.wanted |= report.failure is not None and _has_traced_tool(release, agent)
        self._apm.export(trace, run.revision)
        for observe in self.observers:
            observe(run, report)
        if self._run_log and release.is_deployed:
            await self._run_log.record(run)

    @asynccontextmanager
    async def _turn(
        self,
        blueprint: Blueprint,
        message: Message,
        trace: Trace,
        make_model: Callable[..., Model],
        open_tools: OpenTools,
        journal: Journal,
    ) -> AsyncIterator[Turn]:
        settings = self._settings_of(blueprint)

        @cache
        def model_of(node: Address) -> Model:
            tokens = journal.report.tokens
            return make_model(settings[node], trace, self.warn, self._warn_once, tokens)

        async with open_tools(self._toolbox, blueprint, trace) as offered:
            _check_tool_counts(blueprint, settings, offered)
            yield Turn(
                blueprint,
                journal,
                Transcript(journal.context.session.events, journal.context.invocation_id),
                offered,
                ModelAsker(blueprint, journal, model_of),
                ToolCaller(journal, message.can_ask, self._calls, self.warn),
                self.warn,
            )

    def _settings_of(self, blueprint: Blueprint) -> dict[Address, ModelSettings]:
        keys = {n: canonical([n, to_builtins(blueprint[n].config)]) for n in blueprint.llm_nodes}
        for node, key in keys.items():
            if key not in self._settings:
                self._settings[key] = model_settings(node, blueprint[node])
                for note in self._settings[key].notes:
                    self.warn(Notice("setting-not-sent", note))
        return {node: self._settings[key] for node, key in keys.items()}


def _has_traced_tool(release: Release, agent: Address) -> bool:
    used = (release.specs.get(address) for address in reachable([agent], uses(release.specs)))
    return any(isinstance(spec, Tool) and spec.apm for spec in used)


def _check_tool_counts(
    blueprint: Blueprint,
    settings: Mapping[Address, ModelSettings],
    offered: Mapping[Address, Sized],
) -> None:
    for node, tools in offered.items():
        settings[node].check_tool_count(len(tools) + len(blueprint.skills(node)))
