"""Configurations that MCP hosts accept as they are."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from second_brain.config import Settings
from second_brain.deps import Parts
from second_brain.indexing.library import scope_of
from second_brain.indexing.paths import existing_path

NAME = "second-brain"
_MODEL_SETTINGS = ("embedder", "reranker", "reader")
_SECRET_SETTINGS = ("mcp_token", "api_key", "embedder_key")
_DOWNLOAD_VARIABLES = (
    *("HF_ENDPOINT", "HF_HOME", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_XET", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
)


def url_host(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 else host


def server_url(host: str, port: int) -> str:
    return f"http://{url_host({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(host, host))}:{port}/mcp"


def limit_arguments(
    settings: Settings, notes: str | Path | None, include: Sequence[str], exclude: Sequence[str], *, read_only: bool
) -> list[str]:
    """The server's limits with absolute paths, since a host starts it in any folder.

    Raises:
        NotFoundError: a folder does not exist.
    """
    folder = None if notes is None else existing_path(notes)
    with closing(Parts(settings, folder)) as parts:
        scope = scope_of(include, exclude, private=False, sources=parts.sources())
    flags = {"--notes": [folder] if folder else [], "--in": scope.include, "--exclude": scope.exclude}
    arguments = [word for flag, paths in flags.items() for path in paths for word in (flag, str(path))]
    return arguments + ["--read-only"] * read_only


def stdio_entry(settings: Settings, arguments: list[str]) -> dict[str, Any]:
    """Hosts start servers without the person's shell, so the interpreter and settings are spelled out."""
    return {
        "type": "stdio",
        "command": sys.executable,
        "args": ["-P", "-m", "second_brain", "mcp", *arguments],
        "env": _setting_variables(settings) | _download_variables(),
    }


def secrets_left_out(settings: Settings) -> list[str]:
    """The shell's variables without which its chat model cannot be reached, and that a configuration never has."""
    names = [_variable(name) for name in ("api_key", "base_url") if _is_secret(name, getattr(settings, name))]
    names += ["ANTHROPIC_API_KEY"] * (not settings.base_url and not settings.api_key)
    return [name for name in names if os.environ.get(name)]


def _variable(setting: str) -> str:
    return f"SECOND_BRAIN_{setting.upper()}"


def _is_secret(setting: str, value: object) -> bool:
    """These files get committed. An address can carry a password, or a key in its query."""
    return setting in _SECRET_SETTINGS or ("://" in str(value) and any(mark in str(value) for mark in "@?"))


def _setting_variables(settings: Settings) -> dict[str, str]:
    from_shell = [name for name in Settings.model_fields if os.environ.get(_variable(name))]
    # Half of a chat model's settings would fail every council, whereas with none the host's model speaks.
    unusable = {"model", "base_url"} if secrets_left_out(settings) else set()
    values = settings.model_dump(mode="json", include={"home", "model_cache", *from_shell}, exclude=unusable)
    for name in _MODEL_SETTINGS:
        if name in values and Path(values[name], "config.json").is_file():
            values[name] = os.path.abspath(values[name])
    return {_variable(name): str(value) for name, value in values.items() if not _is_secret(name, value)}


def _download_variables() -> dict[str, str]:
    """The way to the models. An address with a password stays out, because these files get committed."""
    return {name: value for name in _DOWNLOAD_VARIABLES if (value := os.environ.get(name)) and "@" not in value}


def http_entry(url: str, token: str) -> dict[str, Any]:
    return {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}


def configuration_file(client: str, entry: dict[str, Any]) -> dict[str, Any]:
    if client == "vscode":
        return {"servers": {NAME: entry}}
    return {"mcpServers": {NAME: {key: value for key, value in entry.items() if key != "type" or value == "http"}}}


def claude_code_command(entry: dict[str, Any]) -> str:
    if entry["type"] == "http":
        header = f"Authorization: {entry['headers']['Authorization']}"
        words = ["--transport", "http", NAME, entry["url"], "--header", header]
    else:
        variables = [word for name, value in entry["env"].items() for word in ("-e", f"{name}={value}")]
        words = [NAME, *variables, "--", entry["command"], *entry["args"]]
    return command_line(["claude", "mcp", "add", *words])


def command_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
