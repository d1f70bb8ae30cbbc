from datetime import date
from pathlib import PurePath

from second_brain.notes.reading import read_note

RST = """\
.. _top:

======
Boiler
======

:date: 2024-02-03
:tags: home, heating
:private: true

Service
-------

Every *autumn*. Run::

    bleed --all

.. toctree::

   other

Parts
~~~~~

.. seealso:: The valve is brass.
"""


def read(text):
    return read_note(PurePath("doc.rst"), text.encode(), date(2026, 1, 1))


def test_sections_fields_and_lines_are_kept_and_navigation_is_not():
    note = read(RST)
    assert (note.title, note.tags, note.private) == ("Boiler", ("heating", "home"), True)
    assert [(p.heading, p.place.number, p.text) for p in note.passages[1:]] == [
        ("Service", 14, "Every *autumn*. Run::\n\n    bleed --all"),
        ("Service › Parts", 25, ".. seealso:: The valve is brass."),
    ]
    assert note.passages[1].date == date(2024, 2, 3)


def test_no_other_file_is_pulled_in(write):
    other = write("other.rst", "Hidden\n======\n\nhidden words\n")
    note = read(f".. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\nOwn words.\n")
    assert [(p.heading, p.text) for p in note.passages] == [("", "Own words.")]


def test_a_very_long_line_does_not_cost_the_headings():
    assert {p.heading for p in read("intro\n\nPart\n====\n\n" + "word " * 5000).passages} == {"", "Part"}


def test_nesting_too_deep_for_the_parser_is_read_as_text():
    note = read("".join(f"{' ' * depth}level\n\n" for depth in range(600)))
    assert note.passages
    assert "nested too deeply" in note.warnings[0]
