"""Times a stage for the trace. None begins once the caller has given up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from second_brain.contracts import TraceStage
from second_brain.threads import raise_if_stopped


@contextmanager
def timed(stages: list[TraceStage], name: str, before: int) -> Iterator[TraceStage]:
    raise_if_stopped()
    stage = TraceStage(name=name, candidates_before=before, candidates_after=before, milliseconds=0)
    started = time.perf_counter()
    try:
        yield stage
    finally:
        stage.milliseconds = round((time.perf_counter() - started) * 1000, 2)
        stages.append(stage)
