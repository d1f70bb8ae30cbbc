"""What no passage says: totals over the notes' tables, and the open tasks that bear on a decision."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256

from second_brain.contracts import Source
from second_brain.council.rows import PROVIDER, Rows
from second_brain.language.phrasing import subject_words
from second_brain.language.terms import terms
from second_brain.querying.families import Family, quoted
from second_brain.querying.fitting import shortened
from second_brain.querying.snapshot import Snapshot

_MOST_TABLES, _MOST_TOTALS, _MOST_TASKS = 3, 3, 4
# Fewer rows are better read than added up.
_FEWEST_ROWS = 3
_LONGEST_VALUE, _LONGEST_TASK = 40, 110


def totals(snapshot: Snapshot, subject: str) -> list[Source]:
    """Of the money in the rows that the subject names by a cell, or in a table that it names."""
    asked = set(terms(" ".join(subject_words(subject))))

    def bearing(family: Family) -> int:
        return len(asked & {term for m in family.members for term in [*m.terms.split(), *terms(m.title)]})

    families = sorted(filter(bearing, snapshot.families), key=bearing, reverse=True)[:_MOST_TABLES]
    found = sorted(((*each, f) for f in families for each in _totals(snapshot, f, asked)), key=lambda each: -each[0])
    paths = {member.path for *_, family in found[:_MOST_TOTALS] for member in family.members}
    return _rows("Totals from tables", [line for _, line, _ in found[:_MOST_TOTALS]], paths)


def open_tasks(
    snapshot: Snapshot, subject: str, known: Sequence[Source], notes: Collection[str | None]
) -> list[Source]:
    """Those of the `notes` or with the subject's rarer words, the soonest first, that are not `known`."""
    snapshot.fill("tasks")
    asked, sent = set(terms(" ".join(subject_words(subject)))), "\n".join(source.text for source in known)
    tasks = snapshot.db.execute("SELECT path, text, due FROM tasks WHERE state = 'open' ORDER BY due IS NULL, due")
    bearing = [
        (len(asked.intersection(terms(text))) + (path in notes), path, text, due)
        for path, text, due in tasks
        if text[:_LONGEST_VALUE] not in sent
    ]
    best = sorted((task for task in bearing if task[0]), key=lambda task: -task[0])[:_MOST_TASKS]
    lines = [
        f"{shortened(text, _LONGEST_TASK)} ({snapshot.notes[path].title}{f', due {due}' * bool(due)})"
        for _, path, text, due in best
    ]
    return _rows("Open tasks", lines, {path for _, path, _, _ in best})


def _totals(snapshot: Snapshot, family: Family, asked: set[str]) -> Iterator[tuple[int, str]]:
    """Each with the number of its rows."""
    cells = snapshot.cells(family)
    typed = list(zip(family.columns, cells.typings, cells.columns, strict=True))
    # A balance or a price is no sum of its rows, so a table with several amounts gives its first.
    amount, typing = next(((name, typing) for name, typing, _ in typed if typing.is_money), ("", None))
    day = next((quoted(name) for name, typing, _ in typed if typing.type == "date"), None)
    if typing is None or day is None:
        return
    chosen: dict[str, list[str]] = defaultdict(list)
    for name, _, column in (each for each in typed if each[1].type == "text"):
        for value in sorted(set(column)):
            if len(value) <= _LONGEST_VALUE and (words := set(terms(value))) and words <= asked:
                chosen[name].append(value)
    tests = [(f"{quoted(name)} = ?", f", {name} {value}", value) for name in chosen for value in chosen[name]]
    if not tests and asked.intersection(terms(family.members[0].title)):
        tests = [("?", "", "1")]
    for test, said, value in tests[: 2 * _MOST_TOTALS]:
        worked = f"sum({quoted(amount)}), count({quoted(amount)}), min({day}), max({day})"
        total, rows, first, last = snapshot.db.execute(
            f"SELECT {worked} FROM {family.name} WHERE {test}", (value,)
        ).fetchone()
        if rows >= _FEWEST_ROWS:
            yield (
                rows,
                f"{family.name}{said}: {amount} adds up to {typing.written(total)} in {rows} rows, {first} to {last}",
            )


def _rows(title: str, lines: Sequence[str], paths: Collection[str]) -> list[Source]:
    text = "\n".join(lines)
    name = f"{PROVIDER}:{sha256(text.encode()).hexdigest()[:16]}"
    return [Rows(id=name, provider=PROVIDER, title=title, text=text, score=1, paths=sorted(paths))] if lines else []
