"""The record of the turn that is under way. Each event is stored before anyone acts on it."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event, EventActions
from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.report import CallReport, RunReport
from reconciler.runtime.agents.steps import OUTCOME, Call, Steps
from reconciler.runtime.agents.tasks import uninterrupted
from reconciler.runtime.agents.tools import CallResult

# Seconds to wait before each further try to store a result, while a database may be restarting.
RETRY_DELAYS = (0.5, 1.5, 3.0)


class Journal:
    """`decided` holds the answers to the turn's earlier requests for approval, by call."""

    def __init__(
        self,
        context: InvocationContext,
        decided: Mapping[str, bool],
        report: RunReport,
        send: Callable[[Event], None],
    ) -> None:
        self.context = context
        self.decided = decided
        self.report = report
        self.send = send  # passes an event to the client
        events = [e for e in context.session.events if e.invocation_id == context.invocation_id]
        self.message = events[0].content or types.Content()
        self.steps = Steps.of(events)
        self._with_state = {e.branch for e in events if e.actions.state_delta and not e.content}
        # The calls that have certainly not begun. Those of an earlier run may have, unless held.
        self.not_begun = {call.key for call in self.steps.calls() if call.held_for is not None}
        self._one_at_a_time = asyncio.Lock()

    def event(self, author: str, marks: Mapping[str, Any], **fields: Any) -> Event:
        of_client = self.context.run_config and self.context.run_config.custom_metadata
        return Event(
            invocation_id=self.context.invocation_id,
            author=author,
            custom_metadata={**(of_client or {}), **marks} or None,
            **fields,
        )

    async def record(self, event: Event) -> None:
        await uninterrupted(asyncio.create_task(self._record(event)))

    async def _record(self, event: Event) -> None:
        async with self._one_at_a_time:
            await self.context.session_service.append_event(self.context.session, event)
        self.not_begun.update(call.key for call in self.steps.add(event))
        self.send(event)

    async def record_state(self, author: str, branch: str, key: str, value: str) -> None:
        """Save the answer of the run on a branch, unless that was done before the turn paused."""
        if branch not in self._with_state:
            actions = EventActions(state_delta={key: value})
            await self.record(self.event(author, {}, branch=branch, actions=actions))

    async def record_result(
        self,
        call: Call,
        result: CallResult,
        seconds: float = 0.0,
        actions: EventActions | None = None,
        marks: Mapping[str, Any] | None = None,
    ) -> None:
        self.report.calls.append(
            CallReport(
                call.name,
                call.arguments,
                result.response,
                result.status,
                seconds,
                call.runs_a_skill,
            )
        )
        event = self.event(
            call.event.author,
            {OUTCOME: result.status, **(marks or {})},
            branch=call.event.branch,
            content=types.Content(role="user", parts=[_as_part(call, result)]),
            actions=actions or EventActions(),
        )
        # If a try that seemed to fail did store it, the result is there twice, and is read once.
        for delay in RETRY_DELAYS if result.status != "not_run" else ():
            try:
                await self.record(event)
                return
            except WowbitsError:
                await asyncio.sleep(delay)
        await self.record(event)

    async def close_calls_not_begun(self) -> None:
        """The turn is over, so say of each call that it never began that it did not run."""
        for call in list(self.steps.calls()):
            if call.result is None and call.key in self.not_begun:
                stopped = "The tool did not run: the turn ended before this call began."
                await self.record_result(call, CallResult.error("not_run", stopped))


def _as_part(call: Call, result: CallResult) -> types.Part:
    media = [
        types.FunctionResponsePart.from_bytes(data=blob.data or b"", mime_type=blob.mime_type or "")
        for part in result.media
        if (blob := part.inline_data)
    ]
    response = types.FunctionResponse(
        id=call.request.id, name=call.name, response=result.response, parts=media or None
    )
    return types.Part(function_response=response)
