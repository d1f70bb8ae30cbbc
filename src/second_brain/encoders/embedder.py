"""Text to unit vectors."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from second_brain.encoders.network import Floats, LazyModel

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embedder(LazyModel):
    job = "embed"

    def embed_query(self, text: str) -> Floats:
        return self._embed(text, "query")

    def knows_word(self, word: str) -> bool:
        """Whether the vocabulary has the word whole, or with a plain ending: a sign that it is no typo."""
        stems = {word, re.sub("(s|ed|ing|ly)$", "", word), re.sub("(es|d)$", "", word)}
        return any(len(self.load().tokens(stem, framed=False)[0]) == 1 for stem in stems if len(stem) > 2)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        self.load()
        with ThreadPoolExecutor(self.threads) as pool:
            return np.stack(list(pool.map(lambda text: self._embed(text, "passage"), texts)))

    def _embed(self, text: str, role: str) -> Floats:
        network = self.load()
        # The E5 models were trained with these prefixes, and their files do not say so.
        prefix = f"{role}: " if re.search(r"\be5\b", self.name) else ""
        [states] = network.run(*network.tokens(prefix + text))
        vector = states[0] if network.first_token_pooling else states.mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)
