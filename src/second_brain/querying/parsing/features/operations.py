"""Of what a reading does with its rows: whether the question asks for that, and for those columns."""

import math

from second_brain.querying.parsing.asked import Asked, stems_of
from second_brain.querying.parsing.features.grounding import Features, Grounding
from second_brain.querying.parsing.links import Used, is_money, joined
from second_brain.querying.readings import Reading
from second_brain.querying.relations import Column

# The cues that an operation accounts for. Any other is an unused word.
_ACCOUNTS_FOR = {
    "list": "list aside",
    "count": "many sum times list",
    "distinct": "many sum different",
    "sum": "sum much many list aside",
    "avg": "average much many each",
    "top": "most least first last next",
    "beside": "next previous",
    "difference": "difference between much many",
}
_RANKS = stems_of("rank ranking position pos place placing")
_QUESTION_WORDS = ("who", "when", "where", "which", "what", "much", "many")
_ENDS = ("most", "least", "first", "last")
_OF_A_BARE_TOTAL = {"money", "income", "or"}


def of_operation(grounding: Grounding, reading: Reading) -> tuple[Features, Used]:
    """With the words that it accounts for."""
    asked, name = grounding.asked, _name(reading)
    features = (
        _of_asking(grounding, reading, name) | _of_values(grounding, reading, name) | _of_direction(asked, reading)
    )
    cues = _ACCOUNTS_FOR[reading.operation].split()
    cues += ["each", "most", "least", "times", reading.bucket] * reading.is_grouped
    uses: list[Used] = [dict.fromkeys(asked.at(*cues), 1.0)]
    if reading.target:
        naming = _naming(grounding, reading, reading.target)
        features |= _of_column(grounding, reading, reading.target, f"{name.removesuffix(' end')} target")
        # In a follow-up, a new column takes the place of the old one.
        is_new = any(strength > 0.5 and not asked.words[at].old for at, strength in naming.items())
        uses += [naming, {at: 1.0 for at in grounding.column_words if is_new and asked.words[at].old}]
    if reading.by:
        features |= _of_column(grounding, reading, reading.by, "group by" if reading.is_grouped else "top by")
        features["top shows what it orders by"] = reading.operation == "top" and reading.by is reading.target
        uses.append(_naming(grounding, reading, reading.by))
    if reading.limit > 1:
        features["several picked"] = 1
        uses.append({at: 1.0 for at, word in enumerate(asked.words) if word.number == reading.limit})
    return features, joined(uses)


def _name(reading: Reading) -> str:
    if reading.is_grouped:
        return f"group {reading.operation}{' end' * bool(reading.direction)}"
    if reading.operation != "list":
        return reading.operation
    is_label = reading.target is reading.selection.relation.label
    shown = "rows" if reading.target is None else "label" if is_label else "cell"
    return f"{'look up' if reading.selection.size == 1 else 'list'} {shown}"


def _of_asking(grounding: Grounding, reading: Reading, name: str) -> Features:
    asked, relation, selection = grounding.asked, grounding.relation, reading.selection
    rows = "no" if not selection.size else "all" if selection.size == relation.size else min(selection.size, 3)
    opening = [word for word in asked.words if not word.old][:4]
    plural = any(w.text in ("are", "were") or (w.weight and w.text[-1] == "s" and w.stem != w.text) for w in opening)
    return grounding.by_cue(name) | {
        name: 1,
        f"{name} in {relation.kind}": 1,
        f"{name} of {rows} rows": 1,
        f"{name} rows": math.log(1 + min(selection.size, 60)) / 3,
        f"{name} opens {asked.opening}": 1,
        f"{name} period": bool(asked.periods),
        f"{name} bare": not asked.cues,
        f"{name} bare with a period": bool(asked.periods) and asked.cues.keys() <= _OF_A_BARE_TOTAL,
        f"{name} plural": plural,
        f"{name} by label": sum(condition.column is relation.label for condition in selection.conditions),
        **{f"{name} with {condition.kind}": 1 for condition in selection.conditions},
    }


def _of_values(grounding: Grounding, reading: Reading, name: str) -> Features:
    relation, rows, features = grounding.relation, reading.selection.rows, Features()
    worked = next((c for c in (reading.target, reading.by) if c and c.typing.type == "number"), None)
    if worked and worked.mostly_negative and reading.operation != "list":
        features["mixes signs"] = 0 < relation.rows_where(worked.where("? > 0")) & rows != rows
    if reading.operation == "list" and reading.target and rows:
        features["shows nothing"] = not relation.rows_where(reading.target.where("? IS NOT NULL")) & rows
    if reading.operation in ("count", "distinct"):
        # "How many miles" asks for a total.
        after = [max(grounding.asked.at("many"), default=-9) + step for step in (1, 2)]
        numbers = (link for column, link in grounding.links.columns.items() if column.typing.type == "number")
        features[f"{name} of what is a number"] = max((n.used.get(at, 0) for n in numbers for at in after), default=0)
    return features


def _naming(grounding: Grounding, reading: Reading, column: Column) -> Used:
    """The words that name a column and are no condition's own."""
    taken = {at for condition in reading.selection.conditions for at in condition.used}
    return {at: strength for at, strength in grounding.links.columns[column].used.items() if at not in taken}


def _of_column(grounding: Grounding, reading: Reading, column: Column, part: str) -> Features:
    asked, links, kind, role = grounding.asked, grounding.links.columns, column.typing.type, part.rpartition(" ")[2]
    naming, its_own = (
        _naming(grounding, reading, column),
        [c for c in reading.selection.conditions if c.column is column],
    )
    rivals = [link.strength for other, link in links.items() if other.typing.type == kind and other is not column]
    # The words that a column's name would follow.
    leads = asked.at(*_QUESTION_WORDS) if role == "target" or reading.is_grouped else set()
    if part != "look up cell target":
        leads |= asked.at("each") if part == "group by" else asked.at(*_ENDS, "sum", "average")
    near = [strength for at, strength in naming.items() if any(0 <= at - lead <= 3 for lead in leads)]
    return {
        f"{part} named": max(naming.values(), default=0),
        f"{part} near": max(near, default=0),
        f"{part} spelled": links[column].spelled * bool(naming),
        f"{part} best named": links[column].strength >= max(rivals, default=0),
        f"{part} only one": not rivals,
        f"{part} is {column.role} {kind}": 1,
        f"{part} years": column.holds_years,
        f"{part} is the label": column is grounding.relation.label,
        f"{part} is a condition": any(not condition.parts for condition in its_own),
        f"{part} is one or the other": any(condition.parts for condition in its_own),
        f"{part} money {'money' in asked.cues}": is_money(column),
        **{f"{role} {kind} asked {cue}": 1 for cue in _QUESTION_WORDS if cue in asked.cues},
    }


def _of_direction(asked: Asked, reading: Reading) -> Features:
    if not reading.direction:
        return {}
    name = f"{_order(reading)} {reading.direction}"
    by_word = {f"{name} word {asked.words[at].text}": 1.0 for at in asked.at(*_ENDS)}
    return by_word | {name: 1} | {f"{name} cue {cue}": 1 for cue in (*_ENDS, "next", "previous") if cue in asked.cues}


def _order(reading: Reading) -> str:
    if reading.operation == "beside" or reading.is_grouped:
        return "group" if reading.is_grouped else "beside"
    if reading.by is None or reading.by.holds_years:
        return "date" if reading.by else "rows"
    # A rank is best when it is smallest.
    is_rank = reading.by.typing.type == "number" and stems_of(reading.by.name) & _RANKS
    return "rank" if is_rank else reading.by.typing.type
