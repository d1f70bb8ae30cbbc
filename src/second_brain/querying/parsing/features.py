"""What the model knows of a reading: how its parts are grounded, and which words it leaves unused."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from second_brain.querying.parsing.asked import Asked, stems_of
from second_brain.querying.parsing.conditions import Condition
from second_brain.querying.parsing.links import Link, Links, Used, is_money, joined
from second_brain.querying.readings import Reading, Selection
from second_brain.querying.relations import Column

Features = dict[str, float]
FOLLOW_UP_UNUSED = "follow-up unused"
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


@dataclass(frozen=True)
class Quotation:
    """What search and reading would answer with, which is one more reading."""

    text: str = ""
    log_odds: float = -5.0
    kind: str = "prose"
    """Also `row`, `property` and `task`."""
    path: str = ""
    line: int = 0
    title: str = ""

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*map(stems_of, f"{self.title} {self.text}".split()))


@dataclass(frozen=True)
class Clues:
    """What search has found out."""

    quotation: Quotation
    notes: tuple[str, ...]
    """The paths of the best passages, in order."""
    unknown: frozenset[str]
    """The question's words that no note has."""


def of_quotation(asked: Asked, clues: Clues) -> Features:
    quote = clues.quotation
    has, name = quote.stems, f"quote {quote.kind}"
    lacking = sum(word.weight for word in asked.words if word.stem not in has)
    odds = max(min(quote.log_odds, 4), -4) / 2
    features = {"quote": 1, "quote odds": odds, name: 1, f"{name} odds": odds, f"{name} lacks": min(lacking, 4) / 2}
    features |= {f"quote {quote.kind == 'prose'} cue {cue}": 1 for cue in asked.cues}
    return features | {f"{name} period": bool(asked.periods)}


class Describer:
    """For the readings of one question on one relation."""

    def __init__(self, links: Links, conditions: list[Condition], clues: Clues) -> None:
        self._links, self._asked, self._clues = links, links.asked, clues
        self._groundable = joined(c.used for c in conditions if c.fit >= 0.5 and c.kind != "present")
        self._cue_words = self._asked.at(*self._asked.cues)
        self._spelled = {at for link in links.columns.values() for at, strength in link.used.items() if strength == 1}
        self._conditions = conditions
        self._of_selections: dict[Selection, tuple[Features, dict[int, float]]] = {}

    def of(self, reading: Reading) -> Features:
        if reading.selection not in self._of_selections:
            self._of_selections[reading.selection] = self._of_selection(reading.selection)
        shared, taken = self._of_selections[reading.selection]
        features, asked, links = defaultdict(float, shared), self._asked, self._links
        kind, size = links.relation.kind, reading.selection.size
        operation: str = reading.operation
        if reading.is_grouped:
            operation = f"group {operation}{' end' * bool(reading.direction)}"
        if operation == "list":
            operation = f"{'look up' if size == 1 else 'list'} {self._showing(reading)}"
        features[f"{operation}"] = features[f"{operation} in {kind}"] = 1
        features[
            f"{operation} of {'no' if not size else 'all' if size == links.relation.size else min(size, 3)} rows"
        ] = 1
        features[f"{operation} opens {asked.opening}"] = 1
        features |= {f"{operation} cue {cue}": 1 for cue in asked.cues}
        features[f"{operation} period"] = bool(asked.periods)
        features[f"{operation} bare"] = not asked.cues
        features[f"{operation} bare with a period"] = bool(asked.periods) and asked.cues.keys() <= {
            "money",
            "income",
            "or",
        }
        features[f"{operation} plural"] = self._asks_for_several
        features[f"{operation} rows"] = math.log(1 + min(size, 60)) / 3
        for condition in reading.selection.conditions:
            features[f"{operation} with {condition.kind}"] = 1
            features[f"{operation} by label"] += condition.column is links.relation.label
        cues = (
            _ACCOUNTS_FOR[reading.operation].split()
            + ["each", "most", "least", "times", reading.bucket] * reading.is_grouped
        )
        uses: list[Used] = [taken, dict.fromkeys(asked.at(*cues), 1.0)]
        if reading.target:
            uses.append(self._of_column(features, f"{operation.split(' end')[0]} target", reading.target, reading).used)
        if reading.by:
            uses.append(
                self._of_column(features, f"{'group' if reading.is_grouped else 'top'} by", reading.by, reading).used
            )
        worked = next((c for c in (reading.target, reading.by) if c and c.typing.type == "number"), None)
        if worked and worked.mostly_negative and reading.operation != "list":
            positive = links.relation.rows_where(worked.where("? > 0")) & reading.selection.rows
            features["mixes signs"] = 0 < positive != reading.selection.rows
        if reading.operation == "list" and reading.target and reading.selection.rows:
            filled = links.relation.rows_where(reading.target.where("? IS NOT NULL"))
            features["shows nothing"] = not filled & reading.selection.rows
        if reading.operation in ("count", "distinct"):
            features[f"{operation} of what is a number"] = self._counted
        # In a follow-up, a new column takes the place of the old one.
        if reading.target and any(s > 0.5 and not asked.words[at].old for at, s in uses[2].items()):
            uses.append({at: 1.0 for at in self._spelled if asked.words[at].old})
        if reading.direction:
            self._of_direction(features, reading)
        if reading.limit > 1:
            features["several picked"] = 1
            uses.append({at: 1.0 for at, word in enumerate(asked.words) if word.number == reading.limit})
        self._of_unused(features, joined(uses))
        return features

    @cached_property
    def _asks_for_several(self) -> bool:
        opening = [word for word in self._asked.words if not word.old][:4]
        return any(
            w.text in ("are", "were") or (w.weight and w.text.endswith("s") and w.stem != w.text) for w in opening
        )

    @cached_property
    def _counted(self) -> float:
        """How surely the word after "how many" names a column of numbers."""
        places = {max(self._asked.at("many"), default=-9) + step for step in (1, 2)}
        numbers = (link for column, link in self._links.columns.items() if column.typing.type == "number")
        return max((link.used.get(at, 0) for link in numbers for at in places), default=0)

    def _showing(self, reading: Reading) -> str:
        return "rows" if reading.target is None else "label" if reading.target is self._links.relation.label else "cell"

    @cached_property
    def _quoted_rows(self) -> int:
        relation, quote = self._links.relation, self._clues.quotation
        return relation.rows_at(quote.path, quote.line) if quote.path else 0

    def _of_selection(self, selection: Selection) -> tuple[Features, dict[int, float]]:
        features, links, kind = defaultdict[str, float](float), self._links, self._links.relation.kind
        words, uses = self._asked.words, list[Used]([links.named])
        for condition in (c for c in selection.conditions if c.kind != "given"):
            name, column, link = f"where {condition.kind}", condition.column, links.columns[condition.column]
            features[name] += 1
            features[f"{name} fit"] += condition.fit
            features[f"where {column.role} in {kind}"] += 1
            features[f"where {column.role} in {kind} fit"] += condition.fit
            features[f"{name} named"] += max((s for at, s in link.used.items() if at not in condition.used), default=0)
            features["where a rival is whole"] += (
                condition.kind != "whole"
                and any(c.kind == "whole" and c.used.keys() >= condition.used.keys() for c in self._conditions)
                and bool(condition.used)
            )
            features["where by its title"] += bool(condition.used) and condition.used.keys() <= links.named.keys()
            features["where by a cue"] += column.typing.type == "text" and condition.used.keys() <= self._cue_words
            features["where by a column's name"] += bool(condition.used) and condition.used.keys() <= self._spelled
            features["where changes nothing"] += (
                links.relation.rows_where(condition.sql).bit_count() == links.relation.size
            )
            if kind == "tasks" or not condition.used:
                features |= {f"{name} cue {cue}": 1 for cue in self._asked.cues}
                features[f"{name} of {column.name * (kind == 'tasks')}"] = 1
            if column.typing.type == "date":
                features[f"{name} to come"] += max(map(str, column.typing.values.values())) > str(self._asked.today)
                features[f"{name} first"] += column is next(
                    c for c in links.relation.columns if c.typing.type == "date"
                )
            near = {at: s for at, s in link.used.items() if s == 1 or condition.kind != "meaning"}
            uses += [
                condition.used,
                near if column.typing.type != "text" else {at: s for at, s in near.items() if s > 0.5},
            ]
            # In a follow-up, a new value takes the place of the old one.
            if any(not words[at].old for at in condition.used):
                uses += [{at: 1.0 for at in c.used if words[at].old} for c in self._conditions if c.column is column]
        features |= {f"{kind} cue {cue}": 1 for cue in self._asked.cues}
        features[f"{kind} named"] = min(sum(words[at].weight for at in links.named), 3) / 2
        if kind == "table":
            features["table is wordy"] = min(links.relation.wordiness, 4) / 2
            features["table has dates"] = any(column.typing.type == "date" for column in links.relation.columns)
            features["table meant"] = links.meant
            features[f"table size, money {'money' in self._asked.cues}"] = math.log(min(links.relation.size, 200)) / 3
            features["table is wide"] = min(len(links.relation.columns), 10) / 5
        features[f"{kind} of mine"] = any(word.text in ("i", "my", "we", "our", "me", "us") for word in words)
        if kind != "tasks":
            best = [
                rank
                for rank, path in enumerate(self._clues.notes)
                if links.relation.rows_at(path) & (selection.rows or -1)
            ]
            features[f"{kind} found"] = (1 if best[0] < 3 else 0.5) if best else 0
        if self._quoted_rows & selection.rows:
            features[f"{kind} has the quoted row"] = selection.size <= 2
            features[f"{kind} is the quoted row"] = (selection.size == 1) * (
                1 + max(self._clues.quotation.log_odds, -2) / 2
            )
        return features, joined(uses)

    def _of_column(self, features: Features, part: str, column: Column, reading: Reading) -> Link:
        links, asked = self._links, self._asked
        link, conditions = links.columns[column], reading.selection.conditions
        values = {at for condition in conditions for at in condition.used}
        free = {at: strength for at, strength in link.used.items() if at not in values}
        strength, kind = max(free.values(), default=0.0), column.typing.type
        rivals = [
            links.columns[c].strength for c in links.relation.columns if c.typing.type == kind and c is not column
        ]
        features |= {
            f"{part} named": strength,
            f"{part} spelled": link.spelled * bool(free),
            f"{part} best named": link.strength >= max(rivals, default=0),
            f"{part} only one": not rivals,
            f"{part} is {column.role} {kind}": 1,
            f"{part} years": column.holds_years,
            f"{part} is the label": column is links.relation.label,
            f"{part} is a condition": any(c.column is column and not c.parts for c in conditions),
            f"{part} is one or the other": any(c.column is column and bool(c.parts) for c in conditions),
            f"{part} money {'money' in asked.cues}": is_money(column),
        }
        role = part.rpartition(" ")[2]
        features |= {f"{role} {kind} asked {cue}": 1 for cue in _QUESTION_WORDS if cue in asked.cues}
        anchors = asked.at(*_QUESTION_WORDS) if role == "target" or reading.is_grouped else set()
        anchors |= (
            asked.at("each")
            if part == "group by"
            else asked.at("most", "least", "first", "last", "sum", "average")
            if part != "look up cell target"
            else set()
        )
        features[f"{part} near"] = max(
            (s for at, s in free.items() if any(0 <= at - a <= 3 for a in anchors)), default=0
        )
        if role == "by" and reading.operation == "top":
            features["top shows what it orders by"] = column is reading.target
        return Link(free)

    def _of_direction(self, features: Features, reading: Reading) -> None:
        asked, by = self._asked, reading.by
        order: str = (
            "group" if reading.is_grouped else "rows" if by is None else "date" if by.holds_years else by.typing.type
        )
        # A rank is best when it is smallest.
        order = "rank" if order == "number" and by and stems_of(by.name) & _RANKS else order
        name = f"{'beside' if reading.operation == 'beside' else order} {reading.direction}"
        features[name] = 1
        features |= {
            f"{name} cue {cue}": 1
            for cue in asked.cues
            if cue in ("most", "least", "first", "last", "next", "previous")
        }
        features |= {f"{name} word {asked.words[at].text}": 1 for at in asked.at("most", "least", "first", "last")}

    def _of_unused(self, features: Features, used: dict[int, float]) -> None:
        asked, on_topic, total, left = self._asked, self._links.on_topic, 0.0, 0.0
        for at, word in enumerate(asked.words):
            if not word.weight and at not in self._cue_words:
                continue
            unused = 1 - used.get(at, 0)
            total += word.weight
            if not unused:
                continue
            if at in self._cue_words:
                for cue in (cue for cue, places in asked.cues.items() if at in places):
                    features[f"unused cue {cue}"] = unused
                features["unused cue that is a value"] += max(self._groundable.get(at, 0) - 1 + unused, 0)
                continue
            left += unused
            features["unused old" if word.old else "unused"] += unused
            features[f"unused word {word.stem}"] = unused
            features["unused off topic"] += min(unused, 1 - on_topic.get(at, 0)) ** 2
            features["unused value"] += max(self._groundable.get(at, 0) - 1 + unused, 0)
            features["unused column"] += unused * (at in self._spelled)
            features["unused name"] += unused * word.is_name
            features["unused number"] += unused * (word.number is not None)
            features["unused unknown"] += unused * (word.text in self._clues.unknown)
            features["unused after a preposition"] += unused * _follows_a_preposition(asked, at)
            features["unused period"] = max(features["unused period"], unused * (at in asked.period_at))
        # A follow-up is asked for the sake of its own words.
        own = [at for at, word in enumerate(asked.words) if word.weight and not word.old]
        if len(asked.turns) > 1 and own:
            features[FOLLOW_UP_UNUSED] = 1 - max(used.get(at, 0) for at in own)
        features["unused none"] = left < 0.3
        features["unused share"] = left / max(total, 1)
        features["unused any"] = min(left, 1)
        features["unused root"] = math.sqrt(left)


def _follows_a_preposition(asked: Asked, at: int) -> bool:
    before = [word.text for word in asked.words[max(at - 2, 0) : at] if word.text not in ("the", "my", "our", "a")]
    return bool(before) and before[-1] in ("on", "at", "for", "in", "with", "from", "to", "of", "by", "s")
