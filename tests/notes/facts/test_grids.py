import json

import pytest
from docx import Document
from openpyxl import Workbook
from pptx import Presentation

CELLS = [["Item", "Cost"], ["Tea", "£2"], ["Jam", "£3"]]
PIPES = "| Item | Cost |\n|---|--:|\n| Tea | £2 |\n| Jam | £3 |\n"
HTML = "<table><tr><th>Item<th>Cost\n<tr><td>Tea<td>£2\n<tr><td>Jam<td>£3</table>"
RULE = "+------+------+\n"


def tables(note):
    return [[list(grid.header), *(list(row.cells) for row in grid.rows)] for grid in note.facts.grids]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.md", PIPES + "Prices are from May.", [3, 4]),
        ("a.md", "Item | Cost\n-|-\n**Tea** | £2\n| | |\n[[Pots/J|Jam]] | £3", [3, 5]),
        ("a.md", "- " + PIPES.replace("\n", "\n  "), [3, 4]),
        ("a.md", "- Shop\n\t- " + PIPES.replace("\n", "\n\t  "), [4, 5]),
        ("a.md", "> [!note] Shop\n> " + PIPES.replace("\n", "\n> "), [4, 5]),
        ("a.md", "| Shop | |\n|-|-|\n" + PIPES.replace("|---|--:|\n", ""), [4, 5]),
        ("a.md", "| | |\n|-|-|\n" + PIPES.replace("|---|--:|\n", ""), [4, 5]),
        ("a.org", "|--+--|\n| Item | Cost |\n|--+--|\n| <9> | <r> |\n| Tea | £2 |\n| Jam | £3 |\n#+TBLFM: x", [5, 6]),
        ("a.txt", PIPES, [3, 4]),
        ("a.rst", f"{RULE}| Item | Cost |\n+======+======+\n| Tea  | £2   |\n{RULE}| Jam  | £3   |\n{RULE}", [4, 6]),
        ("a.rst", "Hi\n\n==== ====\nItem Cost\n==== ====\nTea  £2\nJam  £3\n==== ====\n", [6, 7]),
        ("a.rst", ".. list-table::\n\n" + "".join(f"   * - {a}\n     - {b}\n" for a, b in CELLS), [5, 7]),
        ("a.csv", "Shop\n\nItem,Cost\nTea,£2\n,\nITEM,COST\nJam,£3\nTotal,£5", [4, 7]),
        ("a.csv", "Name,Bo\nAccount,1234\n\nItem,Cost\nTea,£2\nJam,£3", [5, 6]),
        ("a.tsv", "Item\tCost\nTea\t£2\nJam\t£3", [2, 3]),
        ("a.html", HTML.replace("<table>", "<table><tr><th colspan=2>Shop"), [2, 3]),
        ("a.eml", f"Subject: Shop\nContent-Type: text/plain; charset=utf-8\n\n{PIPES}", [6, 7]),
        (
            "a.eml",
            "Subject: Shop\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nTea 2\n"
            f"--b\nContent-Type: text/html; charset=utf-8\n\n{HTML}\n--b--\n",
            [11, 12],
        ),
        (
            "a.ipynb",
            json.dumps({"cells": [{"cell_type": "markdown", "source": PIPES.splitlines(True)}]}, indent=1),
            [8, 9],
        ),
    ],
)
def test_a_table_is_read_however_it_is_written(read, name, text, lines):
    note = read(name, text)
    assert tables(note) == [CELLS]
    assert [row.place.number for row in note.facts.grids[0].rows] == lines


def test_tables_are_read_from_office_files_and_books(read, zipped):
    book, letter, talk = Workbook(), Document(), Presentation()
    slide = talk.slides.add_slide(talk.slide_layouts[6])
    drawn = [letter.add_table(3, 2), slide.shapes.add_table(3, 2, 0, 0, 900, 900).table]
    for down, row in enumerate(CELLS):
        book.active.append(row)
        for table in drawn:
            table.cell(down, 0).text, table.cell(down, 1).text = row
    package = '<package><manifest><item id="a" href="a.html"/></manifest><spine><itemref idref="a"/></spine></package>'
    epub = zipped({"META-INF/container.xml": '<c><rootfile full-path="p"/></c>', "p": package, "a.html": HTML})
    for name, content in {"a.xlsx": book, "a.docx": letter, "a.pptx": talk, "a.epub": epub}.items():
        assert tables(read(name, content)) == [CELLS], name


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "| A | B |\n|-|-|\n| x \\| y | \\$5 |", [[["A", "B"], ["x | y", "$5"]]]),
        ("a.md", f"{PIPES}\n{PIPES}\n```\n{PIPES}```", [CELLS, CELLS]),
        ("a.html", "<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2", [[["A", "B"], ["x", "1"], ["x", "2"]]]),
        ("a.csv", "Item,Cost\nTea,£2\nJam,£3\n\nIncome\nFrom,Pay\nBo,£9", [CELLS, [["From", "Pay"], ["Bo", "£9"]]]),
        ("a.csv", "Item,Cost\nTea,£2\nJam,£3\n\nEgg,tbc\nHam,£9", [[*CELLS, ["Egg", "tbc"], ["Ham", "£9"]]]),
        ("a.csv", "a,b,c,1.50\nd,e,f,2.50", [[[], ["a", "b", "c", "1.50"], ["d", "e", "f", "2.50"]]]),
        ("a.csv", "Bank,Ours\nOwner,Bo\nA,B,C\nx,y,1\n\nExported in May", [[["A", "B", "C"], ["x", "y", "1"]]]),
    ],
)
def test_cells_stay_in_their_columns_and_tables(read, name, text, expected):
    assert tables(read(name, text)) == expected


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("May;Tea;2 May;Jam;3 ;Total;5", [2, 3]),
        ("May;Tea;2 May;Jam;3 ;;5", [2, 3]),
        ("May;Tea;2,50 May;Jam;3 May;Summe;5,50 May;Egg;1", [2, 3, 4, 5]),
        ("May;Tea;2 May;Jam;3 Subtotal;;5 June;Egg;4 Subtotal;;4 Total;;9 Average;;3", [2, 3, 5]),
        ("May;Tea;2 May;Jam;3 Total;Total;5", [2, 3]),
        ("Total;;5 May;Tea;2 May;Jam;3", [3, 4]),
        ("May;Tea;2 May;Jam;3 May;Total;40 June;Total;45", [2, 3, 4, 5]),
    ],
)
def test_rows_that_add_up_the_others_are_not_data(read, rows, kept):
    [grid] = read("a.csv", "Month;Payee;Cost\n" + rows.replace(" ", "\n")).facts.grids
    assert [row.place.number for row in grid.rows] == kept


@pytest.mark.parametrize(("figure", "size", "warned"), [(50, 2, False), (55, 2, True), (25, 3, False)])
def test_a_last_row_called_total_is_judged_by_its_figure(read, figure, size, warned):
    note = read("a.csv", f"Payee,Cost\nShell,20\nEsso,30\nTotal,{figure}")
    assert (len(note.facts.grids[0].rows), bool(note.warnings)) == (size, warned)
