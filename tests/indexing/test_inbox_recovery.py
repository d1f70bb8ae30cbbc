"""Remembered notes outlive the state and the home's place, and so does their being forgotten."""

import shutil
from pathlib import Path

import pytest

from second_brain import Brain

pytestmark = pytest.mark.usefixtures("keywords_only")


def lose_state(home):
    for file in home.glob("state.db*"):
        file.unlink()
    return home


def restore_a_backup(home):
    (restored := home.with_name("restored")).mkdir()
    shutil.copy(home / "state.db", restored)
    shutil.copytree(home / "inbox", restored / "inbox")
    return restored


@pytest.fixture(
    params=[
        lose_state,
        restore_a_backup,
        lambda home: home.rename(home.with_name("moved")),
        lambda home: lose_state(home.rename(home.with_name("moved"))),
    ],
    ids=["state lost", "backup restored", "home moved", "home moved and state lost"],
)
def upheaval(request):
    return request.param


def remembered(home):
    with Brain(home) as brain:
        found = {source.text for source in brain.chat("What colour is the car?", mode="fast").sources}
        assert all(Path(folder.path).is_relative_to(home) for folder in brain.status().folders)
        return found


def test_remembered_notes_are_found_again_but_for_a_forgotten_one(home, upheaval):
    with Brain() as brain:
        brain.remember("The car is blue.")
        brain.forget(brain.remember("The car is red.").path)
    assert remembered(upheaval(home)) == {"The car is blue."}


def test_a_forgotten_inbox_stays_forgotten_until_it_is_added(home, upheaval):
    with Brain() as brain:
        brain.remember("The car is blue.")
        brain.forget(home / "inbox")
        brain.remember("The car is red.")
    home = upheaval(home)
    assert remembered(home) == {"The car is red."}
    with Brain(home) as brain:
        brain.add(home / "inbox")
    assert remembered(lose_state(home)) == {"The car is blue.", "The car is red."}


def test_an_inbox_outside_the_home_is_found_again(home, tmp_path, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_INBOX", str(tmp_path / "jottings"))
    with Brain() as brain:
        brain.remember("The car is blue.")
    with Brain(lose_state(home)) as brain:
        assert brain.sync().notes == 1


def test_an_unplugged_folder_called_inbox_is_not_taken_for_the_old_homes(home, write, notes, tmp_path):
    with Brain() as brain:
        brain.remember("The car is blue.")
        brain.add(write("inbox/bike.md", "The bike is green.").parent)
    notes.rename(tmp_path / "away")
    with Brain(home.rename(tmp_path / "moved")) as brain:
        (tmp_path / "away").rename(notes)
        found = brain.chat("Is the car blue, and the bike green?", mode="fast").sources
    assert {source.text for source in found} == {"The car is blue.", "The bike is green."}


def test_a_vaults_forgotten_inbox_is_not_taken_for_the_old_homes(home, write, notes, tmp_path):
    with Brain() as brain:
        brain.remember("The car is blue.")
        brain.add(notes)
        brain.forget(write("inbox/bike.md", "The bike is green.").parent)
    notes.rename(tmp_path / "away")
    with Brain(home.rename(tmp_path / "moved")) as brain:
        assert brain.sync().notes == 1


def test_the_inbox_stays_out_when_nothing_tells_what_was_forgotten_in_it(home, caplog):
    with Brain() as brain:
        brain.forget(brain.remember("The car is red.").path)
    (home / "inbox-forgotten.json").write_bytes(b"{")
    assert remembered(lose_state(home)) == set()
    assert f"brain add {home / 'inbox'}" in caplog.text
