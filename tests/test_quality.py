"""Fails if answers get worse: a fixed sample of the project's own labelled questions, with the real models.

The floors lie just under the measured figures. These sets are fitted on, so they guard and do not measure.
"""

import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from second_brain import Brain
from second_brain.encoders.reader import Reader
from second_brain.encoders.reranker import Reranker
from second_brain.evaluation.asking import ask
from second_brain.evaluation.figures import score_set
from second_brain.evaluation.question_set import read_question_set
from tests.conftest import isolate

SETS = Path(__file__).parent.parent / "benchmarks" / "sets"
QUESTIONS_A_SET = 45
FLOORS = {"shown": 0.8, "decisions": 0.67, "precision": 0.8, "coverage": 0.54, "auroc": 0.84}


@pytest.fixture(scope="module")
def shortfalls(tmp_path_factory):
    """Asks the questions, and gives the figures that lie under their floors."""
    folder = tmp_path_factory.mktemp("quality").resolve()
    sets = [read_question_set(SETS / f"{name}.json") for name in ("snippets", "family")]
    for question_set in sets:
        question_set.write_notes(folder / "notes")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder / "home")
        brain = Brain()

    def shortfalls():
        questions = [question for question_set in sets for question in question_set.sample(QUESTIONS_A_SET)]
        figures = score_set("", [ask(brain._planner, question, "conversation") for question in questions]).figures
        return {name: figures[name] for name, floor in FLOORS.items() if figures[name] < floor}

    # The second test asks the models the same again.
    with brain, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Reranker, "_judge", cache(Reranker._judge))
        patch.setattr(Reader, "read", cache(Reader.read))
        brain.add(folder / "notes")
        yield shortfalls


def test_answers_are_as_good_as_they_were(shortfalls):
    assert shortfalls() == {}


def test_the_gate_closes_when_the_rerankers_scores_are_shuffled(shortfalls, monkeypatch):
    judge, dice, scores = Reranker.judge, random.Random(0), []

    def shuffled(*arguments):
        verdicts = judge(*arguments)
        scores.extend(verdict.logit for verdict in verdicts)
        return [replace(verdict, logit=dice.choice(scores)) for verdict in verdicts]

    monkeypatch.setattr(Reranker, "judge", shuffled)
    assert shortfalls() != {}
