import pytest

from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.criteria import run_checks
from tests.tasks.drafting import code, draft, problems_of

OUTPUTS = {"a": {"result": {"sum": 55, "ok": True}, "stdout": "a" * 5000 + "!"}}
FILES = {"empty.txt": "", "out.csv": "total,55"}


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        ({"type": "file_exists", "path": "empty.txt"}, "passed"),
        ({"type": "file_exists", "path": "other.txt"}, "failed"),
        ({"type": "file_contains", "path": "out.csv", "text": ",55"}, "passed"),
        ({"type": "file_contains", "path": "out.csv", "text": "56"}, "failed"),
        ({"type": "output_equals", "output": "${a.result.sum}", "value": 55}, "passed"),
        ({"type": "output_equals", "output": "a.result.ok", "value": 1}, "failed"),
        ({"type": "output_equals", "output": "a.result.missing", "value": None}, "failed"),
        ({"type": "output_matches", "output": "a.result.sum", "pattern": r"^\d+$"}, "passed"),
        ({"type": "output_matches", "output": "a.stdout", "pattern": "^(a+)+$"}, "failed"),
    ],
)
def test_checks_are_run_and_prose_is_never_passed(check, outcome):
    plan = checked_plan(draft(code("a"), checks=[check], quality=["It reads well"]))
    assert [each.outcome for each in run_checks(plan, OUTPUTS, FILES.get)] == [outcome, "unchecked"]


@pytest.mark.parametrize(
    ("check", "problem"),
    [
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
