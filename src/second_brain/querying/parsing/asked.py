"""A question as words, with its cues, numbers and period."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from second_brain.language.periods import Period, find_period
from second_brain.language.phrasing import FILLER, names_in
from second_brain.language.terms import ENGLISH, STOP_WORDS, fold, stem

_WORD = re.compile(r"\d+(?:,\d{2,3})*(?:\.\d+)?(?:k\b)?|[^\W\d_]+")
_SMALL = STOP_WORDS[ENGLISH] | FILLER - {"type", "kind", "note", "notes", "wrote", "written"}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth".split()
_LONGEST_CUE = 4
_LONGEST_NUMBER = 20
MOST_WORDS = 60
# A follow-up that has one of these does something else with the same rows.
OPERATIONS = frozenset("sum much many average most least first last each list which who when where".split())
_PICKING = frozenset({"most", "least", "first", "last"})


@dataclass(frozen=True)
class Word:
    text: str
    stem: str
    weight: float
    """What it costs to leave it unused: nothing for a small word."""
    old: bool = False
    """From an earlier turn."""
    is_name: bool = False
    number: float | None = None


@dataclass
class Asked:
    words: list[Word] = field(default_factory=list)
    cues: dict[str, set[int]] = field(default_factory=dict)
    """The places of the words of each kind of cue."""
    periods: list[Period] = field(default_factory=list)
    """As it is read looking back, then looking ahead if that differs."""
    period_at: frozenset[int] = frozenset()
    opening: str = ""
    today: date = date.min
    turns: Sequence[str] = ()
    date_order: str | None = None

    def without(self, title: str) -> "Asked | None":
        """If it names a note in full, the rest of it. The words of a title are no values, numbers or cues."""
        if " " not in title or not any(title.lower() in turn.lower() for turn in self.turns):
            return None
        named = re.compile(rf"(?:\b(?:in|from) (?:the |my )?)?(?<!\w){re.escape(title)}(?!\w)", re.IGNORECASE)
        return read_question([named.sub("", turn, count=1) for turn in self.turns], self.today, self.date_order)

    @property
    def only_lists(self) -> bool:
        """As "list them" does, whatever was done with the rows before."""
        told = any(self.words[at].text in ("list", "show") and not self.words[at].old for at in self.at("list"))
        return told and len(self.turns) > 1 and not self.cues.keys() & OPERATIONS - {"list", "which"}

    def denies(self, at: int) -> bool:
        """Whether "not" or its like stands before a word, with only small words between."""
        cues = (cue for cue in self.at("not") if cue < at and self.words[cue].text != "no")
        return any(at - cue <= 3 and not any(word.weight for word in self.words[cue + 1 : at]) for cue in cues)

    def has(self, text: str) -> bool:
        return f" {' '.join(_WORD.findall(fold(text)))} " in f" {' '.join(word.text for word in self.words)} "

    def at(self, *kinds: str) -> set[int]:
        return set[int]().union(*(self.cues.get(kind, ()) for kind in kinds))


class Lexicon(NamedTuple):
    kinds: dict[str, list[str]]
    """Of each cue."""
    stands_for: dict[str, str]
    shortened: dict[str, str]
    alike: list[list[str]]


@cache
def lexicon() -> Lexicon:
    read, kinds = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8")), defaultdict(list)
    for kind, phrases in read["cues"].items():
        for phrase in phrases.split(","):
            kinds[" ".join(phrase.split())].append(kind)
    shortened = {word: short for short, words in read["shortened"].items() for word in [short, *words.split()]}
    return Lexicon(dict(kinds), read["stands_for"], shortened, [group.split(", ") for group in read["alike"]])


@lru_cache(maxsize=100_000)
def stems_of(text: str) -> frozenset[str]:
    """Those of a cell or a name. Its small words count only if it has no others."""
    found = _WORD.findall(re.sub(r"['’]s\b", "", fold(text[:300])))
    return frozenset(map(_stem, [word for word in found if word not in _SMALL or word == "m"] or found))


def _stem(word: str) -> str:
    return (
        word.replace(",", "").lstrip("0") or "0" if word[0].isdecimal() else lexicon().shortened.get(word) or stem(word)
    )


def read_question(turns: Sequence[str], today: date, date_order: str | None) -> Asked:
    """Several turns are one question, in which what comes later takes the place of its like."""
    asked = Asked(today=today, turns=turns, date_order=date_order)
    for at, turn in enumerate(turns, 1):
        _add(asked, turn, old=at < len(turns))
    return asked


def _add(asked: Asked, turn: str, *, old: bool) -> None:
    text, start = fold(turn), len(asked.words)
    found = list(_WORD.finditer(text))[:MOST_WORDS]
    names = set(_WORD.findall(fold(" ".join(names_in(turn)))))
    asked.words += [
        Word(word, _stem(word), float(word not in _SMALL), old, word in names, _number(word))
        for word in (match[0] for match in found)
    ]
    readings = (find_period(turn, asked.today, asked.date_order, ahead=ahead) for ahead in (False, True))
    if periods := list(dict.fromkeys(filter(None, readings))) or _bare_year(text):
        _forget(asked, asked.period_at)
        first = text.find(periods[0].phrase)
        within = range(first, first + len(periods[0].phrase))
        asked.periods = periods
        asked.period_at = frozenset(start + at for at, match in enumerate(found) if match.start() in within)
    cues = _cues([word.text * (at not in asked.period_at) for at, word in enumerate(asked.words)], start)
    if OPERATIONS & cues.keys() or not start:
        asked.opening = " ".join(word.text for word in asked.words[start : start + 2])
        # "And the cheapest?" asks the same of another row, and "when was that?" something else of the same row.
        replaced = _PICKING if cues.keys() & _PICKING else OPERATIONS - _PICKING | {"what", "where"}
        replaced |= {"sum", "average", "many", "list"}
        _forget(asked, asked.at(*replaced))
        asked.cues = {kind: places for kind, places in asked.cues.items() if kind not in replaced}
    for kind, places in cues.items():
        asked.cues[kind] = asked.cues.get(kind, set()) | places


def _forget(asked: Asked, places: Sequence[int] | set[int] | frozenset[int]) -> None:
    for at in places:
        asked.words[at] = Word("", "", 0, old=True)


def _bare_year(text: str) -> list[Period]:
    years = re.findall(r"(?<![\w.,-])(?:19|20)\d\d(?![\w-]|[.,]\d)", text)
    return [Period(date(int(year), 1, 1), date(int(year), 12, 31), year) for year in years[:1]]


def _number(word: str) -> float | None:
    if word[0].isdecimal() and len(word) <= _LONGEST_NUMBER:
        return float(word.rstrip("k").replace(",", "")) * (1000 if word.endswith("k") else 1)
    return next((float(names.index(word)) for names in (_NUMBERS, _ORDINALS) if word in names), None)


def _cues(words: list[str], start: int) -> dict[str, set[int]]:
    """The longest cue wins, so that "at least" is not "least"."""
    kinds, cues, at = lexicon().kinds, defaultdict[str, set[int]](set), start
    while at < len(words):
        size = next((n for n in range(_LONGEST_CUE, 1, -1) if " ".join(words[at : at + n]) in kinds), 1)
        for kind in kinds.get(" ".join(words[at : at + size]), ()):
            cues[kind] |= set(range(at, min(at + size, len(words))))
        at += size
    return dict(cues)
