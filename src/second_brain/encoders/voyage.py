"""Voyage's reranker, through its SDK."""

import os
from collections.abc import Sequence

from second_brain.encoders.reader import Reader
from second_brain.encoders.reranker import Reranker
from second_brain.encoders.service import RerankService
from second_brain.errors import MissingExtraError, ModelUnavailableError, SettingsError
from second_brain.health import Health

VOYAGE_PREFIX = "voyage:"
# A token is at least a byte, so 24 pairs of these stay within the limits of Voyage's smallest models:
# 1,000 tokens for a query, 4,000 for a pair, and 100,000 for a request.
MOST_PASSAGES = 24
_QUESTION_BYTES = 1000
_PASSAGE_BYTES = 3000
# Voyage scores from 0 to 1. This spreads them over the local reranker's range, and is not fitted.
_LOGIT_RANGE = 20


class VoyageRerankService(RerankService):
    """Reranks with Voyage's `model`. The local `reranker` stands in when that cannot or may not be done."""

    def __init__(
        self,
        model: str,
        reranker: Reranker | None,
        reader: Reader | None,
        multilingual: Reranker | None = None,
        *,
        timeout: float,
    ) -> None:
        if not model.strip():
            raise SettingsError('The reranker setting names no Voyage model. Write it like "voyage:rerank-2.5".')
        super().__init__(reranker, reader, multilingual)
        self.name = VOYAGE_PREFIX + model
        self._model = model
        self._timeout = timeout
        self._health = Health()

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        """At most MOST_PASSAGES, in one request. Raises ModelUnavailableError, in words that are safe to show."""
        if not (key := os.environ.get("VOYAGE_API_KEY")):
            raise ModelUnavailableError("VOYAGE_API_KEY is not set")
        try:
            from voyageai.client import Client
            from voyageai.error import AuthenticationError, InvalidRequestError, RateLimitError
        except ImportError as error:
            raise ModelUnavailableError(f"it is not installed. {MissingExtraError('voyage')}") from error
        if not self._health.admits():
            raise ModelUnavailableError("it keeps failing, and will be tried again shortly")
        documents = [_cut(passage, _PASSAGE_BYTES) for passage in passages]
        try:
            client = Client(key, timeout=self._timeout, base_url=os.environ.get("VOYAGE_BASE_URL") or None)
            results = client.rerank(_cut(question, _QUESTION_BYTES), documents, self._model).results
            scores = {result.index: float(result.relevance_score) for result in results}
            if not all(0 <= score <= 1 for score in scores.values()):
                raise ValueError("a score is out of range")
            logits = [_LOGIT_RANGE * (scores[index] - 0.5) for index in range(len(documents))]
        except Exception as error:
            self._health.failed()
            causes: dict[type, str] = {
                AuthenticationError: "it refused VOYAGE_API_KEY",
                InvalidRequestError: "it refused the request; check the model's name",
                RateLimitError: "its rate limit was reached",
            }
            raise ModelUnavailableError(causes.get(type(error), "it gave no usable reply")) from None
        self._health.succeeded()
        return logits


def _cut(text: str, most_bytes: int) -> str:
    return text.encode(errors="ignore")[:most_bytes].decode(errors="ignore")
