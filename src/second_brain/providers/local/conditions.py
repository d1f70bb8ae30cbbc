"""Filters and scopes as SQL conditions over `notes n` and `passages p`, in SQL that SQLite and Postgres both read."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from second_brain.contracts import RetrievalFilters
from second_brain.notes.links import tag_name
from second_brain.providers.scope import Scope


@dataclass(frozen=True)
class Condition:
    sql: str = "TRUE"
    values: tuple[object, ...] = ()

    def __and__(self, other: "Condition") -> "Condition":
        if EVERYTHING in (self, other):
            return other if self == EVERYTHING else self
        return Condition(f"({self.sql}) AND ({other.sql})", self.values + other.values)

    def __invert__(self) -> "Condition":
        return Condition(f"NOT ({self.sql})", self.values)


EVERYTHING = Condition()


def under(paths: Iterable[Path], column: str = "n.path") -> Condition:
    """At or below any of the paths. A range, unlike LIKE, uses the index and has no wildcards."""
    values: list[str] = []
    for path in paths:
        stem = str(path).rstrip(os.sep)
        values += [stem, stem + os.sep, stem + chr(ord(os.sep) + 1)]
    one = f"{column} = ? OR {column} >= ? AND {column} < ?"
    return Condition(" OR ".join([one] * (len(values) // 3)) or "FALSE", tuple(values))


def within_scope(scope: Scope) -> Condition:
    condition = EVERYTHING if scope.private else Condition("NOT n.private")
    if scope.include:
        condition &= under(scope.include)
    if scope.exclude:
        condition &= ~under(scope.exclude)
    return condition


def within_filters(filters: RetrievalFilters | None, roots: Iterable[Path]) -> Condition:
    condition = EVERYTHING
    if filters is None:
        return condition
    if filters.since or filters.until:
        days = (str(filters.since or "0000"), str(filters.until or "9999-99"))
        condition &= Condition("p.dated IN (0, 1) AND p.date BETWEEN ? AND ?", days)
    for tag in map(tag_name, filters.tags):
        nested = "EXISTS (SELECT 1 FROM tags WHERE note = n.id AND (tag = ? OR substr(tag, 1, ?) = ?))"
        condition &= Condition(nested, (tag, len(tag) + 1, f"{tag}/"))
    if filters.folder:
        condition &= under(folders_meant(filters.folder, roots))
    if filters.file_type:
        extension = filters.file_type.lower().lstrip("*.")
        condition &= Condition("n.extension = ?", ("." + {"markdown": "md", "text": "txt"}.get(extension, extension),))
    return condition


def folders_meant(name: str | os.PathLike[str], roots: Iterable[Path]) -> list[Path]:
    """A path may be absolute, relative to a root or to the current folder, or start with a root's name."""
    path = Path(os.path.expanduser(name))
    bases = [base for root in roots for base in (root, root.parent)]
    meant = [os.path.realpath(path), os.path.abspath(path), *(os.path.normpath(base / path) for base in bases)]
    return [Path(text) for text in dict.fromkeys(meant)]
