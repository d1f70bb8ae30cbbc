"""Which model on which server the settings mean, and the limits that suit it."""

import ipaddress
import os
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from second_brain.config import Settings
from second_brain.errors import ChatModelError

DEFAULT_MODEL = "claude-sonnet-5-5"
_ANTHROPIC_URL = "https://api.anthropic.com"
_AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_LONGEST_TIMEOUT = 86_400.0


@dataclass(frozen=True)
class _Limits:
    context_tokens: int | None
    concurrency: int
    timeout: float


_SERVICE = _Limits(context_tokens=None, concurrency=8, timeout=120)
# Ollama may have a context this small, and cuts a longer prompt without a word. The timeout covers loading a model.
_OWN_SERVER = _Limits(context_tokens=4096, concurrency=2, timeout=300)


@dataclass(frozen=True)
class Endpoint:
    protocol: Literal["anthropic", "openai"]
    model: str
    url: str
    key: str | None = field(repr=False)
    remote: bool
    """As far as the address and the name show. `ChatModel.remote` also asks the server."""
    context_tokens: int | None
    concurrency: int
    timeout: float
    is_own: bool = False
    """The person's own server, which is asked what it can do."""
    is_context_set: bool = False
    is_ollama: bool = False
    thinks: bool = False
    """The model may reason before it answers, out of the same allowance as the answer."""
    has_newer_limit: bool = False
    """`max_completion_tokens`. Local servers may ignore it, and OpenAI's reasoning models refuse `max_tokens`."""
    shares_context: bool = False
    """Requests at the same time would have to fit in the context together."""

    @property
    def root(self) -> str:
        """Where a server has the routes that are not OpenAI's."""
        return self.url.removesuffix("/v1")

    @property
    def headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.key}"} if self.key else {}

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def key_setting(self) -> str:
        return "ANTHROPIC_API_KEY" if self.protocol == "anthropic" else "SECOND_BRAIN_API_KEY"

    def __str__(self) -> str:
        return f"{self.model} at {self.host}"


def endpoint_for(settings: Settings, name: str | None = None, api_key: str | None = None) -> Endpoint | None:
    """None when nothing is configured. A key goes only to the server that it was set for.

    Raises:
        ChatModelError: the settings are incomplete or wrong.
    """
    model = name or settings.model
    if settings.base_url:
        if api_key and api_key.startswith("sk-ant-"):
            return _anthropic(settings, name, api_key)
        if name and name != settings.model and _is_claude(name) and (key := os.environ.get("ANTHROPIC_API_KEY")):
            return _anthropic(settings, name, key)
        if not model:
            raise ChatModelError("SECOND_BRAIN_BASE_URL is set without a model. Set SECOND_BRAIN_MODEL too.")
        return server_endpoint(settings, settings.base_url, model, api_key or settings.api_key)
    if key := api_key or settings.api_key or os.environ.get("ANTHROPIC_API_KEY"):
        return _anthropic(settings, model, key)
    if settings.model:
        missing = "ANTHROPIC_API_KEY" if _is_claude(settings.model) else "SECOND_BRAIN_BASE_URL"
        raise ChatModelError(f"The model {settings.model} is set without a way to reach it. Set {missing} too.")
    return None


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def runs_in_ollamas_cloud(model: str) -> bool:
    return model.lower().endswith((":cloud", "-cloud"))


def _is_claude(model: str) -> bool:
    return model.startswith("claude-")


def _is_azure(url: str) -> bool:
    return url.startswith("https") and (urlsplit(url).hostname or "").endswith(_AZURE) and ".cloudapp." not in url


def _anthropic(settings: Settings, model: str | None, key: str) -> Endpoint:
    # Somebody who forgot the address of a local model has not agreed to send notes to Anthropic.
    if model and not _is_claude(model):
        raise ChatModelError(f"{model} is not one of Anthropic's models. Set SECOND_BRAIN_BASE_URL to its server.")
    url = checked_url(os.environ.get("ANTHROPIC_BASE_URL") or _ANTHROPIC_URL, "ANTHROPIC_BASE_URL")
    # On loopback this is a gateway, so Claude is remote wherever its address is.
    return _endpoint("anthropic", model or DEFAULT_MODEL, url, key, True, _SERVICE, settings)


def server_endpoint(settings: Settings, base_url: str, model: str, key: str | None) -> Endpoint:
    url = checked_url(base_url, "SECOND_BRAIN_BASE_URL")
    if not urlsplit(url).path:
        url += "/openai/v1" if _is_azure(url) else "/v1"
    remote = not is_loopback(url) or runs_in_ollamas_cloud(model)
    is_own = not runs_in_ollamas_cloud(model) and (is_loopback(url) or urlsplit(url).scheme == "http")
    return _endpoint("openai", model, url, key, remote, _OWN_SERVER if is_own else _SERVICE, settings)


def _endpoint(
    protocol: Literal["anthropic", "openai"],
    model: str,
    url: str,
    key: str | None,
    remote: bool,
    defaults: _Limits,
    settings: Settings,
) -> Endpoint:
    # A context size set for a local server says nothing about a persona's Claude.
    is_configured_server = protocol == "openai" or not settings.base_url
    context_tokens = settings.context_tokens if is_configured_server else None
    endpoint = Endpoint(
        protocol=protocol,
        model=model,
        url=url,
        key=key.strip() if key else None,
        remote=remote,
        context_tokens=context_tokens or defaults.context_tokens,
        concurrency=settings.model_concurrency or defaults.concurrency,
        timeout=min(settings.model_timeout or defaults.timeout, _LONGEST_TIMEOUT),
        is_own=defaults is _OWN_SERVER,
        is_context_set=context_tokens is not None,
        # A deployment's name says nothing of its model, and room that is not used costs nothing.
        thinks=defaults is _SERVICE,
        has_newer_limit=urlsplit(url).hostname == "api.openai.com" or _is_azure(url),
    )
    # The HTTP library would quote such a key in its error.
    if endpoint.key is not None and not (endpoint.key and endpoint.key.isascii() and endpoint.key.isprintable()):
        raise ChatModelError(f"{endpoint.key_setting} is blank or has characters that no key has. Copy it again.")
    return endpoint


def checked_url(url: str, setting: str, key_setting: str = "SECOND_BRAIN_API_KEY") -> str:
    """The address is never quoted in an error, as it may hold a password."""
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url:
        raise ChatModelError(f"{setting} is not a web address. It should look like http://127.0.0.1:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ChatModelError(f"{setting} cannot hold a password or a query. Put the key in {key_setting}.")
    return url
