"""One attempt at a step: its inputs, its tool, and the check of what comes out."""

import json
import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from second_brain.contracts.tasks import CheckResult, PlanEffects, Step, ToolType
from second_brain.errors import BrainError
from second_brain.tasks.plans.conditions import answer_is_used
from second_brain.tasks.plans.criteria import Results, Select, run_checks
from second_brain.tasks.plans.references import look_up, resolve, whole_reference
from second_brain.tasks.plans.schemas import mismatch
from second_brain.tasks.plans.tool_inputs import is_query_output
from second_brain.tasks.running.checkpoints import StepResult
from second_brain.tasks.running.nodes import Node
from second_brain.tasks.running.record import Run
from second_brain.tasks.tools.context import CallCutOffError, ModelAwayError, StepContext
from second_brain.tasks.tools.spreadsheets import is_spreadsheet
from second_brain.tasks.tools.toolbox import Toolbox
from second_brain.tasks.tools.workspace import read_in

logger = logging.getLogger(__name__)


def failed(detail: str) -> StepResult:
    return {"status": "failed", "detail": detail.encode(errors="replace").decode()}


def put_off(cause: Exception) -> StepResult:
    """For a step that has to wait until the chat model is back."""
    return {"status": "pending", "detail": str(cause), "outage": True}


def cut_off(step: Step) -> StepResult:
    """Our own tools repeat no write, so they can simply run again. Of an outside call nobody knows."""
    if step.tool is ToolType.MCP:
        return {"status": "unknown", "detail": "The call was cut off, and may or may not have had its effect."}
    return {"status": "pending", "detail": "It was stopped before its end."}


def taken_over(step: Step) -> StepResult:
    """The step's process went silent, and may wake. A file's draft can be taken from it; a call or a note cannot."""
    if step.tool not in (ToolType.MCP, ToolType.REMEMBER):
        return cut_off(step)
    detail = "Its process went silent, so it may or may not have had its effect. One that is only stalled still can"
    return {"status": "unknown", "detail": f"{detail}: end that process before you retry."}


def checked_output(step: Step, output: Any) -> StepResult:
    output = json.loads(json.dumps(output, ensure_ascii=False).encode(errors="replace"))
    if problem := mismatch(step.expected_output, output):
        return failed(f"The output does not fit expected_output: {problem}") | {"output": output}
    return {"status": "succeeded", "output": output}


def checks_of(run: Run, owner: str, select: Select) -> list[CheckResult]:
    written = [file.name for file in run.files.values() if file.name]
    skipped = {node.step.step_id for node in run.nodes_of(owner) if node.report.status == "skipped"}
    results = Results(run.outputs(owner), written, lambda path: read_in(run.workspace, path), select, skipped)
    return run_checks(run.plans[owner], results)


def failed_checks(checks: list[CheckResult]) -> str | None:
    missed = [f"{c.criterion} ({c.detail})" if c.detail else c.criterion for c in checks if c.outcome == "failed"]
    return f"A check failed: {'; '.join(missed)}" if missed else None


def attempt_at(
    run: Run,
    node: Node,
    toolbox: Toolbox,
    scratch: Path,
    timeout: float,
    stop: threading.Event,
    fence: Callable[[], None],
) -> Callable[[], StepResult]:
    """The run is read now, so that the work can go to another thread."""
    step, outputs = node.step, node.values(run.outputs(node.owner))

    def stop_if_fenced_off() -> None:
        try:
            fence()
        except BrainError:
            stop.set()
            raise

    context = StepContext(
        workspace=run.workspace,
        scratch=scratch,
        key=node.key,
        effects=run.agreed or PlanEffects(),
        timeout=timeout,
        cancelled=stop,
        answer_is_used=step.tool is ToolType.RESEARCH
        and answer_is_used((node.parent or node).step.step_id, run.plans[node.owner].steps),
        fence=stop_if_fenced_off,
    )

    def work() -> StepResult:
        try:
            return checked_output(step, toolbox.run(step.tool, _inputs_of(step, outputs), context))
        except ModelAwayError as error:
            return put_off(error)
        except CallCutOffError as error:
            return {"status": "unknown", "detail": str(error)}
        except (BrainError, ValueError) as error:
            return {"status": "pending", "detail": "It was stopped."} if stop.is_set() else failed(str(error))
        except Exception as error:
            logger.debug("step %s raised", node.name, exc_info=True)
            return failed(f"{type(error).__name__}: {error}")

    return work


def _inputs_of(step: Step, outputs: Mapping[str, Any]) -> dict[str, Any]:
    """A spreadsheet is given a query's columns with its rows, so that it has a header when there are none."""
    inputs, content = resolve(step.inputs, outputs), whole_reference(step.inputs.get("content"))
    if content and content[1][-1:] == ("rows",) and is_spreadsheet(str(inputs["path"])):
        holder = look_up((content[0], content[1][:-1]), outputs)
        if all(map(is_query_output, holder if isinstance(holder, list) else [holder])):
            inputs["content"] = holder
    return inputs
