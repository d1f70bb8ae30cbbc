"""Asks a server which models it has. No tokens are spent and no notes are sent."""

import os
from typing import Any
from urllib.parse import urlsplit

import httpx2

from second_brain.errors import ChatModelError
from second_brain.llm.endpoint import Endpoint, is_loopback, runs_in_ollamas_cloud

_OLLAMA_PORT = 11434
_OLLAMA_SECONDS = 2.0
_SERVER_SECONDS = 10.0
_NO_LISTING = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError, AttributeError)


def listed_models(endpoint: Endpoint) -> list[str]:
    """Empty if the server answers but does not list its models.

    Raises:
        ChatModelError: it cannot be reached, or does not accept the key.
    """
    url, headers = f"{endpoint.url}/models", {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    if endpoint.protocol == "anthropic":
        url = f"{endpoint.url}/v1/models?limit=1000"
        headers["anthropic-version"] = "2023-06-01"
    try:
        response = _get(url, headers, _SERVER_SECONDS)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ChatModelError(
            f"{endpoint} cannot be reached ({type(error).__name__}). Check its address, and that it is running."
        ) from None
    if response.status_code == 401:
        raise ChatModelError(f"{endpoint} does not accept the key. Check {endpoint.key_setting}.")
    try:
        return [str(model["id"]) for model in response.json()["data"]]
    except _NO_LISTING:
        return []


def ollama_address() -> str:
    """Where Ollama listens. `OLLAMA_HOST` may leave out the scheme, the host or the port.

    Raises:
        ValueError: the variable is not an address.
    """
    given = os.environ.get("OLLAMA_HOST", "").strip()
    parts = urlsplit(given if "://" in given else f"//{given}")
    host = "127.0.0.1" if parts.hostname in (None, "0.0.0.0", "::") else str(parts.hostname)
    port = parts.port or {"http": 80, "https": 443}.get(parts.scheme, _OLLAMA_PORT)
    return f"{parts.scheme or 'http'}://{f'[{host}]' if ':' in host else host}:{port}{parts.path.rstrip('/')}"


def find_ollama() -> tuple[str, list[str]] | None:
    """A running Ollama's address, and the chat models that it runs itself."""
    try:
        address = ollama_address()
        models = _get(f"{address}/api/tags", {}, _OLLAMA_SECONDS).json()["models"] or []
        return address, [model["name"] for model in models if _chats_locally(model)]
    except _NO_LISTING:
        return None


def _chats_locally(model: dict[str, Any]) -> bool:
    embeds = "embed" in model["name"] or "bert" in (model.get("details") or {}).get("family", "")
    return not embeds and not runs_in_ollamas_cloud(model["name"])


def _get(url: str, headers: dict[str, str], seconds: float) -> httpx2.Response:
    return httpx2.get(url, headers=headers, timeout=seconds, trust_env=not is_loopback(url))
