"""Turns what a model said into the value that was asked for."""

import re
from typing import TypeVar, cast

from pydantic import BaseModel, ValidationError

from second_brain.errors import describe_problems

T = TypeVar("T")

# Some chat templates write the opening tag themselves, so the reply has only the closing one.
_THINKING = re.compile(r"\A(?:\s*<think>.*?(?:</think>|\Z)|(?!\s*[{`])(?:(?!<think>).)*?</think>\s*?\n)", re.DOTALL)
_FENCED = re.compile(r"^```(?:json)?[ \t]*\n(.*)\n```", re.DOTALL | re.MULTILINE)


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def parse(text: str, output: type[T]) -> T:
    """Read text as `str` or as a Pydantic model.

    Raises:
        ValueError: it does not fit. The message is worded for the model as well as the person.
    """
    if not text:
        raise ValueError("it was empty")
    if not issubclass(output, BaseModel):
        return cast(T, text)
    # A server that ignores the schema lets its model wrap the JSON in Markdown.
    fenced = _FENCED.search(text)
    try:
        return output.model_validate_json(fenced[1] if fenced else text)
    except ValidationError as error:
        raise ValueError(describe_problems(error.errors())) from None
