"""The pool of workers, and the calls that go to it."""

import asyncio
import logging
import math
import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Self

from reconciler.model.code import outline
from reconciler.model.errors import WowbitsError
from reconciler.runtime.functions.declarations import Declaration, declare_native, declare_weni
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.packages import VirtualEnvironments
from reconciler.runtime.functions.process import Channel, Output, spawned, watched
from reconciler.runtime.functions.sources import unpack, verified_files
from reconciler.runtime.functions.tools import (
    NO_CONVERSATION,
    Caller,
    FunctionTool,
    Returned,
    RunnableFunction,
)
from reconciler.runtime.functions.variables import Variables, worker_variables
from reconciler.runtime.functions.weni import NO_ADDRESSES, WeniSettings, secrets_of
from reconciler.runtime.functions.worker import TIMEOUT_VARIABLE, Worker
from reconciler.runtime.idle import DEFAULT_IDLE_LIMITS, IdleLimits
from reconciler.store.location import Location

log = logging.getLogger(__name__)

DEFAULT_TIMEOUT = 180.0
_STANDARD_ERROR = 2


class FunctionRunner:
    """Runs functions for one event loop, in one warm worker for each version of each function.

    Calls overlap, also those of one function. A worker with no call in progress ends as
    `idle_limits` says. Workers get the environment as it is now, without the variables that open
    `hidden_database`. What they print goes to `output`, a file or a descriptor.
    """

    def __init__(
        self,
        *,
        hidden_database: Location | None = None,
        output: Output = _STANDARD_ERROR,
        warn: Callable[[str], None] = log.warning,
        progress: Callable[[str], None] = log.info,
        idle_limits: IdleLimits = DEFAULT_IDLE_LIMITS,
    ) -> None:
        self._hidden_database = hidden_database
        self._output = output
        self._warn = warn
        self._idle_limits = idle_limits
        self._environ = dict(os.environ)
        self._timeout = _timeout(self._environ)
        self._environments = VirtualEnvironments(self._environ, progress)
        self._variables: dict[str, Variables] = {}
        self._declarations: dict[str, Declaration] = {}
        self._serving: dict[str, Worker] = {}  # by the function's identity
        # The identity that was last called, by the origin of a release and the function's name.
        self._last_called: dict[tuple[str, str], str] = {}
        self._alive: set[Worker] = set()
        self._sweeper: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """End every worker. Calls in progress fail."""
        if self._sweeper:
            self._sweeper.cancel()
            self._sweeper = None
        for worker in self._alive:
            worker.stop()
        if self._alive:
            await asyncio.wait([worker.task for worker in self._alive])

    async def declare(self, tool: FunctionTool) -> Declaration:
        """What to tell the model of a tool. Cached, so it is cheap to ask before every message.

        Type hints are read in the function's worker. The first time, this therefore installs and
        imports it, and raises `ToolError` if that fails. Asking again tries again.
        """
        key = tool.identity
        if key not in self._declarations:
            if tool.spec.is_weni:
                self._declarations[key] = declare_weni(tool)
            else:
                found = await self.request(tool.function, {"do": "describe"})
                self._declarations[key] = declare_native(tool, found)
        return self._declarations[key]

    async def call(
        self,
        tool: FunctionTool,
        arguments: Mapping[str, Any],
        *,
        contact: Mapping[str, Any] | None = None,
    ) -> Any:
        """The result of a call from outside any conversation."""
        return (await self.call_as(NO_CONVERSATION, tool, arguments, contact=contact)).value

    async def call_as(
        self,
        caller: Caller,
        tool: FunctionTool,
        arguments: Mapping[str, Any],
        *,
        contact: Mapping[str, Any] | None = None,
    ) -> Returned:
        """Check the arguments and run the tool, within its `timeout`. Raises `ToolError`.

        A Weni tool gets `contact` in its context, and the result is its response's data.
        """
        checked = (await self.declare(tool)).checked(arguments)
        return await self.call_unchecked(tool, checked, {"contact": contact or {}}, caller)

    async def call_unchecked(
        self,
        tool: FunctionTool,
        arguments: Mapping[str, Any],
        given: Mapping[str, Any],
        caller: Caller = NO_CONVERSATION,
    ) -> Returned:
        """Run a tool with the arguments as they are, and with any namespaces of a Weni context."""
        parameters = tool.spec.weni_parameters
        defaults = {name: p.default for name, p in parameters.items() if p.default is not None}
        contact = given.get("contact", {})
        if fields := tool.contact_fields(arguments):
            contact = {**contact, "fields": {**(contact.get("fields") or {}), **fields}}
        context = self.context(tool.function, tool.settings, {**given, "contact": contact})
        takes_context = (await self.declare(tool)).takes_context
        message = {
            "do": "call",
            "arguments": {**defaults, **arguments},
            "context": context,
            "caller": caller._asdict() | {"state": dict(caller.state)} if takes_context else None,
        }
        return Returned(**await self.request(tool.function, message, tool.spec.timeout))

    def context(
        self, function: RunnableFunction, settings: WeniSettings, given: Mapping[str, Any]
    ) -> dict[str, Any]:
        return settings.context(self._variables_of(function).values, given)

    def mask(
        self,
        text: str,
        function: RunnableFunction,
        settings: WeniSettings,
        given: Mapping[str, Any],
    ) -> str:
        """Mask the secrets that the function gets in its environment and its context."""
        secrets = secrets_of(self.context(function, settings, given))
        return self._variables_of(function).mask(text, secrets)

    async def request(
        self, function: RunnableFunction, message: dict[str, Any], timeout: float | None = None
    ) -> Any:
        """Send one request to the function's worker, which is started if need be."""
        worker = self._serving.get(function.identity)
        if worker is None or worker.retired:
            worker = self._start(function)
        self._last_called[function.origin, function.name] = function.identity
        try:
            return await worker.request(message, timeout)
        except ToolError as error:
            secrets = secrets_of(message.get("context", {}))
            explained = self._variables_of(function).explain(str(error), secrets)
            raise ToolError(explained, error.kind, error.status) from None

    def _variables_of(self, function: RunnableFunction) -> Variables:
        key = function.connectors_digest
        if key not in self._variables:
            self._variables[key] = worker_variables(
                self._environ, function.connectors, self._hidden_database, self._warn
            )
        return self._variables[key]

    def _start(self, function: RunnableFunction) -> Worker:
        worker = Worker(f"function.{function.name}", partial(self._launch, function), self._timeout)
        self._serving[function.identity] = worker
        self._alive.add(worker)
        worker.task.add_done_callback(lambda _: self._alive.discard(worker))
        self._sweeper = self._sweeper or asyncio.create_task(self._sweep())
        return worker

    @asynccontextmanager
    async def _launch(
        self, function: RunnableFunction
    ) -> AsyncIterator[tuple[Channel, dict[str, Any]]]:
        files = await asyncio.to_thread(verified_files, function)
        file, name = function.spec.entry_file, function.spec.entry_name
        weni = function.is_weni or outline(files[file], name).is_class
        environ = dict(self._variables_of(function).values)
        if weni:
            environ |= {key: environ.get(key) or nowhere for key, nowhere in NO_ADDRESSES.items()}
        async with watched() as watchdog:
            # The folder is imported as a package, and `tool` is the name that Weni gives it.
            folder = watchdog.folder / ("tool" if weni else "wowbits_function")
            await asyncio.to_thread(unpack, files, folder)
            python = await self._environments.python(
                function, folder, toolkit=weni, environ=environ
            )
            layout = "weni" if weni else "file" if function.is_single_file else "folder"
            async with spawned(python, watchdog, environ, self._output) as channel:
                yield (
                    channel,
                    {
                        "folder": str(folder),
                        "file": file,
                        "name": name,
                        "layout": layout,
                        "mentions_adk": any(b"google.adk" in c for c in files.values()),
                    },
                )

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(self._idle_limits.check_interval)
            current = set(self._last_called.values())
            for identity, worker in list(self._serving.items()):
                unused = self._idle_limits.exceeded(
                    worker.last_used, is_current=identity in current
                )
                if unused and not worker.busy:
                    self._serving.pop(identity).retire()


def _timeout(environ: Mapping[str, str]) -> float:
    text = environ.get(TIMEOUT_VARIABLE) or str(DEFAULT_TIMEOUT)
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise WowbitsError(
        f'{TIMEOUT_VARIABLE} is "{text}". Set it to a number of seconds above 0.',
        code="bad-variable",
    )
