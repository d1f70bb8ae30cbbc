"""How close two words or short names are in meaning."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from second_brain.encoders.network import Floats

_MOST_KEPT = 8000


class Meanings:
    """Without an embedder, nothing is close to anything."""

    def __init__(self, embed: Callable[[str], Floats] | None) -> None:
        self._vector = lru_cache(maxsize=_MOST_KEPT)(embed) if embed else None

    def closeness(self, words: Sequence[str], names: Sequence[str]) -> Floats:
        """A row for each word."""
        if not (self._vector and words and names):
            return np.zeros((len(words), len(names)), np.float32)
        ours, theirs = (np.stack([self._vector(text.lower()[:60]) for text in texts]) for texts in (words, names))
        return np.asarray(ours @ theirs.T)
