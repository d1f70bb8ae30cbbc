import json

import pytest

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def tasks(run, notes, write):
    write(
        "Jobs.md",
        "- [ ] Paint #home\n- [ ] Renew 📅 2099-01-01\n- [ ] File tax ⏫ 📅 2020-01-31 #work\n"
        "- [x] Move 📅 2019-05-01 ✅ 2019-05-02\n- [-] Emigrate\n",
    )
    write("office/Audit.md", "---\ntags: [work]\n---\n- [ ] Count 📅 2020-01-31\n- [ ] Report #work\n")

    def tasks(*flags):
        rows = json.loads(run("tasks", "--notes", notes, "--json", *flags).out)["rows"]
        return [row["text"].split()[0] for row in rows]

    return tasks


def test_tasks_are_listed_by_due_date_with_their_places(run, notes, tasks):
    assert run("tasks", "--notes", notes).out.splitlines() == [
        "2020-01-31  File tax #work (overdue, high priority)  notes/Jobs.md:3",
        "2020-01-31  Count (overdue)  office/Audit.md:4",
        "2099-01-01  Renew  notes/Jobs.md:2",
        "no date     Paint #home  notes/Jobs.md:1",
        "no date     Report #work  office/Audit.md:5",
        "5 open tasks",
    ]


def test_tasks_are_filtered(run, tasks):
    assert tasks("--overdue") == tasks("--until", "2020-01-31") == ["File", "Count"]
    assert tasks("--done") == ["Move"]
    assert tasks("--since", "2020-02-01") == ["Renew"]
    assert tasks("--in", "office") == ["Count", "Report"]
    assert tasks("--tag", "work") == ["File", "Count", "Report"]
    assert tasks("--type", "org") == []
    assert run("tasks", "--overdue", "--done").status == 2


def test_a_query_is_shown_as_a_table_that_cannot_drive_the_terminal(run):
    outcome = run("query", "SELECT 'a' || char(27, 10) || 'b' item, 0.1 + 0.2 cost UNION ALL SELECT NULL, 12")
    assert outcome == (0, "item  cost\n----  ----\na\ufffd b   0.3\n        12\n2 rows\n", "")


def test_in_csv_a_formula_stays_text_and_a_number_stays_a_number(run):
    sql = """SELECT '=1+1' "@a", -5 b, printf('%.2f', -5) c, '+1' d, char(9) || 'x' e, 'x,y' f, NULL g"""
    assert run("query", "--csv", sql) == (0, "'@a,b,c,d,e,f,g\n'=1+1,-5,-5.00,'+1,'\tx,\"x,y\",\n", "")


def test_query_describes_the_tables_and_refuses_in_one_line(run, notes, tasks):
    assert "tasks  7 rows." in run("query", "--notes", notes).out
    assert json.loads(run("query", "SELECT 1 a", "--json").out)["rows"] == [{"a": 1}]
    status, out, err = run("query", "SELECT dew FROM tasks")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "The nearest is due" in err
