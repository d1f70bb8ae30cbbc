from concurrent.futures import ThreadPoolExecutor

import pytest

from second_brain.services.journal import MemoryJournal, SequenceTakenError, SQLiteJournal
from second_brain.services.postgres_journal import PostgresJournal


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def journal(request, state):
    if request.param == "postgres":
        return PostgresJournal(request.getfixturevalue("database"))
    return MemoryJournal() if request.param == "memory" else SQLiteJournal(state)


def fill(journal, record_id, *bodies):
    for sequence, body in enumerate(bodies, 1):
        journal.append(record_id, "council", "A title", sequence, body)


def test_a_record_is_read_in_order_and_only_as_its_own_kind(journal):
    fill(journal, "a", "one", "two")
    fill(journal, "b", "other")
    assert journal.read("a", "council") == ["one", "two"]
    assert journal.read("a", "council", after=1) == ["two"]
    assert journal.read("a", "run") == journal.read("c", "council") == []
    assert sorted((e.id, e.kind, e.title, e.turns) for e in journal.entries()) == [
        ("a", "council", "A title", 2),
        ("b", "council", "A title", 1),
    ]


@pytest.mark.parametrize(("record_id", "sequence"), [("a", 1), ("a", 3), ("new", 2)])
def test_only_the_next_sequence_is_taken(journal, record_id, sequence):
    fill(journal, "a", "one")
    with pytest.raises(SequenceTakenError):
        journal.append(record_id, "council", "A title", sequence, "stray")
    assert [(entry.id, entry.turns) for entry in journal.entries()] == [("a", 1)]


def test_of_writers_that_race_exactly_one_wins(journal):
    with ThreadPoolExecutor(8) as pool:
        errors = [call.exception() for call in [pool.submit(fill, journal, "a", str(n)) for n in range(8)]]
    assert journal.read("a", "council") == [str(errors.index(None))]
    assert sum(isinstance(error, SequenceTakenError) for error in errors) == 7


def test_a_deleted_record_is_not_brought_back_by_a_late_writer(journal, home):
    fill(journal, "a", "zqxwalrus")
    assert (journal.delete("a"), journal.delete("a")) == (True, False)
    with pytest.raises(SequenceTakenError):
        journal.append("a", "council", "A title", 2, "late")
    assert journal.entries() == []
    assert not [file for file in home.iterdir() if b"zqxwalrus" in file.read_bytes()]


def test_memory_lets_go_of_the_least_recently_active():
    journal = MemoryJournal()
    for number in range(100):
        fill(journal, str(number), "one")
    journal.append("0", "council", "A title", 2, "two")
    fill(journal, "100", "one")
    assert {str(number) for number in range(101)} - {entry.id for entry in journal.entries()} == {"1"}


def test_stored_records_are_purged_only_when_days_are_set(state):
    fill(SQLiteJournal(state), "old", "one")
    with state.write() as db:
        db.execute("UPDATE records SET last_active = '2020-01-01T00:00:00+00:00'")
    fill(SQLiteJournal(state), "new", "one")
    assert SQLiteJournal(state).read("old", "council") == ["one"]
    assert [entry.id for entry in SQLiteJournal(state, keep_days=30).entries()] == ["new"]
