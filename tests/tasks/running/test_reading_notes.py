from pathlib import Path

import pytest

from second_brain import NotFoundError
from tests.tasks.running.steps import plan, ran, save, step

SPENDING = "# Spending\n\n| what | amount |\n|---|---|\n| tea | 4 |\n| rent | 900 |\n"
SECRET = "---\nprivate: true\n---\n# Diary\n\n- [ ] See the oncologist\n"
TASKS = step("tasks", "query", sql="SELECT text FROM tasks ORDER BY text")


@pytest.fixture(autouse=True)
def vault(no_local_models, open_brain, notes, write):
    write("Spending.md", SPENDING)
    write("Diary.md", SECRET)
    write("Home.md", "# Home\n\n- [ ] Fix the tap\n\n## Garden\n\nPlant beans.\n")
    open_brain().add(notes)


def test_a_query_gives_rows_and_a_later_step_reads_the_note_that_one_names(open_brain):
    found = step("found", "query", sql="SELECT path FROM notes WHERE title = 'Home'")
    report = ran(open_brain(), plan(found, step("note", "read_note", path="${found.rows.0.path}", heading="Garden")))
    assert report.steps["found"].output["truncated"] is False
    assert "Plant beans." in report.steps["note"].output["text"]
    assert "tap" not in report.steps["note"].output["text"]


def test_no_rows_still_make_a_header(open_brain):
    none = step("none", "query", sql="SELECT what, amount FROM spending WHERE amount < 0")
    [file] = ran(open_brain(), plan(none, save("save", "out.csv", "${none.rows}"))).files
    assert Path(file.path).read_bytes() == b"what,amount\r\n"


def test_a_long_note_is_read_whole(open_brain, write):
    write("Long.md", "".join(f"Paragraph {number} " + "word " * 80 + "\n\n" for number in range(100)))
    output = ran(open_brain(), plan(step("note", "read_note", path="Long"))).steps["note"].output
    assert (output["text"].count("Paragraph "), output["truncated"]) == (100, False)


def test_a_result_that_is_cut_says_so(open_brain):
    sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10001) SELECT i FROM n"
    assert ran(open_brain(), plan(step("many", "query", sql=sql))).steps["many"].output["truncated"]


def test_a_caller_without_private_notes_neither_queries_nor_reads_them(open_brain):
    agent = open_brain(private=False)
    assert ran(agent, plan(TASKS)).steps["tasks"].output["rows"] == [{"text": "Fix the tap"}]
    by_item = step("note", "read_note", path="${name.result}")
    report = ran(agent, plan(step("name", "code_exec", code="'Diary'"), by_item))
    assert "not an indexed note" in report.steps["note"].error


def test_a_run_is_hidden_once_a_note_behind_its_query_is_private_but_not_once_it_is_deleted(open_brain, notes, write):
    agent = open_brain(private=False)
    write("Work.md", "- [ ] Send the invoice\n")
    run_id = ran(agent, plan(TASKS)).run_id
    (notes / "Work.md").unlink()
    agent.sync()
    assert agent.run_status(run_id).status == "succeeded"
    write("Home.md", "---\nprivate: true\n---\n- [ ] Fix the tap\n")
    agent.sync()
    with pytest.raises(NotFoundError):
        agent.run_status(run_id)


@pytest.mark.parametrize(("sql", "private"), [("SELECT text FROM tasks", True), ("SELECT what FROM spending", False)])
def test_a_note_saved_from_a_query_of_private_notes_is_private(open_brain, sql, private):
    report = ran(open_brain(), plan(step("q", "query", sql=sql), step("save", "remember", text="Rows: ${q.rows}")))
    with open(report.steps["save"].output["path"], encoding="utf-8") as saved:
        assert ("private: true" in saved.read()) is private
