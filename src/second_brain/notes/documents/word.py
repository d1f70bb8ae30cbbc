"""Word documents, cited by the page on which a paragraph starts.

A DOCX has no pages of its own. They are counted from the breaks that the writer made and those that Word
recorded when it last laid the text out.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from docx import Document

from second_brain.notes.documents.archive import Archive, open_archive
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.documents.tables import add_table
from second_brain.notes.model import Outline, Place, Row
from second_brain.notes.structure import OutlineBuilder

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, deleted text, pronunciation guides, and the second copy of a text box kept for old versions.
_NOT_TEXT = frozenset({"pPr", "rPr", "del", "moveFrom", "rt", "Fallback"})
_CHARACTERS_NO_PAGE_HOLDS = 12_000


def read_word(data: bytes) -> Outline:
    with open_archive(data, "DOCX") as archive:
        document = Document(BytesIO(data))
        body = _Body(document, _remarks(archive))
        body.add(document.element.body)
        properties = archive.office_properties()
        outline = body.builder.finish(**properties, heading=body.title)
    if len(outline.text) > body.page * _CHARACTERS_NO_PAGE_HOLDS:
        outline.warnings.append("it records no page layout, so cited pages are too low; saving it in Word adds one")
    return with_text(outline)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _setting(element: Any, *path: str) -> str | None:
    """The value of a formatting property. One that is present without a value is switched on."""
    found = element.find("/".join(_W + step for step in path))
    return None if found is None else str(found.get(f"{_W}val", "1"))


def _is_on(element: Any, *path: str) -> bool:
    return _setting(element, *path) in ("1", "true", "on")


def _nearest(element: Any, *names: str) -> Iterator[Any]:
    """Children of these names, seen through content controls and tracked insertions."""
    for child in element:
        if _name(child) in names:
            yield child
        elif _name(child) not in _NOT_TEXT:
            yield from _nearest(child, *names)


def _remarks(archive: Archive) -> dict[tuple[str, str], str]:
    """Footnotes, endnotes and comments, by the name and id of the element that refers to each."""
    main = archive.related("", "officeDocument")[0]
    remarks = {}
    for kind in ("footnote", "endnote", "comment"):
        for member in archive.related(main, f"{kind}s"):
            for remark in archive.xml(member):
                label = " by ".join(filter(None, [kind.capitalize(), remark.get(f"{_W}author")]))
                lines = ("".join(run.text or "" for run in _nearest(line, "t")) for line in _nearest(remark, "p"))
                if text := " ".join(lines).strip():
                    remarks[f"{kind}Reference", remark.get(f"{_W}id", "")] = f"[{label}] {text}"
    return remarks


class _Body:
    def __init__(self, document: Any, remarks: dict[tuple[str, str], str]) -> None:
        self.builder = OutlineBuilder()
        self.title = ""
        self.page = 1
        self._page_is_blank = True
        self._start: int | None = None
        self._styles = {style.get(f"{_W}styleId"): style for style in document.styles.element}
        self._remarks = remarks
        self._asides: list[tuple[str, Place]] = []
        # How a section starts is written at its end.
        self._later_sections = iter(document.element.body.xpath("./w:sectPr | .//w:pPr/w:sectPr")[1:])

    def add(self, container: Any) -> None:
        for element in _nearest(container, "p", "tbl"):
            if _name(element) == "p":
                self._add_paragraph(element)
            else:
                add_table(self.builder, map(self._row, _nearest(element, "tr")))
            for text, place in self._asides:
                self.builder.add(text, place)
            self._asides.clear()

    def _add_paragraph(self, paragraph: Any) -> None:
        formats = [paragraph, *self._style_chain(paragraph)]
        names = [(_setting(style, "name") or "").lower() for style in formats[1:]]
        if any(_is_on(source, "pPr", "pageBreakBefore") for source in formats):
            self._reach_new_page()
        self._start = None
        text = self._text(paragraph).strip()
        place = Place("page", self._start or self.page)
        if text and not (names and re.fullmatch(r"toc \d", names[0])):
            level = _heading_level(formats, names)
            if level == 0:
                self.title = self.title or text
            if level is not None:
                self.builder.path.enter(level, " ".join(text.split()))
            if not level or len(text) > self.builder.path.LONGEST:
                listed = any(_setting(source, "pPr", "numPr") for source in formats)
                indent = _setting(paragraph, "pPr", "numPr", "ilvl") or "0"
                depth = listed * (1 + (int(indent) if indent.isdecimal() else 0))
                self.builder.add(f"- {text}" if listed else text, place, "list" if listed else "prose", depth=depth)
        if _setting(paragraph, "pPr", "sectPr"):
            section = next(self._later_sections, None)
            if section is not None and _setting(section, "type") not in ("continuous", "nextColumn"):
                self._reach_new_page()

    def _style_chain(self, paragraph: Any) -> list[Any]:
        chain: list[Any] = []
        style_id = _setting(paragraph, "pPr", "pStyle")
        while style_id and (style := self._styles.get(style_id)) is not None and style not in chain:
            chain.append(style)
            style_id = _setting(style, "basedOn")
        return chain

    def _row(self, row: Any) -> Row:
        # Word records a break in every cell of the row that it falls in.
        before = after = (self.page, self._page_is_blank)
        self._start = None
        cells = []
        for cell in _nearest(row, "tc"):
            self.page, self._page_is_blank = before
            cells.append(self._text(cell))
            cells += [""] * (min(int(_setting(cell, "tcPr", "gridSpan") or 1), 64) - 1)
            after = (max(after[0], self.page), after[1] and self._page_is_blank)
        self.page, self._page_is_blank = after
        return Row(Place("page", self._start or self.page), cells)

    def _reach_new_page(self) -> None:
        """Word also records the break that the writer made, which must not count twice."""
        self.page += not self._page_is_blank
        self._page_is_blank = True

    def _text(self, element: Any) -> str:
        name = _name(element)
        if name in _NOT_TEXT or (name == "r" and _is_on(element, "rPr", "vanish")):
            return ""
        if name == "t":
            self._start = self._start or self.page
            self._page_is_blank = False
            return element.text or ""
        if name == "lastRenderedPageBreak":
            self._reach_new_page()
        elif name == "br" and element.get(f"{_W}type") == "page":
            self.page, self._page_is_blank = self.page + 1, True
        elif name in ("drawing", "pict"):
            self._page_is_blank = False
        elif remark := self._remarks.pop((name, element.get(f"{_W}id")), None):
            self._asides.append((remark, Place("page", self.page)))
        inside = "".join(map(self._text, element))
        if name == "txbxContent":
            self._asides.append((inside, Place("page", self.page)))
            return ""
        return inside + ("\n" if name == "p" else _CHARACTERS.get(name, ""))


def _heading_level(formats: list[Any], style_names: list[str]) -> int | None:
    """0 for the title. Built-in styles keep their English names in every language."""
    if style_names[:1] == ["title"]:
        return 0
    for source in formats:
        if level := _setting(source, "pPr", "outlineLvl"):
            return int(level) + 1 if int(level) < 9 else None
    return next((int(name[-1]) for name in style_names if re.fullmatch(r"heading [1-9]", name)), None)
