"""Parsers that misbehave. A real one is made to, inside the real reading process."""

import os
import sqlite3
import textwrap
import time
from contextlib import closing

import pytest

from second_brain import InvalidInputError
from second_brain.indexing import isolation, sync
from second_brain.indexing.signature import signature_of
from tests.indexing.test_freshness import eventually

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture(autouse=True)
def misbehaving_parser(tmp_path, monkeypatch):
    (hooks := tmp_path / "hooks").mkdir()
    code = """
        import os, threading
        from second_brain.notes.documents import delimited

        honest = delimited.read_delimited

        def read(data):
            print("chatter on standard output", flush=True)
            if b"hang" in data and not os.path.exists(os.environ["RELEASE"]):
                threading.Event().wait()
            if b"crash" in data and not os.path.exists(os.environ["RELEASE"]):
                os.abort()
            if b"hungry" in data and not os.path.exists(os.environ["RELEASE"]):
                bytearray(10**10)
            return honest(data)

        delimited.read_delimited = read
    """
    (hooks / "sitecustomize.py").write_text(textwrap.dedent(code), encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(hooks), prepend=os.pathsep)
    monkeypatch.setenv("RELEASE", str(tmp_path / "release"))


@pytest.mark.parametrize(
    ("fault", "reason"), [("hang", "limit of 5 seconds"), ("crash", "crashed"), ("hungry", "memory")]
)
def test_a_parser_that_fails_stops_nothing_else_and_is_tried_again(
    brain, notes, write, tmp_path, monkeypatch, fault, reason
):
    if fault == "hang":
        monkeypatch.setattr(isolation, "LONGEST_READ_SECONDS", 5)
    write("a.csv", f"what\n{fault}\n")
    write("b.csv", "item,price\nkettle,30 pounds\n")
    write("c.md", "A note.")
    report = brain.add(notes)
    assert report.notes == 2
    (skipped,) = report.skipped
    assert skipped.path.endswith("a.csv")
    assert reason in skipped.reason
    (tmp_path / "release").touch()
    report = brain.sync()
    assert (report.notes, report.skipped) == (3, [])


def test_a_reader_that_keeps_failing_is_tried_again_only_after_a_pause(brain, notes, write, tmp_path, monkeypatch):
    write("a.csv", "what\ncrash\n")
    brain.add(notes)
    brain.sync()
    (tmp_path / "release").touch()
    assert brain.sync().notes == 0
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3600)
    assert brain.sync().notes == 1


def test_a_question_leaves_the_next_try_to_the_background(brain, notes, write, tmp_path):
    write("a.csv", "what\ncrash\n")
    brain.add(notes)
    (tmp_path / "release").touch()
    assert brain.chat("crash", mode="fast").sources == []
    brain.watch()
    eventually(lambda: brain.status().notes == 1)


def test_a_failure_that_was_stored_as_final_is_tried_again(brain, home, notes, write, tmp_path):
    file = write("a.csv", "what\ncrash\n")
    brain.add(notes)
    with closing(sqlite3.connect(max((home / "index").glob("*.db")))) as db, db:
        db.execute("UPDATE skipped SET signature = ?", (signature_of(file.stat()),))
    (tmp_path / "release").touch()
    assert brain.sync().notes == 1


def test_a_question_does_not_wait_for_a_slow_document_and_never_quotes_its_old_text(brain, notes, write, tmp_path):
    write("prices.csv", "item,price\nkettle,30 pounds\n")
    write("note.md", "The kettle is in the kitchen.")
    brain.add(notes)
    write("prices.csv", "item,price\nkettle,45 pounds\nhanger,1 pound\n")
    reply = brain.chat("kettle")
    assert [source.title for source in reply.sources] == ["note"]
    assert "1 of your documents is not read yet" in reply.response_text
    assert brain.query("SELECT count(*) FROM notes").notices == ["1 of your documents is not read yet."]
    with pytest.raises(InvalidInputError, match=r"no table rents.*not read yet"):
        brain.query("SELECT * FROM rents")
    assert "not read yet" in brain.status().skipped[0].reason
    (tmp_path / "release").touch()
    assert brain.sync().skipped == []
    assert "45 pounds" in brain.chat("kettle price").sources[0].text


def test_a_question_does_read_a_quick_document(brain, notes, write, monkeypatch):
    monkeypatch.setattr(sync, "_PATIENCE_SECONDS", 60)
    brain.add(notes)
    write("prices.csv", "item,price\nkettle,30 pounds\n")
    assert "30 pounds" in brain.chat("kettle price").sources[0].text
