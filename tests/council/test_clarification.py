from collections import Counter

import pytest

from second_brain.contracts.source import Source
from second_brain.council.clarification import plan_questions
from second_brain.council.personas import load_personas
from second_brain.council.selection import select

BILLING = "Should we move billing off the monolith?"


@pytest.fixture
def plan(notes):
    def plan(request, context="", named=(), look_up=lambda query: None):
        personas = {persona.name: persona for persona in load_personas(notes)}
        seated = [personas[one.name] for one in select(request, list(personas.values()), named).participants]
        return plan_questions(request, context, seated, look_up)

    return plan


@pytest.fixture
def example_notes(examples):
    def look_up(query):
        reply = examples.chat(query)
        return (reply.answer, reply.sources[0]) if reply.answer and reply.confidence >= 0.7 else None

    return look_up


def ids(questions):
    return [question.id for question in questions]


def test_a_clear_request_gets_no_questions_and_no_look_ups(plan):
    context = "The goal is fewer incidents. It is a service or a module. We have six engineers and must finish by June."
    asked = []
    assert plan(BILLING, context, look_up=asked.append) == ([], [])
    assert asked == []


def test_the_order_is_fixed_whoever_is_seated_first(plan):
    named = ["Tech Lead", "Financial Officer", "DevOps Engineer"]
    expected = ["goal", "deadline", "team", "budget", "downtime"]
    assert ids(plan(BILLING, named=named)[0]) == ids(plan(BILLING, named=named[::-1])[0]) == expected


def test_a_shared_need_is_one_question_from_all_who_have_it(plan):
    questions, _ = plan(BILLING, named=["Senior Architect", "DevOps Engineer", "Tech Lead"])
    assert [question.asked_by for question in questions if question.id == "goal"] == [["Senior Architect", "Tech Lead"]]


def test_a_full_council_keeps_to_three_rounds_of_three_and_silences_nobody(plan):
    named = ["architect", "developer", "tech lead", "devops", "security", "qa", "finance", "devil"]
    asked = []
    questions, _ = plan(BILLING, named=named, look_up=asked.append)
    assert Counter(question.round for question in questions) == {1: 3, 2: 3, 3: 3}
    assert len({name for question in questions for name in question.asked_by}) == 8
    assert 0 < len(asked) <= 9


def test_questions_suit_the_request(plan):
    assert "stay" in ids(plan("Should we buy a house?")[0])
    assert "stay" not in ids(plan("Should we get a dog?")[0])
    assert ids(plan("Should we get a dog?", named=["Tech Lead"])[0]) == ["goal", "deadline"]
    assert plan("Should I change jobs?")[0][0].text != plan(BILLING)[0][0].text


def test_what_the_request_or_its_context_states_is_quoted_and_can_be_revisited(plan):
    questions, assumptions = plan("Should we split the monolith before March?", "Hello. There are six engineers. Bye.")
    assert [(one.question_id, one.basis, one.text) for one in assumptions] == [
        ("deadline", "request", "You said: “Should we split the monolith before March?”"),
        ("team", "request", "You said: “There are six engineers.”"),
    ]
    assert {"deadline", "team"} < set(ids(questions))


def test_a_long_sentence_is_quoted_around_the_words_that_answer(plan):
    _, [assumption] = plan(BILLING, "well " * 200 + "six engineers " + "then " * 200)
    assert "six engineers" in assumption.text
    assert len(assumption.text) < 300


@pytest.mark.parametrize(
    "request_text",
    ["What should the budget for the monolith be?", "Should we drop the database made by Mayfield?", BILLING],
)
def test_a_mention_is_not_an_answer(plan, request_text):
    assert plan(request_text)[1] == []


@pytest.mark.parametrize(
    ("request_text", "question_id", "words", "note"),
    [
        (BILLING, "downtime", "99.9%", "Billing monolith"),
        ("Should I change jobs?", "cushion", "£11,000", "Savings"),
        ("Should we go to Japan on holiday?", "budget", "£5,000", "Japan plan"),
    ],
)
def test_what_the_notes_answer_is_assumed_with_its_source(plan, example_notes, request_text, question_id, words, note):
    questions, assumptions = plan(request_text, look_up=example_notes)
    [found] = [one for one in assumptions if one.question_id == question_id]
    assert (found.basis, found.source.title) == ("notes", note)
    assert words in found.text
    assert question_id in ids(questions)


def test_the_budget_and_dates_of_other_things_are_not_assumed(plan, example_notes):
    assert plan("Should we renovate the kitchen?", look_up=example_notes)[1] == []
    assert plan("Should we replace the car?", look_up=example_notes)[1] == []
    assert "budget" not in [one.question_id for one in plan("Should we buy a house?", look_up=example_notes)[1]]


@pytest.mark.parametrize(
    ("text", "generated", "taken"),
    [
        ("The budget for billing is £900.", False, True),
        ("The budget for billing is £900.", True, False),
        ("The budget for Japan is £900.", False, False),
        ("Nobody has set a budget for billing.", False, False),
    ],
)
def test_only_the_persons_own_answer_on_the_same_subject_is_taken(plan, text, generated, taken):
    source = Source(id="1", provider="local", text=text, score=1, generated=generated)
    _, assumptions = plan(BILLING, named=["Financial Officer"], look_up=lambda query: (text, source))
    assert bool(assumptions) == taken


def test_a_persons_own_questions_are_asked_and_their_wording_wins(plan, write):
    question = '[[questions]]\nid = "{}"\ntext = "{}"\nwhy = "It matters."\nif_skipped = "Unknown."\n'
    own = question.format("law", "Whose law?") + question.format("goal", "To what end?")
    write("lawyer.toml", 'remit = "Contracts."\nvoice = "Careful."\n' + own)
    questions, _ = plan("Should we sue?", named=["Tutor", "Lawyer"])
    assert (questions[0].text, questions[0].asked_by) == ("To what end?", ["Tutor", "Lawyer"])
    assert questions[-1].text == "Whose law?"
