"""Pictures of text, and the pages of a PDF that are pictures, read by OCR."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from second_brain.notes.model import Outline, Place, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

HEADING = "Read by OCR"
MOST_PAGES = 300
_LONGEST_SIDE = 2000
_SMALLEST_SIDE = 32
_FEWEST_LETTERS = 8
_LETTERS_OF_A_TYPED_PAGE = 30
_LEAST_CONFIDENCE = 0.7


def recognise(data: bytes, done: Mapping[int, str], *, is_pdf: bool) -> Iterator[tuple[int, str]]:
    """The number and text of each page that is not done yet."""
    for number, picture in _pdf_pages(data, done) if is_pdf else _frames(data, done):
        text = _text_in(picture) if min(picture.size) >= _SMALLEST_SIDE else ""
        yield number, text if sum(map(str.isalnum, text)) >= _FEWEST_LETTERS else ""


def outline_of(data: bytes, pages: Mapping[int, str], *, is_pdf: bool) -> Outline:
    """A PDF's typed pages, and then those that were recognised."""
    typed = Outline()
    if is_pdf:
        from second_brain.notes.documents.pdf import read_pdf

        with suppress(UnreadableFileError):
            typed = read_pdf(data)
    builder = OutlineBuilder()
    builder.path.enter(1, HEADING)
    for number, text in sorted(pages.items()):
        for paragraph in text.split("\n\n"):
            builder.add(paragraph, Place("page", number))
    scanned, shift = builder.finish(), len(typed.text)
    blocks = [replace(block, start=block.start + shift, end=block.end + shift) for block in scanned.blocks]
    warnings = [warning for warning in typed.warnings if not warning.startswith("only pictures")]
    return replace(typed, text=typed.text + scanned.text, blocks=typed.blocks + blocks, warnings=warnings)


def _frames(data: bytes, done: Mapping[int, str]) -> Iterator[tuple[int, Any]]:
    from PIL import Image, ImageOps

    with suppress(Image.UnidentifiedImageError), Image.open(BytesIO(data)) as file:
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        for number in _to_do(list(range(1, count + 1)), done):
            file.seek(number - 1)
            file.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))
            picture = ImageOps.exif_transpose(file).convert("RGBA")
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            yield number, Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def _pdf_pages(data: bytes, done: Mapping[int, str]) -> Iterator[tuple[int, Any]]:
    import pypdfium2 as pdfium

    def is_scan(page: Any) -> bool:
        with closing(page), closing(page.get_textpage()) as text:
            has_picture = any(True for _ in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
            return has_picture and len(text.get_text_range().replace("\r\n", "")) < _LETTERS_OF_A_TYPED_PAGE

    with closing(pdfium.PdfDocument(data)) as document:
        for number in _to_do([at + 1 for at in range(len(document)) if is_scan(document[at])], done):
            with closing(document[number - 1]) as page:
                picture = page.render(scale=min(_LONGEST_SIDE / max(page.get_size()), 3)).to_pil().convert("RGB")
            yield number, picture


def _to_do(numbers: list[int], done: Mapping[int, str]) -> list[int]:
    if len(numbers) > MOST_PAGES:
        raise UnreadableFileError(f"too long for OCR: {len(numbers):,} scanned pages, and the limit is {MOST_PAGES}")
    return [number for number in numbers if number not in done]


@cache
def _engine() -> Any:
    import rapidocr

    # With each model's file named, nothing is ever downloaded.
    models = Path(rapidocr.__file__).with_name("models")
    files = {f"{part}.model_path": str(max(models.glob(f"*_{part.lower()}_*.onnx"))) for part in ("Det", "Cls", "Rec")}
    # Enlarging a small picture, as is the default, multiplies the time.
    thrift = {"EngineConfig.onnxruntime.intra_op_num_threads": 2, "Det.limit_side_len": 320}
    return rapidocr.RapidOCR(params={**files, **thrift, "Global.text_score": _LEAST_CONFIDENCE})


def _text_in(picture: Any) -> str:
    """What stands side by side makes a line, and a gap between lines ends a paragraph."""
    found = _engine()(picture)
    if not getattr(found, "txts", None):
        return ""
    text, foot = "", 0.0
    for corners, words in zip(found.boxes, found.txts, strict=True):
        top, bottom = corners[:, 1].min(), corners[:, 1].max()
        text += (" " if (top + bottom) / 2 < foot else "\n\n" if top - foot > bottom - top else "\n") + words
        foot = bottom
    return text.strip()
