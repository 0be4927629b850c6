"""Connections to MCP servers, kept from one message to the next."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from typing import Any, TextIO

from mcp import MCPError, types

from reconciler.model.address import Address
from reconciler.model.data import to_data
from reconciler.model.digests import digest
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Mcp
from reconciler.model.kinds.spec import same
from reconciler.model.release import Release
from reconciler.runtime.agents.env_references import resolve
from reconciler.runtime.agents.mcp_connection import Connection, endpoint_of
from reconciler.runtime.agents.tools import CallStatus
from reconciler.runtime.idle import IdleLimits
from reconciler.runtime.notices import Notice

OPTIONAL_PATIENCE = 10.0  # seconds that a message waits for an optional server to list its tools
# With these a server rejects a call. Any other error may come from a proxy or a lost connection.
_REJECTIONS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)
_LOST = "the connection was lost"


class McpCallError(Exception):
    def __init__(self, status: CallStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class McpServer:
    """One MCP server with one set of settings. It connects on first use, and after a failure."""

    def __init__(
        self, address: Address, spec: Mcp, key: str, output: TextIO, warn: Callable[[str], None]
    ) -> None:
        self.address, self.spec = address, spec
        self.key = key  # a digest of the name and the settings
        self.open_turns = 0
        self.last_used = time.monotonic()
        resolved = resolve(address, spec)
        self.redact = resolved.redact
        self._endpoint = endpoint_of(address, resolved.spec)
        self._output, self._warn = output, warn
        self._connection: Connection | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._listing: asyncio.Task[list[types.Tool] | str] | None = None
        self._listed: list[types.Tool] | None = None  # the last answer
        self._is_closed = False
        self._is_down = False  # an optional server failed the last message
        self._is_silent = False  # and did so by not answering

    async def tools(self) -> list[types.Tool] | None:
        """Ask for the tools. If the server is down this raises, or gives None if it is optional."""
        if not self._listing or self._listing.done():  # messages that overlap share one request
            self._listing = asyncio.create_task(self._list())
        listing, connection = self._listing, self._connection
        # A server may take one request at a time, and a message must not wait for another's call.
        is_busy = connection and connection.is_usable and connection.open_calls
        if is_busy and self._listed is not None:
            return self._listed
        # While an optional server is silent, the request goes on and no message waits for it.
        patience = 0 if self._is_silent else OPTIONAL_PATIENCE
        await asyncio.wait([listing], timeout=patience if self.spec.optional else None)
        if not listing.done():
            self._is_silent = True
        answer = listing.result() if listing.done() else _root_cause(TimeoutError())
        if isinstance(answer, list):
            return answer
        problem = f"{self.address} cannot be reached: {answer}."
        if not self.spec.optional:
            advice = "Check that the server runs, and its address and credentials."
            raise WowbitsError(f"{problem} {advice}", code="mcp-unreachable")
        if not self._is_down:
            text = f"{problem} It is optional, so agents answer without its tools for now."
            self._warn(Notice("mcp-unavailable", text))
        self._is_down = True
        return None

    async def call(
        self, name: str, arguments: dict[str, Any], seconds: float | None
    ) -> types.CallToolResult:
        """Sends the call at most once. Raises `McpCallError` if there is no result."""
        seconds = seconds or self._endpoint.call_timeout
        connection, sent = self._connected(), False
        connection.open_calls += 1
        try:
            async with asyncio.timeout(seconds):
                client = await connection.client()
                sent = True
                return await client.call_tool(name, arguments)
        except Exception as error:
            rejected = isinstance(error, MCPError) and error.code in _REJECTIONS
            late = isinstance(error, TimeoutError)
            cause = f"it did not answer within {seconds:g} s" if late else _root_cause(error)
            status: CallStatus = "failed" if rejected else "unknown" if sent else "not_run"
            raise McpCallError(status, f"{self.address}: {self.redact(cause) or _LOST}") from None
        finally:
            connection.open_calls -= 1

    async def close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._connection.release()
        await asyncio.gather(*self._holders, *filter(None, [self._listing]))

    def _connected(self) -> Connection:
        if not (self._connection and self._connection.is_usable):
            self._connection = Connection(self._endpoint, self._output)
            self._holders.add(self._connection.task)
            self._connection.task.add_done_callback(self._holders.discard)
        return self._connection

    async def _list(self) -> list[types.Tool] | str:
        """The tools, or the reason why there are none."""
        if self._is_closed:
            return _LOST
        kept, connection = self._connection, self._connected()
        try:
            tools = await self._list_over(connection)
        except Exception as error:
            self._is_silent = isinstance(error, TimeoutError) and not connection.open_calls
            if not connection.open_calls:  # closing would lose the results of those calls
                connection.release()
                if connection is kept and not self._is_silent:
                    return await self._list()  # a server that has restarted rejects old sessions
            return self.redact(_root_cause(error)) or _LOST
        self._is_down = self._is_silent = False
        self._listed = tools
        return tools

    async def _list_over(self, connection: Connection) -> list[types.Tool]:
        client = await connection.client()
        async with asyncio.timeout(self._endpoint.timeout):
            pages = [await client.list_tools()]
            while pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
        return [tool for page in pages for tool in page.tools]


class McpServers:
    """The open servers. Releases that define a server alike share it."""

    def __init__(
        self, output: TextIO, idle_limits: IdleLimits, warn: Callable[[str], None]
    ) -> None:
        self._output, self._warn = output, warn
        self._idle_limits = idle_limits
        self._open: dict[str, McpServer] = {}
        self._last_defined: dict[str, Mapping[str, Mcp]] = {}  # by the origin of a release
        self._closing = asyncio.Event()
        self._sweeper: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def using(
        self, release: Release, names: Collection[str]
    ) -> AsyncIterator[dict[str, McpServer]]:
        """The servers as the release defines them. None of them is closed during the block."""
        self._last_defined[release.origin] = release.all(Mcp)
        servers = {name: self._server(name, release.get(Mcp, name)) for name in names}
        for server in servers.values():
            server.open_turns += 1
        try:
            yield servers
        finally:
            for server in servers.values():
                server.open_turns -= 1
                server.last_used = time.monotonic()

    async def aclose(self) -> None:
        self._closing.set()  # cancelling the sweeper could leave a server half closed
        if self._sweeper:
            await self._sweeper
        await self._close(list(self._open))

    def _server(self, name: str, spec: Mcp) -> McpServer:
        key = digest([name, to_data(spec)])
        if key not in self._open:
            self._open[key] = McpServer(Address("mcp", name), spec, key, self._output, self._warn)
            self._sweeper = self._sweeper or asyncio.create_task(self._sweep())
        return self._open[key]

    async def _sweep(self) -> None:
        while not self._closing.is_set():
            try:
                await asyncio.wait_for(self._closing.wait(), self._idle_limits.check_interval)
            except TimeoutError:
                await self._close([key for key, s in self._open.items() if self._is_unused(s)])

    def _is_unused(self, server: McpServer) -> bool:
        defined = (servers.get(server.address.name) for servers in self._last_defined.values())
        is_current = any(spec and same(spec, server.spec) for spec in defined)
        expired = self._idle_limits.exceeded(server.last_used, is_current=is_current)
        return expired and not server.open_turns

    async def _close(self, keys: list[str]) -> None:
        """A server that fails to close does not keep the others open."""
        closing = [self._open.pop(key).close() for key in keys]
        await asyncio.gather(*closing, return_exceptions=True)


def _root_cause(error: BaseException) -> str:
    """The message of the innermost error that has one. The outer ones only name task groups."""
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return (inner and _root_cause(inner)) or str(error).partition("\n")[0].rstrip(".")
