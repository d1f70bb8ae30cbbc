"""What can be wrong with one step, leaving aside its place in the graph."""

import keyword
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from second_brain.contracts.tasks import Step, ToolType
from second_brain.errors import describe_problems
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.plans.bounds import MOST_ITEMS
from second_brain.tasks.plans.effects import path_problem
from second_brain.tasks.plans.references import (
    EVERY,
    ITEM,
    Reference,
    look_up,
    references_among,
    spelled,
    whole_reference,
)
from second_brain.tasks.plans.schemas import rules_out, schema_problem
from second_brain.tasks.plans.tool_inputs import AS_WRITTEN, INPUTS, output_fields, tool_fields, writes_a_file
from second_brain.tasks.tools.sandbox import syntax_problem

_WITHOUT_A_MODEL = {
    ToolType.WRITE: "put the text in the plan, or build it in code",
    ToolType.COUNCIL: "decide first, and plan from the decision",
    ToolType.SUBPLAN: "put its steps in this plan, with for_each and when for what is not known yet",
}


def step_problems(step: Step, surroundings: Surroundings | None) -> Iterator[str]:
    """Without surroundings, any model or server is taken to be there."""
    yield from _input_problems(step)
    yield from _expected_output_problems(step)
    yield from _repetition_problems(step)
    match step.tool:
        case ToolType.CODE_EXEC:
            yield from _code_problems(step.inputs, (surroundings or Surroundings()).sandbox)
        case ToolType.FILESYSTEM:
            yield from _path_problems(step)
        case ToolType.MCP:
            yield from _call_problems(step.inputs, surroundings)
        case tool if surroundings and surroundings.lacks_model_for(tool):
            yield f"the {tool} tool needs a chat model, and none is set; {_WITHOUT_A_MODEL[tool]}"


def reference_problem(reference: Reference, steps: Mapping[str, Step | None], outputs: Mapping[str, Any]) -> str | None:
    """`steps` has None for a step that could not be read, and so has problems of its own."""
    step_id, path = reference
    if step_id in outputs:
        try:
            look_up(reference, outputs)
        except ValueError as error:
            return str(error)
        return None
    if step_id == ITEM and ITEM not in steps:
        return f"{spelled(reference)} has a value only in the inputs and when of a step with for_each"
    if step_id not in steps:
        return f"{spelled(reference)} refers to the unknown step {step_id!r} (for plain text, put a backslash first)"
    if not path or (step := steps[step_id]) is None:
        return None
    if (fields := output_fields(step)) and path[0] not in fields:
        return f"{spelled(reference)}: {step_id} has no field {path[0]!r}, only {', '.join(fields)}"
    if step.for_each is not None:
        field = next((each for each in path[1:3] if each != EVERY and not each.isdecimal()), None)
        if field and (fields := tool_fields(step)) and field not in fields:
            return f"{spelled(reference)}: the items of {step_id} have no field {field!r}, only {', '.join(fields)}"
    if not schema_problem(step.expected_output) and rules_out(step.expected_output, path):
        return f"{spelled(reference)}: the expected_output of {step_id} has no such field"
    return None


def _input_problems(step: Step) -> Iterator[str]:
    model = INPUTS[step.tool]
    try:
        model.model_validate(step.inputs, context=AS_WRITTEN)
    except ValidationError as error:
        for problem in error.errors():
            if problem["type"] == "extra_forbidden":
                yield f"{step.tool} has no input {problem['loc'][0]!r}, only {', '.join(model.model_fields)}"
            elif not (problem["type"] == "dict_type" and whole_reference(problem["input"])):
                yield describe_problems([{**problem, "loc": ("inputs", *problem["loc"])}])


def _expected_output_problems(step: Step) -> Iterator[str]:
    schema = step.expected_output
    if problem := schema_problem(schema):
        yield f"expected_output is not a usable JSON Schema: {problem}"
    elif (fields := output_fields(step)) and (
        "object" not in schema.get("type", "object") or set(schema.get("required", ())) - set(fields)
    ):
        yield f"expected_output must describe the whole output, an object with {', '.join(fields)}"


def _repetition_problems(step: Step) -> Iterator[str]:
    if step.when is not None and not whole_reference(step.when):
        yield "when must be one reference and nothing else, such as ${step_1.rows}; compare in a query or in code"
    if isinstance(step.for_each, str) and not whole_reference(step.for_each):
        yield "for_each must be a list, or one reference and nothing else, such as ${step_1.rows}"
    if not isinstance(step.for_each, list):
        return
    if len(step.for_each) > MOST_ITEMS:
        yield f"for_each has {len(step.for_each):,} items, and may have {MOST_ITEMS:,}"
        return
    known = [item for item in step.for_each if not references_among({ITEM: item})]
    for reference in references_among({**step.inputs, "when": step.when}):
        try:
            for item in known if reference[0] == ITEM else ():
                look_up(reference, {ITEM: item})
        except ValueError as error:
            yield str(error)


def _code_problems(inputs: Mapping[str, Any], sandbox: str) -> Iterator[str]:
    code, variables = inputs.get("code"), inputs.get("variables")
    if isinstance(code, str) and code and (problem := syntax_problem(code, sandbox)):
        advice = " (references are not put into code; pass them in variables)" if "${" in code else ""
        yield f"the sandbox cannot parse the code{advice}: {problem}"
    for name in variables if isinstance(variables, Mapping) else ():
        if not name.isidentifier() or keyword.iskeyword(name):
            yield f"inputs.variables: {name!r} is not a Python name"


def _path_problems(step: Step) -> Iterator[str]:
    path, pattern = step.inputs.get("path"), step.inputs.get("pattern")
    for name, value in (("path", path), ("pattern", pattern)):
        if isinstance(value, str) and (problem := path_problem(value)):
            yield f"inputs.{name}: {problem}"
    if isinstance(pattern, str) and "${" in pattern:
        yield "inputs.pattern must be literal"
    if isinstance(path, str) and writes_a_file(step):
        if "${" in path and not pattern:
            yield 'a written path must be literal, or come with a "pattern" that it will match, such as "out/*.csv"'
        if "*" in path:
            yield "inputs.path: a written path cannot hold *"


def _call_problems(inputs: Mapping[str, Any], surroundings: Surroundings | None) -> Iterator[str]:
    for name in ("server", "tool"):
        value = inputs.get(name)
        if not isinstance(value, str):
            continue
        if "${" in value or not value.isprintable():
            yield f"inputs.{name} must be a literal name, since the person agrees to it before the run"
        elif name == "server" and surroundings and value not in surroundings.mcp_servers:
            configured = ", ".join(surroundings.mcp_servers) or "none"
            yield f"the MCP server {value!r} is not in the mcp_servers setting, which has {configured}"
