"""The tools of one trial. Every call comes here, and only that of a `live` tool goes further."""

from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from google.adk.agents.context import Context

from reconciler.evals.checks import includes, spelled_call
from reconciler.evals.errors import Unrunnable
from reconciler.evals.offers import CaseTools
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.evals import Case, Mock
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.toolbox import Toolbox
from reconciler.runtime.agents.tools import CallResult, OfferedTool, accepted_name
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import Declaration, ToolError


class StandIns:
    """`stop` ends the trial, when a call can be neither answered nor run."""

    def __init__(self, case: Case, tools: CaseTools, stop: Callable[[WowbitsError], None]) -> None:
        self.forbidden: Collection[str] = ()  # the `not_calls` of the turn that is under way
        self._case, self._tools, self._stop = case, tools, stop
        self._mocks = {tools.as_called(name): mocks for name, mocks in case.mocks.items()}
        self._used: set[int] = set()  # the ids of the mocks that have answered

    @asynccontextmanager
    async def opened(
        self, toolbox: Toolbox, blueprint: Blueprint, trace: Trace
    ) -> AsyncIterator[dict[Address, list[OfferedTool]]]:
        # It waits for workers, or the request to a model would depend on how fast they start.
        async with toolbox.opened(blueprint, trace, self._tools.started, patient=True) as real:
            yield {node: list(self._offers(blueprint[node].tools, real[node])) for node in real}

    def _offers(self, names: Collection[str], real: list[OfferedTool]) -> Iterator[OfferedTool]:
        """In the runtime's order: the functions, and then what servers offer."""
        tools, remaining = self._tools, iter(real)
        for name in filter(tools.is_function, names):
            if name in tools.started:
                yield self._guarded(next(remaining), is_live=True, is_remote=False)
            else:
                (declared,) = tools.declared[name]
                yield self._stand_in(declared, checks_arguments=True)
        remote = list(remaining)
        for offer in remote:
            yield self._guarded(offer, is_live=self._is_live(offer, names), is_remote=True)
        others = (d for name in names if not tools.is_function(name) for d in tools.declared[name])
        for name, declared in {declared.name: declared for declared in others}.items():
            if all(name != accepted_name(offer.name) for offer in remote):
                yield self._stand_in(declared, checks_arguments=False)

    def _is_live(self, offer: OfferedTool, names: Collection[str]) -> bool:
        """Whether `live` names this tool of a server, or a tool that lets it through."""
        whole = (self._tools.tools[name] for name in names if name in self._case.live)
        return offer.name in self._case.live or any(
            tool.mcp_config_name == offer.qualifier
            and offer.name in (tool.tool_filter or [offer.name])
            for tool in filter(None, whole)
        )

    def _guarded(self, real: OfferedTool, *, is_live: bool, is_remote: bool) -> OfferedTool:
        name = accepted_name(real.name)

        async def call(arguments: dict[str, Any], context: Context) -> CallResult:
            if name in self._mocks or not is_live or name in self.forbidden:
                return await self._mocked(name, None, arguments, context)
            if real.needs_approval:
                return self._refused(f"{name} needs a person's approval, so it cannot be live.")
            result = await real.call(arguments, context)
            if result.status == "not_run" and (is_remote or _fits(real, arguments)):
                return self._refused(f"{name} could not be run: {result.response['error']}")
            return result

        return replace(real, call=call, needs_approval=False)

    def _stand_in(self, declared: Declaration, *, checks_arguments: bool) -> OfferedTool:
        """It never asks for approval: the case's mock says what came of asking."""
        name = accepted_name(declared.name)
        call = partial(self._mocked, name, declared if checks_arguments else None)
        return OfferedTool(declared.name, "tool", declared.description, declared.parameters, call)

    async def _mocked(
        self, name: str, declared: Declaration | None, arguments: dict[str, Any], context: Context
    ) -> CallResult:
        if name not in self._mocks:
            remedy = f"Store its response, or pass --live {name}." if self._case.adk else ""
            return self._refused(f"{name} was called, but is neither mocked nor live. {remedy}")
        try:
            arguments = declared.checked(arguments) if declared else arguments
        except ToolError as error:
            return CallResult.error("not_run", str(error))
        if (mock := self._choose(name, arguments)) is None:
            return self._refused(f"No mock fits the call {spelled_call(name, arguments)}.")
        if self._tools.ends_turn(name, mock.result):
            context.actions.skip_summarization = True
        return CallResult.error("failed", mock.error) if mock.error else CallResult.of(mock.result)

    def _choose(self, name: str, arguments: dict[str, Any]) -> Mock | None:
        """The first that fits. Several with the same `args` take turns, and the last one stays."""
        fitting = [mock for mock in self._mocks[name] if includes(arguments, mock.args)]
        if not fitting:
            return None
        alike = [mock for mock in fitting if mock.args == fitting[0].args]
        mock = next((mock for mock in alike if id(mock) not in self._used), alike[-1])
        self._used.add(id(mock))
        return mock

    def _refused(self, reason: str) -> CallResult:
        self._stop(Unrunnable(reason.strip()))
        return CallResult.error("not_run", reason)


def _fits(function: OfferedTool, arguments: dict[str, Any]) -> bool:
    """If it does not, the model is to blame, and it gets the error as it would when served."""
    try:
        Declaration(function.name, "", function.parameters).checked(arguments)
    except ToolError:
        return False
    return True
