from datetime import date

import pytest

from second_brain.language.dates import find_date, stamped_day


@pytest.mark.parametrize("text", ["on 2024-03-04", "4.3.2024", "March 4th, 2024", "4. März 2024", "2024年3月4日"])
def test_a_day_is_found_however_it_is_spelled(text):
    assert find_date(text).exact() == date(2024, 3, 4)


@pytest.mark.parametrize("text", ["Python 3.11.12", "2023-02-29", "2024-13-01", "in March", "may 10:30"])
def test_what_is_no_day_is_not_found(text):
    assert find_date(text) is None


@pytest.mark.parametrize(("order", "day"), [(None, None), ("dmy", date(2024, 2, 1)), ("mdy", date(2024, 1, 2))])
def test_digits_that_read_two_ways_need_an_order(order, day):
    assert find_date("01/02/2024", order).exact() == day


def test_a_leap_day_without_a_year_fits_any_year():
    found = find_date("29 February")
    assert (found.exact(), found.in_year(2024), found.in_year(2025)) == (None, date(2024, 2, 29), date(2025, 2, 28))


@pytest.mark.parametrize("stamp", ["2024-03-04T23:30:00-08:00", "2024-03-04T00:30:00+13:00", "2024-03-04T00:00:00Z"])
def test_a_stamp_keeps_the_day_of_whoever_wrote_it(stamp):
    assert stamped_day(stamp) == date(2024, 3, 4)
