"""Whether the words that a person is shown answer a labelled question."""

import re
from functools import lru_cache

from second_brain.evaluation.question_set import LabelledQuestion

_WORDS_READ = 100
_WORDS_READ_OF_A_LIST = 400
_ITEMS_OF_A_LIST = 3
_WORDS_RUNNING = 6
_CITATION = re.compile(r"^\[\d+\] .*$|\[\d+\]", re.MULTILINE)
WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+")
_TOKEN = re.compile(r"[\u3400-\u9fff]|\d+(?:\.\d+)*|[^\W\d_\u3400-\u9fff]+")


@lru_cache(maxsize=4096)
def _tokens(text: str) -> list[str]:
    """Letters and numbers alone, so that 47 is not found in 147, and 1,650.00 is 1650."""
    ungrouped = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.casefold())
    return [t.rstrip("0").rstrip(".") if t.count(".") == 1 else t for t in _TOKEN.findall(ungrouped)]


def holds(text: str, spellings: list[str]) -> bool:
    spaced = f" {' '.join(_tokens(text))} "
    return any(f" {' '.join(tokens)} " in spaced for tokens in map(_tokens, spellings) if tokens)


def needed(question: LabelledQuestion) -> list[list[str]]:
    """Each thing that a right reply holds, in any of its spellings. Nothing, if only the note is known."""
    quotes = [_tokens(evidence.quote) for evidence in question.evidence if evidence.quote]
    runs = [" ".join(q[at : at + _WORDS_RUNNING]) for q in quotes for at in range(max(len(q) - _WORDS_RUNNING + 1, 1))]
    return question.shows or [[*question.answers, *runs]] * bool(runs or question.answers)


def is_shown(question: LabelledQuestion, reply: str) -> bool:
    most = _WORDS_READ_OF_A_LIST if len(question.shows) >= _ITEMS_OF_A_LIST else question.within or _WORDS_READ
    read = " ".join(WORD.findall(_CITATION.sub(" ", reply))[:most])
    return all(holds(read, spellings) for spellings in needed(question)) and not holds(read, question.never)
