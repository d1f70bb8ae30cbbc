"""OCR, which comes after all other indexing. Its text is kept by the file's content, so it runs once for each file."""

import json
import os
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from datetime import date
from functools import partial
from io import BytesIO
from pathlib import Path

from second_brain.contracts import IndexProgress
from second_brain.index.catalogue import PICTURE
from second_brain.index.conditions import EVERYTHING, under
from second_brain.index.prepared import PreparedNote
from second_brain.index.sources import Sources
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.index.sqlite.writer import writing
from second_brain.indexing import retries
from second_brain.indexing.isolation import IsolatedReader, NoteOrReason
from second_brain.indexing.loading import LARGEST_DOCUMENT, MEGABYTE, content_digest
from second_brain.indexing.signature import signature_of, signature_to_store
from second_brain.notes.formats import can_recognise
from second_brain.notes.model import UnreadableFileError

AWAITS_OCR = "only pictures, waiting for OCR; `brain sync` reads it"
# A long scan is read in several turns, each well within the limit for one document.
_TURN_SECONDS = 15
_UNFINISHED = "unfinished"
_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8", b"RIFF", b"BM", b"II", b"MM")
_WAITING = """SELECT path FROM (
    SELECT path FROM skipped WHERE reason LIKE 'only pictures%'
    UNION SELECT path FROM notes WHERE warnings LIKE '%only pictures on%' AND path NOT IN (SELECT path FROM skipped)
) WHERE """


def reason_to_wait(picture: str) -> str:
    """What is no picture by its first bytes is not worth starting OCR for."""
    with suppress(OSError), open(picture, "rb") as file:
        if not file.read(4).startswith(_PICTURE_STARTS):
            return PICTURE
    return AWAITS_OCR


class Recogniser:
    def __init__(self, index: IndexFile, sources: Callable[[], Sources], date_order: str | None) -> None:
        self._index = index
        self._sources = sources
        self._date_order = date_order
        self._kept = index.folder / "ocr"

    def waiting(self, within: Collection[Path] | None) -> list[str]:
        if not can_recognise():
            return []
        where = EVERYTHING if within is None or len(within) > 200 else under(within, "path")
        with self._index.read() as db:
            return [row[0] for row in db.execute(_WAITING + where.sql, where.values)]

    def read(
        self,
        within: Collection[Path] | None,
        progress: Callable[[IndexProgress], None],
        should_stop: Callable[[], bool],
    ) -> int:
        """Gives how many notes are new."""
        paths, added = self.waiting(within), 0
        with closing(IsolatedReader(self._date_order, partial(_take_a_turn, self._kept))) as isolated:
            for done, path in enumerate(paths, 1):
                try:
                    signature = signature_of(os.stat(path))
                except OSError:
                    continue
                outcome: NoteOrReason | None = _UNFINISHED
                while outcome == _UNFINISHED and self._sources().holds(Path(path)):
                    outcome = isolated.read(path, should_stop)
                added += self._store(path, signature, outcome)
                if outcome is None:
                    return added
                progress(IndexProgress(stage="reading", done=done, total=len(paths)))
        if within is None:
            self._drop(lambda path, _: not self._is_still_kept(path))
        return added

    def erase(self, path: Path) -> None:
        """Call it while the notes are still in the index: a copy's text may be kept under another name."""
        where = under([path], "path")
        with self._index.read() as db:
            digests = {row[0].hex() for row in db.execute(f"SELECT digest FROM notes WHERE {where.sql}", where.values)}
        self._drop(lambda read_from, digest: digest in digests or read_from.is_relative_to(path))

    def _store(self, path: str, signature: str, outcome: NoteOrReason | None) -> bool:
        with writing(self._index) as writer, self._index.read() as db:
            if not self._sources().holds(Path(path)):
                self._drop(lambda read_from, _: read_from == Path(path))
            elif isinstance(outcome, PreparedNote):
                is_new = not db.execute("SELECT 1 FROM notes WHERE path = ?", (path,)).fetchone()
                writer.put(outcome)
                return is_new
            elif outcome:
                may_pass = retries.may_pass(outcome)
                # A PDF's typed pages stay, unless OCR found a secret among the others.
                keep_note = not outcome.startswith("likely a secret")
                stored = retries.after_costly_failure(signature) if may_pass else signature
                writer.skip(path, outcome, stored, keep_note=keep_note)
        return False

    def _is_still_kept(self, path: Path) -> bool:
        root = self._sources().root_of(path)
        return root is not None and (root.is_missing() or path.exists())

    def _drop(self, is_unwanted: Callable[[Path, str], bool]) -> None:
        for file in self._kept.glob("*.json"):
            read_from, _ = _load(file)
            if not read_from or is_unwanted(Path(read_from), file.stem):
                file.unlink(missing_ok=True)


def _load(file: Path) -> tuple[str, dict[int, str]]:
    """The path that the pages were last read for, and their text. Damage only means reading them again."""
    with suppress(OSError, ValueError, TypeError):
        path, pages = json.loads(file.read_bytes())
        return path, dict(pages)
    return "", {}


def _take_a_turn(folder: Path, name: str, date_order: str | None) -> NoteOrReason:
    try:
        return _recognised(folder, Path(name), date_order)
    except UnreadableFileError as error:
        return str(error)
    except MemoryError:
        return retries.TOO_HUNGRY
    except Exception as error:
        return f"OCR failed: {' '.join(str(error).split())[:120] or type(error).__name__}"


def _recognised(folder: Path, path: Path, date_order: str | None) -> NoteOrReason:
    from second_brain.notes.documents.scans import outline_of, recognise
    from second_brain.notes.reading import read_note

    with path.open("rb") as file:
        facts = os.fstat(file.fileno())
        if facts.st_size > LARGEST_DOCUMENT:
            return f"larger than the limit of {LARGEST_DOCUMENT // MEGABYTE} MB"
        signature, data = signature_to_store(facts), file.read()
    digest, is_pdf = content_digest(BytesIO(data)), path.suffix.lower() == ".pdf"
    folder.mkdir(mode=0o700, exist_ok=True)
    kept, deadline = folder / f"{digest.hex()}.json", time.monotonic() + _TURN_SECONDS
    _, pages = _load(kept)
    try:
        for number, text in recognise(data, pages, is_pdf=is_pdf):
            pages[number] = text
            if time.monotonic() > deadline:
                return _UNFINISHED
    finally:
        kept.write_text(json.dumps([str(path), list(pages.items())]), encoding="utf-8")
    if not (outline := outline_of(data, pages, is_pdf=is_pdf)).blocks:
        return "no text, even with OCR" if is_pdf else PICTURE
    try:
        note = read_note(path, outline, date.fromtimestamp(max(facts.st_mtime, 0)), date_order)
    except UnreadableFileError:
        kept.unlink()  # It holds a secret.
        raise
    return PreparedNote.of(path, signature, digest, note)
