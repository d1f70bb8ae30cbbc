"""Makes the index's passages equal to the files."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from second_brain.config import Settings
from second_brain.contracts import IndexProgress
from second_brain.index.conditions import EVERYTHING, under
from second_brain.index.freshness import WAITING
from second_brain.index.paths import at_and_above
from second_brain.index.sources import Sources
from second_brain.index.sqlite.index_file import IndexFile, set_meta
from second_brain.index.sqlite.writer import IndexWriter, writing
from second_brain.index.tables import get_meta
from second_brain.indexing import retries
from second_brain.indexing.isolation import IsolatedReader, NoteOrReason, outcome_of
from second_brain.indexing.loading import CANNOT_BE_READ, content_digest
from second_brain.indexing.recognising import Recogniser, reason_to_wait
from second_brain.indexing.scan import Scan, Scanner, is_placeholder
from second_brain.indexing.signature import UNSETTLED, signature_of, signature_to_store, size_in
from second_brain.notes.formats import LIGHT_EXTENSIONS, awaits_ocr

_COMMIT_SECONDS = 0.5
_MOST_SEPARATE_PATHS = 200
_LONG_NOTE_BYTES = 1_000_000
# A question gives a few changed documents this long in all, and many of them no time at all.
_PATIENCE_SECONDS = 1.5
_FEW_DOCUMENTS = 20
T = TypeVar("T")


@dataclass
class Changes:
    added: int = 0
    updated: int = 0
    removed: int = 0
    embedded: int = 0
    behind: bool = False
    """Whether slow work was left for later."""
    notices: list[str] = field(default_factory=list)


class Synchroniser:
    def __init__(self, index: IndexFile, sources: Callable[[], Sources], settings: Settings) -> None:
        self._index = index
        self._sources = sources
        self._settings = settings
        self.scans = Recogniser(index, sources, settings.date_order)

    def has_changed(self, path: str, signature: str) -> bool:
        """Whether the file may differ from what was indexed."""
        try:
            facts = os.stat(path)
            if is_placeholder(facts) or signature_of(facts) != signature.removesuffix(UNSETTLED):
                return True
            if not signature.endswith(UNSETTLED):
                return False
            with open(path, "rb") as file:
                settled, digest = signature_to_store(facts), content_digest(file)
        except OSError:
            return True
        with self._index.read() as db:
            same = db.execute("SELECT 1 FROM notes WHERE path = ? AND digest = ?", (path, digest)).fetchone()
        if same and settled != signature:
            with self._index.write() as db:
                db.execute("UPDATE notes SET signature = ? WHERE path = ? AND digest = ?", (settled, path, digest))
        return not same

    def sync(
        self,
        within: Collection[Path] | None,
        progress: Callable[[IndexProgress], None],
        should_stop: Callable[[], bool],
        *,
        patient: bool,
    ) -> Changes:
        """Catch up with everything, or with what lies at or below some paths.

        Unless `patient`, documents that take long to read are postponed.
        """
        settings = self._settings
        if within is not None and (settings.follow_links or len(within) > _MOST_SEPARATE_PATHS):
            within = None
        self._expire_if_read_otherwise()
        # Read before the scan: a note that another process adds meanwhile must not look deleted.
        where = EVERYTHING if within is None else under(within, "path")
        with self._index.read() as db:
            indexed = dict(db.execute(f"SELECT path, signature FROM notes WHERE {where.sql}", where.values).fetchall())
            skipped = {row["path"]: row for row in db.execute(f"SELECT * FROM skipped WHERE {where.sql}", where.values)}
        own = [settings.home, settings.model_cache]
        scan = Scanner(self._sources(), own, follow_links=settings.follow_links).scan(within)
        failed = {path: row["signature"] for path, row in skipped.items() if retries.may_pass(row["reason"])}
        stale = [
            path
            for path, signature in scan.files.items()
            if path not in failed
            and signature != (skipped[path]["signature"] if path in skipped else indexed.get(path))
            and (path not in indexed or path in skipped or self.has_changed(path, indexed[path]))
        ]
        due = [path for path in failed if path in scan.files and retries.is_due(scan.files[path], failed[path])]
        changes = Changes()
        if patient:
            stale += due
        else:
            # A file that proved slow is not tried again by every question.
            put_off = {path for path in stale if path in skipped and skipped[path]["signature"] == _later(scan, path)}
            stale = [path for path in stale if path not in put_off]
            changes.behind = bool(due) or any(skipped[path]["reason"] == WAITING for path in put_off)
            stale += [path for path in due if not failed[path].startswith(scan.files[path])]
        # New files come first, so that a renamed note finds its vectors even if its old name is in use again.
        stale.sort(key=lambda path: path in indexed)
        with closing(IsolatedReader(settings.date_order)) as isolated:
            outcomes = self._outcomes(stale, scan, isolated, should_stop, patient)
            self._store(outcomes, len(stale), scan, indexed.keys(), failed, changes, progress)
        # Removals come last, so that a renamed note finds its old vectors.
        gone = [
            path
            for path in {*indexed, *skipped}
            if path not in scan.files and path not in scan.skipped
            if scan.kept.isdisjoint(at_and_above(Path(path)))
        ]
        unlisted = {
            path: reason
            for path, reason in scan.skipped.items()
            if path not in skipped or skipped[path]["reason"] != reason
        }
        if gone or unlisted:
            with self._writing() as (writer, sources):
                for path in gone:
                    writer.remove(path)
                for path, reason in unlisted.items():
                    # A forgotten path is listed as such, but nothing in it is.
                    if sources.holds(Path(path)) or sources.holds(Path(path).parent):
                        writer.skip(path, reason, None, keep_note=Path(path) in scan.kept)
        changes.removed += sum(path in indexed and Path(path) not in scan.kept for path in [*gone, *unlisted])
        return changes

    @contextmanager
    def _writing(self) -> Iterator[tuple[IndexWriter, Sources]]:
        """`forget` marks a path and then erases it. So sources that are read under the write lock either have the
        mark, or the erasure is still to come."""
        with writing(self._index) as writer:
            yield writer, self._sources()

    def _outcomes(
        self, paths: list[str], scan: Scan, isolated: IsolatedReader, should_stop: Callable[[], bool], patient: bool
    ) -> Iterator[tuple[str, NoteOrReason | None]]:
        """Notes first, then documents from the smallest up. None stands for a file left for later."""
        documents = []
        for path in paths:
            if awaits_ocr(path):
                yield path, reason_to_wait(path)
            elif (
                os.path.splitext(path)[1].lower() not in LIGHT_EXTENSIONS
                or size_in(scan.files[path]) > _LONG_NOTE_BYTES
            ):
                documents.append(path)
            elif not should_stop():
                yield path, outcome_of(path, self._settings.date_order)
        deadline = time.monotonic() + (_PATIENCE_SECONDS if len(documents) <= _FEW_DOCUMENTS else 0)

        def give_up() -> bool:
            return should_stop() or (not patient and time.monotonic() >= deadline)

        for path in sorted(documents, key=lambda path: size_in(scan.files[path])):
            if give_up():
                yield path, None
            elif self._sources().holds(Path(path)):
                yield path, isolated.read(path, give_up)

    def _store(
        self,
        outcomes: Iterator[tuple[str, NoteOrReason | None]],
        total: int,
        scan: Scan,
        indexed: Collection[str],
        failed: Mapping[str, str],
        changes: Changes,
        progress: Callable[[IndexProgress], None],
    ) -> None:
        done = 0
        if total:
            progress(IndexProgress(stage="reading", done=0, total=total))
        for batch in _by_time(outcomes):
            with self._writing() as (writer, sources):
                for path, outcome in batch:
                    if not sources.holds(Path(path)):
                        continue
                    if outcome is None:
                        writer.skip(path, WAITING, _later(scan, path), keep_note=True)
                        changes.behind = True
                    elif isinstance(outcome, str):
                        writer.skip(path, outcome, _after_refusal(scan, path, outcome, failed.get(path)))
                        changes.removed += path in indexed
                    else:
                        writer.put(outcome)
                        changes.updated += path in indexed
                        changes.added += path not in indexed
            done += len(batch)
            progress(IndexProgress(stage="reading", done=done, total=total))

    def _expire_if_read_otherwise(self) -> None:
        order = self._settings.date_order or ""
        with self._index.read() as db:
            if (get_meta(db, "date_order") or "") == order:
                return
        with self._index.write() as db:
            db.execute("UPDATE notes SET signature = ''")
            set_meta(db, "date_order", order)


def _later(scan: Scan, path: str) -> str:
    """A signature that no file has, so that a patient pass still reads it."""
    return f"{scan.files[path]} waiting"


def _after_refusal(scan: Scan, path: str, reason: str, stored: str | None) -> str:
    """The file's own signature, unless it is worth reading again before it changes."""
    if retries.may_pass(reason):
        return retries.after_failure(scan.files[path], stored)
    return _later(scan, path) if reason.startswith(CANNOT_BE_READ) else scan.files[path]


def _by_time(items: Iterator[T]) -> Iterator[list[T]]:
    batch, due = [], time.monotonic() + _COMMIT_SECONDS
    for item in items:
        batch.append(item)
        if time.monotonic() > due:
            yield batch
            batch, due = [], time.monotonic() + _COMMIT_SECONDS
    if batch:
        yield batch
