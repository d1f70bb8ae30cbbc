"""The council's rules, as a state machine that does no I/O: turns go in, and it says what it needs next."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from second_brain.contracts.council import (
    Assumption,
    ClarificationAnswer,
    ClarificationQuestion,
    ConversationSession,
    CouncilDiscussion,
    EarlierAnswer,
    Exchange,
    FinalAnswer,
    Lookup,
    MessageTurn,
    Participant,
    PersonaSelection,
    StopReason,
)
from second_brain.contracts.source import Source
from second_brain.council.options import OTHER

CHAIR = "Chair"
NOT_KNOWN = "Not known: "
_LOOKUPS_CARRIED_OVER = 20
Need = Literal["preparation", "answer", "evidence", "lookups", "turns"]


@dataclass(frozen=True)
class Slot:
    """A turn that has yet to be written: a persona's, or with no persona the chair's conclusion."""

    id: str
    cycle: int
    persona: Participant | None

    @property
    def speaker(self) -> str:
        return self.persona.name if self.persona else CHAIR


def replay(session_id: str, turns: Iterable[MessageTurn]) -> ConversationSession:
    session = ConversationSession(session_id=session_id)
    for turn in turns:
        apply(session, turn)
    return session


def apply(session: ConversationSession, turn: MessageTurn) -> None:
    """Whatever was judged when a turn was made is in its data, so a replay gives the same in any later version."""
    data = turn.data
    session.turns.append(turn)
    if turn.kind == "request":
        session.request, session.context, session.depth = turn.content, data["context"], data["depth"]
        session.interactive, session.most_cycles = data["interactive"], data["most_cycles"]
        session.options = data.get("options", [])
    elif turn.kind in ("seating", "preparation", "restart"):
        session.options = data.get("options", session.options)
        _seat(session)
    elif turn.kind == "addition":
        _add(session, turn)
    elif turn.kind == "revisit":
        session.revisiting = data["question"]
    elif turn.kind in ("answer", "skip"):
        for question in [q for q in session.questions if q.id in data["questions"]]:
            _settle(session, question, turn.content if turn.kind == "answer" else None)
        session.revisiting, session.rounds = None, data["rounds"]
    elif turn.kind == "evidence":
        session.discussion = CouncilDiscussion(opened_at_sequence=turn.sequence, **data)
        if session.turns[-2].kind == "stop":
            session.discussion.stop_reason = "stopped"
    elif turn.kind == "lookup" and (discussion := session.discussion):
        discussion.sources += map(Source.model_validate, data["sources"])
        discussion.lookups += map(Lookup.model_validate, data["lookups"])
    elif turn.kind == "stop" and (discussion := session.discussion):
        discussion.cycles = max((exchange.cycle for exchange in discussion.exchanges), default=0)
        discussion.stop_reason = "stopped"
    elif discussion := session.discussion:
        _hear(session, discussion, turn)
    needed = need(session)
    session.status = "complete" if needed is None else "clarifying" if needed == "answer" else "debating"


def need(session: ConversationSession) -> Need | None:
    if _is_unprepared(session):
        return "preparation"
    if session.selection is None or open_questions(session):
        return "answer"
    if session.discussion is None:
        return "evidence"
    if session.discussion.final_answer:
        return None
    return "lookups" if open_lookups(session) else "turns"


def unsettled_questions(session: ConversationSession) -> list[ClarificationQuestion]:
    settled = {a.question_id for a in session.answers} | {a.question_id for a in session.assumptions}
    return [question for question in session.questions if question.id not in settled]


def open_questions(session: ConversationSession) -> list[ClarificationQuestion]:
    """The first is the one to ask now."""
    if _is_unprepared(session):
        return []
    if session.revisiting:
        return [question for question in session.questions if question.id == session.revisiting]
    return [question for question in unsettled_questions(session) if question.round <= session.rounds]


def participants(session: ConversationSession) -> list[Participant]:
    return session.selection.participants if session.selection else []


def labels(session: ConversationSession) -> dict[str, str]:
    """What the models know one another as, since they defer to a named expert."""
    return {persona.name: chr(ord("A") + at) for at, persona in enumerate(participants(session))}


def open_slots(session: ConversationSession) -> list[Slot]:
    discussion = session.discussion
    if discussion is None or need(session) not in ("lookups", "turns"):
        return []
    if discussion.stop_reason:
        return [Slot(f"{discussion.opened_at_sequence}-chair", discussion.cycles, None)]
    cycle = discussion.cycles + 1
    heard = {exchange.persona for exchange in discussion.exchanges if exchange.cycle == cycle}
    return [
        Slot(f"{discussion.opened_at_sequence}-{cycle}{labels(session)[persona.name]}", cycle, persona)
        for persona in participants(session)
        if persona.name not in heard
    ]


def wanted_lookups(session: ConversationSession) -> list[Lookup]:
    """For this debate: those of the opening, those that found something in the debate before, and all since."""
    discussion = session.discussion
    opened, cycles = (discussion.opened_at_sequence, discussion.cycles) if discussion else (len(session.turns) + 1, 0)
    before = [turn for turn in session.turns[: opened - 1] if turn.kind in ("evidence", "lookup", "exchange")]
    start = before[-1].sequence if before else 0
    fruitful = [each for turn in before for each in turn.data.get("lookups", []) if each["sources"]]
    asked = [Lookup(kind=each["kind"], text=each["text"]) for each in fruitful if each["kind"] != "context"]
    asked = asked[-_LOOKUPS_CARRIED_OVER:]
    for turn in session.turns:
        is_current = turn.sequence > start or turn.kind in ("request", "preparation")
        # A persona's wait for the end of its cycle, so that the turns of one cycle stay independent.
        if not is_current or turn.data.get("exchange", {}).get("cycle", 0) > cycles:
            continue
        persona = turn.sender if turn.sender_type == "persona" else None
        asked += [Lookup(kind="search", text=text, asked_by=persona) for text in turn.data.get("searches", [])]
        asked += [Lookup(kind="query", text=sql, asked_by=persona) for sql in turn.data.get("queries", [])]
        if turn.kind == "addition" and turn.content and turn.sequence > opened:
            asked.append(Lookup(kind="context", text=turn.content))
    first: dict[tuple[str, str], Lookup] = {}
    for lookup in asked:
        first.setdefault((lookup.kind, lookup.text), lookup)
    return list(first.values())


def open_lookups(session: ConversationSession) -> list[Lookup]:
    done = {(lookup.kind, lookup.text) for lookup in session.discussion.lookups} if session.discussion else set()
    return [lookup for lookup in wanted_lookups(session) if (lookup.kind, lookup.text) not in done]


def standing(discussion: CouncilDiscussion, cycle: int) -> dict[str, Exchange]:
    """Each persona's latest stance, as of the end of a cycle."""
    return {e.persona: e for e in discussion.exchanges if e.stance and e.cycle <= cycle}


def _is_unprepared(session: ConversationSession) -> bool:
    awaited = any(turn.data.get("to_prepare") for turn in session.turns[:2])
    return awaited and not any(turn.kind == "preparation" for turn in session.turns)


def _seat(session: ConversationSession) -> None:
    """A preparation's questions take the place of the seating's."""
    seating = {k: v for turn in session.turns if turn.kind in ("seating", "preparation") for k, v in turn.data.items()}
    session.selection = PersonaSelection.model_validate(seating["selection"])
    session.questions = [ClarificationQuestion.model_validate(question) for question in seating["questions"]]
    session.assumptions = [Assumption.model_validate(assumption) for assumption in seating["assumptions"]]
    session.answers, session.discussion, session.revisiting, session.earlier_answers = [], None, None, []
    session.rounds = min((question.round for question in unsettled_questions(session)), default=0)
    for question in [] if session.interactive else open_questions(session):
        _settle(session, question, None)


def _settle(session: ConversationSession, question: ClarificationQuestion, answer: str | None) -> None:
    """A skip on a revisit leaves things as they were. A new answer voids the debate."""
    known = {a.question_id: a.text for a in session.assumptions} | {a.question_id: a.text for a in session.answers}
    if answer is None and question.id not in known:
        # Turns of the first release lack the mark, and took the question's default.
        default = "" if session.turns[-1].data.get("skips_are_unknown") else question.if_skipped
        text = default or NOT_KNOWN + question.text
        session.assumptions.append(Assumption(question_id=question.id, text=text, basis="skipped"))
    elif answer is not None and answer != known.get(question.id):
        skipped = {a.question_id for a in session.assumptions if a.basis == "skipped"}
        before = f"“{known[question.id]}”" if question.id in known.keys() - skipped else "not known"
        session.assumptions = [a for a in session.assumptions if a.question_id != question.id]
        session.answers = [a for a in session.answers if a.question_id != question.id]
        session.answers.append(ClarificationAnswer(question_id=question.id, text=answer))
        _void(session, f"{question.text} Now: “{answer}”. Before: {before}.")


def _add(session: ConversationSession, turn: MessageTurn) -> None:
    """A debate under way takes new context in. One that has ended is held again."""
    session.options = turn.data.get("options", session.options)
    session.context = "\n".join(filter(None, [session.context, turn.content]))
    if turn.content and (session.discussion is None or session.discussion.final_answer):
        _void(session, f"You added: “{turn.content}”")


def _void(session: ConversationSession, change: str) -> None:
    answer = session.discussion.final_answer if session.discussion else None
    if answer and answer.debated:
        session.earlier_answers.append(EarlierAnswer(answer=answer, changed=[]))
    if session.earlier_answers:
        session.earlier_answers[-1].changed.append(change)
    session.discussion = None


def _hear(session: ConversationSession, discussion: CouncilDiscussion, turn: MessageTurn) -> None:
    if turn.data["driver"] not in discussion.drivers:
        discussion.drivers.append(turn.data["driver"])
    if turn.kind == "conclusion":
        discussion.final_answer = FinalAnswer.model_validate(turn.data["answer"])
        discussion.stop_reason = discussion.stop_reason if discussion.final_answer.debated else "no_model"
        return
    discussion.exchanges.append(Exchange.model_validate(turn.data["exchange"]))
    # Seating order within a cycle, whichever model call came back first.
    discussion.exchanges.sort(key=lambda exchange: (exchange.cycle, labels(session)[exchange.persona]))
    if not open_slots(session):
        discussion.cycles += 1
        discussion.stop_reason = _stop_reason(session, discussion)


def _stop_reason(session: ConversationSession, discussion: CouncilDiscussion) -> StopReason | None:
    if session.most_cycles == 1:
        return "one_pass"
    now, before = standing(discussion, discussion.cycles), standing(discussion, discussion.cycles - 1)
    if len(now) == 1:
        return "one_voice"
    if before:
        (stance, option), *others = {_view(exchange) for exchange in now.values()}
        if not others and stance in ("for", "against") and option != OTHER:
            return "unanimous"
        if all(name in before and _view(before[name]) == _view(exchange) for name, exchange in now.items()):
            return "settled"
    return "ceiling" if discussion.cycles >= session.most_cycles else None


def _view(exchange: Exchange) -> tuple[str | None, str | None]:
    return exchange.stance, exchange.option
