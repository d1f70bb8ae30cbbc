"""A note's properties, tasks and tables as both databases store them, and as one caller reads them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, Protocol

from second_brain.contracts import RetrievalFilters
from second_brain.index.conditions import Condition
from second_brain.index.tables import Tables
from second_brain.language.amounts import currency_of, read_amount
from second_brain.language.terms import fold, terms
from second_brain.notes.facts.grids import MOST_COLUMNS
from second_brain.notes.model import HEADING_SEPARATOR, Grid, Note

FACT_COLUMNS = {
    "facts": "date, modified, words",
    "properties": "key, value, folded, line",
    "tasks": "line, heading, text, state, due, scheduled, done, priority",
    "grids": "position, heading, unit, header, currencies, size, terms, lines, cells, decimal_mark",
}
"""Each table also has `note`. A grid's `header`, `lines` and `cells`, which go column by column, are JSON."""
_TELLING_VALUES = 150


def fact_rows(note: Note) -> dict[str, Sequence[Sequence[object]]]:
    facts = note.facts
    return {
        "facts": [(facts.date and str(facts.date), facts.modified and str(facts.modified), facts.words)],
        "properties": [(key, value, fold(value), line) for key, value, line in facts.properties],
        "tasks": [task._replace(heading=_below(note, task.heading)) for task in facts.tasks],
        "grids": [(position, *_grid_row(note, grid)) for position, grid in enumerate(facts.grids)],
    }


def _below(note: Note, heading: str) -> str:
    first, _, rest = heading.partition(HEADING_SEPARATOR)
    return rest if first == note.own_title else heading


def _grid_row(note: Note, grid: Grid) -> tuple[object, ...]:
    columns = list(zip_longest(grid.header, *(row.cells for row in grid.rows), fillvalue=""))[:MOST_COLUMNS]
    common = [cell for column in columns for cell, _ in Counter(column[1:]).most_common(_TELLING_VALUES)]
    currencies = {currency_of(amount.unit) for cell in common if (amount := read_amount(cell))}
    return (
        _below(note, HEADING_SEPARATOR.join(grid.headings)),
        grid.rows[0].place.unit,
        json.dumps([column[0] for column in columns]),
        " ".join(sorted(filter(None, currencies))),
        len(grid.rows),
        " ".join(dict.fromkeys(term for term in terms(" ".join(cell[:80] for cell in common)) if term.isalpha())),
        json.dumps([row.place.number for row in grid.rows]),
        json.dumps([column[1:] for column in columns], ensure_ascii=False, separators=(",", ":")),
        grid.decimal_mark,
    )


@dataclass(frozen=True)
class FactReader:
    """One transaction on an index. Nothing that it gives comes from a note out of sight."""

    db: Tables
    version: str
    visible: Condition
    roots: Sequence[Path]
    notices: Sequence[str] = ()
    """That rows may be missing."""

    def rows(self, table: str, columns: str, where: str = "TRUE", *values: object) -> Iterator[Any]:
        """Each row is its note's path, then the columns. `n` is the note and `f` the table."""
        query = f"""SELECT n.path, {columns} FROM {table} f CROSS JOIN notes n ON n.id = f.note
            WHERE ({self.visible.sql}) AND {where}"""
        yield from self.db.execute(query, (*self.visible.values, *values))


class FactSource(Protocol):
    def facts(self, filters: RetrievalFilters | None) -> AbstractContextManager[FactReader]:
        """The notes in sight that pass the filters."""

    def refresh_changed(self, signatures: dict[str, str]) -> bool:
        """Read again those of the notes whose files have changed. Gives whether any had."""
