"""A cross-encoder: how well a passage answers a question, as a logit."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from second_brain.encoders.network import LazyModel

ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Reranker(LazyModel):
    job = "rerank"

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        self.load()
        # Longest first, so that the threads finish together.
        distinct = sorted(set(passages), key=len, reverse=True)
        with ThreadPoolExecutor(self.threads) as pool:
            scores = dict(zip(distinct, pool.map(lambda p: self._score(question, p), distinct), strict=True))
        return [scores[passage] for passage in passages]

    def _score(self, question: str, passage: str) -> float:
        network = self.load()
        logits = network.run(*network.tokens((question, passage)))[0]
        return float(logits[0] if len(logits) == 1 else logits[-1] - logits[0])
