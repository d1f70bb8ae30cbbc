"""Asks a server about its models: where they run, and what they can take. No tokens are spent, and no notes sent."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from second_brain.errors import ChatModelError
from second_brain.llm.endpoint import Endpoint, is_loopback, runs_in_ollamas_cloud

_OLLAMA_PORT = 11434
_OLLAMA_SECONDS = 2.0
_SERVER_SECONDS = 10.0
# What Ollama is asked for, and twice that for a model that thinks. Each token of it takes the server's memory.
_OLLAMA_CONTEXT = 8192
_NO_SUCH_ROUTE = (404, 405, 501)
_NO_LISTING = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError, AttributeError)


def listed_models(endpoint: Endpoint) -> list[str]:
    """Empty if the server answers but does not list its models.

    Raises:
        ChatModelError: it cannot be reached, or does not accept the key.
    """
    url, headers = f"{endpoint.url}/models", endpoint.headers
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


def why_remote(endpoint: Endpoint) -> str | None:
    """Why a model cannot be taken to run on this machine; None if it can. Only a server on loopback is asked."""
    if endpoint.remote:
        return "it is remote"
    try:
        response = _get(f"{endpoint.root}/api/tags", endpoint.headers, _SERVER_SECONDS)
    except (httpx2.HTTPError, httpx2.InvalidURL):
        return "its server cannot be reached to say where it runs"
    # llama.cpp answers to any name, may imitate Ollama's list, and refuses everything while it loads.
    if response.headers.get("server") == "llama.cpp" or response.status_code in _NO_SUCH_ROUTE:
        return None
    if not response.is_success:
        return f"its server does not say where it runs (HTTP {response.status_code})"
    try:
        models = response.json()["models"] or []
    except _NO_LISTING:
        return None  # Some servers answer every route that they lack with a page or a message.
    with suppress(*_NO_LISTING):
        if named := [model for model in models if _tagged(model["name"]) == _tagged(endpoint.model)]:
            return "Ollama passes it on to another host" if any(map(_is_passed_on, named)) else None
    return "its server does not list it, so it may run elsewhere"


def as_served(endpoint: Endpoint) -> Endpoint:
    """With what the person's own server says of the model. A context size in the settings stands."""
    if not endpoint.is_own:
        return endpoint
    seconds = min(_SERVER_SECONDS, endpoint.timeout)
    with suppress(*_NO_LISTING):
        listing = _get(f"{endpoint.url}/models", endpoint.headers, seconds)
        for model in listing.json()["data"]:
            # vLLM's field, and then llama.cpp's, which answers to any name if it has one model.
            context = model.get("max_model_len") or (model.get("meta") or {}).get("n_ctx")
            if context and (model["id"] == endpoint.model or len(listing.json()["data"]) == 1):
                return _with_context(endpoint, context)
        if listing.headers.get("server") != "llama.cpp":
            return _as_ollama_serves(endpoint, seconds)
    return endpoint


def _as_ollama_serves(endpoint: Endpoint, seconds: float) -> Endpoint:
    """Raises one of _NO_LISTING for any other server."""
    _get(f"{endpoint.root}/api/version", endpoint.headers, seconds).json()["version"]
    shown = httpx2.post(
        f"{endpoint.root}/api/show",
        json={"model": endpoint.model},
        headers=endpoint.headers,
        timeout=seconds,
        trust_env=not is_loopback(endpoint.url),
    ).json()
    facts, thinks = shown["model_info"], "thinking" in shown.get("capabilities", ())
    trained = facts[f"{facts['general.architecture']}.context_length"]
    in_modelfile = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE)
    wanted = int(in_modelfile[1]) if in_modelfile else _OLLAMA_CONTEXT * (2 if thinks else 1)
    # Ollama gives no more than the model was trained for, and would cut the prompt without a word.
    context = min(_with_context(endpoint, wanted).context_tokens or wanted, trained)
    return replace(endpoint, is_ollama=True, thinks=thinks, context_tokens=context)


def _with_context(endpoint: Endpoint, tokens: int) -> Endpoint:
    return endpoint if endpoint.is_context_set else replace(endpoint, context_tokens=int(tokens))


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
    return not embeds and not _is_passed_on(model)


def _is_passed_on(model: dict[str, Any]) -> bool:
    return bool(model.get("remote_host") or model.get("remote_model")) or runs_in_ollamas_cloud(model["name"])


def _tagged(name: str) -> str:
    return (name if ":" in name.rpartition("/")[2] else f"{name}:latest").lower()


def _get(url: str, headers: dict[str, str], seconds: float) -> httpx2.Response:
    return httpx2.get(url, headers=headers, timeout=seconds, trust_env=not is_loopback(url))
