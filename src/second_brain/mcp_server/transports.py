"""Serving over standard input and output, or over HTTP."""

from collections.abc import Callable, Sequence

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from second_brain.listening import bears_token, listen
from second_brain.mcp_server.client_config import server_url, url_host
from second_brain.mcp_server.protocol import build_server
from second_brain.mcp_server.token import bearer_token
from second_brain.mcp_server.tools import MCPServer


def serve_stdio(tools: MCPServer) -> None:
    """Returns when the input closes."""
    with tools.brain:
        build_server(tools).run("stdio")


def serve_http(
    tools: MCPServer, host: str, port: int, other_hosts: Sequence[str], listening: Callable[[str], None]
) -> None:
    """Returns when interrupted. Raises BrainError if the address cannot be used."""
    # The SDK checks Host and Origin by itself only on loopback, so they are always spelled out.
    names = [url_host(name) for name in ("127.0.0.1", "localhost", "::1", host, *other_hosts)]
    hosts = [form for name in names for form in (name, f"{name}:*")]
    origins = [f"{scheme}://{name}" for scheme in ("http", "https") for name in hosts]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    app = build_server(tools).streamable_http_app(transport_security=security, host=host)
    guarded = _requiring_token(app, bearer_token(tools.brain.settings))
    config = uvicorn.Config(guarded, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    with tools.brain, listen(host, port, "Try another --port or --host.") as listener:
        listening(server_url(host, listener.getsockname()[1]))
        # No host is waiting yet, and the first may come much later.
        tools.brain.watch()
        uvicorn.Server(config).run([listener])


def _requiring_token(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and not bears_token(scope["headers"], token):
            problem = {"error": "Send the token from `brain mcp --http` as `Authorization: Bearer TOKEN`."}
            return await JSONResponse(problem, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        await app(scope, receive, send)

    return guarded
