"""Searches widely for a decision, since what settles it seldom shares the request's words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from second_brain.contracts import RetrievalFilters
from second_brain.index.paths import as_published
from second_brain.language.markup import one_line
from second_brain.language.phrasing import names_in, noun_phrases
from second_brain.language.terms import fold
from second_brain.notes.links import find_links, link_name
from second_brain.providers.protocol import Hit, SearchQuery, SearchResult
from second_brain.recall.settings import Ranking

Way = Literal["request", "option", "phrase", "told", "name", "link", "alike"]
WAYS: tuple[Way, ...] = ("request", "option", "phrase", "told", "name", "link", "alike")
LONGEST_QUERY = 1000
_POOL, _SIDE_POOL = 30, 8
_MOST_OF_A_WAY = 8
_MAIN_NOTES, _LEADS = 4, 4


@dataclass(frozen=True)
class Matter:
    """What is to be decided. `told` has the person's answers and context."""

    request: str
    options: Sequence[str] = ()
    told: Sequence[str] = ()


@dataclass
class Survey:
    matter: Matter
    result: SearchResult
    """Of the request itself."""
    hits: dict[str, Hit] = field(default_factory=dict)
    fits: defaultdict[str, dict[Way, float]] = field(default_factory=lambda: defaultdict(dict))
    """For each hit, its best fit to a search of each way."""
    places: defaultdict[str, dict[Way, int]] = field(default_factory=lambda: defaultdict(dict))
    """And its best place in one, from 0."""

    def add(self, way: Way, result: SearchResult) -> None:
        for place, hit in enumerate(sorted(result.hits, key=fit, reverse=True)):
            self.hits.setdefault(hit.id, hit)
            self.fits[hit.id][way] = max(self.fits[hit.id].get(way, 0), fit(hit))
            self.places[hit.id][way] = min(self.places[hit.id].get(way, place), place)

    def best(self, *ways: Way) -> list[Hit]:
        """The hits that fit searches of these ways, best first."""
        found = [hit for hit in self.hits.values() if hit.kind != "links" and self.fits[hit.id].keys() & set(ways)]
        return sorted(found, key=lambda hit: -sum(self.fits[hit.id].get(way, 0) for way in ways))


def fit(hit: Hit) -> float:
    return hit.keyword + Ranking().similarity * (hit.similarity or 0)


def name_of(hit: Hit) -> str:
    """As a link would have it."""
    return link_name(as_published(hit.path).name) if hit.path else fold(hit.title)


def survey_of(matter: Matter, search: Callable[[SearchQuery], SearchResult]) -> Survey:
    """First for what the person said, then for the links, names and words of the best that this finds."""
    request = matter.request[:LONGEST_QUERY]
    survey = Survey(matter, search(SearchQuery(request, _POOL)))
    survey.add("request", survey.result)

    def follow(way: Way, texts: Sequence[str]) -> None:
        for text in list(dict.fromkeys(filter(str.strip, texts)))[:_MOST_OF_A_WAY]:
            survey.add(way, search(SearchQuery(text[:LONGEST_QUERY], _SIDE_POOL)))

    def read_on(hits: Sequence[Hit]) -> None:
        for path in (hit.path for hit in hits if hit.path and hit.note_passages > 1):
            for other in search(SearchQuery(request, _SIDE_POOL, filters=RetrievalFilters(folder=path))).hits:
                survey.hits.setdefault(other.id, other)
                survey.fits[other.id].setdefault("request", fit(other))

    follow("option", matter.options)
    follow("phrase", [*names_in(request), *noun_phrases(request)])
    follow("told", matter.told)
    best = survey.best("request", "option", "told")
    main = _one_a_note(best)[:_MAIN_NOTES]
    read_on(main)
    leading = [other for hit in main for other in survey.hits.values() if other.note == hit.note]
    # A search for a note's name finds both the note and what links to it.
    follow("link", [name for hit in main for name in (fold(hit.title), name_of(hit))])
    follow("link", [link.target for hit in leading for link in find_links(hit.text)])
    named = {name_of(hit) for hit in main}
    linking = [hit for hit in survey.best("link") if any(link.target in named for link in find_links(hit.text))]
    read_on(_one_a_note(sorted(linking, key=lambda hit: hit.date or date.min, reverse=True))[:_MAIN_NOTES])
    names = Counter(name for hit in best[: 2 * _LEADS] for name in set(names_in(one_line(hit.text))))
    follow("name", sorted(names, key=lambda name: (-names[name], name)))
    follow("alike", [f"{hit.title}. {one_line(hit.text)}" for hit in best[:_LEADS]])
    return survey


def _one_a_note(hits: Sequence[Hit]) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.note, hit)
    return list(first.values())
