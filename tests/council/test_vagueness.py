import json

import pytest

from second_brain.council.vagueness import BIAS, WEIGHTS_FILE, is_ambiguous


@pytest.mark.parametrize(
    "text",
    [
        "Should we move billing off the monolith?",
        "Should I change jobs?",
        "Renew or buy?",
        "Improve performance",
        "Plan a trip for me.",
        "Is the monolith holding us back?",
        "What is the best database for the project?",
        "Soll ich die Stelle wechseln oder nicht?",
        "我应该换工作吗？",
        "",
    ],
)
def test_a_request_that_leaves_out_what_matters_is_ambiguous(text):
    assert is_ambiguous(text)


@pytest.mark.parametrize(
    "text",
    [
        "Should we use Celery or a cron job for nightly exports? The goal is fewer missed runs, we must not add "
        "servers, and it has to be live by March.",
        "Should I cycle or take the bus? It is 6 km, I can spend at most £60 a month, and my priority is fitness.",
        "Who won the Nobel Prize in Physics in 1921?",
    ],
)
def test_a_request_that_states_enough_is_clear(text):
    assert not is_ambiguous(text)


def test_answers_make_a_request_clear_and_more_of_them_never_undo_that():
    parts = [
        "Should we move billing off the monolith?",
        "The goal is fewer incidents.",
        "It is a separate service or a stricter module.",
        "We have six engineers.",
        "It must be done by June.",
        "Maybe, I am not sure, whatever is best.",
    ]
    verdicts = [is_ambiguous(" ".join(parts[:count])) for count in range(1, len(parts) + 1)]
    assert verdicts == sorted(verdicts, reverse=True)
    assert (verdicts[1], verdicts[-1]) == (True, False)


def test_nothing_that_a_request_states_counts_against_it():
    weights = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["stated"]
    assert [name for name, weight in weights.items() if weight > 0] == [BIAS]


def test_length_alone_does_not_make_a_decision_clear():
    assert is_ambiguous("Should I change jobs? " + "It has been on my mind and it is hard to say. " * 30)
