"""What search and reading have found out, as the parser of questions takes it."""

import re

from second_brain.language.phrasing import PERSONAL_PRONOUNS, bare
from second_brain.querying.parsing.asked import Asked
from second_brain.querying.parsing.clues import Clues, Quotation
from second_brain.recall.reading.units import Unit
from second_brain.recall.report import Report

_NOTES = 6
_TASK = re.compile(r"\[.\] |(?:TODO|DOING|LATER|NEXT|DONE) ")
_COMMON_CUES = frozenset("what who when where or not same next previous over under between month year".split())
_KINDS = {"table": "row", "header": "row", "properties": "property"}


def may_be_computed(asked: Asked, report: Report) -> bool:
    """Most questions have no word for working with rows and find none, and are spared the parser."""
    if report.objection == "unnamed" and bare(report.findings.asked_for or "") in PERSONAL_PRONOUNS:
        return False
    if any(entry.hit.kind in ("table", "properties") for entry in report.ranked[:_NOTES]):
        return True
    if report.key and _kind(report.key) != "prose":
        return True
    return "why" not in asked.cues and bool(asked.periods or asked.cues.keys() - _COMMON_CUES)


def clues_from(report: Report) -> Clues:
    notes = tuple(dict.fromkeys(entry.hit.note for entry in report.ranked))[:_NOTES]
    unknown = frozenset(term.word for term in report.result.terms if not term.count)
    if (key := report.key) is None:
        return Clues(Quotation(), notes, unknown)
    text = "\n".join(excerpt.text for excerpt in report.findings.excerpts)
    line = key.hit.place.number + key.hit.text.count("\n", 0, key.start) if key.hit.place else 0
    return Clues(
        Quotation(text, report.estimate.log_odds, _kind(key), key.hit.note, line, key.hit.label), notes, unknown
    )


def _kind(key: Unit) -> str:
    return "task" if key.piece.kind == "list" and _TASK.match(key.text) else _KINDS.get(key.piece.kind, "prose")
