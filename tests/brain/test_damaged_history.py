"""Damage to what cannot be rebuilt is named by the doctor, and its advice works."""

import sqlite3
from contextlib import closing

import pytest

from second_brain import Brain, BrainError
from second_brain.storage.postgres import Postgres
from tests.tasks.running.steps import plan, ran, save

FIRST_TURN = "UPDATE turns SET turn = {} WHERE turn LIKE '%\"user\"%' AND conversation = '{}'"
ENTRY = "UPDATE entries SET body = {} WHERE sequence = 1 AND record = '{}'"


@pytest.fixture(autouse=True)
def no_models(keywords_only, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")


def failures():
    return [check for check in Brain.doctor().checks if not check.ok]


def assert_found_and_deleted(brain, execute, garbage):
    sound = brain.chat("Is the car blue?").session_id
    conversation = brain.chat("Is the car red?").session_id
    council = brain.council("Should we move?").session_id
    run = brain.propose_run(plan(save("s", "out"))).run_id
    assert failures() == []
    for statement, entry in ((FIRST_TURN, conversation), (ENTRY, council), (ENTRY, run)):
        execute(statement.format(garbage, entry))

    advice = " ".join(check.advice for check in failures())
    assert sound not in advice
    brain.propose_run(plan(save("s", "out")))
    for read, entry in ((brain.conversation, conversation), (brain.council_session, council), (brain.run_status, run)):
        assert f"brain history delete {entry}" in advice
        with pytest.raises(BrainError, match=f"brain history delete {entry}"):
            read(entry)
        brain.delete_history(entry)
    assert failures() == []
    assert len(brain.conversation(sound).turns) == 2


@pytest.mark.parametrize("garbage", ["'{\"role\": '", "'[]'", "CAST(x'ff' AS TEXT)"])
def test_an_entry_that_cannot_be_read_is_named_and_can_be_deleted(brain, home, garbage):
    with closing(sqlite3.connect(home / "state.db", isolation_level=None)) as db:
        assert_found_and_deleted(brain, db.execute, garbage)


def test_so_is_one_in_postgres(postgres, brain):
    def execute(statement):
        with closing(Postgres(brain.settings)) as database, database.transaction() as db:
            db.execute(statement)

    assert_found_and_deleted(brain, execute, "'{'")


def test_damaged_checkpoints_fail_the_checkup_and_can_be_moved_aside(home, tmp_path):
    with Brain() as brain:
        finished = ran(brain, plan(save("s", "out")))
    assert failures() == []
    with (home / "runs" / "dbos.db").open("r+b") as file:
        file.seek(4096)
        file.write(b"garbage!" * 2000)

    [failure] = failures()
    assert (failure.name, "dbos.db* aside" in failure.advice) == ("runs", True)
    for file in home.glob("runs/dbos.db*"):
        file.rename(tmp_path / file.name)
    assert failures() == []
    with Brain() as brain:
        assert brain.run_status(finished.run_id) == finished
        assert ran(brain, plan(save("s", "out"))).status == "succeeded"


def test_an_entry_that_cannot_be_read_is_out_of_a_confined_callers_sight(brain, home):
    conversation = brain.chat("Is the car red?").session_id
    council = brain.council("Should we move?").session_id
    run = brain.propose_run(plan(save("s", "out"))).run_id
    with closing(sqlite3.connect(home / "state.db", isolation_level=None)) as db:
        for statement, entry in ((FIRST_TURN, conversation), (ENTRY, council), (ENTRY, run)):
            db.execute(statement.format("'{'", entry))
    with Brain(private=False) as confined:
        assert confined.history() == []
