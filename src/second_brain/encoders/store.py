"""The cache of converted models, shared by every home and process."""

import hashlib
import json
import logging
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from second_brain.encoders.adapter import adapter_digest, adapter_for
from second_brain.encoders.download import fetch_checkpoint
from second_brain.errors import ModelUnavailableError

GRAPH_VERSION = 3
logger = logging.getLogger(__name__)


def model_identity(name: str) -> str:
    """A hub name as it is; a folder with the size and time of its weights, which may be replaced."""
    weights = Path(name).expanduser() / "model.safetensors"
    if not weights.is_file():
        return name
    facts = weights.stat()
    return f"{weights.parent.resolve()}@{facts.st_size}-{facts.st_mtime_ns}"


def cache_folder(cache: Path, name: str, job: str, precision: str = "int8") -> Path:
    made_from = f"{model_identity(name)}{adapter_digest(name)} {job} {precision} {GRAPH_VERSION}"
    digest = hashlib.sha256(made_from.encode()).hexdigest()
    return cache / f"{re.sub(r'[^A-Za-z0-9.]+', '-', Path(name).name)}-{digest[:12]}"


def is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / "model.json").read_text(encoding="utf-8"))["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


def converted_model(cache: Path, name: str, job: str, precision: str = "int8") -> Path:
    """The folder of a converted model, downloading and converting it the first time.

    Raises:
        ModelUnavailableError: it cannot be fetched or is not a model for this job.
    """
    folder = cache_folder(cache, name, job, precision)
    if is_whole(folder):
        return folder
    from filelock import FileLock

    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not is_whole(folder):
                _convert(name, folder, job, precision)
    except OSError as error:
        raise ModelUnavailableError(f"the model cache {cache} cannot be written: {error.strerror}") from error
    return folder


def _convert(name: str, folder: Path, job: str, precision: str) -> None:
    logger.info("Fetching %s; this happens once.", name)
    checkpoint = fetch_checkpoint(name)
    if checkpoint.parent.name == "snapshots":
        _remove_broken_downloads(checkpoint.parent.with_name("blobs"))
    arguments = [str(checkpoint), str(folder), job, precision, str(adapter_for(name) or "")]
    command = [sys.executable, "-P", "-m", "second_brain.encoders.convert", *arguments]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelUnavailableError(f"{name} cannot be used: {cause}")


def _remove_broken_downloads(blobs: Path) -> None:
    """The hub's client never goes back to a download that was killed. Once the file is whole, none is under way."""
    for part in blobs.glob("*.incomplete"):
        if (blobs / part.name.partition(".")[0]).exists():
            with suppress(OSError):
                part.unlink()
