"""Makes a turn of what the person says to a council."""

import re

from second_brain.contracts.council import ConversationSession, CouncilRequest, MessageTurn, TurnKind
from second_brain.council.engine import open_questions, unsettled_questions
from second_brain.council.vagueness import is_ambiguous
from second_brain.errors import InvalidInputError

# "Yes" may well be said twice running; a sentence is said twice only by a retry.
_SHORT_ANSWER_WORDS = 3


def persons_turn(session: ConversationSession, call: CouncilRequest) -> MessageTurn | None:
    """None when the call says nothing new. Raises InvalidInputError when it cannot be taken now."""
    last = next(turn for turn in reversed(session.turns) if turn.sender_type == "person")
    if call.restart:
        return _said("restart")
    questions = {question.id: question for question in session.questions}
    if call.revisit and call.revisit not in questions:
        known = ", ".join(questions) or "none, since the request was clear"
        raise InvalidInputError(f"There is no question {call.revisit[:60]!r} to revisit. The ids are: {known}.")
    if call.answer is None and not call.skip:
        is_new = call.revisit and call.revisit != session.revisiting
        return _said("revisit", question=call.revisit) if is_new else None
    asked = [questions[call.revisit]] if call.revisit else open_questions(session)
    text = (call.answer or "").strip()
    same = last.kind == ("skip" if call.skip else "answer") and last.data["typed"] == text
    if same and call.expected_sequence is None:
        again = last.data["questions"] == [call.revisit] if call.revisit else len(text.split()) > _SHORT_ANSWER_WORDS
        if again or not asked:
            return None
    if not asked:
        raise InvalidInputError("No question is open. To change an answer, give `revisit` with the question's id.")
    if call.skip:
        rest = [q for q in unsettled_questions(session) if call.skip == "all" and q.round <= session.rounds]
        skipped = list(dict.fromkeys(question.id for question in [asked[0], *rest]))
        return _said("skip", questions=skipped, rounds=session.rounds, typed=text)
    options, answer = asked[0].options, text
    # To "how many?", 4 means four, and not the fourth option.
    if re.fullmatch("[1-9]", text) and int(text) <= len(options) and not asked[0].text.startswith("How many"):
        answer = options[int(text) - 1]
    ends_a_round = len(asked) == 1 and not (call.revisit or session.revisiting)
    rounds = _next_round(session, answer) if ends_a_round else session.rounds
    return _said("answer", answer, questions=[asked[0].id], rounds=rounds, typed=text)


def _next_round(session: ConversationSession, answer: str) -> int:
    """Somebody who skips has had enough of questions, and a request that is clear by now needs no more."""
    told = " ".join([session.request, session.context, *(earlier.text for earlier in session.answers), answer])
    later = [question.round for question in unsettled_questions(session) if question.round > session.rounds]
    skipped = any(assumption.basis == "skipped" for assumption in session.assumptions)
    return min(later) if later and not skipped and is_ambiguous(told) else session.rounds


def _said(kind: TurnKind, content: str = "", **data: object) -> MessageTurn:
    return MessageTurn(sender="You", sender_type="person", kind=kind, content=content, data=data)
