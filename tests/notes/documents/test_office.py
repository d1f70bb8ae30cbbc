from datetime import datetime

import pytest
from docx import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl import Workbook
from openpyxl.comments import Comment
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from second_brain.notes.model import UnreadableFileError

W = nsdecls("w")
RENDERED_BREAK = f"<w:lastRenderedPageBreak {W}/>"


def test_word_pages_count_each_written_or_rendered_break_once(read):
    document = Document()
    document.add_heading("Lease", 1)
    document.add_paragraph("One.")
    document.add_page_break()
    for text in ("Two.", "Three."):
        document.add_paragraph().add_run(text).element.insert(0, parse_xml(RENDERED_BREAK))
    for cell in document.add_table(1, 2).rows[0].cells:
        cell.paragraphs[0].add_run("Four").element.insert(0, parse_xml(RENDERED_BREAK))
    document.add_section()
    document.add_paragraph("Five.")
    passages = read("a.DOCX", document).passages
    assert [p.text for p in passages] == ["One.", "Two.", "Three.", "Four | Four", "Five."]
    assert [p.place for p in passages] == [("page", number) for number in range(1, 6)]
    assert {(p.heading, p.dated) for p in passages} == {("Lease", False)}


def test_word_keeps_insertions_comments_and_footnotes_but_not_deletions(read):
    document = Document()
    paragraph = document.add_paragraph("Rent is ")
    document.add_comment(paragraph.runs, "Too high.", author="Ana")
    paragraph._p.append(parse_xml(f"<w:del {W}><w:r><w:delText>900</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f'<w:ins {W}><w:r><w:t>950.</w:t><w:footnoteReference w:id="2"/></w:r></w:ins>'))
    xml = f'<w:footnotes {W}><w:footnote w:id="2"><w:p><w:r><w:t>Monthly.</w:t></w:r></w:p></w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, xml.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    [passage] = read("a.docx", document).passages
    assert passage.text == "Rent is 950.\n\n[Comment by Ana] Too high.\n\n[Footnote] Monthly."


def test_a_long_word_document_without_layout_says_that_its_pages_are_off(read):
    document = Document()
    document.add_paragraph("The roof leaks. " * 1000)
    assert "no page layout" in read("a.docx", document).warnings[0]


def test_slides_keep_titles_groups_charts_and_speaker_notes(read):
    deck = Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text, second.shapes.title.text = "Plan", "Sales"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Ship in May."
    first.notes_slide.notes_text_frame.text = "Thank Ana."
    chart = CategoryChartData()
    chart.categories = ["East"]
    chart.add_series("Units", [12])
    second.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 9, 9, chart)
    note = read("deck.pptx", deck)
    assert note.title == "deck"
    assert [(p.place, p.heading, p.text) for p in note.passages] == [
        (("slide", 1), "Plan", "Plan\n\nShip in May.\n\n[Speaker notes] Thank Ana."),
        (("slide", 2), "Sales", "Sales\n\nCategory | Units\nEast | 12"),
    ]


def test_a_workbook_shows_values_as_formatted_at_their_rows(read):
    book = Workbook()
    sheet = book.active
    sheet.title = "Bills"
    for row in ([], [None, "Due", "Cost", "Share", "Code"], [None, datetime(2024, 3, 1), 9.5, 0.07, 42, "=C3*2"]):
        sheet.append(row)
    sheet["C3"].number_format, sheet["D3"].number_format, sheet["E3"].number_format = '"£"0.00', "0%", "00000"
    sheet["C3"].comment = Comment("Paid.", "Ana")
    note = read("a.xlsx", book)
    [passage] = note.passages
    assert (passage.place, passage.heading) == (("row", 2), "Bills")
    assert passage.text == "Due | Cost | Share | Code\n2024-03-01 | £9.5 | 7% | 00042\n[Comment on C3] Paid."
    assert "no saved result" in note.warnings[0]


@pytest.mark.parametrize(("name", "make"), [("a.docx", Document), ("a.pptx", Presentation), ("a.xlsx", Workbook)])
def test_a_document_without_text_is_refused(read, name, make):
    with pytest.raises(UnreadableFileError, match="no text"):
        read(name, make())


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.xlsx", "a.epub"])
def test_archives_that_cannot_be_read_are_refused_with_the_reason(read, zipped, name):
    compound = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
    for content, reason in [
        (b"", "empty"),
        (zipped({"a": "text"})[:-30], "damaged archive"),
        (zipped({"inner.zip": zipped({"a": "text"})}), "damaged archive"),
        (compound + "EncryptedPackage".encode("utf-16-le"), "password"),
        (compound, "old Office format"),
    ]:
        with pytest.raises(UnreadableFileError, match=reason):
            read(name, content)


def test_archives_beyond_the_limits_are_refused(read, zipped):
    with pytest.raises(UnreadableFileError, match="200 times its size"):
        read("a.docx", zipped({"a": bytes(21 * 2**20)}))
    with pytest.raises(UnreadableFileError, match="10,000 files"):
        read("a.docx", zipped({str(number): "" for number in range(10_001)}))


def test_a_document_is_answered_from_beside_a_damaged_one(keywords_only, brain, notes, write):
    document = Document()
    document.add_paragraph("The boiler is serviced in October.")
    document.save(notes / "house.docx")
    write("broken.xlsx", b"PK\x03\x04")
    assert "damaged archive" in brain.add(notes).model_dump_json()
    assert brain.chat("When is the boiler serviced?").sources[0].text == "The boiler is serviced in October."
