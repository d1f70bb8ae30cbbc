"""A saved decision is found again, once, and as it was last made."""

from pathlib import Path

import pytest

from tests.stand_ins.council_script import CLEAR, FINANCE, NOTE, SEATS, VAGUE, Script, except_for

ASKED = "What did we decide about moving billing off the monolith?"


@pytest.fixture
def decide(brain, notes, write, openai_server):
    write("Billing.md", NOTE)
    brain.add(notes)

    def decide(recommendation, request=CLEAR):
        def chair(usual, _):
            return usual | {"recommendation": recommendation}

        openai_server.respond = except_for("Chair", chair, Script({FINANCE: ["against"]}))
        return brain.council(request, personas=SEATS, cycles=1)

    return decide


def test_asking_what_was_decided_gives_the_recommendation_and_not_the_dissent(brain, decide, openai_server):
    saved = brain.save_council(decide("Extract invoices first, by March.").session_id)
    reply = brain.chat(ASKED)
    assert reply.action_taken == "proceed"
    assert "as the council recommended: Extract invoices first, by March." in reply.response_text
    assert "against" in Path(saved.path).read_text(encoding="utf-8")
    assert "against" not in reply.response_text


def test_the_note_holds_what_the_person_answered(brain, decide, openai_server, keywords_only):
    asking = decide("Wait.", VAGUE)
    brain.council(session_id=asking.session_id, answer="Fewer night-time pages")
    brain.council(session_id=asking.session_id, skip="all")
    text = Path(brain.save_council(asking.session_id).path).read_text(encoding="utf-8")
    assert f"{asking.question.text} Fewer night-time pages" in text


def test_saving_twice_makes_one_note(brain, decide, openai_server, keywords_only, home):
    session_id = decide("Wait.").session_id
    assert brain.save_council(session_id) == brain.save_council(session_id)
    assert len(list((home / "inbox").glob("*.md"))) == 1


def test_a_revised_decision_supersedes_the_old_whose_file_stays_as_it_was(brain, decide, openai_server, keywords_only):
    def found():
        return {source.path for source in brain.chat(ASKED).sources if source.generated}

    first = decide("Extract invoices first.").session_id
    old = Path(brain.save_council(first).path)
    before = old.read_bytes()
    new = brain.save_council(decide("Keep billing where it is.").session_id)
    assert (found(), old.read_bytes()) == ({new.path}, before)
    back = brain.save_council(first)
    assert found() == {back.path} != {new.path}
