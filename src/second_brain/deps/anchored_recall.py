"""Recall for a caller who may see only some folders."""

from collections.abc import Callable

from second_brain.contracts import RetrievalRequest
from second_brain.encoders.service import RerankService
from second_brain.providers.service import MemoryService
from second_brain.recall.orchestrator import RecallOrchestrator
from second_brain.recall.router import Ask, Route
from second_brain.recall.settings import RecallConfig


class AnchoredRecall(RecallOrchestrator):
    """Gives out nothing before `confirm` has passed. A provider could not refuse: it would be taken for an outage."""

    def __init__(
        self, memory: MemoryService, reranker: RerankService, config: RecallConfig, confirm: Callable[[], None]
    ) -> None:
        super().__init__(memory, reranker, config=config)
        self._confirm = confirm

    def _route(self, request: RetrievalRequest, ask: Ask) -> Route:
        route = super()._route(request, ask)
        self._confirm()
        return route
