"""Functions and MCP tools as ADK tools. A failure is a result, so the model can go on."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from google.adk.agents.context import Context
from google.adk.tools.base_tool import BaseTool
from google.genai import types

from reconciler.model.address import Address
from reconciler.model.errors import WowbitsError
from reconciler.runtime.agents.blueprint import Blueprint
from reconciler.runtime.agents.mcp import Server, Servers
from reconciler.runtime.apm import Trace
from reconciler.runtime.functions import FunctionRunner, FunctionTool, ToolError, function_tool

_CONTACT_FIELDS = "weni_contact_fields"  # in the session's state
_ANY_ARGUMENTS = {"type": "object", "properties": {}}


@dataclass(frozen=True)
class Offer:
    """Something that a model can call."""

    name: str
    qualifier: str  # joins the name if another offer has taken that
    description: str
    parameters: Any
    call: Callable[[dict[str, Any], Context], Awaitable[Any]]


class _Tool(BaseTool):
    def __init__(self, name: str, offer: Offer) -> None:
        super().__init__(name=name, description=offer.description)
        self._offer = offer

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name,
            description=self.description,
            parameters_json_schema=self._offer.parameters,
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        result = await self._offer.call(args, tool_context)
        return result if result and isinstance(result, dict) else {"result": result}


def adk_tools(offers: Iterable[Offer]) -> list[BaseTool]:
    """Each offer under a name of its own that every provider accepts. The first keeps its name."""
    tools: dict[str, BaseTool] = {}
    for offer in offers:
        name = _accepted(offer.name)
        if name in tools:
            name = _accepted(f"{offer.qualifier}_{offer.name}")
        while name in tools:
            name = _accepted(f"n{len(tools)}_{name}")
        tools[name] = _Tool(name, offer)
    return list(tools.values())


def _accepted(name: str) -> str:
    return re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", name)[:64]


@dataclass(frozen=True)
class Toolbox:
    functions: FunctionRunner
    servers: Servers
    warn_once: Callable[[str], None]

    @asynccontextmanager
    async def opened(
        self, plan: Blueprint, trace: Trace
    ) -> AsyncIterator[dict[Address, list[Offer]]]:
        """What each `llm` node may call during one turn. Raises if an MCP server cannot be used."""
        tools = sorted({tool for node in plan.llm_nodes for tool in plan.tools(node)})
        served = {t: _server_of(plan, t) for t in tools if plan[t]["type"] == "MCP_SERVER"}
        functions = [
            function_tool(plan.state, t) for t in tools if plan[t]["type"] == "PYTHON_FUNCTION"
        ]
        for tool in tools:
            if plan[tool]["type"] not in ("MCP_SERVER", "PYTHON_FUNCTION"):
                kind = plan[tool]["type"]
                self.warn_once(f"{tool} has type {kind}, which nothing can run, so it is left out.")
        async with self.servers.using(plan.state, set(served.values())) as servers:
            listed, declared = await asyncio.gather(
                asyncio.gather(*(server.tools() for server in servers.values())),
                asyncio.gather(*(self._function(tool, trace) for tool in functions)),
            )
            remote = dict(zip(servers, listed, strict=True))
            local = {tool.address: offer for tool, offer in zip(functions, declared, strict=True)}

            def offers(node: Address) -> list[Offer]:
                own = plan.tools(node)
                traced = {served[tool] for tool in own if tool in served and plan[tool]["apm"]}
                return [local[tool] for tool in own if tool in local] + [
                    _remote(servers[server], tool, trace, traced=server in traced)
                    for server in dict.fromkeys(served[tool] for tool in own if tool in served)
                    for tool in remote[server]
                ]

            yield {node: offers(node) for node in plan.llm_nodes}

    async def _function(self, tool: FunctionTool, trace: Trace) -> Offer:
        async def call(arguments: dict[str, Any], context: Context) -> Any:
            fields = context.state.get(_CONTACT_FIELDS) or {}
            contact = {"fields": fields} if fields else None
            try:
                with trace.tool(tool.address.name, traced=tool.apm, digest=tool.function.digest):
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
            return Offer(tool.name, "tool", tool.spec["description"], _ANY_ARGUMENTS, call)
        return Offer(declared.name, "tool", declared.description, declared.parameters, call)


def _server_of(plan: Blueprint, tool: Address) -> Address:
    if not plan[tool]["mcp_config_name"]:
        raise WowbitsError(f"{tool} has no MCP server. Apply its definition again.")
    return Address("mcp", plan[tool]["mcp_config_name"])


def _remote(server: Server, tool: Any, trace: Trace, *, traced: bool) -> Offer:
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
    return Offer(tool.name, server.address.name, tool.description, schema, call)
