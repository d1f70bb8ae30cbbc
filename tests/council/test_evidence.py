"""The facts that settle a decision reach the council, though they seldom share the request's words."""

import pytest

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
def test_the_deciding_facts_are_recalled_from_across_the_notes(decision, examples):
    brief = examples.council(decision, host=True, interactive=False).shared_brief
    assert [fact for fact in FACTS[decision] if fact not in brief] == []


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
