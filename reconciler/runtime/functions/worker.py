"""One function's worker, as the runner sees it: requests go in, and each gets an answer."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from itertools import count
from typing import Any, NamedTuple

from reconciler.model.errors import WowbitsError
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.limits import MEMORY_VARIABLE, TIMEOUT_VARIABLE
from reconciler.runtime.functions.process import Channel, describe_exit

# Gives a running process, and the request that makes it load its function.
Launch = Callable[[], AbstractAsyncContextManager[tuple[Channel, dict[str, Any]]]]


class _Pending(NamedTuple):
    answer: "asyncio.Future[Any]"
    deadline: asyncio.TimerHandle


class Worker:
    """Starts at once. One task starts, watches and ends the process, so cleanup always runs."""

    def __init__(self, name: str, launch: Launch, timeout: float) -> None:
        self.name = name
        self.retired = False  # it takes no more requests, and ends with the last of those it has
        self.last_used = time.monotonic()
        self.was_called = False  # not if it has only described its function
        self._timeout = timeout
        self._numbers = count()
        self._pending: dict[int, _Pending] = {}
        self._callers = 0
        self._loop = asyncio.get_running_loop()
        self._ready: asyncio.Future[Channel | ToolError] = self._loop.create_future()
        self._done = asyncio.Event()
        self.task = asyncio.create_task(self._run(launch))

    @property
    def busy(self) -> bool:
        return bool(self._callers or self._pending)

    async def request(self, message: dict[str, Any], timeout: float | None = None) -> Any:
        """`timeout` is the tool's own, if it has one. It counts from when the worker is ready."""
        self._callers += 1
        is_call = message["do"] != "describe"
        self.was_called |= is_call
        try:
            answer = channel = await asyncio.shield(self._ready)
            if not isinstance(channel, ToolError):
                answer = await self._ask(channel, message, timeout)
        finally:
            self._callers -= 1
            self.last_used = time.monotonic()
            self._end_if_retired()
        if isinstance(answer, ToolError):
            ran = is_call and not isinstance(channel, ToolError)
            raise ToolError(str(answer), answer.kind, answer.status if ran else "not_run")
        return answer

    async def has_background_work(self) -> bool:
        """Whether a task or a thread that the function started is still running."""
        channel = self._ready.result() if self._ready.done() else None
        if not isinstance(channel, Channel) or self.retired:
            return False
        return await self._ask(channel, {"do": "check"}) is True

    def retire(self) -> None:
        self.retired = True
        self._end_if_retired()

    def stop(self) -> None:
        """End now, failing the requests in progress."""
        self.retired = True
        if not self._ready.done() and not self._done.is_set():
            self._loop.call_soon(self.task.cancel)
        self._done.set()

    async def _run(self, launch: Launch) -> None:
        stopped = f"{self.name} was stopped, as wowbits is shutting down."
        failure = ToolError(stopped, "Crash", "unknown")
        try:
            async with launch() as (channel, load), asyncio.TaskGroup() as tasks:
                listeners = [
                    tasks.create_task(self._listen(channel)),
                    tasks.create_task(self._watch(channel)),
                ]
                loaded = await self._ask(channel, load)
                if isinstance(loaded, ToolError):
                    self.retired = True
                self._ready.set_result(loaded if isinstance(loaded, ToolError) else channel)
                await self._done.wait()
                self._fail_all(failure)
                for listener in listeners:
                    listener.cancel()
        except (WowbitsError, OSError) as error:
            failure = ToolError(f"{self.name} cannot start: {error}", "Setup", "unknown")
        finally:
            self._fail_all(failure)
            if not self._ready.done():
                self._ready.set_result(failure)

    def _ask(
        self, channel: Channel, message: dict[str, Any], timeout: float | None = None
    ) -> "asyncio.Future[Any]":
        """The deadline outlives a caller that gives up, so a call that hangs is always ended."""
        number, answer = next(self._numbers), self._loop.create_future()
        line = json.dumps(message | {"id": number}).encode() + b"\n"
        seconds = timeout or self._timeout
        setting = "the tool's `timeout`" if timeout else TIMEOUT_VARIABLE
        late = f"{self.name} timed out after {seconds:g} s (see {setting})."
        deadline = self._loop.call_later(seconds, self._expire, number, late)
        self._pending[number] = _Pending(answer, deadline)
        if self._done.is_set():
            self._settle(number, ToolError(f"{self.name} ended before the call began.", "Crash"))
        else:
            channel.writer.write(line)
        return answer

    async def _listen(self, channel: Channel) -> None:
        with suppress(ConnectionError):
            while (line := await channel.reader.readline()).endswith(b"\n"):
                reply = json.loads(line)
                answer = self._error(reply) if "error" in reply else reply["result"]
                self._settle(reply["id"], answer)

    def _error(self, reply: dict[str, Any]) -> ToolError:
        message = f"{self.name} {reply['error']}"
        if reply["kind"] == "MemoryError":
            self.retired = True  # what it holds would fail the next call too
            message += f" {MEMORY_VARIABLE} sets how many MiB a worker may use."
        return ToolError(message, reply["kind"], reply["status"])

    async def _watch(self, channel: Channel) -> None:
        how = describe_exit(await channel.process.wait())
        self._fail_all(ToolError(f"{self.name} crashed ({how}).", "Crash", "unknown"))
        self._done.set()

    def _expire(self, number: int, message: str) -> None:
        # A thread can be stopped only by ending its process. The other calls may finish first.
        self.retired = True
        self._settle(number, ToolError(message, "Timeout", "unknown"))

    def _fail_all(self, error: ToolError) -> None:
        self.retired = True
        for number in list(self._pending):
            self._settle(number, error)

    def _settle(self, number: int, answer: Any) -> None:
        if pending := self._pending.pop(number, None):
            pending.deadline.cancel()
            if not pending.answer.done():
                pending.answer.set_result(answer)
            self._end_if_retired()

    def _end_if_retired(self) -> None:
        if self.retired and not self.busy:
            self._done.set()
