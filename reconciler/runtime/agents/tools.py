"""Functions and MCP tools as ADK tools. A failure is a result, so the model can go on."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from google.adk.agents.context import Context
from google.adk.tools.base_tool import BaseTool

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Tool
from reconciler.model.kinds.tool import MCP_SERVER, PYTHON_FUNCTION
from reconciler.runtime.agents.adk_private import DeclaredTool
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.mcp import McpServer, McpServers
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import FunctionRunner, FunctionTool, ToolError, function_tool

_CONTACT_FIELDS = "weni_contact_fields"  # in the session's state
_ANY_ARGUMENTS = {"type": "object", "properties": {}}


@dataclass(frozen=True)
class OfferedTool:
    """A function, an MCP server's tool or a skill, as a model can call it."""

    name: str
    qualifier: str  # put before the name if another tool already has that name
    description: str
    parameters: Any
    call: Callable[[dict[str, Any], Context], Awaitable[Any]]


class _AdkTool(DeclaredTool):
    def __init__(self, name: str, offered: OfferedTool) -> None:
        super().__init__(name, offered.description, offered.parameters)
        self._offered = offered

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        result = await self._offered.call(args, tool_context)
        return result if result and isinstance(result, dict) else {"result": result}


def adk_tools(all_offered: Iterable[OfferedTool]) -> list[BaseTool]:
    """Give each tool a unique name that every provider accepts. A clash renames the later one."""
    tools: dict[str, BaseTool] = {}
    for offered in all_offered:
        name = _accepted(offered.name)
        if name in tools:
            name = _accepted(f"{offered.qualifier}_{offered.name}")
        while name in tools:
            name = _accepted(f"n{len(tools)}_{name}")
        tools[name] = _AdkTool(name, offered)
    return list(tools.values())


def _accepted(name: str) -> str:
    return re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", name)[:64]


@dataclass(frozen=True)
class Toolbox:
    functions: FunctionRunner
    servers: McpServers
    warn_once: Callable[[str], None]

    @asynccontextmanager
    async def opened(
        self, blueprint: Blueprint, trace: Trace
    ) -> AsyncIterator[dict[Address, list[OfferedTool]]]:
        """What each `llm` node may call during one turn. Raises if an MCP server cannot be used."""
        release = blueprint.release
        names = sorted({name for node in blueprint.llm_nodes for name in blueprint[node].tools})
        tools = {name: release.get(Tool, name) for name in names}
        server_of = {n: _server_name(n, t) for n, t in tools.items() if t.type == MCP_SERVER}
        functions = [function_tool(release, n) for n in names if tools[n].type == PYTHON_FUNCTION]
        for name, tool in tools.items():
            if tool.type not in (MCP_SERVER, PYTHON_FUNCTION):
                self.warn_once(
                    f"tool.{name} has type {tool.type}, which nothing can run, so it is left out."
                )
        async with self.servers.using(release, set(server_of.values())) as servers:
            listed, declared = await asyncio.gather(
                asyncio.gather(*(server.tools() for server in servers.values())),
                asyncio.gather(*(self._function(tool, trace) for tool in functions)),
            )
            remote = dict(zip(servers, listed, strict=True))
            local = dict(zip((tool.address.name for tool in functions), declared, strict=True))

            def offered_to(node: Address) -> list[OfferedTool]:
                own = blueprint[node].tools
                traced = {server_of[name] for name in own if name in server_of and tools[name].apm}
                return [local[name] for name in own if name in local] + [
                    _remote(servers[server], tool, trace, traced=server in traced)
                    for server in dict.fromkeys(server_of[n] for n in own if n in server_of)
                    for tool in remote[server]
                ]

            yield {node: offered_to(node) for node in blueprint.llm_nodes}

    async def _function(self, tool: FunctionTool, trace: Trace) -> OfferedTool:
        async def call(arguments: dict[str, Any], context: Context) -> Any:
            fields = context.state.get(_CONTACT_FIELDS) or {}
            contact = {"fields": fields} if fields else None
            try:
                with trace.tool(
                    tool.address.name, traced=tool.spec.apm, digest=tool.function.digest
                ):
                    result = await self.functions.call(tool, arguments, contact=contact)
            except ToolError as error:
                return {"error": str(error)}
            if saved := tool.contact_fields(arguments):
                context.state[_CONTACT_FIELDS] = {**context.state.get(_CONTACT_FIELDS, {}), **saved}
            if tool.is_final(result):
                context.actions.skip_summarization = True
            return result

        try:
            declared = await self.functions.declare(tool)
        except ToolError as error:
            # The agent's other tools still work, and a call of this one tells the model why not.
            self.warn_once(f"{tool.address} cannot be used: {error}")
            return OfferedTool(tool.name, "tool", tool.spec.description, _ANY_ARGUMENTS, call)
        return OfferedTool(declared.name, "tool", declared.description, declared.parameters, call)


def _server_name(name: str, tool: Tool) -> str:
    if not tool.mcp_config_name:
        raise WowbitsError(
            f"tool.{name} has no MCP server. Apply its definition again.", code="damaged-row"
        )
    return tool.mcp_config_name


def _remote(server: McpServer, tool: Any, trace: Trace, *, traced: bool) -> OfferedTool:
    async def call(arguments: dict[str, Any], context: Context) -> Any:
        with trace.tool(tool.name, traced=traced, server=server.address.name) as span:
            result = await tool.run_async(args=arguments, tool_context=context)
            if "error" in result:
                span.error = "McpError"
                return {"error": f"{server.address}: {server.redact(result['error'])}"}
            if result.get("isError"):
                span.error = "ToolError"
                said = " ".join(part.get("text", "") for part in result.get("content", ()))
                return {"error": server.redact(said)}
            return result

    schema = tool.raw_mcp_tool.input_schema
    return OfferedTool(tool.name, server.address.name, tool.description, schema, call)
