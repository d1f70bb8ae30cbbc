"""What a model or a host writes for a turn, and the checks that it must pass to become one."""

import re
from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from second_brain.contracts.council import (
    Citation,
    ConversationSession,
    Exchange,
    FinalAnswer,
    Option,
    Query,
    Search,
    Stance,
    TradeOff,
)
from second_brain.contracts.source import Source
from second_brain.council.engine import Slot, labels, standing
from second_brain.council.options import OTHER, is_same, option_meant
from second_brain.language.markup import plain_text
from second_brain.language.terms import words

_MARK = re.compile(r" ?(?<!\w)\[(\d{1,3}(?:, ?\d{1,3})*)\]")
_LABELS = re.compile(r"\bAdvis[oe]r(?: ([A-H])|s ([A-H](?:(?:,? and|,? or|,) [A-H]\b)+))\b")
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600)]
Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class StanceDraft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    argument: Paragraph
    position: Line
    option: Option | None = None
    stance: Stance
    change_reason: Annotated[str, StringConstraints(strip_whitespace=True, max_length=600)] | None = None
    citations: list[Citation] = Field(default_factory=list)
    searches: list[Search] = Field(default_factory=list, max_length=2)
    queries: list[Query] = Field(default_factory=list, max_length=1)


class ConclusionDraft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recommendation: Paragraph
    option: Option | None = None
    reasons: list[Line] = Field(default_factory=list)
    agreeing: list[Line]
    trade_offs: list[TradeOff] = Field(default_factory=list)
    next_steps: list[Line] = Field(min_length=1)
    message: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)] | None = None
    citations: list[Citation] = Field(default_factory=list)


Draft = StanceDraft | ConclusionDraft
D = TypeVar("D", StanceDraft, ConclusionDraft)


def draft_type(slot: Slot) -> type[Draft]:
    return StanceDraft if slot.persona else ConclusionDraft


def draft_type_for_model(session: ConversationSession, slot: Slot) -> type[Draft]:
    """The schema lists the options, so that a server which holds a model to it leaves no way to miss them."""
    base = draft_type(slot)
    if not session.options:
        return base
    listed = Field(json_schema_extra={"enum": [*session.options, OTHER]})
    return create_model(base.__name__, __base__=base, option=(str, listed))


def broken_rules(session: ConversationSession, slot: Slot, draft: Draft) -> list[str]:
    assert session.discussion is not None
    stances = standing(session.discussion, session.discussion.cycles)
    option = _option(session, draft)
    may_abstain = isinstance(draft, StanceDraft) and draft.stance == "undecided" and not draft.option
    if session.options and option is None and not may_abstain:
        listed = ", ".join(map(repr, [*session.options, OTHER]))
        return [f"option is {repr(draft.option) if draft.option else 'missing'}; give one of {listed}"]
    if isinstance(draft, ConclusionDraft):
        known = [label for name, label in labels(session).items() if name in stances]
        unknown = [label for label in draft.agreeing if label.split()[-1] not in known]
        advice = f"use only the letters {', '.join(known)}" if known else "leave it empty, since nobody spoke"
        return [f"agreeing has {unknown[0]!r}; {advice}"] if unknown else []
    before = stances.get(slot.speaker)
    if before and before.stance != draft.stance and not draft.change_reason:
        return [f"the stance went from {before.stance!r} to {draft.stance!r}, so change_reason must say what moved it"]
    if before and before.option and option and not is_same(before.option, option) and not draft.change_reason:
        return [f"the option went from {before.option!r} to {option!r}, so change_reason must say what moved it"]
    return []


def wrong_citations(draft: Draft, sources: Sequence[Source]) -> list[str]:
    problems = [
        f"the quote {c.quote[:60]!r} is not in passage {c.source}; copy its words exactly, or drop the citation"
        for c in draft.citations
        if not _stands_in(c, sources)
    ]
    prose = draft.model_dump_json(exclude={"citations", "searches", "queries"})
    unquoted = {int(n) for mark in _MARK.findall(prose) for n in mark.split(",")} - {c.source for c in draft.citations}
    return problems + [f"[{number}] is in the text, so citations needs a quote from it" for number in sorted(unquoted)]


def exchange_from(session: ConversationSession, slot: Slot, draft: StanceDraft, started_at: str) -> Exchange:
    citations, shown = _checked(session, draft)
    return Exchange(
        persona=slot.speaker,
        cycle=slot.cycle,
        stance=shown.stance,
        option=_option(session, draft),
        position=shown.position,
        argument=shown.argument,
        change_reason=(shown.change_reason or None) if slot.cycle > 1 else None,
        citations=citations,
        started_at=started_at,
    )


def answer_from(session: ConversationSession, draft: ConclusionDraft) -> FinalAnswer:
    """Whoever the chair does not count as agreeing is quoted from their own last turn, never paraphrased."""
    assert session.discussion is not None
    citations, shown = _checked(session, draft)
    letters = {label.split()[-1] for label in draft.agreeing}
    stances = standing(session.discussion, session.discussion.cycles)
    option = _option(session, draft)
    # Whoever is for another option does not agree, whatever the chair says.
    rivals = {name for name, e in stances.items() if e.stance == "for" and e.option not in (None, OTHER, option)}
    rivals = rivals if session.options and option != OTHER else set()
    agreeing = [name for name, label in labels(session).items() if label in letters and name not in rivals]
    return FinalAnswer(
        recommendation=shown.recommendation,
        option=option,
        reasons=shown.reasons,
        message=shown.message or None,
        agreeing=agreeing,
        trade_offs=shown.trade_offs,
        dissent=[exchange for name, exchange in stances.items() if name not in agreeing],
        assumptions=session.assumptions,
        next_steps=shown.next_steps,
        citations=citations,
        sources=session.discussion.sources,
    )


def _option(session: ConversationSession, draft: Draft) -> str | None:
    """As the council spells it. None if it is missing, or is not among the session's."""
    if draft.option and session.options:
        return option_meant(draft.option, [*session.options, OTHER])
    return draft.option


def _checked(session: ConversationSession, draft: D) -> tuple[list[Citation], D]:
    """The citations that hold, and the draft without the marks of the others and with names for letters."""
    assert session.discussion is not None
    citations = [citation for citation in draft.citations if _stands_in(citation, session.discussion.sources)]
    held, names = {str(c.source) for c in citations}, {label: name for name, label in labels(session).items()}

    def mark(match: re.Match[str]) -> str:
        return "".join(f" [{number}]" for number in re.findall(r"\d+", match[1]) if number in held)

    def named(match: re.Match[str]) -> str:
        return re.sub("[A-H]", lambda letter: names.get(letter[0], f"Advisor {letter[0]}"), match[1] or match[2])

    def shown(value: object) -> object:
        if isinstance(value, list):
            return list(map(shown, value))
        if isinstance(value, TradeOff):
            return value.model_copy(update={name: shown(text) for name, text in value})
        if isinstance(value, str):
            return _LABELS.sub(named, _MARK.sub(mark, value))
        return value

    return citations, draft.model_copy(update={name: shown(value) for name, value in draft})


def _stands_in(citation: Citation, sources: Sequence[Source]) -> bool:
    """Word for word, whatever the case, spacing and markup."""
    if not 1 <= citation.source <= len(sources) or not (quoted := " ".join(words(citation.quote))):
        return False
    text = sources[citation.source - 1].text
    return any(f" {quoted} " in f" {' '.join(words(form))} " for form in (text, plain_text(text)))
