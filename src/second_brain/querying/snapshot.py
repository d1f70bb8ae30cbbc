"""The notes that one caller sees, as a database in memory. Each table is filled when it is first needed.

It is SQLite whatever holds the index, and a hidden note is absent because it was never copied in.
"""

import json
import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from second_brain.index.facts import FACT_COLUMNS, FactReader
from second_brain.index.paths import as_published, at_and_above
from second_brain.querying.columns import Table, Typing, type_columns, type_property
from second_brain.querying.families import GRID_COLUMNS, STANDARD_TABLES, Family, families_of, quoted

_TEXT = "TEXT COLLATE NOCASE"
_SCHEMA = f"""
CREATE TABLE notes (path TEXT, title {_TEXT}, folder {_TEXT}, type {_TEXT}, date TEXT, modified TEXT, words INTEGER);
CREATE INDEX notes_by_path ON notes (path);
CREATE TABLE properties (path TEXT, key {_TEXT}, value {_TEXT}, number NUMERIC, date TEXT);
CREATE INDEX properties_by_key ON properties (key, path);
CREATE TABLE tags (path TEXT, tag {_TEXT});
CREATE TABLE links (path TEXT, target {_TEXT});
CREATE TABLE tasks (
    path TEXT, line INTEGER, heading {_TEXT}, text {_TEXT}, state {_TEXT}, due TEXT, scheduled TEXT, done TEXT,
    priority {_TEXT});
CREATE TABLE tables (name TEXT, path TEXT, heading TEXT, columns TEXT, rows INTEGER);
"""
_SQL_TYPES = {"text": _TEXT, "number": "NUMERIC", "date": "TEXT"}


class Listed(NamedTuple):
    title: str
    signature: str
    digest: bytes
    generated: bool
    type: str
    date: str | None
    modified: str
    words: int


@dataclass(frozen=True)
class Cells:
    """A family's rows as they are written, column by column. A row's place among them is its rowid less one."""

    columns: list[list[str]]
    typings: list[Typing]
    paths: list[str]
    lines: list[int]
    tables: list[Table]


def listing(reader: FactReader) -> dict[str, Listed]:
    columns = "n.title, n.signature, n.digest, n.generated, substr(n.extension, 2), f.date, f.modified, f.words"
    return {path: Listed(*rest) for path, *rest in sorted(map(tuple, reader.rows("facts", columns)))}


class Snapshot:
    def __init__(self, reader: FactReader, notes: dict[str, Listed], date_order: str | None) -> None:
        self.reader = reader
        """The transaction that is open now."""
        self.notes = notes
        self.db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        weakref.finalize(self, self.db.close)
        self.db.executescript(_SCHEMA)
        self.property_typings: dict[str, Typing] = {}
        self.property_lines: dict[tuple[str, str], int] = {}
        self.kept: dict[type, object] = {}
        """What others have worked out from it, which lasts as long as it does."""
        self._date_order = date_order
        self._folders: dict[str, str] = {}
        self._filled: set[str] = set()
        self._cells: dict[Family, Cells] = {}

    @cached_property
    def families(self) -> list[Family]:
        return families_of(self.reader.rows("grids", GRID_COLUMNS))

    @cached_property
    def family_by_name(self) -> dict[str, Family]:
        """By its own name, and by each member's."""
        return {name: f for f in self.families for name in (f.name, *(member.name for member in f.members))}

    def columns_of(self, name: str) -> list[str]:
        """Of a standard table, or of one that is filled."""
        return [column for (column,) in self.db.execute("SELECT name FROM pragma_table_info(?)", (name,))]

    def signatures_behind(self, names: Iterable[str]) -> dict[str, str]:
        """Of the notes that these tables have rows from. A name that is no table's is passed over."""
        paths: set[str] = set()
        for name in set(names):
            if name in STANDARD_TABLES:
                self.fill(name)
                paths.update(path for (path,) in self.db.execute(f"SELECT DISTINCT path FROM {name}"))
            elif family := self.family_by_name.get(name):
                paths.update(member.path for member in family.members)
        return {path: self.notes[path].signature for path in paths}

    def fill(self, *names: str) -> None:
        """Standard tables, or those of the notes, by name."""
        for name in (name for name in names if name not in self._filled):
            if name in STANDARD_TABLES:
                self._insert(name, list(getattr(self, f"_{name}")()))
            for family in self.families if name not in STANDARD_TABLES else ():
                if name == family.name or any(name == member.name for member in family.members):
                    self.cells(family)
            self._filled.add(name)

    def cells(self, family: Family) -> Cells:
        """It also makes the family's table, and a view of it for each member."""
        if family not in self._cells:
            cells = self._cells[family] = self._read(family)
            typed = list(zip(family.columns, cells.typings, cells.columns, strict=True))
            columns = ", ".join(f"{quoted(name)} {_SQL_TYPES[typing.type]}" for name, typing, _ in typed)
            self.db.execute(f"CREATE TABLE {quoted(family.name)} ({columns}, path TEXT, line INTEGER)")
            values = [typing.values_of(column, cells.tables) for _, typing, column in typed]
            self._insert(family.name, list(zip(*values, cells.paths, cells.lines, strict=True)))
            end = 0
            for member in family.members if len(family.members) > 1 else ():
                rows = f"{quoted(family.name)} WHERE rowid BETWEEN {end + 1} AND {(end := end + member.size)}"
                self.db.execute(f"CREATE VIEW {quoted(member.name)} AS SELECT * FROM {rows}")
        return self._cells[family]

    def folder_of(self, path: str) -> str:
        """Below the folder that was added."""
        parent = path[: max(path.rfind("/"), path.rfind("\\")) + 1]
        if parent not in self._folders:
            folder = as_published(parent)
            below = ["/".join(folder.parts[len(root.parts) :]) for root in at_and_above(folder) if root in self._roots]
            self._folders[parent] = max(below, key=len, default="")
        return self._folders[parent]

    @cached_property
    def _roots(self) -> set[PurePath]:
        return set(map(as_published, self.reader.roots))

    def _read(self, family: Family) -> Cells:
        grids = [
            (member.path, json.loads(lines), json.loads(cells), mark)
            for member in family.members
            for _, lines, cells, mark in self.reader.rows(
                "grids",
                "f.lines, f.cells, f.decimal_mark",
                "n.path = ? AND f.position = ?",
                member.path,
                member.position,
            )
        ]
        columns = [list(chain(*parts)) for parts in zip(*(cells for _, _, cells, _ in grids), strict=True)]
        paths = [path for path, lines, *_ in grids for _ in lines]
        tables = [Table(len(lines), mark) for _, lines, _, mark in grids]
        typings = type_columns(family.columns, columns, self._date_order, tables)
        return Cells(columns, typings, paths, [line for _, lines, *_ in grids for line in lines], tables)

    def _insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            with self.db:
                self.db.execute("BEGIN")
                self.db.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def _notes(self) -> Iterable[Sequence[object]]:
        for path, note in self.notes.items():
            yield path, note.title, self.folder_of(path), note.type, note.date, note.modified, note.words

    def _properties(self) -> Iterable[Sequence[object]]:
        rows, by_key = sorted(map(tuple, self.reader.rows("properties", "f.line, f.key, f.value"))), defaultdict(list)
        for path, line, key, value in rows:
            by_key[key].append(value)
            self.property_lines.setdefault((path, key), line)
        numbers, dates = {}, {}
        for key, values in by_key.items():
            self.property_typings[key], numbers[key], dates[key] = type_property(key, values, self._date_order)
        for path, _, key, value in rows:
            yield path, key, value, numbers[key].get(value), dates[key].get(value)

    def _tags(self) -> Iterable[Sequence[object]]:
        return sorted(map(tuple, self.reader.rows("tags", "f.tag")))

    def _links(self) -> Iterable[Sequence[object]]:
        return sorted(set(map(tuple, self.reader.rows("links", "f.target"))))

    def _tasks(self) -> Iterable[Sequence[object]]:
        columns = ", ".join(f"f.{name}" for name in FACT_COLUMNS["tasks"].split(", "))
        return sorted(map(tuple, self.reader.rows("tasks", columns)), key=lambda task: task[:4])

    def _tables(self) -> Iterable[Sequence[object]]:
        for family in self.families:
            for member in family.members:
                yield member.name, member.path, member.heading, ", ".join(family.columns), member.size
