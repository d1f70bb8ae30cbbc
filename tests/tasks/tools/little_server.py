"""An MCP server for plans to call: over stdio, or over HTTP on the listening socket whose descriptor is given."""

import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("little")


@server.tool()
def add(a: int, b: int) -> dict[str, int]:
    return {"sum": a + b}


@server.tool()
def surroundings() -> dict[str, str]:
    return {**os.environ, "folder": os.getcwd()}


@server.tool()
def token(context: Context) -> dict[str, str]:
    return {"token": context.request_context.request.headers["authorization"]}


@server.tool()
def refuse() -> str:
    raise ToolError("not\x1b[2J\ntoday")


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
async def hang(file: str) -> str:
    Path(file).write_text(str(os.getpid()), encoding="utf-8")
    return await anyio.sleep_forever()


if __name__ == "__main__":
    if sys.argv[1:]:
        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        server.run()
