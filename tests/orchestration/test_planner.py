from concurrent.futures import ThreadPoolExecutor

import pytest

from second_brain import (
    Brain,
    BranchCodes,
    ConversationStore,
    InvalidInputError,
    Planner,
    RetrievalRequest,
    TraceCollector,
    create_conversation_store,
    create_planner,
)


@pytest.fixture
def planner(examples_home, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_HOME", str(examples_home))
    return create_planner(trace_collector=TraceCollector())


def test_proceed_leads_with_the_sentence_that_answers_and_cites_it(examples):
    reply = examples.chat("When does the lease end?")
    assert (reply.action_taken, reply.branch_code) == ("proceed", BranchCodes.SUCCESS)
    assert reply.response_text.startswith("We signed the lease for 24 months, ending 31 March 2027.")
    assert "[1] home/Flat.md:13  Lease › Term" in reply.response_text
    assert "31 March 2027" in reply.answer
    assert (reply.sources[0].title, reply.sources[0].location.line) == ("Flat", 13)
    assert reply.calibrated
    assert reply.suggestions == []


def test_fallback_quotes_nothing_but_still_lists_what_was_nearest(examples):
    reply = examples.chat("What is my blood type?")
    assert (reply.action_taken, reply.branch_code) == ("fallback", BranchCodes.EMPTY_SET)
    assert reply.response_text.startswith('Your notes don\'t have this. Nothing mentions "blood".')
    assert "[1]" not in reply.response_text
    assert (reply.confidence, reply.candidates_used, reply.answer) == (0, 0, None)
    assert reply.sources
    assert reply.suggestions


def test_clarify_says_what_was_found_and_what_would_help(examples):
    reply = examples.chat("When does the lease end?", threshold=1)
    assert (reply.action_taken, reply.branch_code) == ("clarify", BranchCodes.LOW_CONFIDENCE)
    assert "31 March 2027" in reply.response_text
    assert "add a name, a date or a word" in reply.response_text


@pytest.mark.parametrize("query", ["", " \n\t"])
def test_a_blank_question_is_a_fallback_not_an_error(examples, query):
    reply = examples.chat(query)
    assert (reply.action_taken, reply.reason_code) == ("fallback", "empty_query")


def test_asking_before_anything_is_added_says_how_to_add(brain):
    assert "brain add" in brain.chat("When does the lease end?").response_text


def test_each_chat_records_two_turns_under_the_id_given(planner):
    reply = planner.chat("When does the lease end?", session_id="mine")
    asked, answered = planner.conversations.get_session("mine").turns
    assert (reply.session_id, asked.role, asked.content) == ("mine", "user", "When does the lease end?")
    assert (answered.content, answered.action_taken, answered.branch_code) == (
        reply.response_text,
        "proceed",
        "SUCCESS",
    )
    assert len(planner.trace_collector.get_traces()) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"mode": "slow"}, "mode"),
        ({"top_k": 0}, "top_k"),
        ({"threshold": 2}, "threshold"),
        ({"query": "a" * 5000}, "4000"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_recorded(planner, arguments, cause):
    with pytest.raises(InvalidInputError, match=cause):
        planner.chat(**{"query": "rent", "session_id": "mine"} | arguments)
    assert planner.conversations.get_session("mine") is None


@pytest.mark.parametrize("fault", ["unknown action", "no candidates"])
def test_a_recall_that_makes_no_sense_is_treated_as_fallback(planner, fault):
    response = planner.recall.run(RetrievalRequest(query="When does the lease end?"))
    if fault == "unknown action":
        response.next_action.action = "dance"
    else:
        response.context_packet.candidates = []

    class Replaying:
        def run(self, request):
            return response

    reply = Planner(Replaying(), ConversationStore()).chat("When does the lease end?")
    assert (reply.action_taken, reply.confidence, reply.candidates_used) == ("fallback", 0, 0)


def test_the_same_question_gets_the_same_reply(examples):
    first, second = (examples.chat("Who is our landlord?").model_dump(exclude={"session_id"}) for _ in range(2))
    assert first == second


def test_sessions_stay_apart_and_bounded_under_concurrent_chats(planner):
    planner.conversations = create_conversation_store(max_turns=4, max_sessions=3)

    def talk(number):
        for turn in range(3):
            planner.chat(f"rent {number} {turn}", f"session {number}", mode="fast")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(talk, range(6)))
    kept = [s for number in range(6) if (s := planner.conversations.get_session(f"session {number}"))]
    assert len(kept) == 3
    for session in kept:
        assert [turn.role for turn in session.turns] in (["user", "assistant"], ["user", "assistant"] * 2)
        assert {turn.content.split()[1] for turn in session.turns[::2]} == {session.session_id[-1]}


def test_an_option_from_a_private_note_stays_hidden_from_an_agent_in_the_same_session(brain, notes, write):
    write("Miso.md", "## Vet\n\nThe vet prescribed 2.5 mg of thiamazole twice a day.")
    write("Rex.md", "## Vet\n\nThe vet prescribed 50 mg of carprofen once a day.")
    brain.add(notes)
    second = brain.chat("What dose did the vet prescribe?").options[1].split()[0]
    write(f"{second}.md", "---\nprivate: true\n---\n" + (notes / f"{second}.md").read_text(encoding="utf-8"))
    asked = brain.chat("What dose did the vet prescribe?", top_k=1)
    assert second in asked.options[1]
    with Brain(private=False) as agent:
        assert second not in agent.chat("2", asked.session_id).model_dump_json()
