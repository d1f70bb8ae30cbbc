"""The `mcp` command: serve the notes, or print what a host needs to start the server."""

import os
import signal
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from second_brain.cli import options
from second_brain.cli.output import show_json, warn
from second_brain.errors import InvalidInputError

if TYPE_CHECKING:
    from second_brain.config import Settings
    from second_brain.mcp_server import MCPServer

_LOOPBACK = "127.0.0.1"
_PORT = 8765


class Client(StrEnum):
    VSCODE = "vscode"
    CLAUDE_CODE = "claude-code"
    CLAUDE_DESKTOP = "claude-desktop"
    CURSOR = "cursor"


def mcp(
    notes: options.Notes = None,
    include: Annotated[
        list[str] | None, typer.Option("--in", metavar="DIR", help="Serve only this folder. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Never serve this folder. Repeatable.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer no tool that writes or runs.")] = False,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP instead of stdio.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _LOOPBACK,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = _PORT,
    other_hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="Another name that clients use. Repeatable."),
    ] = None,
    client: Annotated[Client | None, typer.Option("--print-config", help="Print a host's configuration.")] = None,
    as_json: options.Json = False,
) -> None:
    """Serve your notes to an MCP host such as VS Code."""
    from second_brain.cli.heap import keep_trimmed
    from second_brain.config import Settings
    from second_brain.mcp_server import MCPServer, client_config

    if not http and (host != _LOOPBACK or port != _PORT or other_hosts):
        raise InvalidInputError("--host, --port and --allow-host need --http.")
    if not host.strip():
        raise InvalidInputError("--host is empty; give an address such as 127.0.0.1.")
    if client:
        settings = Settings.load()
        limits = client_config.limit_arguments(settings, notes, include or (), exclude or (), read_only=read_only)
        if http:
            _print_http_config(client, settings, host, port, limits, as_json=as_json)
        else:
            _print_config(client, client_config.stdio_entry(settings, limits), as_json=as_json)
            if secrets := client_config.secrets_left_out(settings):
                warn(
                    f"Left out as secret: {', '.join(secrets)}. To use your chat model there, and not the host's, "
                    f"put its settings in {settings.home / 'config.toml'}."
                )
        return
    tools = MCPServer(notes=notes, include=include or (), exclude=exclude or (), read_only=read_only)
    keep_trimmed()
    if http:
        _serve_http(tools, host, port, other_hosts or [], as_json=as_json)
    else:
        _serve_stdio(tools)


def _print_config(client: Client, entry: dict[str, object], *, as_json: bool) -> None:
    from second_brain.mcp_server.client_config import claude_code_command, configuration_file

    if client == Client.CLAUDE_CODE and not as_json:
        print(claude_code_command(entry))
    else:
        show_json(configuration_file(client, entry), indent=2)


def _print_http_config(
    client: Client, settings: "Settings", host: str, port: int, limits: list[str], *, as_json: bool
) -> None:
    from second_brain.mcp_server.client_config import command_line, http_entry, server_url
    from second_brain.mcp_server.token import bearer_token

    if client == Client.CLAUDE_DESKTOP:
        raise InvalidInputError("Claude Desktop's file takes stdio servers only; leave out --http.")
    if port == 0:
        raise InvalidInputError("A configuration needs a fixed --port, and 0 picks another each time.")
    _print_config(client, http_entry(server_url(host, port), bearer_token(settings)), as_json=as_json)
    # An address carries no limits, so they have to be given again to the server itself.
    command = command_line(["brain", "mcp", "--http", "--host", host, "--port", str(port), *limits])
    warn(f"Start the server with: {command}")


def _serve_stdio(tools: "MCPServer") -> None:
    from second_brain.mcp_server.transports import serve_stdio

    # Python's own handler would wait for the thread that is reading the input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve_stdio(tools)
    # Threads may still be inside a model or a download. Every write is atomic, so nothing needs them to finish.
    os._exit(0)


def _serve_http(tools: "MCPServer", host: str, port: int, other_hosts: list[str], *, as_json: bool) -> None:
    from second_brain.mcp_server.token import token_file
    from second_brain.mcp_server.transports import serve_http

    def listening(url: str) -> None:
        file = token_file(tools.brain.settings)
        if as_json:
            show_json({"url": url, "token_file": str(file) if file else None})
        else:
            warn(f"Listening on {url}. The bearer token is in {file or 'the mcp_token setting'}.")

    serve_http(tools, host, port, other_hosts, listening)
