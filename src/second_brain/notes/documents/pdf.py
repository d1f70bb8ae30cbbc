"""A PDF's text to blocks, page by page, under the headings of its outline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from second_brain.language.terms import UNSPACED, fold
from second_brain.notes.documents.pdf_columns import in_reading_order
from second_brain.notes.documents.pdf_forms import with_form_values
from second_brain.notes.documents.pdf_lines import Line, read_lines
from second_brain.notes.documents.runs import list_item
from second_brain.notes.model import Outline, Place, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

MOST_PAGES = 2000
_MOST_BOOKMARKS = 10_000
# A scanner's stamp or a page number does not make a picture of a page readable.
_FEWEST_LETTERS = 30
_MARGIN = 0.2
_PAGE_NUMBER = re.compile(r"(?:[Pp]age )?[-– ]*(?:\d{1,3}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))(?: ?(?:of|/) ?\d+)?[-– ]*")
# PDFium joins a word that was broken over two lines, and puts this character for the hyphen.
_BROKEN_WORD = re.compile(r"\b(\w*+)\ufffe(?=(\w*))|\ufffe")
_MADE_UP_TITLE = re.compile(r"^(?:untitled|microsoft \w+ - |powerpoint presentation|document\d*$)|\.[a-z]{3,4}$", re.I)


class _Page(NamedTuple):
    lines: list[Line]
    height: float
    scanned: bool


class _Bookmark(NamedTuple):
    level: int
    title: str
    top: float | None


def read_pdf(data: bytes) -> Outline:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MOST_PAGES:
                raise UnreadableFileError(f"too long: {len(document):,} pages, and the limit is {MOST_PAGES:,}")
            if document.get_formtype() != pdfium_c.FORMTYPE_NONE:
                document.init_forms()
            pages = [_read_page(document, at) for at in range(len(document))]
            bookmarks, title = _bookmarks(document), _title(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
            raise UnreadableFileError("locked with a password; save a copy without one") from error
        raise UnreadableFileError("damaged, or not a PDF") from error
    bodies = _without_running_lines(pages)
    scanned = [str(at) for at, page in enumerate(pages, 1) if page.scanned]
    if not any(bodies) or len(scanned) == len(pages):
        raise UnreadableFileError("only pictures, no text; run it through OCR first" if scanned else "it holds no text")
    outline = _lay_out(bodies, bookmarks).finish(title=title)
    if scanned:
        shown = ", ".join(scanned[:10]) + (", …" if len(scanned) > 10 else "")
        outline.warnings.append(f"only pictures on {len(scanned)} of {len(pages)} pages ({shown}); OCR would add them")
    return outline


def _title(document: pdfium.PdfDocument) -> str:
    try:
        title = str(document.get_metadata_value("Title")).strip()
    except UnicodeError:
        return ""
    return "" if _MADE_UP_TITLE.search(title) else title


def _read_page(document: pdfium.PdfDocument, at: int) -> _Page:
    with closing(document[at]) as page, closing(page.get_textpage()) as text_page:
        _, foot, _, head = page.get_bbox()
        lines = with_form_values(in_reading_order(list(read_lines(page, text_page, foot))), page, foot)
        few_letters = sum(len(line.text) for line in lines) < _FEWEST_LETTERS
        scanned = few_letters and any(True for _ in page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]))
        return _Page(lines, head - foot, scanned)


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[_Bookmark]]:
    by_page: dict[int, list[_Bookmark]] = defaultdict(list)
    for entry in islice(document.get_toc(), _MOST_BOOKMARKS):
        try:
            title = " ".join(entry.get_title().split())
        except UnicodeError:
            continue
        if title and (target := entry.get_dest()) and (at := target.get_index()) is not None:
            mode, view = target.get_view()
            top = view[1] if mode == pdfium_c.PDFDEST_VIEW_XYZ and len(view) > 1 else None
            by_page[at].append(_Bookmark(entry.level, title, top or None))
    return by_page


def _without_running_lines(pages: list[_Page]) -> list[list[Line]]:
    """Drop page numbers, and what stands at the same height in the margin of several pages."""
    margins = [
        {line: _running_forms(line, at) for line in _margin_lines(page) if not line.stands_alone}
        for at, page in enumerate(pages)
    ]
    seen = Counter(form for margin in margins for form in set().union(*margin.values()))
    enough = 2 if len(pages) <= 4 else 3
    bodies = []
    for page, margin in zip(pages, margins, strict=True):
        numbers = {line for line in margin if _PAGE_NUMBER.fullmatch(line.text)}
        running = {line for line, forms in margin.items() if any(seen[form] >= enough for form in forms)}
        rest = [line for line in page.lines if line not in numbers]
        bodies.append([line for line in rest if line not in running] or rest)
    return bodies


def _margin_lines(page: _Page) -> Iterator[Line]:
    """Up to three lines at the head and at the foot that stand apart from the body, in type no larger than its."""
    if not page.lines:
        return
    usual = median(line.size for line in page.lines)
    downwards = sorted(page.lines, key=lambda line: -line.top)
    for lines in (downwards, downwards[::-1]):
        for count, line in enumerate(lines[:3], 1):
            if _MARGIN * page.height < line.top < (1 - _MARGIN) * page.height or line.size > 1.25 * usual:
                break
            inner = lines[count] if count < len(lines) else None
            if inner is None or max(line.bottom - inner.top, inner.bottom - line.top) > 0.8 * usual:
                yield from lines[:count]
                break


def _running_forms(line: Line, page: int) -> set[tuple[int, str]]:
    """The line as it is, and with each number counted from the page's, since only a page number rises with it."""
    text, height = line.text[:200], round(line.top / 4)
    counted = (f"{text[: n.start()]}\0{int(n[0]) - page}\0{text[n.end() :]}" for n in re.finditer(r"\d+", text))
    return {(height, form) for form in (text, *counted)}


def _lay_out(bodies: list[list[Line]], bookmarks: dict[int, list[_Bookmark]]) -> OutlineBuilder:
    builder = OutlineBuilder()
    whole = " ".join(line.text for lines in bodies for line in lines).lower()
    compounds = set(re.findall(r"\b(?=(\w++-\w+))", whole))

    def mend(broken: re.Match[str]) -> str:
        before, after = broken[1] or "", broken[2] or ""
        is_compound = f"{before}-{after}".lower() in compounds or (not before.isupper() and not after[:1].islower())
        return before + "-" * is_compound

    def add(lines: list[Line], page: int) -> None:
        for paragraph in _paragraphs(lines):
            text = _BROKEN_WORD.sub(mend, paragraph)
            task = list_item(text, None)
            builder.add(task or text, Place("page", page + 1), "list" if task else "prose")

    for page, lines in enumerate(bodies):
        start = 0
        for bookmark in bookmarks.get(page, []):
            end, resume = _find_heading(lines, start, bookmark)
            add(lines[start:end], page)
            builder.heading(bookmark.level, bookmark.title, Place("page", page + 1))
            # A page that is only its heading still says that much.
            start = resume if len(lines) > 1 else end
        add(lines[start:], page)
    return builder


def _find_heading(lines: list[Line], start: int, bookmark: _Bookmark) -> tuple[int, int]:
    """Where the section before ends, and where this one's text starts."""
    title = re.compile(rf"(?:[\d.]+ )?{re.escape(fold(bookmark.title))}")
    below = [
        at for at in range(start, len(lines)) if bookmark.top is None or lines[at].top - lines[at].size <= bookmark.top
    ]
    for at in (*below, *range(start, len(lines))):
        if title.fullmatch(fold(lines[at].text)):
            return at, at + 1
    first = below[0] if below else len(lines)
    return first, first


def _paragraphs(lines: list[Line]) -> Iterator[str]:
    """Lines that only wrap are joined. A short one keeps its break, as in a table or an address."""
    if not lines:
        return
    lengths = sorted(len(part) for line in lines for part in line.text.split("\ufffe"))
    full = lengths[len(lengths) * 9 // 10]
    gaps = [line.bottom - following.top for line, following in pairwise(lines)]
    usual_gap = max(median(gaps), 0) if gaps else 0
    pieces = []
    for line, following, gap in zip(lines, lines[1:], gaps, strict=False):
        short = len(line.text) < max(0.7 * full, 30) and not re.match(f"[{UNSPACED}]{{2}}", line.text[-2:])
        pieces.append(line.text)
        is_apart = line.stands_alone or following.stands_alone or following.text[0] in "☐☑☒"
        if is_apart or gap > min(usual_gap, line.size) + line.size / 2 or (short and line.text[-1] in ".!?。"):
            yield "".join(pieces)
            pieces = []
        elif re.fullmatch(r"\w[-\ufffe]", line.text[-2:]) or re.match(
            f"[{UNSPACED}]{{2}}", line.text[-1] + following.text
        ):
            continue
        else:
            is_row = following.text[0].isupper() and all(re.search(r" \d", row.text) for row in (line, following))
            pieces.append("\n" if short or is_row or re.match(r"(?:[•●▪-]|\d\d?[.)]) ", following.text) else " ")
    yield "".join([*pieces, lines[-1].text])
