"""Loading the function, and running each request on a thread that suits it."""

import asyncio
import importlib
import inspect
import json
import os
import queue
import resource
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from . import WorkerError, weni_classes
from .late_imports import why_import_fails
from .replies import failure, success
from .signature import Signature
from .tool_context import AdkStandIn

Request = dict[str, Any]


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    channel = socket.socket(fileno=descriptor)
    channel.settimeout(None)
    requests = _read(channel)
    if (load := next(requests, None)) is None:
        return
    folders = Path(load["folder"]), Path(load["shared"])
    _limit_memory(int(load["memory"] * 2**20))
    # If the main module has no file, python-dotenv's `load_dotenv()` reads the current folder's
    # .env, and the function gets every secret that was withheld from it.
    sys.modules["__main__"].__file__ = str(Path(__file__).with_name("__init__.py"))
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)  # before the import, which may hold on to it
    if load["mentions_adk"]:
        AdkStandIn().install()
    try:
        target = _load(*folders, load["file"], load["name"], load["layout"])
    except BaseException as error:
        channel.sendall(failure(load["id"], error, folders, "cannot be loaded:"))
        for _ in requests:  # exiting now could be taken for a crash
            pass
    else:
        channel.sendall(success(load["id"], None))
        Dispatcher(channel, target, folders, loop).run(requests)


def _limit_memory(limit: int) -> None:
    """Address space that is only reserved, as browsers and runtimes do on a vast scale, is free."""
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    with suppress(ValueError, OverflowError):  # the system's own limit is lower, or it has none
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))


def _read(channel: socket.socket) -> Iterator[Request]:
    with suppress(ConnectionError), channel.makefile("rb") as lines:
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def _load(folder: Path, shared: Path, file: str, name: str, layout: str) -> Any:
    """Import the entry file as part of a package, so that relative and bare imports both work."""
    sys.path[:0] = str(folder.parent), str(shared)
    # A lone `wikipedia.py` must be able to import the library of that name, so it stays off the
    # path. On Weni a sibling never hides a library; beside a script, it does.
    if layout != "file":
        os.chdir(folder)
        position = len(sys.path) if layout == "weni" else 0
        sys.path[position:position] = dict.fromkeys((str((folder / file).parent), str(folder)))
    module = ".".join((folder.name, *Path(file).with_suffix("").parts))
    target = getattr(importlib.import_module(module), name)
    if not callable(target):
        raise TypeError(f"{name} is not a function or a class")
    return target


class Dispatcher:
    """Calls run on the main thread, which imported the module, unless another call has it.

    That keeps things bound to a thread, such as a SQLite connection or a signal handler, working.
    """

    def __init__(
        self,
        channel: socket.socket,
        target: Any,
        folders: tuple[Path, Path],
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._channel = channel
        self._target = target
        self._folders = folders
        self._sending = threading.Lock()
        self._main_is_taken = threading.Lock()
        self._for_main: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._loop = loop
        self._tasks: set[asyncio.Task[None]] = set()

    def run(self, requests: Iterator[Request]) -> None:
        if inspect.iscoroutinefunction(self._target):
            _in_thread(self._feed_loop, requests)
            self._loop.run_forever()
            return
        # A plain decorator may hide an async function. That gets a loop on another thread,
        # because a sync function may want to run the main thread's loop itself.
        self._loop = asyncio.new_event_loop()
        _in_thread(self._loop.run_forever)
        _in_thread(self._feed_threads, requests)
        while request := self._for_main.get():
            reply = self._answer(request)
            self._main_is_taken.release()  # before the reply, which may prompt the next call
            self._send(reply)

    def _feed_loop(self, requests: Iterator[Request]) -> None:
        for request in requests:
            self._loop.call_soon_threadsafe(self._handle, request)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _feed_threads(self, requests: Iterator[Request]) -> None:
        for request in requests:
            if self._main_is_taken.acquire(blocking=False):
                self._for_main.put(request)
                continue
            try:
                _in_thread(self._handle, request)
            except RuntimeError:  # no room for another thread
                full = WorkerError("has too many calls in progress.", "Setup", "not_run")
                self._send(failure(request["id"], full, self._folders))
        self._for_main.put(None)

    def _handle(self, request: Request) -> None:
        self._send(self._answer(request))

    def _answer(self, request: Request) -> bytes:
        """The reply, or nothing if the event loop will send it."""
        try:
            result = self._perform(request)
            if not inspect.isawaitable(result):
                return success(request["id"], result)
            self._loop.call_soon_threadsafe(self._await, request["id"], result)
            return b""
        except BaseException as error:
            return failure(request["id"], error, self._folders)

    def _await(self, number: int, result: Awaitable[Any]) -> None:
        async def finish() -> None:
            try:
                reply = success(number, await result)
            except BaseException as error:
                reply = failure(number, error, self._folders)
            self._send(reply)

        task = self._loop.create_task(finish())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _perform(self, request: Request) -> Any:
        if request["do"] == "check":
            return bool(asyncio.all_tasks(self._loop)) or any(
                map(_is_at_work, threading.enumerate())
            )
        if request["do"] == "import":
            return [why_import_fails(statement) for statement in request["statements"]]
        if isinstance(self._target, type):
            return weni_classes.perform(self._target, request)
        if request["do"] == "describe":
            return self._signature.describe()
        return self._signature.call(request["arguments"], request["caller"])

    @cached_property
    def _signature(self) -> Signature:
        return Signature(self._target)

    def _send(self, reply: bytes) -> None:
        with self._sending, suppress(ConnectionError):
            self._channel.sendall(reply)


def _is_at_work(thread: threading.Thread) -> bool:
    """The threads of a pool stay when it has nothing to do, so they do not count."""
    is_pooled = thread.name.startswith(("ThreadPoolExecutor", "asyncio_"))
    return not (thread.daemon or is_pooled or thread is threading.main_thread())


def _in_thread(function: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()
