"""What a plan's checks are worth: whether passing them verifies a run, and in words what they leave open."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from second_brain.contracts.tasks import ExecutionPlan, Step, ToolType
from second_brain.querying.sql_text import words_of
from second_brain.tasks.plans.criteria import (
    Check,
    Comparison,
    FileContains,
    FileExists,
    FileLacks,
    FileRows,
    OutputCheck,
    checks_of,
)
from second_brain.tasks.plans.effects import written_by
from second_brain.tasks.plans.references import as_text, references_in
from second_brain.tasks.plans.tool_inputs import READS_NOTES, file_action, writes_a_file

# More than a label or a table's header takes.
_MOST_TYPED_WORDS = 12
_HEADINGS_AND_REFERENCES = re.compile(r"^#.*|\$\{[^{}]*\}", re.MULTILINE)


class Verdict(NamedTuple):
    bars: list[str]
    """Why the run is not verified, even if every check passes."""
    gaps: list[str]
    """What no check looks at."""

    @property
    def not_checked(self) -> list[str]:
        return [*self.bars, *self.gaps]


def verdict_on(
    plan: ExecutionPlan,
    outputs: Mapping[str, Any],
    *,
    has_goal: bool,
    skipped: Collection[str] = (),
    failed_before: Sequence[str] = (),
) -> Verdict:
    """
    Args:
        outputs: in the order in which their steps ended.
        has_goal: whether text in the plan is a planner's claim. Without a goal it is what its author wants written.
        failed_before: the checks that caused replans.
    """
    checks, basis = checks_of(plan), _basis(plan, outputs)
    done = [step for step in basis if step.step_id not in skipped]
    echoes = {str(check): step for check in checks if (step := _step_repeated_by(check, basis))}
    telling = [
        check
        for check in checks
        if _could_tell(check, done, has_goal) and str(check) not in echoes and not check.is_moot(plan, skipped)
    ]
    bars = [] if telling else ["No check could tell a wrong result from a right one."]
    bars += [f"Step {s.step_id} {doubt}" for s in basis if (doubt := doubt_about(s, outputs.get(s.step_id)))]
    dropped = [criterion for criterion in dict.fromkeys(failed_before) if criterion not in map(str, checks)]
    bars += [f"This check failed, and the replan changed or dropped it: {criterion}" for criterion in dropped]
    gaps = [
        f"A check repeats the query of step {step.step_id}, so it is not independent: if that is wrong, both agree."
        for step in echoes.values()
    ]
    compares = any(isinstance(check, Comparison) and check.sql for check in checks)
    is_from_notes = has_goal and (compares or any(step.tool in READS_NOTES for step in plan.steps))
    typed = [written_by(step) for step in done if is_from_notes and _types_prose(step)]
    for path in dict.fromkeys(written_by(step) for step in done if writes_a_file(step)):
        if path in typed:
            bars.append(f"The planner wrote text of its own in {path}, and no check can show that it is true.")
        elif own := [check for check in telling if isinstance(check, FileExists) and check.bears_on(path)]:
            gaps += filter(None, [_gap_in(path, own)])
        else:
            said = "checked only for words that the plan itself wrote" if _is_read(path, checks) else "not checked"
            (bars if is_from_notes else gaps).append(f"What is in {path} is {said}.")
    worded = [step.step_id for step in done if step.tool in (ToolType.WRITE, ToolType.COUNCIL)]
    gaps += [f"Whether the model's words in step {step_id} are true is not checked." for step_id in worded]
    return Verdict(bars, list(dict.fromkeys(gaps)))


def doubt_about(step: Step, output: Any) -> str | None:
    """What a reading step's output admits, as the rest of a sentence about the step."""
    if not output or step.tool not in READS_NOTES:
        return None
    for each in filter(None, [output] if step.for_each is None else output["items"]):
        if each.get("found") is False or each.get("sure") is False:
            return "is unsure of its answer."
        if each.get("truncated") or each.get("partial"):
            return "gave only a part of its result."
        if each.get("notices"):
            return f"read cells that are in doubt: {each['notices'][0]}"
    return None


def _could_tell(check: Check, steps: Sequence[Step], has_goal: bool) -> bool:
    """Whether it could fail when every step succeeds and the result is wrong."""
    if isinstance(check, OutputCheck):
        return not any(step.step_id == check.reference[0] and writes_a_file(step) for step in steps)
    if type(check) in (FileExists, FileLacks):
        return False
    if not has_goal or (isinstance(check, Comparison) and check.sql):
        return True
    if isinstance(check, FileContains):
        # What a step is asked is not what it gives.
        said = [step.inputs for step in steps if step.tool not in (ToolType.WRITE, ToolType.COUNCIL, ToolType.RESEARCH)]
        return not _words_in(check.text) <= _words_in(said)
    return any(references_in(step) for step in steps if writes_a_file(step) and check.bears_on(written_by(step)))


def _types_prose(step: Step) -> bool:
    content = step.inputs.get("content")
    if not writes_a_file(step) or not isinstance(content, str) or not written_by(step).endswith((".md", ".txt")):
        return False
    return len(re.findall(r"\w+", _HEADINGS_AND_REFERENCES.sub("", content))) > _MOST_TYPED_WORDS


def _words_in(value: object) -> set[str]:
    if isinstance(value, Mapping | list):
        return set().union(*map(_words_in, value.values() if isinstance(value, Mapping) else value))
    return set(re.findall(r"\w+", re.sub(r"\\[nt]", " ", as_text(value)).casefold()))


def _is_read(path: str, checks: Sequence[Check]) -> bool:
    return any(isinstance(check, FileContains) and check.bears_on(path) for check in checks)


def _basis(plan: ExecutionPlan, outputs: Mapping[str, Any]) -> list[Step]:
    """The steps that the result rests on. A file that was written again no longer rests on what it first held."""
    by_id = {step.step_id: step for step in plan.steps}
    writers: dict[str, list[str]] = {}
    for step in (by_id[name] for name in {**outputs, **by_id} if name in by_id and writes_a_file(by_id[name])):
        replaces = file_action(step.inputs) == "write" and "*" not in written_by(step) and step.step_id in outputs
        writers[written_by(step)] = [*([] if replaces else writers.get(written_by(step), [])), step.step_id]
    left = [name for names in writers.values() for name in names]
    left += [step.step_id for step in plan.steps if step.tool in (ToolType.REMEMBER, ToolType.MCP)]
    left += [check.reference[0] for check in checks_of(plan) if isinstance(check, OutputCheck)]
    reached: set[str] = set()
    while left:
        if (name := left.pop()) in by_id and name not in reached:
            reached.add(name)
            left += by_id[name].dependencies
            if by_id[name].tool is ToolType.SUBPLAN:
                left += [inner for inner in by_id if inner.startswith((f"{name}/", f"{name}["))]
    return [step for step in plan.steps if step.step_id in reached]


def _step_repeated_by(check: Check, steps: Sequence[Step]) -> Step | None:
    """One whose query is the check's, or is wrapped in it, or wraps it."""
    if not isinstance(check, Comparison) or check.sql is None:
        return None
    own = _gist(check.sql)
    queries = ((step, _gist(step.inputs["sql"])) for step in steps if step.tool is ToolType.QUERY)
    return next((step for step, other in queries if own in other or other in own), None)


def _gist(sql: str) -> str:
    """Its words, but for the names that it gives and the order that it asks for."""
    words = words_of(sql)
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if "as" not in (before, word) or word == "select"
    ]
    text = f" {' '.join(kept)} "
    start, found, end = text.rpartition(" order by ")
    return f"{start} " if found and " from " not in end else text


def _gap_in(path: str, checks: Sequence[FileExists]) -> str | None:
    if not any(isinstance(check, Comparison) and check.sql for check in checks):
        return f"{path} is checked only against values in the plan, and not compared with the notes."
    if not any(isinstance(check, FileRows) and check.covers(path) for check in checks):
        return f"Only a count, a total or a part of {path} is compared with the notes, and not each row."
    return None
