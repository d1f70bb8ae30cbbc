import pytest

from second_brain.language.amounts import read_amount


@pytest.mark.parametrize(
    ("cell", "mark", "value", "unit"),
    [
        ("£1,234.50", ".", 1234.5, "£"),
        ("1.234,50 €", ",", 1234.5, "€"),
        ("1\u202f234,50\xa0zł", ",", 1234.5, "zł"),
        ("CHF 1'234.50", ".", 1234.5, "CHF"),
        ("₹1,23,456", ".", 123456, "₹"),
        ("($45.00)", ".", -45, "$"),
        ("$(45.00)", ".", -45, "$"),
        ("-£3", ".", -3, "£"),
        ("45,00-", ",", -45, ""),
        ("£1.2k", ".", 1200, "£"),
        ("-4.510E+01", ".", -45.1, ""),
        ("￥１，２００", ".", 1200, "¥"),
        ("5k", ".", 5, "k"),
        ("12.5%", ".", 12.5, "%"),
        ("1h 30m", ".", 90, "min"),
        ("★★★★☆", ".", 4, ""),
        ("1,5", ".", None, ""),
    ],
)
def test_an_amount_is_read_as_people_write_it(cell, mark, value, unit):
    amount = read_amount(cell)
    assert (amount.value(mark), amount.unit) == (value, unit)


@pytest.mark.parametrize(
    "cell", ["", "007", "3rd", "5pm", "10-12", "(45", "+447700900123", "9" * 5000 + "h 1"], ids=len
)
def test_what_only_looks_like_an_amount_is_none(cell):
    assert read_amount(cell) is None
