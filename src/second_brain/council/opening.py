"""A council's first two turns: the request, and the seating with its questions."""

from collections.abc import Callable, Sequence
from typing import Any

from second_brain.config import Settings
from second_brain.contracts.council import CouncilRequest, MessageTurn, Participant
from second_brain.council.clarification import drafted_questions, plan_questions, read_drafts
from second_brain.council.evidence import Evidence
from second_brain.council.options import distinct
from second_brain.council.personas import Persona
from second_brain.council.selection import select

EvidenceFor = Callable[[Sequence[Participant]], Evidence]
"""Gives the notes as far as these personas' models may be sent them."""


def request_turn(request: str, call: CouncilRequest, settings: Settings) -> MessageTurn:
    ceiling = max(settings.council_cycles, settings.council_extended_cycles * call.extended)
    data = call.model_dump(include={"context", "depth", "searches", "queries"}) | {
        "options": distinct(call.options),
        "interactive": call.interactive and settings.council_interactive,
        "most_cycles": min(call.cycles or ceiling, ceiling) if settings.council_interactive else 1,
    }
    return MessageTurn(sender="You", sender_type="person", kind="request", content=request, data=data)


def seating(
    request: str, context: str, call: CouncilRequest, personas: list[Persona], evidence_for: EvidenceFor
) -> dict[str, Any]:
    """A seating turn's data, with the caller's questions or else the stock ones."""
    selection = select(request, personas, call.personas)
    look_up = evidence_for(selection.participants).look_up
    if call.questions is None:
        by_name = {persona.name: persona for persona in personas}
        seated = [by_name[participant.name] for participant in selection.participants]
        questions, assumptions = plan_questions(request, context, seated, look_up)
    else:
        questions, assumptions = drafted_questions(read_drafts(call.questions), selection.participants, look_up)
    return {
        "selection": selection.model_dump(mode="json"),
        "questions": [question.model_dump(mode="json") for question in questions],
        "assumptions": [assumption.model_dump(mode="json") for assumption in assumptions],
        "drafted": call.questions is not None,
        "skips_are_unknown": True,
    }
