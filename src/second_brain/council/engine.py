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
    Exchange,
    FinalAnswer,
    MessageTurn,
    Participant,
    PersonaSelection,
    StopReason,
)

CHAIR = "Chair"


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
    elif turn.kind in ("seating", "restart"):
        _seat(session, next(earlier for earlier in session.turns if earlier.kind == "seating"))
    elif turn.kind == "revisit":
        session.revisiting = data["question"]
    elif turn.kind in ("answer", "skip"):
        for question in [q for q in session.questions if q.id in data["questions"]]:
            _settle(session, question, turn.content if turn.kind == "answer" else None)
        session.revisiting, session.rounds = None, data["rounds"]
    elif turn.kind == "evidence":
        session.discussion = CouncilDiscussion(opened_at_sequence=turn.sequence, **data)
    elif discussion := session.discussion:
        _hear(session, discussion, turn)
    needed = need(session)
    session.status = "complete" if needed is None else "clarifying" if needed == "answer" else "debating"


def need(session: ConversationSession) -> Literal["answer", "evidence", "turns"] | None:
    if session.selection is None or open_questions(session):
        return "answer"
    if session.discussion is None:
        return "evidence"
    return None if session.discussion.final_answer else "turns"


def unsettled_questions(session: ConversationSession) -> list[ClarificationQuestion]:
    settled = {a.question_id for a in session.answers} | {a.question_id for a in session.assumptions}
    return [question for question in session.questions if question.id not in settled]


def open_questions(session: ConversationSession) -> list[ClarificationQuestion]:
    """The first is the one to ask now."""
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
    if discussion is None or need(session) != "turns":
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


def standing(discussion: CouncilDiscussion, cycle: int) -> dict[str, Exchange]:
    """Each persona's latest stance, as of the end of a cycle."""
    return {e.persona: e for e in discussion.exchanges if e.stance and e.cycle <= cycle}


def _seat(session: ConversationSession, seating: MessageTurn) -> None:
    session.selection = PersonaSelection.model_validate(seating.data["selection"])
    session.questions = [ClarificationQuestion.model_validate(question) for question in seating.data["questions"]]
    session.assumptions = [Assumption.model_validate(assumption) for assumption in seating.data["assumptions"]]
    session.answers, session.discussion, session.revisiting = [], None, None
    session.rounds = min((question.round for question in unsettled_questions(session)), default=0)
    for question in [] if session.interactive else open_questions(session):
        _settle(session, question, None)


def _settle(session: ConversationSession, question: ClarificationQuestion, answer: str | None) -> None:
    """A skip on a revisit leaves things as they were. A new answer voids the debate."""
    known = {a.question_id: a.text for a in session.assumptions} | {a.question_id: a.text for a in session.answers}
    if answer is None and question.id not in known:
        text = question.if_skipped or f"Nothing is known about this: {question.text}"
        session.assumptions.append(Assumption(question_id=question.id, text=text, basis="skipped"))
    elif answer is not None and answer != known.get(question.id):
        session.assumptions = [a for a in session.assumptions if a.question_id != question.id]
        session.answers = [a for a in session.answers if a.question_id != question.id]
        session.answers.append(ClarificationAnswer(question_id=question.id, text=answer))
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
        if {exchange.stance for exchange in now.values()} in ({"for"}, {"against"}):
            return "unanimous"
        if all(name in before and before[name].stance == exchange.stance for name, exchange in now.items()):
            return "settled"
    return "ceiling" if discussion.cycles >= session.most_cycles else None
