"""Chooses the blocks to show: the likeliest, then whatever adds enough chance of answering for its words."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from second_brain.contracts import Excerpt
from second_brain.recall.citation import origin_of
from second_brain.recall.reading.blocks import Section
from second_brain.recall.reading.layout import lay_out
from second_brain.recall.reading.match import Match
from second_brain.recall.reading.picker import Odds
from second_brain.recall.reading.units import Unit

MOST_QUOTES = 3
_UNITS_CONSIDERED = 10
_SHORT_ANSWER_WORDS = 55
_WORDS_OF_A_CITATION = 5


@dataclass(frozen=True)
class Economy:
    """What a further block must add to the chance of answering.

    Chosen on the sets of benchmarks/fit_answers.py, whose `shown` tells what a change does.
    """

    most_words: int = 91
    least_gain: float = 0.005
    gain_a_word: float = 0.0008
    gain_for_a_gap: float = 0.025
    gain_for_another_section: float = 0.05
    to_the_next: float = 0.12
    """The share of a unit's chance that passes to the one after it, and below, to the one before."""
    to_the_last: float = 0.04
    one_item: float = 0.8
    """A short list is shown whole unless one item has this share of its chance."""
    one_item_of_many: float = 0.35
    short_list_words: int = 100


@dataclass
class Quote:
    key: Unit
    section: Section
    places: set[int]

    @classmethod
    def of(cls, unit: Unit, match: Match) -> "Quote":
        quote = cls(unit, Section(match.units(unit.hit)), set())
        quote.places = set(quote.key_block)
        return quote

    @cached_property
    def key_place(self) -> int:
        return self.section.place_of(self.key) or 0

    @cached_property
    def key_block(self) -> frozenset[int]:
        return frozenset(self.section.block(self.key_place))

    @property
    def units(self) -> list[Unit]:
        return [self.section.units[at] for at in sorted(self.places)]

    def short(self) -> str:
        fits = self.section.words(self.key_block) <= _SHORT_ANSWER_WORDS
        places = set(self.key_block) if fits else {self.key_place}
        text, left = lay_out(self.section.units, places, page_words=_SHORT_ANSWER_WORDS)
        return text + "\n…" * bool(left)

    def excerpt(self, match: Match, page: int = 0) -> Excerpt:
        hit, question = self.key.hit, match.question
        text, left = lay_out(self.section.units, self.places, page)
        key = lay_out(self.section.units, {self.key_place})[0] if self.key.piece.kind == "table" else self.key.text
        return Excerpt(
            candidate_id=hit.id,
            text=text,
            origin=origin_of(hit),
            dated=hit.dated and hit.days == 1 and bool(question.wants == "date" or question.period or question.end),
            key=key if key in text else "",
            lines_left=left,
        )


def chance_in(quotes: list[Quote], odds: Odds) -> float:
    shown = {unit.key for quote in quotes for unit in quote.units}
    return sum(chance for unit, chance in odds.items() if unit.key in shown)


def quote_likeliest(odds: Odds, match: Match, economy: Economy) -> list[Quote]:
    """Each step adds the block that gains most for its words, so a sure answer stays short."""
    quotes = list[Quote]()
    for unit in islice(odds, _UNITS_CONSIDERED):
        is_new = all(quote.section.place_of(unit) is None for quote in quotes)
        if not quotes or (is_new and len(quotes) < MOST_QUOTES and odds[unit] >= economy.gain_for_another_section / 2):
            quotes.append(Quote(unit, Section(match.units(unit.hit)), set()))
    chances = [_chances(quote.section, odds, economy) for quote in quotes]
    offers = [
        (quote, own, _block(quote.section, at, own, match, economy))
        for quote, own in zip(quotes, chances, strict=True)
        for at in sorted(range(len(own)), key=lambda at: -own[at])[:_UNITS_CONSIDERED]
        # Some rows of a table would look like all that fit.
        if not quote.section.units[at].only_points and quote.section.units[at].piece.kind not in ("table", "header")
    ]
    quotes[0].places = _block(quotes[0].section, quotes[0].key_place, chances[0], match, economy)

    def worth(quote: Quote, own: list[float], block: set[int]) -> float:
        added = block - quote.places if quote.places else block | quote.key_block
        cost = quote.section.words(added) + _WORDS_OF_A_CITATION * (not quote.places)
        adjoins = any(at + step in quote.places for at in added for step in (-1, 1))
        floor = (
            economy.least_gain
            + economy.gain_for_a_gap * (not adjoins)
            + economy.gain_for_another_section * (not quote.places)
        )
        return (sum(own[at] for at in added) - floor) / (cost + 1) if cost <= room else 0

    while True:
        room = economy.most_words - sum(q.section.words(q.places) + _WORDS_OF_A_CITATION for q in quotes if q.places)
        best = max(offers, key=lambda offer: worth(*offer), default=None)
        if best is None or worth(*best) <= economy.gain_a_word:
            return [quote for quote in quotes if quote.places]
        quote, _, block = best
        quote.places |= block | quote.key_block


def _chances(section: Section, odds: Odds, economy: Economy) -> list[float]:
    """An answer often stands beside the words that fit the question."""
    by_key: dict[tuple[str, str, str], float] = defaultdict(float)
    for unit, chance in odds.items():
        by_key[unit.key] += chance
    own = [0, *(by_key[unit.key] for unit in section.units), 0]
    kept = 1 - economy.to_the_next - economy.to_the_last
    return [
        economy.to_the_next * before + kept * here + economy.to_the_last * after
        for before, here, after in zip(own, own[1:], own[2:], strict=False)
    ]


def _block(section: Section, at: int, chances: list[float], match: Match, economy: Economy) -> set[int]:
    """An item brings its whole list when those are steps to follow, or when no one item stands out."""
    block, items = section.block(at), section.siblings(at)
    if len(items) < 2:
        return block
    whole = block | section.whole_list(items)
    own = sum(chances[place] for item in items if at in item for place in item)
    steps = section.units[items[0][0]].marker[:1].isdigit() and match.question.wants == "method"
    standing_out = economy.one_item if section.words(whole) <= economy.short_list_words else economy.one_item_of_many
    return whole if steps or own < standing_out * sum(chances[place] for place in whole) else block
