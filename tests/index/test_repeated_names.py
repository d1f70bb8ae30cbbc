"""What belongs to a whole note is not stored or loaded once for each of its passages."""

import json
from datetime import date
from itertools import islice, product
from pathlib import Path

import pytest

from second_brain.index.prepared import PreparedNote
from second_brain.notes.reading import read_note
from second_brain.providers import gathering

WORDS = ["".join(letters) for letters in islice(product("bdfgk", "aou", "lmnprtvz", "aou", "bdk"), 1000)]


def sections(count):
    return "".join(f"## Day {number}\n\nWe walked to the lake.\n\n" for number in range(count))


def tagged(count):
    return "".join(
        f"## Day {number}\n\nWe walked to the lake. #{word}\n\n" for number, word in enumerate(WORDS[:count])
    )


def aliased(count):
    aliases = [" ".join(WORDS[at : at + 5]) for at in range(0, count, 5)]
    return f"---\naliases: {json.dumps(aliases)}\n---\n{sections(count)}"


def nested(count):
    return "".join(f"{'*' * level} {word}\nWe walked to the lake.\n" for level, word in enumerate(WORDS[:count], 1))


def grouped(count):
    box = {"x": 0, "y": 0, "width": 9, "height": 9}
    groups = [{"type": "group", "label": word, **box} for word in WORDS[: count // 3]]
    return json.dumps({"nodes": [*groups, {"type": "text", "text": sections(count), **box}]})


def prepared(name, text):
    path = Path("diary", name)
    return PreparedNote.of(path, "", b"", read_note(path, text.encode(), date(2026, 1, 1)))


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", tagged), ("a.md", aliased), ("a.org", nested), ("a.canvas", grouped)]
)
def test_ten_times_the_names_and_passages_are_about_ten_times_the_terms(name, text):
    usual, large = (sum(len(row[0]) for row in prepared(name, text(count)).rows) for count in (50, 500))
    assert large < 20 * usual


def test_an_ordinary_note_has_its_names_in_every_passage():
    rows = prepared("Trips.md", f"---\ntitle: Lakes\naliases: [Lake days]\ntags: [outdoors]\n---\n{sections(2)}").rows
    assert [row[0] for row in rows] == [f"lake lake day outdoor diari trip day {n} we walk to the lake" for n in "01"]


@pytest.fixture(params=["sqlite", "postgres"])
def searcher(request, keywords_only):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    return request.getfixturevalue("brain")


def test_a_note_with_hundreds_of_names_is_found_by_each_kind(searcher, notes, write):
    front = f"---\naliases: {json.dumps([f'{word} x{word}' for word in WORDS[300:400]])}\ntags: [zanzibar]\n---\n"
    write("Journal.md", front + tagged(300))
    write("Other.md", sections(3))
    searcher.add(notes)

    def best(word):
        return searcher.chat(word, mode="fast").sources[0]

    assert {best(word).title for word in ("zanzibar", WORDS[300], f"x{WORDS[399]}", "journal")} == {"Journal"}
    assert best(WORDS[250]).heading == "Day 250"


def test_the_passages_of_a_transcript_share_one_list_of_its_speakers(searcher, notes, write, monkeypatch):
    write("Call.md", "".join(f"{word.title()}: We walked to the lake and back.\n" for word in WORDS[:50] * 2))
    searcher.add(notes)
    loads, load = [], gathering._load
    monkeypatch.setattr(gathering, "_load", lambda *given: loads.append(load(*given)) or loads[-1])
    searcher.search("lake", mode="fast")
    first, *others = (entry.hit.speakers for entry in loads[0].values())
    assert len(first) == 50
    assert others
    assert all(speakers is first for speakers in others)
