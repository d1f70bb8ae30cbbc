"""Where privacy is in doubt, a note is hidden."""

import json
from datetime import date
from pathlib import PurePath

import pytest

from second_brain import Brain, NotFoundError
from second_brain.notes.reading import read_note

STACKED = "---\ntitle: Diary\n---\n---\nprivate: true\n---\nI am interviewing at Zorblatt.\n"
MARKED = [
    STACKED,
    "---\ntitle: A\n---\n\nwords\n\n---\nprivate: yes\n---",
    "---\ntitle: A\n---\n+++\nprivate = true\n+++",
    "---\nprivate: false\n---\n---\nprivate:\n  true\n---",
    "---\ntitle: A\n---\n---\nprivate: ja # for now\n---",
    "---\ntitle: A\n---\n---\ntags:\n  - private\n---",
    "---\nprivate: true\nprivate: false\n---",
    "---\ntitle: A\nprivate: true",
    "--\nprivate: true\n--",
    "———\nprivate: true\n———",
    "# Title\n---\nprivate: true\n---",
    "\n\n---\nprivate: true\n---",
    "\ufeff\ufeff---\nprivate: true\n---",
    "---\n\u200bprivate：\u00a0true\n---",
    "---\nprivate:true\n---",
    "---\nPRIVATE : 'Yes'\n---",
    "---\nprivate: “true”\n---",
    "---\nprivate: [true]\n---",
    "---\nprivate: ture\n---",
    "---\nprivate: not for work\n---",
    "---\nprivate:\n---",
    "---\nisPrivate: true\n---",
    "---\nis_private: 1\n---",
    "---\nmeta:\n  private: true\n---",
    "---\n{title: A, private: true}\n---",
    '{\n  "title": "A",\n  "private": true\n}',
    "---\nvisibility: Private\n---",
    "---\ntags: [diary, Private]\n---",
    "Dear diary #private/health",
    "```yaml\n---\nprivate: true\n---\n```",
    "words\n```\nnever closed\nprivate: true",
    "title:: A\n\n- block\n\t- inner\n\t  private:: true",
    "---\ntitle: A\n---\nprivate:: true",
    "A visit [private:: true] today.",
    "<!-- private: true -->",
    "%% private: true %%",
    "**Private:** yes",
]
UNMARKED = [
    "---\nprivate: false\n---",
    "---\nPrivate: 'No' # shared\n---",
    "private:: false",
    "---\nprivate_key_file: a.pem\nprivateer: true\nvisibility: public\n---",
    'Stop npm from publishing:\n\n```json\n{\n  "private": true\n}\n```',
    "In C++:\n\n~~~\nprivate: int\n~~~",
    "Write `private: true` or `{private: true}` at the top.",
    "Private: the room has a lock.",
    "Private:\n- dentist",
    "- NHS: £25\n- Private: £300",
    "The beach is private. Call Private::open first.",
]


def read(text, name):
    return read_note(PurePath(name), text.encode(), date(2026, 12, 1))


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.org"])
def test_any_way_of_saying_private_counts(name):
    assert [text for text in MARKED if not read(f"{text}\n\nwords\n", name).private] == []


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.org"])
def test_a_clear_no_code_and_prose_do_not_count(name):
    assert [text for text in UNMARKED if read(f"{text}\n\nwords\n", name).private] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.canvas", json.dumps({"nodes": [{"text": "words"}, {"text": "---\ntags: private\n---\nmore"}]})),
        ("a.rst", "One\n===\n\nwords\n\nTwo\n===\n\n:private: true\n"),
        ("a.rst", ":private:\n\nwords\n"),
        ("a.html", '<meta name="Private" content="true"><p>words</p>'),
        ("a.ipynb", json.dumps({"metadata": {"private": True}, "cells": [{"cell_type": "raw", "source": "words"}]})),
        ("a.eml", "Subject: Results\nSensitivity: Private\n\nwords\n"),
    ],
)
def test_other_formats_are_marked_in_their_own_way(name, text):
    assert read(text, name).private
    assert not read(text.replace("rivate", "ublic"), name).private


def test_a_guest_does_not_see_a_note_in_doubt_and_its_owner_is_told_why(keywords_only, brain, write, notes):
    diary = write("Diary.md", "A bad day.\n\nprivate: true\n")
    write("Health.md", "---\nprivate: true\n---\nThe knee is better.")
    brain.add(notes)
    with Brain(private=False) as guest:
        assert (guest.status().notes, guest.status().warnings) == (0, [])
        with pytest.raises(NotFoundError):
            guest.read_note(diary)
    [warning] = brain.status().warnings
    assert (warning.path, warning.reason) == (str(diary), "taken as private, because it says 'private: true'")
