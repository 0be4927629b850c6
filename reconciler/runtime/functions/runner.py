"""The pool of workers, and the calls that go to it."""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

from reconciler.runtime.functions.declarations import Declaration, declare_native, declare_weni
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.launch import Launcher
from reconciler.runtime.functions.limits import Limits
from reconciler.runtime.functions.masks import Output
from reconciler.runtime.functions.tools import (
    NO_CONVERSATION,
    Caller,
    FunctionTool,
    Returned,
    RunnableFunction,
)
from reconciler.runtime.functions.variables import HOW_TO_GRANT
from reconciler.runtime.functions.weni import WeniSettings, secrets_of
from reconciler.runtime.functions.worker import Worker
from reconciler.runtime.idle import DEFAULT_IDLE_LIMITS, IdleLimits
from reconciler.store.location import Location

log = logging.getLogger(__name__)

_STANDARD_ERROR = 2
_WAIT_FOR_FIRST_CALL = 10.0  # seconds that a worker stays after it has only described its function


class FunctionRunner:
    """Runs functions for one event loop, in one warm worker for each version of each function.

    Calls overlap, also those of one function. A worker with no call in progress ends after
    `Limits.idle`, and at the latest as `idle_limits` says. Workers get the environment as it is
    now, without the variables that open `hidden_database` and the secrets that they are not
    granted. What they print goes to `output`, a file or a descriptor.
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
        environ = dict(os.environ)
        self._warn = warn
        self._idle_limits = idle_limits
        self._limits = Limits.from_environment(environ)
        self._launcher = Launcher(environ, self._limits, hidden_database, output, warn, progress)
        self._told_of_withheld: set[str] = set()  # by the function's identity
        self._descriptions: dict[str, dict[str, Any]] = {}  # likewise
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
        imports it, and raises `ToolError` if that fails. Asking again tries again. Once
        the hints are known, no worker is needed.
        """
        key = tool.identity
        if key not in self._declarations:
            if tool.spec.is_weni:
                self._declarations[key] = declare_weni(tool)
            else:
                self._declarations[key] = declare_native(tool, await self.describe(tool.function))
        return self._declarations[key]

    async def describe(self, function: RunnableFunction) -> dict[str, Any]:
        """Install and import the function, unless that was done before, and read its hints."""
        if function.identity not in self._descriptions:
            found = await self.request(function, {"do": "describe"})
            for schema in found["schema"]["properties"].values():
                if "default" in schema:
                    schema["default"] = self.masked(function, schema["default"])
            self._descriptions[function.identity] = found
        return self._descriptions[function.identity]

    async def try_imports(
        self, function: RunnableFunction, statements: list[str]
    ) -> list[dict[str, str] | None]:
        """For each import statement that fails, its `error` and the module that is `missing`."""
        answer = await self.request(function, {"do": "import", "statements": statements})
        self.retire(function)  # a call must not find the modules loaded already
        failures: list[dict[str, str] | None] = self.masked(function, answer)
        return failures

    async def call(self, tool: FunctionTool, arguments: Mapping[str, Any]) -> Any:
        """The result of a call from outside any conversation."""
        return (await self.call_as(NO_CONVERSATION, tool, arguments)).value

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
        found = await self.request(tool.function, message, tool.spec.timeout)
        if isinstance(found["value"], dict) and found["value"].get("error"):
            self._tell_of_withheld(tool.function)  # by ADK's custom, this is a failure too
        return Returned(*self.masked(tool.function, [found["value"], found["state_changes"]]))

    def context(
        self, function: RunnableFunction, settings: WeniSettings, given: Mapping[str, Any]
    ) -> dict[str, Any]:
        return settings.context(self._launcher.all_variables(function).values, given)

    def masked(self, function: RunnableFunction, value: Any) -> Any:
        """JSON data without the secrets that the function has been given, or could have read."""
        return self._launcher.access(function).mask.data(value)

    async def request(
        self, function: RunnableFunction, message: dict[str, Any], timeout: float | None = None
    ) -> Any:
        """Send one request to the function's worker, which is started if need be.

        An error is masked. The answer is not, so pass what is shown of it through `masked`.
        """
        worker = self._serving.get(function.identity)
        if worker is None or worker.retired:
            worker = self._start(function)
        self._last_called[function.origin, function.name] = function.identity
        access, secrets = self._launcher.access(function), secrets_of(message.get("context", {}))
        access.mask.add([*secrets, *self._launcher.all_variables(function).distinctive])
        try:
            return await worker.request(message, timeout)
        except ToolError as error:
            if error.kind not in ("InvalidArguments", "Setup", "ModuleNotFoundError"):
                self._tell_of_withheld(function)
            explained = access.variables.explain(access.mask.text(str(error)))
            raise ToolError(explained, error.kind, error.status) from None

    def retire(self, function: RunnableFunction) -> None:
        """End the function's worker once its calls have ended."""
        if worker := self._serving.pop(function.identity, None):
            worker.retire()

    def _tell_of_withheld(self, function: RunnableFunction) -> None:
        withheld = self._launcher.access(function).variables.withheld
        if withheld and function.identity not in self._told_of_withheld:
            self._told_of_withheld.add(function.identity)
            self._warn(
                f"function.{function.name} failed, and these variables were withheld from it: "
                f"{', '.join(withheld)}. If it needs one, {HOW_TO_GRANT}."
            )

    def _start(self, function: RunnableFunction) -> Worker:
        launch = partial(self._launcher.launch, function)
        worker = Worker(f"function.{function.name}", launch, self._limits.timeout)
        self._serving[function.identity] = worker
        self._alive.add(worker)
        worker.task.add_done_callback(lambda _: self._alive.discard(worker))
        self._sweeper = self._sweeper or asyncio.create_task(self._sweep())
        return worker

    async def _sweep(self) -> None:
        shortest = min(self._limits.idle, _WAIT_FOR_FIRST_CALL)
        while True:
            await asyncio.sleep(min(self._idle_limits.check_interval, shortest / 2))
            current = set(self._last_called.values())
            for identity, worker in list(self._serving.items()):
                limit, used = self._limits.idle if worker.was_called else shortest, worker.last_used
                if worker.busy:
                    continue
                unused = self._idle_limits.exceeded(used, is_current=identity in current)
                if not unused and time.monotonic() - used >= limit:
                    unused = not (worker.was_called and await worker.has_background_work())
                if unused and worker.last_used == used and not worker.busy:
                    worker.retire()
            self._serving = {key: w for key, w in self._serving.items() if not w.retired}
