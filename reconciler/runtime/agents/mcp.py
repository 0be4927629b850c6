"""Connections to MCP servers, kept from one message to the next."""

import asyncio
from collections.abc import AsyncIterator, Collection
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
from reconciler.model.errors import WowbitsError
from reconciler.model.specs import Spec, canonical
from reconciler.model.state import State
from reconciler.runtime.agents.mcp_processes import StdioSessions
from reconciler.runtime.agents.references import resolve

_Connection = StdioConnectionParams | SseConnectionParams | StreamableHTTPConnectionParams


class Server:
    """One MCP server with one set of settings. It connects on first use, and after a failure."""

    def __init__(self, address: Address, spec: Spec, output: TextIO) -> None:
        self.address = address
        self.spec = spec
        self.users = 0
        resolved = resolve(address, spec)
        self.redact = resolved.redact
        connection = _connection(address, resolved.spec)
        self._toolset = McpToolset(connection_params=connection)
        if isinstance(connection, StdioConnectionParams):
            self._toolset._mcp_session_manager = StdioSessions(connection, output)
        self._reconnections = 0

    async def tools(self) -> list[BaseTool]:
        """Asked of the server now. ADK on its own would carry on without them if it is down."""
        try:
            return await self._listed()
        except Exception as error:
            raise WowbitsError(
                f"{self.address} cannot be reached: {self.redact(_root_cause(error))}. "
                "Check that the server runs, and its address and credentials."
            ) from None

    async def _listed(self) -> list[BaseTool]:
        """A server that has restarted rejects the old session, which ADK would go on using."""
        before = self._reconnections
        try:
            return list(await self._toolset.get_tools())
        except ConnectionError as error:
            if self._reconnections == before:  # else another message has just seen to it
                if not isinstance(error.__cause__, MCPError):
                    raise
                self._reconnections += 1
                await self.close()
        return list(await self._toolset.get_tools())

    async def close(self) -> None:
        await self._toolset.close()


class Servers:
    def __init__(self, output: TextIO) -> None:
        self._output = output
        self._open: dict[str, Server] = {}
        self._latest = State()

    @asynccontextmanager
    async def using(
        self, state: State, addresses: Collection[Address]
    ) -> AsyncIterator[dict[Address, Server]]:
        """The servers as the state defines them. One that an apply replaced closes once idle."""
        self._latest = state
        servers = {address: self._server(address, state.specs[address]) for address in addresses}
        for server in servers.values():
            server.users += 1
        try:
            yield servers
        finally:
            for server in servers.values():
                server.users -= 1
            await self._close([key for key, s in self._open.items() if self._is_obsolete(s)])

    async def aclose(self) -> None:
        await self._close(list(self._open))

    def _server(self, address: Address, spec: Spec) -> Server:
        key = canonical([address, spec])
        if key not in self._open:
            self._open[key] = Server(address, spec, self._output)
        return self._open[key]

    def _is_obsolete(self, server: Server) -> bool:
        return not server.users and self._latest.specs.get(server.address) != server.spec

    async def _close(self, keys: list[str]) -> None:
        await asyncio.gather(*(self._open.pop(key).close() for key in keys))


def _connection(address: Address, spec: Spec) -> _Connection:
    config = spec["config"]
    if not isinstance(config, dict):
        raise WowbitsError(f"{address} has a config that is not a mapping.")
    transport = config.get("transport_mode") or ("stdio" if "command" in config else "http")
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
                f'{address} has the transport_mode "{transport}". Write http, sse or stdio.'
            )
        if not spec["url"]:
            raise WowbitsError(f"{address} has no url.")
        return (SseConnectionParams if transport == "sse" else StreamableHTTPConnectionParams)(
            url=spec["url"],
            headers=_as_texts(config.get("headers", {})),
            timeout=timeout,
            sse_read_timeout=config.get("sse_read_timeout", 300),
        )
    except ValidationError as error:
        problem = error.errors()[0]  # the whole message would quote the value
        raise WowbitsError(
            f"{address} has a bad config.{problem['loc'][0]}: {problem['msg']}."
        ) from None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else canonical(value)


def _as_texts(values: Any) -> Any:
    return {k: _as_text(v) for k, v in values.items()} if isinstance(values, dict) else values


def _root_cause(error: BaseException) -> str:
    """The innermost error that has something to say. The outer ones speak of task groups."""
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return (inner and _root_cause(inner)) or str(error).partition("\n")[0].rstrip(".")
