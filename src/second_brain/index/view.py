"""The index as one caller has it: every count is taken as if the notes out of its sight did not exist."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from second_brain.index.conditions import EVERYTHING, WRITTEN, Condition, within_scope
from second_brain.index.scope import Scope
from second_brain.index.tables import Tables, get_meta
from second_brain.language.terms import ENGLISH, UNTOLD
from second_brain.notes.formats import MAY_BE_PRIVATE

_MINOR_LANGUAGE_SHARE = 0.002
_MOST_CACHED_COUNTS = 20_000


@dataclass(frozen=True)
class Totals:
    passages: int
    length: int
    languages: tuple[str, ...]
    """The commonest first."""
    language: str
    """English, unless most of the text is not. Notes too short to tell have no say."""
    untold: int = 0
    """How many passages are in notes too short to tell."""

    @classmethod
    def read(cls, db: Tables, without: Iterable[Any] = ()) -> "Totals":
        """`without` has the language and length of each passage to leave out."""
        counts, length = Counter[str](), 0
        for row in db.execute("SELECT * FROM totals"):
            counts[row["language"]] += row["passages"]
            length += row["length"]
        for row in without:
            counts[row["language"]] -= 1
            length -= row["length"]
        passages, untold = counts.total(), counts.pop(UNTOLD, 0)
        told = passages - untold
        common = [name for name in +counts if counts[name] >= _MINOR_LANGUAGE_SHARE * told]
        languages = tuple(sorted(common, key=lambda name: (-counts[name], name)))
        language = ENGLISH if 2 * counts[ENGLISH] >= told else next(n for n in languages if n != ENGLISH)
        return cls(passages, length, languages or (ENGLISH,), language, untold)


@dataclass(frozen=True)
class View:
    """One version of the index, within one scope."""

    version: str
    scope: Scope
    visible: Condition
    totals: Totals
    hidden: NDArray[np.int64]
    """The passages out of sight."""
    index_language: str
    """That of all the notes, in sight or not: one embedder serves the whole index."""
    term_counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, db: Tables, scope: Scope, known: "View | None" = None) -> "View":
        """`known` is used again while nothing has changed."""
        version = f"{get_meta(db, 'identity')} {get_meta(db, 'version')}"
        if known and (known.version, known.scope) == (version, scope) and len(known.term_counts) < _MOST_CACHED_COUNTS:
            return known
        visible, hidden = within_scope(scope), []
        if visible != EVERYTHING:
            tables = "notes n CROSS JOIN passages p ON p.note = n.id"
            query = f"SELECT p.id, n.language, p.length FROM {tables} WHERE NOT ({visible.sql})"
            hidden = db.execute(query, visible.values).fetchall()
        totals, ids = Totals.read(db, hidden), np.array([row["id"] for row in hidden], np.int64)
        return cls(version, scope, visible, totals, ids, (Totals.read(db) if hidden else totals).language)

    def unembedded(self, db: Tables) -> int:
        joins = "CROSS JOIN passages p ON p.id = passage CROSS JOIN notes n ON n.id = p.note"
        query = f"SELECT count(*) FROM unembedded {joins * (self.visible != EVERYTHING)} WHERE {self.visible.sql}"
        return int(db.execute(query, self.visible.values).fetchone()[0])

    def dated_span(self, db: Tables) -> tuple[date, date] | None:
        dated = f"passages p CROSS JOIN notes n ON n.id = p.note WHERE p.dated IN ({WRITTEN}) AND ({self.visible.sql})"
        first, last = (
            db.execute(f"SELECT p.date FROM {dated} ORDER BY p.date {order} LIMIT 1", self.visible.values).fetchone()
            for order in ("ASC", "DESC")
        )
        return (date.fromisoformat(first[0]), date.fromisoformat(last[0])) if first and last else None

    def may_name(self, unread: str) -> bool:
        """Whether a file that was not read may be spoken of. Nobody knows whether it is marked private."""
        path = Path(unread)
        return self.scope.allows(path) and (self.scope.private or path.suffix.lower() not in MAY_BE_PRIVATE)
