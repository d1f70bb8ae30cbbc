"""The tables in the notes: their names in SQL, and which of them share a header and so can be asked as one."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from second_brain.index.paths import as_published
from second_brain.language.terms import fold
from second_brain.notes.model import HEADING_SEPARATOR

STANDARD_TABLES = ("notes", "properties", "tags", "links", "tasks", "tables")
_KEYWORDS = frozenset(
    """add all alter and as autoincrement between case cast check collate commit constraint create cross current_date
    current_time current_timestamp default deferrable delete distinct drop else escape except exists false filter
    foreign from full glob group having if in index indexed inner insert intersect into is isnull join left like limit
    match natural not nothing notnull null on or order outer over primary raise references regexp returning right select
    set table then to transaction true union unique update using values when where window with""".split()
)
_ADDED_COLUMNS = ("path", "line", "rowid")
GRID_COLUMNS = "f.position, n.title, f.heading, f.unit, f.header, f.currencies, f.size, f.terms"


@dataclass(eq=False)
class Member:
    """One table of one note."""

    path: str
    position: int
    title: str
    heading: str
    unit: str
    """What its rows are counted in: line, row, page or slide."""
    header: str
    currencies: str
    size: int
    terms: str
    name: str = ""


@dataclass(eq=False)
class Family:
    """A table by itself is a family too, under its own name."""

    columns: list[str]
    members: list[Member]
    name: str = ""

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)


def families_of(rows: Iterable[Any]) -> list[Family]:
    """Each row is a path and the `GRID_COLUMNS`."""
    members = sorted((Member(*row) for row in rows), key=lambda member: (member.path, member.position))
    taken = dict.fromkeys(STANDARD_TABLES, 1)
    alike = defaultdict[object, list[Member]](list)
    several = {member.path for member in members if member.position}
    for member in members:
        path = as_published(member.path)
        own = f"{path.stem} {member.heading.rpartition(HEADING_SEPARATOR)[2] * (member.path in several)}"
        member.name = _unused([own, f"{path.parent.name} {own}"], taken)
        header = tuple(map(fold, json.loads(member.header)))
        alike[header if any(header) else member].append(member)
    families = [
        Family(_column_names(json.loads(group[0].header)), group)
        for same in alike.values()
        for group in _by_currency(same)
    ]
    for family in families:
        names = [member.name.split("_") for member in family.members]
        shared = [word for word in names[0] if all(word in name for name in names) and len(word) > 2 and word.isalpha()]
        folders = {as_published(member.path).parent.name for member in family.members}
        about = " ".join(shared) or (folders.pop() if len(folders) == 1 else "") or " ".join(family.columns[:3])
        family.name = _unused([f"all {about}"], taken) if len(names) > 1 else family.members[0].name
    return families


def _by_currency(members: list[Member]) -> Iterable[list[Member]]:
    """Pounds are never added to euros."""
    groups = defaultdict[str, list[Member]](list)
    for member in members:
        groups[member.currencies].append(member)
    return groups.values() if len(groups.keys() - {""}) > 1 else [members]


def _unused(wishes: Sequence[str], taken: dict[str, int]) -> str:
    """`taken` has the last number that was put after each name."""
    names = ["_".join(re.findall(r"[^\W_]+", fold(wish)))[:60].strip("_") or "sheet" for wish in wishes]
    # SQLite keeps names that start with its own for itself, and takes no keyword or leading digit without quotes.
    names = [f"t_{name}" if re.match(r"\d|sqlite_", name) or name in _KEYWORDS else name for name in names]
    name = stem = next((name for name in names if name not in taken), names[-1])
    while name in taken:
        taken[stem] += 1
        name = f"{stem}_{taken[stem]}"
    taken[name] = 1
    return name


def _column_names(header: Sequence[str]) -> list[str]:
    names, taken = [], set[str]()
    for at, written in enumerate(header, 1):
        name = written.replace("\0", "")[:80].strip() or f"column {at}"
        name = f"{name}_" if name.lower() in _ADDED_COLUMNS else name
        while name.lower() in taken:
            name = f"{name} {at}"
        taken.add(name.lower())
        names.append(name)
    return names


def quoted(name: str) -> str:
    """A name in SQL."""
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _KEYWORDS
    return name if plain else '"' + name.replace('"', '""') + '"'


def literal(value: str | float) -> str:
    """A value in SQL."""
    return "'" + value.replace("\0", "").replace("'", "''") + "'" if isinstance(value, str) else f"{value:.15g}"
