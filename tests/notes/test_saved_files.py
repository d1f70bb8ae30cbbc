import base64
import random
import unicodedata
from datetime import date
from pathlib import PurePath

import pytest

from second_brain.notes.model import UnreadableFileError
from second_brain.notes.reading import read_note

NOTE = "---\ntitle: Café\ntags: [été]\n---\n\n## Menu\n\nThe crème brûlée costs €7 – “cheap”.\n"


def read(content, name="note.md", order=None):
    data = content.encode() if isinstance(content, str) else content
    return read_note(PurePath(name), data, date(2026, 12, 1), order)


@pytest.mark.parametrize("name", ["a.md", "a.MD", "a.TXT", "a.org"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_line_ends_and_capitals_change_nothing(encoding, line_end, name):
    assert read(NOTE.replace("\n", line_end).encode(encoding), name) == read(NOTE, name.lower())


@pytest.mark.parametrize("text", ["会議は火曜日です。", "# 予定\n\n東京駅で待つ", "東京会議"])
def test_shift_jis_is_recognised_even_when_short(text):
    assert read(text.encode("shift_jis")) == read(text)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "# Zakupy\n\nKupić masło, chleb i żółty ser. Spotkanie w środę o piątej."),
        ("cp1250", "Schůzka s účetní je ve čtvrtek v devět."),
        ("cp1254", "Toplantı salı günü saat üçte başlıyor."),
        ("cp1251", "Встреча во вторник в три часа."),
        ("cp1252", "The rent is £950 a month."),
    ],
)
def test_a_short_note_in_a_windows_code_page_keeps_its_letters(encoding, text):
    assert read(text.encode(encoding)) == read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", ["BMW: die Prüfung ist im März fällig.", "ID3 tags", "It said \x1b[31mfailed\x1b[0m."])
def test_text_that_looks_a_little_like_a_binary_file_is_read(text, encoding):
    assert read(text.encode(encoding), "a.txt").passages[0].text == text


@pytest.mark.parametrize("padding", [b"\x1a", bytes(512)], ids=["end-of-file mark", "nulls"])
def test_padding_after_the_text_is_dropped(padding):
    assert read(b"The gate code is 12." + padding) == read("The gate code is 12.")


def test_an_accent_far_into_a_long_file_is_kept():
    assert read("plain words\n\n" * 20_000 + "The café.", "a.txt").passages[-1].text.endswith("The café.")


def test_a_stray_null_does_not_make_a_short_note_binary():
    assert read("The gate\0 code is 12, as it was last year.").passages[0].text.endswith("last year.")


def test_binary_data_is_refused():
    with pytest.raises(UnreadableFileError, match="binary"):
        read(b"\x89PNG\0\0\0\0\x01\x02" * 50)


@pytest.mark.parametrize("name", ["🎉 party", "100% done", "C# notes", "a%20b", "Zoë"])
def test_a_name_is_the_title_as_it_stands(name):
    assert read("words", unicodedata.normalize("NFD", f"{name}.md")).title == name


def test_front_matter_that_is_not_yaml_is_still_read():
    note = read("---\ntitle: Plan: the [first\nprivate: true\ntags:\n\t- a\n---\nwords\n")
    assert (note.title, note.private, note.tags) == ("Plan: the [first", True, ("a",))
    assert "not valid YAML" in note.warnings[0]


@pytest.mark.parametrize(
    ("value", "title"), [("2024-05-01", "2024-05-01"), ("null", "note"), ("", "note"), ("12", "12"), ("[a]", "note")]
)
def test_a_title_may_be_anything(value, title):
    assert read(f"---\ntitle: {value}\n---\nwords\n").title == title


def test_a_leading_rule_is_not_front_matter():
    assert "The gate code is 12." in read("---\nThe gate code is 12.\n\n---\nMore.\n").passages[0].text


@pytest.mark.parametrize(
    "spelling",
    "2024-03-14|2024_03_14|20240314|2024-03-14T09:30:00Z|14.03.2024|14.3.24|14-03-2024|03-14-2024|14 March 2024"
    "|Mar 14th, 2024|Thursday, March 14, 2024|14. März 2024|14 de marzo de 2024|2024年3月14日|2024 March 14"
    "|14-Mar-24".split("|"),
)
def test_a_date_is_read_from_front_matter_name_heading_or_diary_line(spelling):
    notes = [
        read(f"---\ndate: {spelling}\n---\nwords"),
        read("words", f"{spelling}.md"),
        read(f"intro\n\n## {spelling}\n\nwords"),
        read(f"{spelling}\nwords", "diary.txt"),
    ]
    assert [(n.passages[-1].date, n.passages[-1].dated) for n in notes] == [(date(2024, 3, 14), True)] * 4


def test_a_version_number_is_not_a_date():
    assert not read("intro\n\n## Python 3.11.12\n\nwords\n").passages[-1].dated


def test_a_date_that_reads_two_ways_is_not_guessed():
    text = "---\ndate: 01/02/2024\n---\nwords"
    assert not read(text).passages[0].dated
    assert "date_order" in read(text).warnings[0]
    assert read(text, order="mdy").passages[0].date == date(2024, 1, 2)


def test_an_inline_picture_is_left_out_and_the_words_around_it_stay():
    picture = base64.b64encode(random.Random(0).randbytes(30_000)).decode()
    found = " ".join(p.text for p in read(f"Before ![map](data:image/png;base64,{picture}) after.").passages)
    assert found == "Before ![map]( ) after."


PATHOLOGICAL = {
    "one line": "some words " * 20_000,
    "one word": "é" * 100_000,
    "brackets": "[" * 50_000 + "]" * 50_000,
    "open links": "[a](" * 10_000,
    "open wikilinks": "[[a#" * 20_000,
    "quotes": ">" * 100_000 + " deep",
    "lists": "- " * 50_000 + "deep",
    "stairs": "".join(f"{'  ' * depth}- step\n" for depth in range(300)),
    "stars": "*" * 100_000 + "a",
    "stars in a transcript": "Ann: hi\nBob: hi\n" * 3 + "*" * 100_000 + "a",
    "long heading": "# " + "-" * 100_000 + "a\n\n* a" + " " * 100_000 + "b",
    "ticks": "`= " * 30_000,
    "colons": "-----BEGIN " + "PRIVATE KEY-----\n" + "a: " * 30_000,
    "open drawers": ":PROPERTIES:\n#+begin_src\n" * 4000,
    "front matter": "---\ntags: " + "[" * 100_000 + "\n---",
    "privacy marks": "private" + " " * 50_000 + "\n" + "[(" * 20_000 + "\n" + "private: " * 5000,
    "fields": "[a:: " * 5000 + "\n\n- [ ] " + "(a:: [[" * 5000 + "DEADLINE: <2024-01-01 " * 2000,
    "totals": "| a | b |\n|-|-|\n" + "| Total | 7 |\n| x | 2 |\n" * 2000,
    "diary": "## 2024-01-01\nx\n## 2024-01-02\ny\n" * 2000,
}


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.org"])
@pytest.mark.parametrize("kind", PATHOLOGICAL)
def test_pathological_text_is_cut_small_and_hides_nothing_after_it(kind, name):
    passages = read(f"{PATHOLOGICAL[kind]}\n\nThe end.\n", name).passages
    assert passages[-1].text.endswith("The end.")
    assert max(len(passage.text.strip()) for passage in passages) < 5000


@pytest.mark.usefixtures("keywords_only")
def test_files_as_saved_are_found_and_queries_are_not(brain, write, notes):
    write("100% #1 🎉.MD", unicodedata.normalize("NFD", "The crème is cold.\r\n").encode("utf-16"))
    write("jobs.org", "* TODO Oil the hinge\n")
    write("plan.canvas", '{"nodes":[{"id":"a","text":"The ferry is late."}]}')
    write("books.md", "I have `$= dv.pages().length` books.\n")
    brain.add(notes)
    for word, title in [("crème", "100% #1 🎉"), ("hinge", "jobs"), ("ferry", "plan")]:
        assert brain.search(word).context_packet.candidates[0].origin.title == title
    assert not brain.search("length").context_packet.candidates
