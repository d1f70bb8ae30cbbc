"""Which unit holds the answer: one fitted softmax over all the units of the best passages, and none.

The reranker has already read each passage with the question, so its states tell of every unit at no further cost.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from second_brain.encoders.network import Floats
from second_brain.recall.fitted import Weights
from second_brain.recall.ranking import Ranked
from second_brain.recall.reading.match import FIRST_PERSON, Match
from second_brain.recall.reading.units import Unit

PASSAGES_READ_WITHOUT_RERANKER = 4
# Not fitted: what is struck out is shown, with its marks, only where nothing current comes near it.
_ODDS_WHEN_STRUCK = 0.02
Odds = dict[Unit, float]
"""The chance of each unit, if one of them answers. The likeliest comes first."""


@dataclass(frozen=True)
class Picking:
    odds: Odds
    any_answers: float
    """The log-odds that one of them does."""


@dataclass(frozen=True)
class Candidate:
    unit: Unit
    features: dict[str, float]
    state: Floats | None


def candidates_in(ranked: Sequence[Ranked], match: Match) -> list[Candidate]:
    """A page of links is read only when there is nothing else, so that it never beats the note that it leads to.

    The same goes for a table's header, which names what the rows say.
    """
    read = [entry for entry in ranked if entry.logit is not None] or ranked[:PASSAGES_READ_WITHOUT_RERANKER]
    candidates = [
        Candidate(unit, _features(entry, unit, match), entry.verdict.passage[1 + at] if entry.verdict else None)
        for entry in [entry for entry in read if entry.hit.kind != "links"] or read
        for at, unit in enumerate(match.units(entry.hit))
    ]
    return [candidate for candidate in candidates if candidate.unit.piece.kind != "header"] or candidates


def pick(candidates: Sequence[Candidate], weights: Weights) -> Picking:
    scores = np.array([weights.score(candidate.features, candidate.state) for candidate in candidates])
    any_answers = float(np.logaddexp.reduce(scores))
    scores += math.log(_ODDS_WHEN_STRUCK) * np.array([candidate.unit.is_struck for candidate in candidates])
    chances = np.exp(scores - scores.max())
    odds = {candidates[at].unit: float(chances[at] / chances.sum()) for at in np.argsort(-scores, kind="stable")}
    return Picking(odds, any_answers)


def _features(entry: Ranked, unit: Unit, match: Match) -> dict[str, float]:
    hit, question, kind = entry.hit, match.question, unit.piece.kind
    before, own = match.beside(unit, 1, 0)[0], match.share(unit.terms)
    leads_up = match.share(before.terms) * (before is not unit)
    how = question.wants in ("method", "keywords")
    of_subject = match.subject is not None and match.is_of_subject(unit)
    return {
        "relevance": (entry.logit or 0) / 5,
        "fused": entry.fused,
        "keyword": hit.keyword,
        "context": question.leaning**0.5 * (hit.context_keyword + hit.context_similarity),
        "on_subject": entry.on_subject,
        "leans_on_subject": entry.on_subject * question.leaning,
        "said_already": question.leaning * match.said_already(unit),
        "title": match.share(hit.label_terms),
        "length": math.log(1 + min(unit.words, 40)),
        "share": own,
        "share_with_title": match.share({*unit.terms, *hit.label_terms}),
        "reach": match.reach(unit),
        "share_before": leads_up,
        "answers_a_question": leads_up * (before.asks or before.text.endswith(":")),
        "asks": unit.asks,
        "introduces": unit.text.endswith(":"),
        "only_points": unit.only_points,
        "has_value": bool(match.values(unit)),
        "code": kind == "code",
        "code_for_how": kind == "code" and how,
        "item": kind == "list",
        "header": kind == "header",
        "opening": hit.position == 0 and before is unit,
        "defines": question.defines * match.share(hit.label_terms) * (hit.position <= 1) / (1 + unit.start / 100),
        "of_subject": of_subject and not match.speakers,
        "of_speaker": of_subject and bool(match.speakers),
        "self_report": of_subject and bool(match.speakers and FIRST_PERSON.search(unit.text)),
    }
