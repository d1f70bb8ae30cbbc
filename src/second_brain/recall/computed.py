"""A result as a report, with the rows that it cites."""

from dataclasses import replace
from typing import Any

from second_brain.contracts import Excerpt, Findings
from second_brain.notes.model import Place
from second_brain.providers.gathering import IndexProvider
from second_brain.providers.protocol import Hit
from second_brain.querying.readings import Reading
from second_brain.querying.relations import Spot
from second_brain.querying.results import Result
from second_brain.querying.working import computation_of, remarks_on
from second_brain.recall.citation import origin_of
from second_brain.recall.confidence.model import Estimate
from second_brain.recall.ranking import Ranked
from second_brain.recall.report import Report

_NOTES_CITED = 3
_MOST_NOTES_NAMED = 200
_CITED_SCORE = 4


def report_of(
    reading: Reading, result: Result, estimate: Estimate, read: Report, provider: IndexProvider[Any]
) -> Report:
    relation = reading.selection.relation
    firsts = relation.first_in_each_note(reading.selection.rows)
    spots = [relation.spot(row) for row in (result.rows or ())[:_NOTES_CITED]] or firsts[:_NOTES_CITED]
    shown = [(text, relation.spot(row)) for text, row in result.lines if row]
    shown = shown or [("", spot) for spot in spots or [relation.spot(1)] * (relation.kind == "table")]
    hits = [_passage_with(spot, reading, provider) for _, spot in shown]
    # A folder stands for a great many notes, and is in the sight of no limited caller.
    folders = list(map(str, relation.snapshot.reader.roots))
    findings = Findings(
        kind="computed",
        searched=read.findings.searched,
        excerpts=[
            Excerpt(candidate_id=hit.id, text=text, origin=origin_of(hit))
            for (text, _), hit in zip(shown, hits, strict=True)
        ],
        short_answer=result.answer,
        computation=computation_of(reading, result),
        lines=[text for text, row in result.lines if not row],
        lines_left=result.left_out,
        more_notes=result.rows is None and len(firsts) > _NOTES_CITED,
        notes_used=[spot.path for spot in firsts] if len(firsts) <= _MOST_NOTES_NAMED else folders,
    )
    cited: dict[str, Ranked] = {}
    for hit in (hit for hit in hits if hit.text):
        cited.setdefault(hit.id, Ranked(hit, 0, _CITED_SCORE))
    ranked = [*cited.values(), *(entry for entry in read.ranked if entry.hit.id not in cited)]
    found = replace(read.result, notices=[*read.result.notices, *remarks_on(reading)])
    return Report(found, findings, ranked, estimate, reranked=read.reranked)


def _passage_with(spot: Spot, reading: Reading, provider: IndexProvider[Any]) -> Hit:
    """It is placed at the row, and not at its own start."""
    relation, key = reading.selection.relation, reading.target.name if reading.target else ""
    number = relation.snapshot.property_lines.get((spot.path, key), 1) if relation.kind == "notes" else spot.number
    title = relation.snapshot.notes[spot.path].title
    hit = provider.passage_at(spot.path, number) or Hit(spot.path, provider.name, "", title, spot.path)
    heading = hit.heading if relation.kind == "notes" else spot.heading
    return replace(hit, heading=heading, place=Place(hit.place.unit if hit.place else "line", number))
