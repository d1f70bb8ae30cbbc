"""What a plan will write and call, and whether that goes beyond what a person agreed to."""

import posixpath
import re

from second_brain.contracts.tasks import ExecutionPlan, PlanEffects, Step, ToolType
from second_brain.tasks.plans.patterns import is_found
from second_brain.tasks.plans.tool_inputs import writes_a_file

_LONGEST_PATH = 500
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
_FLAGS = {
    "remembers": "save a note in your inbox",
    "uses_model": "use the chat model",
    "runs_code": "run code in the sandbox",
}


def effects_of(plan: ExecutionPlan) -> PlanEffects:
    """Of a validated plan. A subplan may think and compute, but what it writes or calls has to be agreed."""
    tools = {step.tool for step in plan.steps}
    calls = {f"{step.inputs['server']}/{step.inputs['tool']}" for step in plan.steps if step.tool is ToolType.MCP}
    return PlanEffects(
        writes=sorted({written_by(step) for step in plan.steps if writes_a_file(step)}),
        calls=sorted(calls),
        remembers=ToolType.REMEMBER in tools,
        uses_model=bool(tools & {ToolType.WRITE, ToolType.COUNCIL, ToolType.SUBPLAN}),
        runs_code=bool(tools & {ToolType.CODE_EXEC, ToolType.SUBPLAN}),
    )


def widening(wanted: PlanEffects, agreed: PlanEffects) -> list[str]:
    """Each effect that is wanted and was not agreed, as a phrase such as "write out.csv"."""
    named = set(agreed.writes)
    return [
        *(f"write {path}" for path in wanted.writes if path not in named and not _is_covered(path, agreed)),
        *(f"call {call}" for call in wanted.calls if call not in agreed.calls),
        *(phrase for flag, phrase in _FLAGS.items() if getattr(wanted, flag) and not getattr(agreed, flag)),
    ]


def allows_write(effects: PlanEffects, path: str) -> bool:
    """`path` is relative to the workspace. In a pattern `*` stays within one name, and `**` crosses folders."""
    if path_problem(path):
        return False
    path = posixpath.normpath(path)
    return path in effects.writes or any(is_found(_as_regex(each), path) for each in effects.writes if "*" in each)


def path_problem(path: str) -> str | None:
    """What the text alone shows. Links are followed, and refused, when the step runs."""
    if len(path) > _LONGEST_PATH or not path.isprintable():
        return f"must be printable, and have {_LONGEST_PATH} characters at most"
    if re.match(r"/|~(?:/|$)|[A-Za-z]:", path) or posixpath.normpath(path).split("/")[0] == "..":
        return f"{path!r} is outside the workspace; give a relative path that stays inside it"
    return f"{path!r} has a backslash; folders are separated by /" if "\\" in path else None


def written_by(step: Step) -> str:
    path: str = step.inputs["path"]
    return posixpath.normpath(step.inputs["pattern"] if "${" in path else path)


def _is_covered(wanted: str, agreed: PlanEffects) -> bool:
    """Read as a path, a pattern's `*` can be matched only by a wildcard as wide as itself. Not so its `**`."""
    return "**" not in wanted and allows_write(agreed, wanted)


def _as_regex(pattern: str) -> str:
    pieces = re.findall(r"\*\*/|\*\*|.", pattern)
    return (
        "^"
        + "".join(_WILDCARDS.get(piece) or re.sub(r"[\\.+?()|\[\]{}^$]", r"\\\g<0>", piece) for piece in pieces)
        + "$"
    )
