"""Low-rank changes to a published model's weights, which ship with the package and are merged when it is converted."""

import hashlib
from functools import cache
from pathlib import Path

# Written by benchmarks/train_adapter.py.
_ADAPTERS = {"cross-encoder/ms-marco-MiniLM-L6-v2": "ms-marco-MiniLM-L6-v2.safetensors"}


def adapter_for(name: str) -> Path | None:
    return Path(__file__).with_name("adapters") / _ADAPTERS[name] if name in _ADAPTERS else None


@cache
def adapter_digest(name: str) -> str:
    """Empty for a model that has no adapter."""
    return hashlib.sha256(file.read_bytes()).hexdigest() if (file := adapter_for(name)) else ""
