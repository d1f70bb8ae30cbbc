"""Gets a checkpoint's files from a folder or the Hugging Face hub, failing within seconds if that is absent."""

import json
import logging
import os
import socket
import ssl
import time
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from second_brain.errors import ModelUnavailableError
from second_brain.threads import in_background

PROBE_SECONDS = 4.0
# For a hub that takes the connection, and so is there.
SLOW_HUB_SECONDS = 25.0
# Without this pause, each of three models would wait for the same dead network.
RETRY_SECONDS = 120.0
# The weights that the shipped confidence was fitted with.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
}
MODULES, PROMPTS = "modules.json", "config_sentence_transformers.json"
_LATEST = "main"
_REQUIRED = ("config.json", "model.safetensors")
_OPTIONAL = (
    "tokenizer.json",
    "vocab.txt",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    PROMPTS,
)
# The hub answers 401 for a model that does not exist, and 403 for a gated one.
_NO_SUCH_MODEL = (401, 403, 404)
_UNTRUSTED = " (its certificate is not trusted; SSL_CERT_FILE can name the authority)"
# For each endpoint that failed: why, and until when it is left alone.
_outages: dict[str, tuple[str, float]] = {}
logger = logging.getLogger(__name__)


class _NotOnHubError(ModelUnavailableError):
    pass


def fetch_checkpoint(name: str) -> Path:
    """The folder that holds a model's configuration, tokenizer and safetensors.

    Raises:
        ModelUnavailableError: the hub is out of reach, or has no such model.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise ModelUnavailableError(f"the model folder {name} does not exist")
    try:
        return download_checkpoint(name)
    except ModelUnavailableError:
        if cached := cached_checkpoint(name):
            return cached
        raise


def download_checkpoint(name: str) -> Path:
    """Raises ModelUnavailableError, even if some copy is cached."""
    hub = _hub()
    try:
        hub.hf_hub_url(name, "config.json")
    except hub.errors.HFValidationError as error:
        raise ModelUnavailableError(f"{name} is neither a folder nor a name on the model hub") from error
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    revision = _revision_served(name, endpoint)

    def download(file: str) -> Path:
        return Path(
            hub.hf_hub_download(name, file, revision=revision, endpoint=endpoint, etag_timeout=SLOW_HUB_SECONDS)
        )

    def if_present(file: str) -> Path | None:
        try:
            return download(file)
        except hub.errors.EntryNotFoundError as error:
            # A mirror's plain 404 arrives wrapped like a lost connection.
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if response is None or response.status_code not in (403, 404):
                raise
            return None

    try:
        listing = if_present(MODULES)
        modules = module_folders(json.loads(listing.read_bytes())) if listing else {}
        files = [f"{place}/config.json" for place, kind in modules.items() if kind in ("Pooling", "Dense")]
        files += [f"{place}/model.safetensors" for place, kind in modules.items() if kind == "Dense"]
        for file in dict.fromkeys([*_OPTIONAL, *files]):
            if_present(file)
        paths = list(map(download, _REQUIRED))
    except Exception as error:
        raise ModelUnavailableError(f"downloading {name} failed ({type(error).__name__})") from error
    return paths[0].parent


def cached_checkpoint(name: str) -> Path | None:
    """The weights are fetched last, so where they are cached the rest is too."""
    for revision in (REVISIONS.get(name), _LATEST):
        with suppress(ValueError):
            if isinstance(cached := _hub().try_to_load_from_cache(name, "model.safetensors", revision=revision), str):
                return Path(cached).parent
    return None


def forget_outages() -> None:
    _outages.clear()


def module_folders(listing: list[dict[str, Any]]) -> dict[str, str]:
    """The kind of each module in a `modules.json`, by its folder. Raises ValueError for one outside the model's."""
    if any(Path(module["path"]).anchor or ".." in Path(module["path"]).parts for module in listing):
        raise ValueError("a module lies outside the model's folder")
    return {module["path"]: module["type"].rpartition(".")[2] for module in listing}


def _hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DOWNLOAD_TIMEOUT", str(int(SLOW_HUB_SECONDS)))
    import huggingface_hub

    return huggingface_hub


def _revision_served(name: str, endpoint: str) -> str:
    """The pinned one, unless this is a mirror that has only the latest."""
    if pinned := REVISIONS.get(name):
        with suppress(_NotOnHubError):
            _probe(name, pinned, endpoint)
            return pinned
    _probe(name, _LATEST, endpoint)
    if pinned:
        logger.warning("The model hub lacks revision %.7s of %s, so its latest is used.", pinned, name)
    return _LATEST


def _probe(name: str, revision: str, endpoint: str) -> None:
    """Ask once, against a deadline of our own: the hub's client retries, and DNS has no timeout."""
    hub = _hub()
    unreachable = f"the model hub cannot be reached to download {name}"
    cause, retry_at = _outages.get(endpoint, ("", 0.0))
    if time.monotonic() < retry_at:
        raise ModelUnavailableError(unreachable + cause)
    try:
        url = hub.hf_hub_url(name, "model.safetensors", revision=revision, endpoint=endpoint)
        asking = in_background(lambda: hub.get_hf_file_metadata(url, timeout=SLOW_HUB_SECONDS, endpoint=endpoint))
        is_slow = not wait([asking], PROBE_SECONDS).done and _takes_connections(endpoint)
        asking.result(SLOW_HUB_SECONDS - PROBE_SECONDS if is_slow else 0)
    except Exception as error:
        status = error.response.status_code if isinstance(error, hub.errors.HfHubHTTPError) else None
        if status in _NO_SUCH_MODEL:
            raise _NotOnHubError(f"the model hub has no safetensors for {name} (HTTP {status})") from error
        cause = f" (HTTP {status})" if status else _UNTRUSTED * _is_untrusted(error)
        _outages[endpoint] = (cause, time.monotonic() + RETRY_SECONDS)
        raise ModelUnavailableError(unreachable + cause) from error


def _takes_connections(endpoint: str) -> bool:
    """Behind a proxy there is no telling, so the hub is given its time."""
    import urllib.request

    parts, proxies = urlsplit(endpoint), urllib.request.getproxies()
    if {parts.scheme, "all"} & set(proxies) and not urllib.request.proxy_bypass(parts.netloc):
        return True
    address = (parts.hostname, parts.port or (443 if parts.scheme == "https" else 80))
    with suppress(OSError):
        in_background(lambda: socket.create_connection(address, PROBE_SECONDS).close()).result(PROBE_SECONDS)
        return True
    return False


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
