"""What each persona is told, and how its words are framed and attributed, held against the files in golden/.

After a deliberate change, run: UPDATE_GOLDEN=1 pytest tests/council/test_golden.py
"""

import os
import re
from pathlib import Path

import pytest

from second_brain.council.personas import load_personas

GOLDEN = Path(__file__).with_name("golden")
NAMES = [persona.name for persona in load_personas(GOLDEN / "no personas of one's own")]
REQUEST = "Should we move billing off the monolith?"
CITED = [{"source": 1, "quote": "two engineers for six months"}]
OPENINGS = [
    {"stance": "for", "position": "Move it.", "argument": "The price is known [1].", "citations": CITED},
    {"stance": "against", "position": "Stay.", "argument": "Nobody is free."},
]
REPLIES = [
    {"stance": "for", "position": "Move it this year.", "argument": "Advisor B overlooks the incidents."},
    {"stance": "conditional", "position": "Stay until May.", "argument": "Advisors A and B want the same in the end."}
    | {"change_reason": "Advisor A is right about the incidents."},
]
CONCLUSION = {
    "recommendation": "Stay until May, since it takes six months [1].",
    "agreeing": ["B"],
    "trade_offs": [{"tension": "Advisor A wants it now.", "resolution": "Nobody is free before May."}],
    "next_steps": ["Count the incidents.", "Set a date."],
    "citations": CITED,
}


def hold(name, sections):
    text = "".join(f"<!-- {title} -->\n{body}\n\n" for title, body in sections).strip() + "\n"
    text = re.sub(r"Today is [\d-]+", "Today is DATE", text)
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text, encoding="utf-8", newline="\n")
    assert text == (GOLDEN / name).read_text(encoding="utf-8"), "If this is meant, run again with UPDATE_GOLDEN=1."


@pytest.fixture
def debate(keywords_only, brain, write, notes):
    """Every response of a council of two, in which the first dissents and the second changes its mind."""
    write(
        "Billing.md", "---\ndate: 2026-06-30\n---\nTo move billing off the monolith takes two engineers for six months."
    )
    brain.add(notes)

    def debate(*personas):
        replies = [brain.council(REQUEST, host=True, personas=personas, interactive=False, cycles=2)]
        for written in (OPENINGS, REPLIES, [CONCLUSION]):
            turns = [turn | {"brief": brief.id} for turn, brief in zip(written, replies[-1].briefs, strict=True)]
            replies.append(brain.council(session_id=replies[-1].session_id, host=True, turns=turns))
        return replies

    return debate


@pytest.mark.parametrize("name", NAMES)
def test_a_persona_keeps_its_brief_and_its_name_on_its_own_words(name, debate):
    drafting, replying, chairing, done = debate(name, "Researcher" if name == "Tutor" else "Tutor")
    sections = [("first brief", drafting.briefs[0].prompt), ("second brief", replying.briefs[0].prompt)]
    for title, reply in [("first views", replying), ("second cycle", chairing), ("answer", done)]:
        sections.append((title, "\n".join(line for line in reply.display_markdown.splitlines() if name in line)))
    hold(f"{re.sub('[^a-z ]', '', name.lower()).replace(' ', '-')}.md", sections)
    assert name not in replying.shared_brief + chairing.shared_brief + chairing.briefs[0].prompt


def test_a_whole_council_keeps_its_shared_briefs_and_what_the_person_sees(debate):
    replies = debate("Senior Architect", "Financial Officer")
    sections = []
    for reply in replies:
        sections += [("shown", reply.display_markdown), ("shared brief", reply.shared_brief)]
        sections += [(f"brief {brief.id}", brief.prompt) for brief in reply.briefs]
    hold("whole-council.md", [(title, body) for title, body in sections if body])
