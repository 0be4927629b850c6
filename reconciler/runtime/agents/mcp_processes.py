"""The processes of a stdio MCP server, which are ended even if their session is cancelled.

ADK cancels a session that is slow to open or to close. If that interrupts the MCP SDK while it is
ending the process, the process lives on and the event loop cannot close. So each process is held
by a task that ADK does not know of.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TextIO

from google.adk.tools.mcp_tool.mcp_session_manager import StdioConnectionParams
from mcp import stdio_client

from reconciler.runtime.agents.adk_private import CustomSessionManager


class StdioSessions(CustomSessionManager):
    def __init__(self, connection: StdioConnectionParams, output: TextIO) -> None:
        super().__init__(connection)
        self._command, self._output = connection.server_params, output
        self._holders: set[asyncio.Task[None]] = set()

    async def create_session(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return await super().create_session(*args, **kwargs)
        except ConnectionError:
            await self._ended()
            raise

    async def close(self) -> None:
        await super().close()
        await self._ended()

    async def _ended(self) -> None:
        if self._holders:
            await asyncio.wait(self._holders)

    @asynccontextmanager
    async def open_streams(self) -> AsyncIterator[Any]:
        streams: asyncio.Future[Any] = asyncio.Future()
        released = asyncio.Event()

        async def hold() -> None:
            async with stdio_client(self._command, self._output) as opened:
                streams.set_result(opened)
                await released.wait()

        holder = asyncio.create_task(hold())
        self._holders.add(holder)
        holder.add_done_callback(self._holders.discard)
        try:
            await asyncio.wait([streams, holder], return_when=asyncio.FIRST_COMPLETED)
            yield streams.result() if streams.done() else holder.result()  # raises the cause
        finally:
            released.set()
