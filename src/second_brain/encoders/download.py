"""Gets a checkpoint's files from a folder or the Hugging Face hub, failing within seconds."""

import os
import ssl
import time
from pathlib import Path

from second_brain.errors import ModelUnavailableError
from second_brain.threads import in_background

PROBE_SECONDS = 4.0
# Without this pause, each of three models would wait for the same dead network.
RETRY_SECONDS = 120.0
_REQUIRED = ("config.json", "model.safetensors")
_OPTIONAL = (
    "tokenizer.json",
    "vocab.txt",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
# The hub answers 401 for a model that does not exist, and 403 for a gated one.
_NO_SUCH_MODEL = (401, 403, 404)
_UNTRUSTED = " (its certificate is not trusted; SSL_CERT_FILE can name the authority)"
# For each endpoint that failed: why, and until when it is left alone.
_outages: dict[str, tuple[str, float]] = {}


def fetch_checkpoint(name: str) -> Path:
    """The folder that holds a model's configuration, tokenizer and safetensors.

    Raises:
        ModelUnavailableError: the hub is out of reach, or has no such model.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise ModelUnavailableError(f"the model folder {name} does not exist")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    try:
        hub.hf_hub_url(name, "config.json")
    except hub.errors.HFValidationError as error:
        raise ModelUnavailableError(f"{name} is neither a folder nor a name on the model hub") from error
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    try:
        _probe(name, endpoint)
    except ModelUnavailableError:
        # The weights are fetched last, so where they are cached the rest is too.
        if isinstance(cached := hub.try_to_load_from_cache(name, "model.safetensors"), str):
            return Path(cached).parent
        raise
    try:
        for file in _OPTIONAL:
            try:
                hub.hf_hub_download(name, file, endpoint=endpoint)
            except hub.errors.EntryNotFoundError as error:
                # A mirror's plain 404 arrives wrapped like a lost connection.
                response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
                if response is None or response.status_code not in (403, 404):
                    raise
        paths = [hub.hf_hub_download(name, file, endpoint=endpoint) for file in _REQUIRED]
    except Exception as error:
        raise ModelUnavailableError(f"downloading {name} failed ({type(error).__name__})") from error
    return Path(paths[0]).parent


def _probe(name: str, endpoint: str) -> None:
    """Ask once, against a deadline of our own: the hub's client retries, and DNS has no timeout."""
    import huggingface_hub as hub

    unreachable = f"the model hub cannot be reached to download {name}"
    cause, retry_at = _outages.get(endpoint, ("", 0.0))
    if time.monotonic() < retry_at:
        raise ModelUnavailableError(unreachable + cause)
    try:
        url = hub.hf_hub_url(name, "model.safetensors", endpoint=endpoint)
        asking = in_background(lambda: hub.get_hf_file_metadata(url, timeout=PROBE_SECONDS, endpoint=endpoint))
        asking.result(PROBE_SECONDS)
    except Exception as error:
        status = error.response.status_code if isinstance(error, hub.errors.HfHubHTTPError) else None
        if status in _NO_SUCH_MODEL:
            raise ModelUnavailableError(f"the model hub has no safetensors for {name} (HTTP {status})") from error
        cause = f" (HTTP {status})" if status else _UNTRUSTED * _is_untrusted(error)
        _outages[endpoint] = (cause, time.monotonic() + RETRY_SECONDS)
        raise ModelUnavailableError(unreachable + cause) from error


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
