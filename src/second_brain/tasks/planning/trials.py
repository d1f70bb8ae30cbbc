"""Tries the steps that only read notes, so that a plan is mended and approved with their real results in view."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from second_brain.contracts.tables import QueryResult
from second_brain.contracts.tasks import ExecutionPlan, Step, StepPreview, ToolType
from second_brain.errors import BrainError, InvalidInputError, InvalidPlanError, NotFoundError
from second_brain.querying.fitting import shortened
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.plans.bounds import short_line
from second_brain.tasks.plans.conditions import answer_is_used, condition_holds, items_for
from second_brain.tasks.plans.criteria import Comparison, checks_of
from second_brain.tasks.plans.graph import in_order
from second_brain.tasks.plans.references import ITEM, look_up, references_among, references_in, resolve, whole_reference
from second_brain.tasks.plans.schemas import mismatch
from second_brain.tasks.plans.tool_inputs import INPUTS, READS_NOTES
from second_brain.tasks.plans.verdict import doubt_about
from second_brain.threads import in_background, stopped_by

# Well within the time that an MCP host waits for a call.
_SECONDS = 15
_MOST_ITEMS = 20
_MOST_ROWS = 10
_MOST_COLUMNS = 12
_LONGEST_CELL = 200
_LONGEST_TEXT = 400
_EMPTY = (
    "the query finds nothing. Look at the real values and mend it, or decline the goal if the notes lack the data. "
    'If nothing is the true result, give the step "expected_output": {"properties": {"rows": {"minItems": 0}}}'
)
_EMPTY_CHECK = "its query finds nothing, while the steps find rows. Mend it, or use row_count with value 0"


class _NotTriedError(Exception):
    """Time is up, or the index is out of reach. The plan is none the worse for that."""


class Trial:
    """`finished` has the outputs that a run already has.

    Attributes:
        errors: what is wrong whatever the notes hold today.
        misgivings: results that are empty or cut. A draft goes back for them, but a saved plan may meet them any week.
    """

    def __init__(self, plan: ExecutionPlan, surroundings: Surroundings, finished: Mapping[str, Any]) -> None:
        self.errors: list[str] = []
        self.misgivings: list[str] = []
        self.previews: dict[str, StepPreview] = {}
        self._plan, self._read_notes, self._outputs = plan, surroundings.read, dict(finished)
        self._deadline = time.monotonic() + _SECONDS
        for step in in_order(plan.steps) if self._read_notes else ():
            if step.step_id in finished:
                continue
            if step.tool in READS_NOTES and all(each in self._outputs for each in step.dependencies):
                self._try(step)
            else:
                self.misgivings += (f"{step.step_id}: {problem}" for problem in self._missing_fields(step))
        if self._read_notes and all(step.tool is not ToolType.REMEMBER for step in plan.steps):
            self._try_checks()

    def refuse(self, *, misgivings: bool) -> None:
        """Raises InvalidPlanError if there is anything to mend."""
        if problems := [*self.errors, *(self.misgivings if misgivings else ())]:
            raise InvalidPlanError([short_line(problem) for problem in dict.fromkeys(problems)])

    def _try(self, step: Step) -> None:
        try:
            items = [None] if step.for_each is None else items_for(step, self._outputs)
            uses = [self._outputs | ({} if step.for_each is None else {ITEM: item}) for item in items[:_MOST_ITEMS]]
            wanted = [use for use in uses if condition_holds(step, use)]
            inputs = [resolve(step.inputs, use) for use in wanted]
        except ValueError as error:
            return self.misgivings.append(f"{step.step_id}: {error}")
        try:
            results = [self._read(step.tool, each) for each in inputs]
        except _NotTriedError as error:
            self.previews[step.step_id] = StepPreview(notices=[f"It could not be tried: {error}"])
            return None
        except (NotFoundError, ValueError) as error:
            return (self.misgivings if step.tool is ToolType.RESEARCH else self.errors).append(
                f"{step.step_id}: {error}"
            )
        if not results:
            return None
        output = results[0] if step.for_each is None else {"items": results}
        self.previews[step.step_id] = preview = _preview(results, doubt := doubt_about(step, output))
        preview.notices += ["A run that rests on this is not verified."] if doubt else []
        if len(uses) < len(items):
            return preview.notices.append(f"Tried on {len(results)} of its {len(items):,} items.")
        if problem := self._misgiving(step, results, output):
            return self.misgivings.append(f"{step.step_id}: {problem}")
        self._outputs[step.step_id] = output
        return None

    def _misgiving(self, step: Step, results: Sequence[Mapping[str, Any]], output: Any) -> str | None:
        if step.tool is ToolType.QUERY:
            if any(result["truncated"] for result in results):
                return "the result is too large, and is cut. Aggregate it, or split it over steps with LIMIT and OFFSET"
            cells = (cell for result in results for row in result["rows"] for cell in row.values())
            if all(cell is None for cell in cells) and not self._may_be_empty(step):
                return _EMPTY
        elif not all(each.get("found", True) for each in results) and answer_is_used(step.step_id, self._plan.steps):
            return "the notes do not answer this. Use query or read_note, ask in other words, or decline the goal"
        problem = mismatch(step.expected_output, output) if step.for_each is None else None
        return problem and f"the output does not fit expected_output: {problem}"

    def _may_be_empty(self, step: Step) -> bool:
        rows = step.expected_output.get("properties", {}).get("rows")
        if isinstance(rows, dict) and 0 in (rows.get("minItems"), rows.get("maxItems")):
            return True
        return any((when := whole_reference(other.when)) and when[0] == step.step_id for other in self._plan.steps)

    def _missing_fields(self, step: Step) -> Iterator[str]:
        """Of a step that is not tried, in what it takes from those that were."""
        try:
            if step.when is not None and not self._is_known_to_run(step):
                return
            for reference in references_in(step):
                if reference[0] in self._outputs:
                    look_up(reference, self._outputs)
            if step.for_each is not None and (source := whole_reference(step.for_each)) and source[0] in self._outputs:
                for item in items_for(step, self._outputs)[:1]:
                    for reference in references_among(step.inputs):
                        if reference[0] == ITEM:
                            look_up(reference, {ITEM: item})
        except ValueError as error:
            yield str(error)

    def _is_known_to_run(self, step: Step) -> bool:
        condition = whole_reference(step.when)
        return condition is not None and condition[0] in self._outputs and condition_holds(step, self._outputs)

    def _try_checks(self) -> None:
        counts = [preview.row_count for preview in self.previews.values() if preview.row_count is not None]
        for at, check in enumerate(checks_of(self._plan)):
            try:
                if not isinstance(check, Comparison) or check.sql is None:
                    continue
                wanted = check.wanted(lambda sql: QueryResult(**self._read(ToolType.QUERY, {"sql": sql})))
                if counts and all(counts) and check.wants_no_rows(wanted):
                    self.misgivings.append(f"success_criteria.checks[{at}]: {_EMPTY_CHECK}")
            except _NotTriedError:
                return
            except ValueError as error:
                self.errors.append(f"success_criteria.checks[{at}]: {error}")

    def _read(self, tool: ToolType, inputs: Mapping[str, Any]) -> dict[str, Any]:
        read, checked = self._read_notes, INPUTS[tool]._checked(**inputs)
        assert read is not None
        stop = threading.Event()
        try:
            if (seconds := self._deadline - time.monotonic()) <= 0:
                raise TimeoutError
            with stopped_by(stop):
                return in_background(lambda: read(checked), share_context=True).result(seconds)
        except TimeoutError:
            stop.set()
            raise _NotTriedError(f"the {_SECONDS} seconds for that were used up.") from None
        except (InvalidInputError, NotFoundError):
            raise
        except BrainError as error:
            raise _NotTriedError(str(error)) from None


def _preview(results: Sequence[Mapping[str, Any]], doubt: str | None) -> StepPreview:
    if "rows" not in results[0]:
        text = shortened(results[0].get("text") or results[0].get("answer") or "", _LONGEST_TEXT)
        return StepPreview(text=text, notices=[f"It {doubt}"] if doubt else [])
    rows = [row for result in results for row in result["rows"]]
    shown = [
        {
            shortened(name, _LONGEST_CELL): shortened(cell, _LONGEST_CELL) if isinstance(cell, str) else cell
            for name, cell in [*row.items()][:_MOST_COLUMNS]
        }
        for row in rows[:_MOST_ROWS]
    ]
    notices = dict.fromkeys(notice for result in results for notice in result["notices"])
    return StepPreview(row_count=len(rows), rows=shown, notices=[*notices])
