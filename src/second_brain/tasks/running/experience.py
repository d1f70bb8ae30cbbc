"""What earlier runs can tell the planner: how similar goals went, and how long steps take."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import islice

from second_brain.contracts import HistoryEntry
from second_brain.contracts.tasks import ToolType
from second_brain.errors import NotFoundError
from second_brain.language.terms import content_words, stem
from second_brain.services.journal import Journal
from second_brain.services.unreadable import UnreadableEntryError
from second_brain.tasks.running.ledger import KIND, Ledger
from second_brain.tasks.running.record import Run

_MOST_SIMILAR = 3
_LEAST_OVERLAP = 0.3
_RUNS_TIMED = 10


class Experience:
    def __init__(self, journal: Journal, may_show: Callable[[Run], bool]) -> None:
        self._journal = journal
        self._may_show = may_show

    def similar_runs(self, goal: str) -> list[Run]:
        wanted = _stems(goal)

        def overlap(entry: HistoryEntry) -> float:
            found = _stems(entry.title)
            return len(wanted & found) / (len(wanted | found) or 1)

        alike = sorted((e for e in self._latest_first() if overlap(e) >= _LEAST_OVERLAP), key=overlap, reverse=True)
        ended = (run for run in self._runs(alike) if run.status in ("succeeded", "failed"))
        return list(islice(ended, _MOST_SIMILAR))

    def step_seconds(self, tool: ToolType) -> float | None:
        return statistics.median(self._times[tool]) if tool in self._times else None

    @cached_property
    def _times(self) -> dict[ToolType, list[float]]:
        times: dict[ToolType, list[float]] = {}
        for run in islice(self._runs(self._latest_first()), _RUNS_TIMED):
            for node in run.having("succeeded"):
                # A step without output was settled by the person, in their own time.
                if (
                    node.report.output
                    and not node.is_repeated
                    and (start := node.report.started_at)
                    and (end := node.report.ended_at)
                ):
                    spent = datetime.fromisoformat(end) - datetime.fromisoformat(start)
                    times.setdefault(node.step.tool, []).append(max(spent.total_seconds(), 0))
        return times

    def _latest_first(self) -> list[HistoryEntry]:
        runs = [entry for entry in self._journal.entries() if entry.kind == KIND]
        return sorted(runs, key=lambda entry: entry.last_active, reverse=True)

    def _runs(self, entries: Iterable[HistoryEntry]) -> Iterator[Run]:
        for entry in entries:
            with suppress(NotFoundError, UnreadableEntryError):
                if self._may_show(run := Ledger(self._journal, entry.id).run):
                    yield run


def _stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))
