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
from second_brain.notes.documents.runs import Run, list_item, written
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_table
from second_brain.notes.documents.word_numbering import WINGDINGS_BOXES, Numbering
from second_brain.notes.documents.word_numbering import W as _W
from second_brain.notes.inline import subscript, superscript
from second_brain.notes.model import Outline, Place, Row
from second_brain.notes.structure import OutlineBuilder

_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, deleted text, pronunciation guides, and the second copy of a text box kept for old versions.
_NOT_TEXT = frozenset({"pPr", "rPr", "del", "moveFrom", "rt", "Fallback"})
_CHARACTERS_NO_PAGE_HOLDS = 12_000
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?\d{0,3}(?: ?(?:of|/) ?\d*)?\W*", re.IGNORECASE)


def read_word(data: bytes) -> Outline:
    with open_archive(data, "DOCX") as archive:
        document = Document(BytesIO(data))
        main = archive.related("", "officeDocument")[0]
        numbering = Numbering([archive.xml(member) for member in archive.related(main, "numbering")])
        body = _Body(document, _remarks(archive, main), numbering)
        body.add(document.element.body)
        body.add_margins({kind: list(map(archive.xml, archive.related(main, kind))) for kind in ("header", "footer")})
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


def _inherited(formats: list[Any], *path: str) -> str | None:
    return next((value for source in formats if (value := _setting(source, *path)) is not None), None)


def _box(element: Any, name: str) -> str:
    """A check box, whether it is a content control, an old form field or a symbol."""
    if name == "sdt" and (control := element.find(f"{_W}sdtPr/{{*}}checkbox")) is not None:
        states = [value for state in control.findall("{*}checked") for value in state.attrib.values()]
        return "☑" if {"1", "true"}.intersection(states) else "☐"
    if name == "checkBox":
        return "☑" if _is_on(element, "default" if _setting(element, "checked") is None else "checked") else "☐"
    if name == "sym" and element.get(f"{_W}font") == "Wingdings":
        return WINGDINGS_BOXES.get(chr(0xF000 | int(element.get(f"{_W}char", "0")[-2:], 16)), "")
    return ""


def _remarks(archive: Archive, main: str) -> dict[tuple[str, str], str]:
    """Footnotes, endnotes and comments, by the name and id of the element that refers to each."""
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
    def __init__(self, document: Any, remarks: dict[tuple[str, str], str], numbering: Numbering) -> None:
        self.builder = OutlineBuilder()
        self._numbering = numbering
        self._drop_cap = ""
        self._paragraph_styles: list[Any] = []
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

    def add_margins(self, parts: dict[str, list[Any]]) -> None:
        """What the headers and footers say, once each and without the page's number."""
        self.builder.heading(0, "", Place("page", 1))
        for kind, roots in parts.items():
            lines = [self._text(paragraph) for root in roots for paragraph in _nearest(root, "p")]
            lines += [text for text, _ in self._asides]
            self._asides.clear()
            for line in dict.fromkeys(" ".join(line.split()) for line in lines):
                if not _PAGE_NUMBER.fullmatch(line):
                    self.builder.add(f"[{kind.capitalize()}] {line}", Place("page", 1))

    def _add_paragraph(self, paragraph: Any) -> None:
        formats = [paragraph, *self._style_chain(_setting(paragraph, "pPr", "pStyle"))]
        names = [(_setting(style, "name") or "").lower() for style in formats[1:]]
        if any(_is_on(source, "pPr", "pageBreakBefore") for source in formats):
            self._reach_new_page()
        self._start = None
        text, self._drop_cap = self._drop_cap + self._text(paragraph), ""
        frame = paragraph.find(f"{_W}pPr/{_W}framePr")
        if frame is not None and frame.get(f"{_W}dropCap") in ("drop", "margin"):
            self._drop_cap = text.rstrip("\n")
            return
        text = text.strip()
        label, depth = self._label(formats)
        place = Place("page", self._start or self.page)
        if text and not (names and re.fullmatch(r"toc \d", names[0])):
            level = _heading_level(formats, names)
            if level == 0:
                self.title = self.title or text
            if level is not None:
                self.builder.heading(level, " ".join(f"{label or ''} {text}".split()), place)
            if not level or len(text) > self.builder.path.LONGEST:
                item = list_item(text, label)
                self.builder.add(item or text, place, "list" if item else "prose", depth=depth)
        if _setting(paragraph, "pPr", "sectPr"):
            section = next(self._later_sections, None)
            if section is not None and _setting(section, "type") not in ("continuous", "nextColumn"):
                self._reach_new_page()

    def _label(self, formats: list[Any]) -> tuple[str | None, int]:
        """A paragraph's number and its depth in a list. List 0 takes it out of the list that its style gives."""
        if (list_id := _inherited(formats, "pPr", "numPr", "numId") or "0") == "0":
            return None, 0
        indent = _inherited(formats, "pPr", "numPr", "ilvl") or "0"
        level = int(indent) if indent.isdecimal() else 0
        return self._numbering.next_label(list_id, level), level + 1

    def _style_chain(self, style_id: str | None) -> list[Any]:
        chain: list[Any] = []
        while style_id and (style := self._styles.get(style_id)) is not None and style not in chain:
            chain.append(style)
            style_id = _setting(style, "basedOn")
        return chain

    def _row(self, row: Any) -> Row:
        # Word records a break in every cell of the row that it falls in.
        before = after = (self.page, self._page_is_blank)
        self._start = None
        cells = [""] * min(int(_setting(row, "trPr", "gridBefore") or 0), 64)
        for cell in _nearest(row, "tc"):
            self.page, self._page_is_blank = before
            text, more = self._text(cell), min(int(_setting(cell, "tcPr", "gridSpan") or 1), 64) - 1
            if not text.strip() and _setting(cell, "tcPr", "vMerge") not in (None, "restart"):
                cells += [MERGED_UP] * (1 + more)
            else:
                cells += [text, *[MERGED_LEFT] * more]
            after = (max(after[0], self.page), after[1] and self._page_is_blank)
        self.page, self._page_is_blank = after
        return Row(Place("page", self._start or self.page), cells)

    def _reach_new_page(self) -> None:
        """Word also records the break that the writer made, which must not count twice."""
        self.page += not self._page_is_blank
        self._page_is_blank = True

    def _run(self, element: Any) -> Run:
        text = self._text(element)
        if not text or element.tag != f"{_W}r":
            return Run(text)
        formats = [element, *self._style_chain(_setting(element, "rPr", "rStyle")), *self._paragraph_styles]
        is_struck = any(_inherited(formats, "rPr", line) in ("1", "true", "on") for line in ("strike", "dstrike"))
        return Run(text, is_struck, _inherited(formats, "rPr", "vertAlign"))

    def _paragraph_text(self, paragraph: Any) -> str:
        outer, self._paragraph_styles = self._paragraph_styles, self._style_chain(_setting(paragraph, "pPr", "pStyle"))
        text = written(map(self._run, paragraph))
        self._paragraph_styles = outer
        return text + "\n"

    def _text(self, element: Any) -> str:
        name = _name(element)
        if name in _NOT_TEXT or (name == "r" and _is_on(element, "rPr", "vanish")):
            return ""
        if name == "t":
            self._start = self._start or self.page
            self._page_is_blank = False
            return element.text or ""
        if name == "p":
            return self._paragraph_text(element)
        if box := _box(element, name):
            return box
        if name == "lastRenderedPageBreak":
            self._reach_new_page()
        elif name == "br" and element.get(f"{_W}type") == "page":
            self.page, self._page_is_blank = self.page + 1, True
        elif name in ("drawing", "pict"):
            self._page_is_blank = False
        elif remark := self._remarks.pop((name, element.get(f"{_W}id")), None):
            self._asides.append((remark, Place("page", self.page)))
        inside = written(map(self._run, element))
        if name == "txbxContent":
            self._asides.append((inside, Place("page", self.page)))
            return ""
        if name == "f":
            # An equation's fraction may follow a whole number.
            return f" {inside}"
        if name in ("sup", "sub"):
            return superscript(inside) if name == "sup" else subscript(inside)
        if name in ("num", "den"):
            return "/" * (name == "den") + (inside if inside.isalnum() else f"({inside})")
        return inside + _CHARACTERS.get(name, "")


def _heading_level(formats: list[Any], style_names: list[str]) -> int | None:
    """0 for the title. Built-in styles keep their English names in every language."""
    if style_names[:1] == ["title"]:
        return 0
    for source in formats:
        if level := _setting(source, "pPr", "outlineLvl"):
            return int(level) + 1 if int(level) < 9 else None
    return next((int(name[-1]) for name in style_names if re.fullmatch(r"heading [1-9]", name)), None)
