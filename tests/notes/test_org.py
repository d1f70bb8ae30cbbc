from datetime import date
from pathlib import PurePath

import pytest

from second_brain.notes.reading import read_note

ORG = """\
:PROPERTIES:
:ROAM_ALIASES: "The plot" veg
:END:
#+title: Allotment
#+date: <2024-03-02 Sat>
#+filetags: :garden:

* Beds :soil:
** Beans
:PROPERTIES:
:CREATED: [2024-05-06 Mon]
:END:
Sown in two rows.
#+begin_src sh
water --all
#+end_src
* Jobs
** TODO Buy canes
** Mend the gate
"""


def read(text):
    return read_note(PurePath("plot.org"), text.encode(), date(2026, 1, 1))


def test_an_org_file_gives_its_title_tags_aliases_dates_and_lines():
    note = read(ORG)
    assert (note.title, note.tags, note.aliases) == ("Allotment", ("garden", "soil"), ("The plot", "veg"))
    assert [(p.heading, p.place.number, p.date) for p in note.passages] == [
        ("Beds › Beans (2024-05-06)", 13, date(2024, 5, 6)),
        ("Jobs", 18, date(2024, 3, 2)),
    ]
    assert note.passages[0].text.endswith("water --all\n#+end_src")
    assert note.passages[1].text == "** TODO Buy canes\n** Mend the gate"
    assert not note.private


@pytest.mark.parametrize(
    "mark",
    ["#+filetags: :a:private:", "* Diary :private:", "* A\n:PROPERTIES:\n:PRIVATE: t\n:END:", "#+PROPERTY: private t"],
)
def test_one_private_mark_makes_the_file_private(mark):
    assert read(f"{mark}\nwords\n").private


def test_a_private_property_that_is_off_is_not_private():
    assert not read("* A\n:PROPERTIES:\n:PRIVATE: nil\n:END:\nwords\n").private


def test_an_impossible_date_or_an_open_drawer_loses_nothing():
    note = read("* A\nSCHEDULED: <2024-13-45 Mon>\n:PROPERTIES:\n:Effort: soon\nthe words\n")
    assert note.passages[0].text.endswith("the words")
