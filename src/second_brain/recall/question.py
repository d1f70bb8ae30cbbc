"""What a question asks for."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from second_brain.contracts import FollowUp
from second_brain.language.periods import Period, find_period
from second_brain.language.phrasing import loose_pronoun, names_in, subject_words, unnamed_things
from second_brain.language.stretches import COUNTS
from second_brain.language.terms import fold, stem, terms

Wanted = Literal["date", "amount", "name", "place", "reason", "method", "yes_no", "thing", "keywords"]
_WANTED: list[tuple[Wanted, str]] = [
    (
        "date",
        r"^(?:and |so )?when\b|\b(?:what|which) (?:year|date|day|month|time|century|decade)\b"
        r"|\bwann\b|何时|什么时候|哪一?年",
    ),
    (
        "amount",
        r"\bhow (?:much|many|long|old|far|often|big|tall|high|large)\b|\bwhat (?:dose|percent\w*"
        r"|price)\b|\bwie (?:viel|lang|alt)|多少",
    ),
    ("name", r"^(?:\w+ )?(?:who|whom|whose|wer)\b|\bname of\b|\bcalled\b|谁"),
    ("place", r"^(?:where|wo)\b|\b(?:what|which) (?:city|country|town|place)\b|哪里"),
    ("reason", r"^(?:why|warum)\b|为什么"),
    ("method", r"^how\b"),
    ("thing", r"\b(?:what|whats|which|who|where|when|how|why)\b"),
    ("yes_no", r"^(?:is|are|was|were|do|does|did|can|could|will|would|should|has|have|had)\b"),
    ("thing", r"[?？]"),
]
NEGATION = re.compile(r"\b(?:not|never|no|none|without|cannot|neither|nor|nicht|kein\w*)\b|n['’]t\b", re.IGNORECASE)
_PAST = re.compile(r"\b(?:did|was|were|had|originally|first|before|used to)\b", re.IGNORECASE)
_OVERVIEW = re.compile(
    r"^(?:what (?:do|did|have) (?:i|we) (?:know|written|write|noted?|learn\w*|have|got)(?: down)? (?:about|on)"
    r"|what do my notes say (?:about|on)|(?:tell|show|give) me (?:everything|all|an overview|what i know)"
    r"(?: (?:i know|my notes))? (?:about|on|of)|(?:show me |list |find )?(?:all )?(?:my )?notes (?:about|on)"
    r"|everything (?:about|on)|overview of|summari[sz]e(?: my notes (?:about|on))?)\s+(.+?)[\s?.!]*$",
    re.IGNORECASE,
)
_DEFINITION = re.compile(
    r"^(?:(?:what|who)(?:['’]?s| is| are| was| were)|define|explain) "
    r"(?:(?!\b(?:my|our|in|for|at|on|to|with)\b).){2,40}$"
    r"|^what does .{2,40} (?:mean|say|stand for)\W*$"
)
_OWN = re.compile(r"\bdid (?:i|we)\b", re.IGNORECASE)
_WRITING = re.compile(r"\b(?:writ\w+|wrote|note[ds]?|journal|entries|jot\w*)\b", re.IGNORECASE)
_LISTING_WORDS = frozenset("happen happened list journal entries entry work worked done jot jotted noted recap".split())
_END = re.compile(
    r"\b(?:(?:for )?(?:the )?(?:very )?(?:first|last) time|latest|most recent(?:ly)?|newest|earliest"
    r"|(?:(?<=\bi )|(?<=\bwe ))(?:first|last)|(?:(?<=was my )|(?<=was our )|(?<=was the ))last)\b",
    re.IGNORECASE,
)
_LAST_NOTES = re.compile(
    rf"\b(?:last|latest|(?:most )?recent|newest) (?:(?P<count>\d{{1,3}}|{'|'.join(COUNTS)}) )?"
    r"(?:daily |journal |diary )?(?:note|entry|(?P<several>notes|entries))\b"
)


@dataclass(frozen=True)
class Question:
    text: str
    """What is searched: an overview's topic, or the question without words like "last week"."""
    kind: Literal["answer", "overview", "listing"]
    wants: Wanted
    period: Period | None
    names: tuple[str, ...]
    numbers: tuple[str, ...]
    negated: bool
    past: bool
    pronoun: str | None
    """A pronoun, or a phrase like "this language", that nothing in the conversation explains."""
    unnamed: tuple[str, ...]
    """Phrases like "the vet" that assume there is only one."""
    undated: str
    defines: bool
    """Whether it may ask what a thing is, as "what is a CRDT?" and a bare "CRDT" do."""

    earlier: str = ""
    """The conversation's last exchange."""
    leaning: float = 0.0
    """The chance that the question leans on it."""
    end: Literal["latest", "earliest"] | None = None
    """Which end of the notes is asked for, and `end_phrase`, in which words."""
    end_phrase: str = ""
    notes_wanted: int | None = None
    """The 2 of "my last 2 notes"."""

    @property
    def parts(self) -> tuple[str, ...]:
        """As the reranker takes it: word by word."""
        return tuple(self.text.split())

    def at_any_time(self) -> "Question":
        return replace(self, text=self.undated if self.kind == "answer" else self.text, period=None)

    def without_time(self) -> "Question":
        """Once the notes' dates have settled the time, its words would only count as missing."""
        text = _END.sub(" ", self.undated) if self.end else self.undated
        text = re.sub(r"^(when was) +(?:that )?(i|we)\b", r"\1 it that \2", text, flags=re.IGNORECASE)
        period = self.period and replace(self.period, loose=False)
        return replace(self, text=" ".join(text.split()).replace(" ?", "?"), period=period)


def _asks_when_written(query: str, period: Period, today: date) -> bool:
    """As "what did I write before June?" does, and "what did he do before 1990?" does not."""
    own_past = date.min < period.start and period.end < date.max and _OWN.search(query)
    return not period.loose or (period.start <= today and bool(own_past or _WRITING.search(query)))


def _notes_wanted(query: str) -> int | None:
    """None when the notes are to be about something, as in "my latest note on the boiler"."""
    folded = fold(query)
    found = _LAST_NOTES.search(folded)
    if not found or set(subject_words(folded.replace(found[0], " "))) - _LISTING_WORDS - {"summarise", "summarize"}:
        return None
    count = found["count"] or ("few" if found["several"] else "one")
    return COUNTS.get(count) or int(count)


def understand(query: str, follow_up: FollowUp, today: date, date_order: str | None) -> Question:
    context = follow_up.context
    period = find_period(query, today, date_order)
    undated = query
    if period:
        phrase = rf"(?:\b(?:on|in|during|from|for|the) )*{re.escape(period.phrase)}(?:['’]s)?"
        undated = " ".join(re.sub(phrase, " ", query, flags=re.IGNORECASE).split()).replace(" ?", "?")
    text = undated if period and period.relative and not period.loose else query
    kind: Literal["answer", "overview", "listing"] = "answer"
    notes_wanted = _notes_wanted(undated)
    end = None if notes_wanted else _END.search(undated)
    has_subject = bool(set(subject_words(undated)) - _LISTING_WORDS)
    if notes_wanted or (period and not has_subject and _asks_when_written(query, period, today)):
        kind, text = "listing", query
    elif overview := _OVERVIEW.match(text):
        kind, text = "overview", overview[1]
    folded, known = fold(text), set(terms(context))
    unnamed = tuple(p for p in unnamed_things(undated) if not known & {stem(word) for word in subject_words(p)})
    pointed = [phrase for phrase in unnamed if not phrase.lower().startswith("the ")]
    pronoun = None if context else loose_pronoun(undated)
    wants: Wanted = next((wanted for wanted, pattern in _WANTED if re.search(pattern, folded)), "keywords")
    return Question(
        text=text,
        kind=kind,
        wants=wants,
        period=period,
        names=tuple(names_in(undated)),
        numbers=tuple(
            re.findall(r"(?<![\w.-])\d+(?:[.,]\d+)*", undated if period and len(period.phrase) > 4 else text)
        ),
        negated=bool(NEGATION.search(text)),
        past=bool(_PAST.search(text)),
        pronoun=pronoun[0] if pronoun else next(iter(pointed), None),
        unnamed=unnamed,
        undated=undated,
        defines=bool(_DEFINITION.match(folded)) or (wants == "keywords" and len(text.split()) <= 3),
        earlier=context,
        leaning=follow_up.leaning * bool(context),
        end=end and ("earliest" if re.search("first|earliest", fold(end[0])) else "latest"),
        end_phrase=re.sub("^(?:for )?(?:the )?(?:very )?", "", fold(end[0])) if end else "",
        notes_wanted=notes_wanted,
    )
