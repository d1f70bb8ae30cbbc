import shutil
import sqlite3
from contextlib import closing

import pytest

from second_brain import Brain


@pytest.fixture(autouse=True)
def indexed(home, notes, write, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")
    write("car.md", "The car is blue.")
    with Brain() as brain:
        brain.add(notes)


def checks():
    return {check.name: check for check in Brain.doctor().checks}


def execute(file, sql):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute(sql)


def test_a_sound_home_passes_and_keeps_its_index():
    found = checks()
    assert all(check.ok for check in found.values())
    assert found["index"].detail == "1 notes, 1 passages; 0 files skipped"


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE passages SET terms = 'other words'",
        "UPDATE signs SET bits = zeroblob(length(bits))",
        "DELETE FROM vectors",
        "DROP TABLE signs",
    ],
)
def test_damage_inside_sound_pages_is_found_and_mended(home, sql):
    execute(next(home.glob("index/*.db")), sql)
    assert "has been rebuilt: 1 notes" in checks()["index"].detail
    found = checks()
    assert "rebuilt" not in found["index"].detail
    assert found["freshness"].detail == "1 of 1 passages embedded"


def test_the_index_of_a_single_folder_is_checked_too(home, notes):
    with Brain(notes=notes) as alone:
        alone.sync()
    next(home.glob("folder-indexes/*/*.db")).write_bytes(b"garbage!" * 100)
    assert any("--notes rebuilds it" in check.detail for check in Brain.doctor().checks)


def test_damaged_state_is_left_alone_with_advice(home, cli):
    (home / "state.db").write_bytes(b"garbage!" * 100)
    result = cli("doctor")
    assert result.returncode == 1
    assert "FAILED state" in result.stdout
    assert "Restore it from a backup" in result.stdout
    assert (home / "state.db").read_bytes() == b"garbage!" * 100


def test_newer_state_fails_with_the_advice_to_upgrade(home):
    execute(home / "state.db", "PRAGMA user_version = 99")
    state = checks()["state"]
    assert not state.ok
    assert "Upgrade" in state.advice


def test_a_bad_calibration_does_not_hide_a_missing_folder(home, notes):
    (home / "calibration.json").write_text("{", encoding="utf-8")
    shutil.rmtree(notes)
    assert [name for name, check in checks().items() if not check.ok] == ["confidence", "folder"]


def test_an_unfinished_change_of_embedder_gets_the_advice_to_sync(write, monkeypatch):
    write("long.md", "\n\n".join(f"## Part {n}\n\nShelf {n} holds plums." for n in range(300)))
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", "intfloat/e5-small-v2")
    freshness = checks()["freshness"]
    assert (freshness.ok, freshness.detail) == (False, "0 of 301 passages embedded")
    assert "brain sync" in freshness.advice
