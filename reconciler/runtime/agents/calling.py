"""Carrying out one call of a tool, at most once, and only with the approval that it needs."""

import asyncio
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from google.adk.agents.context import Context

from reconciler.runtime.agents.journal import Journal
from reconciler.runtime.agents.steps import Call
from reconciler.runtime.agents.tasks import Paused, uninterrupted
from reconciler.runtime.agents.tools import CallResult, OfferedTool
from reconciler.runtime.agents.transcript import NO_RESULT

_NOBODY_TO_ASK = "The tool did not run: it needs a person's approval, and nobody can be asked here."
_DECLINED = "The tool did not run: the user declined this call."
_LAPSED = (
    "The tool did not run: it was changed after this call was made, so the approval has lapsed. "
    "A new call asks the user again."
)


@dataclass(frozen=True)
class ToolCaller:
    journal: Journal
    can_ask: bool
    in_flight: set[asyncio.Task[CallResult]]  # the calls that are running, of all turns
    warn: Callable[[str], None]

    async def carry_out(self, call: Call, tool: OfferedTool | None) -> None:
        """Put the call's result on record, or raise `Paused`. A call that has begun is finished."""
        if call.key not in self.journal.not_begun:
            await self.journal.record_result(call, NO_RESULT)
        elif reason := self._reason_not_to_run(call, tool):
            await self.journal.record_result(call, CallResult.error("not_run", reason))
        else:
            assert tool
            async with self.journal.state_lock if tool.uses_state else nullcontext():
                self.journal.not_begun.remove(call.key)
                await uninterrupted(asyncio.create_task(self._run_in_span(call, tool)))

    def _reason_not_to_run(self, call: Call, tool: OfferedTool | None) -> str | None:
        if call.held_for is None:
            return None if tool else f"There is no tool named {call.name}."
        match self.journal.decided.get(call.key):
            case None if self.can_ask:
                raise Paused([call])
            case None:
                return _NOBODY_TO_ASK
            case False:
                return _DECLINED
        return None if tool and tool.digest == call.held_for else _LAPSED

    async def _run_in_span(self, call: Call, tool: OfferedTool) -> None:
        async with self.journal.spans.tool(call.name, tool.description, call.arguments) as observe:
            await self._run(call, tool)
            assert call.result_event
            observe(call.result_event)

    async def _run(self, call: Call, tool: OfferedTool) -> None:
        context = Context(self.journal.context, function_call_id=call.request.id)

        async def called() -> CallResult:
            return await tool.call(call.arguments, context)

        began = time.monotonic()
        self.in_flight.add(running := asyncio.create_task(called()))
        try:
            result = await running
        except asyncio.CancelledError:  # the process is ending, and can wait no longer
            result = CallResult.error("unknown", "The server stopped while the tool was running")
        except Exception as error:
            self.warn(f"The call of {call.name} failed unexpectedly: {type(error).__name__}.")
            result = CallResult.error("unknown", "The call failed unexpectedly")
        finally:
            self.in_flight.discard(running)
        await self.journal.record_result(call, result, time.monotonic() - began, context.actions)
