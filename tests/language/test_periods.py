from datetime import date

import pytest

from second_brain.language.periods import find_period, read_period

WEDNESDAY = date(2026, 1, 14)


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("yesterday", "2026-01-13", "2026-01-13"),
        ("last Wednesday", "2026-01-07", "2026-01-07"),
        ("last week", "2026-01-05", "2026-01-11"),
        ("last weekend", "2026-01-10", "2026-01-11"),
        ("last month", "2025-12-01", "2025-12-31"),
        ("last quarter", "2025-10-01", "2025-12-31"),
        ("in the past three days", "2026-01-11", "2026-01-14"),
        ("two weeks ago", "2025-12-28", "2026-01-03"),
        ("in February 2024", "2024-02-01", "2024-02-29"),
        ("from June", "2025-06-01", "2025-06-30"),
        ("in March", "2025-03-01", "2025-03-31"),
        ("on 20 January", "2025-01-20", "2025-01-20"),
    ],
)
def test_a_question_names_a_stretch_of_days(phrase, start, end):
    period = find_period(f"What did I buy {phrase}?", WEDNESDAY)
    assert (str(period.start), str(period.end)) == (start, end)


@pytest.mark.parametrize(
    "phrase",
    [
        "as of March 2024",
        "from Marco",
        "after the fall of Rome",
        "for Jan",
        "with April",
        "for the march",
        "for summer camp",
        "in the last week of term",
        "that may help",
        "on 01/02/2024",
    ],
)
def test_a_look_alike_or_an_unclear_date_is_no_period(phrase):
    assert find_period(f"What did I buy {phrase}?", WEDNESDAY) is None


@pytest.mark.parametrize(("phrase", "days"), [("in March", [-1, 0, 2]), ("in March 2022", [-366, -356, -333])])
def test_a_month_without_a_year_fits_any_year(phrase, days):
    period = find_period(phrase, WEDNESDAY)
    assert [period.days_after(date(2021, *day)) for day in [(2, 28), (3, 10), (4, 2)]] == days


def test_a_period_given_by_itself_has_to_be_understood_whole():
    assert read_period("2026-03", WEDNESDAY).end == date(2026, 3, 31)
    assert read_period("2026-13-45", WEDNESDAY) is None


@pytest.mark.parametrize(
    ("phrase", "start", "end", "spoken"),
    [
        ("since 2025", "2025-01-01", "9999-12-31", "since 2025"),
        ("Q2", "2025-04-01", "2025-06-30", "in Q2"),
        ("Q2 2024", "2024-04-01", "2024-06-30", "in Q2 2024"),
        ("second quarter", "2025-04-01", "2025-06-30", "in the second quarter"),
        ("first half of the year", "2026-01-01", "2026-06-30", "in the first half of the year"),
        ("last summer", "2025-06-01", "2025-08-31", "last summer"),
        ("winter 2025", "2025-12-01", "2026-02-28", "in winter 2025"),
        ("between March and May", "2025-03-01", "2025-05-31", "between March and May"),
        ("from November to February 2024", "2023-11-01", "2024-02-29", "from November to February 2024"),
        ("2023-2024", "2023-01-01", "2024-12-31", "in 2023-2024"),
        ("between 3 and 9 March", "2025-03-03", "2025-03-09", "between 3 and 9 March"),
        ("March 3-9", "2025-03-03", "2025-03-09", "in March 3-9"),
        ("before March 2024", "0001-01-01", "2024-02-29", "before March 2024"),
        ("after 5 March 2024", "2024-03-06", "9999-12-31", "after 5 March 2024"),
        ("by Friday", "0001-01-01", "2026-01-16", "by Friday"),
        ("by the end of the month", "0001-01-01", "2026-01-31", "by the end of the month"),
        ("03/2026", "2026-03-01", "2026-03-31", "in 03/2026"),
        ("2026-03", "2026-03-01", "2026-03-31", "in 2026-03"),
        ("march", "2025-03-01", "2025-03-31", "in March"),
        ("Feb", "2025-02-01", "2025-02-28", "in Feb"),
        ("April", "2025-04-01", "2025-04-30", "in April"),
        ("March last year", "2025-03-01", "2025-03-31", "in March last year"),
        ("next week", "2026-01-19", "2026-01-25", "next week"),
        ("tomorrow", "2026-01-15", "2026-01-15", "tomorrow"),
        ("next 10 days", "2026-01-14", "2026-01-24", "in the next 10 days"),
        ("last twelve months", "2025-01-14", "2026-01-14", "in the last twelve months"),
        ("next Monday", "2026-01-19", "2026-01-19", "next Monday"),
        ("year to date", "2026-01-01", "2026-01-14", "in the year to date"),
    ],
)
def test_a_period_has_its_days_all_its_words_and_a_way_to_be_said(phrase, start, end, spoken):
    period = find_period(f"petrol total {phrase}", WEDNESDAY)
    assert (str(period.start), str(period.end), period.phrase, period.spoken()) == (start, end, phrase.lower(), spoken)


@pytest.mark.parametrize(
    ("phrase", "end"),
    [
        ("in March", "2026-03-31"),
        ("Q2", "2026-06-30"),
        ("on Monday", "2026-01-19"),
        ("by 3 January", "2027-01-03"),
        ("March to May", "2026-05-31"),
    ],
)
def test_looking_ahead_a_time_without_a_year_is_the_coming_one(phrase, end):
    assert str(find_period(f"What is due {phrase}?", WEDNESDAY, ahead=True).end) == end
