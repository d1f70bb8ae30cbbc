"""From the chances of readings to those of answers: several readings may tell the person the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from second_brain.querying.parsing.asked import stems_of
from second_brain.querying.parsing.clues import Quotation
from second_brain.querying.parsing.parser import Candidate
from second_brain.querying.relations import Relation
from second_brain.querying.results import Result, result_of

_MOST_RUN = 12
_LEAST_CHANCE = 0.01
_QUOTED = "the quotation"


@dataclass
class Answer:
    """With the likeliest of the candidates that give it. It has no result if that is the quotation."""

    chance: float
    candidate: Candidate
    result: Result | None
    is_quoted: bool = False
    """Whether the quotation gives it too."""

    @property
    def table(self) -> Relation | None:
        relation = self.candidate.reading and self.candidate.reading.selection.relation
        return relation if relation and relation.kind == "table" else None

    @property
    def label(self) -> str:
        """How it is offered as an option."""
        assert self.result
        assert self.candidate.reading
        relation, working = self.candidate.reading.selection.relation, self.result.working
        if self.candidate.reading.operation == "count" and not self.candidate.reading.is_grouped:
            working = f"the number of {working}"
        return working[0].upper() + working[1:] + f", in {relation.title or relation.name}" * (relation.kind == "table")


def answers_of(candidates: Sequence[Candidate], chances: Sequence[float], quotation: Quotation) -> list[Answer]:
    """The likeliest first."""
    answers: dict[object, Answer] = {}
    by_winner: dict[str, object] = {}
    ranked = sorted(zip(chances, candidates, strict=True), key=lambda pair: -pair[0])
    for chance, candidate in (pair for pair in ranked[:_MOST_RUN] if pair[0] >= _LEAST_CHANCE):
        result = result_of(candidate.reading) if candidate.reading else None
        if result or not candidate.reading:
            same = sameness(candidate, result, quotation)
            # The largest expense and the largest total may name one shop, and then there is nothing to ask.
            winner, figure, _ = (result.answer if result else "").partition(" (")
            same = by_winner.setdefault(winner, same) if figure else same
            answers.setdefault(same, Answer(0, candidate, result, same == _QUOTED)).chance += chance
    return sorted(answers.values(), key=lambda answer: -answer.chance)


def namesakes(candidates: Sequence[Candidate], chances: Sequence[float], best: Answer) -> list[Answer]:
    """If the best answer looks something up for "Sam" and there are several, the answer for each."""
    readings = [(chance, c.reading) for chance, c in zip(chances, candidates, strict=True) if c.reading]
    chance, likeliest = max(readings, key=lambda pair: pair[0], default=(0, None))
    if likeliest is None or chance < _LEAST_CHANCE or not (best.is_quoted or best.candidate.reading is likeliest):
        return []
    label, conditions = likeliest.selection.relation.label, likeliest.selection.conditions
    named = any(c.column is label and c.kind in ("one of several", "parts") for c in conditions)
    if likeliest.operation != "list" or likeliest.target in (None, label) or not named:
        return []
    each = {
        reading.selection.rows: Answer(0, candidate, result_of(reading))
        for candidate in candidates
        if (reading := candidate.reading) and reading.operation == "list" and reading.target is likeliest.target
        if reading.selection.size == 1 and len(reading.selection.conditions) <= len(conditions)
        if any(c.column is label and c.kind == "one of several" for c in reading.selection.conditions)
    }
    return [replace(answer, chance=best.chance / len(each)) for answer in each.values()] if len(each) > 1 else []


def sameness(candidate: Candidate, result: Result | None, quotation: Quotation) -> object:
    """A look-up agrees with a quotation of the same note that has its words."""
    if candidate.reading is None or result is None:
        return _QUOTED
    if result.rows and len(result.rows) == 1 and result.answer:
        spot, target = candidate.reading.selection.relation.spot(result.rows[0]), candidate.reading.target
        cell = stems_of(target.cell(result.rows[0])) if target else frozenset()
        same_place = spot.path == quotation.path and (quotation.kind != "row" or spot.number == quotation.line)
        if same_place and cell and cell <= quotation.stems:
            return _QUOTED
    return result.same_as
