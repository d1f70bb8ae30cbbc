"""Gathers passages by keyword, by meaning, by date and by link, from an index in SQLite or in Postgres."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from second_brain.contracts import RetrievalFilters
from second_brain.encoders.embedder import Embeds
from second_brain.encoders.network import Floats
from second_brain.errors import ModelUnavailableError, StorageError
from second_brain.index.conditions import (
    EVERYTHING,
    WRITTEN,
    Condition,
    between,
    mentioning,
    under,
    within_filters,
    within_scope,
)
from second_brain.index.decisions import superseded
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.facts import FactReader
from second_brain.index.freshness import WAITING, Freshness
from second_brain.index.keywords import KeywordSearch
from second_brain.index.prepared import embedding_texts
from second_brain.index.scope import Scope
from second_brain.index.searches import Searches
from second_brain.index.sqlite.index_file import IndexRebuiltError
from second_brain.index.tables import Index, Tables, get_meta
from second_brain.index.view import View
from second_brain.index.weights import Term
from second_brain.language.markup import BLOCK_REFERENCE, one_line
from second_brain.language.periods import WRITTEN_LATER_DAYS, Period
from second_brain.language.terms import ENGLISH
from second_brain.language.terms import terms as text_terms
from second_brain.notes.block_ids import block_term, block_words
from second_brain.notes.links import find_links
from second_brain.notes.model import HEADING_SEPARATOR, Place
from second_brain.providers.protocol import Hit, SearchQuery, SearchResult
from second_brain.threads import in_background

CONTEXT_WEIGHT = 0.5
# While vectors are still filling in, the best keyword matches are embedded on the spot.
_EMBEDDED_ON_THE_SPOT = 16
_LINKING_PASSAGES = 5
# A list or a piece of code is followed this many passages each way.
_SECTION_REACH = 50
_FOLLOW_UP_REACH = 6
# A block that is referred to may refer to another, or to itself.
_REFERENCE_DEPTH = 2
COLUMNS = """p.*, n.path, n.signature, coalesce(p.entry, n.title) AS title, n.own_title, n.language,
    (n.aliases != '' OR n.speakers != '') AS has_names, (n.generated OR p.by_model) AS generated, n.private,
    n.digest AS note_digest, (SELECT max(position) + 1 FROM passages WHERE note = n.id) AS note_passages"""
T = TypeVar("T", bound=Tables)


@dataclass
class _Found:
    row: Any
    hit: Hit


class IndexProvider(ABC, Generic[T]):
    """Both indexes give the same signals for the same notes, so one calibration serves both."""

    name: str
    _searches: Searches

    def __init__(self, index: Index[T], embedders: EmbedderChoice, freshness: Freshness, scope: Scope) -> None:
        self._index = index
        self._embedders = embedders
        self._freshness = freshness
        self._scope = scope
        self._view: View | None = None

    def search(self, query: SearchQuery) -> SearchResult:
        """Every file among the hits is checked, and read again if it changed."""
        try:
            result, changed = self._search(query)
        except IndexRebuiltError:
            self._freshness.refresh()
            result, changed = self._search(query)
        if changed:
            self._freshness.refresh([Path(path) for path in changed])
            result, changed = self._search(query)
        result.hits = [hit for hit in result.hits if hit.path not in changed]
        return result

    @contextmanager
    def facts(self, filters: RetrievalFilters | None) -> Iterator[FactReader]:
        with self._index.read() as db:
            roots = self._roots(db)
            condition = within_scope(self._scope) & ~under(path for path, missing in roots.items() if missing)
            if (asked := within_filters(filters, roots)) != EVERYTHING:
                passages = f"EXISTS (SELECT 1 FROM passages p WHERE p.note = n.id AND {asked.sql})"
                condition &= Condition(passages, asked.values)
            # A fact belongs to no one passage, so an unwanted phrase leaves out the whole note.
            for unwanted in map(mentioning, filters.without if filters else ()):
                passages = f"EXISTS (SELECT 1 FROM passages p WHERE p.note = n.id AND {unwanted.sql})"
                condition &= ~Condition(passages, unwanted.values)
            view = self._view = View.read(db, self._scope, self._view)
            yield FactReader(db, view.version, condition, list(roots), _unread_notices(db, view))

    def passage_at(self, path: str, number: int) -> Hit | None:
        """The one that holds a line, row, page or slide of a note in sight, or else its first."""
        visible = within_scope(self._scope)
        query = f"""SELECT {COLUMNS} FROM notes n CROSS JOIN passages p ON p.note = n.id WHERE n.path = ?
            AND ({visible.sql}) AND (p.number <= ? OR p.position = 0) ORDER BY p.position DESC LIMIT 1"""
        with self._index.read() as db:
            found = _all_found(db, db.execute(query, (path, *visible.values, number)), self.name)
        return found[0].hit if found else None

    def embed_word(self, word: str) -> Floats:
        """Only for a collection in English, after a search that had an embedder."""
        embedder = self._embedders.for_language(ENGLISH)
        assert embedder
        return embedder.embed_query(word)

    def refresh_changed(self, signatures: dict[str, str]) -> bool:
        if changed := [Path(path) for path, known in signatures.items() if self._freshness.has_changed(path, known)]:
            self._freshness.refresh(changed)
        return bool(changed)

    @abstractmethod
    def _roots(self, db: T) -> dict[Path, bool]:
        """The folders that were added, and whether each is missing."""

    @abstractmethod
    def _first_passages(self, db: T, condition: Condition, limit: int) -> list[Any]:
        """The `COLUMNS` of the first passage of each note and day, newest first."""

    def _search(self, query: SearchQuery) -> tuple[SearchResult, set[str]]:
        with self._index.read() as db:
            roots = self._roots(db)
            view = self._view = View.read(db, self._scope, self._view)
            condition = view.visible & within_filters(query.filters, roots)
            if missing := [path for path, is_missing in roots.items() if is_missing]:
                condition &= ~under(missing)
            totals = view.totals
            result = SearchResult([], query.text, passages=totals.passages, language=totals.language)
            result.notices += _unread_notices(db, view)
            if query.text and totals.passages:
                notices = list(result.notices)
                try:
                    found = self._gather(db, query, condition, view, result)
                except ModelUnavailableError:
                    # A server failed half-way. It now rests, so this time keywords are used alone.
                    result.notices, result.embedder = notices, None
                    found = self._gather(db, query, condition, view, result)
                # What was decided at some time may have been revised since.
                old = () if query.period else superseded(db, {e.hit.note for e in found if e.hit.generated})
                found = [entry for entry in found if entry.hit.note not in old]
            else:
                found = _all_found(db, self._first_passages(db, condition, query.limit), self.name)
            stale = self._resolve_references(db, [entry.hit for entry in found])
        result.hits = [entry.hit for entry in found]
        for entry in found:
            entry.hit.section = partial(self._section, entry.row)
        result.notices += [
            f"{path} is missing, so its notes were not searched." for path in missing if self._scope.allows(path)
        ]
        signatures = {entry.row["path"]: entry.row["signature"] for entry in found}
        return result, stale | {path for path, known in signatures.items() if self._freshness.has_changed(path, known)}

    def _resolve_references(self, db: T, hits: list[Hit], depth: int = _REFERENCE_DEPTH) -> set[str]:
        """Looked up now, so that nothing stored of a note holds another's words. Gives the files that have changed."""
        stale = set[str]()
        wanted = [(hit, ref[2]) for hit in hits if "((" in hit.text for ref in BLOCK_REFERENCE.finditer(hit.text)]
        if not depth or not wanted:
            return stale
        view = View.read(db, self._scope, self._view)
        condition = view.visible & ~under(path for path, missing in self._roots(db).items() if missing)
        keywords = self._searches.keywords(db, view)
        for hit, block in wanted:
            holders = _load(db, keywords.having(block_term(block), condition), self.name).values()
            # A graph may have been copied, so the nearest file is the one meant.
            holder = max(holders, key=lambda h: _shared_folders(h.hit, hit), default=None)
            if holder is None:
                continue
            if self._freshness.has_changed(holder.row["path"], holder.row["signature"]):
                stale.add(holder.row["path"])
                continue
            target = holder.hit
            stale |= self._resolve_references(db, [target], depth - 1)
            words = target.as_markdown(block_words(block, target.text, target.pieces))
            hit.references[block] = one_line(words) or target.heading.rpartition(HEADING_SEPARATOR)[2] or target.title
            hit.terms += text_terms(hit.references[block], hit.language)
            hit.public &= target.public
        return stale

    def _section(self, row: Any) -> list[Hit]:
        """Empty if the note has changed since the row was read, or the index has failed: the passage still stands."""
        query = f"""SELECT {COLUMNS} FROM notes n CROSS JOIN passages p ON p.note = n.id WHERE n.path = ?
            AND n.digest = ? AND p.part = ? AND p.heading = ? AND p.position BETWEEN ? AND ? ORDER BY p.position"""
        near = (row["position"] - _SECTION_REACH, row["position"] + _SECTION_REACH)
        try:
            with self._index.read() as db:
                rows = db.execute(query, (row["path"], row["note_digest"], row["part"], row["heading"], *near))
                hits = [entry.hit for entry in _all_found(db, rows, self.name)]
                self._resolve_references(db, hits)
                return hits
        except StorageError as error:
            if isinstance(error, IndexRebuiltError):
                self._freshness.refresh()
            return []

    def _gather(
        self, db: T, query: SearchQuery, condition: Condition, view: View, result: SearchResult
    ) -> list[_Found]:
        keywords = self._searches.keywords(db, view)
        embedder = self._embedder(db, view, result)
        remote = bool(embedder and embedder.remote)
        if remote and result.embedded_fraction < 1 and view.scope.private:
            result.notices.append("Private notes are searched by keyword alone, because the embedder is remote.")
        # The context is the last exchange, which may quote a private note.
        context_vector = (
            _start_embedding(embedder, query.context) if embedder and query.context and not remote else None
        )
        vector = _start_embedding(embedder, query.text) if embedder else None
        if embedder and (mended := keywords.mend_spelling(query.text, embedder.knows_word)) != query.text:
            result.text, vector = mended, _start_embedding(embedder, mended)
        result.terms = keywords.terms(result.text)
        asked = {term.forms for term in result.terms}
        context = [t for t in keywords.terms(query.context, or_small_words=False) if t.forms not in asked]

        def find(terms: list[Term], vector: Callable[[], Floats] | None, where: Condition, limit: int) -> list[int]:
            if vector is None or not result.embedded_fraction:
                return keywords.candidates(terms, where, limit)
            nearest = self._searches.start_nearest(db, view, vector, where, limit)
            return keywords.candidates(terms, where, limit) + nearest()

        ids = find(result.terms, vector, condition, query.limit)
        if not ids and query.filters and query.filters.exact:
            # A phrase such as "=>" has no word to be found by.
            ids = _any_passages(db, condition, query.limit)
        if query.context:
            mixed = (lambda: vector() + CONTEXT_WEIGHT * context_vector()) if vector and context_vector else None
            ids += find(result.terms + context, mixed, condition, query.limit // 2)
            ids += _around(db, find(context, context_vector, condition, 1), condition)
        if query.period:
            ids += find(result.terms, vector, condition & _during(query.period), query.limit // 2)
            result.dated_span = view.dated_span(db)
        found = _load(db, ids, self.name)
        for entry in found.values():
            entry.hit.keyword = keywords.score(result.terms, entry.hit.terms)
        _follow_links(db, found, result.terms, condition, keywords)
        for entry in found.values():
            entry.hit.context_keyword = keywords.score(context, entry.hit.terms)
        if embedder and vector is not None:
            known = self._searches.stored_vectors(db, list(found)) if result.embedded_fraction > 0 else {}
            may_send = {key: entry for key, entry in found.items() if not (remote and entry.row["private"])}
            meant, earlier = vector(), context_vector() if context_vector else None
            for passage_id, stored in _completed(known, may_send, embedder).items():
                hit = found[passage_id].hit
                hit.similarity = float(stored @ meant)
                hit.context_similarity = 0.0 if earlier is None else float(stored @ earlier)
        return list(found.values())

    def _embedder(self, db: T, view: View, result: SearchResult) -> Embeds | None:
        result.embedded_fraction = 0.0
        embedder = self._embedders.for_language(view.index_language)
        try:
            if embedder is None:
                raise ModelUnavailableError("the embedder is switched off")
            embedder.load()
        except ModelUnavailableError as error:
            result.notices.append(f"Keyword search alone was used, because {error}.")
            return None
        result.embedder = embedder.name
        if get_meta(db, "embedder") == embedder.identity:
            result.embedded_fraction = 1 - view.unembedded(db) / view.totals.passages
        if result.embedded_fraction < 1:
            share = int(100 * result.embedded_fraction)
            result.notices.append(f"{share}% of the notes are searched by meaning so far; all are searched by keyword.")
        return embedder


def _start_embedding(embedder: Embeds, text: str) -> Callable[[], Floats]:
    """The model works beside the search by keyword. What this gives waits for its vector."""
    return in_background(partial(embedder.embed_query, text), share_context=True).result


def _all_found(db: Tables, rows: Iterable[Any], provider: str) -> list[_Found]:
    """A note's aliases and speakers may be thousands, so they are read once and shared by its passages."""
    rows, names = list(rows), {}
    if notes := ", ".join({str(row["note"]) for row in rows if row["has_names"]}):
        for note, aliases, speakers in db.execute(f"SELECT id, aliases, speakers FROM notes WHERE id IN ({notes})"):
            names[note] = tuple(aliases.splitlines()), tuple(speakers.splitlines())
    return [_found(row, provider, *names.get(row["note"], ((), ()))) for row in rows]


def _unread_notices(db: Tables, view: View) -> list[str]:
    unread = db.execute("SELECT path FROM skipped WHERE reason = ?", (WAITING,)).fetchall()
    count = sum(view.may_name(path) for (path,) in unread)
    return [f"{count} of your documents {'is' if count == 1 else 'are'} not read yet."] * bool(count)


def _found(row: Any, provider: str, aliases: tuple[str, ...], speakers: tuple[str, ...]) -> _Found:
    hit = Hit(
        id=hashlib.blake2b(f"{row['path']} {row['position']}".encode(), digest_size=8).hexdigest(),
        provider=provider,
        text=row["text"],
        title=row["title"],
        path=row["path"],
        heading=row["heading"],
        place=Place(row["unit"], row["number"]),
        position=row["position"],
        note_passages=row["note_passages"],
        kind=row["kind"],
        context=row["context"],
        date=date.fromisoformat(row["date"]),
        dated=bool(row["dated"]),
        days=row["dated"] or 1,
        generated=bool(row["generated"]),
        public=not row["private"],
        language=row["language"],
        aliases=aliases,
        speakers=speakers,
        terms=row["terms"].split(),
        repeated=row["repeated"],
        layout=row["layout"],
    )
    return _Found(row, hit)


def _load(db: Tables, ids: list[int], provider: str) -> dict[int, _Found]:
    listed = ", ".join(map(str, set(ids))) or "NULL"
    rows = db.execute(
        f"SELECT {COLUMNS} FROM passages p CROSS JOIN notes n ON n.id = p.note WHERE p.id IN ({listed}) ORDER BY p.id"
    )
    return {entry.row["id"]: entry for entry in _all_found(db, rows, provider)}


def _shared_folders(one: Hit, other: Hit) -> int:
    return len(set(Path(one.note).parents) & set(Path(other.note).parents))


def _any_passages(db: Tables, condition: Condition, limit: int) -> list[int]:
    query = f"""SELECT p.id FROM passages p CROSS JOIN notes n ON n.id = p.note WHERE {condition.sql}
        ORDER BY p.date DESC, n.path, p.position LIMIT ?"""
    return [row[0] for row in db.execute(query, (*condition.values, limit))]


def _around(db: Tables, ids: list[int], condition: Condition) -> list[int]:
    """A follow-up is mostly answered near the last answer, in words that no search for it would find."""
    near = f"""SELECT p.id FROM passages last CROSS JOIN notes n ON n.id = last.note
        CROSS JOIN passages p ON p.note = n.id WHERE last.id IN ({", ".join(map(str, ids)) or "NULL"})
        AND abs(p.position - last.position) <= {_FOLLOW_UP_REACH} AND ({condition.sql})"""
    return [row[0] for row in db.execute(near, condition.values)]


def _during(period: Period) -> Condition:
    end = period.end + min(timedelta(WRITTEN_LATER_DAYS), date.max - period.end)
    dated = Condition(f"p.dated IN (0, {WRITTEN})" if period.relative else f"p.dated IN ({WRITTEN})")
    if not period.any_year:
        return dated & between(period.start, end)
    if (end - period.start).days >= 365:
        return dated
    either = "AND" if period.start.year == end.year else "OR"
    days = (f"{period.start:%m-%d}", f"{end:%m-%d}")
    return dated & Condition(f"p.dated > 1 OR (substr(p.date, 6) >= ? {either} substr(p.date, 6) <= ?)", days)


def _follow_links(
    db: Tables, found: dict[int, _Found], terms: list[Term], condition: Condition, keywords: KeywordSearch
) -> None:
    """A link whose label fits the question speaks for the note it leads to, like an alias."""
    half = sum(term.weight for term in terms) / 2
    for entry in sorted(found.values(), key=lambda e: (-e.hit.keyword, e.hit.id))[:_LINKING_PASSAGES]:
        for link in find_links(entry.hit.text):
            label = text_terms(link.label, entry.hit.language)
            if sum(term.weight for term in terms if not term.forms.isdisjoint(label)) <= half:
                continue
            rows = db.execute(
                f"""SELECT {COLUMNS} FROM names CROSS JOIN notes n ON n.id = names.note
                CROSS JOIN passages p ON p.note = n.id
                WHERE name = ? AND p.position = 0 AND ({condition.sql}) ORDER BY n.path LIMIT 2""",
                (link.target, *condition.values),
            )
            for linked in _all_found(db, rows, entry.hit.provider):
                target = found.setdefault(linked.row["id"], linked)
                if unseen := [term for term in label if term not in target.hit.terms]:
                    aliases = (link.label, *target.hit.aliases)
                    target.hit = replace(target.hit, aliases=aliases, terms=target.hit.terms + unseen)
                target.hit.keyword = keywords.score(terms, target.hit.terms)


def _completed(vectors: dict[int, Floats], found: dict[int, _Found], embedder: Embeds) -> dict[int, Floats]:
    best = sorted(found, key=lambda i: (-found[i].hit.keyword, found[i].hit.id))[:_EMBEDDED_ON_THE_SPOT]
    if lacking := [found[i].row for i in best if i not in vectors]:
        texts = embedding_texts(lacking)
        vectors.update(zip((row["id"] for row in lacking), embedder.embed_passages(texts), strict=True))
    return vectors
