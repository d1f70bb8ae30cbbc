"""Packs an outline's blocks into passages: verbatim slices that never cross a heading."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse, pairwise

from second_brain.language.markup import LINK, WIKILINK, unbroken_spans
from second_brain.language.sentences import sentence_spans, turn_starts
from second_brain.language.terms import count_words
from second_brain.notes.model import HEADING_SEPARATOR, Block, Outline, Passage, Piece, Place
from second_brain.notes.structure import line_offsets

# Small blocks are joined up to the first size, and a block beyond the second is cut into pieces of the third.
JOINED_WORDS = 105
LONGEST_WORDS = 120
PIECE_WORDS = 100
REPEATED_WORDS = 50
_CHARACTERS_PER_WORD = 12
_ENCODED_DATA = re.compile(
    r"data:[\w/+.-]{1,60};base64,[\w+/=]+(?:\n[\w+/=]{40,})*|(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{400,}"
)


def cut_passages(outline: Outline, speakers: set[str]) -> list[Passage]:
    text = outline.text
    line_starts = line_offsets(text)
    turns = turn_starts(text, speakers)
    passages, previous_end = [], 0
    beginnings, headers = {block.start for block in outline.blocks}, _headers(outline.blocks)
    for parts in _joined(text, [part for whole in outline.blocks for part in _cut(text, whole)]):
        block = replace(parts[0], end=parts[-1].end)
        raw = text[block.start : block.end]
        start = block.end - len(raw.lstrip())
        context = block.context
        # A passage that starts in the middle of a turn has to remember who is speaking.
        if (turn := bisect_right(turns, start, key=lambda t: t[0])) and turns[turn - 1][1] <= start:
            context = f"{turns[turn - 1][2]}:"
        passages.append(
            Passage(
                text=raw.strip(),
                place=block.place or Place("line", bisect_right(line_starts, start)),
                heading=HEADING_SEPARATOR.join(block.headings),
                kind="links" if _is_only_links(raw) else block.kind,
                context=context,
                repeated=max(previous_end - start, 0),
                layout=tuple(
                    Piece(
                        max(part.start - start, 0),
                        part.end - start,
                        "header" if part.start in headers else part.kind,
                        part.depth,
                        part.start not in beginnings,
                        text[part.start : start].rpartition("\n")[2],
                        part.number,
                    )
                    for part in parts
                ),
            )
        )
        previous_end = block.end
    return [passage for passage in passages if re.search(r"[^\s!-/:-@\[-`{-~]", passage.text)]


def _headers(blocks: list[Block]) -> set[int]:
    """Where the rows start that name the columns of those after them."""
    pairs = pairwise(blocks)
    return {
        row.start for row, below in pairs if row.kind == below.kind == "table" and below.context and not row.context
    }


def _size(text: str) -> int:
    return max(count_words(text), len(text) // _CHARACTERS_PER_WORD)


def _cut(text: str, block: Block) -> Iterator[Block]:
    start = block.start
    for data in _ENCODED_DATA.finditer(text, block.start, block.end):
        yield from _cut_evenly(text, replace(block, start=start, end=data.start()))
        start = data.end()
    yield from _cut_evenly(text, replace(block, start=start) if start > block.start else block)


def _cut_evenly(text: str, block: Block) -> Iterator[Block]:
    body = text[block.start : block.end]
    total = _size(body)
    if total <= LONGEST_WORDS:
        yield block
        return
    share = total / math.ceil(total / PIECE_WORDS)
    start = last_sentence = previous = size = 0
    unbroken = {at for span in unbroken_spans(body) for at in span}
    for end in filterfalse(unbroken.__contains__, _cut_points(body, by_line=block.kind == "code")):
        step = _size(body[previous:end])
        if size and size + step / 2 > share:
            yield replace(block, start=block.start + start, end=block.start + previous)
            # Prose starts again a sentence early, since the next one often leans on it.
            repeat = block.kind == "prose" and size > _size(body[last_sentence:previous]) <= REPEATED_WORDS
            start, size = last_sentence if repeat else previous, 0
        last_sentence, previous, size = previous, end, size + step
    yield replace(block, start=block.start + start)


def _cut_points(body: str, by_line: bool) -> Iterator[int]:
    """Ends of sentences; within an overlong one, of lines, then of words, then of any 100 characters."""
    previous = 0
    for end in [len(body)] if by_line else [end for _, end in sentence_spans(body)]:
        for line in re.compile(r".+\n*").finditer(body, previous, end):
            if _size(line[0]) > LONGEST_WORDS:
                stretches = re.compile(r".{1,100}(?:\s|$)|.{100}").finditer(body, line.start(), line.end())
                yield from (stretch.end() for stretch in stretches)
            elif line.end() == end or by_line or end - previous > LONGEST_WORDS * 5:
                yield line.end()
        previous = end


def _joined(text: str, blocks: list[Block]) -> Iterator[list[Block]]:
    current: list[Block] = []
    size = 0
    for block in blocks:
        step = _size(text[block.start : block.end])
        if current and _adjoin(text, replace(current[0], end=current[-1].end), block):
            # Code, or a list after a colon, belongs with the words that introduce it.
            introduced = block.kind == "code" or text[current[-1].start : current[-1].end].rstrip().endswith(":")
            if size + step <= (LONGEST_WORDS if introduced or min(size, step) < 10 else JOINED_WORDS):
                current.append(block)
                size += step
                continue
        if current:
            yield current
        current, size = [block], step
    if current:
        yield current


def _adjoin(text: str, first: Block, second: Block) -> bool:
    """Whether two blocks share a section, page and slide, with nothing left out between them."""
    if first.headings != second.headings or first.end > second.start or first.kind == "properties":
        return False
    if re.search(r"\w", text[first.end : second.start]):
        return False
    return first.place is None or first.place.unit in ("line", "row") or first.place == second.place


def _is_only_links(text: str) -> bool:
    if "]" not in text:
        return False
    rest, links = LINK.subn("", WIKILINK.sub("[]()", text))
    return len(re.findall(r"[^\W\d]+", rest)) <= links
