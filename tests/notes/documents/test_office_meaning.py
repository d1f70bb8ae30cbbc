"""What Word, PowerPoint and Excel show only by looks or layout."""

from io import BytesIO

import pytest
import xlsxwriter
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl import Workbook
from pptx import Presentation


def lines(note):
    return [line for passage in note.passages for line in passage.text.split("\n") if line]


def word(*paragraphs):
    document = Document()
    for inside in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'w14', 'm')}>{inside}</w:p>"))
    return document


def run(text, looks=""):
    return f'<w:r><w:rPr>{looks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_word_keeps_struck_and_raised_text_and_joins_a_drop_cap(read):
    document = word(
        '<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>' + run("R"),
        run("ent ") + run("£9", "<w:strike/>") + run("00 ", "<w:strike/>") + run("£950", '<w:strike w:val="0"/>'),
        run("10") + run("2", '<w:vertAlign w:val="superscript"/>'),
    )
    assert lines(read("a.docx", document)) == ["Rent ~~£900~~ £950", "10²"]


def test_words_check_boxes_are_tasks(read):
    control = '<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr></w:sdt>'
    field = '<w:r><w:fldChar><w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData></w:fldChar></w:r>'
    note = read("a.docx", word(control + run(" Pack"), field + run("Book"), run("☒ Pay"), run("☐ Yes ☒ No")))
    assert [(task.text, task.state) for task in note.facts.tasks] == [
        ("Pack", "done"),
        ("Book", "open"),
        ("Pay", "done"),
    ]


def test_word_counts_its_lists_and_says_headers_and_footers_once(read):
    document = Document()
    for text, style in [("Mix", "List Number"), ("Gently", "List Bullet"), ("Bake", "List Number")]:
        document.add_paragraph(text, style)
    section = document.sections[0]
    section.header.add_paragraph("Page 1 of 2")
    for footer in (section.footer, section.first_page_footer):
        footer.add_paragraph("Ref MJ-2")
    assert lines(read("a.docx", document)) == ["1. Mix", "- Gently", "2. Bake", "[Footer] Ref MJ-2"]


def test_slides_keep_numbers_and_looks(read):
    deck = Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    for looks in ({"strike": "sngStrike"}, {"baseline": "30000"}):
        paragraph = frame.add_paragraph()
        paragraph.text = "Area 10"
        (last := paragraph.add_run()).text = "2"
        last.font._element.attrib.update(looks)
        settings = paragraph._p.get_or_add_pPr()
        settings.append(settings.makeelement(settings.tag.replace("pPr", "buAutoNum"), startAt="4"))
    assert lines(read("a.pptx", deck)) == ["4. Area 10~~2~~", "5. Area 10²"]


def test_a_sheet_keeps_looks_and_drops_escapes(read):
    with xlsxwriter.Workbook(saved := BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Shop", "Price", "Size"])
        sheet.write(1, 0, "Mill\r\nLane")
        sheet.write(1, 1, 40, book.add_format({"font_strikeout": True}))
        sheet.write_rich_string(1, 2, "10", book.add_format({"font_script": 1}), "2")
    assert lines(read("a.xlsx", saved.getvalue()))[1] == "Mill Lane | ~~40~~ | 10²"


ROWS = [["Branch", "Sales", "", "Rent"], ["", "May", "June", ""], ["York", "1", "2", "90"], ["", "3", "4", ""]]
MERGES = [(0, 0, 1, 0), (0, 1, 0, 2), (0, 3, 1, 3), (2, 0, 3, 0), (2, 3, 3, 3)]


def merged(extension):
    if extension == "html":
        return (
            "<table><tr><th rowspan=2>Branch<th colspan=2>Sales<th rowspan=2>Rent<tr><th>May<th>June"
            "<tr><td rowspan=2>York<td>1<td>2<td rowspan=2>90<tr><td>3<td>4</table>"
        )
    if extension == "xlsx":
        book = Workbook()
        for row in ROWS:
            book.active.append(row)
        for span in MERGES:
            book.active.merge_cells(None, *(edge + 1 for edge in span))
        return book
    if extension == "docx":
        table = (file := Document()).add_table(4, 4)
    else:
        slide = (file := Presentation()).slides.add_slide(file.slide_layouts[6])
        table = slide.shapes.add_table(4, 4, 0, 0, 900, 900).table
    for at, row in enumerate(ROWS):
        for column, text in enumerate(row):
            table.cell(at, column).text = text
    for span in MERGES:
        table.cell(*span[:2]).merge(table.cell(*span[2:]))
    return file


@pytest.mark.parametrize("extension", ["xlsx", "docx", "pptx", "html"])
def test_merged_cells_name_and_label_all_that_they_span_but_add_up_once(read, extension):
    note = read(f"a.{extension}", merged(extension))
    assert lines(note) == ["Branch | Sales May | Sales June | Rent", "York | 1 | 2 | 90", "York | 3 | 4 | 90"]
    assert [row.cells for row in note.facts.grids[0].rows] == [["York", "1", "2", "90"], ["York", "3", "4", ""]]


PAYMENTS = "Date,Payee,Out\n" + "".join(f"2026-11-0{day},Shop,{day}.50\n" for day in range(1, 5))


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("Town,2023,,2024,\n,In,Out,In,Out\nYork,1,2,3,4\nHull,5,6,7,8", "Town|2023 In|2023 Out|2024 In|2024 Out"),
        (
            "Report\n,Spring,,Autumn,\nTown,In,Out,In,Out\nYork,1,2,3,4",
            "Town|Spring In|Spring Out|Autumn In|Autumn Out",
        ),
        ("Name,Weight,Height\n,kg,cm\nBo,70,180\nAl,60,170", "Name|Weight kg|Height cm"),
        ("Account,Saver,Sort code,00-11-22\n" + PAYMENTS, "Date|Payee|Out"),
        ("Account,Saver,Owner,Bo\n\n" + PAYMENTS, "Date|Payee|Out"),
        ("Name,Town,Age\nBo,York,unknown\nAl,Hull,4\nCy,Bath,5\nDi,Ely,6", "Name|Town|Age"),
        ("Policy number,PL-77310\nInsurer,Northgate", ""),
    ],
)
def test_the_real_header_is_found(read, source, header):
    assert ["|".join(grid.header) for grid in read("a.csv", source).facts.grids] == [header]


def test_a_word_heading_with_nothing_under_it_is_text(read):
    document = Document()
    for heading in ("The gate code is 4471", "Bins go out on Monday"):
        document.add_heading(heading, 1)
    document.sections[0].footer.add_paragraph("Flat 2b")
    assert lines(read("a.docx", document)) == ["The gate code is 4471", "Bins go out on Monday", "[Footer] Flat 2b"]
