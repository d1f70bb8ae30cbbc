"""What the front doors that speak HTTP share: a socket, and the check of a bearer token."""

import secrets
import socket
from collections.abc import Iterable

from second_brain.errors import BrainError


def listen(host: str, port: int, advice: str) -> socket.socket:
    """Raises BrainError, ending in `advice`, if the address cannot be used."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BrainError(f"Cannot listen on {host}:{port}: {error.strerror}. {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def bears_token(headers: Iterable[tuple[bytes, bytes]], token: str) -> bool:
    scheme, _, given = dict(headers).get(b"authorization", b"").partition(b" ")
    return scheme.lower() == b"bearer" and secrets.compare_digest(given.strip(), token.encode())
