"""The one call in which a chat model fits a council to its decision: the options, the questions and first searches."""

import logging
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from second_brain.contracts.council import (
    MOST_OPTIONS,
    MOST_QUERIES,
    MOST_SEARCHES,
    ConversationSession,
    Option,
    Query,
    Search,
)
from second_brain.council.briefs import preparing_prompt
from second_brain.council.clarification import MOST_QUESTIONS, QuestionDraft, drafted_questions, round_of
from second_brain.council.engine import participants
from second_brain.council.evidence import Evidence
from second_brain.council.options import distinct
from second_brain.council.personas import shipped_needs
from second_brain.council.rows import table_names
from second_brain.errors import ChatModelError
from second_brain.llm.chat_model import ChatModel

logger = logging.getLogger(__name__)


class PreparationDraft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    options: list[Option] = Field(max_length=MOST_OPTIONS)
    searches: list[Search] = Field(max_length=MOST_SEARCHES)
    queries: list[Query] = Field(default_factory=list, max_length=MOST_QUERIES)
    questions: list[QuestionDraft] | None = Field(max_length=MOST_QUESTIONS)


def preparation(session: ConversationSession, model: ChatModel | None, evidence: Evidence) -> dict[str, Any]:
    """A preparation turn's data. What the caller gave stands, and so do the stock questions if the model fails."""
    if model is None:
        return {}
    sources = evidence.search(session.request, [])
    tables, paths = table_names(evidence.tables, session.request, {source.path for source in sources})
    try:
        completion = model.complete(preparing_prompt(session, sources, tables), PreparationDraft)
    except ChatModelError as error:
        logger.info("The council keeps its stock questions, since the model drafted none: %s", error)
        return {}
    draft = completion.value
    data = draft.model_dump(include={"searches", "queries"}) | {"model": model.name, "usage": asdict(completion.usage)}
    data |= {"sources": [source.model_dump(mode="json") for source in sources], "paths": paths}
    if not session.options and len(options := distinct(draft.options)) > 1:
        data["options"] = options
    # A request that was clear got no stock questions, and gets none of these.
    if draft.questions is not None and session.questions and not session.turns[1].data["drafted"]:
        data |= _questions(session, draft.questions, evidence)
    return data


def _questions(session: ConversationSession, drafts: list[QuestionDraft], evidence: Evidence) -> dict[str, Any]:
    """Those that the person wrote into a persona's file are still asked."""
    stock = {need.text for need in shipped_needs()}
    own = [question for question in session.questions if question.text not in stock]
    drafted, assumed = drafted_questions(drafts[: MOST_QUESTIONS - len(own)], participants(session), evidence.look_up)
    assumed += [a for a in session.assumptions if any(a.question_id == question.id for question in own)]
    return {
        "questions": [q.model_dump(mode="json") | {"round": round_of(at)} for at, q in enumerate([*drafted, *own])],
        "assumptions": [assumption.model_dump(mode="json") for assumption in assumed],
    }
