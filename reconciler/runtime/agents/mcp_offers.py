"""The tools of MCP servers as a model can call them."""

import asyncio
import base64
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from google.adk.agents.context import Context
from google.genai.types import Part
from mcp import types

from reconciler.model.data import to_data
from reconciler.model.digests import canonical, digest
from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Tool
from reconciler.model.wording import did_you_mean
from reconciler.runtime.agents.mcp import McpCallError, McpServer
from reconciler.runtime.agents.tools import CallResult, OfferedTool
from reconciler.runtime.apm import Trace

# What OpenAI, Anthropic and Gemini all accept as an image.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp")
_LARGEST_IMAGE = 3_750_000  # bytes


def servers_of(tools: Mapping[str, Tool]) -> list[str]:
    for name, tool in tools.items():
        if not tool.mcp_config_name:
            message = f"tool.{name} has no MCP server. Apply its definition again."
            raise WowbitsError(message, code="damaged-row")
    return sorted({str(tool.mcp_config_name) for tool in tools.values()})


class McpOffers:
    """What the servers offer during one message, through the given tools of type `MCP_SERVER`."""

    def __init__(
        self, tools: Mapping[str, Tool], servers: Mapping[str, McpServer], trace: Trace
    ) -> None:
        self._tools, self._servers, self._trace = tools, servers, trace
        self._listed: dict[str | None, list[types.Tool]] = {}  # by the servers that answered

    async def ask_servers(self, warn_once: Callable[[str], None]) -> None:
        answers = await asyncio.gather(*(server.tools() for server in self._servers.values()))
        self._listed = {n: a for n, a in zip(self._servers, answers, strict=True) if a is not None}
        for name, tool in self._tools.items():
            if tool.mcp_config_name in self._listed:
                known = [listed.name for listed in self._listed[tool.mcp_config_name]]
                for lacking in sorted(set(tool.tool_filter).difference(known)):
                    warn_once(
                        f'The tool_filter of tool.{name} names "{lacking}", which '
                        f"mcp.{tool.mcp_config_name} does not have.{did_you_mean(lacking, known)}"
                    )

    def through(self, names: Sequence[str]) -> list[OfferedTool]:
        """Each of the servers' tools that a tool with one of these names lets through, once."""
        own = [self._tools[name] for name in names if name in self._tools]
        offers = []
        for server in dict.fromkeys(tool.mcp_config_name for tool in own):
            reaching = [tool for tool in own if tool.mcp_config_name == server]
            for listed in self._listed.get(server, ()):
                if ways := [
                    t for t in reaching if not t.tool_filter or listed.name in t.tool_filter
                ]:
                    offers.append(self._offer(self._servers[str(server)], listed, ways))
        return offers

    def _offer(self, server: McpServer, listed: types.Tool, ways: list[Tool]) -> OfferedTool:
        """Of several tools that let it through, the strictest approval and timeout count."""
        needs_approval = any(tool.require_confirmation for tool in ways)
        seconds = min((tool.timeout for tool in ways if tool.timeout), default=None)
        traced = any(tool.apm for tool in ways)
        runs = [server.key, listed.name, listed.description, listed.input_schema]
        return OfferedTool(
            name=listed.name,
            qualifier=server.address.name,
            description=listed.description or "",
            parameters=listed.input_schema,
            call=partial(self._call, server, listed.name, seconds, traced),
            needs_approval=needs_approval,
            digest=digest([runs, [to_data(tool) for tool in ways]]),
        )

    async def _call(
        self,
        server: McpServer,
        name: str,
        seconds: float | None,
        traced: bool,
        arguments: dict[str, Any],
        _context: Context,
    ) -> CallResult:
        with self._trace.tool(name, traced=traced, server=server.address.name) as span:
            try:
                result = await server.call(name, arguments, seconds)
            except McpCallError as error:
                span.error = "McpError"
                return CallResult.error(error.status, str(error))
            response, media = _without_base64(result)
            if not result.is_error:
                return CallResult.of(response, media)
            span.error = "ToolError"
            silent = f"{name} of {server.address} reported an error and gave no cause."
            return CallResult.error("failed", server.redact(_cause(response)) or silent)


def _without_base64(result: types.CallToolResult) -> tuple[dict[str, Any], list[Part]]:
    """The result with a few words in place of each piece of binary data, and its images."""
    response = result.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)
    media, placeholders = [], {}
    for block in response.get("content", ()):
        holder, key = (block["resource"], "blob") if "resource" in block else (block, "data")
        if key not in holder:
            continue
        kind, data = holder.get("mimeType", "unknown type"), _decoded(holder[key])
        attached = kind in _IMAGE_TYPES and 0 < len(data) <= _LARGEST_IMAGE
        if attached:
            media.append(Part.from_bytes(data=data, mime_type=kind))
        fate = "attached" if attached else "left out"
        placeholders[holder[key]] = f"[{kind}, {len(data)} bytes, {fate}]"
    # A server may repeat the data in `structuredContent`.
    return _replaced(response, placeholders) if placeholders else response, media


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        return b""


def _replaced(value: Any, texts: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, texts) for item in value]
    return texts.get(value, value) if value and isinstance(value, str) else value


def _cause(response: Mapping[str, Any]) -> str:
    """The text of a failed result, or else whatever else it holds."""
    blocks = response.get("content", [])
    rest = response.get("structuredContent") or [block for block in blocks if "text" not in block]
    text = " ".join(block.get("text", "") for block in blocks).strip()
    return text or (canonical(rest) if rest else "")
