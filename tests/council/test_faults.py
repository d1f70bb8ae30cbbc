"""Councils when models fail, callers collide, time passes or notes are private."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from second_brain import Brain, ChatModelError, InvalidInputError, NotFoundError
from tests.stand_ins.chat_server import Reply, failure, refusal
from tests.stand_ins.council_script import (
    ARCHITECT,
    CLEAR,
    FINANCE,
    LEAD,
    SEATS,
    VAGUE,
    Script,
    except_for,
    speaker_of,
)

pytestmark = pytest.mark.usefixtures("billing_note")


@pytest.mark.parametrize(
    ("reply", "cause"), [(failure(529), "overloaded"), (refusal(), "refused"), ("Sure!", "could not be used")]
)
def test_one_personas_failure_is_noted_and_the_rest_go_on(council, remote_model, reply, cause):
    remote_model.respond = except_for(LEAD, reply)
    done = council(CLEAR)
    failed = [exchange for exchange in done.exchanges if exchange.error]
    assert [(e.persona, e.stance, cause in e.error) for e in failed] == [(LEAD, None, True)] * 2
    assert (done.final_answer.agreeing, done.final_answer.dissent) == ([ARCHITECT, FINANCE], [])
    assert f"Not heard in every cycle: {LEAD}" in done.display_markdown


def test_a_persona_that_takes_too_long_is_left_behind(council, remote_model):
    remote_model.respond = except_for(LEAD, Reply(delay=60))
    done = council(CLEAR, cycles=1, settings={"model_timeout": 0.5})
    assert "no reply within 0.5 s" in done.exchanges[1].error
    assert done.status == "complete"


def test_a_persona_whose_own_model_is_set_wrongly_fails_alone(council, remote_model, seat_model):
    seat_model(LEAD, "llama3")
    done = council(CLEAR, cycles=1)
    assert "llama3 is not one of Anthropic's models" in done.exchanges[1].error
    assert done.final_answer.agreeing == [ARCHITECT, FINANCE]


def test_a_persona_that_never_explains_its_change_keeps_its_old_stance(council, local_model):
    def terse(usual, request):
        return usual | {"change_reason": None}

    local_model.respond = except_for(FINANCE, terse, Script({FINANCE: ["against", "for"]}))
    done = council(CLEAR)
    assert "change_reason" in done.exchanges[-1].error
    assert [(e.persona, e.stance, e.cycle) for e in done.final_answer.dissent] == [(FINANCE, "against", 1)]


def test_when_all_fail_the_council_is_kept_to_resume(council, remote_model):
    remote_model.respond = lambda request: failure(401)
    council(VAGUE, session_id="kept")
    council(session_id="kept", answer="Outages")
    with pytest.raises(ChatModelError, match=r"key was not accepted.*`brain council --resume kept`"):
        council(session_id="kept", skip="all")
    remote_model.respond = Script()
    done = council(session_id="kept")
    assert (done.status, done.answers[0].text) == ("complete", "Outages")
    assert [exchange.error for exchange in done.exchanges] == [None] * 6


def test_when_the_chair_fails_only_the_chair_is_asked_again(council, local_model):
    local_model.respond = except_for("Chair", failure(500))
    with pytest.raises(ChatModelError, match="--resume kept"):
        council(CLEAR, session_id="kept")
    local_model.respond = Script()
    local_model.requests.clear()
    assert council(session_id="kept").status == "complete"
    assert list(map(speaker_of, local_model.requests)) == ["Chair"]


def test_an_interrupted_cycle_resumes_with_those_who_had_not_spoken(council, local_model):
    heard = []

    def interrupt(exchange):
        heard.append(exchange)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        council(CLEAR, session_id="kept", cycles=1, on_exchange=interrupt)
    done = council(session_id="kept", on_exchange=heard.append)
    assert sorted(heard, key=lambda exchange: SEATS.index(exchange.persona)) == done.exchanges
    assert not any("I say in turn" in sent.text for sent in local_model.requests if speaker_of(sent) != "Chair")


def test_two_callers_on_one_council_record_each_turn_once(council, local_model):
    others = []

    def overtake(exchange):
        others.append(council(session_id="shared"))

    done = council(CLEAR, session_id="shared", on_exchange=overtake)
    assert [(other.sequence, other.exchanges) for other in others] == [(done.sequence, done.exchanges)]
    assert (done.status, len(done.exchanges)) == ("complete", 6)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ({"session_id": "other"}, NotFoundError, "no council 'other'"),
        ({"revisit": "colour"}, InvalidInputError, "The ids are: goal, options"),
        ({"answer": "Yes", "skip": True}, InvalidInputError, "only one of"),
        ({"answer": " "}, InvalidInputError, "answer is empty"),
        ({"skip": True, "expected_sequence": 9}, InvalidInputError, "ahead of the session"),
        ({"request": "Should we get a dog?"}, InvalidInputError, "another request"),
        ({"turns": []}, InvalidInputError, "only from an MCP host"),
    ],
)
def test_a_wrong_call_names_its_cause_and_changes_nothing(council, call, error, words):
    first = council(VAGUE, session_id="mine")
    with pytest.raises(error, match=words):
        council(**{"session_id": "mine"} | call)
    assert council(session_id="mine").sequence == first.sequence


def test_a_refused_request_leaves_no_history(council, brain):
    with pytest.raises(InvalidInputError, match="nearest are Tech Lead"):
        council(VAGUE, personas=["Tech Leed"])
    assert brain.history() == []


def test_an_idle_council_expires_but_stays_in_history_and_can_be_restarted(council, brain, home):
    council(VAGUE, session_id="old")
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.execute("UPDATE entries SET body = json_set(body, '$.ended_at', '2020-01-01T00:00:00+00:00')")
    with pytest.raises(InvalidInputError, match="expired after 168 idle hours"):
        council(session_id="old", answer="Outages")
    assert [(entry.id, entry.kind) for entry in brain.history()] == [("old", "council")]
    assert brain.council_session("old").request == VAGUE
    council(session_id="old", restart=True)
    assert council(session_id="old", skip="all").status == "complete"


def test_without_history_a_council_lives_in_memory_alone(local_model, notes, home, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_HISTORY", "false")
    with Brain(notes=notes) as brain:
        brain.council(VAGUE, session_id="brief", personas=SEATS)
        brain.council(session_id="brief", answer="The zqxwalrus outage")
        assert brain.council(session_id="brief", skip="all").status == "complete"
        assert not [file for file in home.rglob("*") if file.is_file() and b"zqxwalrus" in file.read_bytes()]
    with Brain(notes=notes) as brain, pytest.raises(NotFoundError):
        brain.council(session_id="brief")


class TestPrivateNotes:
    @pytest.fixture(autouse=True)
    def diary(self, write):
        write("Diary.md", "---\nprivate: true\n---\nIf we move billing off the monolith, the zqxwalrus will resign.\n")

    def was_sent(self, server):
        return any("zqxwalrus" in str(sent.body) for sent in server.requests)

    def test_a_remote_model_never_sees_them(self, council, remote_model):
        done = council(VAGUE, interactive=False, cycles=1)
        assert [source.title for source in done.sources] == ["Billing monolith"]
        assert not self.was_sent(remote_model)

    def test_a_local_model_does_and_the_saved_answer_is_private_too(self, council, local_model, notes):
        done = council(VAGUE, interactive=False, cycles=1)
        assert self.was_sent(local_model)
        with Brain(notes=notes) as brain:
            assert "private: true" in Path(brain.save_council(done.session_id).path).read_text(encoding="utf-8")
        with Brain(notes=notes, private=False) as guest, pytest.raises(NotFoundError):
            guest.council_session(done.session_id)

    def test_one_remote_persona_hides_them_from_all_even_after_its_file_has_gone(
        self, council, local_model, remote_model, seat_model
    ):
        file = seat_model(LEAD, "claude-sonnet-5-5")
        council(VAGUE, session_id="mixed", cycles=1)
        file.unlink()
        council(session_id="mixed", skip="all")
        assert list(map(speaker_of, remote_model.requests)) == [LEAD]
        assert not self.was_sent(remote_model)
        assert not self.was_sent(local_model)

    def test_a_remote_persona_that_is_not_seated_hides_nothing(self, council, local_model, remote_model, seat_model):
        seat_model("Tutor", "claude-sonnet-5-5")
        council(VAGUE, interactive=False, cycles=1)
        assert self.was_sent(local_model)

    def test_a_council_that_saw_them_cannot_go_on_with_a_remote_model(self, council, request):
        done = council(VAGUE, interactive=False)
        remote_model = request.getfixturevalue("remote_model")
        with pytest.raises(NotFoundError, match="private"):
            council(session_id=done.session_id, revisit="goal", answer="Outages")
        assert remote_model.requests == []
