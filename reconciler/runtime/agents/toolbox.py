"""The tools that each node of an agent is offered for one message."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, TextIO

from reconciler.model.address import Address
from reconciler.model.kinds import Tool
from reconciler.model.kinds.tool import MCP_SERVER, PYTHON_FUNCTION
from reconciler.model.release import Release
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.function_offers import FunctionOffers
from reconciler.runtime.agents.tools import OfferedTool
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import FunctionRunner
from reconciler.runtime.idle import IdleLimits
from reconciler.runtime.notices import Notice

if TYPE_CHECKING:
    from reconciler.runtime.agents.mcp import McpServers


class Toolbox:
    def __init__(
        self,
        functions: FunctionRunner,
        output: TextIO,
        idle_limits: IdleLimits,
        warn: Callable[[str], None],
        warn_once: Callable[[str], None],
    ) -> None:
        self._output, self._idle_limits = output, idle_limits
        self._warn, self._warn_once = warn, warn_once
        self._functions = FunctionOffers(functions, warn_once)
        self._servers: McpServers | None = None

    async def aclose(self) -> None:
        """End every worker and every connection to an MCP server."""
        try:
            if self._servers:
                await self._servers.aclose()
        finally:
            await self._functions.aclose()

    @asynccontextmanager
    async def opened(
        self,
        blueprint: Blueprint,
        trace: Trace,
        only: Collection[str] | None = None,
        *,
        patient: bool = False,
    ) -> AsyncIterator[dict[Address, list[OfferedTool]]]:
        """What each `llm` node may call: its functions in its own order, then MCP servers' tools.

        Given `only`, other tools are left out, and no worker or server is started for them.
        With `patient`, it waits for each function to load, however long that takes.
        Raises `WowbitsError` if an MCP server that is needed cannot be used.
        """
        release = blueprint.release
        names = {name for node in blueprint.llm_nodes for name in blueprint[node].tools}
        functions, remote = [], {}
        for name in sorted(names if only is None else names.intersection(only)):
            tool = release.get(Tool, name)
            if tool.type == PYTHON_FUNCTION:
                functions.append(name)
            elif tool.type == MCP_SERVER:
                remote[name] = tool
            else:
                text = (
                    f"tool.{name} has type {tool.type}, which nothing can run, so it is left out."
                )
                self._warn_once(Notice("tool-unusable", text))
        async with self._remote(release, remote, trace) as remote_offers:
            offers = await asyncio.gather(
                *(self._functions.offer(release, name, trace, patient) for name in functions)
            )
            local = dict(zip(functions, offers, strict=True))

            def offered_to(node: Address) -> list[OfferedTool]:
                own = blueprint[node].tools
                return [local[name] for name in own if name in local] + remote_offers(own)

            yield {node: offered_to(node) for node in blueprint.llm_nodes}

    @asynccontextmanager
    async def _remote(
        self, release: Release, tools: Mapping[str, Tool], trace: Trace
    ) -> AsyncIterator[Callable[[Sequence[str]], list[OfferedTool]]]:
        """Gives what the servers offer through the tools with the given names."""
        # The MCP SDK is slow to import, so that waits until an agent has a server. From then on
        # the servers hear of every release, so that those which it has removed are closed.
        if not (tools or self._servers):
            yield lambda _: []
            return
        from reconciler.runtime.agents.mcp import McpServers
        from reconciler.runtime.agents.mcp_offers import McpOffers, servers_of

        self._servers = self._servers or McpServers(self._output, self._idle_limits, self._warn)
        async with self._servers.using(release, servers_of(tools)) as servers:
            offers = McpOffers(tools, servers, trace)
            await offers.ask_servers(self._warn_once)
            yield offers.through
