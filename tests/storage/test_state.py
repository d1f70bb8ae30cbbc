import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from second_brain import Brain, StorageError
from second_brain.storage.sqlite import Database
from second_brain.storage.state import open_state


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


@pytest.mark.parametrize("size", [0, 1, 50])
def test_state_that_was_cut_short_is_damaged_and_its_log_is_spared(home, size):
    Brain().close()
    os.truncate(home / "state.db", size)
    (home / "state.db-wal").write_bytes(b"the latest turns")
    with pytest.raises(StorageError, match=r"state\.db is damaged"):
        Brain()
    assert [check.name for check in Brain.doctor().checks if not check.ok] == ["state"]
    assert (home / "state.db").stat().st_size == size
    assert (home / "state.db-wal").read_bytes() == b"the latest turns"


def test_a_log_without_its_state_is_not_thrown_away(home):
    home.mkdir()
    (home / "state.db-wal").write_bytes(b"the latest turns")
    with pytest.raises(StorageError, match=r"state\.db is missing"):
        Brain()
    assert (home / "state.db-wal").read_bytes() == b"the latest turns"


def test_a_home_works_again_once_its_state_is_moved_aside_even_under_a_running_process(
    home, notes, write, keywords_only, tmp_path
):
    write("car.md", "The car is blue.")
    running = open_state(home)
    running.close()
    for file in home.glob("state.db*"):
        file.rename(tmp_path / file.name)
    with pytest.raises(StorageError):
        running.version()
    with Brain() as brain:
        assert brain.add(notes).notes == 1


def test_a_first_start_that_was_cut_off_is_not_taken_for_damage(home, monkeypatch):
    def cut_off(database):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Database, "_use_write_ahead_log", cut_off)
        with pytest.raises(KeyboardInterrupt):
            open_state(home)
    with Brain() as brain:
        assert brain.history() == []
