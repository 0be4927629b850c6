"""One session with an MCP server, over the transport that its settings name."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, ValidationError

from reconciler.model.address import Address
from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Mcp


class Endpoint(BaseModel):
    """How to reach a server."""

    transport: str
    url: str
    headers: dict[str, str] = {}
    process: StdioServerParameters | None = None
    timeout: float  # seconds to connect and to list the tools
    sse_read_timeout: float

    @property
    def call_timeout(self) -> float:
        """The seconds that a call may take if its tool has no `timeout`."""
        return self.timeout if self.process else self.sse_read_timeout

    @asynccontextmanager
    async def streams(self, output: TextIO) -> AsyncIterator[Any]:
        # Each request has a deadline of its own, so the transports get none for reading.
        if self.process:
            async with stdio_client(self.process, output) as streams:
                yield streams
        elif self.transport == "sse":
            async with sse_client(self.url, self.headers, self.timeout, None) as streams:  # type: ignore[arg-type]
                yield streams
        else:
            limits = httpx2.Timeout(self.timeout, read=None)
            async with (
                httpx2.AsyncClient(headers=self.headers, timeout=limits) as http,
                streamable_http_client(self.url, http_client=http) as streams,
            ):
                yield streams


def endpoint_of(address: Address, spec: Mcp) -> Endpoint:
    """Raises `WowbitsError` if the settings, which a hand edit may have changed, cannot work."""
    config, transport = spec.config, spec.transport
    if not isinstance(config, dict):
        raise WowbitsError(f"{address} has a config that is not a mapping.", code="bad-mcp-config")
    if transport not in ("http", "sse", "stdio"):
        raise WowbitsError(
            f'{address} has the transport_mode "{transport}". Write http, sse or stdio.',
            code="bad-mcp-config",
        )
    if transport != "stdio" and not spec.url:
        raise WowbitsError(f"{address} has no url.", code="bad-mcp-config")
    fields = {
        "transport": transport,
        "url": spec.url,
        "timeout": config.get("timeout", 60),
        "sse_read_timeout": config.get("sse_read_timeout", 300),
    }
    if transport == "stdio":
        fields["process"] = {
            "command": config.get("command"),
            "args": [_as_text(argument) for argument in config.get("args", ())],
            "env": _as_texts(config.get("env", {})),
        }
    else:
        fields["headers"] = _as_texts(config.get("headers", {}))
    try:
        return Endpoint.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]  # the whole message would quote the value
        key = next(part for part in problem["loc"] if part != "process")
        raise WowbitsError(
            f"{address} has a bad config.{key}: {problem['msg']}.", code="bad-mcp-config"
        ) from None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else canonical(value)


def _as_texts(values: Any) -> Any:
    return {k: _as_text(v) for k, v in values.items()} if isinstance(values, dict) else values


class Connection:
    """The SDK must open and close a session in one task, so each has a task that holds it.

    Only that task's own deadline ever cancels it, so a stdio server's process is always ended.
    """

    def __init__(self, endpoint: Endpoint, output: TextIO) -> None:
        self.open_calls = 0
        self._client: Client | None = None
        self._failure: Exception = ConnectionError("the connection was closed")
        self._settled, self._released = asyncio.Event(), asyncio.Event()
        self._deadline: asyncio.Timeout | None = None
        self.task = asyncio.create_task(self._hold(endpoint, output))

    @property
    def is_usable(self) -> bool:
        return not (self.task.done() or self._released.is_set())

    async def client(self) -> Client:
        """Waits until the session is open, and raises the cause if it could not be opened."""
        await self._settled.wait()
        if self._client is None:
            raise self._failure
        return self._client

    def release(self) -> None:
        """Begin to close. `task` ends when that is done."""
        if self.is_usable and self._deadline and not self._deadline.expired():
            # A session that is open gets time to say goodbye and to end its process.
            self._deadline.reschedule(asyncio.get_running_loop().time() + 10 * bool(self._client))
        self._released.set()

    async def _hold(self, endpoint: Endpoint, output: TextIO) -> None:
        # A result that breaks the server's own schema is still the result of a call that ran.
        client = Client(
            endpoint.streams(output), mode="legacy", cache=None, validate_tool_results=False
        )
        try:
            if not self._released.is_set():
                async with asyncio.timeout(endpoint.timeout) as self._deadline, client:
                    self._deadline.reschedule(None)
                    self._client = client
                    self._settled.set()
                    await self._released.wait()
        except Exception as error:
            self._failure = error
        finally:
            self._client = None
            self._settled.set()
