"""Looks notes up by name: their text, their links, and the counts that `status` shows."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from second_brain.contracts import FileRemark, FolderStatus, IndexStatus, NotePage, RelatedNotes
from second_brain.errors import InvalidInputError, NotFoundError
from second_brain.index.conditions import Condition, folders_meant, under, within_scope
from second_brain.index.freshness import Freshness
from second_brain.index.neighbours import nearest_notes
from second_brain.index.note_view import NoteView, page_at, stored_passage
from second_brain.index.paths import as_published
from second_brain.index.scope import Scope
from second_brain.index.searches import Searches
from second_brain.index.sources import Sources
from second_brain.index.sqlite.searches import SQLiteSearches
from second_brain.index.tables import Index, Tables, get_meta
from second_brain.index.view import View
from second_brain.language.terms import fold
from second_brain.notes.cited import Cited
from second_brain.notes.links import link_name
from second_brain.notes.model import HEADING_SEPARATOR

PAGE_CHARACTERS = 8000
# As JSON. With a note's links it has to fit what an MCP host hands its model.
_COMPACT_PAGE_CHARACTERS = 6000
PICTURE = "picture"
# Programs leave these everywhere, exports included, and nobody takes them for notes.
_OTHER_JSON = "unsupported type (.json)"
_MOST_LISTED = 200
_NEAREST_ON_A_PAGE = 5


class Catalogue:
    def __init__(
        self, index: Index[Tables], sources: Callable[[], Sources], freshness: Freshness, scope: Scope
    ) -> None:
        self._index = index
        self._sources = sources
        self._freshness = freshness
        self._scope = scope
        self._visible = within_scope(scope)
        self._searches = self._new_searches()
        self._view: View | None = None

    def status(self) -> IndexStatus:
        visible = self._visible
        with self._index.read() as db:

            def count(where: Condition) -> int:
                return int(db.execute(f"SELECT count(*) FROM notes n WHERE {where.sql}", where.values).fetchone()[0])

            view = View.read(db, self._scope)
            totals = view.totals
            skipped = [FileRemark(**row) for row in db.execute("SELECT path, reason FROM skipped ORDER BY path")]
            skipped = [remark for remark in skipped if view.may_name(remark.path)]
            added = {str(root) for root in self._roots(db)}
            skipped = [remark for remark in skipped if remark.reason != _OTHER_JSON or remark.path in added]
            doubted = f"SELECT path, warnings FROM notes n WHERE warnings != '' AND ({visible.sql}) ORDER BY path"
            folders = []
            for path, missing in self._roots(db).items():
                if (notes := count(visible & under([path]))) or view.may_name(str(path)):
                    folders.append(FolderStatus(path=str(as_published(path)), notes=notes, missing=missing))
            return IndexStatus(
                notes=count(visible),
                passages=totals.passages,
                embedded=totals.passages - view.unembedded(db),
                pictures=sum(remark.reason == PICTURE for remark in skipped),
                folders=folders,
                skipped=[remark for remark in skipped if remark.reason != PICTURE],
                warnings=[
                    FileRemark(path=path, reason=reason)
                    for path, reasons in db.execute(doubted, visible.values)
                    for reason in reasons.splitlines()
                ],
                embedder=get_meta(db, "embedder") if totals.passages else None,
                language=totals.language if totals.passages else None,
            )

    def sources_for(self, names: Sequence[str | os.PathLike[str]]) -> Sources:
        """The roots against which these names of folders are understood."""
        return self._sources()

    def is_visible(self, path: str) -> bool:
        with self._index.read() as db:
            query = f"SELECT 1 FROM notes n WHERE path = ? AND ({self._visible.sql})"
            return db.execute(query, (path, *self._visible.values)).fetchone() is not None

    def hidden(self) -> set[str]:
        with self._index.read() as db:
            query = f"SELECT path FROM notes n WHERE NOT ({self._visible.sql})"
            return {row[0] for row in db.execute(query, self._visible.values)}

    def whole_note(self, name: str, heading: str | None) -> NotePage:
        """As one page, without its links and neighbours."""
        with self._opened(name) as (db, note):
            [text] = _pages(_passages_of(db, note, heading)[0], lambda *_: False)
            return NotePage(
                path=note["path"], title=note["title"], text=text, page=1, pages=1, generated=note["generated"]
            )

    def read_note(self, name: str, heading: str | None, page: int, compact: bool = False) -> NotePage:
        """Only what the index holds is ever returned, so no other file can be reached."""
        with self._opened(name) as (db, note):
            passages, headings = _passages_of(db, note, heading)
            pages = _pages(passages, _fills_compact_page if compact else _fills_page)
            if not 1 <= page <= len(pages):
                raise InvalidInputError(f"page must be from 1 to {len(pages)} (got {page})")
            related = self._related(db, note, _NEAREST_ON_A_PAGE)
            return NotePage(
                path=note["path"],
                title=note["title"],
                text=pages[page - 1],
                page=page,
                pages=len(pages),
                headings=headings,
                tags=_tags_of(db, note),
                links=related.links,
                backlinks=related.backlinks,
                nearest=related.nearest,
                generated=note["generated"],
            )

    def note_view(self, name: str, cited: Cited, page: int | None) -> NoteView:
        with self._opened(name) as (db, note):
            passages = [stored_passage(row, _heading_of(row)) for row in _rows_of(db, note)]
            related, tags = self._related(db, note, _NEAREST_ON_A_PAGE), _tags_of(db, note)
        return NoteView(related, tags, bool(note["generated"]), *page_at(note["path"], passages, cited, page))

    def related(self, name: str, count: int) -> RelatedNotes:
        with self._opened(name) as (db, note):
            return self._related(db, note, count)

    @contextmanager
    def _opened(self, name: str) -> Iterator[tuple[Tables, Any]]:
        """A note's row, read again first if its file has changed."""
        with self._index.read() as db:
            note = self._find(db, name)
        if self._freshness.has_changed(note["path"], note["signature"]):
            self._freshness.refresh([Path(note["path"])])
        with self._index.read() as db:
            note = self._find(db, note["path"])
            if not self._can_be_read(note["path"]):
                raise NotFoundError(
                    f"{note['path']} cannot be read, because it is not downloaded or its folder is missing."
                )
            yield db, note

    def _related(self, db: Tables, note: Any, count: int) -> RelatedNotes:
        view = self._view = View.read(db, self._scope, self._view)
        present = ~under(path for path, missing in self._roots(db).items() if missing)
        nearest, nearest_by = nearest_notes(db, view, self._searches, note, view.visible & present, count)
        return RelatedNotes(
            path=note["path"],
            title=note["title"],
            links=self._linked(db, note["id"], "links", "names"),
            backlinks=self._linked(db, note["id"], "names", "links"),
            nearest=nearest,
            nearest_by=nearest_by,
        )

    def _new_searches(self) -> Searches:
        return SQLiteSearches()

    def _roots(self, db: Tables) -> dict[Path, bool]:
        """The folders that were added, and whether each is missing."""
        return {root.path: root.is_missing() for root in self._sources().roots}

    def _can_be_read(self, path: str) -> bool:
        return Path(path).exists()

    def _find(self, db: Tables, name: str) -> Any:
        visible = self._visible
        if "\0" not in name and len(name) < 4096:
            for path in map(as_published, folders_meant(name, self._roots(db))):
                query = f"SELECT * FROM notes n WHERE path IN (?, ?) AND ({visible.sql})"
                if note := db.execute(query, (str(path), f"{path}.md", *visible.values)).fetchone():
                    return note
        query = f"SELECT n.* FROM names JOIN notes n ON n.id = note WHERE name = ? AND ({visible.sql}) ORDER BY path"
        bare = "/" not in name and "\\" not in name
        notes: list[Any] = db.execute(query, (link_name(name), *visible.values)).fetchall() if bare else []
        by_title = f"SELECT * FROM notes n WHERE lower(title) = lower(?) AND ({visible.sql}) ORDER BY path"
        notes = notes or db.execute(by_title, (name.replace("\0", ""), *visible.values)).fetchall()
        if len(notes) > 1:
            raise InvalidInputError(f"Several notes are called {name!r}: {', '.join(n['path'] for n in notes[:10])}.")
        if not notes:
            raise NotFoundError(f"{name[:300]!r} is not an indexed note. Use a path from a reply's sources.")
        return notes[0]

    def _linked(self, db: Tables, note: int, near: str, far: str) -> list[str]:
        rows = db.execute(
            f"""SELECT DISTINCT n.path FROM links JOIN names ON name = target JOIN notes n ON n.id = {far}.note
            WHERE {near}.note = ? AND n.id != ? AND ({self._visible.sql}) ORDER BY n.path LIMIT {_MOST_LISTED}""",
            (note, note, *self._visible.values),
        )
        return [row[0] for row in rows]


def _tags_of(db: Tables, note: Any) -> list[str]:
    return [row[0] for row in db.execute("SELECT tag FROM tags WHERE note = ?", (note["id"],))]


def _rows_of(db: Tables, note: Any) -> Any:
    return db.execute("SELECT * FROM passages WHERE note = ? ORDER BY position", (note["id"],))


def _passages_of(db: Tables, note: Any, heading: str | None) -> tuple[list[tuple[str, str]], list[str]]:
    """The heading and text of each passage under `heading`, and the note's headings."""
    passages = [(_heading_of(row), row["text"][row["repeated"] :].lstrip()) for row in _rows_of(db, note)]
    headings = list(dict.fromkeys(path for path, _ in passages if path))[:_MOST_LISTED]
    if heading and fold(heading) != fold(note["title"]):
        passages = [passage for passage in passages if _lies_under(passage[0], heading)]
        if not passages:
            known = "; ".join(headings[:20]) or "none"
            raise NotFoundError(f"{note['title']} has no heading {heading!r}. Its headings: {known}.")
    return passages, headings


def _heading_of(passage: Any) -> str:
    """In an export it starts with the entry's title, and says which words are a model's."""
    author = "(written by a model)" if passage["by_model"] else ""
    return HEADING_SEPARATOR.join(filter(None, [passage["entry"], author, passage["heading"]]))


def _lies_under(path: str, heading: str) -> bool:
    wanted = fold(heading).lstrip("# ").replace(" > ", HEADING_SEPARATOR)
    return wanted.join([HEADING_SEPARATOR] * 2) in fold(path).join([HEADING_SEPARATOR] * 2)


def _fills_page(page: list[str], heading: str, text: str) -> bool:
    return sum(map(len, page)) + len(text) > PAGE_CHARACTERS


def _fills_compact_page(page: list[str], heading: str, text: str) -> bool:
    return len(json.dumps(["".join(page), heading, text], ensure_ascii=False)) > _COMPACT_PAGE_CHARACTERS


def _pages(passages: list[tuple[str, str]], is_full: Callable[[list[str], str, str], bool]) -> list[str]:
    pages: list[list[str]] = [[]]
    current = ""
    for heading, text in passages:
        if pages[-1] and is_full(pages[-1], heading, text):
            pages.append([])
            current = ""
        if heading and heading != current:
            pages[-1].append(f"## {heading}\n\n")
        pages[-1].append(f"{text}\n\n")
        current = heading
    return ["".join(page).strip() for page in pages]
