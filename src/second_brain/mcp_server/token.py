"""The bearer token that HTTP clients must present."""

import secrets
from pathlib import Path

from filelock import FileLock

from second_brain.config import Settings


def token_file(settings: Settings) -> Path | None:
    """Where the token is kept, unless the `mcp_token` setting gives it."""
    return None if (settings.mcp_token or "").strip() else settings.home / "mcp-token"


def bearer_token(settings: Settings) -> str:
    """The `mcp_token` setting, or else one that is made once and kept in the home."""
    if (file := token_file(settings)) is None:
        return str(settings.mcp_token).strip()
    with FileLock(f"{file}.lock"):
        file.touch(0o600)
        if not (token := file.read_text(encoding="utf-8").strip()):
            file.write_text(token := secrets.token_urlsafe(32), encoding="utf-8")
    return token
