"""Every reading that a question's words allow: some conditions, then one thing to do with the rows."""

from collections.abc import Iterator
from datetime import date
from itertools import product
from typing import Literal

from second_brain.querying.parsing import conditions as of
from second_brain.querying.parsing.conditions import Condition
from second_brain.querying.parsing.links import Links
from second_brain.querying.parsing.values import of_values
from second_brain.querying.readings import Operation, Reading, Selection
from second_brain.querying.relations import Column

_MOST_CONDITIONS = 4
_BEAM = 30
_SELECTIONS = 9
_LEAST_LINK = 0.2
_MOST_PICKED = 10
_PAST_TENSE = ("did", "was", "were", "had")
Direction = Literal["up", "down"]
_ENDS: tuple[tuple[Direction, str], ...] = (("up", "most"), ("down", "least"))
_BUCKETS: tuple[Literal["month", "year"], ...] = ("month", "year")


def conditions_of(links: Links) -> list[Condition]:
    asked, values = links.asked, of_values(links)
    values += of.either([c for c in values if c.kind != "one of several"], asked)
    found = [condition for condition in values if not asked.denies(min(condition.used))]
    found += [denial for condition in values for denial in of.negated(condition, asked)]
    found += [*of.of_periods(links), *of.of_numbers(links), *of.of_presence(links), *of.of_signs(links)]
    return found + list(of.of_tasks(links) if links.relation.kind == "tasks" else ())


def selections(links: Links, conditions: list[Condition], given: tuple[Condition, ...]) -> list[Selection]:
    """Those that account for most of the question. `given` are the caller's own, which every one has."""
    relation, words = links.relation, links.asked.words

    def merit(selection: Selection) -> float:
        worth = sum(
            (0.5 + 0.5 * c.fit) * strength * max(words[at].weight, 0.2) * (1 - 0.4 * (at in links.named))
            for c in selection.conditions
            for at, strength in c.used.items()
        )
        wordless = sum(not c.used for c in selection.conditions)
        return worth - 0.1 * len(selection.conditions) + 0.15 * wordless - 0.6 * (not selection.rows)

    everything = relation.rows_where(" AND ".join(condition.sql for condition in given) or "TRUE")
    beam = [start := Selection(relation, given, everything)]
    for condition in sorted(conditions, key=lambda c: -sum(c.used.values())):
        rows = relation.rows_where(condition.sql)
        beam += [
            Selection(relation, (*held.conditions, condition), held.rows & rows)
            for held in beam
            if held.rows and len(held.conditions) < _MOST_CONDITIONS + len(given)
            if all(_go_together(condition, other) for other in held.conditions[len(given) :])
            if condition.used or held.rows & rows != held.rows or condition.kind == "open"
        ]
        beam = list(dict.fromkeys([*sorted(beam, key=merit, reverse=True)[:_BEAM], start]))
    return list(dict.fromkeys([*beam[:_SELECTIONS], start]))


def _go_together(first: Condition, second: Condition) -> bool:
    kinds = {first.kind, second.kind}
    apart = first.column is not second.column or first.column.items or kinds & {"negative", "positive"}
    return bool(apart or kinds == {"compares"}) and first.used.keys().isdisjoint(second.used)


def readings(links: Links, selection: Selection) -> Iterator[Reading]:
    cues, relation, many = links.asked.cues, links.relation, selection.size > 1
    if relation.kind == "tasks":
        yield from _of_tasks(links, selection)
        return
    numbers, dates, texts = (_present(links, selection, kind) for kind in ("number", "date", "text"))
    named = [c for c in (*texts, *dates, *numbers) if links.columns[c].strength >= _LEAST_LINK]
    named = sorted(named, key=lambda column: -links.columns[column].strength)[:4]
    if selection.conditions or "list" in cues:
        shown = dict.fromkeys([relation.label, *named, *([] if many else [*numbers[:2], *dates[:1], *texts[:2]])])
        given = [condition.column for condition in selection.conditions if condition.kind == "present"]
        shown = {
            target: None for target in shown if target not in given and (selection.rows or target is relation.label)
        }
        yield from (Reading(selection, "list", target) for target in shown)
        yield from [Reading(selection, "list")] * (many and relation.kind == "table")
    if links.asked.only_lists:
        return
    if cues.keys() & {"many", "sum", "times"}:
        yield Reading(selection, "count")
        yield from (Reading(selection, "distinct", column) for column in texts[:2] if many and _repeats(column))
    operation: Operation = "avg" if "average" in cues else "sum"
    if many or "average" in cues:
        yield from (Reading(selection, operation, target) for target in numbers)
    if many:
        yield from _extremes(links, selection, numbers, dates, [relation.label, *named[:2], *dates[: "when" in cues]])
        yield from _groups(links, selection, operation, numbers[:2], dates, texts)
    if "difference" in cues and sum(bool(condition.parts) for condition in selection.conditions) == 1:
        yield from (Reading(selection, "difference", target) for target in [None, *numbers])
    if relation.kind == "table" and selection.conditions and 0 < selection.size <= 3:
        sides: list[Direction] = ["up", "down"] if cues.keys() & {"next", "previous"} else []
        targets = dict.fromkeys([selection.conditions[-1].column, relation.label, *named[:1]])
        yield from (Reading(selection, "beside", t, direction=side) for t, side in product(targets, sides))


def _present(links: Links, selection: Selection, kind: str) -> list[Column]:
    """The best named columns that these rows have."""
    relation, columns = links.relation, links.best(kind, 12)
    if relation.kind == "notes" and selection.rows:
        columns = [
            c for c in columns if c.role != "folder" and relation.rows_where(c.where("? IS NOT NULL")) & selection.rows
        ]
    return columns[:3]


def _repeats(column: Column) -> bool:
    return 1 < len(column.distinct) < len(column.items or column.filled)


def _limits(links: Links, selection: Selection) -> list[int]:
    taken = {at for condition in selection.conditions for at in condition.used} | links.asked.period_at
    numbers = (word.number for at, word in enumerate(links.asked.words) if at not in taken)
    return [1, *[int(number) for number in numbers if number and 1 < number <= _MOST_PICKED][:1]]


def _directions(links: Links, *kinds: str) -> list[Direction]:
    asked = links.asked
    cued = asked.cues.keys() & set(kinds) or any(word.text.endswith("est") for word in asked.words if word.weight)
    return ["up", "down"] if cued else []


def _extremes(
    links: Links, selection: Selection, numbers: list[Column], dates: list[Column], targets: list[Column]
) -> Iterator[Reading]:
    in_time: list[Column | None] = [*dates[:2], *[c for c in numbers if c.holds_years][:1]]
    in_time += [None] * (links.relation.kind == "table")
    orders = [
        *product(numbers, _directions(links, "most", "least", "first", "last")),
        *product(in_time, _directions(links, "first", "last", "next")),
    ]
    for (by, direction), limit in product(dict.fromkeys(orders), _limits(links, selection)):
        timed = by or next(iter(dates), None)
        among = _past(links, selection, timed) if timed and direction == "up" else selection
        for target in dict.fromkeys([*targets, by or targets[0]]):
            yield Reading(among, "top", target, by, direction=direction, limit=limit)


def _past(links: Links, selection: Selection, by: Column) -> Selection:
    """The last time that a thing was done is not one that is only planned."""
    asked, relation = links.asked, links.relation
    if by.typing.type != "date" or not any(word.text in _PAST_TENSE for word in asked.words):
        return selection
    past = of.during(by, date.min, asked.today, "given", {})
    rows = selection.rows & relation.rows_where(past.sql)
    return selection if rows in (0, selection.rows) else Selection(relation, (*selection.conditions, past), rows)


def _groups(
    links: Links,
    selection: Selection,
    operation: Operation,
    numbers: list[Column],
    dates: list[Column],
    texts: list[Column],
) -> Iterator[Reading]:
    cues, relation = links.asked.cues, links.relation
    ends: list[Literal["", "up", "down"]] = [""] * ("each" in cues)
    ends += [end for end, cue in _ENDS if cue in cues]
    fixed = [c.column for c in selection.conditions if c.kind in ("whole", "inflected", "part", "meaning")]
    others = [
        *texts,
        *(c for c in relation.columns if c.role == "title"),
        *(c.column for c in selection.conditions if c.parts),
    ]
    keys: list[tuple[Column, Literal["", "month", "year"]]] = [
        (column, "")
        for column in dict.fromkeys([*others, *(c for c in numbers if links.columns[c].spelled)])
        if column not in fixed and _repeats(column) and column.role != "tag"
        if column is not relation.label or relation.kind == "table"
        if not column.typing.doubt
    ]
    keys += [(column, bucket) for column in dates[:1] for bucket in _BUCKETS if bucket in cues]
    for (by, bucket), end in product(keys, ends):
        limit = _limits(links, selection)[-1] if end else 1
        yield Reading(selection, "count", None, by, bucket, end, limit)
        yield from (Reading(selection, operation, t, by, bucket, end, limit) for t in numbers if t is not by)


def _of_tasks(links: Links, selection: Selection) -> Iterator[Reading]:
    relation, cues = links.relation, links.asked.cues
    if not any(condition.column.name == "state" for condition in selection.conditions):
        return
    yield Reading(selection, "list", relation.label)
    if "many" in cues:
        yield Reading(selection, "count")
    if selection.size > 1:
        for by, direction in product(("due", "done"), _directions(links, "first", "last", "next", "most")):
            yield Reading(selection, "top", relation.label, relation.column(by), direction=direction)
        yield from _groups(links, selection, "sum", [], [relation.column("due")], [])
