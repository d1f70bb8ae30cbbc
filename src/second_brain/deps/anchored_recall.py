"""Recall for a caller who may see only some folders."""

from collections.abc import Callable

from second_brain.contracts import RetrievalRequest, RetrievalResponse
from second_brain.encoders.service import RerankService
from second_brain.providers.service import MemoryService
from second_brain.recall.orchestrator import RecallOrchestrator
from second_brain.recall.settings import RecallConfig


class AnchoredRecall(RecallOrchestrator):
    """Gives out nothing before `confirm` has passed. A provider could not refuse: it would be taken for an outage."""

    def __init__(
        self, memory: MemoryService, reranker: RerankService, config: RecallConfig, confirm: Callable[[], None]
    ) -> None:
        super().__init__(memory, reranker, config=config)
        self._confirm = confirm

    def run(self, request: RetrievalRequest) -> RetrievalResponse:
        response = super().run(request)
        self._confirm()
        return response
