"""What Postgres adds to the stores' contracts: spaces, migrations, outages and copying."""

import sys
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from second_brain import Brain, ConversationTurn, SettingsError, StorageError
from second_brain.config import Settings
from second_brain.deps.stores import Stores
from second_brain.errors import MissingExtraError
from second_brain.storage.postgres import Postgres
from second_brain.storage.state import open_state

HELLO = [ConversationTurn(role="user", content="hello"), ConversationTurn(role="assistant", content="hi")]
pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def stores(postgres, home, request):
    """Open the stores as another process would, with some settings changed."""

    def stores(**settings):
        state = open_state(home)
        request.addfinalizer(state.close)
        opened = Stores(Settings.load(**settings), state)
        request.addfinalizer(opened.close)
        return opened

    return stores


def fill(stores, name="a"):
    stores.conversations.add_exchange(name, HELLO)
    stores.journal.append(name, "run", "A title", 1, "one")
    stores.journal.append(name, "run", "A title", 2, "two")


def history(stores):
    return stores.conversations.list_sessions() + stores.journal.entries()


def postgres_check(home):
    [check] = [check for check in Brain.doctor(home).checks if check.name == "postgres"]
    return check


def test_spaces_hold_the_same_ids_apart(stores):
    ours, theirs = stores(), stores(space=f"it's {uuid.uuid4()} %s")
    fill(ours)
    assert history(theirs) == theirs.journal.read("a", "run") == []
    assert theirs.conversations.get_session("a") is None
    fill(theirs)
    assert [entry.turns for entry in history(theirs)] == [2, 2]
    assert theirs.conversations.delete_session("a")
    assert theirs.journal.delete("a")
    assert ours.conversations.get_session("a").turns == HELLO
    assert ours.journal.read("a", "run") == ["one", "two"]


def test_history_days_purges_its_own_space_even_with_history_off(stores):
    ours, theirs = stores(), stores(space=str(uuid.uuid4()))
    fill(ours, "old")
    fill(theirs, "old")
    with ours.postgres.transaction() as db:
        for table in ("conversations", "records"):
            db.execute(f"UPDATE {table} SET last_active = '2001-01-01' WHERE id = 'old'")
    fill(ours, "new")
    fill(stores(history_days=30, history=False), "unkept")
    assert [entry.id for entry in history(ours)] == ["new", "new"]
    assert [entry.id for entry in history(theirs)] == ["old", "old"]


def test_the_home_history_is_copied_once_with_its_dates(stores):
    local, shared = stores(database_url=None), stores()
    fill(local)
    assert shared.copy_in() == 2
    assert history(shared) == history(local)
    assert shared.conversations.get_session("a") == local.conversations.get_session("a")
    shared.journal.append("a", "run", "A title", 3, "three")
    assert shared.copy_in() == 0
    assert shared.journal.read("a", "run") == ["one", "two", "three"]


def test_processes_that_start_together_migrate_a_new_database_once(postgres):
    with psycopg.connect(postgres.url, autocommit=True) as db:
        db.execute("CREATE DATABASE untouched")

    def start(_):
        with closing(Postgres(Settings.load(database_url=f"{postgres.url}?dbname=untouched"))) as database:
            database.migrate("trial", [["CREATE TABLE trial (v vector(1))"], ["INSERT INTO trial VALUES ('[1]')"]])
            with database.transaction() as db:
                return db.execute("SELECT count(*) FROM second_brain.trial").fetchone()["count"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start, range(4))) == [1] * 4


def test_a_newer_format_is_refused(database):
    database.migrate("newer", [["SELECT 1"], ["SELECT 2"]])
    with pytest.raises(StorageError, match=r"newer Second Brain \(newer format 2; this one reads up to 1\)"):
        database.migrate("newer", [["SELECT 1"]])


def test_a_failed_migration_leaves_nothing_behind(database):
    with pytest.raises(StorageError, match="division by zero"):
        database.migrate("failing", [["CREATE TABLE failing ()", "SELECT 1 / 0"]])
    database.migrate("failing", [["CREATE TABLE failing ()"]])


def test_a_connection_keeps_nothing_that_a_pooler_would_lose(database):
    for _ in range(10):
        with database.transaction() as db:
            db.execute("SELECT %s", (1,))
    assert db.execute("SELECT name FROM pg_prepared_statements").fetchall() == []
    assert "second_brain" not in db.execute("SHOW search_path").fetchone()["search_path"]


def test_a_restart_between_calls_goes_unnoticed(stores, postgres):
    opened = stores()
    fill(opened)
    postgres.stop()
    postgres.start()
    assert len(history(opened)) == 2


def test_a_crash_within_a_transaction_is_a_plain_error(database, postgres):
    with pytest.raises(StorageError, match="Postgres cannot be reached"), database.transaction():
        postgres.stop()


def test_a_brain_opens_while_postgres_is_away_and_works_once_it_is_back(postgres, home, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_HISTORY_DAYS", "30")
    postgres.stop()
    with Brain(home) as brain:
        with pytest.raises(StorageError, match="Postgres cannot be reached"):
            brain.history()
        postgres.start()
        assert brain.history() == []


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("brain:", "brain:x", "refused the user or password"),
        ("/postgres", "/absent", "no such database"),
        ("/postgres", "/postgres?sslmode=require", "does not offer TLS"),
        ("brain:", "brain:%zz", "not a PostgreSQL URL"),
        ("postgresql:", "mysql:", "not a PostgreSQL URL"),
    ],
)
def test_a_wrong_url_is_explained_and_never_quoted(right, wrong, cause, stores, postgres, caplog):
    with pytest.raises((StorageError, SettingsError), match=cause) as raised:
        history(stores(database_url=postgres.url.replace(right, wrong)))
    shown = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert postgres.password not in shown
    assert "127.0.0.1" not in shown


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(MissingExtraError, match=r"\[postgres\]"):
        Postgres(Settings.load())


def test_the_doctor_names_the_versions_or_what_is_wrong(postgres, home, monkeypatch):
    checkup = Brain.doctor(home)
    assert checkup.ok, checkup
    assert any("pgvector 0." in check.detail for check in checkup.checks)
    monkeypatch.setenv("SECOND_BRAIN_DATABASE_URL", f"{postgres.url}?options=-cdefault_transaction_read_only%3Don")
    assert "primary" in postgres_check(home).advice
    postgres.stop()
    check = postgres_check(home)
    assert (check.ok, check.detail) == (False, "Postgres cannot be reached")
