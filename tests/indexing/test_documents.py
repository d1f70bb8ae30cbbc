"""Parsers that misbehave. A real one is made to, inside the real reading process."""

import textwrap

import pytest

from second_brain.indexing import isolation, sync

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
            if b"crash" in data:
                os.abort()
            if b"hungry" in data:
                bytearray(10**10)
            return honest(data)

        delimited.read_delimited = read
    """
    (hooks / "sitecustomize.py").write_text(textwrap.dedent(code), encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(hooks))
    monkeypatch.setenv("RELEASE", str(tmp_path / "release"))


@pytest.mark.parametrize(
    ("fault", "reason"), [("hang", "limit of 5 seconds"), ("crash", "crashed"), ("hungry", "memory")]
)
def test_a_parser_that_fails_stops_nothing_else_and_is_not_tried_again(brain, notes, write, monkeypatch, fault, reason):
    monkeypatch.setattr(isolation, "LONGEST_READ_SECONDS", 5)
    write("a.csv", f"what\n{fault}\n")
    write("b.csv", "item,price\nkettle,30 pounds\n")
    write("c.md", "A note.")
    report = brain.add(notes)
    assert report.notes == 2
    (skipped,) = report.skipped
    assert skipped.path.endswith("a.csv")
    assert reason in skipped.reason
    monkeypatch.delattr(isolation.IsolatedReader, "read")
    assert brain.sync().skipped == [skipped]


def test_a_question_does_not_wait_for_a_slow_document_and_never_quotes_its_old_text(brain, notes, write, tmp_path):
    write("prices.csv", "item,price\nkettle,30 pounds\n")
    write("note.md", "The kettle is in the kitchen.")
    brain.add(notes)
    write("prices.csv", "item,price\nkettle,45 pounds\nhanger,1 pound\n")
    reply = brain.chat("kettle")
    assert [source.title for source in reply.sources] == ["note"]
    assert "1 of your documents is not read yet" in reply.response_text
    assert "not read yet" in brain.status().skipped[0].reason
    (tmp_path / "release").touch()
    assert brain.sync().skipped == []
    assert "45 pounds" in brain.chat("kettle price").sources[0].text


def test_a_question_does_read_a_quick_document(brain, notes, write, monkeypatch):
    monkeypatch.setattr(sync, "_PATIENCE_SECONDS", 60)
    brain.add(notes)
    write("prices.csv", "item,price\nkettle,30 pounds\n")
    assert "30 pounds" in brain.chat("kettle price").sources[0].text
