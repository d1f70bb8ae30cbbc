import pytest

from second_brain.querying.columns import type_columns, type_property


def typed(cells, name="A", order=None):
    [typing] = type_columns([name], [cells.split("|")], order)
    return typing, [typing.value(cell) for cell in cells.split("|")]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("£1,250|£3|(£2.50)|n/a|", [1250, 3, -2.5, None, None]),
        ("1.250|3,50 €|4 EUR", [1250, 3.5, 4]),
        ("1.250|0.5", [1.25, 0.5]),
        ("€1,250|€3", [1250, 3]),
        ("2 kg|500 g|1kg", [2, 0.5, 1]),
        ("1h 30m|45m|20 min", [90, 45, 20]),
        ("12%|7.5%", [12, 7.5]),
        ("01/02/2024|13/02/2024", ["2024-02-01", "2024-02-13"]),
        ("01/02/2024|02/13/24 9:30 PM", ["2024-01-02", "2024-02-13"]),
        ("05 Jan 24|Sat, 6 January 2024|2024-01-07T10:00Z", ["2024-01-05", "2024-01-06", "2024-01-07"]),
        ("01234|20095|80331|10115", ["01234", "20095", "80331", "10115"]),
        ("7 Dec|14 Dec|21 Dec", ["7 Dec", "14 Dec", "21 Dec"]),
    ],
)
def test_a_column_is_typed_by_all_of_its_cells(cells, values):
    typing, found = typed(cells)
    assert (found, typing.remark) == (values, "")


@pytest.mark.parametrize(
    ("cells", "kind", "named"),
    [
        ("01/02/2024|03/04/2024", "text", "01/02/2024 could be day first or month first; set date_order"),
        ("01/02/2024|13/02/2024|02/13/2024", "text", "both orders"),
        ("1.250|3", "text", "1.250 could have thousands or decimals"),
        ("1,250|3,5|4.5", "text", "1,250 could have"),
        ("1,250|3", "number", "1,250 is read as thousands"),
        ("£3|€4", "text", "mixes £ and €"),
        ("£3/month|£40/year", "text", "mixes"),
        ("5k|500", "text", "mixes"),
        ("1|2|3|lots", "number", '1 left out for not being a number, such as "lots"'),
    ],
)
def test_what_is_ambiguous_is_named(cells, kind, named):
    typing, _ = typed(cells)
    assert typing.type == kind
    assert named in typing.remark


def test_the_setting_settles_only_what_the_table_leaves_open():
    assert typed("01/02/2024", order="mdy")[1] == ["2024-01-02"]
    first, _ = type_columns(["From", "To"], [["01/02/2024"], ["13/02/2024"]], "mdy")
    assert first.value("01/02/2024") == "2024-02-01"


@pytest.mark.parametrize(
    ("name", "cells", "written"),
    [("A", "£1.50", "£1,234.50"), ("Cost (EUR)", "2", "€1,234.50"), ("A", "2 km", "1,234.5 km"), ("A", "2", "1,234.5")],
)
def test_a_result_is_written_with_the_unit_of_its_column(name, cells, written):
    assert typed(cells, name)[0].written(1234.5) == written


def test_each_value_of_a_mixed_property_keeps_its_number_or_date():
    typing, numbers, dates = type_property("a", ["5", "soon", "later", "13/02/2024", "01/02/2024"], None)
    assert (typing.type, numbers) == ("text", {"5": 5})
    assert dates == {"13/02/2024": "2024-02-13", "01/02/2024": "2024-02-01"}
