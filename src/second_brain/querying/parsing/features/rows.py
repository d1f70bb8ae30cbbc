"""Of the rows that a reading selects: how well its conditions are grounded, and whether search found them too."""

import math

from second_brain.querying.parsing.conditions import Condition
from second_brain.querying.parsing.features.grounding import Features, Grounding
from second_brain.querying.parsing.links import Used, joined
from second_brain.querying.readings import Selection

_FIRST_PERSON = ("i", "my", "we", "our", "me", "us")


def of_selection(grounding: Grounding, selection: Selection) -> tuple[Features, Used]:
    """With the words that it accounts for."""
    own = [condition for condition in selection.conditions if condition.kind != "given"]
    features = _of_relation(grounding) | _of_search(grounding, selection)
    for condition in own:
        for name, value in _of_condition(grounding, condition).items():
            features[name] = features.get(name, 0) + value
        if grounding.relation.kind == "tasks" or not condition.used:
            name, column = f"where {condition.kind}", condition.column.name * (grounding.relation.kind == "tasks")
            features |= grounding.by_cue(name) | {f"{name} of {column}": 1}
    return features, joined([grounding.links.named, *(_used_by(grounding, condition) for condition in own)])


def _of_condition(grounding: Grounding, condition: Condition) -> Features:
    relation, column, words = grounding.relation, condition.column, condition.used.keys()
    name, place = f"where {condition.kind}", f"where {column.role} in {relation.kind}"
    naming = [strength for at, strength in grounding.links.columns[column].used.items() if at not in words]
    outdone = any(other.kind == "whole" and other.used.keys() >= words for other in grounding.conditions)
    features = {
        name: 1,
        f"{name} fit": condition.fit,
        place: 1,
        f"{place} fit": condition.fit,
        f"{name} named": max(naming, default=0),
        "where a rival is whole": bool(words) and outdone and condition.kind != "whole",
        "where by its title": bool(words) and words <= grounding.links.named.keys(),
        "where by a cue": column.typing.type == "text" and words <= grounding.cue_words,
        "where by a column's name": bool(words) and words <= grounding.column_words,
        "where changes nothing": relation.rows_where(condition.sql).bit_count() == relation.size,
    }
    if column.typing.type == "date":
        latest = max(map(str, column.typing.values.values()), default="")
        features[f"{name} to come"] = latest > str(grounding.asked.today)
        features[f"{name} first"] = column is next(c for c in relation.columns if c.typing.type == "date")
    return features


def _used_by(grounding: Grounding, condition: Condition) -> Used:
    """Its own words, and those that name its column."""
    words, column = grounding.asked.words, condition.column
    least = 0.99 if condition.kind == "meaning" else 0.5 if column.typing.type == "text" else 0
    uses = [condition.used, {at: s for at, s in grounding.links.columns[column].used.items() if s > least}]
    # In a follow-up, a new value takes the place of the old one.
    if any(not words[at].old for at in condition.used):
        uses += [{at: 1.0 for at in c.used if words[at].old} for c in grounding.conditions if c.column is column]
    return joined(uses)


def _of_relation(grounding: Grounding) -> Features:
    asked, relation, kind = grounding.asked, grounding.relation, grounding.relation.kind
    features = grounding.by_cue(kind) | {
        f"{kind} named": min(sum(asked.words[at].weight for at in grounding.links.named), 3) / 2,
        f"{kind} of mine": any(word.text in _FIRST_PERSON for word in asked.words),
    }
    if kind != "table":
        return features
    return features | {
        "table is wordy": min(relation.wordiness, 4) / 2,
        "table is wide": min(len(relation.columns), 10) / 5,
        "table has dates": any(column.typing.type == "date" for column in relation.columns),
        "table meant": grounding.links.meant,
        f"table size, money {'money' in asked.cues}": math.log(min(relation.size, 200)) / 3,
    }


def _of_search(grounding: Grounding, selection: Selection) -> Features:
    relation, quotation, features = grounding.relation, grounding.clues.quotation, Features()
    ranks = [rank for rank, path in enumerate(grounding.clues.notes) if relation.rows_at(path) & (selection.rows or -1)]
    if ranks and relation.kind != "tasks":
        features[f"{relation.kind} found"] = 1 if ranks[0] < 3 else 0.5
    if relation.rows_at(quotation.path, quotation.line) & selection.rows:
        features[f"{relation.kind} has the quoted row"] = selection.size <= 2
        features[f"{relation.kind} is the quoted row"] = (selection.size == 1) * (1 + max(quotation.log_odds, -2) / 2)
    return features
