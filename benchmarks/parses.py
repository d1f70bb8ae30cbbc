"""Each labelled question's candidate readings, with their features and whether they are right."""

import pickle
from dataclasses import dataclass
from datetime import date

import numpy as np
from workbench import WORK_FOLDER, planner_for

from second_brain.contracts import RetrievalRequest
from second_brain.evaluation.asking import ask
from second_brain.evaluation.judging import holds, is_shown, needed
from second_brain.evaluation.question_set import LabelledQuestion, QuestionSet
from second_brain.orchestration import Planner
from second_brain.querying.note_tables import NoteTables
from second_brain.querying.parsing.answers import sameness
from second_brain.querying.parsing.clues import Clues
from second_brain.querying.parsing.meanings import Meanings
from second_brain.querying.parsing.parser import Candidate, parser_of
from second_brain.querying.readings import Reading
from second_brain.querying.results import Result, result_of
from second_brain.recall.clues import clues_from, may_be_computed
from second_brain.recall.computing import Calculator, questions_in
from second_brain.recall.report import Report

Read = tuple[LabelledQuestion, RetrievalRequest, date, Clues]


@dataclass
class Parsed:
    set_name: str
    question: LabelledQuestion
    names: list[str]
    values: np.ndarray
    """A row for each candidate, and a column for each of the names."""
    right: np.ndarray
    """The candidates that lead with the right answer."""
    shown: np.ndarray
    """Those whose reply would have it, if only in the row below."""
    same: np.ndarray
    """Equal for candidates that give one answer."""
    described: list[str]


class _ReadError(Exception):
    """Ends a question once it has been searched for and read."""


class _Recorder(Calculator):
    def reconsider(self, request: RetrievalRequest, today: date, read: Report) -> Report:
        alone, continued = questions_in(request, today, None)
        raise _ReadError(*([request, today, clues_from(read)] * may_be_computed(continued or alone, read)))


def parses_of(question_set: QuestionSet, questions: list[LabelledQuestion]) -> list[Parsed]:
    """Of those that reach the parser. What search found is kept in a file: delete it after changing the search."""
    planner, file = planner_for(question_set), WORK_FOLDER / f"{question_set.name}-{len(questions)}.clues"
    provider = planner.recall.memory_service.provider("local")
    if not file.exists():
        planner.recall._calculators[provider] = _Recorder(provider, None)
        file.write_bytes(pickle.dumps([read for q in questions if (read := _read(planner, q, question_set))]))
    parses, meanings = [], Meanings(provider.embed_word)
    with NoteTables(provider, None).opened() as snapshot:
        for question, request, today, clues in pickle.loads(file.read_bytes()):
            leaning = request.follow_up.leaning
            candidates = parser_of(snapshot).candidates(*questions_in(request, today, None), leaning, clues, meanings)
            parses.append(_parsed(question_set.name, question, candidates, clues))
    return parses


def _read(planner: Planner, question: LabelledQuestion, question_set: QuestionSet) -> Read | None:
    try:
        ask(planner, question, "conversation", question_set.now)
    except _ReadError as ended:
        return (question, *ended.args) if ended.args else None
    return None


def _parsed(set_name: str, question: LabelledQuestion, candidates: list[Candidate], clues: Clues) -> Parsed:
    results = [result_of(c.reading) if c.reading else None for c in candidates]
    names = list(dict.fromkeys(name for c in candidates for name, value in c.features.items() if value))
    places, values = {name: at for at, name in enumerate(names)}, np.zeros((len(candidates), len(names)), np.float16)
    for row, candidate in zip(values, candidates, strict=True):
        given = {places[name]: value for name, value in candidate.features.items() if value}
        row[list(given)] = list(given.values())
    quoted = _quotes_it(question, clues)
    verdicts = [
        (quoted, quoted),
        *(_gives_it(question, *pair) for pair in zip(candidates[1:], results[1:], strict=True)),
    ]
    right, shown = (np.array(column) & (question.expect == "answer") for column in zip(*verdicts, strict=True))
    keys = [
        sameness(c, r, clues.quotation) if r or not c.reading else c for c, r in zip(candidates, results, strict=True)
    ]
    same = np.array([keys.index(key) for key in keys])
    described = [f"{r.answer} {r.working}" if r else "" for r in results]
    # A row that has the answer in another cell is still of use, and so is all that agrees with a right reading.
    right = right if right.any() else shown
    return Parsed(set_name, question, names, values, right, shown, same, described)


def _quotes_it(question: LabelledQuestion, clues: Clues) -> bool:
    if question.kind in ("total", "average", "count", "group"):
        return False
    if needed(question):
        return is_shown(question, clues.quotation.text)
    return clues.quotation.path.endswith(tuple(evidence.note for evidence in question.evidence))


def _is_luck(question: LabelledQuestion, reading: Reading) -> bool:
    """A small count is often right by chance, which the question's kind can tell."""
    of_tasks = reading.selection.relation.kind == "tasks"
    counts = reading.operation in ("count", "distinct") and not reading.is_grouped
    if question.kind in ("count", "table", "follow-up", "group"):
        return question.kind == "count" and reading.operation not in ("count", "distinct", "sum", "list")
    return (question.kind == "tasks" and not of_tasks) or (counts and question.kind != "tasks")


def _gives_it(question: LabelledQuestion, candidate: Candidate, result: Result | None) -> tuple[bool, bool]:
    """Whether it leads with the answer, and whether that is at least in its one row."""
    if result is None or candidate.reading is None or not needed(question) or _is_luck(question, candidate.reading):
        return False, False
    listed = " ; ".join(text for text, _ in result.lines)
    lead = result.answer or listed or result.working.split()[0]
    items = len(result.rows or result.lines or "1") if not result.answer else result.answer.count(" and ") + 1
    # A long list has almost any answer in it somewhere.
    fits = items <= len(needed(question)) + (len(needed(question)) > 2) and not holds(
        f"{lead} {listed}", question.never
    )
    if result.answer == "" and result.rows is None and len(question.shows) > 1:
        fits = True
    leads = fits and all(holds(lead, spellings) for spellings in needed(question))
    in_row = len(result.rows or "") == 1 and question.kind not in ("total", "average", "count")
    opens = (
        len(needed(question)) > 1 or not result.answer or holds(lead.rpartition(" (")[0] or lead, needed(question)[0])
    )
    return leads and opens, leads or (in_row and is_shown(question, f"{lead} {listed}"))
