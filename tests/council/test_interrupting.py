"""A slow debate goes on in the background, and any debate can be stopped or held again."""

import threading

import pytest

from second_brain import Brain, ChatModelError, InvalidInputError
from tests.stand_ins.chat_server import failure
from tests.stand_ins.council_script import CLEAR, PREPARER, SEATS, VAGUE, Script, cycle_of, speaker_of


@pytest.fixture
def brain(billing_note, local_model, notes):
    with Brain(notes=notes) as brain:
        yield brain


@pytest.fixture
def hold_up(local_model):
    """Keeps the requests that `when` picks waiting. Gives the events `reached` and `released`."""
    reached, released = threading.Event(), threading.Event()

    def hold_up(when, then=None):
        def respond(request):
            if when(request):
                reached.set()
                released.wait(60)
                return then or Script()(request)
            return Script()(request)

        local_model.respond = respond
        return reached, released

    yield hold_up
    released.set()


@pytest.mark.parametrize("slow", [PREPARER, SEATS[0], "Chair"])
def test_a_slow_council_gives_its_id_and_is_picked_up_with_no_call_made_twice(brain, local_model, hold_up, slow):
    reached, released = hold_up(lambda request: speaker_of(request) == slow)
    first = brain.council(CLEAR, personas=SEATS, wait=0)
    assert (first.status, reached.wait(60)) == ("debating", True)
    again = brain.council(CLEAR, session_id=first.session_id, wait=0, compact=True)
    assert again.status == "debating"
    released.set()
    assert brain.council(session_id=first.session_id, wait=60).status == "complete"
    assert len(local_model.requests) == 8


def test_a_failure_in_the_background_is_told_once_and_the_council_then_resumes(brain, local_model, hold_up):
    reached, released = hold_up(lambda request: speaker_of(request) == "Chair", failure(401))
    session = {"session_id": brain.council(CLEAR, personas=SEATS, wait=0).session_id, "wait": 60}
    assert reached.wait(60)
    released.set()
    with pytest.raises(ChatModelError, match="The council is kept"):
        brain.council(**session)
    local_model.respond = Script()
    assert brain.council(**session).status == "complete"


def test_a_stop_concludes_from_what_was_said_without_waiting_for_the_rest(brain, hold_up):
    # The two fill all the places of a local server.
    reached, _ = hold_up(lambda request: cycle_of(request) == 2 and speaker_of(request) in SEATS)
    session = {"session_id": brain.council(CLEAR, personas=SEATS[:2], wait=0).session_id, "wait": 30}
    assert reached.wait(60)
    done = brain.council(**session, stop=True, expected_sequence=2)
    assert done.status == "complete"
    assert (done.stop_reason, done.final_answer.agreeing) == ("stopped", SEATS[:2])
    assert "because it was asked to" in done.display_markdown
    assert [brain.council(**session, stop=stop).final_answer for stop in (False, True)] == [done.final_answer] * 2


def test_a_host_that_stops_is_given_the_chairs_brief(hosting):
    host = hosting(VAGUE)
    with pytest.raises(InvalidInputError, match="no debate to stop yet"):
        host.send(stop=True)
    host.send(skip="all")
    assert [brief.persona for brief in host.send(stop=True).briefs] == ["Chair"]
    assert "stopped before anybody spoke" in host.speak({"agreeing": []}).display_markdown


def test_after_a_revisit_the_old_answer_stays_beside_what_changed(hosting):
    host = hosting(VAGUE, questions=["Who is free?"])
    host.send(answer="Nobody")
    old = host.finish().final_answer
    host.send(revisit="q1", answer="Kofi")
    [earlier] = host.send(context="He starts in May.").earlier_answers
    assert (earlier.answer, earlier.changed) == (old, ["Who is free? Now: “Kofi”. Before: “Nobody”."])
    assert "**Earlier answer:** Keep it where it is." in host.finish().display_markdown
    assert host.send(context="The audit is off.").earlier_answers[1].changed == ["You added: “The audit is off.”"]
    assert len(host.session.earlier_answers) == 2
    assert host.send(restart=True).earlier_answers == []
