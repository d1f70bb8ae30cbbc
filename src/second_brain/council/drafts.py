"""What a model or a host writes for a turn, and the checks that it must pass to become one."""

import re
from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from second_brain.contracts.council import Citation, ConversationSession, Exchange, FinalAnswer, Stance, TradeOff
from second_brain.contracts.source import Source
from second_brain.council.engine import Slot, labels, standing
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
    stance: Stance
    change_reason: Annotated[str, StringConstraints(strip_whitespace=True, max_length=600)] | None = None
    citations: list[Citation] = Field(default_factory=list)


class ConclusionDraft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recommendation: Paragraph
    agreeing: list[Line]
    trade_offs: list[TradeOff] = Field(default_factory=list)
    next_steps: list[Line] = Field(min_length=1)
    citations: list[Citation] = Field(default_factory=list)


Draft = StanceDraft | ConclusionDraft
D = TypeVar("D", StanceDraft, ConclusionDraft)


def draft_type(slot: Slot) -> type[Draft]:
    return StanceDraft if slot.persona else ConclusionDraft


def broken_rules(session: ConversationSession, slot: Slot, draft: Draft) -> list[str]:
    assert session.discussion is not None
    stances = standing(session.discussion, session.discussion.cycles)
    if isinstance(draft, ConclusionDraft):
        known = [label for name, label in labels(session).items() if name in stances]
        unknown = [label for label in draft.agreeing if label.split()[-1] not in known]
        return [f"agreeing has {unknown[0]!r}; use only the letters {', '.join(known)}"] if unknown else []
    before = stances.get(slot.speaker)
    if before and before.stance != draft.stance and not draft.change_reason:
        return [f"the stance went from {before.stance!r} to {draft.stance!r}, so change_reason must say what moved it"]
    return []


def wrong_citations(draft: Draft, sources: Sequence[Source]) -> list[str]:
    problems = [
        f"the quote {c.quote[:60]!r} is not in passage {c.source}; copy its words exactly, or drop the citation"
        for c in draft.citations
        if not _stands_in(c, sources)
    ]
    prose = draft.model_dump_json(exclude={"citations"})
    unquoted = {int(n) for mark in _MARK.findall(prose) for n in mark.split(",")} - {c.source for c in draft.citations}
    return problems + [f"[{number}] is in the text, so citations needs a quote from it" for number in sorted(unquoted)]


def exchange_from(session: ConversationSession, slot: Slot, draft: StanceDraft, started_at: str) -> Exchange:
    citations, shown = _checked(session, draft)
    return Exchange(
        persona=slot.speaker,
        cycle=slot.cycle,
        stance=shown.stance,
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
    agreeing = [name for name, label in labels(session).items() if label in letters]
    return FinalAnswer(
        recommendation=shown.recommendation,
        agreeing=agreeing,
        trade_offs=shown.trade_offs,
        dissent=[exchange for name, exchange in stances.items() if name not in agreeing],
        assumptions=session.assumptions,
        next_steps=shown.next_steps,
        citations=citations,
        sources=session.discussion.sources,
    )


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
