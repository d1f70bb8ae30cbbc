"""The plans in examples/plans run on examples/notes with no chat model."""

import json
from datetime import date
from pathlib import Path

import pytest

from second_brain.cli import app

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def lines_from(keywords_only, tmp_path, capsys):
    def lines_from(plan):
        options = ["--notes", str(EXAMPLES / "notes"), "--workspace", str(tmp_path / "out"), "--yes", "--json"]
        assert app.run(["run", str(EXAMPLES / "plans" / plan), *options]) == 0
        report = json.loads(capsys.readouterr().out)
        assert (report["verified"], report["not_checked"]) == (True, [])
        [file] = report["files"]
        return Path(file["path"]).read_text(encoding="utf-8").splitlines()

    return lines_from


def test_spending_by_category(lines_from):
    assert lines_from("spending-by-category.json") == [
        "category,total",
        "Travel,1014.00",
        "Home,703.00",
        "Pets,664.00",
        "Health,449.00",
        "Transport,355.00",
        "Fun,352.00",
        "Gifts,80.00",
    ]


def test_reading_list(lines_from):
    titles = [line.partition(", by ")[0] for line in lines_from("reading-list.json")[2:]]
    assert titles == ["- A Winter in Porto", "- The Tide Clock"]


def test_weekly_review(lines_from):
    lines = lines_from("weekly-review.json")
    overdue = "\n".join(lines[: lines.index("## Due this week")])
    for task, due in [("bedroom shutter", "2026-10-31"), ("rattles", "2026-11-20"), ("asthma review", "2026-12-18")]:
        assert (task in overdue) == (due < str(date.today()))
    assert "wiper" not in "\n".join(lines)
