"""The figures that score a set of replies. docs/evaluation.md defines each."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from second_brain.contracts import PlannerResponse, ReliabilityBin, SetScore
from second_brain.evaluation.judging import WORD, is_shown, needed
from second_brain.evaluation.question_set import ExpectedQuote, LabelledQuestion
from second_brain.index.paths import as_published

WORDS_READ = 400


def _is_note(path: str, expected: str) -> bool:
    """A person may give any tail of the path, with or without the extension."""
    whole, tail = as_published(path), "/" + expected.replace("\\", "/").removeprefix("./").lstrip("/").casefold()
    return any(f"/{form.as_posix()}".casefold().endswith(tail) for form in (whole, whole.with_suffix("")))


@dataclass
class Answered:
    question: LabelledQuestion
    reply: PlannerResponse

    @cached_property
    def right(self) -> bool:
        if self.question.expect != "answer" or self.reply.action_taken == "fallback":
            return False
        return is_shown(self.question, self.reply.response_text) if needed(self.question) else 0 in self.note_ranks()

    @property
    def proceeded(self) -> bool:
        return self.reply.action_taken == "proceed"

    @property
    def handled(self) -> bool:
        return self.right if self.proceeded else self.question.expect != "answer"

    def sources_hold(self, evidence: ExpectedQuote) -> bool:
        """Whether somebody who reads the sources, up to a limit of words, meets the evidence."""
        budget, pieces = WORDS_READ, []
        for source in self.reply.sources:
            words = WORD.findall(source.text)[:budget]
            budget -= len(words)
            if words and _is_note(source.path or source.id, evidence.note):
                pieces.append("".join(words))
        return bool(pieces) and "".join(evidence.quote.split()) in "".join(pieces)

    def note_ranks(self) -> list[float]:
        """Where each expected note stands among the notes returned, from 0."""
        notes = list(dict.fromkeys(source.path or source.id for source in self.reply.sources))
        expected = dict.fromkeys(evidence.note for evidence in self.question.evidence)
        return [next((at for at, path in enumerate(notes) if _is_note(path, name)), math.inf) for name in expected]

    def holds_answer(self) -> bool:
        opening = " ".join((self.reply.answer or "").lower().split()[:60])
        return any(answer.lower() in opening for answer in self.question.answers)


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else math.nan


def area_under_curve(confidences: Sequence[float], right: Sequence[bool]) -> float:
    wrong = sorted(confidence for confidence, ok in zip(confidences, right, strict=True) if not ok)
    beaten = (bisect_left(wrong, c) + bisect_right(wrong, c) for c, ok in zip(confidences, right, strict=True) if ok)
    return mean(beaten) / (2 * len(wrong)) if wrong else math.nan


def reliability(confidences: Sequence[float], right: Sequence[bool]) -> list[ReliabilityBin]:
    tenths: dict[int, list[tuple[float, bool]]] = {}
    for pair in zip(confidences, right, strict=True):
        tenths.setdefault(min(int(pair[0] * 10), 9), []).append(pair)
    return [
        ReliabilityBin(
            low=tenth / 10, replies=len(pairs), confidence=mean(c for c, _ in pairs), right=mean(ok for _, ok in pairs)
        )
        for tenth, pairs in sorted(tenths.items())
    ]


def calibration_error(bins: Sequence[ReliabilityBin]) -> float:
    return mean(abs(entry.confidence - entry.right) for entry in bins for _ in range(entry.replies))


def _ndcg(outcome: Answered) -> float:
    ranks = outcome.note_ranks()
    ideal = sum(1 / math.log2(rank + 2) for rank in range(min(len(ranks), 10)))
    return sum(1 / math.log2(rank + 2) for rank in ranks if rank < 10) / ideal


def score_set(name: str, outcomes: Sequence[Answered]) -> SetScore:
    decided = [o for o in outcomes if o.question.expect != "rank"]
    answerable = [o for o in decided if o.question.expect == "answer"]
    confidences, right = [o.reply.confidence for o in decided], [o.right for o in decided]
    bins = reliability(confidences, right)
    figures = {
        "ndcg@10": mean(_ndcg(o) for o in outcomes if o.question.expect == "rank"),
        "notes@5": mean(mean(rank < 5 for rank in o.note_ranks()) for o in answerable),
        "evidence": mean(mean(o.sources_hold(e) for e in o.question.evidence) for o in answerable),
        "shown": mean(o.right for o in answerable),
        "decisions": mean(o.handled for o in decided),
        "precision": mean(o.right for o in decided if o.proceeded),
        "coverage": mean(o.right and o.proceeded for o in answerable),
        "auroc": area_under_curve(confidences, right),
        "ece": calibration_error(bins),
        "denied": mean(o.reply.action_taken == "fallback" for o in answerable),
        "words": median([len(WORD.findall(o.reply.response_text)) for o in decided if o.proceeded] or [math.nan]),
    }
    unanswerable = [o for o in decided if o.question.expect != "answer"]
    for kind in sorted({o.question.kind for o in unanswerable}):
        figures[f"answered:{kind}"] = mean(o.proceeded for o in unanswerable if o.question.kind == kind)
    for label, expected in (("underspecified", "clarify"), ("answerable", "answer")):
        figures[f"asked:{label}"] = mean(
            o.reply.action_taken == "clarify" for o in decided if o.question.expect == expected
        )
    figures["answer_holds"] = mean(
        o.holds_answer() for o in answerable if o.right and o.proceeded and o.question.answers
    )
    return SetScore(
        name=name,
        questions=len(outcomes),
        figures={key: round(value, 3) for key, value in figures.items() if not math.isnan(value)},
        reliability=bins,
        mistakes=[o.question.query for o in decided if not o.handled],
    )
