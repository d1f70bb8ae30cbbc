"""The order in which the best passages are handed over, when the person asks for one."""

from datetime import date

from second_brain.contracts import ContextCandidate, RetrievalFilters


def in_order(candidates: list[ContextCandidate], filters: RetrievalFilters | None) -> list[ContextCandidate]:
    """By date, the newest come first, those of one day stay best first, and the undated come last."""
    if not filters or filters.sort != "date":
        return candidates
    return sorted(candidates, key=lambda each: (each.origin and each.origin.date) or date.min, reverse=True)
