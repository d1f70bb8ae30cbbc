"""Configurations that MCP hosts accept as they are."""

import os
import shlex
import subprocess
import sys
from typing import Any

from second_brain.config import Settings
from second_brain.mcp_server.tools import MCPServer

NAME = "second-brain"


def url_host(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 else host


def server_url(host: str, port: int) -> str:
    return f"http://{url_host({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(host, host))}:{port}/mcp"


def server_arguments(tools: MCPServer) -> list[str]:
    """The server's own limits, as absolute paths, since a host starts it in any folder."""
    parts, scope = tools.brain._parts, tools.brain._library.given_scope
    flags = {"--notes": [parts.notes] if parts.notes else [], "--in": scope.include, "--exclude": scope.exclude}
    arguments = [word for flag, paths in flags.items() for path in paths for word in (flag, str(path))]
    return arguments + ["--read-only"] * tools.read_only


def stdio_entry(settings: Settings, arguments: list[str]) -> dict[str, Any]:
    """Hosts start servers without the person's shell, so the interpreter and settings are spelled out."""
    from_shell = [name for name in Settings.model_fields if os.environ.get(f"SECOND_BRAIN_{name.upper()}")]
    values = settings.model_dump(mode="json", include={"home", "model_cache", *from_shell}, exclude={"mcp_token"})
    return {
        "type": "stdio",
        "command": sys.executable,
        "args": ["-P", "-m", "second_brain", "mcp", *arguments],
        "env": {f"SECOND_BRAIN_{name.upper()}": str(value) for name, value in values.items()},
    }


def http_entry(url: str, token: str) -> dict[str, Any]:
    return {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}


def configuration_file(client: str, entry: dict[str, Any]) -> dict[str, Any]:
    if client == "vscode":
        return {"servers": {NAME: entry}}
    return {"mcpServers": {NAME: {key: value for key, value in entry.items() if key != "type" or value == "http"}}}


def claude_code_command(entry: dict[str, Any]) -> str:
    if entry["type"] == "http":
        words = [
            "--transport",
            "http",
            NAME,
            entry["url"],
            "--header",
            f"Authorization: {entry['headers']['Authorization']}",
        ]
    else:
        variables = [word for name, value in entry["env"].items() for word in ("-e", f"{name}={value}")]
        words = [NAME, *variables, "--", entry["command"], *entry["args"]]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["claude", "mcp", "add", *words])
