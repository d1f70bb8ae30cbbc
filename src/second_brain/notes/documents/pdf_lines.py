"""A PDF page's lines, with what is struck out or raised in them."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from second_brain.notes.documents.runs import Run, written

_THICKEST_STROKE = 3


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Part(NamedTuple):
    """What a line has between two wide gaps."""

    left: float
    right: float
    text: str


class Line(NamedTuple):
    """Heights are in points, upwards from the foot of the page."""

    text: str
    top: float
    bottom: float
    size: float
    parts: tuple[Part, ...] = ()
    stands_alone: bool = False


def annotations(page: pdfium.PdfPage, subtype: int) -> Iterator[Any]:
    for at in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, at)
        try:
            is_hidden = pdfium_c.FPDFAnnot_GetFlags(annotation) & pdfium_c.FPDF_ANNOT_FLAG_HIDDEN
            if pdfium_c.FPDFAnnot_GetSubtype(annotation) == subtype and not is_hidden:
                yield annotation
        finally:
            pdfium_c.FPDFPage_CloseAnnot(annotation)


def read_lines(page: pdfium.PdfPage, text_page: pdfium.PdfTextPage, foot: float) -> Iterator[Line]:
    start, strokes = 0, list(_strokes(page))
    for raw in text_page.get_text_range(errors="replace").split("\r\n"):
        if _clean(raw):
            yield _line(text_page, raw, start, strokes, foot)
        start += _length(raw) + 2


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _clean(raw: str) -> str:
    spelled = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), raw)
    return " ".join(re.sub("[\0-\x08\x0e-\x1f\xad]", "", spelled).split())


def _strokes(page: pdfium.PdfPage) -> Iterator[Box]:
    """Thin level lines, drawn or added by a reviewer. Those through the middle of letters strike them out."""
    for path in page.get_objects([pdfium_c.FPDF_PAGEOBJ_PATH], max_depth=1):
        box = Box(*path.get_bounds())
        if box.top - box.bottom < _THICKEST_STROKE < box.right - box.left:
            yield box
    quad = pdfium_c.FS_QUADPOINTSF()
    for annotation in annotations(page, pdfium_c.FPDF_ANNOT_STRIKEOUT):
        for at in range(pdfium_c.FPDFAnnot_CountAttachmentPoints(annotation)):
            pdfium_c.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
            yield Box(min(quad.x1, quad.x3), min(quad.y1, quad.y3), max(quad.x2, quad.x4), max(quad.y1, quad.y3))


def _character(text_page: pdfium.PdfTextPage, index: int) -> int | None:
    character = pdfium_c.FPDFText_GetCharIndexFromTextIndex(text_page, index)
    return character if 0 <= character < text_page.count_chars() else None


def _baseline(text_page: pdfium.PdfTextPage, character: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium_c.FPDFText_GetCharOrigin(text_page, character, x, y)
    return y.value


def _line(text_page: pdfium.PdfTextPage, raw: str, start: int, strokes: list[Box], foot: float) -> Line:
    first = _character(text_page, start + len(raw) - len(raw.lstrip()))
    last = _character(text_page, start + _length(raw.rstrip()) - 1)
    if first is None or last is None:
        return Line(_clean(raw), 0, 0, 0)
    opening, closing = (Box(*text_page.get_charbox(character, loose=True)) for character in (first, last))
    size = opening.top - opening.bottom
    boxes = [Box(*text_page.get_rect(at)) for at in range(text_page.count_rects(first, last - first + 1))] or [opening]
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    # A rule that runs on beyond the words belongs to a table or a chart.
    near = [
        stroke
        for stroke in strokes
        if closing.bottom + size / 4 < (stroke.top + stroke.bottom) / 2 < opening.top - size / 4
        and left - size < stroke.left < stroke.right < right + size
    ]
    # Asking for each character is slow, so it is done only where the line's shape gives cause.
    if near or any(b.left - a.right > size or size / 4 < b.bottom - a.bottom < size for a, b in pairwise(boxes)):
        parts = tuple(_parts(text_page, raw, start, near, size))
    else:
        parts = (Part(left, right, _clean(raw)),)
    return Line(" ".join(part.text for part in parts), opening.top - foot, closing.bottom - foot, size, parts)


def _parts(text_page: pdfium.PdfTextPage, raw: str, index: int, strokes: list[Box], size: float) -> Iterator[Part]:
    runs: list[Run] = []
    left = right = baseline = height = 0.0
    for letter in raw:
        character, index = _character(text_page, index), index + _length(letter)
        if character is None or letter.isspace():
            runs.append(Run(letter, bool(runs) and runs[-1].is_struck))
            continue
        box, own = Box(*text_page.get_charbox(character, loose=True)), _baseline(text_page, character)
        if height and box.left - right > size:
            yield Part(left, right, _clean(written(runs)))
            runs, height = [], 0
        if not height:
            left = right = box.left
        is_raised = box.top - box.bottom < 0.9 * height and height / 6 < own - baseline < height * 0.7
        if not is_raised:
            baseline, height = own, box.top - box.bottom
        right = max(right, box.right)
        is_struck = any(
            stroke.left < (box.left + box.right) / 2 < stroke.right
            and 0.12 * height < (stroke.top + stroke.bottom) / 2 - baseline < 0.5 * height
            for stroke in strokes
        )
        runs.append(Run(letter, is_struck, "superscript" if is_raised else None))
    yield Part(left, right, _clean(written(runs)))
