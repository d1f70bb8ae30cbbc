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
        ("in March", "2025-03-01", "2025-03-31"),
        ("on 20 January", "2025-01-20", "2025-01-20"),
        ("since 2025", "2025-01-01", "2026-01-14"),
    ],
)
def test_a_question_names_a_stretch_of_days(phrase, start, end):
    period = find_period(f"What did I buy {phrase}?", WEDNESDAY)
    assert (str(period.start), str(period.end)) == (start, end)


@pytest.mark.parametrize("phrase", ["before March 2024", "in the last week of term", "that may help", "on 01/02/2024"])
def test_a_limit_a_look_alike_or_an_unclear_date_is_no_period(phrase):
    assert find_period(f"What did I buy {phrase}?", WEDNESDAY) is None


@pytest.mark.parametrize(("phrase", "days"), [("in March", [-1, 0, 2]), ("in March 2022", [-366, -356, -333])])
def test_a_month_without_a_year_fits_any_year(phrase, days):
    period = find_period(phrase, WEDNESDAY)
    assert [period.days_after(date(2021, *day)) for day in [(2, 28), (3, 10), (4, 2)]] == days


def test_a_period_given_by_itself_has_to_be_understood_whole():
    assert read_period("2026-03", WEDNESDAY).end == date(2026, 3, 31)
    assert read_period("2026-13-45", WEDNESDAY) is None
