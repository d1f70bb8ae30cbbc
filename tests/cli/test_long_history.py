"""Deleting much of the history reads it once and empties the log once, and leaves nothing on the disk."""

import sqlite3

import pytest

from second_brain import Brain, ConversationTurn
from second_brain.storage.postgres import Postgres
from second_brain.storage.sqlite import Database
from tests.tasks.running.steps import files_holding


def fill(names):
    with Brain() as brain:
        for name in names:
            brain._parts.stores.conversations.add_exchange(
                f"talk-{name}.", [ConversationTurn(role="user", content="zqx")]
            )
            brain._parts.journal.append(f"council-{name}.", "council", "zqx", 1, "{}")
    return [f"{kind}-{name}" for name in names for kind in ("talk", "council")]


def counting(monkeypatch, owner, method):
    calls, real = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given, **named: calls.append(method) or real(*given, **named))
    return calls


@pytest.fixture
def instructions(monkeypatch):
    """Gains an item for every ten instructions that SQLite runs."""
    counted, connect = [], sqlite3.connect

    def watched(*given, **named):
        db = connect(*given, **named)
        db.set_progress_handler(lambda: counted.append(1), 10)
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    return counted


@pytest.mark.parametrize("by_name", [False, True])
def test_ten_times_the_entries_take_ten_times_the_work_and_no_more_scrubbing(
    run, home, monkeypatch, instructions, by_name
):
    scrubs, costs = counting(monkeypatch, Database, "scrub"), []
    for size in (10, 100):
        starts = fill([f"{number:03}" for number in range(size)])
        del scrubs[:], instructions[:]
        said = run("history", "delete", *(starts if by_name else ["--all"])).out
        assert said == f"Deleted {size} conversations and {size} councils.\n"
        costs.append(len(instructions))
        assert len(scrubs) == 2
        assert not files_holding(home, "zqx")
    assert costs[1] < 11 * costs[0]


def test_finding_one_entry_costs_the_same_in_a_long_history(instructions):
    costs = []
    for names in (["first"], [str(number) for number in range(100)]):
        fill(names)
        with Brain() as brain:
            instructions.clear()
            assert brain.history_entry("council-f").id == "council-first."
            costs.append(len(instructions))
    assert costs[1] < 2 * costs[0]


def test_postgres_is_asked_as_often_for_many_entries_as_for_few(postgres, run, monkeypatch):
    transactions, costs = counting(monkeypatch, Postgres, "transaction"), []
    for names in ("ab", "abcdefgh"):
        starts = fill(names)
        transactions.clear()
        assert run("history", "delete", *starts).status == 0
        costs.append(len(transactions))
        assert run("history").out == "No conversations yet.\n"
    assert costs[0] == costs[1] > 0


def test_among_many_ids_a_whole_one_wins_and_an_ambiguous_one_deletes_nothing(run):
    fill(["a", "a.b", "c"])
    assert "Several entries start with 'talk-a'" in run("history", "delete", "council-c", "talk-a").err
    assert "no entry ''" in run("history", "delete", "council-c", "").err
    assert run("history", "delete", "talk-a.", "council-c", "--json").out == '{"deleted": ["talk-a.", "council-c."]}\n'


def test_all_takes_a_conversation_and_a_council_that_share_an_id(run):
    with Brain() as brain:
        brain._parts.stores.conversations.add_exchange("same", [ConversationTurn(role="user", content="Hello")])
        brain._parts.journal.append("same", "council", "A title", 1, "{}")
    assert run("history", "delete", "--all").out == "Deleted 1 conversation and 1 council.\n"
    assert run("history").out == "No conversations yet.\n"
