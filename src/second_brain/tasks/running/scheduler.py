"""Starts each step the moment its own dependencies have finished, until nothing more can move."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path

from second_brain.config import Settings
from second_brain.contracts.tasks import Step, ToolType
from second_brain.errors import BrainError
from second_brain.llm.chat_model import NO_MODEL
from second_brain.llm.retries import ModelOutageError
from second_brain.tasks.plans.criteria import Select
from second_brain.tasks.running.attempts import (
    attempt_at,
    checked_output,
    checks_of,
    cut_off,
    failed,
    failed_checks,
    put_off,
)
from second_brain.tasks.running.checkpoints import Checkpoints, StepResult
from second_brain.tasks.running.drafting import Drafting, subplan_intent
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.nodes import Node, name_in
from second_brain.tasks.running.record import ROOT, Entry, step_entry
from second_brain.tasks.running.repetition import is_wanted, items_of, outcome_of_items
from second_brain.tasks.running.stopping import unless_stopped
from second_brain.tasks.tools.toolbox import Toolbox
from second_brain.threads import POLL_SECONDS, StoppedError, in_background

_SETTLED = ("succeeded", "failed", "skipped")
_NEED_A_MODEL = (ToolType.WRITE, ToolType.COUNCIL)


class Scheduler:
    """For whoever has claimed the run. With `host`, a subplan that no model can draft is left waiting."""

    def __init__(
        self,
        ledger: Ledger,
        checkpoints: Checkpoints,
        toolbox: Toolbox,
        drafting: Drafting,
        settings: Settings,
        *,
        select: Select,
        scratch: Path,
        stop: threading.Event,
        host: bool,
    ) -> None:
        self.outage: str | None = None
        """Why the chat model is away. From then on, steps that need it are left for a resume."""
        self._ledger, self._run = ledger, ledger.run
        self._checkpoints = checkpoints
        self._toolbox = toolbox
        self._drafting = drafting
        self._settings = settings
        self._select = select
        self._scratch = scratch
        self._stop = stop
        self._host = host
        self._flying: dict[Future[StepResult], str] = {}
        self._deadlines: dict[str, float] = {}

    def recover(self, left: Callable[[Step], StepResult]) -> None:
        """Settle the steps that were under way in the last process. `left` is for those with no checkpoint."""
        for node in self._run.having("running"):
            if not node.has_parts:
                self._record(node.name, self._checkpoints.outcome_of(node.attempt_id) or left(node.step))
        self.outage = None

    def is_stopped(self) -> bool:
        if self._ledger.refresh().status == "cancelled":
            self._stop.set()
        return self._stop.is_set()

    def advance(self) -> None:
        try:
            while True:
                while not self.is_stopped() and self._move():
                    pass
                if not self._flying:
                    return
                for future in wait(self._flying, POLL_SECONDS, FIRST_COMPLETED).done:
                    self._record(self._flying.pop(future), future.result())
        except BaseException:
            # The claim on the run must outlast its steps.
            self._stop.set()
            wait(self._flying)
            raise

    def _move(self) -> bool:
        """One pass over the steps. Gives whether any of them moved."""
        run, before = self._run, (len(self._run.entries), len(self._flying))
        agreed = {owner for owner in run.plans if not run.widened(owner)}
        for node in run.having("pending", "running"):
            if node.owner not in agreed or run.status != "running":
                continue
            if node.report.status == "pending":
                if not node.parent:
                    self._consider(node)
            elif node.is_repeated:
                self._tend_items(node)
            elif node.is_subplan and node.name not in self._flying.values():
                self._tend_subplan(node)
        return before != (len(run.entries), len(self._flying))

    def _consider(self, node: Node) -> None:
        waits_for = [self._run.nodes[name_in(node.owner, step_id)] for step_id in node.step.dependencies]
        if lost := next((other for other in waits_for if other.report.status in ("failed", "skipped")), None):
            fate = "did not succeed" if lost.report.status == "failed" else "was skipped"
            self._ledger.add(step_entry(node.name, "skipped", f"It needs {lost.name}, which {fate}."))
        elif self._has_room() and all(other.report.status == "succeeded" for other in waits_for):
            self._start(node)

    def _has_room(self) -> bool:
        return len(self._flying) < self._settings.parallel_steps

    def _start(self, node: Node) -> None:
        try:
            if entry := self._in_place_of(node):
                return self._ledger.add(entry)
        except ValueError as error:
            return self._record(node.name, failed(str(error)))
        if self.outage and node.step.tool in _NEED_A_MODEL:
            return None
        timeout = min(node.step.timeout, self._time_left(node.owner))
        if timeout <= 0:
            return self._record(node.name, failed("Its subplan timed out."))
        self._ledger.add(step_entry(node.name, "running", node.step.tool.value))
        if not node.has_parts:
            work = attempt_at(self._run, node, self._toolbox, self._scratch, timeout, self._stop, self._ledger.fence)
            self._flying[in_background(partial(self._checkpoints.run, node.attempt_id, work, timeout))] = node.name

    def _in_place_of(self, node: Node) -> Entry | None:
        """For a step that need not run. Raises ValueError if a reference leads nowhere."""
        run, outputs = self._run, self._run.outputs(node.owner)
        if not is_wanted(node, outputs):
            return step_entry(node.name, "skipped", f"Not needed: {node.step.when} is false or empty.")
        if run.deeds and not node.is_repeated and (done := run.deeds.get(node.deed(outputs) or "")):
            entry = step_entry(node.name, **checked_output(node.step, done[0]))
            entry.data["done_before"] = True
            return entry
        return None

    def _tend_items(self, node: Node) -> None:
        if node.items is None:
            try:
                items = items_of(node, self._run.outputs(node.owner))
            except ValueError as error:
                return self._record(node.name, failed(str(error)))
            detail = f"{len(items):,} items"
            return self._ledger.add(Entry(kind="repeated", step_id=node.name, detail=detail, data={"items": items}))
        unsettled = [each for each in node.items if each.report.status not in _SETTLED]
        if not unsettled:
            return self._record(node.name, outcome_of_items(node))
        # Lines are appended in the order of their items.
        for each in unsettled[:1] if node.appends else unsettled:
            if not self._has_room() or self._run.status != "running":
                break
            if each.report.status == "pending":
                self._start(each)

    def _time_left(self, owner: str) -> float:
        """A subplan's timeout covers all of its steps. It starts again on a resume, as any step's does."""
        if owner == ROOT:
            return math.inf
        node = self._run.nodes[owner]
        deadline = self._deadlines.setdefault(node.key, time.monotonic() + node.step.timeout)
        return min(deadline - time.monotonic(), self._time_left(node.owner))

    def _tend_subplan(self, node: Node) -> None:
        run, deepest = self._run, self._settings.subplan_depth
        if node.name in run.plans:
            if all(inner.report.status in _SETTLED for inner in run.nodes_of(node.name)):
                self._record(node.name, self._outcome_of_subplan(node))
            return
        if run.depth_of(node) >= deepest:
            return self._record(node.name, failed(f"Subplans may be nested {deepest} deep (subplan_depth)."))
        try:
            intent = subplan_intent(run, node)
        except ValueError as error:
            return self._record(node.name, failed(str(error)))

        def draft(seconds: float) -> StepResult:
            try:
                plan = unless_stopped(lambda: self._drafting.plan(intent), self._stop.is_set, seconds)
            except StoppedError:
                return cut_off(node.step)
            except ModelOutageError as error:
                return put_off(error)
            except TimeoutError:
                return failed("It timed out while it was being planned.")
            except (BrainError, ValueError) as error:
                return failed(str(error))
            return {"plan": plan.model_dump(mode="json")}

        if self._drafting.has_model and self._has_room() and not self.outage:
            self._flying[in_background(partial(draft, self._time_left(node.name)))] = node.name
        elif not self._drafting.has_model and not self._host:
            self._record(node.name, failed(NO_MODEL))

    def _outcome_of_subplan(self, node: Node) -> StepResult:
        outputs = self._run.outputs(node.name)
        if inner := self._run.first_failure(node.name):
            done = f" These had succeeded: {', '.join(outputs)}." if outputs else ""
            return failed(f"Its step {inner.step.step_id} failed: {inner.report.error}{done}")
        if problem := failed_checks(checks_of(self._run, node.name, self._select)):
            return failed(problem)
        return checked_output(node.step, outputs)

    def _record(self, name: str, outcome: StepResult) -> None:
        if "plan" in outcome:
            self._ledger.add(Entry(kind="subplanned", step_id=name, data=outcome))
            return
        if outcome.get("outage"):
            self.outage = outcome["detail"]
        self._ledger.add(step_entry(name, outcome["status"], outcome.get("detail", ""), outcome.get("output")))
