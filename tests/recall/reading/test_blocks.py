import json
from datetime import date
from pathlib import PurePath

import pytest

from second_brain.notes.reading import read_note
from second_brain.providers.protocol import Hit
from second_brain.recall.reading.blocks import Section
from second_brain.recall.reading.layout import lay_out
from second_brain.recall.reading.units import units_of

PARTY = "- Priya\n  - no nuts\n- Tom\n  - vegan\n  - nuts are fine\n"
CHAT = "Ana: Hello there.\n\nBen: Hi! Where did you go?\n\nAna: To Porto. We swam. The food was dear.\n\nBen: Nice.\n"


def shown_for(words, text, name):
    """The block of the unit that has the words."""
    note = read_note(PurePath(name), text.encode(), date.today())
    [passage] = note.passages
    hit = Hit("id", "local", passage.text, speakers=note.speakers, layout=json.dumps(passage.layout))
    section = Section(units_of(hit))
    at = next(at for at, unit in enumerate(section.units) if words in unit.text)
    return lay_out(section.units, section.block(at))[0]


@pytest.mark.parametrize(
    ("name", "text", "words", "shown"),
    [
        ("a.md", "Rent is £900. The gate code is 4417.", "code", "The gate code is 4417."),
        ("a.md", "We saw the piano. It cost £300. Then we left.", "£300", "We saw the piano. It cost £300."),
        ("a.md", PARTY, "fine", "Tom › nuts are fine"),
        ("a.txt", PARTY, "fine", "Tom › nuts are fine"),
        ("a.org", PARTY, "fine", "Tom › nuts are fine"),
        ("a.html", "<ul><li>Priya</li><li>Tom<ul><li>nuts are fine</li></ul></li></ul>", "fine", "Tom › nuts are fine"),
        ("a.md", PARTY, "Tom", "- Tom\n  - vegan\n  - nuts are fine"),
        ("a.md", "Cold. Pack:\n\n- tent\n- torch\n\nThen go.", "Pack", "Pack:\n- tent\n- torch"),
        ("a.md", "- [ ] Book the ferry\n- [x] Pay\n", "ferry", "[ ] Book the ferry"),
        ("a.md", "Old. Run:\n\n```py\nif a:\n    b = *c*\n```\n\nDone.", "if a", "Run:\n```\nif a:\n    b = *c*\n```"),
        ("a.md", "| Month | Food |\n|---|---|\n| May | £2 |\n| June | £3 |\n", "June", "Month: June, Food: £3"),
        ("a.csv", "Month,Food\nMay,£2\nJune,£3\n", "June", "Month: June, Food: £3"),
        ("a.md", CHAT, "Porto", "Ben: Where did you go?\nAna: To Porto."),
        ("a.md", CHAT, "dear", "Ana: The food was dear."),
        ("a.md", "---\nborn: 1993\ncity: Ghent\n---\n", "Ghent", "city: Ghent"),
    ],
)
def test_a_unit_is_shown_with_what_it_needs_and_no_more(name, text, words, shown):
    assert shown_for(words, text, name) == shown


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_long_list_is_whole_across_passages_and_more_gives_the_rest(store, keywords_only, request, notes, write):
    if store == "postgres":
        request.getfixturevalue("postgres")
    steps = [f"{number}. Turn valve number {number} a quarter of the way round." for number in range(1, 61)]
    write("Radiators.md", "# Bleed the radiators\n\nTo bleed the radiators:\n\n" + "\n".join(steps))
    brain = request.getfixturevalue("brain")
    brain.add(notes)
    reply, lines = None, []
    for question in ("How do I bleed the radiators?", "more", "Go on."):
        reply = brain.chat(question, reply and reply.session_id, threshold=0)
        lines += reply.excerpts[0].text.splitlines()
        left = len(steps) + 1 - len(lines)
        assert (f'… and {left} more lines. Say "more" for the rest.' in reply.response_text) is (left > 0)
    assert lines == ["To bleed the radiators:", *steps]


def test_code_is_whole_across_passages_and_keeps_its_indentation(keywords_only, brain, notes, write):
    code = "def tidy():\n" + "\n".join(f"\tshelf_{number} = sort(shelf_{number}, by=colour)" for number in range(50))
    write("Tidy.md", f"Tidy the shelves with this script:\n\n```python\n{code}\n```\n")
    assert brain.add(notes).passages > 1
    reply = brain.chat("tidy the shelves script", threshold=0)
    assert reply.excerpts[0].text == f"Tidy the shelves with this script:\n```\n{code}\n```"
    assert len(reply.answer.split()) < 60


def test_a_one_line_fact_gets_one_line_and_the_key_sentence_is_named(examples):
    reply = examples.chat("Who is our landlord?")
    assert reply.answer == reply.excerpts[0].key == "Our landlord is Gillian Thorne."
    assert reply.response_text.splitlines()[1:] == ["", "[1] home/Flat.md:25  Lease › Landlord"]


@pytest.mark.parametrize(
    ("note", "question", "told"),
    [
        (
            "# Rename a tmux session\n\nPress `$` to rename it.",
            "How do I rename a tmux window?",
            '"tmux window". The nearest is about "tmux session"',
        ),
        ("# Sam\n\nSam's shoe size is 13.", "What is my shoe size?", '"my shoe". The nearest is about "Sam\'s shoe"'),
        (
            "The code for locker 147 is 9021.",
            "What is the code for locker 47?",
            '"locker 47". The nearest is about "locker 147"',
        ),
    ],
)
def test_a_swapped_thing_is_named(brain, notes, write, note, question, told):
    write("note.md", note)
    brain.add(notes)
    assert f"I can't find {told}" in brain.chat(question, threshold=1).response_text


@pytest.mark.parametrize(
    "question",
    ["Is the zeppelin perhaps hovering nearby?", "Is our zeppelin still airworthy?", "Who inflates the zeppelin?"],
)
def test_only_a_thing_is_said_to_be_unmentioned(examples, question):
    assert 'Nothing mentions "zeppelin". ' in examples.chat(question, threshold=1).response_text
