"""Paths as people type them."""

import os
import sys
from pathlib import Path

from second_brain.errors import InvalidInputError, NotFoundError


def absolute_path(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    if not text.strip() or "\0" in text or text.encode(errors="replace").decode() != text:
        raise InvalidInputError(f"{text!r} is not a usable path.")
    if not text.isascii() and sys.getfilesystemencoding() == "ascii":
        raise InvalidInputError(f"{text!r} cannot be named in an ASCII locale. Start Python with PYTHONUTF8=1.")
    return Path(os.path.realpath(os.path.expanduser(text)))


def existing_path(name: str | os.PathLike[str]) -> Path:
    """Raises NotFoundError."""
    if not os.path.exists(path := absolute_path(name)):
        raise NotFoundError(f"There is no folder or file at {path}.")
    return path
