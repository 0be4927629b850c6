"""A real MCP server. Its argument is the transport; over HTTP it prints its port first."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("stockroom", log_level="CRITICAL")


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


if __name__ == "__main__":
    if sys.argv[1] == "stdio":
        server.run("stdio")
    else:
        app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
        listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
