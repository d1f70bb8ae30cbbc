"""Finding what was cited in a note that may have changed."""

from datetime import date
from pathlib import PurePath

import pytest

from second_brain.notes.cited import Cited, mark_cited
from second_brain.notes.reading import read_note
from second_brain.notes.whole_blocks import whole_blocks

TABLE = "| Who | Tea | Milk |\n|---|---|---|\n"


def find(text, name="Note.md", **cited):
    blocks = whole_blocks(read_note(PurePath(name), text.encode(), date(2026, 1, 1)).passages)
    found = mark_cited(blocks, Cited(**cited))
    return found.state, found.block and found.block.place.number, [words for b in blocks for words in b.marked]


@pytest.mark.parametrize(
    ("key", "now"),
    [
        ("The code is 44", "- The code is 4417"),
        ("Rent is £1,450", "- Rent is £1,450.50"),
        ("Rent is £1,450.", "Rent is £14.50."),
        ("Who: Sam, Tea: yes, Milk: no", f"{TABLE}| Sam | no | yes |"),
    ],
)
def test_words_that_are_only_alike_are_not_marked(key, now):
    assert find(now, quotation=key, key=key) == ("gone", None, [])


def test_a_row_is_found_as_a_reply_words_it():
    key = "Who: Sam, Tea: yes, Milk: no"
    text = f"{TABLE}| Bo | yes | no |\n| **Sam** | yes | no |"
    assert find(text, quotation=key, key=key) == ("same", 4, ["| Sam | yes | no |"])


def test_the_same_words_under_another_heading_come_with_a_notice():
    cited = {"quotation": "Give 5 mg.", "key": "Give 5 mg.", "heading": "Rex", "number": 3}
    assert find("## Miso\n\nGive 5 mg.\n\n## Rex\n\nGive 5 mg.", **cited)[:2] == ("same", 7)
    assert find("## Miso\n\nGive 5 mg.\n\n## Rex\n\nGive 9 mg.", **cited)[:2] == ("changed", 3)


def test_a_change_beside_the_answering_words_comes_with_a_notice():
    cited = {"quotation": "Give 5 mg. Stop in May.", "key": "Give 5 mg."}
    assert find("Give 5 mg. Stop in June.", **cited) == ("changed", 1, ["Give 5 mg."])


def test_a_row_is_found_by_its_cells_when_its_line_has_moved():
    rows = "Date,Item,Amount\n6 Apr 2026,Tap,14\n\n\n7 Apr 2026,Shoes,115\n8 Apr 2026,Ferry,9\n"
    assert find(rows, "Spent.csv", cells=["2026-04-07", "Shoes"], number=5)[2] == ["7 Apr 2026 | Shoes | 115"]
    assert find(rows, "Spent.csv", cells=["2026-04-07", "Boots"], number=5) == ("gone", None, [])


def test_long_code_and_prose_are_whole_again():
    code = "```\n" + "\n\n".join(f"def f{n}():\n    return one + two + {n}" for n in range(60)) + "\n```"
    prose = " ".join(f"Sentence number {n} has a few more words." for n in range(60))
    passages = read_note(PurePath("Note.md"), f"{code}\n\n{prose}".encode(), date(2026, 1, 1)).passages
    assert len(passages) > 4
    assert [block.text for block in whole_blocks(passages)] == [code, prose]
