"""Units as sources: each with the block that it needs, those of one section together, and none twice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from second_brain.contracts import Source
from second_brain.recall.citation import origin_of
from second_brain.recall.reading.blocks import Section
from second_brain.recall.reading.layout import lay_out
from second_brain.recall.reading.units import Unit, units_of

# A source's number, its quotation marks and its date.
_LABEL = 24
_PAGE_WORDS = 120


@dataclass
class _Passage:
    section: Section
    places: set[int] = field(default_factory=set)
    score: float = 0.0

    def text(self, places: set[int]) -> str:
        text, left = lay_out(
            self.section.units, places, page_words=max(_PAGE_WORDS, self.section.words(self.places)) * 2
        )
        return text + "\n…" * bool(left)


class Pack:
    """Takes units while they fit its room. What the `known` sources say is never taken."""

    def __init__(self, room: int, known: Sequence[Source] = ()) -> None:
        self.room = room
        self._known = known
        self._passages: dict[str, _Passage] = {}

    def cost(self, unit: Unit) -> int:
        """In characters. It is 0 for what was sent already."""
        passage, block = self._block(unit)
        if not block:
            return 0
        hit = unit.hit
        labelled = any(p.places and _section(p.section.units[0]) == _section(unit) for p in self._passages.values())
        label = 0 if labelled else _LABEL + len(hit.title) + len(hit.heading)
        if unit.piece.kind == "table":
            return label + len(passage.text(block))
        return label + sum(len(passage.section.units[at].text) + 3 for at in block)

    def take(self, unit: Unit, score: float) -> bool:
        """The first is taken however long it is."""
        cost = self.cost(unit)
        if not cost or (cost > self.room and any(passage.places for passage in self._passages.values())):
            return False
        passage, block = self._block(unit)
        passage.places |= block
        passage.score = max(passage.score, score)
        self.room -= cost
        return True

    def sources(self) -> list[Source]:
        """The best first."""
        sections: dict[tuple[str, str, str], list[_Passage]] = {}
        for passage in sorted(self._passages.values(), key=lambda passage: -passage.score):
            if passage.places:
                sections.setdefault(_section(passage.section.units[0]), []).append(passage)
        return list(map(_source, sections.values()))

    def _block(self, unit: Unit) -> tuple[_Passage, set[int]]:
        """Without what is taken, and empty if the unit itself is."""
        hit = unit.hit
        if hit.id not in self._passages:
            self._passages[hit.id] = _Passage(Section(units_of(replace(hit, section=None))))
        passage = self._passages[hit.id]
        at = passage.section.place_of(unit)
        said = passage.text({at}) if at is not None and unit.piece.kind == "table" else unit.text
        if at is None or at in passage.places or any(s.path == hit.path and said in s.text for s in self._known):
            return passage, set()
        return passage, passage.section.block(at) - passage.places


def _section(unit: Unit) -> tuple[str, str, str]:
    return unit.hit.note, unit.hit.title, unit.hit.heading


def _source(passages: Iterable[_Passage]) -> Source:
    passages = sorted(passages, key=lambda passage: passage.section.units[0].hit.position)
    hit = passages[0].section.units[0].hit
    return Source(
        id=f"{hit.id}:{min(passages[0].places)}",
        provider=hit.provider,
        text="\n".join(passage.text(passage.places) for passage in passages),
        score=round(max(passage.score for passage in passages), 4),
        # The day that a file last changed would make a stale fact look like the newest.
        **dict(origin_of(hit)) | {"date": hit.date if hit.dated else None},
    )
