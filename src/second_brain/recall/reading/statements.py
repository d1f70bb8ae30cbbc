"""A passage sentence by sentence: how much of the question each holds, and whom it is about."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, pairwise

from second_brain.index.paths import as_published
from second_brain.index.weights import Term
from second_brain.language.dates import MONTHS
from second_brain.language.markup import LINK, WIKILINK, one_line
from second_brain.language.phrasing import FILLER, names_in, subject_words
from second_brain.language.sentences import sentence_spans, turn_starts
from second_brain.language.terms import ENGLISH, fold, stem, terms
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.question import Question

_NUMBER = (
    r"\d+(?:[.,:]\d+)*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|dozen"
    r"|hundred|thousand|million|half|twice)\b"
)
_TIME = (
    r"\d+(?:[.,:]\d+)*|\b(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)day|yesterday|today|tomorrow|tonight|ago|weekend|spring|summer"
    r"|autumn|winter|(?:last|next|this) \w+))\b"
)
_REASON = re.compile(
    r"\b(?:because|since|so that|due to|reason|caused?|in order|that's why|as a result)\b", re.IGNORECASE
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur|us|mine)\b")
_SECOND_PERSON = re.compile(r"\b[Yy]ou(?:rs?)?\b")
_COURTESY = re.compile(
    r"\bI(?:['’]m| am)? (?:so |really |just )?(?:bet|hope|glad|sure|sorry|proud of|happy for|can imagine|admire"
    r"|love (?:how|that|your))\b|\b(?:[Tt]ell|[Ll]et|[Ss]how) me\b|\byou know\b"
)
_REACTION = re.compile(
    r"^(?:Wow|Woah|Whoa|Congrat\w+|Sorry to hear|Glad|Good luck|Well done|That(?:['’]s| is| was| sounds| looks| must))"
    r"|\b(?:[Ss]ounds|must (?:be|have)|I bet)\b"
)
_THANKS = re.compile(r"Thank|Hey|Hi\b")
_POINTER = re.compile(r"\W*(?:see\b|h/t|(?:sources?|related|references?|more|via)\b[^.:]{0,12}:)", re.IGNORECASE)
_DEFINING = re.compile(
    r"(?:\([^)]*\))?[\"”')]?\s*(?:(?:is|are|was|means?|refers?|signif|states?|describ|stands)|[:=–—]|- )"
)
# An answer gives the year or the name, and seldom says "year" or "name".
_ASKING_WORDS = {"date": {"year", "date", "day", "time"}, "amount": {"long", "often"}, "name": {"name", "called"}}
_FENCE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
# What a neighbouring sentence or the heading says counts for this much.
_NEARBY = 0.6


@dataclass
class Statement:
    hit: Hit
    start: int
    end: int
    speaker: str | None
    turn: int
    """Which turn or paragraph of the passage it lies in."""
    about: str | None = None
    """In a transcript: the speaker, or for "how is your dog?" the one spoken to, where that is clear."""
    share: float = 0.0
    """The share of the question's weight that its own words hold, and `reach`, with those nearby."""
    reach: float = 0.0

    @cached_property
    def text(self) -> str:
        raw = self.hit.text[self.start : self.end]
        return raw.strip() if self.is_code else re.sub(r"^[-*+] (?:\[[ xX]\] )?", "", one_line(raw))

    @cached_property
    def is_code(self) -> bool:
        return self.hit.text[self.start : self.end].lstrip().startswith("```")

    @cached_property
    def only_points(self) -> bool:
        """A "see also", a link or a picture: it names the subject and says nothing of it."""
        raw = self.hit.text[self.start : self.end]
        if self.is_code or ("](" not in raw and "[[" not in raw):
            return False
        return bool(_POINTER.match(raw)) or not re.search(r"\w\w", LINK.sub("", WIKILINK.sub("", raw)))

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.text, self.hit.language)

    def values(self, wants: str) -> set[str]:
        """The dates, amounts or names in it, according to what is wanted."""
        if wants in ("date", "amount"):
            return set(re.findall(_TIME if wants == "date" else _NUMBER, self.text))
        if wants in ("name", "place"):
            return set(names_in(self.text, at_start=wants == "name"))
        return set(_REASON.findall(self.text)) if wants == "reason" else set()


class Reading:
    """One question held against passages."""

    def __init__(self, question: Question, result: SearchResult) -> None:
        self.question = question
        speakers = sorted({name for hit in result.hits for name in hit.speakers})
        asked = re.findall(r"\w+", fold(question.text))
        named = {asked.index(first): name for name in speakers if (first := fold(name).split()[0]) in asked}
        self.people = [named[place] for place in sorted(named)]
        """The speakers that the question names, in its order."""
        self.names = question.names or _names_typed_small(result)
        left_out = FILLER | {word for name in self.people for word in fold(name).split()}
        if question.period and len(question.period.phrase) > 4 and result.dated_span:
            left_out |= set(re.findall(r"\w+", question.period.phrase))
        left_out |= _ASKING_WORDS.get(question.wants, set())
        self.terms: list[Term] = [term for term in result.terms if term.word not in left_out] or result.terms
        self._weight = sum(term.weight for term in self.terms) or 1.0
        self._statements: dict[str, list[Statement]] = {}
        self._best: dict[str, Statement] = {}

    def share(self, found: Collection[str]) -> float:
        """The share of the question's weight among some terms."""
        return sum(term.weight for term in self.terms if not term.forms.isdisjoint(found)) / self._weight

    def statements(self, hit: Hit) -> list[Statement]:
        if hit.id not in self._statements:
            found = self._statements[hit.id] = _split(hit)
            label = terms(f"{hit.label} {hit.context}", hit.language)
            for at, statement in enumerate(found):
                nearby = [term for other in found[max(at - 1, 0) : at + 2] for term in other.terms]
                statement.share = self.share(set(statement.terms))
                statement.reach = statement.share + _NEARBY * (self.share({*label, *nearby}) - statement.share)
        return self._statements[hit.id]

    def best_statement(self, hit: Hit) -> Statement:
        if hit.id not in self._best:
            self._best[hit.id] = max(self.statements(hit), key=self.fit)
        return self._best[hit.id]

    def fit(self, statement: Statement) -> float:
        """How likely a sentence is to be the answer, as far as words can tell."""
        has_value = statement.values(self.question.wants) - set(self.question.names)
        about_other = self.people and statement.about and statement.about not in self.people
        asks_or_heads = statement.text.endswith("?") or len(statement.terms) < 3
        fit = statement.reach + 0.2 * bool(has_value) - 0.2 * bool(about_other) - 0.25 * asks_or_heads
        fit += 0.4 * bool(has_value and self.question.wants == "date" and not self.question.past)
        fit += 0.35 * (self.question.wants in ("method", "keywords") and self._introduces_code(statement))
        return fit + 0.5 * self.is_definition(statement) - 0.7 * statement.only_points

    def is_answered_by_its_date(self, hit: Hit) -> bool:
        """An entry's own date tells when something happened, but not when something is."""
        return self.question.wants == "date" and self.question.past and hit.dated

    def _introduces_code(self, statement: Statement) -> bool:
        pairs = pairwise(self.statements(statement.hit))
        return not statement.is_code and any(first is statement and second.is_code for first, second in pairs)

    def is_named_after(self, hit: Hit) -> bool:
        """Whether the note has the question's subject for its name."""
        asked = {form for term in self.terms for form in term.forms}
        names = [hit.title, as_published(hit.path or "").stem, *hit.aliases]
        words = [{stem(word, hit.language) for word in subject_words(name)} for name in names]
        return any(self.share(own) > 0.99 and len(own - asked) <= len(own) // 3 for own in words)

    def is_definition(self, statement: Statement) -> bool:
        """ "X is …", or the first words of the note called X."""
        if not self.question.defines or statement.is_code or statement.only_points or len(statement.terms) < 6:
            return False
        hit, text = statement.hit, statement.text
        if hit.position <= 1 and self.is_named_after(hit):
            opening = next(s for s in self.statements(hit) if not s.only_points and len(s.terms) >= 6)
            if opening is statement and hit.kind != "properties":
                return True
        if statement.share < 0.99:
            return False
        for word in islice(re.finditer(r"\w+", text), len(self.terms) + 4):
            if self.share(terms(text[: word.end()], hit.language)) > 0.99:
                return _DEFINING.match(text, word.end()) is not None
        return False

    def share_by(self, hits: Sequence[Hit], *, asked_about: bool) -> tuple[float, Statement | None]:
        """The best share that one turn holds about the person asked about, or about anybody else."""
        best: tuple[float, Statement | None] = (0.0, None)
        for hit in hits:
            statements = self.statements(hit)
            for turn in sorted({s.turn for s in statements}):
                # A reply leans on the question that was put to its speaker.
                near = [s for s in statements if s.turn in (turn - 1, turn) and s.about]
                said = [s for s in near if (s.about == self.people[0] or self._names(s)) == asked_about]
                if (share := self.share({term for s in said for term in s.terms})) > best[0]:
                    best = (share, max(said, key=lambda s: s.share))
        return best

    def self_report(self, hit: Hit) -> float:
        """The share of a passage in which the person asked about speaks of themselves."""
        own = [s for s in self.statements(hit) if s.speaker == self.people[0] and _FIRST_PERSON.search(s.text)]
        return sum(s.end - s.start for s in own) / len(hit.text)

    def _names(self, statement: Statement) -> bool:
        """Whether it speaks of the person asked about, as in "Ben is leaving", and not just to them."""
        name = re.escape(self.people[0].split()[0])
        return bool(
            re.search(rf"(?<!, )\b{name}(?:['’]s|(?= (?:is|was|has|had|will|said|to|\w+ed|\w+s)\b))", statement.text)
        )


def _names_typed_small(result: SearchResult) -> tuple[str, ...]:
    """Words of the question, such as "sam", that the notes always write with a capital."""
    text = " ".join(hit.text for hit in result.hits[:20]) if result.language == ENGLISH else ""
    words = [form for term in result.terms for form in (term.word, term.word.removesuffix("s")) if form.isalpha()]
    capitalised = (word for word in dict.fromkeys(words) if word not in text and word not in MONTHS)
    return tuple(word.title() for word in capitalised if re.search(rf"[a-z,] {word.title()}\b", text))


def _split(hit: Hit) -> list[Statement]:
    text, spans, start = hit.text, [], 0
    for fence in _FENCE.finditer(text):
        spans += [(start + a, start + b) for a, b in sentence_spans(text[start : fence.start()])] + [fence.span()]
        start = fence.end()
    spans += [(start + a, start + b) for a, b in sentence_spans(text[start:])]
    turns = turn_starts(text, hit.speakers)
    speaker = hit.context[:-1] if hit.context[:-1] in hit.speakers else None
    statements = []
    for start, end in spans:
        begun = [turn for turn in turns if turn[0] < end]
        if begun:
            start, speaker = max(start, begun[-1][1]), begun[-1][2]
        if (statement := Statement(hit, start, end, speaker, len(begun))).text:
            statements.append(statement)
    if hit.speakers:
        _attribute_turns(statements, hit.speakers)
    return statements or [Statement(hit, 0, len(text), speaker, 0)]


def _attribute_turns(statements: list[Statement], speakers: tuple[str, ...]) -> None:
    """People tell their own news, and ask about or react to the other's."""
    for _, turn in groupby(statements, lambda statement: statement.turn):
        about_listener = False
        for statement in turn:
            text = _COURTESY.sub("", statement.text)
            if _FIRST_PERSON.search(text) and not text.endswith("?"):
                about_listener = False
            elif text.endswith("?") or _SECOND_PERSON.search(text) or _REACTION.search(statement.text):
                about_listener = True
            if about_listener and statement.speaker:
                others = [name for name in speakers if name != statement.speaker]
                statement.about = others[0] if len(others) == 1 else None
            else:
                statement.about = statement.speaker
            # Only a reaction colours the sentences after it.
            about_listener = about_listener and not text.endswith("?") and not _THANKS.match(statement.text)
