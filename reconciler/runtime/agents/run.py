"""One message on its way through an agent. `Host.send` makes it."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress

from google.adk.agents.invocation_context import InvocationContext
from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.events import Event
from google.adk.sessions import BaseSessionService

from reconciler.model.errors import WowbitsError
from reconciler.model.event_marks import ASKS
from reconciler.runtime.agents.adk_private import ConcurrentRunner, CustomAgent, DebugSpans
from reconciler.runtime.agents.approvals import Approvals, NotWaiting, request_for, requests_in
from reconciler.runtime.agents.journal import Journal
from reconciler.runtime.agents.message import Message
from reconciler.runtime.agents.report import RunReport
from reconciler.runtime.agents.tasks import Paused
from reconciler.runtime.agents.turn import Turn
from reconciler.runtime.notices import current_run_id


class LiveRun:
    """It goes on in a task of its own, so that it can keep its record after a client has left."""

    def __init__(
        self,
        app_name: str,
        message: Message,
        sessions: BaseSessionService,
        open_turn: Callable[[Journal], AbstractAsyncContextManager[Turn]],
        report: RunReport,
        ended: Callable[[], Awaitable[None]],  # awaited before the client hears of the end
    ) -> None:
        self.report = report
        self._ended = ended
        self._has_ended = False
        self._app_name = app_name
        self._message = message
        self._sessions = sessions
        self._open_turn = open_turn
        self._for_client: asyncio.Queue[Event | None] = asyncio.Queue()
        self._answering: asyncio.Task[str | Paused] | None = None
        self.task = asyncio.create_task(self._run())  # it ends when `report` is complete

    async def events(self) -> AsyncGenerator[Event, None]:
        """The events as they come, and then the failure, if any. Leaving early stops the run."""
        try:
            while (event := await self._for_client.get()) is not None:
                yield event
        except BaseException:
            self.stop()
            raise
        if self.report.failure:
            raise self.report.failure

    async def finished(self) -> RunReport:
        """The complete report. A failure is in it, and is not raised."""
        await asyncio.wait([self.task])
        return self.report

    def stop(self, reason: WowbitsError | None = None) -> None:
        """Begin nothing more. Tools that are running finish, and their results are stored."""
        if not self._has_ended and not self.report.failure:
            self.report.failure = reason or WowbitsError(
                "The client stopped this message.", code="stopped"
            )
            self._for_client.put_nowait(None)
            if self._answering:
                self._answering.cancel()

    async def _run(self) -> None:
        began, message = time.monotonic(), self._message
        current_run_id.set(self.report.id)
        try:
            await self._check_that_it_is_awaited()
            runner = ConcurrentRunner(
                app_name=self._app_name,
                agent=CustomAgent(name=self._app_name, work=self._take_up),
                session_service=self._sessions,
                auto_create_session=True,
            )
            mode = StreamingMode.SSE if message.streamed else StreamingMode.NONE
            async for event in runner.run_async(
                user_id=message.user,
                session_id=message.conversation,
                new_message=message.content,
                state_delta=message.state_changes,
                run_config=RunConfig(streaming_mode=mode, custom_metadata=message.metadata),
            ):
                self._for_client.put_nowait(event)
        except Exception as error:
            self.report.failure = self.report.failure or error
        finally:
            self.report.seconds, self._has_ended = time.monotonic() - began, True
            try:
                await self._ended()
            finally:
                self._for_client.put_nowait(None)

    async def _check_that_it_is_awaited(self) -> None:
        """Store no answer that cannot count. Of two that come at once, `_take_up` picks one."""
        if answers := self._message.decisions:
            session = await self._sessions.get_session(
                app_name=self._app_name,
                user_id=self._message.user,
                session_id=self._message.conversation,
            )
            if not session or not answers.keys() <= Approvals.of(session.events).waiting:
                raise NotWaiting

    async def _take_up(self, context: InvocationContext) -> None:
        """ADK's runner has stored the message, which is now the last of the session's events."""
        self.report.invocation = context.invocation_id
        decided: Mapping[str, bool] = {}
        if self._message.decisions:
            approvals = Approvals.of(context.session.events)
            if context.session.events[-1].id not in approvals.counted:
                raise NotWaiting
            if approvals.waiting:
                self._for_client.put_nowait(request := approvals.still_waiting())
                self.report.waiting = requests_in(request)
                return
            decided = approvals.decided
        spans = DebugSpans(context, self._message.debugged)
        journal = Journal(context, decided, self.report, self._for_client.put_nowait, spans)
        self._answering = asyncio.create_task(self._answer(journal))
        if self.report.failure:
            self._answering.cancel()
        await asyncio.wait([self._answering])
        try:
            outcome = self._answering.result()
        except (Exception, asyncio.CancelledError) as error:
            self.report.failure = self.report.failure or error
        else:
            if isinstance(outcome, Paused):
                await self._ask(journal, outcome)
                return
            self.report.answer = outcome
        with suppress(WowbitsError):  # if the store is what failed, the calls count as unknown
            await journal.close_calls_not_begun()
            if isinstance(failure := self.report.failure, WowbitsError):
                cause = {"error_code": failure.code, "error_message": str(failure)}
                await journal.record(journal.event(self._app_name, {}, **cause))

    async def _answer(self, journal: Journal) -> str | Paused:
        async with self._open_turn(journal) as turn:
            try:
                return await turn.answer()
            except Paused as pause:
                return pause

    async def _ask(self, journal: Journal, pause: Paused) -> None:
        request = journal.event(
            self._app_name,
            {ASKS: True},
            content=request_for(pause.calls),
            long_running_tool_ids={call.key for call in pause.calls},
        )
        await journal.record(request)
        self.report.waiting = requests_in(request)
