"""mcp."""

from enum import StrEnum
from typing import Annotated

import typer

from second_brain.cli import options
from second_brain.cli.output import show_json, warn
from second_brain.errors import InvalidInputError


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
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer no tool that writes a note.")] = False,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP instead of stdio.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    other_hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="Another name that clients use. Repeatable."),
    ] = None,
    client: Annotated[Client | None, typer.Option("--print-config", help="Print a host's configuration.")] = None,
    as_json: options.Json = False,
) -> None:
    """Serve your notes to an MCP host such as VS Code."""
    from second_brain.mcp_server import MCPServer, client_config
    from second_brain.mcp_server.token import TOKEN_FILE, bearer_token

    tools = MCPServer(notes=notes, include=include or (), exclude=exclude or (), read_only=read_only)
    settings = tools.brain.settings
    if client:
        if http and client == Client.CLAUDE_DESKTOP:
            raise InvalidInputError("Claude Desktop's file takes stdio servers only; leave out --http.")
        if http:
            entry = client_config.http_entry(client_config.server_url(host, port), bearer_token(settings))
        else:
            entry = client_config.stdio_entry(settings, client_config.server_arguments(tools))
        if client == Client.CLAUDE_CODE and not as_json:
            return print(client_config.claude_code_command(entry))
        return show_json(client_config.configuration_file(client, entry), indent=2)

    from second_brain.mcp_server.transports import serve_http, serve_stdio

    def listening(url: str) -> None:
        token_file = None if settings.mcp_token else str(settings.home / TOKEN_FILE)
        if as_json:
            return show_json({"url": url, "token_file": token_file})
        warn(f"Listening on {url}. The bearer token is in {token_file or 'the mcp_token setting'}.")

    if http:
        serve_http(tools, host, port, other_hosts or (), listening)
    else:
        serve_stdio(tools)
