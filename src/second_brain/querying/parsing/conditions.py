"""The conditions on rows that a question's words could stand for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import combinations

from second_brain.language.dates import spoken_date
from second_brain.language.periods import Period
from second_brain.querying.families import literal
from second_brain.querying.parsing.asked import Asked
from second_brain.querying.parsing.links import Links, Used, is_money
from second_brain.querying.relations import Column

_COMPARISONS = {"at_least": ">=", "at_most": "<=", "over": ">", "under": "<"}
_CUE_REACH = 4
_YES = frozenset({"yes", "y", "true", "x", "✓", "✔", "✅"})


@dataclass(frozen=True, eq=False)
class Condition:
    kind: str
    column: Column
    sql: str
    words: str
    """As in "where Category is pets"."""
    used: Used = field(default_factory=dict)
    """The words that it takes for itself."""
    fit: float = 1.0
    """From 0 to 1: how much of the value the question spells, or how close it is in meaning."""
    parts: tuple["Condition", ...] = ()
    """Those of which it is either."""


def negated(condition: Condition, asked: Asked) -> Iterator[Condition]:
    first = min(condition.used, default=0)
    if cues := {at: 1.0 for at in asked.at("not") if 0 < first - at <= _CUE_REACH}:
        words = condition.words.replace(" is ", " is not ", 1).replace(" has ", " lacks ", 1)
        sql = f"NOT coalesce({condition.sql}, 0)"
        yield replace(condition, kind="not", sql=sql, words=words, used={**condition.used, **cues}, parts=())


def either(conditions: list[Condition], asked: Asked) -> Iterator[Condition]:
    """Two values of one column can only be meant as one or the other."""
    for first, second in combinations(conditions if "or" in asked.cues or "difference" in asked.cues else [], 2):
        turns = {asked.words[at].old for at in (*first.used, *second.used)}
        if (
            first.column is second.column
            and first.sql != second.sql
            and first.used.keys().isdisjoint(second.used)
            and len(turns) == 1
        ):
            first, second = sorted((first, second), key=lambda condition: min(condition.used))
            words = f"{first.words} or {second.words.removeprefix(second.column.name).removeprefix(' is').strip()}"
            sql, fit = f"({first.sql} OR {second.sql})", min(first.fit, second.fit)
            yield Condition("either", first.column, sql, words, {**first.used, **second.used}, fit, (first, second))


def of_numbers(links: Links) -> Iterator[Condition]:
    asked = links.asked
    numbers = [(at, word.number) for at, word in enumerate(asked.words) if word.number is not None][:4]
    for column in links.best("number", 4 if numbers else 0):
        values, name = column.numbers, column.name
        operand, values = ("abs(?)", sorted(map(abs, values))) if column.mostly_negative else ("?", values)
        for at, number in numbers:
            for kind, sign in _COMPARISONS.items():
                cues = {place: 1.0 for place in asked.at(kind) if abs(place - at) <= _CUE_REACH}
                if cues and values[0] / 3 <= number <= 3 * values[-1]:
                    sql, words = (
                        f"{operand} {sign} {literal(number)}",
                        f"{name} is {kind.replace('_', ' ')} {number:,.10g}",
                    )
                    yield Condition("compares", column, column.where(sql), words, {at: 1.0, **cues})
            if number in values:
                sql = column.where(f"{operand} = {literal(number)}")
                kind = "number" if asked.words[at].text[0].isdecimal() else "number in words"
                yield from _and_negated(Condition(kind, column, sql, f"{name} is {number:.15g}", {at: 1.0}), asked)
        if "between" in asked.cues and len(numbers) > 1:
            (first, low), (second, high) = numbers[-2:]
            sql = column.where(f"{operand} BETWEEN {literal(low)} AND {literal(high)}")
            words = f"{name} is from {low:,.10g} to {high:,.10g}"
            yield Condition("compares", column, sql, words, {first: 1.0, second: 1.0})


def of_signs(links: Links) -> Iterator[Condition]:
    """In an account, what went out and what came in are told apart by their signs."""
    for column in links.best("number", 2):
        if is_money(column) and column.mostly_negative and column.numbers[-1] > 0:
            kind, sign = ("positive", ">") if "income" in links.asked.cues else ("negative", "<")
            yield Condition(kind, column, column.where(f"? {sign} 0"), f"{column.name} is {kind}")


def of_presence(links: Links) -> Iterator[Condition]:
    """ "Billable hours" and "unpaid invoices" name a column and no value."""
    asked = links.asked
    for column, link in links.columns.items():
        name, stems = column.name, {word.text[2:]: at for at, word in enumerate(asked.words) if word.text[:2] == "un"}
        denial = {at: 1.0 for text, at in stems.items() if text in name.lower().split()}
        if column.role != "own" or not (link.spelled >= 0.5 or denial) or links.relation.kind == "tasks":
            continue
        if len(column.distinct) < 4 and (yes := [v for v in column.distinct if v.lower() in _YES]):
            present = Condition("yes", column, column.where(f"? = {literal(yes[0])}"), f"{name} is {yes[0]}")
        elif len(column.filled) < links.relation.size:
            present = Condition("present", column, column.where("? IS NOT NULL"), f"{name} is given")
        else:
            continue
        if denial:
            words = present.words.replace(" is ", " is not ", 1)
            yield replace(present, kind="not", sql=f"NOT coalesce({present.sql}, 0)", words=words, used=denial)
        else:
            yield from _and_negated(replace(present, used=links.spelled(name)), asked)


def of_periods(links: Links) -> Iterator[Condition]:
    asked = links.asked
    used = dict.fromkeys(asked.period_at, 1.0)
    for column in links.best("date", 4):
        days = [str(day) for day in column.typing.values.values()]
        for period, kind in zip(asked.periods, ("period", "period ahead"), strict=False):
            yield during(column, period.start, period.end, kind, used)
        # Birthdays come round every year, and "in March" may be asked of a table that ended some years ago.
        if asked.periods and (period := asked.periods[-1]).start.year == period.end.year:
            over = max(days) < str(period.start.replace(month=1, day=1))
            if period.any_year or (over and period.relative):
                yield _in_any_year(column, period, "every year" + " since over" * over, used)
        if not asked.periods and "next" in asked.cues and max(days) >= str(asked.today):
            yield during(column, asked.today, date.max, "coming", {})
    for column in links.best("number", 6) if asked.periods else ():
        if column.holds_years:
            first, last = asked.periods[0].start.year, asked.periods[0].end.year
            sql = column.where(f"? BETWEEN {first} AND {last}")
            yield Condition("years", column, sql, f"{column.name} is {asked.periods[0].spoken()}", used)


def during(column: Column, start: date, end: date, kind: str, used: Used) -> Condition:
    if start == date.min:
        sql, words = f"? <= '{end}'", f"up to {spoken_date(end)}"
    elif end == date.max:
        sql, words = f"? >= '{start}'", f"{spoken_date(start)} or later"
    else:
        sql, words = f"? BETWEEN '{start}' AND '{end}'", _stretch(start, end)
    return Condition(kind, column, column.where(sql), f"{column.name} is {words}", used)


def _stretch(start: date, end: date) -> str:
    whole_months = start.day == 1 and date.fromordinal(end.toordinal() + 1).day == 1
    if whole_months and start.year == end.year and end.month - start.month in (0, 11):
        return f"in {start:%B %Y}" if start.month == end.month else f"in {start.year}"
    return spoken_date(start) if start == end else f"from {spoken_date(start)} to {spoken_date(end)}"


def _in_any_year(column: Column, period: Period, kind: str, used: Used) -> Condition:
    sql = column.where(f"substr(?, 6) BETWEEN '{period.start:%m-%d}' AND '{period.end:%m-%d}'")
    stretch = _stretch(period.start, period.end).replace(f" {period.start.year}", "")
    return Condition(kind, column, sql, f"{column.name} is {stretch} of any year", used)


def of_tasks(links: Links) -> Iterator[Condition]:
    asked, relation = links.asked, links.relation
    state, due, priority = map(relation.column, ("state", "due", "priority"))

    def cued(*kinds: str) -> dict[int, float]:
        return dict.fromkeys(asked.at(*kinds), 1.0)

    yield Condition(
        "open", state, "state = 'open'", "", cued("open") | cued("not", "done") if "not" in asked.cues else cued("open")
    )
    for name in sorted({"done", "cancelled"} & asked.cues.keys()) if "not" not in asked.cues else ():
        yield Condition(name, state, f"state = '{name}'", "", cued(name))
    if "overdue" in asked.cues:
        yield Condition(
            "overdue", due, f"due < '{asked.today}'", f"due is before {spoken_date(asked.today)}", cued("overdue")
        )
    if "undated" in asked.cues:
        yield Condition("undated", due, "due IS NULL", "due is not given", cued("undated"))
    if "urgent" in asked.cues:
        yield Condition(
            "urgent", priority, "priority IN ('high', 'highest')", "priority is high or highest", cued("urgent")
        )


def _and_negated(condition: Condition, asked: Asked) -> Iterator[Condition]:
    yield condition
    yield from negated(condition, asked)
