"""Lets planning outlast the call that began it, so that the same call, made again, collects it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from second_brain.contracts import PlanReview
from second_brain.threads import in_background

_MOST_KEPT = 20


class SlowReviews:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._begun: dict[str, Future[PlanReview]] = {}
        self._given: dict[str, PlanReview] = {}

    def within(self, seconds: float, key: str, work: Callable[[], PlanReview], *, again: bool) -> PlanReview | None:
        """None if it is still under way. `again` takes the plan last given, since a model would make another."""
        with self._lock:
            if again and key in self._given:
                return self._given[key]
            future = self._begun.get(key) or in_background(work)
            self._begun = dict([*self._begun.items(), (key, future)][-_MOST_KEPT:])
        if not wait([future], seconds).done:
            return None
        with self._lock:
            self._begun.pop(key, None)
            self._given.pop(key, None)
            if (review := future.result()).plan:
                self._given = dict([*self._given.items(), (key, review)][-_MOST_KEPT:])
        return review
