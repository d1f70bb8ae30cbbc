import pytest

from second_brain.notes.model import UnreadableFileError

PAGE = """<head><title>Soup</title><meta name=date content=2024-03-01><script>let a = "<p>code"</script>
<body><header><a href=/>Home</a></header><nav>About</nav><div class=sidebar>Popular</div>
<h2>Stock</h2><p hidden>Unseen<p>
Boil <b>bones</b> &amp; salt.<![odd]>
<h2>Amounts</h2>
<table><tr><th>Item<th>Grams<tr><td>Salt<td>5</table>
<footer>Copyright</footer>"""


def test_a_page_is_read_without_its_navigation_and_cited_by_its_own_lines(read):
    note = read("a.html", PAGE)
    assert (note.title, str(note.passages[0].date)) == ("Soup", "2024-03-01")
    assert [(p.place, p.heading, p.text) for p in note.passages] == [
        (("line", 4), "Stock", "Boil bones & salt."),
        (("line", 6), "Amounts", "Item | Grams\nSalt | 5"),
    ]


def test_text_far_down_and_under_tags_left_open_is_found(read):
    [passage] = read("a.html", "<font>" * 2000 + "\n" * 70_000 + "Deep.").passages
    assert (passage.text, passage.place.number) == ("Deep.", 70_001)


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-8", "utf-16"])
def test_a_declared_encoding_counts_unless_the_page_was_saved_again_as_unicode(read, encoding):
    assert read("a.html", "<meta charset=koi8-r><p>Привет".encode(encoding)).passages[0].text == "Привет"


def test_a_page_of_scripts_is_refused(read):
    with pytest.raises(UnreadableFileError, match="no text"):
        read("a.html", "<div id=app></div><script>start()</script>")
