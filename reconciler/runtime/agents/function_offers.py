"""A function as a tool that a model can call."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from google.adk.agents.context import Context

from reconciler.model.release import Release
from reconciler.runtime.agents.signatures import declared_from_source
from reconciler.runtime.agents.tools import CallResult, OfferedTool
from reconciler.runtime.agents.unicode import well_formed
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import (
    Caller,
    Declaration,
    FunctionRunner,
    FunctionTool,
    ToolError,
    function_tool,
)
from reconciler.runtime.notices import Notice

LOADING_PATIENCE = 5.0  # seconds from a function's first use during which messages wait for it
_CONTACT_FIELDS = "weni_contact_fields"  # in the session's state
_OWN_KEYS = (_CONTACT_FIELDS, "wowbits_", "wowbits:")  # no function reads or writes these


@dataclass
class _Loading:
    """The wait for a function's worker to say what the parameters are."""

    task: asyncio.Task[Declaration | None]  # None if the function could not be loaded
    started: float = field(default_factory=time.monotonic)
    from_source: Declaration | None = None


class FunctionOffers:
    def __init__(self, runner: FunctionRunner, warn_once: Callable[[str], None]) -> None:
        self._runner, self._warn_once = runner, warn_once
        self._loading: dict[str, _Loading] = {}  # by the tool's identity

    async def aclose(self) -> None:
        tasks = [loading.task for loading in self._loading.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._runner.aclose()

    async def offer(self, release: Release, name: str, trace: Trace, patient: bool) -> OfferedTool:
        tool = function_tool(release, name)
        declared = await self._declared(tool, patient)
        return OfferedTool(
            name=declared.name,
            qualifier="tool",
            description=declared.description,
            parameters=declared.parameters,
            call=partial(self._call, tool, trace),
            needs_approval=tool.spec.require_confirmation,
            digest=tool.identity,
            uses_state=declared.takes_context
            or any(parameter.contact_field for parameter in tool.spec.weni_parameters.values()),
        )

    async def _declared(self, tool: FunctionTool, patient: bool) -> Declaration:
        """A function that is slow or fails to load is offered as its source reads."""
        if not (loading := self._loading.get(tool.identity)):
            loading = self._loading[tool.identity] = _Loading(asyncio.create_task(self._load(tool)))
        elif loading.task.done() and not loading.task.result():
            loading.task = asyncio.create_task(self._load(tool))
            loading.started -= LOADING_PATIENCE  # no message waits for a further attempt
        task, patience = loading.task, loading.started + LOADING_PATIENCE - time.monotonic()
        if (patient or patience > 0) and not task.done():
            await asyncio.wait([task], timeout=None if patient else patience)
        if task.done() and (declared := task.result()):
            return declared
        if not loading.from_source:
            loading.from_source = await asyncio.to_thread(declared_from_source, tool)
        return loading.from_source

    async def _load(self, tool: FunctionTool) -> Declaration | None:
        try:
            return await self._runner.declare(tool)
        except Exception as error:
            # The agent's other tools still work, and a call of this one tells the model why not.
            self._warn_once(Notice("tool-unusable", f"{tool.address} cannot be used: {error}"))
            return None

    async def _call(
        self, tool: FunctionTool, trace: Trace, arguments: dict[str, Any], context: Context
    ) -> CallResult:
        fields = context.state.get(_CONTACT_FIELDS) or {}
        contact = {"fields": fields} if fields else None
        caller = Caller(context.user_id, context.session.id, _not_ours(context.state.to_dict()))
        try:
            with trace.tool(tool.address.name, traced=tool.spec.apm, digest=tool.function.digest):
                result, changes = await self._runner.call_as(
                    caller, tool, arguments, contact=contact
                )
        except ToolError as error:
            return CallResult.error(error.status, str(error))
        context.state.update(well_formed(_not_ours(changes)))
        if saved := tool.contact_fields(arguments):
            context.state[_CONTACT_FIELDS] = {**context.state.get(_CONTACT_FIELDS, {}), **saved}
        if tool.is_final(result):
            context.actions.skip_summarization = True
        return CallResult.of(result)


def _not_ours(state: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in state.items() if not key.startswith(_OWN_KEYS)}
