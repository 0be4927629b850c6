"""The record of the turn that is under way. Each event is stored before anyone acts on it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event, EventActions
from google.adk.sessions import State
from google.genai import types

from reconciler.model.errors import WowbitsError
from reconciler.model.event_marks import OUTCOME, TEMP_STATE
from reconciler.runtime.agents.adk_private import DebugSpans
from reconciler.runtime.agents.message import BadRequest
from reconciler.runtime.agents.report import CallReport, RunReport
from reconciler.runtime.agents.steps import Call, Steps, mark
from reconciler.runtime.agents.tasks import uninterrupted
from reconciler.runtime.agents.tools import CallResult

_RETRY_SECONDS = 5.0  # for how long to try to store a result, while a database may be restarting


class Journal:
    """`decided` holds the answers to the turn's earlier requests for approval, by call."""

    def __init__(
        self,
        context: InvocationContext,
        decided: Mapping[str, bool],
        report: RunReport,
        send: Callable[[Event], None],
        spans: DebugSpans,
    ) -> None:
        self.context = context
        self.decided = decided
        self.report = report
        self.spans = spans
        self.send = send  # passes an event to the client
        events = [e for e in context.session.events if e.invocation_id == context.invocation_id]
        self.message = events[0].content or types.Content()
        self.steps = Steps.of(events)
        self._with_state = {e.branch for e in events if e.actions.state_delta and not e.content}
        # The calls that have certainly not begun. Those of an earlier run may have, unless held.
        self.not_begun = {call.key for call in self.steps.calls() if call.held_for is not None}
        self._one_at_a_time = asyncio.Lock()
        # Held by a call that may change the state, so that the next such call sees its changes.
        self.state_lock = asyncio.Lock()
        for event in events:
            context.session.state.update(mark(event, TEMP_STATE) or {})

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

    async def record_temp_state(self, author: str) -> None:
        """The `temp:` keys last for one turn, so they have to outlast a pause in it."""
        session = self.context.session
        if temp := {k: v for k, v in session.state.items() if k.startswith(State.TEMP_PREFIX)}:
            event = self.event(author, {TEMP_STATE: temp})
            await self.context.session_service.append_event(session, event)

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
        try:
            await self._record_patiently(event, 0 if result.status == "not_run" else _RETRY_SECONDS)
        except (BadRequest, ValueError) as error:  # the latter if a value is nested too deeply
            await self.record(event.model_copy(update={"actions": EventActions()}))
            cause = f"{call.name} ran, but its changes to the state cannot be stored. {error}"
            raise WowbitsError(cause, code="bad-state") from None

    async def _record_patiently(self, event: Event, seconds: float) -> None:
        """If a try that seemed to fail did store the event, it is there twice and is read once."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                return await self.record(event)
            except WowbitsError as error:
                if isinstance(error, BadRequest) or time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(seconds / 5)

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
