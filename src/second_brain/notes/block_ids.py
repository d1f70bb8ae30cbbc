"""Logseq's blocks that others can refer to."""

import re
from collections.abc import Iterable

from second_brain.language.markup import BLOCK_ID
from second_brain.notes.model import Piece

_DECLARED = re.compile(rf"^[ \t-]*+id:: ({BLOCK_ID})", re.MULTILINE)
_NOT_ITS_WORDS = re.compile(r"\A\s*[-*+] |^[ \t]*+[\w-]++:: .*|:LOGBOOK:[\s\S]*", re.MULTILINE)


def block_term(block: str) -> str:
    """What the passage that holds a block is indexed under."""
    return f"block{block.replace('-', '')}"


def block_terms(text: str) -> list[str]:
    return list(map(block_term, _DECLARED.findall(text))) if "id:: " in text else []


def block_words(block: str, text: str, pieces: Iterable[Piece]) -> str:
    """As they are written, without the bullet, the properties and the blocks below."""
    written = (text[piece.start : piece.end] for piece in pieces)
    return _NOT_ITS_WORDS.sub("", next((part for part in written if block in _DECLARED.findall(part)), ""))
