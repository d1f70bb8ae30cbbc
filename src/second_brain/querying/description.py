"""The tables, described for somebody who is about to write SQL."""

from collections.abc import Container, Sequence
from itertools import accumulate

from second_brain.contracts import QueryResult
from second_brain.contracts.tables import Cell
from second_brain.index.paths import as_published
from second_brain.language.terms import terms
from second_brain.querying.families import STANDARD_TABLES, Family, literal, quoted
from second_brain.querying.fitting import ROOM, shortened, size_of
from second_brain.querying.note_tables import NoteTables
from second_brain.querying.snapshot import Snapshot

_ABOUT = {
    "notes": "Every note. path is absolute, and joins all the tables. type is the file's.",
    "properties": "Front matter and fields; a row for each item of a list.",
    "tags": "A row for each tag of a note.",
    "links": "A row for each link from a note.",
    "tasks": "state is open, done or cancelled.",
    "tables": "Every table in a note or file. Each can be selected from by its name.",
}
_STANDARD_TYPES = dict.fromkeys(("words", "number", "line", "rows"), "number")
_STANDARD_TYPES |= dict.fromkeys(("date", "modified", "due", "scheduled", "done"), "date")
_UNSAMPLED = ("path", "line", "words", "rows", "columns", "key", "value", "number")
_MOST_FAMILIES = 5
_ROOM_FOR_COLUMNS = 800
_ROOM_FOR_KEYS = 1000
_ROOM_FOR_REMARKS = 400
_ROOM_FOR_NAMES = 600
_ROOM_FOR_NOTICES = _ROOM_FOR_NAMES + 500


def describe_tables(tables: NoteTables) -> QueryResult:
    """A row for each table, the largest of the notes' own first, for as many as there is room."""
    with tables.opened() as snapshot:
        snapshot.fill(*STANDARD_TABLES)
        describer = _Describer(snapshot)
        result = QueryResult(
            columns=["name", "rows", "about", "columns"],
            rows=[describer.standard(name) for name in STANDARD_TABLES],
            notices=["Dates are ISO text. Values in brackets are samples."],
        )
        families = sorted(snapshot.families, key=lambda family: -family.size)
        for at, family in enumerate(families):
            result.rows.append(describer.family(family))
            if size_of(result) > ROOM - _ROOM_FOR_NOTICES:
                result.rows.pop()
                names = describer.listed([family.name for family in families[at:]], _ROOM_FOR_NAMES)
                result.notices.append(f"Tables not described here: {names}.")
                describer.has_cut = True
                break
    if describer.has_cut:
        result.truncated = True
        result.notices.append(
            "Cut to fit. For the rest: SELECT name, columns, rows FROM tables; SELECT DISTINCT key FROM properties."
        )
    return result


def describe_for(snapshot: Snapshot, question: str, found: Container[str | None]) -> list[dict[str, Cell]]:
    """The tables that bear on a question, likeliest first. `found` has the paths that a search for it gave.

    Those without `rows` hold no words from the notes.
    """
    asked, describer = set(terms(question)), _Describer(snapshot)

    def shared(text: str) -> int:
        return len(asked.intersection(terms(text.replace("_", " "))))

    def bearing(family: Family) -> tuple[int, int]:
        names = " ".join([*family.columns, *(member.name for member in family.members)])
        return shared(names) + any(member.path in found for member in family.members), family.size

    snapshot.fill("tasks", "properties", "tags")
    described = [describer.family(f) for f in sorted(snapshot.families, key=bearing, reverse=True)[:_MOST_FAMILIES]]
    described += [table for name in ("tasks", "properties", "tags") if (table := describer.standard(name))["rows"]]
    described.sort(key=lambda table: -shared(" ".join(map(str, table.values()))))
    plain: list[dict[str, Cell]] = [
        {"name": name, "about": _ABOUT[name], "columns": ", ".join(snapshot.columns_of(name))}
        for name in ("notes", "links")
    ]
    return [*described[:1], *plain, *described[1:]]


class _Describer:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.has_cut = False

    def standard(self, table: str) -> dict[str, Cell]:
        db, about = self._snapshot.db, _ABOUT[table]
        columns = [
            f"{name} {_STANDARD_TYPES.get(name, 'text')}{'' if name in _UNSAMPLED else self._samples(table, name, 2)}"
            for name in self._snapshot.columns_of(table)
        ]
        if table == "properties" and (typings := self._snapshot.property_typings):
            # The column ignores case, and the typings do not.
            common = "SELECT key, min(value) FROM properties GROUP BY key COLLATE BINARY ORDER BY count(*) DESC, key"
            keys = [f"{_sample(key, 60)} {typings[key].type} ({_sample(value)})" for key, value in db.execute(common)]
            about += f" Keys: {self.listed(keys, _ROOM_FOR_KEYS)}."
            about += self._remarks([typing.remark for typing in typings.values()])
        [size] = db.execute(f"SELECT count(*) FROM {table}").fetchone()
        return {"name": table, "rows": size, "about": about, "columns": ", ".join(columns)}

    def family(self, family: Family) -> dict[str, Cell]:
        typings, first = self._snapshot.cells(family).typings, family.members[0]
        if len(family.members) > 1:
            members = self.listed([member.name for member in family.members], 150)
            about = f"{len(family.members):,} tables with the same header, as one: {members}."
        else:
            file = "/".join(as_published(first.path).parts[-2:])
            about = f"In {shortened(', under '.join(filter(None, [file, first.heading])), 120)}."
        columns = [
            f"{quoted(name)} {typing.type}{f' in {unit}' if (unit := typing.before or typing.after) else ''}"
            for name, typing in zip(family.columns, typings, strict=True)
        ]
        if len(", ".join(columns)) < _ROOM_FOR_COLUMNS:
            most = 3 if len(columns) <= 8 else 1
            named = zip(columns, family.columns, strict=True)
            sampled = [column + self._samples(family.name, name, most) for column, name in named]
            columns = sampled if len(", ".join(sampled)) < _ROOM_FOR_COLUMNS else columns
        return {
            "name": family.name,
            "rows": family.size,
            "about": about + self._remarks([typing.remark for typing in typings]),
            "columns": f"{self.listed(columns, _ROOM_FOR_COLUMNS)}, path text, line number",
        }

    def listed(self, items: Sequence[str], room: int, separator: str = ", ") -> str:
        fitting = sum(end <= room for end in accumulate(len(repr(item)) for item in items))
        if fitting == len(items):
            return separator.join(items)
        self.has_cut = True
        return separator.join([*items[:fitting], f"and {len(items) - fitting:,} more"])

    def _remarks(self, remarks: Sequence[str]) -> str:
        return f" {self.listed([remark for remark in remarks if remark], _ROOM_FOR_REMARKS, ' ')}".rstrip()

    def _samples(self, table: str, column: str, most: int) -> str:
        """The commonest values."""
        values = self._snapshot.db.execute(
            f"SELECT {quoted(column)} FROM {quoted(table)} WHERE {quoted(column)} != '' "
            f"GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {most}"
        )
        samples = ", ".join(_sample(value) for (value,) in values)
        return samples and f" ({samples})"


def _sample(value: str | float, longest: int = 24) -> str:
    return literal(shortened(" ".join(value.split()), longest) if isinstance(value, str) else value)
