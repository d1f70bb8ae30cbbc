"""Draws a plan's graph as lines of text, and a run's progress on it."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Self

from second_brain.cli.output import Piece, harmless, show
from second_brain.contracts import ExecutionPlan, RunReport, Step, StepReport
from second_brain.tasks.plans.drawing import items_tally

if TYPE_CHECKING:
    from rich.live import Live

_MARKS = {
    "pending": ("○", "dim"),
    "running": ("◐", "yellow"),
    "succeeded": ("●", "green"),
    "failed": ("✗", "red"),
    "skipped": ("·", "dim"),
    "unknown": ("?", "magenta"),
}
# With more, the lines are harder to follow than the names beside them.
_MOST_LANES = 10
_NODE = "*"


def show_graph(plan: ExecutionPlan, steps: Mapping[str, StepReport] | None = None) -> None:
    for _, line in _lines(plan, steps):
        show(*line)
    show()


def _lines(plan: ExecutionPlan, reports: Mapping[str, StepReport] | None) -> Iterator[tuple[str, list[Piece]]]:
    """Each step's status and line, every step below those it waits for."""
    by_id = {step.step_id: step for step in plan.steps}
    order = [by_id[name] for name in TopologicalSorter({s.step_id: s.dependencies for s in plan.steps}).static_order()]
    rows = list(_rails(order))
    if max(map(len, rows), default=0) > 2 * _MOST_LANES:
        rows = [_NODE] * len(rows)
    rail_width, name_width = max(map(len, rows), default=0), max(map(len, by_id), default=0)
    for step, row in zip(order, rows, strict=True):
        report = (reports or {}).get(step.step_id) or StepReport()
        left, _, right = row.ljust(rail_width).partition(_NODE)
        waits = f"after {', '.join(step.dependencies)}" if step.dependencies else ""
        state = (waits, "dim") if report.status == "pending" else (_state(report), _MARKS[report.status][1])
        names = f"  {step.step_id:{name_width}}  {step.tool.value:10}  "
        yield report.status, [(left, "dim"), _MARKS[report.status], (right, "dim"), names, state]


def _rails(order: Sequence[Step]) -> Iterator[str]:
    """A step keeps a lane until its last dependant, and each dependant joins that lane from the side."""
    last_use = {name: step.step_id for step in order for name in step.dependencies}
    lanes: list[str | None] = []
    for step in order:
        joined = [lane for lane, name in enumerate(lanes) if name in step.dependencies]
        ending = [lane for lane in joined if last_use[lanes[lane] or ""] == step.step_id]
        own = ending[0] if ending else [*lanes, None].index(None)
        lanes += [None] * (own == len(lanes))
        first, last = min([own, *joined]), max([own, *joined])
        row = ""
        for lane, name in enumerate(lanes):
            if lane == own:
                row += _NODE
            elif lane in joined:
                row += ("╰┴╯" if lane in ending else "├┼┤")[(lane > first) + (lane == last)]
            else:
                row += "│" if name else "─" if first < lane < last else " "
            row += "─" if first <= lane < last else " "
        yield row.rstrip()
        lanes = [None if lane in ending else name for lane, name in enumerate(lanes)]
        lanes[own] = step.step_id if step.step_id in last_use else None


def _state(report: StepReport) -> str:
    text: str = report.status
    if report.started_at and report.ended_at:
        taken = datetime.fromisoformat(report.ended_at) - datetime.fromisoformat(report.started_at)
        text += f" in {taken.total_seconds():.1f} s"
    text += "" if report.items is None else f" ({items_tally(report)})"
    return f"{text}: {' '.join(report.error.split())}" if report.error else text


class RunProgress:
    """The graph, redrawn in place on a terminal. Elsewhere, a line for each change."""

    def __init__(self) -> None:
        self._live: Live | None = None
        self._statuses: dict[str, str] = {}
        self._replans: int | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if sys.stdout.isatty():
            from rich.live import Live

            self._live = Live(transient=True, redirect_stdout=False, redirect_stderr=sys.stderr.isatty())
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, report: RunReport) -> None:
        with self._lock:
            for change in [] if self._replans is None else report.replans[self._replans :]:
                show((f"Replanned: {' '.join(change.cause.split())}", "yellow"))
            self._replans = len(report.replans)
            if self._live:
                return self._draw(self._live, report)
            for step_id, step in report.steps.items():
                if step.status not in ("pending", self._statuses.get(step_id)):
                    show(f"{step_id}: {_state(step)}")
                self._statuses[step_id] = step.status

    @staticmethod
    def _draw(live: "Live", report: RunReport) -> None:
        from rich.console import Group
        from rich.text import Text

        lines = list(_lines(report.plan, report.steps))
        done = sum(status not in ("pending", "running") for status, _ in lines)
        footer: list[Piece] = [(f"{done} of {len(lines)} steps done. Ctrl-C stops the run.", "dim")]
        room = max(live.console.height - 2, 1)
        if len(lines) > room:
            lines = [line for line in lines if line[0] in ("running", "failed", "unknown")][:room]
        texts = [Text(no_wrap=True, overflow="ellipsis") for _ in range(len(lines) + 1)]
        for text, pieces in zip(texts, [*(pieces for _, pieces in lines), footer], strict=True):
            for piece in pieces:
                words, style = (piece, "") if isinstance(piece, str) else piece
                text.append(harmless(words), style)
        live.update(Group(*texts))
