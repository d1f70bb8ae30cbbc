"""Bytes to text, however they were saved."""

import codecs
import re

from second_brain.notes.model import UnreadableFileError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Text with `\\n` line ends.

    Raises:
        UnreadableFileError: the bytes are not text.
    """
    text = data.decode(_encoding(data), errors="replace").rstrip("\0\x1a")
    if text.count("\0") > max(len(text) / 100, 2):
        raise UnreadableFileError("binary data, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def _encoding(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
    if max(even, odd) > max(len(data[:4000]) / 20, 5 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    text = data.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    # A few stray bytes among many good characters are damage, not another encoding.
    if not broken or broken * 3 < len(text) - len(text.encode("ascii", errors="ignore")):
        return "utf-8"
    return _legacy_encoding(data[:200_000])


def _legacy_encoding(data: bytes) -> str:
    """Short texts fool a statistical guess, so the two common cases are recognised first."""
    high = sum(map(len, re.findall(rb"[\x80-\xff]+", data)))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data)))
    japanese = data.decode("cp932", errors="replace")
    wide = len(re.findall("[\u3000-\u30ff\u4e00-\u9fff]{2,}", japanese))
    odd = len(re.findall("[\ufffd\uff61-\uff9f\ue000-\uf8ff]", japanese))
    kana_or_runs = re.search("[\u3041-\u30ff]", japanese) or in_runs * 3 > high
    if wide and kana_or_runs and odd <= wide / 5:
        return "cp932"
    if in_runs * 3 <= high:
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    return guess.encoding if guess else "cp1252"
