"""The bearer token that HTTP clients must present."""

import secrets

from filelock import FileLock

from second_brain.config import Settings

TOKEN_FILE = "mcp-token"


def bearer_token(settings: Settings) -> str:
    """The `mcp_token` setting, or else one that is made once and kept in the home."""
    if token := (settings.mcp_token or "").strip():
        return token
    file = settings.home / TOKEN_FILE
    with FileLock(f"{file}.lock"):
        file.touch(0o600)
        if not (token := file.read_text(encoding="utf-8").strip()):
            file.write_text(token := secrets.token_urlsafe(32), encoding="utf-8")
    return token
