import json
import subprocess
import sys
from pathlib import Path

import pytest

from second_brain import Brain, InvalidInputError, NotFoundError

pytestmark = pytest.mark.usefixtures("keywords_only")


def files_holding(home, word):
    return [file.name for file in home.rglob("*") if file.is_file() and word in file.read_bytes().lower()]


def test_the_next_question_finds_what_the_command_remembered(brain, forked_cli):
    saved = json.loads(forked_cli("remember", "The spare key is with Dev.", "--tag", "flat", "--json").stdout)
    assert brain.chat("Who has the spare key?").sources[0].path == saved["path"]
    assert brain.read_note(saved["path"]).tags == ["flat"]


def test_piped_text_is_remembered_whatever_its_encoding(brain):
    text = "The café charges £3 for a crème brûlée."
    subprocess.run([sys.executable, "-m", "second_brain", "remember", "-"], input=text.encode("utf-16"), check=True)
    assert brain.chat("What does the café charge?").sources[0].text == text


@pytest.mark.parametrize("title", ["../../out", 'a"\nprivate: true', "é" * 300, "🙂", "car_conflict-20240101", ".env"])
def test_any_title_makes_a_new_findable_note_in_the_inbox(brain, home, title):
    paths = {brain.remember(f"The car is {colour}.", title).path for colour in ("blue", "red")}
    assert {Path(path).parent for path in paths} == {home / "inbox"}
    with Brain(private=False) as guest:
        assert guest.status().notes == 2


@pytest.mark.parametrize("text", [" \n", "a\0b", "a" * 1_000_001], ids=["empty", "binary", "huge"])
def test_what_cannot_be_a_note_is_refused(brain, home, text):
    with pytest.raises(InvalidInputError):
        brain.remember(text)
    assert not (home / "inbox").exists()


def test_remembering_does_not_bring_back_a_forgotten_inbox(brain, home):
    brain.remember("The car is blue.")
    brain.forget(home / "inbox")
    saved = brain.remember("The car is red.")
    assert brain.sync().notes == 1
    assert [source.path for source in brain.chat("What colour is the car?").sources] == [saved.path]


def test_a_new_note_is_found_under_the_name_of_a_forgotten_one(brain):
    old = Path(brain.remember("The car is blue.", "Car").path)
    brain.forget(old)
    old.unlink()
    brain.remember("The car is red.", "Car")
    assert brain.chat("What colour is the car?").sources[0].text == "The car is red."


@pytest.mark.parametrize("target", [".", "diary", "diary/may.md"])
def test_forget_takes_the_words_out_of_every_file_in_the_home(brain, forked_cli, home, notes, write, target):
    write("car.md", "The car is blue.")
    write("diary/may.md", "An older zqxwalrus.")
    brain.add(notes)
    text = "---\ntags: [zqxwalrus]\n---\n# Zqxwalrus\n\n" + "I met a [[zqxwalrus]] today.\n\n" * 500
    diary = write("diary/may.md", text)
    brain.sync()
    with Brain(notes=notes) as alone:
        alone.sync()
    assert files_holding(home, b"xwalrus")
    assert forked_cli("forget", notes / target).stdout.startswith("Forgot ")
    assert files_holding(home, b"xwalrus") == []
    assert brain.sync().notes == (target != ".")
    assert diary.read_text(encoding="utf-8") == text
    assert brain.add(notes / target).notes == 2


def test_a_note_forgotten_while_its_disk_is_away_stays_forgotten(brain, notes, write, tmp_path):
    car = write("car.md", "The car is blue.")
    brain.add(notes)
    notes.rename(tmp_path / "away")
    brain.forget(car)
    (tmp_path / "away").rename(notes)
    assert brain.sync().notes == 0


@pytest.mark.parametrize(
    "steps",
    [
        "add ., forget old, forget ., add .",
        "add old, forget old, add .",
        "add ., forget old, forget ., add car.md, forget car.md, add car.md, add .",
    ],
)
def test_a_forgotten_path_stays_out_until_that_very_path_is_added(brain, notes, write, steps):
    write("car.md", "The car is blue.")
    write("old/car.md", "The car is red.")
    for verb, name in map(str.split, steps.split(", ")):
        report = getattr(brain, verb)(notes / name)
    assert report.notes == 1
    assert brain.add(notes / "old").notes == 2


def test_forgetting_what_is_not_indexed_is_refused(brain, notes):
    brain.add(notes)
    with pytest.raises(NotFoundError, match="is not in the index"):
        brain.forget(notes / "typo.md")


def test_history_delete_takes_the_words_out_of_every_file_in_the_home(brain, forked_cli, home):
    kept, doomed = brain.chat("Where is the car?"), brain.chat("Where is the zqxwalrus?")
    brain.chat("Is the zqxwalrus well?", doomed.session_id)
    assert files_holding(home, b"xwalrus")
    assert forked_cli("history", "delete", doomed.session_id[:8]).stdout == "Deleted 1 conversation.\n"
    assert files_holding(home, b"xwalrus") == []
    assert [entry.id for entry in brain.history()] == [kept.session_id]


def test_a_note_is_hidden_from_guests_as_soon_as_it_is_marked_private(brain, notes, write):
    write("car.md", "The car is blue.")
    brain.add(notes)
    with Brain(private=False) as guest:
        assert guest.chat("What colour is the car?").sources
        write("car.md", "---\nprivate: true\n---\nThe car is blue.")
        assert guest.chat("What colour is the car?").sources == []
    assert brain.chat("What colour is the car?").sources
