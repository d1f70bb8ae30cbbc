import pytest

from second_brain.notes.model import UnreadableFileError

BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="text/book.opf"/></container>',
    "text/book.opf": """<package><metadata><title>Bees</title></metadata>
        <manifest><item id="b" href="b.xhtml"/><item id="a" href="a%20a.xhtml"/></manifest>
        <spine><itemref idref="a"/><itemref idref="b"/></spine></package>""",
    "text/b.xhtml": '<h1>Hives</h1><span epub:type="pagebreak" title="12"/><p>Face south.</p>',
    "text/a a.xhtml": "<title>Preface</title>\n<p>Start small.</p>",
}


def test_chapters_come_in_reading_order_cited_by_printed_page_where_marked(read, zipped):
    note = read("a.epub", zipped(BOOK))
    assert note.title == "Bees"
    assert [(p.place, p.heading, p.text) for p in note.passages] == [
        (("line", 2), "Preface", "Start small."),
        (("page", 12), "Hives", "Face south."),
    ]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"META-INF/encryption.xml": '<encryption><CipherReference URI="text/b.xhtml"/></encryption>'}, "DRM"),
        ({"text/book.opf": '<!DOCTYPE p [<!ENTITY a "b">]><p>&a;</p>'}, "entities"),
    ],
)
def test_a_book_that_cannot_be_read_says_why(read, zipped, change, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        read("a.epub", zipped(BOOK | change))
