"""Plain text to blocks. A short line that is only a date heads what follows, as in a diary."""

from second_brain.language.dates import find_date
from second_brain.notes.decoding import decode
from second_brain.notes.front_matter import read_front_matter
from second_brain.notes.model import Outline
from second_brain.notes.structure import item_blocks, paragraph_blocks

_WEEKDAY_AND_MARKS = 14


def read_plain(data: bytes) -> Outline:
    text = decode(data)
    outline = Outline(text, properties=read_front_matter(text).properties)
    headings: tuple[str, ...] = ()
    for block in paragraph_blocks(text, 0, len(text)):
        first_line = text[block.start : min(block.end, block.start + 80)].partition("\n")[0].strip()
        if (found := find_date(first_line)) and len(first_line) <= len(found.spelling) + _WEEKDAY_AND_MARKS:
            headings = (first_line,)
        outline.blocks += item_blocks(text, block.start, block.end, headings)
    return outline
