"""Questions that a host or a model drafts, and what a skipped one leaves."""

import pytest

from second_brain import InvalidInputError
from tests.stand_ins.council_script import CLEAR, FINANCE, PREPARER, SEATS, VAGUE, except_for

pytestmark = pytest.mark.usefixtures("billing_note")
MONEY = {"text": "What budget is there for it?", "why": "It sets the scope.", "options": ["None", "Some"]}


def drafting(*questions):
    return except_for(PREPARER, lambda usual, request: usual | {"questions": list(questions)})


def test_a_hosts_questions_are_asked_unless_the_notes_answer_them(hosting, write):
    write("Audit.md", "The date of the audit is 30 June.\n")
    host = hosting(VAGUE, questions=["What is the date of the audit?", MONEY])
    assert [(a.basis, "30 June" in a.text) for a in host.reply.assumptions] == [("notes", True)]
    assert (host.reply.question.text, host.reply.question.asked_by) == (MONEY["text"], [FINANCE])
    assert 'What budget is there for it? They answered: "Some"' in host.send(answer="2").shared_brief


def test_an_empty_list_asks_nothing(hosting):
    reply = hosting(VAGUE, questions=[]).reply
    assert (reply.status, reply.assumptions) == ("awaiting_turns", [])


@pytest.mark.parametrize(
    ("questions", "cause"), [(["Why?"] * 10, "at most 9 questions"), (["Why?", {"ask": "How?"}], "Question 2 takes")]
)
def test_wrong_questions_are_refused_and_leave_nothing(hosting, questions, cause, brain):
    with pytest.raises(InvalidInputError, match=cause):
        hosting(VAGUE, questions=questions)
    assert brain.history() == []


def test_a_models_questions_replace_the_stock_ones_but_not_the_persons_own(council, local_model, home):
    (home / "personas").mkdir(parents=True, exist_ok=True)
    own = 'needs = []\n[[questions]]\nid = "law"\ntext = "Which law?"\nwhy = "Laws differ."\n'
    (home / "personas/tech-lead.toml").write_text(own, encoding="utf-8")
    local_model.respond = drafting(MONEY)
    first = council(VAGUE)
    assert first.question.text == MONEY["text"]
    assert council(session_id=first.session_id, answer="None").question.id == "law"
    assert council(session_id=first.session_id, restart=True).question == first.question
    assert len(local_model.requests) == 1


def test_a_model_asks_nothing_of_a_clear_request_and_never_overrules_the_caller(council, local_model):
    local_model.respond = drafting(MONEY)
    assert council(CLEAR, cycles=1).status == "complete"
    assert council(VAGUE, questions=["Who is free?"]).question.text == "Who is free?"


def test_the_stock_questions_remain_when_the_model_drafts_nothing_usable(council, local_model):
    local_model.respond = except_for(PREPARER, "Sure!")
    assert council(VAGUE).question.id == "goal"


@pytest.mark.parametrize("interactive", [True, False])
def test_a_skipped_question_is_not_known_even_if_its_file_gives_a_default(hosting, home, interactive):
    (home / "personas").mkdir(parents=True, exist_ok=True)
    own = 'needs = []\n[[questions]]\nid = "law"\ntext = "Which law?"\nwhy = "Laws differ."\nif_skipped = "Welsh."\n'
    (home / "personas/tech-lead.toml").write_text(own, encoding="utf-8")
    host = hosting(VAGUE, personas=SEATS[1:2], interactive=interactive)
    reply = host.send(skip=True) if interactive else host.reply
    assert [assumption.text for assumption in reply.assumptions] == ["Not known: Which law?"]
    assert "Welsh" not in reply.model_dump_json()
