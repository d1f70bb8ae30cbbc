"""A session as a caller gets it."""

import uuid
from datetime import datetime
from typing import Any

from second_brain.contracts.council import ConversationSession, CouncilResponse, Driver, MessageTurn
from second_brain.council.briefs import host_briefs
from second_brain.council.display import DELIBERATING, HOST_CAVEAT, session_markdown
from second_brain.council.engine import open_questions, open_slots, participants
from second_brain.llm.prompt import Usage

_PHASES = {
    "seating": "clarification",
    "evidence": "evidence",
    "lookup": "lookups",
    "exchange": "debate",
    "conclusion": "conclusion",
}


def phase_of(turn: MessageTurn) -> str:
    return _PHASES.get("exchange" if turn.kind == "failure" else turn.kind, "clarification")


def seconds_between(start: str, end: str) -> float:
    return round((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds(), 3)


def response_for(session: ConversationSession, driver: Driver, since: int) -> CouncilResponse:
    """`display_markdown` has what happened after sequence `since`, or everything if nothing did."""
    assert session.selection is not None
    discussion = session.discussion
    exchanges = discussion.exchanges if discussion else []
    whole = since in (0, len(session.turns))
    new = {(turn.sender, turn.data["exchange"]["cycle"]) for turn in session.turns[since:] if "exchange" in turn.data}
    shown = [exchange for exchange in exchanges if whole or (exchange.persona, exchange.cycle) in new]
    slots = open_slots(session) if driver == "host" else []
    shared_brief, briefs = host_briefs(session, slots) if slots else ("", [])
    done = discussion if session.status == "complete" else None
    return CouncilResponse(
        session_id=session.session_id,
        status="awaiting_turns" if briefs else session.status,
        personas=[persona.name for persona in participants(session)],
        selection_reason=session.selection.reason,
        sequence=len(session.turns),
        question=next(iter(open_questions(session)), None),
        answers=session.answers,
        assumptions=session.assumptions,
        exchanges=exchanges,
        # The shared brief already has the passages.
        sources=discussion.sources if discussion and not briefs else [],
        shared_brief=shared_brief,
        briefs=briefs,
        final_answer=done.final_answer if done else None,
        stop_reason=discussion.stop_reason if discussion else None,
        options=session.options,
        lookups=discussion.lookups if discussion else [],
        earlier_answers=session.earlier_answers,
        display_markdown=session_markdown(session, shown, whole=whole),
        metadata=_metadata(session, driver),
    )


def still_at_work(session_id: str, driver: Driver, sequence: int) -> CouncilResponse:
    """For when there is nothing to tell yet. `sequence` is the last that the caller knows of."""
    return CouncilResponse(
        session_id=session_id,
        status="debating",
        personas=[],
        selection_reason="",
        sequence=sequence,
        display_markdown=DELIBERATING,
        metadata={"driver": driver},
    )


def _metadata(session: ConversationSession, driver: Driver) -> dict[str, Any]:
    discussion = session.discussion
    spoke = (discussion.drivers if discussion else []) or [driver]
    usage = sum((Usage(**turn.data["usage"]) for turn in session.turns if "usage" in turn.data), Usage())
    latest = [turn for turn in session.turns if turn.kind in ("seating", "preparation")]
    latest += session.turns[discussion.opened_at_sequence - 1 :] if discussion else []
    timings = {}
    for phase in _PHASES.values():
        if turns := [turn for turn in latest if phase_of(turn) == phase and turn.sender_type != "person"]:
            timings[phase] = seconds_between(min(t.started_at for t in turns), max(t.ended_at for t in turns))
    return {
        "driver": spoke[-1],
        "correlation_id": str(uuid.uuid4()),
        "flags": {
            "interactive": session.interactive,
            "generated_text_varies": spoke != ["none"],
            "personas_share_one_model": "host" in spoke or len({p.model for p in participants(session)}) == 1,
        },
        "notice": HOST_CAVEAT if "host" in spoke else None,
        "timings": timings,
        "rounds": session.rounds,
        "cycles": discussion.cycles if discussion else 0,
        "most_cycles": session.most_cycles,
        "usage": vars(usage),
    }
