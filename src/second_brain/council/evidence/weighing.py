"""The chance that a sentence, item or row bears on a decision: one logistic model, fitted by fit_evidence.py."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np

from second_brain.council.evidence.survey import WAYS, Survey, name_of
from second_brain.encoders.embedder import Embeds
from second_brain.encoders.network import Floats
from second_brain.language.amounts import CURRENCY_SIGNS
from second_brain.language.terms import terms
from second_brain.notes.links import find_links
from second_brain.providers.protocol import Hit
from second_brain.recall.confidence.model import sigmoid
from second_brain.recall.fitted import Weights
from second_brain.recall.question import NEGATION
from second_brain.recall.reading.units import Unit, units_of

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Only so many of the likeliest units are embedded.
MOST_EMBEDDED = 220
_LEADS = 5
_MONEY = re.compile(f"[{CURRENCY_SIGNS}]")


@dataclass(eq=False)
class Fact:
    unit: Unit
    features: dict[str, float]
    vector: Floats | None = None
    chance: float = 0.0


@cache
def shipped(name: str) -> Weights:
    """`found` goes by the searches alone, and `read` by each unit's own meaning too."""
    return Weights.of(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))[name])


def weighed(survey: Survey, embedder: Embeds | None) -> list[Fact]:
    """The likeliest first."""
    facts = by_chance(facts_in(survey), shipped("found"))
    if embedder is None or not facts:
        return facts
    return by_chance(with_meanings(facts[:MOST_EMBEDDED], survey, embedder), shipped("read"))


def by_chance(facts: Sequence[Fact], weights: Weights) -> list[Fact]:
    for fact in facts:
        fact.chance = sigmoid(weights.score(fact.features, fact.vector))
    return sorted(facts, key=lambda fact: -fact.chance)


def facts_in(survey: Survey) -> list[Fact]:
    """What two notes say in the same words is taken once."""
    scene, seen = _Scene(survey), set[str]()
    facts = []
    for hit in survey.hits.values():
        of_passage = scene.of_passage(hit)
        for unit in units_of(hit):
            key = unit.text if unit.words > _LEADS else f"{hit.note} {unit.text}"
            if not (key in seen or unit.only_points or unit.is_struck or unit.piece.kind == "header"):
                facts.append(Fact(unit, of_passage | scene.of_unit(unit)))
                seen.add(key)
    return facts


def with_meanings(facts: Sequence[Fact], survey: Survey, embedder: Embeds) -> Sequence[Fact]:
    """The facts come likeliest first, and the first few stand for what the decision is about."""
    matter = survey.matter
    vectors = embedder.embed_passages([f"{fact.unit.hit.title}: {fact.unit.model_text}" for fact in facts])
    asked = np.array([embedder.embed_query(text) for text in [matter.request, *matter.options, *matter.told][:16]])
    to_asked, to_leads = vectors @ asked.T, vectors @ vectors[: 2 * _LEADS].T
    notes = np.array([fact.unit.hit.note for fact in facts])
    for at, fact in enumerate(facts):
        of_others = to_leads[at][notes[: 2 * _LEADS] != notes[at]]
        fact.vector = vectors[at]
        fact.features |= {
            "means_request": float(to_asked[at, 0]),
            "means_most": float(to_asked[at].max() - to_asked.max()),
            "means_as_note": float(to_asked[notes == notes[at], 0].max()),
            "means_leads": float(np.minimum(to_leads[at], 0.8).mean()),
            "means_a_lead": float(of_others.max(initial=0)),
        }
    return facts


class _Scene:
    """What the best passages have in common, to hold every other against."""

    def __init__(self, survey: Survey) -> None:
        self._survey, hits = survey, list(survey.hits.values())
        best = survey.best("request", "option", "told")
        self._top = max((fits.get("request", 0) for fits in survey.fits.values()), default=0) or 1
        self._standing: dict[str, float] = defaultdict(float)
        for place, hit in enumerate(best):
            self._standing[hit.note] = max(self._standing[hit.note], 3 / (3 + place))
        self._linked_to: dict[str, float] = defaultdict(float)
        self._by_name = {name_of(hit): self._standing[hit.note] for hit in hits}
        self._links_out: dict[str, float] = defaultdict(float)
        for hit in hits:
            for link in find_links(hit.text):
                self._links_out[hit.note] = max(self._links_out[hit.note], self._by_name.get(link.target, 0))
                self._linked_to[link.target] = max(self._linked_to[link.target], self._standing[hit.note])
        self._notes_with = Counter(term for _, term in {(hit.note, term) for hit in hits for term in hit.terms})
        self._leads = [(hit.note, {*hit.terms, *hit.label_terms}) for hit in best[:_LEADS]]
        self._asked = set(terms(" ".join([survey.matter.request, *survey.matter.options]), survey.result.language))
        self._newest = max((hit.date for hit in hits if hit.date and hit.dated), default=date.min)

    def of_passage(self, hit: Hit) -> dict[str, float]:
        fits, places = self._survey.fits[hit.id], self._survey.places[hit.id]
        # The fit was to a council that had only the request, so what the person adds counts as that does.
        said = [way for way in ("request", "option", "told") if way in places]
        title = set(terms(hit.title, hit.language))
        by_way = {f"near_{way}": 2 / (2 + places[way]) if way in places else 0 for way in WAYS}
        by_way["near_request"] = max(by_way["near_request"], by_way.pop("near_option"), by_way.pop("near_told"))
        return by_way | {
            "fit": min(max((fits[way] for way in said), default=fits.get("request", 0)) / self._top, 1),
            "ways": len(places) / 4,
            "standing": self._standing[hit.note],
            "title_asked": len(title & self._asked) / max(len(title), 1),
            "linked_to": self._linked_to[name_of(hit)],
            "links": max((self._by_name.get(link.target, 0) for link in find_links(hit.text)), default=0),
            "sequel": self._links_out[hit.note] * hit.dated,
            "passage_echo": self._echo(hit, hit.terms),
            "dated": hit.dated,
            "age": math.log1p((self._newest - hit.date).days / 30) / 3 if hit.date and hit.dated else 0,
        }

    def of_unit(self, unit: Unit) -> dict[str, float]:
        asked, kind = self._survey.result.terms, unit.piece.kind
        own = sum(term.weight for term in asked if not term.forms.isdisjoint(unit.terms))
        return {
            "words_asked": own / (sum(term.weight for term in asked) or 1),
            "echo": self._echo(unit.hit, unit.terms),
            "length": math.log1p(unit.words) / 3,
            "number": bool(re.search(r"\d", unit.text)),
            "money": bool(_MONEY.search(unit.text)),
            "denies": bool(NEGATION.search(unit.text)),
            "open_task": unit.text.startswith("[ ]"),
            "done_task": unit.text.lower().startswith("[x]"),
            "item": kind == "list",
            "row": kind == "table",
            "no_prose": kind in ("properties", "code"),
        }

    def _echo(self, hit: Hit, words: Sequence[str]) -> float:
        """How many rare words, such as names, it shares with the best passages of other notes."""
        others = {term for note, lead in self._leads if note != hit.note for term in lead}
        return math.log1p(sum(2 / max(self._notes_with[term], 2) for term in others.intersection(words) - self._asked))
