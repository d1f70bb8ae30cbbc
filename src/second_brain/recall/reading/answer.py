"""From the chance of each unit to the words that a reply shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from second_brain.encoders.reader import Reader
from second_brain.language.dates import spoken_date
from second_brain.language.markup import for_models, without_struck
from second_brain.language.terms import count_words
from second_brain.recall.ranking import Ranked
from second_brain.recall.reading.match import Match
from second_brain.recall.reading.mismatch import Attribution, Swap, attribute, find_swap
from second_brain.recall.reading.picker import Picking
from second_brain.recall.reading.quoting import MOST_QUOTES, Economy, Quote, chance_in, quote_likeliest
from second_brain.recall.reading.rivals import find_disagreement

# The reranker puts what is about somebody else well down the list.
_ATTRIBUTED_PASSAGES = 8
_OVERVIEW_GAP = 0.9
_MOST_WORDS_READ = 75
_MOST_CHARACTERS_READ = 600


@dataclass
class Answer:
    ranked: Sequence[Ranked]
    quotes: list[Quote]
    picking: Picking
    chance: float
    """That the quotes hold the answer, if any passage that was read does."""
    swap: Swap | None = None
    attribution: Attribution | None = None
    superseded: Quote | None = None
    rivals: list[Quote] = field(default_factory=list)
    more_notes: bool = False
    span: str | None = None


def read_answer(ranked: Sequence[Ranked], picking: Picking, match: Match, economy: Economy) -> Answer:
    odds = picking.odds
    if match.question.kind == "overview":
        return _overview(ranked, picking, match)
    found, superseded = find_disagreement(ranked, match, next(iter(odds))), None
    rivals = [Quote.of(unit, match) for unit in found.rivals]
    if found.newer and found.older:
        quotes, superseded = [Quote.of(found.newer, match)], Quote.of(found.older, match)
    else:
        quotes = rivals[:1] or quote_likeliest(odds, match, economy)
    chance = chance_in([*quotes, superseded] if superseded else quotes, odds)
    attribution = attribute([entry.hit for entry in ranked[:_ATTRIBUTED_PASSAGES]], match)
    return Answer(ranked, quotes, picking, chance, find_swap(quotes[0], match), attribution, superseded, rivals)


def read_span(answer: Answer, match: Match, reader: Reader) -> tuple[str | None, float]:
    """The very words that answer, if the reader finds any, and how much it prefers them to no answer."""
    quote = answer.quotes[0]
    hit, shown = quote.key.hit, quote.excerpt(match).text
    shown = shown if count_words(shown) <= _MOST_WORDS_READ else quote.short()
    shown = without_struck(shown)
    dated = f", {spoken_date(hit.date)}" if hit.dated and hit.date and match.question.wants == "date" else ""
    text = f"{hit.label}{dated}. {for_models(shown)[:_MOST_CHARACTERS_READ]}"
    span = reader.read(match.question.text, text)
    words, margin = (text[span.start : span.end].strip(" ,;:"), span.margin) if span else ("", 0.0)
    return words if margin > 0 and words in shown else None, margin


def _overview(ranked: Sequence[Ranked], picking: Picking, match: Match) -> Answer:
    """One block from each note on the topic."""
    odds = picking.odds
    notes = {entry.hit.note: entry for entry in reversed(ranked) if entry.hit.kind != "links"}
    lowest = ranked[0].score - _OVERVIEW_GAP
    best = sorted(notes.values(), key=lambda entry: -entry.score)
    on_topic = [e.hit for e in best if e.score >= lowest or match.share(e.hit.terms) > 0.99] or [ranked[0].hit]
    units = [next((u for u in odds if u.hit is hit), match.closest_unit(hit)) for hit in on_topic[:MOST_QUOTES]]
    chance = sum(chance for unit, chance in odds.items() if any(unit.hit.note == hit.note for hit in on_topic))
    return Answer(
        best or ranked,
        [Quote.of(unit, match) for unit in units],
        picking,
        chance,
        more_notes=len(on_topic) > MOST_QUOTES,
    )
