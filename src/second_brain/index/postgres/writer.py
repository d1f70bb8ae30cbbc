"""Copies notes from a local index into a space, and takes them out, keeping the counts in step."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from second_brain.encoders.network import Floats
from second_brain.index.facts import FACT_COLUMNS
from second_brain.index.postgres.space import SpaceTables
from second_brain.index.postgres.vectors import from_halfvec, put_vectors
from second_brain.index.tables import get_meta

_NOTE = (
    "path, signature, digest, extension, title, own_title, language, aliases, speakers, private, generated, warnings"
)
_PASSAGE = """position, date, dated, length, digest, unit, number, kind, heading, context, repeated, text, terms,
    layout, entry, part, by_model"""
_OF_A_NOTE = ("names", "tags", "links", *FACT_COLUMNS)


def replace_notes(db: SpaceTables, local: sqlite3.Connection, machine: str, editions: dict[str, str]) -> None:
    """Put the local notes at these paths in place of the space's. A text that is there already keeps its vector."""
    notes = [
        (note, local.execute(f"SELECT {_PASSAGE} FROM passages WHERE note = ? ORDER BY 1", (note["id"],)).fetchall())
        for path in editions
        for note in local.execute(f"SELECT id, {_NOTE} FROM notes WHERE path = ?", (path,)).fetchall()
    ]
    digests = [passage["digest"] for _, passages in notes for passage in passages]
    reuse = """SELECT DISTINCT ON (digest) digest, halfvec_send(vector) FROM passages
        JOIN vectors ON passage = id WHERE digest = ANY(?)"""
    known = {digest: from_halfvec(sent) for digest, sent in db.execute(reuse, (digests,))}
    remove_notes(db, [note["path"] for note, _ in notes])
    ids = (row[0] for row in db.execute("SELECT nextval('ids') FROM generate_series(1, ?)", (len(notes + digests),)))
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in ("notes", *_OF_A_NOTE, "passages")}
    waiting = {}
    for note, passages in notes:
        note_id = next(ids)
        rows["notes"].append((note_id, machine, editions[note["path"]], *note[1:]))
        for table, column in (("names", "name"), ("tags", "tag"), ("links", "target")):
            found = local.execute(f"SELECT {column} FROM {table} WHERE note = ?", (note["id"],))
            rows[table] += [(value, note_id) for (value,) in found]
        for table, columns in FACT_COLUMNS.items():
            facts = local.execute(f"SELECT {columns} FROM {table} WHERE note = ?", (note["id"],))
            rows[table] += [(note_id, *fact) for fact in facts]
        for passage in passages:
            waiting[passage_id := next(ids)] = passage["digest"]
            rows["passages"].append((passage_id, note_id, *passage))
    for table, added in rows.items():
        db.copy(table, added)
    db.copy("unembedded", ((passage_id,) for passage_id in waiting))
    db.execute(
        """INSERT INTO keywords SELECT id, length, array_to_tsvector(string_to_array(terms, ' '))
        FROM passages WHERE id = ANY(?)""",
        (list(waiting),),
    )
    _count(db, [(note["language"], [passage["terms"] for passage in passages]) for note, passages in notes], 1)
    put_vectors(db, get_meta(db, "embedder"), {at: known[digest] for at, digest in waiting.items() if digest in known})
    copy_vectors(db, local, waiting.items())


def copy_vectors(db: SpaceTables, local: sqlite3.Connection, passages: Iterable[tuple[int, bytes]]) -> None:
    """Give each (passage, digest) the vector that the local index has for the same text, if it has one."""
    query = "SELECT vector FROM passages JOIN vectors ON passage = id WHERE digest = ? LIMIT 1"
    vectors: dict[int, Floats] = {
        passage: np.frombuffer(stored, "<f2").astype(np.float32)
        for passage, digest in passages
        for (stored,) in local.execute(query, (digest,))
    }
    put_vectors(db, get_meta(local, "embedder"), vectors)


def remove_notes(db: SpaceTables, paths: Sequence[str]) -> None:
    notes = dict(map(tuple, db.execute("DELETE FROM notes WHERE path = ANY(?) RETURNING id, language", (paths,))))
    if not notes:
        return
    for table in _OF_A_NOTE:
        db.execute(f"DELETE FROM {table} WHERE note = ANY(?)", (list(notes),))
    passages = db.execute("DELETE FROM passages WHERE note = ANY(?) RETURNING id, note, terms", (list(notes),))
    ids, terms = [], {note: list[str]() for note in notes}
    for passage, note, found in passages:
        ids.append(passage)
        terms[note].append(found)
    for table in ("keywords", "vectors", "unembedded"):
        db.execute(f"DELETE FROM {table} WHERE passage = ANY(?)", (ids,))
    _count(db, [(language, terms[note]) for note, language in notes.items()], -1)


def _count(db: SpaceTables, notes: list[tuple[str, list[str]]], sign: int) -> None:
    """Each note is its language and the terms of its passages."""
    vocabulary, totals = Counter[str](), dict[str, Counter[str]]()
    for language, passages in notes:
        split = [found.split() for found in passages]
        totals.setdefault(language, Counter()).update(notes=1, passages=len(split), length=sum(map(len, split)))
        for terms in split:
            vocabulary.update(set(terms))
    for language, total in totals.items():
        db.execute(
            """INSERT INTO totals AS t VALUES (?, ?, ?, ?) ON CONFLICT (language) DO UPDATE SET
            notes = t.notes + excluded.notes, passages = t.passages + excluded.passages,
            length = t.length + excluded.length""",
            (language, *(sign * total[column] for column in ("notes", "passages", "length"))),
        )
    db.execute(
        """INSERT INTO vocabulary AS v SELECT * FROM unnest(?::text[], ?::bigint[])
        ON CONFLICT (term) DO UPDATE SET doc = v.doc + excluded.doc""",
        (list(vocabulary), [sign * count for count in vocabulary.values()]),
    )
    if sign < 0:
        db.execute("DELETE FROM vocabulary WHERE term = ANY(?) AND doc <= 0", (list(vocabulary),))
