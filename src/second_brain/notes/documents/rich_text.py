"""RTF, cited by the page breaks that were typed.

striprtf gives bare text, so whatever else matters is first written into the text as characters of private use.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from second_brain.notes.decoding import decode
from second_brain.notes.documents.looks import Look, as_seen
from second_brain.notes.documents.refusals import refusing_damage, with_text
from second_brain.notes.documents.runs import list_item
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_table
from second_brain.notes.model import Outline, Place, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

_CELL, _PAGE, _LABEL, _HEADING, _BREAK = map(chr, range(0xF0000, 0xF0005))
_LOOKS = [Look(*(bool(bits >> at & 1) for at in range(4))) for bits in range(16)]
_MARK_OF = {look: chr(0xF0010 + at) for at, look in enumerate(_LOOKS)}
_LOOK_OF = {mark: look for look, mark in _MARK_OF.items()}
_TOKEN = re.compile(r"(\\\*\s*(?=\\footnote))?\\([a-z]+)(-?\d+)? ?|\\.|[{}]", re.DOTALL)
_SWITCHES = dict.fromkeys(("strike", "striked", "deleted"), "struck")
_SWITCHES |= {"super": "raised", "sub": "lowered", "v": "hidden"}
_MERGES = {"clmrg": MERGED_LEFT, "clvmrg": MERGED_UP}
_WRITTEN_AS = {"line": _BREAK, "listtext": _LABEL, "pntext": _LABEL, "page": rf"\par {_PAGE}"}


def read_rich_text(data: bytes) -> Outline:
    source = decode(data).lstrip()
    if not source.startswith("{\\rtf"):
        raise UnreadableFileError("damaged, or not really RTF")
    with refusing_damage("damaged RTF; open it and save it again"):
        text = rtf_to_text(_marked(source), errors="replace")  # type: ignore[no-untyped-call]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    builder = OutlineBuilder()
    for is_table, paragraphs in groupby(_paragraphs(text), lambda row: len(row.cells) > 1):
        if is_table:
            add_table(builder, paragraphs)
            continue
        for place, (line,) in paragraphs:
            if heading := re.search(rf"{_HEADING}(\d)", line):
                builder.path.enter(int(heading[1]) + 1, " ".join(line.replace(heading[0], "").split()))
            elif item := re.match(rf"\s*(?:{_LABEL}\s*(\S*)\s|(?=[☐☑☒]))(.*)", line, re.DOTALL):
                label = re.sub(r"^[^\d☐☑☒]$", "", re.sub(r"^\d+$", r"\g<0>.", item[1] or ""))
                builder.add(list_item(item[2].strip(), label) or "", place, "list")
            else:
                builder.add(line.replace(_LABEL, ""), place)
    return with_text(builder.finish())


def _marked(source: str) -> str:
    looks, merged, column, in_cell = [Look()], [""], 0, False

    def mark(token: re.Match[str]) -> str:
        nonlocal column, in_cell
        before, word = looks[-1], token[2]
        # A row's cells are described before their text.
        if word == "trowd":
            merged[:] = [""]
        elif word in _MERGES:
            merged[-1] = _MERGES[word]
        elif word == "cellx":
            merged.append("")
        elif word in ("intbl", "pard"):
            in_cell = word == "intbl"
        elif in_cell and (word == "par" or token[0] == "\\\n"):
            return _BREAK
        elif word == "row":
            column, in_cell = 0, False
        elif word == "cell":
            column += 1
            return "".join(merged[column - 1 : column]) + _CELL
        if token[0] == "{":
            looks.append(before)
        elif token[0] == "}" and len(looks) > 1:
            looks.pop()
        elif word in _SWITCHES:
            looks[-1] = before._replace(**{_SWITCHES[word]: token[3] != "0"})
        elif word == "nosupersub":
            looks[-1] = before._replace(raised=False, lowered=False)
        elif word in ("plain", "footnote"):
            looks[-1] = Look()
        elif word == "outlinelevel" and token[3] in tuple("012345678"):
            return _HEADING + token[3]
        shown = " [Footnote] " if word == "footnote" else _WRITTEN_AS.get(word, token[0])
        return shown + (_MARK_OF[looks[-1]] if looks[-1] != before else "")

    return _TOKEN.sub(mark, source)


def _paragraphs(text: str) -> Iterator[Row]:
    """Each is one cell, unless it is a table's row."""
    look, page = Look(), 1
    for line in text.split("\n"):
        page += line.count(_PAGE)
        cells = []
        for cell in line.replace(_PAGE, "").split(_CELL):
            runs = []
            for piece in re.split(f"([{''.join(_LOOK_OF)}]|{_HEADING}\\d|{_LABEL})", cell):
                if piece in _LOOK_OF:
                    look = _LOOK_OF[piece]
                else:
                    runs.append(
                        (piece.replace(_BREAK, "\n"), Look() if piece[:1] in (_HEADING, _LABEL, "\0") else look)
                    )
            cells.append(as_seen(runs))
        if len(cells) > 1:
            cells = [re.sub(rf"{_HEADING}\d|{_LABEL}", "", cell) for cell in cells]
        yield Row(Place("page", page), cells)
