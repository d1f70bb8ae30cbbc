"""The notes nearest to a note: by its stored vectors, or by its telling words when it has none."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from second_brain.index.conditions import Condition
from second_brain.index.keywords import KeywordSearch
from second_brain.index.searches import Searches
from second_brain.index.tables import Tables
from second_brain.index.view import View
from second_brain.index.weights import Term
from second_brain.language.markup import plain_text
from second_brain.language.terms import words

# A long note is represented by its start.
_MOST_PASSAGES = 200
_WORDS_WEIGHED = 100
_TELLING_WORDS = 12
_PASSAGES_A_NOTE = 8


def nearest_notes(
    db: Tables, view: View, searches: Searches, note: Any, among: Condition, count: int
) -> tuple[list[str], Literal["meaning", "keywords"]]:
    """Their paths, nearest first, and how they were found."""
    query = f"SELECT id, heading, text, terms FROM passages WHERE note = ? ORDER BY position LIMIT {_MOST_PASSAGES}"
    passages = db.execute(query, (note["id"],)).fetchall()
    keywords = searches.keywords(db, view)
    if vectors := searches.stored_vectors(db, [passage["id"] for passage in passages]):
        centre = np.mean([vectors[passage["id"]] for passage in passages if passage["id"] in vectors], axis=0)

        def nearest(condition: Condition, limit: int) -> list[int]:
            return searches.start_nearest(db, view, lambda: centre, condition, limit)()

        if paths := _notes_found(db, nearest, note["id"], among, count):
            return paths, "meaning"
    terms = _telling_terms(keywords, note["title"], passages)
    return _notes_found(db, partial(keywords.candidates, terms), note["id"], among, count), "keywords"


def _telling_terms(keywords: KeywordSearch, title: str, passages: list[Any]) -> list[Term]:
    """Words that are common in the note and rare outside it, though not absent."""
    text = " ".join([title, *(f"{passage['heading']} {plain_text(passage['text'])}" for passage in passages)])
    uses = Counter(words(text))
    own = Counter(term for passage in passages for term in set(passage["terms"].split()))
    terms = keywords.terms(" ".join(word for word, _ in uses.most_common(_WORDS_WEIGHED)), or_small_words=False)
    shared = [term for term in terms if term.count > max(own[form] for form in term.forms)]
    return sorted(shared, key=lambda term: -term.weight * math.log(2 + uses[term.word]))[:_TELLING_WORDS]


def _notes_found(
    db: Tables, find: Callable[[Condition, int], list[int]], own: int, among: Condition, count: int
) -> list[str]:
    """One long note can fill a search, so it is repeated without the notes that it has found."""
    found: dict[int, str] = {}
    while len(found) < count:
        others = Condition(f"n.id NOT IN ({', '.join(map(str, [own, *found]))})")
        if not (ids := find(among & others, count * _PASSAGES_A_NOTE)):
            break
        rows = db.execute(
            f"""SELECT p.id, p.note, n.path FROM passages p CROSS JOIN notes n ON n.id = p.note
            WHERE p.id IN ({", ".join(map(str, ids))})"""
        )
        notes = {passage: (note, path) for passage, note, path in rows}
        # In Postgres, another machine may have removed a passage meanwhile.
        found |= (notes[passage] for passage in ids if passage in notes)
    return list(found.values())[:count]
