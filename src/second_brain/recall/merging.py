"""Several providers' reports, made one."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import replace

from second_brain.contracts import RetrievalRequest
from second_brain.language.markup import plain_text
from second_brain.language.terms import fold
from second_brain.recall.decision import answers, decide, next_action
from second_brain.recall.ranking import Ranked
from second_brain.recall.report import Report

# A reply quotes up to three passages, so those stay in front.
_LEADING = 3


def merged(request: RetrievalRequest, reports: Sequence[Report]) -> Report:
    """The best report decides. The others' passages follow its own, each provider's in its order, and none twice."""
    if len(reports) == 1:
        return reports[0]
    best = max(reports, key=lambda report: _merit(request, report))
    if answers(request, best):
        # Where two stores answer in the same words, the preferred one is cited.
        words = _words(best.ranked[0])
        best = next(report for report in reports if answers(request, report) and _words(report.ranked[0]) == words)
    others = [report.ranked for report in reports if report is not best]
    ranked = best.ranked[:_LEADING]
    holder = {_words(entry): best.provider for entry in best.ranked}
    for entry in heapq.merge(best.ranked[_LEADING:], *others, key=lambda entry: -entry.score):
        if holder.setdefault(_words(entry), entry.hit.provider) == entry.hit.provider:
            ranked.append(entry)
    known = {term.word for report in reports for term in report.result.terms if term.count}
    best.findings.missing_words = [word for word in best.findings.missing_words if word not in known]
    notices = list(dict.fromkeys(notice for report in reports for notice in report.result.notices))
    return replace(best, ranked=ranked, result=replace(best.result, notices=notices))


def _merit(request: RetrievalRequest, report: Report) -> tuple[bool, bool, bool, float]:
    found = next_action(decide(request, report)).action != "fallback"
    return answers(request, report), found, report.result.passages > 0, report.confidence * found


def _words(entry: Ranked) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", fold(plain_text(entry.hit.text))))
