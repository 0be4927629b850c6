"""Connections to MCP servers, kept from one message to the next."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from typing import Any, TextIO

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.mcp_tool.mcp_session_manager import (
    SseConnectionParams,
    StdioConnectionParams,
    StreamableHTTPConnectionParams,
)
from google.adk.tools.mcp_tool.mcp_toolset import McpToolset
from mcp import MCPError, StdioServerParameters
from pydantic import ValidationError

from reconciler.model.address import Address
from reconciler.model.data import to_data
from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Mcp
from reconciler.model.kinds.spec import same
from reconciler.model.release import Release
from reconciler.runtime.agents.env_references import resolve
from reconciler.runtime.agents.mcp_processes import StdioSessions
from reconciler.runtime.idle import IdleLimits

_Connection = StdioConnectionParams | SseConnectionParams | StreamableHTTPConnectionParams


class McpServer:
    """One MCP server with one set of settings. It connects on first use, and after a failure."""

    def __init__(self, address: Address, spec: Mcp, output: TextIO) -> None:
        self.address = address
        self.spec = spec
        self.open_turns = 0
        self.last_used = time.monotonic()
        resolved = resolve(address, spec)
        self.redact = resolved.redact
        connection = _connection(address, resolved.spec)
        self._toolset = McpToolset(connection_params=connection)
        if isinstance(connection, StdioConnectionParams):
            StdioSessions(connection, output).install_in(self._toolset)
        self._reconnections = 0

    async def tools(self) -> list[BaseTool]:
        """Ask the server for its tools. Raises if it is down, which ADK alone would ignore."""
        try:
            return await self._listed()
        except Exception as error:
            raise WowbitsError(
                f"{self.address} cannot be reached: {self.redact(_root_cause(error))}. "
                "Check that the server runs, and its address and credentials.",
                code="mcp-unreachable",
            ) from None

    async def _listed(self) -> list[BaseTool]:
        """A server that has restarted rejects the old session, which ADK would go on using."""
        before = self._reconnections
        try:
            return list(await self._toolset.get_tools())
        except ConnectionError as error:
            if self._reconnections == before:  # else another message has just reconnected
                if not isinstance(error.__cause__, MCPError):
                    raise
                self._reconnections += 1
                await self.close()
        return list(await self._toolset.get_tools())

    async def close(self) -> None:
        await self._toolset.close()


class McpServers:
    """The open servers. Releases that define a server alike share it."""

    def __init__(self, output: TextIO, idle_limits: IdleLimits) -> None:
        self._output = output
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
        key = canonical([name, to_data(spec)])
        if key not in self._open:
            self._open[key] = McpServer(Address("mcp", name), spec, self._output)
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


def _connection(address: Address, spec: Mcp) -> _Connection:
    config = spec.config
    if not isinstance(config, dict):
        raise WowbitsError(f"{address} has a config that is not a mapping.", code="bad-mcp-config")
    transport = spec.transport
    timeout = config.get("timeout", 60)
    try:
        if transport == "stdio":
            process = StdioServerParameters(
                command=config.get("command"),  # type: ignore[arg-type]
                args=[_as_text(argument) for argument in config.get("args", ())],
                env=_as_texts(config.get("env", {})),
            )
            return StdioConnectionParams(server_params=process, timeout=timeout)
        if transport not in ("http", "sse"):
            raise WowbitsError(
                f'{address} has the transport_mode "{transport}". Write http, sse or stdio.',
                code="bad-mcp-config",
            )
        if not spec.url:
            raise WowbitsError(f"{address} has no url.", code="bad-mcp-config")
        return (SseConnectionParams if transport == "sse" else StreamableHTTPConnectionParams)(
            url=spec.url,
            headers=_as_texts(config.get("headers", {})),
            timeout=timeout,
            sse_read_timeout=config.get("sse_read_timeout", 300),
        )
    except ValidationError as error:
        problem = error.errors()[0]  # the whole message would quote the value
        raise WowbitsError(
            f"{address} has a bad config.{problem['loc'][0]}: {problem['msg']}.",
            code="bad-mcp-config",
        ) from None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else canonical(value)


def _as_texts(values: Any) -> Any:
    return {k: _as_text(v) for k, v in values.items()} if isinstance(values, dict) else values


def _root_cause(error: BaseException) -> str:
    """The message of the innermost error that has one. The outer ones only name task groups."""
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return (inner and _root_cause(inner)) or str(error).partition("\n")[0].rstrip(".")
