"""What a question asks for."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from second_brain.contracts import FollowUp
from second_brain.language.periods import Period, find_period
from second_brain.language.phrasing import loose_pronoun, names_in, subject_words, unnamed_things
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

    @property
    def parts(self) -> tuple[str, ...]:
        """As the reranker takes it: word by word."""
        return tuple(self.text.split())

    def at_any_time(self) -> "Question":
        return replace(self, text=self.undated if self.kind == "answer" else self.text, period=None)


def _asks_when_written(query: str, period: Period, today: date) -> bool:
    """As "what did I write before June?" does, and "what did he do before 1990?" does not."""
    own_past = date.min < period.start and period.end < date.max and _OWN.search(query)
    return not period.loose or (period.start <= today and bool(own_past or _WRITING.search(query)))


def understand(query: str, follow_up: FollowUp, today: date, date_order: str | None) -> Question:
    context = follow_up.context
    period = find_period(query, today, date_order)
    undated = query
    if period:
        phrase = rf"(?:\b(?:on|in|during|from|for|the) )*{re.escape(period.phrase)}(?:['’]s)?"
        undated = " ".join(re.sub(phrase, " ", query, flags=re.IGNORECASE).split()).replace(" ?", "?")
    text = undated if period and period.relative and not period.loose else query
    kind: Literal["answer", "overview", "listing"] = "answer"
    if period and not set(subject_words(undated)) - _LISTING_WORDS and _asks_when_written(query, period, today):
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
    )
