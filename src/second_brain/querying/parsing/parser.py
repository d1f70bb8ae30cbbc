"""Picks the relations that a question may be about, and gives each reading of it a chance."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from pathlib import Path

from second_brain.querying import relations
from second_brain.querying.families import Family
from second_brain.querying.parsing.asked import Asked, stems_of
from second_brain.querying.parsing.clues import Clues
from second_brain.querying.parsing.conditions import Condition, during
from second_brain.querying.parsing.features.grounding import Features, Grounding
from second_brain.querying.parsing.features.operations import of_operation
from second_brain.querying.parsing.features.quotation import of_quotation
from second_brain.querying.parsing.features.rows import of_selection
from second_brain.querying.parsing.features.unused import FOLLOW_UP_UNUSED, of_unused
from second_brain.querying.parsing.grammar import conditions_of, readings, selections
from second_brain.querying.parsing.links import Links, joined
from second_brain.querying.parsing.meanings import Meanings
from second_brain.querying.readings import Reading
from second_brain.querying.relations import Relation
from second_brain.querying.snapshot import Snapshot

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_TABLES_COMPARED = 20
_TABLES_READ = 3
_WITHIN_REACH = 0.9
_AS_GOOD_AS_UNUSED = 0.6
_OF_TASKS = frozenset({"task", "open", "done", "cancelled", "overdue", "undated", "urgent"})
Days = tuple[date, date] | None


@dataclass(frozen=True, eq=False)
class Candidate:
    reading: Reading | None
    """None stands for the quotation."""
    features: Features


@cache
def shipped_weights() -> Mapping[str, float]:
    """benchmarks/fit_queries.py fits them."""
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def chances(candidates: Sequence[Candidate], weights: Mapping[str, float]) -> list[float]:
    """What they lack of 1 is the chance that none is right."""
    scores = [sum(weights.get(name, 0) * value for name, value in each.features.items()) for each in candidates]
    best = max([0, *scores])
    raised = [math.exp(score - best) for score in scores]
    whole = sum(raised) + math.exp(-best)
    return [each / whole for each in raised]


class Parser:
    """For one snapshot, whose relations it keeps."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._tables: dict[Family, Relation] = {}

    def candidates(
        self, alone: Asked, continued: Asked | None, leaning: float, clues: Clues, meanings: Meanings, days: Days = None
    ) -> list[Candidate]:
        """`continued` is the question with the turns before it, and `days` are the caller's limits on dates."""
        found = [Candidate(None, of_quotation(alone, clues))]
        for asked in filter(None, [alone, continued]):
            turn = "continued" if asked is continued else "afresh"
            of_turn = {turn: 1, f"{turn} leaning": 2 * leaning - 1} if continued else {}
            for relation, lag in self._relations(asked, clues, meanings):
                rest = asked.without(relation.title)
                links = Links(rest or asked, relation, meanings)
                shared = of_turn | {"table lags": lag, "named in full": bool(rest)}
                found += _candidates(Grounding(links, conditions_of(links), clues), shared, days)
        return [each for each in found if each.features.get(FOLLOW_UP_UNUSED, 0) < _AS_GOOD_AS_UNUSED]

    @cached_property
    def _notes(self) -> Relation:
        return relations.of_notes(self.snapshot)

    @cached_property
    def _tasks(self) -> Relation:
        return relations.of_tasks(self.snapshot)

    @cached_property
    def _vocabularies(self) -> dict[Family, tuple[frozenset[str], frozenset[str]]]:
        """The stems of each family's names, and of its commoner values."""
        return {
            family: (
                frozenset().union(*map(stems_of, [relations.about(family), *family.columns])),
                frozenset().union(
                    *(stems_of(m.title) | stems_of(m.heading) | set(m.terms.split()) for m in family.members)
                ),
            )
            for family in self.snapshot.families
        }

    def _relations(self, asked: Asked, clues: Clues, meanings: Meanings) -> Iterator[tuple[Relation, float]]:
        """Each with how far it lags behind the table that fits the question best."""
        if asked.cues.keys() & _OF_TASKS and self._tasks.size:
            yield self._tasks, 0
        yield self._notes, 0
        words = [word for at, word in enumerate(asked.words) if word.weight and at not in asked.period_at]
        stems, places = {word.stem for word in words}, {path: at for at, path in reversed(list(enumerate(clues.notes)))}
        fits = {
            family: len(stems & (names | values))
            + 0.3 * len(stems & names)
            + max((0.6 if places[m.path] < 3 else 0.3 for m in family.members if m.path in places), default=0)
            + 0.1 * math.log(family.size)
            for family, (names, values) in self._vocabularies.items()
        }
        compared = sorted(fits, key=lambda family: -fits[family])[:_TABLES_COMPARED]
        for family in compared if len(compared) > 1 else ():
            names = [*re.findall(r"[^\W\d_]{3,}", relations.about(family))[:4], *family.columns[:8]]
            close = meanings.closeness([word.text for word in words if word.number is None], names)
            fits[family] += float(close.max(axis=1, initial=0).clip(0.3, 0.8).sum())
        compared.sort(key=lambda family: -fits[family])
        for family in compared[:_TABLES_READ]:
            if (lag := fits[compared[0]] - fits[family]) <= _WITHIN_REACH:
                if family not in self._tables:
                    self._tables[family] = relations.of_family(self.snapshot, family)
                yield self._tables[family], lag


def _candidates(grounding: Grounding, shared: Features, days: Days) -> Iterator[Candidate]:
    links, relation = grounding.links, grounding.relation
    for selection in selections(links, grounding.conditions, _within(relation, days)):
        if not (selection.conditions or relation.kind == "table" or grounding.asked.cues):
            continue
        of_rows, used_by_rows = of_selection(grounding, selection)
        for reading in readings(links, selection):
            own, used = of_operation(grounding, reading)
            yield Candidate(reading, shared | of_rows | own | of_unused(grounding, joined([used_by_rows, used])))


def parser_of(snapshot: Snapshot) -> Parser:
    parser = snapshot.kept.setdefault(Parser, Parser(snapshot))
    assert isinstance(parser, Parser)
    return parser


def _within(relation: Relation, days: Days) -> tuple[Condition, ...]:
    """A limit on dates holds for a row's own date, and for its note's if it has none."""
    if days is None:
        return ()
    column = next((c for c in relation.columns if c.typing.type == "date"), None) or relations.note_date(relation)
    return (during(column, *days, "given", {}),)
