"""Filters and scopes as SQL conditions over `notes n` and `passages p`, in SQL that SQLite and Postgres both read."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PureWindowsPath

from second_brain.contracts import RetrievalFilters
from second_brain.index.paths import as_published, is_foreign, joined
from second_brain.index.scope import Scope
from second_brain.language.literal import number_pattern, phrase_pattern
from second_brain.language.markup import one_line
from second_brain.language.terms import fold
from second_brain.notes.links import tag_name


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
_LONGEST_CHAIN = 50
# A passage's `dated` is how many days its written date covers, or 0 when it has only its file's time.
_LENGTHS = (1, 7, 28, 29, 30, 31)
WRITTEN = ", ".join(map(str, _LENGTHS))


def between(first: date, last: date) -> Condition:
    """Passages that cover any of these days."""
    starts = {length: str(date.fromordinal(max(first.toordinal() - length + 1, 1))) for length in _LENGTHS}
    reaches = " ".join(f"WHEN {length} THEN '{start}'" for length, start in starts.items())
    sql = f"p.dated IN (0, {WRITTEN}) AND p.date BETWEEN ? AND ? AND p.date >= CASE p.dated {reaches} ELSE ? END"
    return Condition(sql, (min(starts.values()), str(last), str(first)))


def under(paths: Iterable[Path], column: str = "n.path") -> Condition:
    """At or below any of the paths. A range, unlike LIKE, uses the index and has no wildcards."""
    ranges, values = [], []
    for path in map(as_published, paths):
        separator = "\\" if isinstance(path, PureWindowsPath) else "/"
        compared, stem = column, str(path).rstrip(separator)
        if separator == "\\" and is_foreign(path):
            # Windows ignores case, and its disk is not here to give the spelling. SQL lowers ASCII alone.
            compared, stem = f"lower({column})", re.sub("[A-Z]+", lambda found: found[0].lower(), stem)
        ranges.append(f"{compared} = ? OR {compared} >= ? AND {compared} < ?")
        values += [stem, stem + separator, stem + chr(ord(separator) + 1)]
    return Condition(_any_of(ranges) or "FALSE", tuple(values))


def _any_of(tests: list[str]) -> str:
    """In halves, since SQLite refuses a chain of a thousand."""
    if (half := len(tests) // 2) < _LONGEST_CHAIN // 2:
        return " OR ".join(tests)
    return f"({_any_of(tests[:half])}) OR ({_any_of(tests[half:])})"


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
        condition &= between(filters.since or date.min, filters.until or date.max)
    for tag in map(tag_name, filters.tags):
        nested = "EXISTS (SELECT 1 FROM tags WHERE note = n.id AND (tag = ? OR substr(tag, 1, ?) = ?))"
        condition &= Condition(nested, (tag, len(tag) + 1, f"{tag}/"))
    if filters.folder:
        condition &= under(folders_meant(filters.folder, roots))
    if filters.file_type:
        extension = filters.file_type.lower().lstrip("*.")
        condition &= Condition("n.extension = ?", ("." + {"markdown": "md", "text": "txt"}.get(extension, extension),))
    for pair in filters.where:
        condition &= _with_property(pair)
    if filters.exact:
        condition &= _matching(("p.text", "p.heading"), phrase_pattern(filters.exact))
    for phrase in filters.without:
        condition &= ~mentioning(phrase)
    return condition


def mentioning(phrase: str) -> Condition:
    return _matching(("p.text", "p.heading", "coalesce(p.entry, n.title)"), phrase_pattern(phrase))


def _matching(columns: tuple[str, ...], pattern: str) -> Condition:
    tests = " OR ".join(f"regexp_match({column}, ?) IS NOT NULL" for column in columns)
    return Condition(f"({tests})", (pattern,) * len(columns))


def _with_property(pair: str) -> Condition:
    key, _, written = pair.partition("=")
    value = fold(one_line(written))
    number = number_pattern(value)
    same = _matching(("folded",), number) if number else Condition("folded = ?", (value,))
    query = f"EXISTS (SELECT 1 FROM properties WHERE note = n.id AND key = ? AND {same.sql})"
    return Condition(query, (key.strip().lower(), *same.values))


def folders_meant(name: str | os.PathLike[str], roots: Iterable[Path]) -> list[Path]:
    """A path may be absolute, relative to a root or to the current folder, or start with a root's name."""
    path = Path(os.path.expanduser(name))
    # On Windows, paths that differ in case are equal, and the index has the root's own spelling.
    spelling = {root: root for root in roots}
    bases = [base for root in map(as_published, spelling) for base in (root, root.parent)]
    meant = [Path(os.path.realpath(path)), Path(os.path.abspath(path)), *(joined(base, path) for base in bases)]
    return [spelling.get(each, each) for each in dict.fromkeys(meant)]
