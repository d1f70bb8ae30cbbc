"""What a model is told before it plans. A chat model gets a prompt, and an MCP host gets the same as one text."""

import json
import tomllib
from datetime import date
from importlib.resources import files
from typing import Any

from second_brain.contracts.source import Source
from second_brain.contracts.tasks import RunReport, Step, TaskIntent, ToolType
from second_brain.llm.prompt import Prompt
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.plans.constraints import Constraints
from second_brain.tasks.plans.memory import WorkingMemory
from second_brain.tasks.plans.references import as_text
from second_brain.tasks.plans.tool_inputs import INPUTS, OUTPUTS
from second_brain.tasks.tools.sandbox import what_it_can_run

_MOST_OUTPUT_TOKENS = 4000
_MOST_PAST_RUNS = 3
_LONGEST_QUOTE = 2000
_LONGEST_ERROR = 600
_LONGEST_PAST_INPUTS = 300


def plan_brief(intent: TaskIntent, surroundings: Surroundings) -> str:
    """A host may get it in pages, so what it needs most comes first."""
    prompt = plan_prompt(intent, surroundings)
    return "\n\n".join([prompt.task, prompt.system, _text("host.txt"), *prompt.material])


def replan_brief(
    failed_step: Step | None,
    error: str | BaseException,
    memory: WorkingMemory,
    intent: TaskIntent,
    surroundings: Surroundings,
) -> str:
    prompt = replan_prompt(failed_step, error, memory, intent, surroundings)
    history = len(_history(failed_step, error, memory))
    return "\n\n".join([prompt.task, *prompt.material[:history], prompt.system, *prompt.material[history:]])


def plan_prompt(intent: TaskIntent, surroundings: Surroundings) -> Prompt:
    """Raises InvalidInputError if a constraint is wrong."""
    notes = surroundings.notes(intent.goal)
    tables = [_quoted("Table", table) for table in surroundings.tables(intent.goal, notes)]
    # A small context keeps only the first of the material, so that holds the likeliest of each kind.
    material = [*tables[:1], *map(_note, notes[:1]), *tables[1:], *map(_note, notes[1:])]
    material += [_past_run(run) for run in surroundings.past_runs(intent.goal)[:_MOST_PAST_RUNS]]
    task = [f"Goal: {intent.goal}", f"Today: {date.today():%A %Y-%m-%d}"]
    task += [_quoted("Context", intent.context)] if intent.context else []
    task += [_quoted("Constraints", intent.constraints)] if intent.constraints else []
    system = f"{_text('planning.txt')}\n\n{_tools(Constraints.of(intent.constraints), surroundings)}"
    return Prompt(system, "\n".join(task), material, _MOST_OUTPUT_TOKENS)


def replan_prompt(
    failed_step: Step | None,
    error: str | BaseException,
    memory: WorkingMemory,
    intent: TaskIntent,
    surroundings: Surroundings,
) -> Prompt:
    first = plan_prompt(intent, surroundings)
    cause = _failure("Failed step", failed_step, str(error)) if failed_step else _quoted("Failed check", str(error))
    task = "\n\n".join([first.task, cause, _text("replanning.txt")])
    return Prompt(first.system, task, [*_history(failed_step, error, memory), *first.material], _MOST_OUTPUT_TOKENS)


def _history(failed_step: Step | None, error: str | BaseException, memory: WorkingMemory) -> list[str]:
    history = [
        _quoted("Finished step", {"step_id": step_id, "output": _shortened(output, _LONGEST_QUOTE)})
        for step_id, output in memory.outputs.items()
    ]
    history += [
        _failure("Earlier failure", *failure) for failure in memory.failures if failure != (failed_step, str(error))
    ]
    if memory.plan:
        history += [
            _quoted("Done by the last plan" if step.step_id in memory.outputs else "Left of the last plan", _step(step))
            for step in memory.plan.steps
            if step != failed_step
        ]
        history.append(_quoted("The last plan's success_criteria", memory.plan.success_criteria))
    return history


def _text(name: str) -> str:
    return files(__package__).joinpath("prompts", name).read_text(encoding="utf-8").strip()


def _tools(limits: Constraints, surroundings: Surroundings) -> str:
    purposes = tomllib.loads(_text("tools.toml"))
    tools = [tool for tool in limits.allowed_tools or map(ToolType, purposes) if not surroundings.lacks_model_for(tool)]
    tools = [tool for tool in tools if tool is not ToolType.MCP or surroundings.mcp_servers]
    lines = ["The tools, as name(inputs) -> output fields. ? marks an optional input."]
    lines += [f"- {_signature(tool)}. {purposes[tool]}" for tool in tools]
    if ToolType.MCP in tools:
        lines.append(_quoted("MCP servers", list(surroundings.mcp_servers)))
    if ToolType.CODE_EXEC in tools:
        lines.append(f"\nThe sandbox: {what_it_can_run(surroundings.sandbox)}")
    return "\n".join(lines)


def _signature(tool: ToolType) -> str:
    """The tool's schema in a fifth of the tokens, which leaves a small model room for the notes."""
    schema = INPUTS[tool].model_json_schema()
    inputs = []
    for name, field in schema["properties"].items():
        kind = field.get("anyOf", [field])[0]
        optional = "" if name in schema["required"] else "?"
        inputs.append(f"{name}{optional}: {'|'.join(kind.get('enum', [kind.get('type', 'any')]))}")
    return f"{tool}({', '.join(inputs)}) -> {', '.join(OUTPUTS[tool] or ['an object'])}"


def _quoted(label: str, value: object) -> str:
    """JSON escapes line breaks and quotes, so what is quoted cannot pose as another part of the prompt."""
    return f"{label}: {json.dumps(value, ensure_ascii=False, default=str)}"


def _shortened(value: Any, length: int) -> Any:
    text = as_text(value)
    if len(text) <= length:
        return value
    if isinstance(value, dict) and len(value) <= 10:
        return {name: _shortened(inner, length // len(value)) for name, inner in value.items()}
    return f"{text[: length // 2]} … {text[len(text) - length // 2 :]}"


def _note(source: Source) -> str:
    fields = {
        "title": source.title,
        "heading": source.heading,
        "date": source.date,
        "text": source.text[:_LONGEST_QUOTE],
    }
    fields["written_by_a_model"] = "yes" if source.generated else None
    return _quoted("Note", {name: value for name, value in fields.items() if value})


def _step(step: Step, length: int = _LONGEST_QUOTE) -> dict[str, Any]:
    return step.model_dump(exclude_defaults=True) | {"inputs": _shortened(step.inputs, length)}


def _failure(label: str, step: Step, error: str) -> str:
    return _quoted(label, _step(step) | {"error": _shortened(error, _LONGEST_ERROR)})


def _past_run(run: RunReport) -> str:
    errors = [run.error, *(step.error for step in run.steps.values()), *(change.cause for change in run.replans)]
    fields = {
        "goal": run.goal,
        "ended": run.status,
        "verified": run.verified,
        "errors": _shortened(list(dict.fromkeys(filter(None, errors))), _LONGEST_ERROR),
        "steps": [_step(step, _LONGEST_PAST_INPUTS) for step in run.plan.steps[:8]],
    }
    return _quoted("Similar past run", fields)
