"""The other way to answer: compute over tables, properties and tasks, where that is likelier to be right."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from second_brain.contracts import FollowUp, RetrievalFilters, RetrievalRequest
from second_brain.encoders.embedder import ENGLISH_EMBEDDER
from second_brain.encoders.served import is_served
from second_brain.language.terms import ENGLISH
from second_brain.providers.gathering import IndexProvider
from second_brain.querying.note_tables import NoteTables
from second_brain.querying.parsing.answers import Answer, answers_of, namesakes
from second_brain.querying.parsing.asked import Asked, read_question
from second_brain.querying.parsing.clues import Clues
from second_brain.querying.parsing.meanings import Meanings
from second_brain.querying.parsing.parser import Candidate, chances, parser_of, shipped_weights
from second_brain.recall.clues import clues_from, may_be_computed
from second_brain.recall.computed import report_of
from second_brain.recall.confidence.model import Estimate
from second_brain.recall.report import Report

# A turn is also read as going on from the last when it leans this much.
_LEANS = 0.3
# Below this a result is not worth showing, even as a doubt.
_WORTH_SHOWING = 0.15
_CLOSE = 0.4
_MOST_OPTIONS = 4


class Calculator:
    """For one provider."""

    def __init__(self, provider: IndexProvider[Any], date_order: str | None) -> None:
        self._provider = provider
        self._date_order = date_order
        self._tables = NoteTables(provider, date_order)
        self._meanings = {True: Meanings(provider.embed_word), False: Meanings(None)}

    def reconsider(self, request: RetrievalRequest, today: date, read: Report) -> Report:
        """The report of reading, or a computed one in its place."""
        alone, continued = questions_in(request, today, self._date_order)
        if read.result.language != ENGLISH or not may_be_computed(continued or alone, read):
            return read
        report, signatures = self._computed(request, alone, continued, read)
        if self._provider.refresh_changed(signatures):
            report, _ = self._computed(request, alone, continued, read)
        return report

    def _computed(
        self, request: RetrievalRequest, alone: Asked, continued: Asked | None, read: Report
    ) -> tuple[Report, dict[str, str]]:
        """With the signatures of the files that it cites."""
        filters, follow_up = request.filters or RetrievalFilters(), request.follow_up or FollowUp()
        days = (filters.since or date.min, filters.until or date.max) if filters.since or filters.until else None
        # A server would be sent the tables' names and values one by one, private ones too.
        is_local = read.result.embedder is not None and not is_served(read.result.embedder)
        clues, meanings = clues_from(read), self._meanings[is_local]
        with self._tables.opened(filters.model_copy(update={"since": None, "until": None})) as snapshot:
            candidates = parser_of(snapshot).candidates(alone, continued, follow_up.leaning, clues, meanings, days)
            odds = chances(candidates, shipped_weights())
            answers = answers_of(candidates, odds, clues.quotation)
            if answers and answers[0].chance >= request.threshold and "list" not in alone.cues:
                answers = namesakes(candidates, odds, answers[0]) or answers
            best, options = _chosen(answers, follow_up, request.threshold)
            if not best or best.chance < request.threshold:
                read.result.notices += _doubts(continued or alone, candidates, clues)
            if not (best and best.candidate.reading and best.result and best.chance >= _WORTH_SHOWING):
                return _quoted(read, clues, answers), {}
            if read.objection == "rivals" and (best.is_quoted or options):
                return read, {}
            report = report_of(best.candidate.reading, best.result, _estimate(best.chance, read), read, self._provider)
            report.findings.readings, report.findings.filtered = options, filters._limits_anything()
            cited = {excerpt.origin.path or "" for excerpt in report.findings.excerpts}
            signatures = {path: snapshot.notes[path].signature for path in cited}
        return replace(report, objection="readings" if options else None), signatures


def questions_in(request: RetrievalRequest, today: date, date_order: str | None) -> tuple[Asked, Asked | None]:
    """The turn alone, and with those before it if it may go on from them."""
    follow_up = request.follow_up or FollowUp()
    turns = follow_up.turns or [request.query]
    goes_on = len(turns) > 1 and follow_up.leaning >= _LEANS
    return read_question(turns[-1:], today, date_order), read_question(turns, today, date_order) if goes_on else None


def _chosen(answers: Sequence[Answer], follow_up: FollowUp, threshold: float) -> tuple[Answer | None, list[str]]:
    """The best answer, and the readings to ask between if it has close rivals."""
    if not answers:
        return None, []
    close = [answer for answer in answers[:_MOST_OPTIONS] if answer.chance >= _CLOSE * answers[0].chance]
    options = {answer.label: answer for answer in reversed(close) if answer.result}
    together = sum(answer.chance for answer in options.values())
    if follow_up.chosen in options:
        return replace(options[follow_up.chosen], chance=together), []
    # What one of two tables says is not all that there is, however it leads.
    in_doubt = answers[0].chance < threshold or len({answer.table for answer in close} - {None}) > 1
    asks = answers[0].result and len(options) > 1 and in_doubt and together >= threshold
    return answers[0], sorted(options) if asks and not follow_up.asked_back else []


def _quoted(read: Report, clues: Clues, answers: Sequence[Answer]) -> Report:
    """Reading cannot tell a row that answers from one of many that would, so the parser weighs a quoted row."""
    if clues.quotation.kind not in ("row", "task"):
        return read
    return replace(read, estimate=_estimate(next((a.chance for a in answers if a.is_quoted), 0.0), read))


def _estimate(chance: float, read: Report) -> Estimate:
    chance = min(max(chance, 0.001), 0.999)
    return Estimate(chance, read.result.embedder == ENGLISH_EMBEDDER, "computed", math.log(chance / (1 - chance)))


def _doubts(asked: Asked, candidates: Sequence[Candidate], clues: Clues) -> list[str]:
    """Why the table that search found cannot be asked this."""
    wanted = {
        "date": asked.periods or asked.at("first", "last", "month"),
        "number": asked.at("sum", "much", "average", "most", "least"),
    }
    return [
        column.typing.remark
        for relation in dict.fromkeys(c.reading.selection.relation for c in candidates if c.reading)
        if relation.kind == "table" and any(path in relation.paths for path in clues.notes[:2])
        for column in relation.columns
        if column.typing.doubt and wanted[column.typing.doubt]
    ]
