"""OpenDocument text, sheets and slides, cited by page, row and slide."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from second_brain.notes.documents.archive import Archive, open_archive
from second_brain.notes.documents.looks import Look, as_seen
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.documents.runs import list_item, numeral
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_sheet, add_table
from second_brain.notes.model import Outline, Place, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

_MOST_COLUMNS = 1024
_PLAIN = Look()
_LEFT_OUT = frozenset("tracked-changes table-of-content forms sequence-decls binary-data desc title".split())
_ASIDES = {"note": "[Footnote] ", "annotation": "[Comment] ", "notes": "[Speaker notes] "}
_ON_EVERY_SLIDE = ("footer", "header", "page-number", "date-time")
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def read_open_document(data: bytes) -> Outline:
    with open_archive(data, "OpenDocument") as archive:
        manifest = _part(archive, "META-INF/manifest.xml")
        if manifest.find(".//{*}encryption-data") is not None:
            raise UnreadableFileError("locked with a password; save a copy without one")
        content, meta = archive.xml("content.xml"), _part(archive, "meta.xml")
        writer = _Writer(_part(archive, "styles.xml"), content)
        writer.add_body(content.findall("{*}body/*")[0])
        tags = [keyword.text or "" for keyword in meta.iterfind(".//{*}keyword")]
        return with_text(writer.builder.finish(title=meta.findtext(".//{*}title"), tags=tags))


def _part(archive: Archive, member: str) -> Element:
    return archive.xml(member) if member in archive.members else Element("absent")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _get(element: Element, attribute: str, default: str = "") -> str:
    return next((value for key, value in element.items() if key.endswith("}" + attribute)), default)


def _rows_in(table: Element) -> Iterator[Element]:
    for child in table:
        if _name(child) == "table-row":
            yield child
        elif "row" in _name(child):
            yield from _rows_in(child)


class _Writer:
    def __init__(self, *parts: Element) -> None:
        self.builder = OutlineBuilder()
        self._place = Place("page", 1)
        self._styles = {_get(style, "name"): style for part in parts for style in part.iterfind(".//{*}style")}
        self._lists = {_get(style, "name"): style for part in parts for style in part.iterfind(".//{*}list-style")}
        self._looks: dict[tuple[str, Look], Look] = {}
        self._numbers: dict[tuple[str, int], int] = {}
        self._asides: list[Element] = []
        self._has_begun = False

    def add_body(self, body: Element) -> None:
        if _name(body) == "spreadsheet":
            for sheet in body.iterfind("{*}table"):
                self.builder.path.enter(1, _get(sheet, "name"))
                add_sheet(self.builder, self._rows(sheet, is_sheet=True))
        elif _name(body) == "text":
            self._add(body)
        else:
            for number, slide in enumerate(body.iterfind("{*}page"), 1):
                self._place = Place("slide", number)
                titles = [self._text(frame) for frame in slide if _get(frame, "class") == "title"]
                self.builder.path.enter(1, " ".join(" ".join(titles).split()))
                self._add(slide)

    def _add(self, element: Element, list_style: str = "", depth: int = 0) -> None:
        name = _name(element)
        if name in _LEFT_OUT or _get(element, "class") in _ON_EVERY_SLIDE or _get(element, "display") == "none":
            return
        if name in ("p", "h"):
            self._add_paragraph(element)
        elif name == "list":
            self._add_list(element, _get(element, "style-name", list_style), depth + 1)
        elif name == "table":
            add_table(self.builder, self._rows(element, is_sheet=False))
        elif name in _ASIDES:
            if text := self._text(element):
                self.builder.add(_ASIDES[name] + text, self._place)
        elif name == "soft-page-break":
            self._turn_page()
        else:
            for child in element:
                self._add(child, list_style, depth)
        while self._asides:
            asides, self._asides = self._asides, []
            for aside in asides:
                self._add(aside)

    def _add_paragraph(self, paragraph: Element, label: str | None = None, depth: int = 0) -> None:
        style = self._styles.get(_get(paragraph, "style-name"), ())
        if self._has_begun and any(_get(part, "break-before") == "page" for part in style):
            self._turn_page()
        if paragraph.find("{*}soft-page-break") is not None and not paragraph.text:
            self._turn_page()
        place, text, self._has_begun = self._place, self._text(paragraph), True
        if paragraph.text and paragraph.find("{*}soft-page-break") is not None:
            self._turn_page()
        if _name(paragraph) == "h":
            self.builder.path.enter(int(_get(paragraph, "outline-level", "1")), text)
        elif text and (item := list_item(text, label)):
            self.builder.add(item, place, "list", depth=depth)
        else:
            self.builder.add(text, place)

    def _turn_page(self) -> None:
        if self._place.unit == "page":
            self._place = Place("page", self._place.number + 1)

    def _add_list(self, items: Element, style: str, depth: int) -> None:
        level = next((one for one in self._lists.get(style, ()) if _get(one, "level") == str(depth)), Element("none"))
        number = int(_get(level, "start-value", "1")) - 1
        if _get(items, "continue-numbering") == "true" or _get(items, "continue-list"):
            number = self._numbers.get((style, depth), number)
        for item in items:
            for at, child in enumerate(child for child in item if _name(child) != "soft-page-break"):
                if at or _name(child) != "p" or _name(item) != "list-item":
                    self._add(child, style, depth)
                    continue
                self._numbers[style, depth] = number = int(_get(item, "start-value", str(number + 1)))
                label = re.sub("[^☐☑☒]", "", _get(level, "bullet-char"))
                if numerals := _get(level, "num-format"):
                    label = numeral(number, _NUMERALS.get(numerals, "")) + (_get(level, "num-suffix") or ".")
                self._add_paragraph(child, label, depth)

    def _rows(self, table: Element, *, is_sheet: bool) -> Iterator[Row]:
        numbers, spanning = 1, dict[int, int]()
        for row in _rows_in(table):
            cells: list[str] = []
            for cell in row:
                merged = MERGED_UP if numbers <= spanning.get(len(cells), 0) else MERGED_LEFT
                text = merged if _name(cell).startswith("covered") else self._cell(cell)
                if (span := int(_get(cell, "number-rows-spanned", "1"))) > 1:
                    spanning[len(cells)] = numbers + span - 1
                cells += [text] * min(int(_get(cell, "number-columns-repeated", "1")), _MOST_COLUMNS - len(cells))
            while cells and not cells[-1]:
                cells.pop()
            place, times = Place("row", numbers) if is_sheet else self._place, _get(row, "number-rows-repeated", "1")
            if is_sheet:
                for aside in self._asides:
                    self.builder.add(_ASIDES.get(_name(aside), "") + self._text(aside), place)
                self._asides.clear()
            # A sheet ends with one empty row, repeated a million times.
            for number in range(numbers, numbers + int(times)) if cells else ():
                yield Row(Place("row", number) if is_sheet else place, cells)
            numbers += int(times)

    def _cell(self, cell: Element) -> str:
        self._asides += cell.findall("{*}annotation")
        look = self._look(cell, _PLAIN)
        # What is shown, such as 01/02/24, depends on the locale.
        if day := _get(cell, "date-value"):
            return as_seen([(day.removesuffix("T00:00:00").replace("T", " "), look)])
        shown = " ".join(self._text(part, look) for part in cell if _name(part) != "annotation")
        return shown or _get(cell, "value")

    def _text(self, element: Element, look: Look = _PLAIN) -> str:
        if _name(element) in ("p", "h"):
            return as_seen(self._runs(element, look)).strip()
        return "\n".join(filter(None, (self._text(child, look) for child in element)))

    def _runs(self, element: Element, look: Look) -> Iterator[tuple[str, Look]]:
        look = self._look(element, look)
        yield re.sub(r"[ \t\n]+", " ", element.text or ""), look
        for child in element:
            if (name := _name(child)) in _SPACES:
                yield _SPACES[name], look
            elif name in _ASIDES or name in ("frame", "custom-shape", "g"):
                self._asides.append(child)
            else:
                yield from self._runs(child, look)
            yield re.sub(r"[ \t\n]+", " ", child.tail or ""), look

    def _look(self, element: Element, around: Look) -> Look:
        key = _get(element, "style-name"), around
        if key not in self._looks:
            chain, name = list[Element](), key[0]
            while (style := self._styles.get(name)) is not None and style not in chain:
                chain.insert(0, style)
                name = _get(style, "parent-style-name")
            for text in (found for style in chain for found in style.iterfind("{*}text-properties")):
                if line := _get(text, "text-line-through-style"):
                    around = around._replace(struck=line != "none")
                if position := _get(text, "text-position"):
                    is_lowered = position.startswith(("sub", "-"))
                    around = around._replace(raised=not is_lowered and position[0] != "0", lowered=is_lowered)
                if display := _get(text, "display"):
                    around = around._replace(hidden=display == "none")
            self._looks[key] = around
        return self._looks[key]
