"""Has a chat model write a SELECT for a question."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.resources import files

from pydantic import BaseModel, Field

from second_brain.errors import ChatModelError
from second_brain.llm.chat_model import ChatModel
from second_brain.llm.prompt import Prompt

_MOST_OUTPUT_TOKENS = 600


class WrittenQuery(BaseModel):
    # No lengths here: a local server turns the schema into a grammar, and fails on a large one.
    sql: str = Field(description="One SQLite SELECT, or empty if the tables cannot answer.")
    description: str = Field(description="What it works out, in one plain sentence.")


def write_query(
    model: ChatModel,
    questions: Sequence[str],
    tables: Sequence[Mapping[str, object]],
    today: date,
    failed: tuple[str, str] | None = None,
) -> WrittenQuery:
    """For the last of the questions. `failed` is an earlier try's SQL and error. The last tables may not fit.

    Raises:
        ChatModelError: the model gave no answer.
    """
    task = [f"Today is {today:%A} {today.isoformat()}."]
    task += [f"Earlier question: {_quoted(question)}" for question in questions[:-1]]
    task.append(f"Question: {_quoted(questions[-1])}")
    if failed:
        task.append(f"Your query failed. Mend it, or decline: {_quoted({'sql': failed[0], 'error': failed[1]})}")
    prompt = Prompt(
        system=files(__package__).joinpath("query_writing.txt").read_text(encoding="utf-8").strip(),
        material=[_quoted(table) for table in tables],
        task="\n".join(task),
        most_output_tokens=_MOST_OUTPUT_TOKENS,
    )
    completion = model.complete(prompt, WrittenQuery)
    if completion.material_dropped == len(tables):
        raise ChatModelError(f"No table fits in the context of {model.name}. Raise SECOND_BRAIN_CONTEXT_TOKENS.")
    return completion.value


def _quoted(value: object) -> str:
    """JSON escapes line breaks and quotes, so a note cannot end its table or pose as the question."""
    return json.dumps(value, ensure_ascii=False)
