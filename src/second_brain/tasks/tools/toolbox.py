"""Runs one step with the tool that it names."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from second_brain.config import Settings
from second_brain.contracts import CouncilResponse, NotePage, PlannerResponse, QueryResult
from second_brain.contracts.tasks import ToolType
from second_brain.errors import BrainError, describe_problems
from second_brain.llm.chat_model import NO_MODEL, ChatModel
from second_brain.llm.prompt import Prompt
from second_brain.llm.retries import ModelOutageError
from second_brain.tasks.plans.tool_inputs import (
    INPUTS,
    CodeInputs,
    CouncilInputs,
    FileInputs,
    McpInputs,
    QueryInputs,
    ReadNoteInputs,
    RememberInputs,
    ResearchInputs,
    WriteInputs,
)
from second_brain.tasks.tools.context import ModelAwayError, StepContext, StepFailedError
from second_brain.tasks.tools.files import use_files
from second_brain.tasks.tools.reading import note_output, query_output, research_output
from second_brain.tasks.tools.remembering import Remember, remember_once
from second_brain.tasks.tools.sandbox import run_code
from second_brain.tasks.tools.waiting import Deadline, stoppably

_LONGEST_ERROR = 1000
_MOST_WRITTEN_TOKENS = 4000


class Toolbox:
    """Every tool but `subplan`, which is the executor's. Safe to share between threads."""

    def __init__(
        self,
        settings: Settings,
        *,
        research: Callable[[str], PlannerResponse],
        query: Callable[[str], QueryResult],
        read_note: Callable[[str, str | None], NotePage],
        model: ChatModel | None,
        council: Callable[[str], CouncilResponse],
        remember: Remember,
    ) -> None:
        self._settings, self._model = settings, model
        self._ask, self._convene, self._remember = research, council, remember
        self._query, self._read_note = query, read_note

    def run(self, tool: ToolType, inputs: dict[str, Any], context: StepContext) -> dict[str, Any]:
        """The step's output, as JSON. Running it again with the same key repeats no write.

        Raises:
            StepFailedError: there is no output. It is a CallCutOffError if an outside call may have taken effect.
        """
        if reason := Deadline(context).reason_to_stop():
            raise StepFailedError(reason)
        try:
            context.fence()
            return self._run(INPUTS[tool].model_validate(inputs), context)
        except ValidationError as error:
            raise StepFailedError(
                _line(f"The inputs do not fit {tool}: {describe_problems(error.errors())}")
            ) from error
        except ModelOutageError as error:
            raise ModelAwayError(_line(str(error))) from error
        except (BrainError, OSError, ValueError) as error:
            kind = type(error) if isinstance(error, StepFailedError) else StepFailedError
            raise kind(_line(str(error))) from error

    def _run(self, inputs: BaseModel, context: StepContext) -> dict[str, Any]:
        match inputs:
            case ResearchInputs():
                return self._research(inputs, context)
            case QueryInputs():
                return query_output(stoppably(lambda: self._query(inputs.sql), context))
            case ReadNoteInputs():
                return note_output(stoppably(lambda: self._read_note(inputs.path, inputs.heading), context))
            case CodeInputs():
                return run_code(inputs.code, inputs.variables, self._settings.sandbox, context)
            case FileInputs():
                return use_files(inputs, context)
            case WriteInputs():
                return self._write(inputs, context)
            case CouncilInputs():
                return self._council(inputs, context)
            case RememberInputs():
                inbox = self._settings.inbox or self._settings.home / "inbox"
                return {"path": remember_once(self._remember, inbox, inputs.text, inputs.title, context)}
            case McpInputs():
                from second_brain.tasks.tools.mcp_calls import call_server

                return call_server(inputs, self._settings, context)
        raise StepFailedError("A subplan is run by the executor.")

    def _research(self, inputs: ResearchInputs, context: StepContext) -> dict[str, Any]:
        reply = stoppably(lambda: self._ask(inputs.query), context)
        if reply.action_taken != "proceed" and context.answer_is_used:
            raise StepFailedError(
                f"The notes do not answer {inputs.query[:200]!r}, and a later step needs that. {reply.response_text}"
            )
        return research_output(reply)

    def _write(self, inputs: WriteInputs, context: StepContext) -> dict[str, Any]:
        model = self._agreed_model(context)
        pieces = inputs.material if isinstance(inputs.material, list) else [inputs.material]
        prompt = Prompt(
            system=(Path(__file__).with_name("prompts") / "write.md").read_text(encoding="utf-8").strip(),
            material=[json.dumps(piece, ensure_ascii=False) for piece in pieces if piece not in (None, "")],
            task=f"Instruction: {inputs.instruction}",
            most_output_tokens=_MOST_WRITTEN_TOKENS,
        )
        completion = stoppably(lambda: model.complete(prompt, str), context)
        if completion.material_dropped:
            raise StepFailedError(f"The material does not fit in the context of {model.name}. Give it less.")
        return {"text": completion.value}

    def _council(self, inputs: CouncilInputs, context: StepContext) -> dict[str, Any]:
        self._agreed_model(context)
        answer = stoppably(lambda: self._convene(inputs.request), context).final_answer
        if answer is None:
            raise StepFailedError("The council reached no answer.")
        return answer.model_dump(mode="json")

    def _agreed_model(self, context: StepContext) -> ChatModel:
        if self._model is None:
            raise ModelAwayError(NO_MODEL)
        if not context.effects.uses_model:
            raise StepFailedError("Calling the chat model was not agreed to.")
        return self._model


def _line(message: str) -> str:
    """Code and servers choose their own messages, which reach a terminal and a prompt."""
    shown = "".join(each if each.isprintable() else " " for each in message[:_LONGEST_ERROR])
    return " ".join(shown.split()) + "…" * (len(message) > _LONGEST_ERROR)
