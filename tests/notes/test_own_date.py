import pytest

TEXT = "Fixed the gate.\n"


def covered(note):
    passage = note.passages[-1]
    return (str(passage.date), passage.days) if passage.dated else None


@pytest.mark.parametrize(
    ("name", "first", "days"),
    [
        ("2024-W10.md", "2024-03-04", 7),
        ("2025W01 review.txt", "2024-12-30", 7),
        ("Week 10, 2024.md", "2024-03-04", 7),
        ("2024/Week 10.md", "2024-03-04", 7),
        ("2024-02.md", "2024-02-01", 29),
        ("2024-09 Started pottery.md", "2024-09-01", 30),
        ("Review March 2024.org", "2024-03-01", 31),
        ("2024/March.md", "2024-03-01", 31),
        ("2024/03/Lunch.md", "2024-03-01", 31),
        ("journal/2024/03/05.md", "2024-03-05", 1),
        ("journal/2024/03-March/05.md", "2024-03-05", 1),
        ("2024/March/5 Tuesday.md", "2024-03-05", 1),
        ("2024-03/05.md", "2024-03-05", 1),
        ("2024/03/05/Lunch.md", "2024-03-05", 1),
        ("2024/March 5th.md", "2024-03-05", 1),
        ("202403050930 Gate.md", "2024-03-05", 1),
        ("1709640000-gate.md", "2024-03-05", 1),
    ],
)
def test_a_name_or_its_folders_give_a_day_a_week_or_a_month(read, name, first, days):
    assert covered(read(name, TEXT)) == (first, days)


@pytest.mark.parametrize(
    "name", ["Marco 2024.md", "2011-12 season.md", "2024-W60.md", "2024/Gate.md", "Invoice 2024-117.md", "2023-2024.md"]
)
def test_other_numbers_in_a_name_are_no_date(read, name):
    assert covered(read(name, TEXT)) is None


@pytest.mark.parametrize(
    "top",
    [
        "---\ncreatedAt: 2024-03-05T12:00:00.000Z\n---",
        "---\ncreation-date: 5 March 2024\n---",
        "---\ncreated: 1709640000000\n---",
        "created-at:: 1709640000000",
        "# Gate\n\nDate: 5 March 2024",
        "# Gate\n\n- **Date:** 2024-03-05\n- **Present:** Ana",
        "# Gate\n\n*Tuesday, March 5, 2024 at 9:30 am*",
    ],
)
def test_a_property_or_a_line_at_the_top_gives_the_day(read, top):
    assert covered(read("Gate.md", f"{top}\n\n{TEXT}")) == ("2024-03-05", 1)


@pytest.mark.parametrize(
    "top", ["Due: 5 March 2024", "It broke on 5 March 2024.", "Date: 5 March 2024\n\nOiled it.\n\nDate: 9 May 2024"]
)
def test_a_date_that_is_only_mentioned_or_is_one_of_several_is_not_the_notes(read, top):
    assert covered(read("Gate.md", f"{top}\n\n{TEXT}")) is None


def test_a_weekly_note_covers_its_week_whenever_it_was_begun_but_a_dated_heading_is_one_day(read):
    assert covered(read("2024-W10.md", f"---\ncreated: 2024-03-05\n---\n{TEXT}")) == ("2024-03-04", 7)
    assert covered(read("2024-W10.md", f"## March 6\n\n{TEXT}")) == ("2024-03-06", 1)
