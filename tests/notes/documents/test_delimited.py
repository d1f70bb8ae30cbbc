import pytest

from second_brain.notes.model import UnreadableFileError


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [";", "\t", "|"])
def test_rows_below_a_title_are_cited_as_a_spreadsheet_numbers_them(read, delimiter, encoding):
    rows = ["Café costs, spring", "", "Item;Price", '"two\nlines";1,50', *(f"item{n};{n},50" for n in range(5, 200))]
    passages = read("a.csv", "\r\n".join(rows).replace(";", delimiter).encode(encoding)).passages
    assert "two lines | 1,50" in passages[0].text
    assert len(passages) > 2
    for passage in passages[1:]:
        assert passage.text.startswith(f"item{passage.place.number} | ")
        assert (passage.place.unit, passage.context, passage.heading) == ("row", "Item | Price", "Café costs, spring")


def test_a_first_row_of_data_is_not_taken_for_a_header(read):
    assert {p.context for p in read("a.csv", "tea,1.50\n" * 200).passages} == {""}


def test_a_quote_left_open_does_not_swallow_the_rows_after_it(read):
    note = read("a.csv", 'a,b\nc,"d\ne,f\n')
    assert note.passages[0].text == "a | b\nc | d\ne | f"
    assert "quotes" in note.warnings[0]


def test_a_table_beyond_the_limit_is_refused(read):
    with pytest.raises(UnreadableFileError, match="200,000 rows"):
        read("a.csv", "a,b\n" * 200_001)
