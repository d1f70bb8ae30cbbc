"""Which reader takes which kind of file."""

import os
import re
from collections.abc import Callable, Generator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, BinaryIO

from second_brain.notes.model import Entry, Outline

CODE_EXTENSIONS = frozenset(
    ".py .js .mjs .jsx .ts .tsx .java .kt .scala .c .h .cpp .cc .hpp .cs .go .rs .rb .php .swift .dart .lua .pl .r .jl "
    ".hs .ex .clj .el .sh .bash .zsh .fish .ps1 .bat .sql".split()
)
SCAN_EXTENSIONS = frozenset(".png .jpg .jpeg .webp .bmp .tif .tiff".split())
# Named rather than imported: most of these libraries are slow to load, and most folders need none.
_READERS = {
    "markdown.read_markdown": ".md .markdown .mdx .mdown",
    "plain.read_plain": ".txt .text",
    "org.read_org": ".org",
    "canvas.read_canvas": ".canvas",
    "documents.rst.read_rst": ".rst",
    "documents.pdf.read_pdf": ".pdf",
    "documents.word.read_word": ".docx",
    "documents.slides.read_slides": ".pptx",
    "documents.workbook.read_workbook": ".xlsx .xlsm",
    "documents.delimited.read_delimited": ".csv .tsv",
    "documents.open_document.read_open_document": ".odt .ods .odp",
    "documents.rich_text.read_rich_text": ".rtf",
    "documents.old_workbook.read_old_workbook": ".xls",
    "documents.outlook.read_outlook": ".msg",
    "documents.calendar.read_calendar": ".ics",
    "documents.subtitles.read_subtitles": ".vtt .srt",
    "documents.source_code.read_source_code": " ".join(CODE_EXTENSIONS),
    "documents.epub.read_epub": ".epub",
    "documents.web_page.read_web_page": ".html .htm .xhtml",
    "documents.notebook.read_notebook": ".ipynb",
    "documents.mail.read_mail": ".eml",
}
# These take the open file, and are chosen by its whole name. Apple Mail's is `Inbox.mbox/mbox`.
_EXPORT_READERS = {
    "exports.mailbox.read_mailbox": re.compile(r"(?:.*\.)?mbox", re.IGNORECASE),
    "exports.evernote.read_evernote": re.compile(r".*\.enex", re.IGNORECASE),
    "exports.assistants.read_conversations": re.compile(r"conversations(?:[-_ ]?\(?[\d-]+\)?)?\.json", re.IGNORECASE),
}
ExportReader = Callable[[BinaryIO, str | None], Generator[Entry, None, None]]
"""Its second argument is the `date_order` setting."""
_BY_EXTENSION = {extension: name for name, extensions in _READERS.items() for extension in extensions.split()}
EXTENSIONS = frozenset(_BY_EXTENSION)
# These are read in the indexing process. Documents are read in one of their own, which may hang or crash.
LIGHT_EXTENSIONS = frozenset(ending for ending, name in _BY_EXTENSION.items() if not name.startswith("documents."))
MAY_BE_PRIVATE = LIGHT_EXTENSIONS | {".rst"}


@cache
def can_recognise() -> bool:
    """Whether the `ocr` extra is installed."""
    return find_spec("rapidocr") is not None


def awaits_ocr(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SCAN_EXTENSIONS and can_recognise()


def reader_for(extension: str) -> Callable[[bytes], Outline]:
    reader: Callable[[bytes], Outline] = _imported(_BY_EXTENSION[extension.lower()])
    return reader


def is_export(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _EXPORT_READERS.values())


def export_reader_for(name: str, file: BinaryIO) -> ExportReader | None:
    """None for a file that is one note. Only its first lines tell a chat from other text."""
    if name.lower().endswith(".txt"):
        from second_brain.notes.exports.whatsapp import is_chat, read_chat

        return read_chat if is_chat(name, file) else None
    return next((_imported(reader) for reader, pattern in _EXPORT_READERS.items() if pattern.fullmatch(name)), None)


def _imported(name: str) -> Any:
    module, _, function = name.rpartition(".")
    return getattr(import_module(f"second_brain.notes.{module}"), function)
