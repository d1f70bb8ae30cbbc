import json

import pytest

from second_brain import InvalidInputError
from second_brain.evaluation.figures import area_under_curve, calibration_error, reliability
from second_brain.evaluation.judging import is_shown
from second_brain.evaluation.question_set import LabelledQuestion

FACTS = {"rent": "£900", "deposit": "£1,200", "bicycle": "£300", "piano": "£2,000", "sofa": "£450", "laptop": "£800"}
ABSENT = ["boat", "guitar", "camera", "tent", "wedding", "holiday"]


@pytest.fixture
def questions(brain, notes, write, tmp_path):
    for thing, price in FACTS.items():
        write(f"{thing}.md", f"The {thing} cost {price}.")
    brain.add(notes)
    lines = [f"How much did the {thing} cost? | {thing if thing in FACTS else 'none'}" for thing in [*FACTS, *ABSENT]]
    (file := tmp_path / "mine.txt").write_text("\n".join(lines), encoding="utf-8")
    return file


def test_the_figures_match_cases_worked_out_on_paper():
    assert area_under_curve([0.9, 0.4, 0.4, 0.1], [True, True, False, False]) == 0.875
    assert calibration_error(reliability([0.85, 0.85, 0.15, 0.15], [True, False, False, False])) == pytest.approx(0.25)


def test_a_plain_list_is_scored_on_the_persons_notes_and_leaves_no_history(brain, questions):
    (score,) = brain.evaluate(questions).sets
    assert (score.questions, score.figures["notes@5"], score.figures["coverage"]) == (12, 1, 1)
    assert score.figures["answered:not-written"] == 0
    assert sum(entry.replies for entry in score.reliability) == 12
    assert brain.history() == []


def test_a_set_brings_its_own_notes_and_a_wrong_reply_is_listed(keywords_only, brain, tmp_path):
    asked = [
        {"query": "rent", "evidence": [{"note": "a.md", "quote": "£900"}]},
        {"query": "zebra", "evidence": [{"note": "a.md"}]},
    ]
    (file := tmp_path / "set.json").write_text(
        json.dumps({"notes": {"a.md": "Rent is £900."}, "questions": asked}), "utf-8"
    )
    (score,) = brain.evaluate(file).sets
    assert score.figures["evidence"] == 0.5
    assert "zebra" in score.mistakes
    assert brain.status().notes == 0


@pytest.mark.parametrize(
    ("label", "reply", "right"),
    [
        ({"answers": ["£1,650"]}, "The deposit was £1650.00. [1]", True),
        ({"answers": ["47"]}, "Locker 147. [1]\n\n[1] 47.md:1", False),
        ({"answers": ["late"]}, "word " * 100 + "late", False),
        (
            {"evidence": [{"note": "a", "quote": "one two three four five six seven"}]},
            "two three four five six seven",
            True,
        ),
        ({"shows": [["tent"], ["torch", "lamp"]]}, "- tent\n- lamp", True),
        ({"shows": [["tent"], ["torch", "lamp"]]}, "- tent", False),
        ({"shows": [["tent"]], "never": ["stove"]}, "tent and stove", False),
    ],
)
def test_a_reply_is_judged_by_the_words_that_it_shows(label, reply, right):
    assert is_shown(LabelledQuestion(query="q", **label), reply) is right


def test_a_source_that_holds_the_answer_does_not_make_other_words_right(keywords_only, brain, tmp_path):
    note = "The rent is £900 a month.\n\n" + "It rained again all day. " * 8 + "\n\nThe gate code is 4417."
    asked = [
        {"query": "How much is the rent a month?", "evidence": [{"note": "a.md", "quote": quote}]}
        for quote in ("£900", "4417")
    ]
    (file := tmp_path / "set.json").write_text(json.dumps({"notes": {"a.md": note}, "questions": asked}), "utf-8")
    figures = brain.evaluate(file).sets[0].figures
    assert (figures["evidence"], figures["shown"]) == (1, 0.5)


def test_fitting_moves_the_confidence_towards_the_labels(brain, questions):
    before = brain.chat("How much did the piano cost?").confidence
    assert brain.evaluate(questions, fit=True).calibration
    assert brain.chat("How much did the piano cost?").confidence > before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "a question with no note", "add `| NOTE`"),
        ("a.json", "{", "not a question set"),
        ("a.json", '{"questions": [{"query": "q"}]}', "has no evidence"),
        ("a.json", '{"notes": {"../x.md": "x"}, "questions": [{"query": "q", "expect": "abstain"}]}', "outside"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(brain, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(InvalidInputError) as refusal:
        brain.evaluate(tmp_path / name)
    assert cause in str(refusal.value)


def test_the_command_draws_the_diagram_and_explain_names_the_signals(forked_cli, questions):
    assert "share right (| marks the mean confidence)" in forked_cli("eval", questions).stdout
    assert "closeness in meaning" in forked_cli("ask", "--explain", "How much did the piano cost?").stdout
