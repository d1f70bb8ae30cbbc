"""Phrases, properties and order, on SQLite and on Postgres."""

from pathlib import Path

import pytest

from second_brain import Brain, InvalidInputError

NOTES = {
    "Gym": "---\ndate: 2024-01-05\nRating: 5.0\nwith: [Zoë, Tom]\n---\nMy locker 47 is by the\nCAFÉ door.",
    "Pool": "---\ndate: 2026-03-01\nrating: 50\n---\nThe pool has locker 470, in the top category (100%).",
    "Work": "---\ndate: 2025-02-01\n---\nrating:: 5\n\nThe locker with the cat's sticker => ШКАФ.",
}


@pytest.fixture(params=["sqlite", "postgres"])
def lockers(request, keywords_only, write, notes):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    for name, text in NOTES.items():
        write(f"{name}.md", text)
    with Brain() as brain:
        brain.add(notes)
        yield brain


def found(brain, query="locker", **filters):
    candidates = brain.search(query, "fast", filters=filters).context_packet.candidates
    return list(dict.fromkeys(Path(candidate.origin.path).stem for candidate in candidates))


def test_a_phrase_is_whole_words_as_written_in_any_case_and_never_syntax(lockers):
    phrases = {"LOCKER 47": "Gym", "the café door": "Gym", "шкаф": "Work", "(100%)": "Pool", "cat's": "Work"}
    for phrase, note in phrases.items():
        assert found(lockers, exact=phrase) == [note]
        assert set(found(lockers, without=[phrase])) == NOTES.keys() - {note}
    for phrase in [
        "47 locker",
        "lockers",
        "ocker",
        "каф",
        "l.cker",
        "l_cker",
        "' OR 1=1 --",
        "[a-z]\\",
        "?",
        "\0",
        "é" * 500,
    ]:
        assert found(lockers, exact=phrase) == []
        assert len(found(lockers, without=[phrase])) == 3
    assert found(lockers, without=["cat", "gym"]) == ["Pool"]
    assert found(lockers, "=>", exact="=>") == ["Work"]


def test_a_note_needs_every_property_whatever_the_case_or_the_decimals(lockers):
    assert set(found(lockers, where=["rating=5"])) == set(found(lockers, where=["RATING = 5.00"])) == {"Gym", "Work"}
    assert found(lockers, where=["with=ZOE", "with=[[tom]]"]) == ["Gym"]
    assert found(lockers, where=["with=Tom", "rating=50"]) == found(lockers, where=["x' OR ''='=%"]) == []


def test_sorting_changes_the_order_alone_and_is_never_blamed_for_a_miss(lockers):
    assert found(lockers, "locker 47")[0] == "Gym"
    assert found(lockers, "locker 47", sort="date") == ["Pool", "Work", "Gym"]
    for question in ["Where is locker 47?", "What is my blood type?", "What did I write yesterday?"]:
        plain, by_date = (lockers.chat(question, mode="fast", filters=f) for f in (None, {"sort": "date"}))
        assert (by_date.response_text, by_date.confidence) == (plain.response_text, plain.confidence)
        assert by_date.sources == sorted(plain.sources, key=lambda source: source.date, reverse=True)
        assert not lockers.search(question, "fast", filters={"sort": "date"}).context_packet.findings.filtered


def test_an_answer_that_a_phrase_hid_is_not_blamed_on_the_folder(lockers, notes):
    filters = {"folder": str(notes), "without": ["door"]}
    assert lockers.chat("café door", mode="fast", threshold=0.1, filters=filters).reason_code == "outside_filters"


@pytest.mark.parametrize("filters", [{"exact": " "}, {"without": [""]}, {"where": ["rating"]}, {"sort": "size"}])
def test_a_filter_that_says_nothing_is_refused_by_name(keywords_only, brain, filters):
    with pytest.raises(InvalidInputError, match=next(iter(filters))):
        brain.search("locker", filters=filters)


def test_a_phrase_keeps_or_drops_all_the_tasks_of_a_note(lockers, write):
    write("Roof.md", "## Now\n\n- [ ] Call the roofer\n\n## Later\n\nThe gutter leaks.")
    write("Shed.md", "- [ ] Buy felt")
    lockers.sync()
    assert [row["text"] for row in lockers.tasks(filters={"exact": "gutter"}).rows] == ["Call the roofer"]
    assert [row["text"] for row in lockers.tasks(filters={"without": ["gutter"]}).rows] == ["Buy felt"]
