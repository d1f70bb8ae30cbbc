"""Reads a question set: JSON with labelled evidence, or a person's plain list."""

import csv
import hashlib
import json
import re
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from second_brain.contracts import ConversationTurn
from second_brain.contracts.base import Contract
from second_brain.errors import InvalidInputError, NotFoundError, describe_problems
from second_brain.notes.decoding import decode
from second_brain.notes.model import UnreadableFileError

_SEPARATOR = re.compile(r"\t+| +(?:\||=>|->) *|\|")
_NO_NOTE = ("", "-", "none")


class ExpectedQuote(Contract):
    note: str
    quote: str = ""


class LabelledQuestion(Contract):
    query: str
    id: str = ""
    history: list[ConversationTurn] = Field(default_factory=list)
    expect: Literal["answer", "abstain", "clarify", "rank"] = "answer"
    kind: str = "not-written"
    evidence: list[ExpectedQuote] = Field(default_factory=list)
    answers: list[str] = Field(default_factory=list)
    shows: list[list[str]] = Field(default_factory=list)
    never: list[str] = Field(default_factory=list)
    within: int | None = Field(None, ge=1)


class QuestionSet(Contract):
    """With neither `notes` nor `folder`, the questions are put to the person's own notes."""

    name: str
    notes: dict[str, str] = Field(default_factory=dict)
    folder: Path | None = None
    now: datetime | None = None
    questions: list[LabelledQuestion] = Field(min_length=1)

    def sample(self, most: int | None) -> list[LabelledQuestion]:
        """The same questions on every run."""
        return sorted(self.questions, key=lambda q: hashlib.sha256((q.id or q.query).encode()).digest())[:most]

    def write_notes(self, folder: Path) -> None:
        for name, text in self.notes.items():
            if not (file := (folder / name).resolve()).is_relative_to(folder) or file == folder:
                raise InvalidInputError(f"{self.name}: the note {name!r} would lie outside the set's folder.")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8", errors="replace")


def read_question_set(file: Path) -> QuestionSet:
    """Raises NotFoundError, or InvalidInputError naming the place that is wrong."""
    try:
        text = decode(file.read_bytes())
        if file.suffix.lower() != ".json":
            return QuestionSet(name=file.stem, questions=_plain_list(text, file))
        loaded = json.loads(text)
        fields = loaded if isinstance(loaded, dict) else {"questions": loaded}
        found = QuestionSet.model_validate(fields | {"name": file.stem})
    except OSError as error:
        raise NotFoundError(f"Cannot read {file}: {error.strerror}.") from error
    except ValidationError as error:
        raise InvalidInputError(f"{file}: {describe_problems(error.errors()[:3])}") from error
    except (json.JSONDecodeError, RecursionError, UnreadableFileError, csv.Error) as error:
        raise InvalidInputError(f"{file} is not a question set: {error}") from error
    for question in found.questions:
        if question.expect in ("answer", "rank") and not (question.evidence or question.shows):
            raise InvalidInputError(f"{file}: {question.query!r} expects an answer but has no evidence.")
    return found.model_copy(update={"folder": (file.parent / found.folder).resolve() if found.folder else None})


def _plain_list(text: str, file: Path) -> list[LabelledQuestion]:
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if file.suffix.lower() == ".csv":
        rows = list(csv.reader(lines, delimiter=max(",;\t", key=text.count)))
    else:
        rows = [_SEPARATOR.split(line) for line in lines]
    questions = []
    for row in rows:
        if (query := row[0].strip()).lower() in ("", "question", "query"):
            continue
        if len(row) < 2:
            raise InvalidInputError(f"{file}: after {query!r}, add `| NOTE`, or `| none` if no note answers it.")
        evidence = [ExpectedQuote(note=note.strip()) for note in row[1:] if note.strip().lower() not in _NO_NOTE]
        questions.append(LabelledQuestion(query=query, evidence=evidence, expect="answer" if evidence else "abstain"))
    return questions
