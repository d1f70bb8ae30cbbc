"""The `code_exec` tool: code runs in the configured sandbox, and in no other way."""

import warnings
from pathlib import Path
from typing import Any

from second_brain.tasks.tools import bubblewrap
from second_brain.tasks.tools.context import StepContext, StepFailedError
from second_brain.tasks.tools.limits import MONTY_MODULES
from second_brain.tasks.tools.values import as_json


def run_code(code: str, variables: dict[str, Any], sandbox: str, context: StepContext) -> dict[str, Any]:
    if not context.effects.runs_code:
        raise StepFailedError("Running code was not agreed to.")
    if sandbox == "bubblewrap":
        result, stdout = bubblewrap.run(code, variables, context)
    else:
        from second_brain.tasks.tools import monty

        result, stdout = monty.run(code, variables, context)
    return {"result": as_json(result), "stdout": stdout}


def syntax_problem(code: str, sandbox: str) -> str | None:
    """Why the sandbox cannot run this, as far as that shows without running any of it."""
    try:
        code.encode()
        if sandbox == "bubblewrap":
            with warnings.catch_warnings(action="ignore"):
                compile(code, "step.py", "exec", dont_inherit=True)
            return None
        from second_brain.tasks.tools import monty

        return monty.syntax_problem(code)
    except SyntaxError as error:
        return f"line {error.lineno or 1}: SyntaxError: {error.msg}"
    except (RecursionError, MemoryError):
        return "the code is nested too deeply"
    except ValueError as error:
        return str(error)


def what_it_can_run(sandbox: str) -> str:
    """For the planner's prompt."""
    texts = [(Path(__file__).with_name("prompts") / f"{name}.md").read_text("utf-8") for name in (sandbox, "code")]
    return "".join(texts).replace("$modules", ", ".join(MONTY_MODULES)).strip()
