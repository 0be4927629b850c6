"""The tools of one trial. Every call comes here, and only that of a `live` tool goes further."""

from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from google.adk.agents.context import Context

from reconciler.evals.checks import includes, spelled_call
from reconciler.evals.errors import Unrunnable
from reconciler.evals.offers import CaseTools, spellings
from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.evals import Case, Mock, offers_unknown_names
from reconciler.model.tool_names import accepted_name
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.toolbox import Toolbox
from reconciler.runtime.agents.tools import CallResult, OfferedTool, named
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import Declaration, ToolError


class _Offer(NamedTuple):
    """A tool before it has the name by which a model calls it."""

    qualifier: str
    declared: Declaration
    real: OfferedTool | None = None  # if its worker or its server is started
    is_live: bool = False
    is_function: bool = False

    @property
    def name(self) -> str:
        return self.declared.name

    @classmethod
    def of(cls, real: OfferedTool, *, is_live: bool, is_function: bool = False) -> "_Offer":
        declared = Declaration(real.name, real.description, real.parameters)
        return cls(real.qualifier, declared, real, is_live, is_function)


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
            yield {node: self._offers(blueprint[node].tools, real[node]) for node in real}

    def _offers(self, names: Collection[str], real: list[OfferedTool]) -> list[OfferedTool]:
        """In the runtime's order, so that tools with the same name are renamed as when served."""
        tools, remaining = self._tools, iter(real)
        offers = [
            _Offer.of(next(remaining), is_live=True, is_function=True)
            if name in tools.started
            else _Offer("tool", tools.declared[name][0], is_function=True)
            for name in filter(tools.is_function, names)
        ]
        others = [name for name in names if not tools.is_function(name)]
        guessed = [name for name in others if offers_unknown_names(tools.tools[name])]
        offers += self._remote(others, guessed, list(remaining))
        taken = {name for offer in offers for name in spellings(offer.qualifier, offer.name)}
        guesses = {d.name: d for name in guessed for d in tools.declared[name]}
        offers += (_Offer("tool", guess) for name, guess in guesses.items() if name not in taken)
        return [self._guarded(name, offer) for name, offer in named(offers).items()]

    def _remote(
        self, names: Collection[str], guessed: Collection[str], real: list[OfferedTool]
    ) -> Iterator[_Offer]:
        """Server by server: what it lists if it is started, and what else the files name."""
        tools = self._tools
        servers = {n: (tool and tool.mcp_config_name) or "tool" for n, tool in tools.tools.items()}
        for server in dict.fromkeys(servers[name] for name in names):
            listed = [offer for offer in real if offer.qualifier == server]
            live = tools.live_on(server, [offer.name for offer in listed])
            yield from (_Offer.of(offer, is_live=offer.name in live) for offer in listed)
            own = (name for name in names if servers[name] == server and name not in guessed)
            for name, declared in {d.name: d for n in own for d in tools.declared[n]}.items():
                if all(name != accepted_name(offer.name) for offer in listed):
                    yield _Offer(server, declared)

    def _guarded(self, name: str, offer: _Offer) -> OfferedTool:
        """It never asks for approval: the case's mock says what came of asking."""
        call, declared = partial(self._call, name, offer), offer.declared
        if offer.real:
            return replace(offer.real, name=name, call=call, needs_approval=False)
        return OfferedTool(name, offer.qualifier, declared.description, declared.parameters, call)

    async def _call(
        self, name: str, offer: _Offer, arguments: dict[str, Any], context: Context
    ) -> CallResult:
        """A mock or `not_calls` holds a tool back under any name that could mean it."""
        names = [name]
        if not (offer.is_live and name in self._case.live and name != offer.name):
            names += spellings(offer.qualifier, offer.name)
        if mocked := next((each for each in names if each in self._mocks), None):
            return self._mocked(mocked, offer, arguments, context)
        if not (offer.real and offer.is_live):
            remedy = f"Store its response, or pass --live {name}." if self._case.adk else ""
            return self._refused(f"{name} was called, but is neither mocked nor live. {remedy}")
        if forbidden := next((each for each in names if each in self.forbidden), None):
            return self._refused(f"{name} was called, and not_calls names {forbidden}.")
        if offer.real.needs_approval:
            return self._refused(f"{name} needs a person's approval, so it cannot be live.")
        result = await offer.real.call(arguments, context)
        if result.status == "not_run" and (not offer.is_function or _fits(offer, arguments)):
            return self._refused(f"{name} could not be run: {result.response['error']}")
        return result

    def _mocked(
        self, name: str, offer: _Offer, arguments: dict[str, Any], context: Context
    ) -> CallResult:
        try:
            arguments = offer.declared.checked(arguments) if offer.is_function else arguments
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


def _fits(function: _Offer, arguments: dict[str, Any]) -> bool:
    """If it does not, the model is to blame, and it gets the error as it would when served."""
    try:
        function.declared.checked(arguments)
    except ToolError:
        return False
    return True
