"""PowerPoint decks: each slide under its title, with its tables, charts, speaker notes and comments."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import Element

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from second_brain.notes.documents.archive import Archive, open_archive
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.documents.runs import Run, list_item, numeral, written
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_table
from second_brain.notes.model import Outline, Place, Row
from second_brain.notes.structure import OutlineBuilder

_ON_EVERY_SLIDE = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE)


def read_slides(data: bytes) -> Outline:
    builder = OutlineBuilder()
    with open_archive(data, "PPTX") as archive:
        deck = Presentation(BytesIO(data))
        # Asking for the slides renames their parts, so the names in the archive are taken first.
        members = {part: part.partname.lstrip("/") for part in deck.part.package.iter_parts()}
        for number, slide in enumerate(deck.slides, 1):
            place = Place("slide", number)
            _add_slide(builder, slide, place)
            _add_attached_parts(builder, archive, members[slide.part], place)
        return with_text(builder.finish(**archive.office_properties()))


def _add_slide(builder: OutlineBuilder, slide: Any, place: Place) -> None:
    title = slide.shapes.title
    heading = " ".join(_text(title.text_frame).split()) if title is not None and title.has_text_frame else ""
    builder.path.enter(1, heading)
    # A title is often the whole of what a slide says.
    builder.add(heading, place)
    for shape in _in_reading_order(slide.shapes):
        if shape == title or (shape.is_placeholder and shape.placeholder_format.type in _ON_EVERY_SLIDE):
            continue
        if shape.has_text_frame:
            _add_paragraphs(builder, shape.text_frame, place)
        elif getattr(shape, "has_table", False):
            add_table(builder, (Row(place, list(map(_cell, row.cells))) for row in shape.table.rows))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None and notes.text.strip():
        builder.add("[Speaker notes] " + _text(notes), place)


def _add_paragraphs(builder: OutlineBuilder, frame: Any, place: Place) -> None:
    counts: dict[int, tuple[object, int]] = {}
    for paragraph in frame.paragraphs:
        if not (text := _paragraph_text(paragraph).strip()):
            continue
        level, label = paragraph.level, None
        last_rule, count = counts.get(level, (None, 0))
        counts = {at: counted for at, counted in counts.items() if at < level}
        if (numbered := paragraph._p.find("{*}pPr/{*}buAutoNum")) is not None:
            style, start = rule = numbered.get("type", ""), int(numbered.get("startAt", 1))
            counts[level] = rule, count + 1 if rule == last_rule else start
            label = numeral(counts[level][1], style) + (")" if "Paren" in style else ".")
        item = list_item(text, label)
        builder.add(item or text, place, "list" if item else "prose", depth=level + 1 if item else 0)


def _cell(cell: Any) -> str:
    if cell.is_spanned:
        return MERGED_UP if cell._tc.vMerge else MERGED_LEFT
    return _text(cell.text_frame)


def _text(frame: Any) -> str:
    return "\n".join(map(_paragraph_text, frame.paragraphs))


def _paragraph_text(paragraph: Any) -> str:
    return written(map(_run, paragraph._p.content_children)).replace("\v", "\n")


def _run(element: Any) -> Run:
    looks = {} if (found := element.find("{*}rPr")) is None else found.attrib
    rise = float(looks.get("baseline", "0").rstrip("%"))
    shift = "superscript" if rise > 0 else "subscript" if rise < 0 else None
    return Run(element.text, looks.get("strike", "noStrike") != "noStrike", shift)


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _in_reading_order(shape.shapes)
        else:
            yield shape


def _add_attached_parts(builder: OutlineBuilder, archive: Archive, slide: str, place: Place) -> None:
    for _, kind, member in archive.relations(slide):
        if kind == "chart":
            chart = archive.xml(member)
            builder.add(_drawn_text(chart), place)
            add_table(builder, (Row(place, cells) for cells in _chart_rows(chart)))
        elif kind == "diagramData":
            builder.add(_drawn_text(archive.xml(member)), place)
        elif kind == "comments":
            for comment in archive.xml(member):
                if text := comment.findtext("{*}text") or _drawn_text(comment):
                    builder.add(f"[Comment] {text}", place)


def _drawn_text(part: Element) -> str:
    lines = ("".join(run.text or "" for run in line.iterfind(".//{*}t")) for line in part.iterfind(".//{*}p"))
    return "\n".join(filter(None, lines))


def _chart_rows(chart: Element) -> list[list[str]]:
    """A column for each series and a row for each category, from the values saved with the chart."""
    series = chart.findall(".//{*}ser")
    values = [_points(one, "val") or _points(one, "yVal") for one in series]
    labels = (_points(series[0], "cat") or _points(series[0], "xVal")) if series else {}
    header = ["Category", *(one.findtext("{*}tx//{*}v", "") for one in series)]
    points = sorted({at for column in values for at in column})
    rows = [[labels.get(at, ""), *(column.get(at, "") for column in values)] for at in points]
    return [header, *rows] if rows else []


def _points(series: Element, axis: str) -> dict[int, str]:
    return {int(point.attrib["idx"]): point.findtext("{*}v", "") for point in series.iterfind(f"{{*}}{axis}//{{*}}pt")}
