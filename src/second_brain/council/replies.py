"""Makes a turn of what the person says to a council."""

import re

from second_brain.contracts.council import LONGEST_CONTEXT, ConversationSession, CouncilRequest, MessageTurn, TurnKind
from second_brain.council.engine import need, open_questions, unsettled_questions, wanted_lookups
from second_brain.council.lookups import MOST_A_DEBATE
from second_brain.council.options import distinct
from second_brain.council.vagueness import is_ambiguous
from second_brain.errors import InvalidInputError

# "Yes" may well be said twice running; a sentence is said twice only by a retry.
_SHORT_ANSWER_WORDS = 3


def persons_turn(session: ConversationSession, call: CouncilRequest) -> MessageTurn | None:
    """None when the call says nothing new. Raises InvalidInputError when it cannot be taken now."""
    last = next(turn for turn in reversed(session.turns) if turn.sender_type == "person" and turn.kind != "addition")
    if call.restart:
        return _said("restart", skips_are_unknown=True)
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
        return _said("skip", questions=skipped, rounds=session.rounds, typed=text, skips_are_unknown=True)
    options, answer = asked[0].options, text
    # To "how many?", 4 means four, and not the fourth option.
    if re.fullmatch("[1-9]", text) and int(text) <= len(options) and not asked[0].text.startswith("How many"):
        answer = options[int(text) - 1]
    ends_a_round = len(asked) == 1 and not (call.revisit or session.revisiting)
    rounds = _next_round(session, answer) if ends_a_round else session.rounds
    return _said("answer", answer, questions=[asked[0].id], rounds=rounds, typed=text)


def stop_turn(session: ConversationSession) -> MessageTurn | None:
    """None when the debate is over already. Raises InvalidInputError before it."""
    if need(session) in ("preparation", "answer"):
        raise InvalidInputError("There is no debate to stop yet. To get to it, skip the questions.")
    return None if session.discussion and session.discussion.stop_reason else _said("stop")


def addition_turn(session: ConversationSession, call: CouncilRequest) -> MessageTurn | None:
    """The context, options and lookups that are new, so that sending them again is harmless.

    Raises:
        InvalidInputError: one of them cannot be taken now, or goes over a limit.
    """
    context = "" if call.context.strip() in session.context else call.context.removeprefix(session.context).strip()
    if len(session.context) + len(context) > LONGEST_CONTEXT:
        raise InvalidInputError(f"A council takes {LONGEST_CONTEXT:,} characters of context in all. Send less.")
    if call.questions and not call.request:
        raise InvalidInputError("`questions` go with the first call. Ask the person yourself, and send `context`.")
    is_over = session.status == "complete"
    begins_anew = call.restart or (call.revisit and call.answer) or (is_over and context)
    wanted = [] if begins_anew else [lookup.text for lookup in wanted_lookups(session)]
    searches, queries = ([text for text in each if text not in wanted] for each in (call.searches, call.queries))
    if (searches or queries) and is_over and not begins_anew:
        raise InvalidInputError("The council is complete, so it looks nothing up. New `context` opens it again.")
    if (searches or queries) and len(wanted) + len(searches) + len(queries) > MOST_A_DEBATE:
        raise InvalidInputError(f"A debate takes {MOST_A_DEBATE} searches and queries, and has had {len(wanted)}.")
    data = {"searches": searches, "queries": queries}
    if (options := distinct(call.options)) and options != session.options:
        if session.discussion and session.discussion.exchanges and not begins_anew:
            raise InvalidInputError("The options are fixed once somebody has spoken. Send them with `restart`.")
        data["options"] = options
    return _said("addition", context, **data) if context or any(data.values()) else None


def _next_round(session: ConversationSession, answer: str) -> int:
    """Somebody who skips has had enough of questions, and a request that is clear by now needs no more."""
    told = " ".join([session.request, session.context, *(earlier.text for earlier in session.answers), answer])
    later = [question.round for question in unsettled_questions(session) if question.round > session.rounds]
    skipped = any(assumption.basis == "skipped" for assumption in session.assumptions)
    return min(later) if later and not skipped and is_ambiguous(told) else session.rounds


def _said(kind: TurnKind, content: str = "", **data: object) -> MessageTurn:
    return MessageTurn(sender="You", sender_type="person", kind=kind, content=content, data=data)
