"""The tools that each node of an agent is offered for one message."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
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
        self._closers = AsyncExitStack()
        self._closers.push_async_callback(self._functions.aclose)

    async def aclose(self) -> None:
        """End every worker and every connection to an MCP server."""
        await self._closers.aclose()

    def substitute(self, release: Release, name: str) -> Sequence[OfferedTool] | None:
        """Override this to mock a tool. Its worker or server is then not started."""
        return None

    @asynccontextmanager
    async def opened(
        self, blueprint: Blueprint, trace: Trace
    ) -> AsyncIterator[dict[Address, list[OfferedTool]]]:
        """What each `llm` node may call. Raises if an MCP server that it needs cannot be used."""
        release = blueprint.release
        local: dict[str, Sequence[OfferedTool]] = {}
        functions, remote = [], {}
        for name in sorted({n for node in blueprint.llm_nodes for n in blueprint[node].tools}):
            tool = release.get(Tool, name)
            if (substitutes := self.substitute(release, name)) is not None:
                local[name] = substitutes
            elif tool.type == PYTHON_FUNCTION:
                functions.append(name)
            elif tool.type == MCP_SERVER:
                remote[name] = tool
            else:
                self._warn_once(
                    f"tool.{name} has type {tool.type}, which nothing can run, so it is left out."
                )
        async with self._remote(release, remote, trace) as remote_offers:
            offers = await asyncio.gather(
                *(self._functions.offer(release, name, trace) for name in functions)
            )
            local |= {name: [offer] for name, offer in zip(functions, offers, strict=True)}

            def offered_to(node: Address) -> list[OfferedTool]:
                own = blueprint[node].tools
                return [offer for name in own for offer in local.get(name, ())] + remote_offers(own)

            yield {node: offered_to(node) for node in blueprint.llm_nodes}

    @asynccontextmanager
    async def _remote(
        self, release: Release, tools: Mapping[str, Tool], trace: Trace
    ) -> AsyncIterator[Callable[[Sequence[str]], list[OfferedTool]]]:
        """Gives what the servers offer through the tools with the given names."""
        if not tools:
            yield lambda _: []
            return
        from reconciler.runtime.agents.mcp_offers import McpOffers, servers_of

        async with self._servers.using(release, servers_of(tools)) as servers:
            offers = McpOffers(tools, servers, trace)
            await offers.ask_servers(self._warn_once)
            yield offers.through

    @cached_property
    def _servers(self) -> "McpServers":
        """The MCP SDK is slow to import, so that waits until an agent has a server."""
        from reconciler.runtime.agents.mcp import McpServers

        servers = McpServers(self._output, self._idle_limits, self._warn)
        self._closers.push_async_callback(servers.aclose)
        return servers
