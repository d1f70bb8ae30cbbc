"""Bytes to text, however they were saved."""

import re

from second_brain.notes.model import UnreadableFileError

_STARTS_WITH_ASCII = re.compile(rb"\A(?=[!-~]{2})")
_CONTROLS_TO_SPACES = bytes.maketrans(b"\x1a\x1b", b"  ")


def decode(data: bytes) -> str:
    """Text with `\\n` line ends.

    Raises:
        UnreadableFileError: the bytes are not text.
    """
    import chardet

    # chardet takes a note that starts with "BMW" for a bitmap, and terminal colours or padding for binary data.
    shown = _STARTS_WITH_ASCII.sub(b"\n\n", data).translate(_CONTROLS_TO_SPACES).replace(bytes(8), b"")
    encoding = chardet.detect(
        shown,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(shown) + 1,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise UnreadableFileError("binary data, not text")
    text = data.decode(encoding, errors="replace").removeprefix("\ufeff").rstrip("\0\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
