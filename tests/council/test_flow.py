"""Whole councils through Brain, with a stand-in as the chat model."""

import logging
import threading
from pathlib import Path

import pytest

from second_brain import Brain, InvalidInputError
from tests.stand_ins.council_script import (
    ARCHITECT,
    CITATION,
    CLEAR,
    FINANCE,
    LEAD,
    PREPARER,
    SEATS,
    VAGUE,
    Script,
    cycle_of,
    except_for,
    speaker_of,
)

pytestmark = pytest.mark.usefixtures("billing_note")
WAVERING = Script({FINANCE: ["against", "conditional"]})


def record_of(response):
    with Brain() as brain:
        return brain.council_session(response.session_id)


@pytest.mark.parametrize("model", ["remote_model", "local_model"])
def test_two_answers_a_skip_a_debate_and_a_revisit_that_regenerates(council, request, model):
    server = request.getfixturevalue(model)
    server.respond = Script({FINANCE: ["against"]})
    first = council(VAGUE)
    session = {"session_id": first.session_id}
    assert (first.status, first.personas, first.question.id) == ("clarifying", SEATS, "goal")
    assert first.question.asked_by == [ARCHITECT, LEAD]
    second = council(**session, answer="2")
    third = council(**session, answer="Only a rewrite is ruled out")
    assert [second.question.id, third.question.id, *map(speaker_of, server.requests)] == [
        "options",
        "deadline",
        PREPARER,
    ]
    server.requests.clear()

    done = council(**session, skip=True)
    answer = done.final_answer
    assert [given.text for given in done.answers] == ["Things break", "Only a rewrite is ruled out"]
    assert [(a.question_id, a.basis) for a in answer.assumptions] == [("deadline", "skipped")]
    assert [(e.cycle, e.persona) for e in done.exchanges] == [(cycle, name) for cycle in (1, 2) for name in SEATS]
    assert (done.status, done.stop_reason, answer.agreeing) == ("complete", "settled", [ARCHITECT, LEAD])
    assert answer.dissent == [done.exchanges[-1]]
    assert CITATION["quote"] in answer.sources[answer.citations[0].source - 1].text
    assert all(
        "Things break" in sent.text and f"{third.question.text} Not known." in sent.text for sent in server.requests
    )
    assert (done.metadata["driver"], done.metadata["usage"]["input_tokens"]) == ("model", 800)

    server.requests.clear()
    server.respond = Script()
    reopened = council(**session, revisit="deadline")
    assert (reopened.status, reopened.question.id, reopened.final_answer) == ("clarifying", "deadline", None)
    again = council(**session, answer="The audit in March")
    assert (again.stop_reason, again.final_answer.agreeing, again.assumptions) == ("unanimous", SEATS, [])
    assert len(again.exchanges) == 6
    assert ["The audit in March" in sent.text for sent in server.requests] == [True] * 7


def test_a_revisit_that_changes_nothing_keeps_the_answer(council, local_model):
    session = {"session_id": council(VAGUE).session_id}
    council(**session, answer="Outages")
    done = council(**session, skip="all")
    local_model.requests.clear()
    assert council(**session, revisit="goal", answer="Outages").final_answer == done.final_answer
    council(**session, revisit="options")
    assert council(**session, skip=True).final_answer == done.final_answer
    assert local_model.requests == []


def test_skipping_all_during_a_revisit_skips_the_other_questions_too(council):
    session = {"session_id": council(VAGUE).session_id}
    council(**session, answer="Outages")
    council(**session, revisit="goal")
    done = council(**session, skip="all")
    assert (done.status, [answer.text for answer in done.answers]) == ("complete", ["Outages"])


def test_a_question_that_the_notes_answer_is_assumed_with_its_source_and_can_be_overruled(council, write):
    note = write("Plan.md", "The deadline for moving billing off the monolith is 30 June.\n")
    first = council(VAGUE)
    assert [(a.question_id, a.basis, a.source.path) for a in first.assumptions] == [("deadline", "notes", str(note))]
    overruled = council(session_id=first.session_id, revisit="deadline", answer="It moved to August")
    assert (overruled.assumptions, overruled.question.id) == ([], "goal")


def test_questions_end_within_three_rounds(council):
    response, rounds = council(VAGUE), []
    while response.question:
        rounds.append(response.question.round)
        response = council(session_id=response.session_id, answer="Unsure")
    assert rounds == sorted(rounds)
    assert set(rounds) == {1, 2, 3}


def test_a_restart_drops_the_answers(council):
    session = {"session_id": council(VAGUE).session_id}
    council(**session, answer="Outages")
    council(**session, skip="all")
    restarted = council(**session, restart=True)
    assert (restarted.question.id, restarted.answers, restarted.assumptions) == ("goal", [], [])


@pytest.mark.parametrize(
    ("script", "call", "reason", "cycles"),
    [
        (Script(), {}, "unanimous", 2),
        (Script({FINANCE: ["against", "conditional", "conditional"]}), {}, "settled", 3),
        (WAVERING, {"cycles": 3}, "ceiling", 3),
        (WAVERING, {"cycles": 1}, "one_pass", 1),
        (Script(), {"personas": [LEAD]}, "one_voice", 1),
    ],
)
def test_a_clear_request_is_debated_at_once_and_says_why_it_stopped(council, local_model, script, call, reason, cycles):
    local_model.respond = script
    done = council(CLEAR, **call)
    assert (done.status, done.stop_reason, done.metadata["cycles"]) == ("complete", reason, cycles)
    assert f"stopped after cycle {cycles}, because" in done.display_markdown


@pytest.mark.parametrize(("extended", "ceiling"), [(False, 2), (True, 3)])
def test_a_caller_cannot_raise_the_ceiling(council, local_model, extended, ceiling):
    local_model.respond = WAVERING
    settings = {"council_cycles": 2, "council_extended_cycles": 3}
    done = council(CLEAR, cycles=99, extended=extended, settings=settings)
    assert (done.stop_reason, done.metadata["cycles"]) == ("ceiling", ceiling)


def test_the_ceiling_is_ten_and_a_later_call_cannot_lift_it(council):
    first = council(VAGUE, cycles=99)
    assert council(session_id=first.session_id, skip=True, cycles=99, extended=True).metadata["most_cycles"] == 10


def test_drafts_are_written_at_the_same_time_and_blind(council, remote_model):
    together = threading.Barrier(len(SEATS))

    def respond(request):
        if speaker_of(request) in SEATS:
            together.wait(30)
        return Script()(request)

    remote_model.respond = respond
    council(CLEAR)
    assert ["I say in turn 1" in sent.text for sent in remote_model.requests] == [False] * 4 + [True] * 4


def test_an_exchange_is_given_out_while_slower_personas_still_think(council, remote_model):
    heard, somebody_spoke = [], threading.Event()

    def slow(usual, request):
        assert somebody_spoke.wait(30)
        return usual

    remote_model.respond = except_for(ARCHITECT, slow)
    done = council(CLEAR, cycles=1, on_exchange=lambda exchange: (heard.append(exchange), somebody_spoke.set()))
    assert heard[0].persona != ARCHITECT
    assert sorted(heard, key=lambda exchange: SEATS.index(exchange.persona)) == done.exchanges


def test_names_are_hidden_from_the_models_and_shown_to_the_person(council, local_model):
    said = {"argument": f"As {LEAD} I doubt Advisor A."}
    local_model.respond = except_for(LEAD, lambda usual, request: usual | said)
    done = council(CLEAR)
    assert done.exchanges[-2].argument == f"As {LEAD} I doubt {ARCHITECT}."
    assert "As Advisor B I doubt Advisor A." in local_model.requests[-1].text
    for sent in local_model.requests:
        assert {name for name in SEATS if name in sent.text} <= {speaker_of(sent)}


def test_a_change_of_position_is_sent_back_until_it_gives_its_reason(council, local_model):
    def terse(usual, request):
        return usual if "change_reason must say" in request.user else usual | {"change_reason": " "}

    local_model.respond = except_for(FINANCE, terse, Script({FINANCE: ["against", "for"]}))
    done = council(CLEAR)
    assert [cycle_of(sent) for sent in local_model.requests if speaker_of(sent) == FINANCE] == [1, 2, 2]
    assert done.exchanges[-1].change_reason == f"{ARCHITECT} has the numbers."


@pytest.mark.parametrize(("speaker", "field"), [(FINANCE, "argument"), ("Chair", "recommendation")])
@pytest.mark.parametrize("wrong", [{"source": 1, "quote": "forty incidents"}, {"source": 9, "quote": "four incidents"}])
def test_a_citation_that_the_passage_does_not_bear_out_is_dropped(council, local_model, speaker, field, wrong):
    said = {field: "It is bad [1], and worse [9].", "citations": [wrong]}
    local_model.respond = except_for(speaker, lambda usual, request: usual | said)
    done = council(CLEAR, cycles=1)
    spoken = done.final_answer if speaker == "Chair" else done.exchanges[-1]
    assert (getattr(spoken, field), spoken.citations) == ("It is bad, and worse.", [])
    assert [citation.model_dump() for citation in done.exchanges[0].citations] == [CITATION]


def test_a_persona_speaks_through_its_own_model(council, local_model, seat_model):
    seat_model(LEAD, "larger")
    done = council(CLEAR, cycles=1)
    models = {speaker_of(sent): sent.model for sent in local_model.requests}
    assert models == dict.fromkeys([PREPARER, ARCHITECT, FINANCE, "Chair"], "stand-in") | {LEAD: "larger"}
    assert done.metadata["flags"]["personas_share_one_model"] is False


def test_a_session_replays_from_its_turns_without_the_model(council, local_model):
    session = {"session_id": council(VAGUE).session_id}
    done = council(**session, skip="all")
    local_model.requests.clear()
    varying = {"metadata", "display_markdown"}
    assert council(**session).model_dump(exclude=varying) == done.model_dump(exclude=varying)
    assert local_model.requests == []
    turns = record_of(done).turns
    assert [turn.sequence for turn in turns] == list(range(1, done.sequence + 1))
    assert [(turn.kind, turn.status) for turn in turns] == [
        ("request", "clarifying"),
        ("seating", "debating"),
        ("preparation", "clarifying"),
        ("skip", "debating"),
        ("evidence", "debating"),
        *[("exchange", "debating")] * 6,
        ("conclusion", "complete"),
    ]
    assert all(exchange.started_at <= exchange.ended_at for exchange in done.exchanges)


def test_a_repeated_call_does_not_repeat_a_turn(council, local_model):
    for call in (
        {"request": VAGUE},
        {"answer": "Billing breaks every other week"},
        {"skip": True, "expected_sequence": 4},
        {"skip": True},
        {"revisit": "goal", "answer": "Cost"},
    ):
        once, calls = council(session_id="mine", **call), len(local_model.requests)
        twice = council(session_id="mine", **call)
        assert (twice.sequence, twice.question, len(local_model.requests)) == (once.sequence, once.question, calls)
    assert [answer.text for answer in twice.answers] == ["Cost"]


def test_with_no_model_there_is_evidence_and_no_pretence_of_a_debate(council, notes):
    done = council(VAGUE, interactive=False)
    assert (done.status, done.stop_reason, done.exchanges, done.final_answer.debated) == (
        "complete",
        "no_model",
        [],
        False,
    )
    assert (done.metadata["driver"], done.metadata["flags"]["generated_text_varies"]) == ("none", False)
    for words in ("not a debate", "four incidents last quarter", "What is going wrong today"):
        assert words in done.display_markdown
    with Brain(notes=notes) as brain, pytest.raises(InvalidInputError, match="no answer to save"):
        brain.save_council(done.session_id)


def test_a_council_that_had_no_model_is_debated_once_there_is_one(council, request):
    session = {"session_id": council(VAGUE).session_id}
    council(**session, answer="Outages")
    assert council(**session, skip="all").stop_reason == "no_model"
    request.getfixturevalue("local_model")
    done = council(**session)
    assert (done.stop_reason, done.answers[0].text, done.metadata["driver"]) == ("unanimous", "Outages", "model")


def test_a_saved_answer_is_found_later_and_marked_as_a_models(council, local_model, notes):
    done = council(CLEAR)
    with Brain(notes=notes) as brain:
        text = Path(brain.save_council(done.session_id[:8]).path).read_text(encoding="utf-8")
        found = brain.search("Extract billing starting with invoices").context_packet.candidates[0]
    assert "Extract billing, starting with invoices [1]." in text
    assert "Billing.md:3" in text
    assert "private: true" not in text
    assert found.origin.generated


def test_with_interaction_switched_off_every_council_is_one_pass_on_assumptions(council, local_model):
    done = council(VAGUE, interactive=True, extended=True, cycles=5, settings={"council_interactive": False})
    assert (done.status, done.stop_reason, len(done.exchanges)) == ("complete", "one_pass", 3)
    assert [assumption.question_id for assumption in done.assumptions] == ["goal", "options", "deadline"]


def test_each_turn_is_logged_as_data_and_the_persons_words_only_at_debug_level(council, local_model, caplog):
    caplog.set_level(logging.DEBUG, "second_brain")
    session_id = council(VAGUE, cycles=1).session_id
    council(session_id=session_id, answer="The zebra outage")
    done = council(session_id=session_id, skip="all")
    facts = {
        level: [record.facts for record in caplog.records if hasattr(record, "facts") and record.levelname == level]
        for level in ("INFO", "DEBUG")
    }
    assert [(f["session"], f["sequence"]) for f in facts["INFO"]] == [(session_id, n + 1) for n in range(done.sequence)]
    assert {(f["persona"], f["cycle"]) for f in facts["INFO"] if f["phase"] == "debate"} == {(n, 1) for n in SEATS}
    assert all(f["seconds"] >= 0 for f in facts["INFO"])
    assert "zebra" not in str(facts["INFO"])
    assert facts["DEBUG"][0]["answer"] == "The zebra outage"
    assert facts["DEBUG"][0]["questions"][0].startswith("What is going wrong")
