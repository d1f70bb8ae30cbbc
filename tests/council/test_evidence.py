"""The facts that settle a decision reach the council, though they seldom share the request's words."""

import json

import pytest

from second_brain import Brain

FACTS = {
    "Should we move billing off the monolith?": [
        "revisit this in February 2027",
        "Two engineers for six months",
        "takes 2 hours 40 minutes",
        "delayed invoices by four hours",
    ],
    "Should we renew the lease or buy the house on Quarry Road?": [
        "answer by 15 January",
        "roof needs about £8,000",
        "house fund is at £46,500",
        "on the market for nine weeks",
    ],
}


@pytest.mark.parametrize("decision", FACTS)
def test_most_deciding_facts_are_recalled_from_across_the_notes(decision, examples):
    brief = examples.council(decision, host=True, interactive=False).shared_brief
    assert sum(fact in brief for fact in FACTS[decision]) >= 3


def test_personas_share_the_main_notes_and_each_has_passages_of_its_own(examples):
    reply = examples.council(next(iter(FACTS)), host=True, interactive=False)
    evidence = [
        frozenset(numbers) for numbers in examples.council_session(reply.session_id).discussion.evidence.values()
    ]
    assert frozenset.intersection(*evidence)
    assert len(set(evidence)) == len(evidence)


def test_a_decision_that_the_notes_do_not_touch_gets_no_passages(examples):
    reply = examples.council("Should I take up falconry?", host=True, interactive=False)
    assert "Their notes have nothing on this" in reply.shared_brief


def test_the_first_reply_to_a_host_fits_one_page(examples):
    for decision in FACTS:
        reply = examples.council(decision, host=True, interactive=False, compact=True)
        assert reply.next_page is None
        assert len(json.dumps(reply.model_dump(mode="json"), ensure_ascii=False)) < 8000


def test_each_fact_is_sent_once(examples):
    decision, facts = next(iter(FACTS.items()))
    brief = examples.council(decision, host=True, interactive=False).shared_brief
    assert [brief.count(fact) for fact in facts[:3]] == [1, 1, 1]


def test_what_the_options_and_the_context_name_is_looked_for(examples):
    def brief(**call):
        return examples.council("Which should come first?", host=True, interactive=False, **call).shared_brief

    assert "Quarry Road" not in brief()
    assert "roof needs about £8,000" in brief(options=["The roof at Quarry Road", "A new kitchen"])
    assert "roof needs about £8,000" in brief(context="We viewed the house on Quarry Road, and its roof is old.")


def test_totals_come_from_the_tables(examples):
    brief = examples.council("Can we afford more pets?", host=True, interactive=False).shared_brief
    assert "Category Pets: Amount adds up to £664 in 5 rows" in brief


@pytest.fixture
def illness(brain, notes, write):
    write("Ear.md", "# Ear infection\n\nThe locum offered Noor amoxicillin for a week, or we can wait three days.")
    write("Noor.md", "# Noor\n\nShe likes drawing horses.\n\n## Health\n\nShe is allergic to penicillin.")
    write("Jobs.md", "- [ ] Collect the amoxicillin 📅 2026-03-02\n- [ ] Oil the gate\n- [x] Ask about amoxicillin")
    write("Secret.md", "---\nprivate: true\n---\nNoor spat out the amoxicillin at the zebra house.")
    for number in range(12):
        write(f"Garden {number}.md", f"Bed {number} was dug over, and the beans went in after the frost.")
    brain.add(notes)
    return "Should we start the amoxicillin?"


def test_a_fact_that_shares_only_a_name_is_found_with_the_open_task_and_no_hidden_note(illness):
    with Brain(private=False) as agent:
        brief = agent.council(illness, host=True, interactive=False).shared_brief
    assert "allergic to penicillin" in brief
    assert "Collect the amoxicillin" in brief
    assert "zebra" not in brief


def test_a_search_gives_only_what_the_council_lacks(brain, illness):
    opened = brain.council(illness, host=True, interactive=False)
    reply = brain.council(session_id=opened.session_id, host=True, searches=["Noor allergic to penicillin"])
    assert reply.shared_brief.count("is allergic to penicillin") == 1


def test_only_a_note_with_a_date_of_its_own_is_given_one(examples):
    reply = examples.council(next(iter(FACTS)), host=True, interactive=False)
    dates = {source.title: source.date for source in examples.council_session(reply.session_id).discussion.sources}
    assert (dates["Billing monolith"], str(dates["Billing split debate, 30 June 2026"])) == (None, "2026-06-30")
