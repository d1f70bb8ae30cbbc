import pytest

from second_brain import QueryResult
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.criteria import Results, run_checks
from tests.tasks.drafting import code, draft, problems_of

OUTPUTS = {"a": {"result": {"sum": 55, "ok": True}, "stdout": "a" * 5000 + "!"}}
FILES = {"empty.txt": "", "out.csv": "total,55"}
ROWS = [{"shop": "Aldi", "total": 1234.5}, {"shop": "Aldi Nord", "total": -0.1 - 0.2}]


def results(files):
    return Results(OUTPUTS, list(files), files.get, lambda sql: QueryResult(columns=list(ROWS[0]), rows=ROWS))


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        ({"type": "file_exists", "path": "empty.txt"}, "passed"),
        ({"type": "file_exists", "path": "other.txt"}, "failed"),
        ({"type": "file_contains", "path": "out.csv", "text": ",55"}, "passed"),
        ({"type": "file_contains", "path": "out.csv", "text": "56"}, "failed"),
        ({"type": "file_lacks", "path": "out.csv", "text": "56"}, "passed"),
        ({"type": "file_lacks", "path": "*.csv", "text": "TOTAL"}, "failed"),
        ({"type": "file_lacks", "path": "other.csv", "text": "56"}, "failed"),
        ({"type": "file_count", "path": "*.csv", "value": 1}, "passed"),
        ({"type": "file_count", "path": "*.md", "value": 1}, "failed"),
        ({"type": "row_count", "path": "out.csv", "value": 1}, "failed"),
        ({"type": "output_equals", "output": "${a.result.sum}", "value": 55}, "passed"),
        ({"type": "output_equals", "output": "a.result.ok", "value": 1}, "failed"),
        ({"type": "output_equals", "output": "a.result.missing", "value": None}, "failed"),
        ({"type": "output_matches", "output": "a.result.sum", "pattern": r"^\d+$"}, "passed"),
        ({"type": "output_matches", "output": "a.stdout", "pattern": "^(a+)+$"}, "failed"),
    ],
)
def test_checks_are_run_and_prose_is_never_passed(check, outcome):
    plan = checked_plan(draft(code("a"), checks=[check], quality=["It reads well"]))
    assert [each.outcome for each in run_checks(plan, results(FILES))] == [outcome, "unchecked"]


@pytest.mark.parametrize(
    ("path", "content", "failure"),
    [
        ("a.csv", 'Total,n,Shop\r\n-0.30,1,Aldi Nord\r\n"£1,234.50",2,Aldi\r\n', ""),
        ("a.csv", "Laden;Summe\nAldi;1.234,50 €\nAldi Nord;-0,30 €\n", ""),
        ("a.json", '[{"shop": "Aldi", "total": 1234.5}, {"shop": "Aldi Nord", "total": -0.3}]', ""),
        ("a.md", "# Shops\n\nIn 2026:\n\n- [ ] Aldi Nord: -£0.30\n- [ ] **Aldi** (1,234.50)\n", ""),
        ("a.md", "| shop | total |\n|---|--:|\n| Aldi | 1234.50 |\n| Aldi Nord | -0.3 |\n", ""),
        ("a.txt", "Aldi 1234.5\nAldi Nord -0.3\n", ""),
        ("a.csv", "shop,total\nAldi,1234\nAldi Nord,-0.3\n", "lacks 'Aldi, 1234.50'"),
        ("a.csv", "shop,total\nAldi,-0.3\nAldi Nord,1234.5\n", "lacks"),
        ("a.csv", "shop,total\nAldi,1,234.50\nAldi Nord,-0.3\n", "a row of 3"),
        ("a.csv", "", "0 rows and the query 2"),
        ("a.md", "- Aldi 1234.5\n- Aldi Nord 0.3\n", "lacks 'Aldi Nord, -0.30'"),
        ("a.md", "- Aldi 1234.5\n- Aldi 1234.5\n- Aldi Nord -0.3\n", "does not give 'Aldi 1234.5'"),
        ("a.md", "- Aldine 1234.5\n- Aldi Nord -0.3\n", "lacks 'Aldi, 1234.50'"),
    ],
)
def test_a_files_rows_and_total_are_compared_whatever_its_format(path, content, failure):
    checks = [
        {"type": "file_rows", "path": path, "sql": "SELECT 1"},
        {"type": "file_total", "path": path, "column": "Summe" if "Summe" in content else "total", "value": 1234.2},
    ]
    rows, total = run_checks(checked_plan(draft(code("a"), checks=checks)), results({path: content}))
    assert (rows.outcome, failure in rows.detail) == ("failed" if failure else "passed", True)
    has_columns = not path.endswith((".md", ".txt")) or "|" in content
    assert (total.outcome == "passed") == (has_columns and failure in ("", "lacks"))


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        ({"type": "row_count", "path": "x"}, "either sql or value"),
        ("It works", "prose goes under another key"),
        ({"type": "file_exists", "path": "../x"}, "outside the workspace"),
        ({"type": "file_contains", "path": "x", "text": "${a.result}"}, "must be literal"),
        ({"type": "output_equals", "output": "a.answer", "value": 1}, "no field 'answer'"),
        ({"type": "output_matches", "output": "a.result", "pattern": "("}, "unclosed group"),
    ],
)
def test_a_check_that_could_not_run_is_refused_beforehand(check, problem):
    [found] = problems_of(draft(code("a"), checks=[check]))
    assert found.startswith("success_criteria.checks[0]")
    assert problem in found
