"""A function as a tool that a model can call."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from google.adk.agents.context import Context

from reconciler.model.release import Release
from reconciler.runtime.agents.tools import CallResult, OfferedTool, Status
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import (
    Declaration,
    FunctionRunner,
    FunctionTool,
    ToolError,
    function_tool,
)

_CONTACT_FIELDS = "weni_contact_fields"  # in the session's state
_ANY_ARGUMENTS = {"type": "object", "properties": {}}
_STATUS_BY_KIND: dict[str, Status] = {
    "Setup": "not_run",
    "InvalidArguments": "not_run",
    "MissingCredential": "not_run",
    "Timeout": "unknown",
    "Crash": "unknown",
}


class FunctionOffers:
    def __init__(self, runner: FunctionRunner, warn_once: Callable[[str], None]) -> None:
        self._runner, self._warn_once = runner, warn_once
        self._tools: WeakKeyDictionary[Release, dict[str, FunctionTool]] = WeakKeyDictionary()

    async def offer(self, release: Release, name: str, trace: Trace) -> OfferedTool:
        known = self._tools.setdefault(release, {})
        if name not in known:
            known[name] = function_tool(release, name)
        tool = known[name]
        declared = await self._declared(tool)
        return OfferedTool(
            name=declared.name,
            qualifier="tool",
            description=declared.description,
            parameters=declared.parameters,
            call=partial(self._call, tool, trace),
            needs_approval=tool.spec.require_confirmation,
            digest=tool.identity,
        )

    async def _declared(self, tool: FunctionTool) -> Declaration:
        try:
            return await self._runner.declare(tool)
        except ToolError as error:
            # The agent's other tools still work, and a call of this one tells the model why not.
            self._warn_once(f"{tool.address} cannot be used: {error}")
            return Declaration(tool.name, tool.spec.description, _ANY_ARGUMENTS)

    async def _call(
        self, tool: FunctionTool, trace: Trace, arguments: dict[str, Any], context: Context
    ) -> CallResult:
        fields = context.state.get(_CONTACT_FIELDS) or {}
        contact = {"fields": fields} if fields else None
        try:
            with trace.tool(tool.address.name, traced=tool.spec.apm, digest=tool.function.digest):
                result = await self._runner.call(tool, arguments, contact=contact)
        except ToolError as error:
            return CallResult.error(_STATUS_BY_KIND.get(error.kind, "failed"), str(error))
        if saved := tool.contact_fields(arguments):
            context.state[_CONTACT_FIELDS] = {**context.state.get(_CONTACT_FIELDS, {}), **saved}
        if tool.is_final(result):
            context.actions.skip_summarization = True
        return CallResult.of(result)
