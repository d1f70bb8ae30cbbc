"""Finds what was cited in a note as it is now. Only the same words are marked, wherever they have moved."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from second_brain.language.markup import one_line, org_as_markdown
from second_brain.language.sentences import sentence_spans
from second_brain.language.terms import composed
from second_brain.notes.whole_blocks import WholeBlock, cells_of

_BEFORE_THE_WORDS = re.compile(r"^[\s>]*(?:[-*+•]|(?:\d{1,9}|#)[.)])\s+|^\s*(?:```|~~~).*")
_SPEAKER = re.compile(r"^[^:]{1,40}: (?=(?:\S+ ){3})")
_DAY_OR_WORD = re.compile(r"(\d{4}-\d\d-\d\d)|(\w+)")
_MOST_SENTENCES = 300
# How far from the answering words the rest of a quotation is looked for, in blocks.
_NEARBY = 200


@dataclass(frozen=True)
class Cited:
    """A passage with what a reply quoted of it, or else a row or task by its `cells`."""

    passage: str = ""
    quotation: str = ""
    key: str = ""
    cells: Sequence[str] = ()
    heading: str = ""
    number: int | None = None
    """The line, row, page or slide where it stood."""


class Found(NamedTuple):
    block: WholeBlock | None
    state: Literal["same", "changed", "gone"] = "same"


def mark_cited(blocks: Sequence[WholeBlock], cited: Cited, *, is_org: bool = False) -> Found:
    """Sets `quoted` and `marked` on the blocks, and gives the one to bring into view."""
    likeliest = sorted(blocks, key=lambda block: (block.heading != cited.heading, _distance(block, cited.number)))
    if not (cited.passage or cited.quotation):
        return _mark_row(blocks, cited) if cited.number else Found(None)
    finder = _Finder(blocks, is_org)
    is_intact = bool(cited.passage) and _bare(cited.passage) in _bare("\n".join(block.text for block in blocks))
    found = finder.mark(likeliest, cited.key, cited.quotation or cited.passage)
    if is_intact:
        # A quotation is not always the note's own text: it spells out a reference to another block, for one.
        return Found(found.block or finder.mark(likeliest, "", cited.passage).block)
    # The same words under another heading may say something else.
    return found._replace(state="changed") if found.block and found.block.heading != cited.heading else found


class _Finder:
    def __init__(self, blocks: Sequence[WholeBlock], is_org: bool) -> None:
        self._blocks = blocks
        self._plain = cache(lambda text: one_line(org_as_markdown(text) if is_org else text))

    def mark(self, likeliest: Sequence[WholeBlock], key: str, quotation: str) -> Found:
        sentences = list(_sentences(quotation))[:_MOST_SENTENCES]
        anchor = key or max(sentences, key=len, default="")
        if not (first := next((block for block in likeliest if self._words_in(block, anchor)), None)):
            return Found(None, "gone")
        at = self._blocks.index(first)
        around = range(max(at - _NEARBY, 0), min(at + _NEARBY, len(self._blocks)))
        nearby = [self._blocks[place] for place in sorted(around, key=lambda place: abs(place - at))]
        nearby = [block for block in nearby if block.heading == first.heading]
        first.quoted, first.marked = True, [self._words_in(first, key)] if key else []
        is_whole = True
        for sentence in sentences:
            block = next((block for block in nearby if self._words_in(block, sentence)), None)
            is_whole &= block is not None
            if block:
                block.quoted = True
                block.marked += [] if key else [self._words_in(block, sentence)]
        start = next((self._blocks[place] for place in around if self._blocks[place].marked), first)
        return Found(start, "same" if is_whole else "changed")

    def _words_in(self, block: WholeBlock, words: str) -> str:
        """`words` as the block has them, or nothing. A reply gives them without Markdown's marks."""
        if block.kind == "table" and words == self._in_words(block):
            return self._plain(block.text)
        texts = (" ".join(block.text.split()), self._plain(block.text))
        for form in (" ".join(words.split()), self._plain(words), _SPEAKER.sub("", words)):
            # 44 is not in 4417, nor 1,450 in 1,450.50.
            pattern = rf"(?<![0-9A-Za-z]){re.escape(form)}(?![0-9A-Za-z]|[.,]\d)"
            if form and any(form in text and re.search(pattern, text) for text in texts):
                return form if block.kind == "code" else self._plain(form)
        return ""

    def _in_words(self, row: WholeBlock) -> str:
        """As a reply gives it: each cell under its column's name."""
        pairs = zip_longest(cells_of(self._plain(row.header)), cells_of(self._plain(row.text)), fillvalue="")
        return ", ".join(f"{name}: {cell}" if name else cell for (name, cell), _ in groupby(pairs) if cell)


def _sentences(quotation: str) -> Iterator[str]:
    for line in quotation.splitlines():
        for part in re.split(" […›] ", _BEFORE_THE_WORDS.sub("", line)):
            is_a_row = "|" in part or part.count(": ") > 1
            spans = [(0, len(part))] if is_a_row else sentence_spans(part)
            yield from (part[start:end].strip() for start, end in spans if re.search(r"\w", part[start:end]))


def _bare(text: str) -> str:
    """Without what differs between a passage and its blocks: spacing, items' markers and a table's rule."""
    lines = (_BEFORE_THE_WORDS.sub("", line) for line in text.splitlines() if re.search(r"\w", line))
    return f" {' '.join(' '.join(lines).split())} "


def _mark_row(blocks: Sequence[WholeBlock], cited: Cited) -> Found:
    """A cell may be written otherwise than it was read, a date above all, so most of the words have to do."""
    wanted = _days_and_words(" ".join(cited.cells))
    words = {word for word in wanted if word[1]}

    def held(block: WholeBlock) -> set[tuple[str, str]]:
        return wanted & _days_and_words(f"{block.text} {block.heading}")

    nearest = sorted(blocks, key=lambda block: _distance(block, cited.number))
    best = next((block for block in nearest if held(block) == wanted), None)
    best = best or max(nearest, key=lambda block: len(held(block)), default=None)
    if best is None or len(held(best) & words) < len(words) * 3 / 4:
        return Found(None, "gone")
    # Front matter is often no block, and an Org task is a heading.
    is_its_own = words & _days_and_words(best.text) if words else not _distance(best, cited.number)
    best.quoted, best.marked = bool(words or is_its_own), [one_line(best.text)] if is_its_own else []
    return Found(best)


def _days_and_words(text: str) -> set[tuple[str, str]]:
    return set(_DAY_OR_WORD.findall(composed(text).casefold()))


def _distance(block: WholeBlock, number: int | None) -> int:
    return 0 if number is None else max(block.place.number - number, number - block.last_number, 0)
