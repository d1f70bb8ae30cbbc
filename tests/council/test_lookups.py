"""Personas and hosts search and query the notes, and cite what they find."""

import pytest

from second_brain import Brain, InvalidInputError, NotFoundError
from tests.stand_ins.council_script import CLEAR, FINANCE, PREPARER, SEATS, cycle_of, except_for, speaker_of

LEAVE = "Kofi takes parental leave from 3 May."
TOTAL = "SELECT sum(Amount) AS total FROM spending"


@pytest.fixture(autouse=True)
def far_from_the_request(billing_note, write):
    write("Kofi.md", LEAVE)
    write("Spending.md", "| Item | Amount |\n|---|---|\n| Paper | 1200 |\n| Ink | 34 |\n")


def test_a_host_searches_and_queries_before_drafting_and_cites_both(hosting):
    host = hosting()
    assert LEAVE not in host.reply.shared_brief
    assert "spending(Item, Amount)" in host.reply.shared_brief
    search, query = host.send(searches=["parental leave"], queries=[TOTAL]).lookups
    cited = [{"source": search.sources[0], "quote": "from 3 May"}, {"source": query.sources[0], "quote": "1234"}]
    assert len(host.speak({"citations": cited}).exchanges[0].citations) == 2
    assert host.session.discussion.sources[search.sources[0] - 1].text == LEAVE


def test_a_lookup_that_fails_or_finds_nothing_is_a_message_and_the_rest_are_run(hosting):
    reply = hosting().send(searches=["falconry", "parental leave"], queries=["SELECT * FROM spendng", "DROP TABLE x"])
    for words in (LEAVE, '"falconry" found nothing new', "The nearest is spending", "Only one SELECT"):
        assert words in reply.shared_brief


def test_a_repeated_lookup_records_nothing_and_a_passage_has_one_number(hosting):
    host = hosting(searches=["parental leave"])
    sequence = host.reply.sequence
    assert host.send(searches=["parental leave"]).sequence == sequence
    assert host.send(searches=["Kofi leave"]).shared_brief.count(LEAVE) == 1


def test_lookups_have_limits(hosting):
    host = hosting(questions=[])
    with pytest.raises(InvalidInputError, match="searches: List should have at most 10"):
        host.send(searches=list("abcdefghijk"))
    for batch in range(6):
        host.send(searches=[f"word{batch}{number}" for number in range(10)])
    with pytest.raises(InvalidInputError, match="takes 60 searches and queries"):
        host.send(searches=["one more"])
    assert "Not run" in host.speak({"searches": ["parental leave"]}).lookups[-1].error


def test_what_a_models_persona_looks_up_reaches_all_in_the_next_cycle(council, local_model):
    wanted = {"searches": ["parental leave"], "queries": [TOTAL]}
    local_model.respond = except_for(FINANCE, lambda usual, request: usual | wanted)
    done = council(CLEAR)
    assert [(lookup.kind, lookup.asked_by) for lookup in done.lookups] == [("search", FINANCE), ("query", FINANCE)]
    for sent in local_model.requests:
        is_later = cycle_of(sent) == 2 or speaker_of(sent) == "Chair"
        assert (LEAVE in sent.text) is is_later
        assert "1234" in sent.text or not is_later


def test_the_preparing_calls_searches_reach_the_first_drafts(council, local_model):
    local_model.respond = except_for(PREPARER, lambda usual, request: usual | {"searches": ["parental leave"]})
    council(CLEAR, cycles=1)
    assert [LEAVE in sent.text for sent in local_model.requests if speaker_of(sent) in SEATS] == [True] * 3


def test_context_in_mid_debate_is_heard_and_brings_its_evidence(hosting):
    host = hosting(context="Hiring is frozen.")
    host.speak()
    reply = host.send(context="Kofi has mentioned parental leave.")
    assert len(reply.exchanges) == 3
    assert all(words in reply.shared_brief for words in ("Hiring is frozen.", "Kofi has mentioned", LEAVE))
    assert host.send(context="Hiring is frozen.").sequence == reply.sequence


def test_a_debate_that_is_held_again_keeps_what_the_last_one_found(hosting):
    host = hosting()
    host.send(searches=["parental leave"])
    host.finish()
    with pytest.raises(InvalidInputError, match="complete, so it looks nothing up"):
        host.send(searches=["holidays"])
    assert LEAVE in host.send(context="The audit has moved.").shared_brief


def test_private_rows_reach_no_agent_either_by_a_query_or_through_a_council_that_read_them(hosting, write, notes):
    write("Diary.md", "---\nprivate: true\n---\n- [ ] Tell the zqxwalrus\n")
    own = hosting().send(queries=["SELECT text FROM tasks"])
    assert "zqxwalrus" in own.shared_brief
    with Brain(notes=notes, private=False) as agent:
        reply = agent.council(CLEAR, host=True, queries=["SELECT text FROM tasks"], searches=["tell"])
        assert "zqxwalrus" not in reply.model_dump_json()
        with pytest.raises(NotFoundError, match="private"):
            agent.council(session_id=own.session_id, host=True)


def test_the_answer_leads_with_what_to_do_and_names_a_query_without_its_sql(hosting):
    host = hosting(queries=[TOTAL], cycles=1)
    [number] = host.reply.lookups[0].sources
    host.speak()
    conclusion = {"reasons": [f"It costs 1234 [{number}]."], "message": "Kofi, we stay."}
    shown = host.speak(conclusion | {"citations": [{"source": number, "quote": "1234"}]}).display_markdown
    parts = ["Keep it where it is.", "- It costs 1234", "1. Time the run.", "> Kofi, we stay.", "Query of spending"]
    places = [shown.rindex(part) for part in parts]
    assert (places, "SELECT" in shown) == (sorted(places), False)
