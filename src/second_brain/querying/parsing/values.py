"""The cells that a question names, by their words or by their meaning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from weakref import WeakKeyDictionary

from second_brain.language.terms import stem
from second_brain.querying.families import literal
from second_brain.querying.parsing.asked import stems_of
from second_brain.querying.parsing.conditions import Condition
from second_brain.querying.parsing.links import Links, Used, strength_of
from second_brain.querying.relations import Column

_READINGS_A_COLUMN = 4
_MOST_NAMED = 3
_MOST_LISTED = 40
_MOST_OPTIONS = 4
# Only a column with few values is searched by meaning, since each value has to be embedded once.
_FEW_VALUES = 30
_LEAST_CLOSENESS = 0.36
_BY_MEANING = 7
_indexes: WeakKeyDictionary[Column, dict[str, list[str]]] = WeakKeyDictionary()


def of_values(links: Links) -> list[Condition]:
    columns = [c for c in links.relation.columns if c.typing.type == "text" and c.name != "state" * _is_tasks(links)]
    spelled = [condition for column in columns for condition in _spelled(links, column)]
    taken = {at for condition in spelled if condition.fit == 1 for at in condition.used}
    free = [at for at in links.telling if links.asked.words[at].weight and at not in taken]
    meant = [c for column in columns if len(column.distinct) <= _FEW_VALUES for c in _meant(links, column, free)]
    found = spelled + sorted(meant, key=lambda condition: -condition.fit)[:_BY_MEANING]
    return found + list(_anywhere(spelled) if _is_tasks(links) else ())


def _is_tasks(links: Links) -> bool:
    return links.relation.kind == "tasks"


def _index(column: Column) -> dict[str, list[str]]:
    if column not in _indexes:
        index = defaultdict(list)
        for value in column.distinct:
            for each in stems_of(value):
                index[each].append(value)
        _indexes[column] = dict(index)
    return _indexes[column]


def _spelled(links: Links, column: Column) -> Iterator[Condition]:
    words, index, places = links.asked.words, _index(column), defaultdict[str, set[int]](set)
    for at, word in enumerate(words):
        # A small word is a value only after its column's name, as in "batch A".
        if _is_tasks(links) and at in links.named:
            continue
        if word.weight or links.columns[column].used.get(at - 1) == 1:
            for value in index.get(word.stem, ()):
                if len(column.distinct) > _FEW_VALUES or not links.tells_apart(word.text, value):
                    places[value].add(at)
    for letters in links.initials.keys() & index.keys():
        for value in (value for value in index[letters] if value == letters.upper()):
            places[value] |= set(links.initials[letters])
    for at, (first, second) in enumerate(pairwise(words)):
        for value in index.get(stem(first.text + second.text), ()) if first.weight and second.weight else ():
            places[value] |= {at, at + 1}
    runs = defaultdict[frozenset[int], list[str]](list)
    for value, found in places.items():
        runs[frozenset(found)].append(value)
    for run in sorted(runs, key=lambda run: (-len(run), len(runs[run])))[:_READINGS_A_COLUMN]:
        stems, used = {words[at].stem for at in run}, dict.fromkeys(run, 1.0)
        having = [value for other, values in runs.items() if other >= run for value in values]
        whole = [value for value in runs[run] if len(stems_of(value)) <= len(stems)]
        # "Reading" and "to read" have one stem, and only what is spelled out is surely meant.
        if as_typed := [value for value in whole if links.asked.has(value)]:
            yield _among("whole", column, as_typed, used, 1)
        elif whole:
            yield _among("inflected", column, whole, used, 1)
        if len(having) > len(whole):
            fit = len(stems) / min(len(stems_of(value)) for value in having if value not in whole)
            said = list(dict.fromkeys(words[at].text for at in sorted(run)))
            yield _among("parts" if len(having) > 1 else "part", column, having, used, fit, said)
            if not whole and 1 < len(having) <= _MOST_OPTIONS and not _is_tasks(links):
                yield from (_among("one of several", column, [value], used, fit) for value in having)


def _meant(links: Links, column: Column, free: list[int]) -> Iterator[Condition]:
    values = [value for value in column.distinct if value[:1].isalpha() and len(value.split()) <= 4]
    if column.role in ("title", "heading") and links.relation.kind != "table":
        return
    if known := [value for value in values if links.alike(value)]:
        yield _among("alike", column, known, links.alike(known[0]), 0.8)
    close = links.closeness(free, values)
    for best in dict.fromkeys(close.argmax(axis=1).tolist() if close.size else []):
        used = {at: strength_of(float(c)) for at, c in zip(free, close[:, best], strict=True) if c >= _LEAST_CLOSENESS}
        if used and stems_of(values[best]).isdisjoint(links.asked.words[at].stem for at in used):
            yield _among("meaning", column, [values[best]], used, max(used.values()))


def _anywhere(spelled: list[Condition]) -> Iterator[Condition]:
    """A task is Priya's if it names her, or if its note or heading does."""
    by_words = defaultdict[frozenset[int], list[Condition]](list)
    for condition in spelled:
        by_words[frozenset(condition.used)].append(condition)
    for same in by_words.values():
        if len(widest := list({condition.column: condition for condition in same}.values())) > 1:
            sql, words = " OR ".join(c.sql for c in widest), " or ".join(c.words for c in widest)
            yield replace(max(widest, key=lambda c: c.fit), kind="anywhere", sql=f"({sql})", words=words)


def _among(kind: str, column: Column, values: list[str], used: Used, fit: float, said: Sequence[str] = ()) -> Condition:
    if len(values) > _MOST_LISTED and said:
        # SQL has no stems, so it looks for what all the values have of each word.
        sql = " AND ".join(column.where(f"? LIKE {literal(f'%{_root(word)}%')}") for word in said)
    else:
        listed = ", ".join(map(literal, values))
        sql = column.where(f"? IN ({listed})" if len(values) > 1 else f"? = {listed}")
    by_name = not said or (len(values) <= _MOST_NAMED and column.name != "text")
    words = f"is {' or '.join(values)}" if by_name else f'has "{" ".join(said)}"'
    return Condition(kind, column, sql, f"{column.name} {words}", used, fit)


def _root(word: str) -> str:
    return next(word[:size] for size in range(len(word), -1, -1) if stem(word).startswith(word[:size])) or word
