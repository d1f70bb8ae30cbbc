"""What a question can be asked of, seen alike: a family of tables, the notes with their properties, or the tasks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from second_brain.index.paths import as_published
from second_brain.notes.front_matter import KNOWN_KEYS
from second_brain.querying.columns import Typing
from second_brain.querying.families import Family, literal, quoted
from second_brain.querying.snapshot import Snapshot

_MOST_KEYS = 150
_SAMPLED = 2000
_OF_THE_NOTE = "path IN (SELECT path FROM {} WHERE {{}})"
Role = Literal["own", "title", "heading", "folder", "tag", "dated"]


class Spot(NamedTuple):
    path: str
    heading: str = ""
    unit: str = "line"
    number: int = 1


@dataclass(eq=False)
class Column:
    name: str
    value: str
    """SQL for its value in a row."""
    written: Sequence[str] | Mapping[int, str]
    """Its cells as they are written, by rowid less one."""
    typing: Typing = field(default_factory=Typing)
    role: Role = "own"
    test: str = "{}"
    """The SQL around a condition on `operand`, for a column that lies in another table."""
    operand: str = ""
    items: Sequence[str] = ()
    """Its distinct values, where a cell may have several."""

    def cell(self, row: int) -> str:
        return self.written.get(row - 1, "") if isinstance(self.written, Mapping) else self.written[row - 1]

    def where(self, condition: str) -> str:
        """`condition` has a question mark for the column."""
        before, _, after = self.test.rpartition("{}")
        return before + condition.replace("?", self.operand or self.value, 1) + after

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.written.values() if isinstance(self.written, Mapping) else self.written))

    @cached_property
    def distinct(self) -> list[str]:
        return list({value.lower(): value for value in reversed(self.items or self.filled)}.values())[::-1]

    @cached_property
    def numbers(self) -> list[float]:
        return sorted({value for value in self.typing.values.values() if isinstance(value, int | float)})

    @cached_property
    def mostly_negative(self) -> bool:
        """As a bank writes what was spent."""
        values = [self.typing.value(cell) for cell in self.filled[:_SAMPLED]]
        return 2 * sum(isinstance(value, int | float) and value < 0 for value in values) > len(values)

    @cached_property
    def holds_years(self) -> bool:
        plain = bool(self.numbers) and not self.typing.before + self.typing.after
        return plain and all(isinstance(n, int) and 1500 < n < 2200 for n in (self.numbers[0], self.numbers[-1]))


@dataclass(eq=False)
class Relation:
    kind: Literal["table", "notes", "tasks"]
    name: str
    """In SQL."""
    about: str
    """The words that it goes by."""
    size: int
    columns: list[Column]
    spot: Callable[[int], Spot]
    snapshot: Snapshot
    paths: Collection[str]
    title: str = ""
    """Of its note, if it lies in one."""

    def __post_init__(self) -> None:
        self.rows_where = lru_cache(maxsize=256)(self._rows_where)

    def _rows_where(self, condition: str) -> int:
        """As the bits of a number, by rowid, so that conditions combine at no cost."""
        [(listed,)] = self.snapshot.db.execute(f"SELECT group_concat(rowid) FROM {self.name} WHERE {condition}")
        bits = np.zeros(self.size + 1, bool)
        bits[np.fromstring(listed or "", np.int64, sep=",")] = True
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def rows_at(self, path: str, line: int | None = None) -> int:
        at_line = f" AND line = {line}" * (line is not None and self.kind != "notes")
        return self.rows_where(f"path = {literal(path)}{at_line}") if path in self.paths else 0

    def listed(self, rows: int) -> list[int]:
        bits = np.frombuffer(rows.to_bytes(self.size // 8 + 1, "little"), np.uint8)
        return list(np.flatnonzero(np.unpackbits(bits, bitorder="little")).tolist())

    def first_in_each_note(self, rows: int) -> list[Spot]:
        listed = self.listed(rows)
        spots = map(self.spot, reversed(listed[:1] if len(self.paths) == 1 else listed))
        return sorted({spot.path: spot for spot in spots}.values())

    @cached_property
    def wordiness(self) -> float:
        """How many words a cell has. In a wordy table, numbers and dates hide in text."""
        cells = [cell for column in self.columns if column.role == "own" for cell in column.filled[:30]]
        return sum(len(cell.split()) for cell in cells) / max(len(cells), 1)

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @cached_property
    def label(self) -> Column:
        """The column that a row is known by: the leftmost of the texts that differ most."""
        texts = [c for c in self.columns if c.role == "own" and c.typing.type == "text" and not c.typing.doubt]
        if self.kind != "table" or not texts:
            return self.columns[0]
        most = max(len(column.distinct) for column in texts)
        return next(column for column in texts if len(column.distinct) >= 0.7 * most)


def of_family(snapshot: Snapshot, family: Family) -> Relation:
    cells, members, name = snapshot.cells(family), family.members, quoted(family.name)
    typed = zip(family.columns, cells.columns, cells.typings, strict=True)
    columns = [Column(column.removesuffix("_"), quoted(column), written, typing) for column, written, typing in typed]
    owners = [member for member in members for _ in range(member.size)]
    if len({member.path for member in members}) > 1:
        snapshot.fill("notes")
        columns.append(_of_the_note(name, "note", "title", [member.title for member in owners], "title"))
    if len({member.heading for member in members}) > 1:
        ends = accumulate(member.size for member in members)
        cases = " ".join(f"WHEN rowid <= {end} THEN {literal(m.heading)}" for m, end in zip(members, ends, strict=True))
        columns.append(Column("heading", f"CASE {cases} END", [member.heading for member in owners], role="heading"))
    days = [snapshot.notes[member.path].date or "" for member in owners] if len(members) > 1 else []
    if any(days) and not any(column.typing.type == "date" for column in columns):
        snapshot.fill("notes")
        columns.append(_of_the_note(name, "the note's date", "date", days, "dated"))

    def spot(row: int) -> Spot:
        member = owners[row - 1]
        return Spot(member.path, member.heading, member.unit, cells.lines[row - 1])

    paths = {member.path for member in members}
    title = members[0].title * (len(paths) == 1)
    return Relation("table", name, about(family), len(owners), columns, spot, snapshot, paths, title)


def about(family: Family) -> str:
    names = [f"{m.title} {m.heading} {as_published(m.path).parent.name}".split() for m in family.members[:20]]
    return " ".join(dict.fromkeys(word for word in names[0] if all(word in name for name in names)))


def of_notes(snapshot: Snapshot) -> Relation:
    snapshot.fill("notes", "properties", "tags")
    paths, notes = list(snapshot.notes), snapshot.notes.values()
    places, by_key = {path: at for at, path in enumerate(paths)}, defaultdict[str, list[tuple[int, str]]](list)
    for path, key, value in snapshot.db.execute("SELECT path, key, value FROM properties"):
        if key not in KNOWN_KEYS or key == "type":
            by_key[key].append((places[path], value))
    # A note without properties has nothing to look up, and is found by search.
    described = [paths[at] for at in sorted({at for pairs in by_key.values() for at, _ in pairs})]
    titles = [snapshot.notes[path].title for path in described] or [""]
    days = [note.date or "" for note in notes]
    columns = [
        Column("title", "title", [note.title for note in notes], role="title", items=titles),
        Column("folder", "folder", list(map(snapshot.folder_of, paths)), role="folder"),
        _tags(snapshot),
        Column("date", "date", days, _dates(days), "dated"),
    ]
    for key in sorted(by_key, key=lambda key: (-len(by_key[key]), key))[:_MOST_KEYS]:
        columns.append(_property(key, by_key[key], snapshot.property_typings[key]))
    return Relation("notes", "notes", "notes", len(paths), columns, lambda row: Spot(paths[row - 1]), snapshot, places)


def of_tasks(snapshot: Snapshot) -> Relation:
    snapshot.fill("tasks")
    names = ("text", "state", "priority", "heading", "due", "scheduled", "done")
    rows = snapshot.db.execute(f"SELECT {', '.join(names)}, path, line FROM tasks").fetchall()
    cells = {name: [row[at] or "" for row in rows] for at, name in enumerate([*names, "path"])}
    columns = [
        Column(name, name, cells[name], _dates(cells[name]) if name in names[4:] else Typing()) for name in names
    ]
    if rows:
        snapshot.fill("notes", "tags")
        columns += [
            _of_the_note("tasks", "note", "title", [snapshot.notes[path].title for path in cells["path"]], "title"),
            _of_the_note("tasks", "folder", "folder", list(map(snapshot.folder_of, cells["path"])), "folder"),
        ]

    def spot(row: int) -> Spot:
        return Spot(cells["path"][row - 1], cells["heading"][row - 1], "line", rows[row - 1][-1])

    return Relation("tasks", "tasks", "tasks", len(rows), columns, spot, snapshot, set(cells["path"]))


def note_date(relation: Relation) -> Column:
    relation.snapshot.fill("notes")
    days = [relation.snapshot.notes[relation.spot(row + 1).path].date or "" for row in range(relation.size)]
    return _of_the_note(relation.name, "the note's date", "date", days, "dated")


def _dates(days: Sequence[str]) -> Typing:
    return Typing("date", {day: day for day in days if day})


def _of_the_note(table: str, name: str, source: str, written: list[str], role: Role) -> Column:
    value = f"(SELECT {source} FROM notes WHERE notes.path = {table}.path)"
    typing = _dates(written) if role == "dated" else Typing()
    return Column(name, value, written, typing, role, _OF_THE_NOTE.format("notes"), source)


def _tags(snapshot: Snapshot) -> Column:
    tags = [tag for (tag,) in snapshot.db.execute("SELECT DISTINCT tag FROM tags ORDER BY 1")]
    return Column("tag", "NULL", {}, Typing(), "tag", _OF_THE_NOTE.format("tags"), "tag", tags)


def _property(key: str, pairs: list[tuple[int, str]], typing: Typing) -> Column:
    written: dict[int, str] = {}
    for at, value in pairs:
        written[at] = f"{written[at]}, {value}" if at in written else value
    operand, own = {"text": "value"}.get(typing.type, typing.type), f"key = {literal(key)}"
    # A day's note may give a number twice, and then it counts twice.
    taken = {"text": "group_concat(value, ', ')", "number": "sum(number)", "date": "max(date)"}[typing.type]
    value = f"(SELECT {taken} FROM properties p WHERE {own} AND p.path = notes.path)"
    test = f"path IN (SELECT path FROM properties WHERE {own} AND {{}})"
    return Column(key, value, written, typing, "own", test, operand, [value for _, value in pairs])
