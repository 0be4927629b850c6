"""A real MCP server. Its argument is the transport; over HTTP it prints its port first."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, Tool

SHELF = {"type": "object", "properties": {"shelf": {"type": "integer"}}, "required": ["shelf"]}
ODD_SCHEMAS = {
    "bare": {"type": "object"},
    "loose": {"type": "object", "properties": {"tags": {"type": "array"}, "value": {}}},
    "either": {
        "type": "object",
        "anyOf": [{"$ref": "#/$defs/shelf"}, {"properties": {"isbn": {"type": "string"}}}],
        "$defs": {"shelf": SHELF},
    },
}


class Stockroom(MCPServer):
    async def list_tools(self):
        """With SPARE_TOOLS set, it also lists that many tools, and some with odd schemas."""
        spare = int(os.environ.get("SPARE_TOOLS", 0))
        schemas = ODD_SCHEMAS | {f"spare_{n}": SHELF for n in range(spare)} if spare else {}
        odd = [Tool(name=name, input_schema=schema) for name, schema in schemas.items()]
        return [*await super().list_tools(), *odd]


server = Stockroom("stockroom", log_level="CRITICAL")


@server.tool()
def count_stock(item: str) -> int:
    """How many of an item are on the shelf."""
    if item == "unicorn":
        raise ToolError(f"No shelf holds that. Your key is {os.environ.get('STOCK_KEY')}.")
    return len(item)


@server.tool()
def who_asks(ctx: Context) -> str:
    """The process that answers, and the credential that it got."""
    request = ctx.request_context.request
    given = request.headers.get("authorization") if request else os.environ.get("STOCK_KEY")
    return f"{os.getpid()} {given}"


@server.tool()
async def note(path: str, seconds: float = 0) -> str:
    """Adds a line to a file, and then takes its time."""
    with open(path, "a") as file:
        file.write("noted\n")
    await asyncio.sleep(seconds)
    return "Noted."


@server.tool()
def photograph(kind: str) -> Image:
    return Image(data=b"\x89PNG" * 75_000, format=kind)


@server.tool()
def shrug() -> CallToolResult:
    return CallToolResult(content=[], is_error=True)


if __name__ == "__main__":
    if sys.argv[1] == "stdio":
        server.run("stdio")
    else:
        app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
        listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
