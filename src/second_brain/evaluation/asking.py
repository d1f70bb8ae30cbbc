"""Puts labelled questions to a Planner."""

from datetime import datetime

from second_brain.evaluation.figures import Answered
from second_brain.evaluation.question_set import LabelledQuestion
from second_brain.orchestration.planner import Planner

_SOURCES = 10


def ask(planner: Planner, question: LabelledQuestion, mode: str, now: datetime | None = None) -> Answered:
    session_id = planner.conversations.get_or_create().session_id
    planner.conversations.add_exchange(session_id, question.history)
    return Answered(question, planner.chat(question.query, session_id, mode, top_k=_SOURCES, now=now))
