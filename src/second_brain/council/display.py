"""A council as Markdown for the person. Text from notes and models is made inert first."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from second_brain.contracts.council import (
    Assumption,
    Citation,
    ConversationSession,
    CouncilDiscussion,
    Exchange,
    FinalAnswer,
    StopReason,
)
from second_brain.contracts.source import Source
from second_brain.council.engine import NOT_KNOWN, open_questions, participants
from second_brain.council.rows import PROVIDER
from second_brain.errors import InvalidInputError
from second_brain.index.decisions import DEBATE
from second_brain.language.markup import inert, one_line
from second_brain.language.sentences import sentence_spans
from second_brain.querying.fitting import shortened
from second_brain.recall.citation import place_of

STOPS: dict[StopReason, str] = {
    "unanimous": "everybody came to the same stance",
    "settled": "no stance changed in the last cycle",
    "ceiling": "it reached the ceiling on cycles before the stances settled",
    "one_pass": "one pass was asked for",
    "one_voice": "only one persona spoke",
    "no_model": "there was no chat model",
    "stopped": "it was asked to",
}
HOST_CAVEAT = "One model played every persona, so their views are not independent."
DELIBERATING = "*The council is deliberating.*"
_EXCERPT_CHARACTERS = 220
_SUBJECT_CHARACTERS = 120
_LONGEST_POINT = 80


def session_markdown(session: ConversationSession, exchanges: Sequence[Exchange], *, whole: bool) -> str:
    """`exchanges` are those to show. `whole` adds what was settled before the debate."""
    parts = [seating_markdown(session), _answers(session)] if whole else []
    discussion = session.discussion
    if open_questions(session):
        just_settled = session.turns[-1].data.get("questions", [])
        known = [a for a in session.assumptions if whole or a.question_id in just_settled]
        return _joined([*parts, _assumptions(known), _question(session)])
    for cycle, spoken in groupby(exchanges, lambda exchange: exchange.cycle):
        parts += [cycle_heading(cycle), *map(exchange_markdown, spoken)]
    if discussion and discussion.final_answer:
        return _joined([*parts, answer_markdown(session, exchanges), earlier_markdown(session)])
    assumed = _assumptions(session.assumptions) if not exchanges else ""
    sources = _cited(discussion, [c for e in exchanges for c in e.citations]) if discussion else ""
    return _joined([*parts, assumed, sources, earlier_markdown(session) * whole, DELIBERATING])


def step_markdown(session: ConversationSession, since: int) -> str:
    """In short: a question, the answer, or a line for each who has spoken after sequence `since`."""
    discussion = session.discussion
    parts = [f"**Council:** {inert(', '.join(persona.name for persona in participants(session)))}"] * (since <= 1)
    if open_questions(session):
        noted = [a for a in session.assumptions if a.basis == "notes" and since <= 2]
        return _joined([*parts, _assumptions(noted), _question(session)])
    if discussion and discussion.final_answer:
        return _joined([*parts, _short_answer(session, discussion, discussion.final_answer), earlier_markdown(session)])
    speakers = {turn.sender for turn in session.turns[since:] if turn.sender_type == "persona"}
    latest = {e.persona: e for e in discussion.exchanges if e.persona in speakers} if discussion else {}
    return _joined([*parts, *(exchange_markdown(e) if e.error else _position(e) for e in latest.values())])


def earlier_markdown(session: ConversationSession) -> str:
    """The answer before this one, and what has changed since."""
    if not session.earlier_answers:
        return ""
    earlier = session.earlier_answers[-1]
    # Its marks count in another debate's sources.
    recommendation = re.sub(r" ?\[\d+\]", "", earlier.answer.recommendation)
    changes = _listed("Changed since", map(inert, earlier.changed))
    return _joined([f"**Earlier answer:** {inert(recommendation)}", changes])


def seating_markdown(session: ConversationSession) -> str:
    names = ", ".join(persona.name for persona in participants(session))
    return f"**Council:** {inert(names)}. {inert(session.selection.reason if session.selection else '')}"


def cycle_heading(cycle: int) -> str:
    return "### First views" if cycle == 1 else f"### Cycle {cycle}"


def exchange_markdown(exchange: Exchange) -> str:
    if exchange.error:
        return f"**{inert(exchange.persona)}** could not speak: {inert(exchange.error)}"
    moved = f"*Changed position: {inert(exchange.change_reason)}*" if exchange.change_reason else ""
    return _joined([_position(exchange), inert(exchange.argument), moved])


def answer_markdown(session: ConversationSession, also_shown: Sequence[Exchange] = ()) -> str:
    discussion = session.discussion
    assert discussion is not None
    assert discussion.final_answer is not None
    answer = discussion.final_answer
    if not answer.debated:
        return _evidence_alone(session, discussion, answer)
    return _joined([_advice(answer), _grounds(discussion, answer, also_shown)])


def note_markdown(session: ConversationSession) -> str:
    """The decision stands alone and names its subject, so that it is what a question about it is shown.

    Raises InvalidInputError unless a debate has ended in an answer.
    """
    discussion = session.discussion
    if discussion is None or (answer := discussion.final_answer) is None or not answer.debated:
        raise InvalidInputError("This council has no answer to save.")
    subject = inert(shortened(session.request, _SUBJECT_CHARACTERS))
    sections = {
        "Decision": f"On “{subject}” we decided, as the council recommended: {inert(answer.recommendation)}",
        "Why": _items(map(inert, answer.reasons)),
        "Next steps": _joined([_items(map(inert, answer.next_steps), numbered=True), _message(answer)]),
        "Asked": _joined([inert(session.request), _answers(session)]),
        DEBATE: _grounds(discussion, answer),
    }
    return _joined(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)


def _advice(answer: FinalAnswer) -> str:
    return _joined(
        [
            f"## Recommendation\n\n{inert(answer.recommendation)}",
            _listed("Why", map(_with_its_point_in_bold, answer.reasons)),
            _listed("Next steps", map(inert, answer.next_steps), numbered=True),
            _message(answer),
        ]
    )


def _with_its_point_in_bold(reason: str) -> str:
    """A short first sentence is its point, if more follows."""
    (_, end), *rest = sentence_spans(reason) or [(0, 0)]
    return f"**{inert(reason[:end])}** {inert(reason[end:])}" if rest and end <= _LONGEST_POINT else inert(reason)


def _grounds(discussion: CouncilDiscussion, answer: FinalAnswer, also_shown: Sequence[Exchange] = ()) -> str:
    footer = [_ending(discussion), _unheard(discussion)]
    # The notes may have told since, so it is for the reasons to say what is still not known.
    for each in _unanswered(answer):
        footer.append(
            f"You did not answer “{inert(each.text.removeprefix(NOT_KNOWN))}” (revisit `{each.question_id}`)."
        )
    return _joined(
        [
            _trade_offs(answer),
            f"**Agreeing:** {inert(', '.join(answer.agreeing)) or 'nobody'}{'. No dissent.' * (not answer.dissent)}",
            _reservations(answer),
            _cited(discussion, _citations(answer, also_shown)),
            _footer(discussion, footer),
        ]
    )


def _short_answer(session: ConversationSession, discussion: CouncilDiscussion, answer: FinalAnswer) -> str:
    """For a chat, where the debate has just gone by: the advice and the dissent, and two lines on how they came."""
    if not answer.debated:
        return _evidence_alone(session, discussion, answer)
    said = _joined([_advice(answer), _trade_offs(answer), _reservations(answer)])
    marks: dict[str, list[str]] = {}
    for number in sorted({citation.source for citation in _citations(answer)}):
        of_place = marks.setdefault(_place(discussion.sources[number - 1], heading=False), [])
        of_place += [f"[{number}]"] * (f"[{number}]" in said)
    places = "; ".join(" ".join([*each, inert(place)]) for place, each in marks.items())
    came_to_rest = discussion.stop_reason in ("unanimous", "settled")
    footer = ["No dissent." * (not answer.dissent), _ending(discussion) * (not came_to_rest), _unheard(discussion)]
    return _joined([said, places and f"Sources: {places}", _footer(discussion, footer)])


def _trade_offs(answer: FinalAnswer) -> str:
    return _listed("Trade-offs", (f"{inert(t.tension)} → {inert(t.resolution)}" for t in answer.trade_offs))


def _reservations(answer: FinalAnswer) -> str:
    dissent = (f"{_position(exchange)} {inert(exchange.argument)}" for exchange in answer.dissent)
    assumed = (each for each in answer.assumptions if each not in _unanswered(answer))
    return _joined([_listed("Dissent", dissent), _assumptions(assumed)])


def _unanswered(answer: FinalAnswer) -> list[Assumption]:
    return [each for each in answer.assumptions if each.basis == "skipped" and each.text.startswith(NOT_KNOWN)]


def _citations(answer: FinalAnswer, also_shown: Sequence[Exchange] = ()) -> list[Citation]:
    return [*answer.citations, *(c for exchange in [*answer.dissent, *also_shown] for c in exchange.citations)]


def _ending(discussion: CouncilDiscussion) -> str:
    assert discussion.stop_reason is not None
    when = f"after cycle {discussion.cycles}" if discussion.cycles else "before anybody spoke"
    return f"The debate stopped {when}, because {STOPS[discussion.stop_reason]}."


def _unheard(discussion: CouncilDiscussion) -> str:
    failed = sorted({exchange.persona for exchange in discussion.exchanges if exchange.error})
    return f"Not heard in every cycle: {inert(', '.join(failed))}." * bool(failed)


def _footer(discussion: CouncilDiscussion, sentences: Sequence[str]) -> str:
    text = " ".join(filter(None, [*sentences, HOST_CAVEAT * ("host" in discussion.drivers)]))
    return text and f"*{text}*"


def _message(answer: FinalAnswer) -> str:
    return f"**You could say**\n\n> {inert(answer.message)}" if answer.message else ""


def _answers(session: ConversationSession) -> str:
    asked = {question.id: question.text for question in session.questions}
    return _listed("Your answers", (inert(f"{asked[a.question_id]} {a.text}") for a in session.answers))


def _position(exchange: Exchange) -> str:
    view = ": ".join(filter(None, [exchange.stance, inert(exchange.option or "")]))
    return f"**{inert(exchange.persona)}** ({view}): {inert(exchange.position)}"


def _question(session: ConversationSession) -> str:
    question = open_questions(session)[0]
    askers = " and ".join(filter(None, [", ".join(question.asked_by[:-1]), *question.asked_by[-1:]]))
    lines = [f"**{inert(askers)} {'ask' if question.asked_by[1:] else 'asks'}:** {inert(question.text)}"]
    lines += [f"*Why: {inert(question.why)}*"]
    lines += ["\n".join(f"{number}. {inert(option)}" for number, option in enumerate(question.options, 1))]
    return _joined([*lines, "Answer in your own words, or skip this one or all of them."])


def _assumptions(assumptions: Iterable[Assumption]) -> str:
    def basis(assumption: Assumption) -> str:
        if assumption.source:
            return f"from {inert(place_of(assumption.source))}"
        return "not answered" if assumption.basis == "skipped" else "from your request"

    return _listed("Assumptions", (f"{inert(a.text)} ({basis(a)}; revisit `{a.question_id}`)" for a in assumptions))


def _cited(discussion: CouncilDiscussion, citations: Sequence[Citation]) -> str:
    """Each source with the words that were quoted from it, so that a claim can be checked at a glance."""
    quotes: dict[int, dict[str, None]] = {}
    for citation in citations:
        quotes.setdefault(citation.source, {})[f"“{inert(citation.quote)}”"] = None
    return _sources(discussion, {number: f": {', '.join(each)}" for number, each in quotes.items()})


def _sources(discussion: CouncilDiscussion, quotes: Mapping[int, str]) -> str:
    lines = (f"[{n}] {inert(_place(discussion.sources[n - 1]))}{quotes[n]}" for n in sorted(quotes))
    return _listed("Sources", lines)


def _place(source: Source, *, heading: bool = True) -> str:
    """A query's heading is its SQL, which `lookups` has."""
    if source.provider == PROVIDER:
        return source.title
    return place_of(source if heading else source.model_copy(update={"heading": ""}))


def _evidence_alone(session: ConversationSession, discussion: CouncilDiscussion, answer: FinalAnswer) -> str:
    known = {a.question_id for a in session.answers}
    known |= {a.question_id for a in answer.assumptions if a.basis != "skipped"}
    parts = [f"## Evidence only\n\n{inert(answer.recommendation)}"]
    seen: set[int] = set()
    for persona in participants(session):
        lines = [_excerpt(discussion, number) for number in discussion.evidence[persona.name] if number not in seen]
        if again := [f"[{number}]" for number in discussion.evidence[persona.name] if number in seen]:
            lines.append(f"See above: {' '.join(again)}")
        seen.update(discussion.evidence[persona.name])
        still_open = [q for q in session.questions if persona.name in q.asked_by and q.id not in known]
        lines = (lines or ["Your notes have nothing on this."]) + [f"*Open:* {inert(q.text)}" for q in still_open]
        parts.append(_listed(inert(persona.name), lines))
    found = [number for lookup in discussion.lookups for number in lookup.sources]
    parts.append(_listed("Looked up", (_excerpt(discussion, number) for number in found)))
    seen.update(found)
    return _joined([*parts, _assumptions(answer.assumptions), _sources(discussion, dict.fromkeys(seen, ""))])


def _excerpt(discussion: CouncilDiscussion, number: int) -> str:
    lines = (one_line(line).removeprefix("- ") for line in discussion.sources[number - 1].text.splitlines())
    return f"{inert(shortened(' / '.join(filter(None, lines)), _EXCERPT_CHARACTERS))} [{number}]"


def _listed(title: str, items: Iterable[str], *, numbered: bool = False) -> str:
    return f"**{title}**\n\n{lines}" if (lines := _items(items, numbered=numbered)) else ""


def _items(items: Iterable[str], *, numbered: bool = False) -> str:
    return "\n".join(f"{at}. {item}" if numbered else f"- {item}" for at, item in enumerate(items, 1))


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))
