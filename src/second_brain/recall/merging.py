"""Several providers' outcomes, made one."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from second_brain.contracts import ReasonCode
from second_brain.language.markup import plain_text
from second_brain.language.terms import fold
from second_brain.providers.protocol import SearchResult
from second_brain.recall.assessment import Assessment
from second_brain.recall.branches import next_action
from second_brain.recall.decision import Decision
from second_brain.recall.ranking import Ranked

# Confidence is a statement about the best three passages, so those stay in front.
_LEADING = 3


@dataclass
class Outcome:
    provider: str
    decision: Decision
    result: SearchResult
    assessment: Assessment | None = None


def answers(decision: Decision) -> bool:
    return decision.reason == ReasonCode.RIVAL_NOTES or next_action(decision.reason).action == "proceed"


def merged(outcomes: Sequence[Outcome]) -> Outcome:
    """The best outcome decides. The others' passages follow its own, each provider's in its order, and none twice."""
    if len(outcomes) == 1:
        return outcomes[0]
    best = max(outcomes, key=_merit)
    if answers(best.decision):
        # Where two stores answer in the same words, the preferred one is cited.
        words = _words(best.decision.ranked[0])
        best = next(o for o in outcomes if answers(o.decision) and _words(o.decision.ranked[0]) == words)
    others = [outcome.decision.ranked for outcome in outcomes if outcome is not best]
    ranked = best.decision.ranked[:_LEADING]
    holder = {_words(entry): best.provider for entry in best.decision.ranked}
    for entry in heapq.merge(best.decision.ranked[_LEADING:], *others, key=lambda entry: -entry.score):
        if holder.setdefault(_words(entry), entry.hit.provider) == entry.hit.provider:
            ranked.append(entry)
    known = {term.word for outcome in outcomes for term in outcome.result.terms if term.count}
    findings = best.decision.findings
    findings.missing_words = [word for word in findings.missing_words if word not in known]
    notices = list(dict.fromkeys(notice for outcome in outcomes for notice in outcome.result.notices))
    return replace(best, decision=replace(best.decision, ranked=ranked), result=replace(best.result, notices=notices))


def _merit(outcome: Outcome) -> tuple[bool, bool, bool, float]:
    decision = outcome.decision
    found = next_action(decision.reason).action != "fallback"
    return answers(decision), found, decision.reason != ReasonCode.NO_NOTES, decision.confidence * found


def _words(entry: Ranked) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", fold(plain_text(entry.hit.text))))
