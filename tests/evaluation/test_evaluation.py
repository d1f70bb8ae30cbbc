import json

import pytest

from second_brain import InvalidInputError
from second_brain.evaluation.figures import area_under_curve, calibration_error, reliability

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


def test_the_command_draws_the_diagram_and_explain_names_the_signals(cli, questions):
    assert "share right (| marks the mean confidence)" in cli("eval", questions).stdout
    assert "closeness in meaning" in cli("ask", "--explain", "How much did the piano cost?").stdout
