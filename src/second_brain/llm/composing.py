"""Has a chat model word an answer from passages, and keeps only the citations that are real."""

import json
import re
from importlib.resources import files

from second_brain.contracts.source import Source
from second_brain.errors import ChatModelError
from second_brain.llm.chat_model import ChatModel
from second_brain.llm.prompt import Prompt

_MOST_OUTPUT_TOKENS = 1000
_NUMBERS = r"\d{1,9}(?:\s*[-–,;]\s*\d{1,9})*"
# Code comes first, so that the `[0]` in `items[0]` is left alone.
_CODE_OR_MARKS = re.compile(
    rf"```.*?```|`[^`\n]*`|(?P<space>(?<![ \t])[ \t]*)(?P<marks>(?:\[\^?{_NUMBERS}\])+)", re.DOTALL
)
_NUMBER_OR_RANGE = re.compile(r"(\d+)(?:\s*[-–]\s*(\d+))?")


def compose_answer(model: ChatModel, question: str, sources: list[Source]) -> tuple[str, list[int]]:
    """The answer with `[n]` marks, and the numbers that it cites, counted from 1 and in rising order.

    A mark that is not one of the sources that the model saw is dropped. Every source given is sent, so private ones
    are the caller's to leave out when the model is remote.

    Raises:
        ChatModelError: the model gave no answer.
    """
    prompt = Prompt(
        system=files(__package__).joinpath("composing.txt").read_text(encoding="utf-8").strip(),
        material=[_quoted(number, source) for number, source in enumerate(sources, 1)],
        task=f"Question: {question}",
        most_output_tokens=_MOST_OUTPUT_TOKENS,
    )
    completion = model.complete(prompt, str)
    seen = len(sources) - completion.material_dropped
    if sources and not seen:
        raise ChatModelError(f"No passage fits in the context of {model.name}. Raise SECOND_BRAIN_CONTEXT_TOKENS.")
    return _with_real_citations(completion.value, seen)


def _quoted(number: int, source: Source) -> str:
    """JSON escapes line breaks and quotes, so a note cannot end its passage or pose as another."""
    fields = {
        "n": number,
        "note": source.title,
        "heading": source.heading,
        "date": source.date and source.date.isoformat(),
        "written_by_a_model": source.generated,
        "text": source.text,
    }
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)


def _with_real_citations(text: str, count: int) -> tuple[str, list[int]]:
    cited: set[int] = set()

    def keep_real(match: re.Match[str]) -> str:
        if not match["marks"]:
            return match[0]
        spans = [(int(first), int(last or first)) for first, last in _NUMBER_OR_RANGE.findall(match["marks"])]
        real = [number for number in range(1, count + 1) if any(first <= number <= last for first, last in spans)]
        cited.update(real)
        return match["space"] + "".join(f"[{number}]" for number in real) if real else ""

    return _CODE_OR_MARKS.sub(keep_real, text).strip(), sorted(cited)
