"""What a note shows only by its looks or its layout still reads the same."""

import json

import docx
import pytest

from second_brain.language.markup import one_line
from second_brain.language.terms import content_words, fold, terms
from second_brain.providers.protocol import Hit
from second_brain.recall.reading.units import units_of


@pytest.fixture
def shown(read):
    """Each unit of a note, as a reply words it."""

    def shown(name, content):
        hits = [Hit("", "", p.text, path=name, layout=json.dumps(p.layout)) for p in read(name, content).passages]
        return [f"{unit.marker} {unit.text}".strip() for hit in hits for unit in units_of(hit)]

    return shown


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.html",
            "<ul><li><input type=checkbox checked>Van<li><p><input type=checkbox> Keys",
            ["- [x] Van", "- [ ] Keys"],
        ),
        ("a.html", '<ul><li><div class="checkbox checkbox-off"></div> <span>Ferry</span>', ["- [ ] Ferry"]),
        ("a.html", '<ul><li data-checked="true"><input type=checkbox checked><div>Ferry</div>', ["- [x] Ferry"]),
        ("a.html", "<p><label><input type=checkbox> Ferry</label>", ["- [ ] Ferry"]),
        ("a.html", "<p>Fee <s>was <b>£180</b></s> £145", ["Fee ~~was £180~~ £145"]),
        (
            "a.html",
            '<div style="text-decoration: line-through"><p>Old. Gone.<p>Too</div>',
            ["~~Old. Gone.~~", "~~Too~~"],
        ),
        ("a.html", "<p>10<sup>-3</sup> H<sub>2</sub>O e<sup>kt</sup> 1<sup>st</sup>", ["10⁻³ H₂O e^kt 1st"]),
        ("a.html", "<ol start=4><li>Aa<ul><li>Bb</ul><li value=9><p>Cc<p>Dd</ol>", ["4. Aa", "- Bb", "9. Cc", "Dd"]),
        ("a.html", "<ol reversed><li>Aa<li>Bb</ol><ol type=i start=4><li>Cc</ol>", ["2. Aa", "1. Bb", "- (iv) Cc"]),
        (
            "a.html",
            "<h2>Code 4471</h2><h2>Car park</h2><p>Behind<h2>Shut on Monday</h2>",
            ["Code 4471", "Behind", "Shut on Monday"],
        ),
        ("a.md", "## Code 4471\n## Notes\n## 2024-05-01\n## Car park\n### Guests\nBehind", ["Code 4471", "Behind"]),
        (
            "a.md",
            "1. Aa\n1. Bb\n   1. Cc\n   1. Dd\n1. Ee\n\nThen\n\n1. Ff",
            ["1. Aa", "2. Bb", "1. Cc", "2. Dd", "3. Ee", "Then", "1. Ff"],
        ),
        ("a.md", "1. Aa\n2. Bb\n7. Cc", ["1. Aa", "2. Bb", "7. Cc"]),
        ("a.md", "~~It is Heron. Ask Bo. Or Al.~~", ["~~It is Heron. Ask Bo. Or Al.~~"]),
        ("a.md", "---\ntitle: Key in the teapot\n---\n", ["title: Key in the teapot"]),
        ("a.md", "---\ntitle: A\n---\n---\nWarning: hot\nand more prose\n---\n", ["Warning: hot and more prose"]),
        ("a.org", "Fee +was 180. Or so+ 145, 10^{3}, +44 20, C++", ["Fee ~~was 180. Or so~~ 145, 10³, +44 20, C++"]),
        (
            "a.org",
            "* Anna\n  :PROPERTIES:\n  :ID: 7f\n  :PHONE: 555\n  :CITY: Oslo\n  :END:\n",
            ["PHONE: 555", "CITY: Oslo"],
        ),
        ("a.org", "#+TITLE: Key in the teapot\n", ["TITLE: Key in the teapot"]),
        ("a.rst", "Code 4471\n~~~~~~~~~\n\nSteps\n~~~~~\n\n#. Aa\n\n#. Bb\n", ["Code 4471", "1. Aa", "2. Bb"]),
        (
            "a.canvas",
            '{"nodes": [{"type": "group", "label": "Ask Bo", "x": 0, "y": 0, "width": 9, "height": 9}]}',
            ["Ask Bo"],
        ),
    ],
)
def test_a_reply_words_a_note_as_it_looks(shown, name, content, expected):
    assert shown(name, content) == expected


def test_a_long_struck_paragraph_is_not_cut_from_its_marks(shown):
    [unit] = shown("a.md", "~~" + "It is on the top shelf. " * 40 + "Gone.~~")
    assert unit.startswith("~~It")
    assert unit.endswith("Gone.~~")


def test_boxes_in_html_are_tasks(read):
    note = read("a.html", "<ol><li><input type=checkbox checked>Van<li><input type=checkbox>Keys</ol>")
    assert [(task.text, task.state) for task in note.facts.tasks] == [("Van", "done"), ("Keys", "open")]


def test_stacked_front_matter_adds_up(read):
    note = read("a.md", "---\ntitle: A\ntags: [x]\n---\n\n---\ntitle: B\ntags: y\n---\nText")
    assert (note.title, note.tags, [passage.text for passage in note.passages]) == ("A", ("x", "y"), ["Text"])


def test_a_second_block_cannot_be_overruled_on_privacy(read):
    assert read("a.md", "---\nprivate: false\n---\n---\nprivate: true\n---\nText").private


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("2<sup>16</sup>, <del>£9</del> £8, a<br>b, R&amp;D, <a@b.example>", "2¹⁶, ~~£9~~ £8, a b, R&D, <a@b.example>"),
        ('<input type="checkbox"> <font color="red">Ferry</font> <!-- or train -->', "[ ] Ferry (comment: or train)"),
        ("[[https://a.example][Dr Li]] and [[People/Bo#^b41c9e]]", "Dr Li and Bo"),
        ("rating:: 4 [due:: May] (by:: [[Bo]]) std::vector", "rating: 4 due: May (by: Bo) std::vector"),
        ("((6571c2aa-0b3e-4f6d-9c21-7d8e5f4a3b10)) [it](((6571c2aa-0b3e-4f6d-9c21-7d8e5f4a3b10)))", "(…) it"),
        ("10\\ :sup:`2`, `Docs <https://a.example>`_, `cp <file>`", "10², Docs, `cp <file>`"),
    ],
)
def test_markup_goes_and_its_meaning_stays(written, plain):
    assert one_line(written) == plain


def test_letters_fractions_and_powers_fold_to_what_people_type():
    assert fold("Ørsted Łódź Þórð 2½ ¾ 1¹⁄₃ 10² m²") == "orsted lodz thord 2 1/2 3/4 1 1/3 10^2 m2"


def test_a_camel_case_name_is_found_by_its_parts_but_asked_for_whole():
    assert set(terms("http server thumbnail")) < set(terms("parseHTTPServer, purgeStaleThumbnails"))
    assert content_words("GitHub") == ["github"]


def test_spaces_after_the_colons_do_not_turn_rst_code_into_prose(read):
    [passage] = read("a.rst", "Run this::  \n\n    ls -l\n").passages
    assert [piece.kind for piece in passage.layout] == ["prose", "code"]


def test_a_heading_with_nothing_under_it_is_text_in_word_too(shown):
    document = docx.Document()
    document.add_heading("Code 4471", 2)
    document.add_heading("Car park", 2)
    document.add_paragraph("Behind")
    document.add_heading("Shut on Monday", 2)
    assert shown("a.docx", document) == ["Code 4471", "Behind", "Shut on Monday"]
