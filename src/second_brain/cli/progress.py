"""Shows indexing on standard error, with the time remaining."""

import sys
import time
from typing import TYPE_CHECKING

from second_brain.cli.output import Relay, warn

if TYPE_CHECKING:
    from rich.progress import Progress

    from second_brain.contracts import IndexProgress

_LABELS = {"reading": "Reading files", "embedding": "Embedding passages"}
_QUIET_SECONDS = 0.4
_LINE_SECONDS = 3


class ProgressDisplay:
    """A bar on a terminal, and a line now and then elsewhere. Quick work shows nothing."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._stage = ""
        self._started = self._last_line = 0.0
        self._done_at_start = 0

    def __call__(self, progress: "IndexProgress") -> None:
        self.update(progress.stage, progress.done, progress.total)

    def update(self, stage: str, done: int, total: int) -> None:
        if isinstance(sys.stderr, Relay):
            return sys.stderr.send("progress", (stage, done, total))
        now = time.monotonic()
        if stage != self._stage:
            self.close()
            self._stage, self._started, self._last_line, self._done_at_start = (stage, now, now, done)
        if done >= total:
            self.close()
        elif sys.stderr.isatty() and now - self._started > _QUIET_SECONDS:
            self._draw(done, total)
        elif now - self._last_line > _LINE_SECONDS and done > self._done_at_start:
            left = (total - done) * (now - self._started) / (done - self._done_at_start)
            warn(f"{_LABELS[stage]}: {done:,} of {total:,}, about {left:.0f} s remaining")
            self._last_line = now

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._stage = None, ""

    def _draw(self, done: int, total: int) -> None:
        if self._bar is None:
            from rich import progress as rich
            from rich.console import Console

            columns = (rich.BarColumn(), rich.MofNCompleteColumn(), rich.TimeRemainingColumn(), "remaining")
            self._bar = rich.Progress(_LABELS[self._stage], *columns, console=Console(stderr=True), transient=True)
            self._bar.add_task("", total=total, completed=done)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)
