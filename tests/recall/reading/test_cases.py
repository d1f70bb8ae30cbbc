"""Small folders on which a reply once went wrong. The cases are model-labelled."""

import json
from pathlib import Path

import pytest

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()))


def flat(text):
    return " ".join(text.casefold().split())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_reply_shows_what_answers_and_nothing_false(case, brain, notes, write):
    write(
        "Recipes/Soup.md",
        "# Leek soup\n\nSweat the leeks in butter for ten minutes, add stock and two potatoes, and blend.\n",
    )
    write("Work/Standup.md", "# Standup\n\nThe release slipped to Thursday because the staging database was full.\n")
    for name, text in case["files"].items():
        write(name, text)
    brain.add(notes)
    reply = None
    for question in case["ask"]:
        reply = brain.chat(question, reply and reply.session_id, filters=case.get("filters"))
    said = flat(reply.response_text)
    assert reply.action_taken in case.get("action", [reply.action_taken]), said
    assert [forms for forms in case.get("shows", []) if not any(flat(form) in said for form in forms)] == [], said
    assert [text for text in case.get("never", []) if flat(text) in said] == []
