"""Small folders on which a question about a time once went wrong. The cases are model-labelled."""

import json
from datetime import datetime
from pathlib import Path

import pytest

CASES = list(map(json.loads, Path(__file__).with_name("dated_cases.jsonl").read_text(encoding="utf-8").splitlines()))
NOW = "2026-12-25T12:00:00+00:00"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_reply_is_from_the_time_that_was_asked_about(case, brain, notes, write):
    for name, text in case["files"].items():
        write(name, text)
    brain.add(notes)
    reply = brain.chat(case["ask"][0], filters=case.get("filters"), now=datetime.fromisoformat(case.get("now", NOW)))
    said, first = reply.response_text, Path(reply.sources[0].path).name
    assert reply.action_taken in case.get("action", ["proceed"]), said
    assert [forms for forms in case["shows"] if not any(form in said for form in forms)] == [], said
    assert [text for text in case.get("never", []) if text in said] == []
    assert first == case.get("first", first)


def test_the_latest_entry_is_found_behind_many_that_fit_better(keywords_only, brain, notes, write):
    write("log.md", "".join(f"## 2026-{m:02}-{d:02}\n\nWent swimming.\n\n" for m in range(1, 9) for d in range(1, 10)))
    write("2026-10-02.md", "Went swimming at the lido with Ana after work, then bought bread and cycled home.")
    write("2027-01-02.md", "Go swimming.")
    brain.add(notes)
    assert "2 October 2026" in brain.chat("When did I last go swimming?", now=datetime.fromisoformat(NOW)).response_text
