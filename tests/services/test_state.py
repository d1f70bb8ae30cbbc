import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from second_brain import Brain, StorageError
from second_brain.services.sqlite import Database


def test_only_the_migrations_that_a_file_lacks_are_applied(tmp_path):
    first = ["CREATE TABLE pets (name TEXT)", "INSERT INTO pets VALUES ('Miso')"]
    with closing(Database(tmp_path / "test.db")) as database:
        database.migrate([first])
        database.migrate([first, ["ALTER TABLE pets ADD age DEFAULT 4"]])
        with database.read() as db:
            assert [tuple(row) for row in db.execute("SELECT * FROM pets")] == [("Miso", 4)]
        assert database.version() == 2


def test_a_failed_migration_changes_nothing(tmp_path):
    with closing(Database(tmp_path / "test.db")) as database:
        with pytest.raises(StorageError):
            database.migrate([["CREATE TABLE pets (name TEXT)"], ["NOT SQL"]])
        assert database.version() == 0
        database.migrate([["CREATE TABLE pets (name TEXT)"]])


def test_many_can_open_a_new_home_at_once():
    def open_and_list(_):
        with Brain() as brain:
            return brain.history()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(open_and_list, range(8))) == [[]] * 8


def test_state_from_a_newer_version_is_refused_and_left_untouched(home):
    Brain().close()
    with closing(sqlite3.connect(home / "state.db")) as db:
        db.execute("PRAGMA user_version = 999")
    before = (home / "state.db").read_bytes()
    with pytest.raises(StorageError, match="newer Second Brain"):
        Brain()
    assert (home / "state.db").read_bytes() == before


def test_damaged_state_is_reported_and_never_replaced(home):
    home.mkdir()
    (home / "state.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match=r"state\.db is damaged"):
        Brain()
    assert [check.name for check in Brain.doctor().checks if not check.ok] == ["state"]
    assert (home / "state.db").read_bytes() == b"not a database" * 100
