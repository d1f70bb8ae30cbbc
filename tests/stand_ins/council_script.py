"""What a stand-in says in a council, and a case for it to say it about."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tests.stand_ins.chat_server import Request

VAGUE = "Should we move billing off the monolith?"
CLEAR = (
    f"{VAGUE} The goal is fewer incidents. It is a service or a module. We have six engineers and must finish by June."
)
ARCHITECT, LEAD, FINANCE = SEATS = ["Senior Architect", "Tech Lead", "Financial Officer"]
NOTE = """# Billing monolith

We may move billing off the monolith, as a service or a module, since billing caused four incidents last quarter.
The goal is fewer, and the engineers must finish what they start.
"""
PREPARER = "Preparer"
NO_PREPARATION = {"options": [], "searches": [], "questions": None}
CITATION = {"source": 1, "quote": "four incidents last quarter"}


def speaker_of(request: Request) -> str:
    persona = re.search(r"You are the (.+?), known", request.system)
    return persona[1] if persona else PREPARER if request.system.startswith("You prepare") else "Chair"


def cycle_of(request: Request) -> int:
    cycle = re.search(r"^Cycle (\d+)\.", request.user, re.MULTILINE)
    return int(cycle[1]) if cycle else 1


class Script:
    """Each persona takes its stances cycle by cycle, round and round. One that is given none is always for."""

    def __init__(self, stances: Mapping[str, Sequence[str]] | None = None) -> None:
        self.stances = stances or {}

    def __call__(self, request: Request) -> dict[str, Any]:
        if (speaker := speaker_of(request)) == PREPARER:
            return NO_PREPARATION
        if speaker == "Chair":
            return {
                "recommendation": "Extract billing, starting with invoices [1].",
                "agreeing": re.findall(r"^Advisor (\w) \(for\)", request.user, re.MULTILINE),
                "trade_offs": [{"tension": "Speed against safety", "resolution": "One part at a time"}],
                "next_steps": ["List what invoices depend on."],
                "citations": [CITATION],
            }
        cycle, stances = cycle_of(request), self.stances.get(speaker, ["for"])
        stance, before = (stances[(number - 1) % len(stances)] for number in (cycle, cycle - 1))
        return {
            "argument": f"There were four incidents [1], I say in turn {cycle}.",
            "position": f"I am {stance} it.",
            "stance": stance,
            "change_reason": "Advisor A has the numbers." if cycle > 1 and stance != before else None,
            "citations": [CITATION],
        }


def except_for(speaker: str, reply: Any, script: Script | None = None) -> Any:
    """A script in which one speaker gives another reply, or what `reply` makes of the usual one and the request."""
    usual = script or Script()

    def respond(request: Request) -> Any:
        if speaker_of(request) != speaker:
            return usual(request)
        return reply(usual(request), request) if callable(reply) else reply

    return respond
