"""A note as either database takes it: with its terms, and the text that each passage is embedded from."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from second_brain.index.facts import fact_rows
from second_brain.language.markup import for_models, plain_text
from second_brain.language.terms import terms
from second_brain.notes.block_ids import block_terms
from second_brain.notes.model import Facts, Note

# Raise this when the schema, the passages or the terms change: the index is then built again.
FORMAT = 4
# Each passage is also indexed under its note's names, as long as they come to no more terms than this.
_MOST_REPEATED_TERMS = 100


def embedding_text(own_title: str, heading: str, context: str, plain: str) -> str:
    """It leaves out the file's name, so that renaming a note changes no vector."""
    return " ".join(filter(None, [", ".join(filter(None, [own_title, heading])), context, for_models(plain)]))


@dataclass(frozen=True)
class PreparedNote:
    """A note with its terms worked out, so that the write lock is held briefly."""

    path: Path
    signature: str
    digest: bytes
    note: Note
    rows: list[tuple[str, int, bytes]]
    facts: dict[str, Sequence[Sequence[object]]]

    @classmethod
    def of(cls, path: Path, signature: str, digest: bytes, note: Note) -> "PreparedNote":
        about, others = _name_terms(path, note)
        rows = []
        for passage in note.passages:
            plain = plain_text(passage.text)
            found = about + terms(f"{passage.title} {passage.heading} {passage.context} {plain}", note.language)
            found += block_terms(passage.text)
            text = embedding_text(passage.title or note.own_title, passage.heading, passage.context, plain)
            rows.append((" ".join(found), len(found), hashlib.blake2b(text.encode(), digest_size=12).digest()))
        if rows and others:
            placed = {term for row in rows for term in row[0].split()}
            found = rows[0][0].split() + [term for term in others if term not in placed]
            rows[0] = (" ".join(found), len(found), rows[0][2])
        return cls(path, signature, digest, replace(note, facts=Facts()), rows, fact_rows(note))


def _name_terms(path: Path, note: Note) -> tuple[list[str], list[str]]:
    """The terms that every passage repeats, and those that the first one gets unless some passage has them."""
    of_file = terms(f"{path.parent.name} {path.stem}", note.language)
    every = terms(" ".join([note.title, *note.aliases, *note.tags]), note.language)
    every += [term for term in of_file if term not in every]
    if len(every) <= _MOST_REPEATED_TERMS:
        return every, []
    names = [*terms(note.title, note.language), *of_file, *terms(" ".join(note.aliases), note.language)]
    return list(dict.fromkeys(names))[:_MOST_REPEATED_TERMS], list(dict.fromkeys(every))


def embedding_texts(rows: Iterable[Any]) -> list[str]:
    """For stored passages, each with its note's `own_title`."""
    return [embedding_text(row["own_title"], row["heading"], row["context"], plain_text(row["text"])) for row in rows]
