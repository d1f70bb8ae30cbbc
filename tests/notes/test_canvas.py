from datetime import date
from pathlib import PurePath

import pytest

from second_brain.notes.model import UnreadableFileError
from second_brain.notes.reading import read_note

CANVAS = r"""{"nodes":[
{"id":"g","type":"group","label":"Trip","x":0,"y":0,"width":500,"height":500},
{"id":"a","type":"text","text":"# Ferry\nLeaves at nine. #travel","x":10,"y":10,"width":50,"height":50},
{"id":"b","type":"file","file":"places/Oban.md","x":900,"y":0,"width":50,"height":50}
],"edges":[
{"id":"e","fromNode":"a","toNode":"b","label":"sails from"}
]}"""


def read(text):
    return read_note(PurePath("plan.canvas"), text.encode(), date(2026, 1, 1))


def test_cards_stand_under_their_groups_and_arrows_name_their_ends():
    note = read(CANVAS)
    assert [(p.heading, p.place.number, p.text) for p in note.passages] == [
        ("Trip › Ferry", 3, "Leaves at nine. #travel"),
        ("", 4, "[[places/Oban.md]]"),
        ("Arrows", 6, "Ferry → sails from → Oban.md"),
    ]
    assert (note.tags, note.links[0].target) == (("travel",), "oban")


def test_a_private_card_makes_the_canvas_private():
    assert read(r'{"nodes":[{"text":"---\nprivate: true\n---\nwords"}]}').private


def test_odd_cards_are_passed_over_and_an_empty_canvas_is_fine():
    assert [p.text for p in read(r'{"nodes":[1,{"text":7},{"x":"?","text":"hi \ud83d"}]}').passages] == ["hi \ufffd"]
    assert read("").passages == read("{}").passages == []


@pytest.mark.parametrize("text", ['{"nodes":[', "[]", '{"nodes":3}', "[" * 100_000], ids=range(4))
def test_a_damaged_canvas_is_refused(text):
    with pytest.raises(UnreadableFileError, match="damaged canvas"):
        read(text)
