import json

import pytest

from second_brain import InvalidPlanError, NotFoundError
from second_brain.tasks.plans.plan_file import read_plan
from tests.tasks.drafting import ask, draft

BAD_FILES = {
    "line 1, column 1": b"",
    "line 2, column 12": b'{\n "steps": [,]}',
    "line 1, column 11: Unterminated string": b'{"steps": "' + b'\\"' * 400_000,
    "line 1, column 50: nested more than 40 deep": b'{"steps": ' + b"[" * 500_000,
    "line 1, column 11: the number is too long": b'{"steps": ' + b"9" * 100_000 + b"}",
    "too large": b" " * 2_000_001,
    "top level": b"[]",
    "byte 11 is not UTF-8": b'{"steps": "\xff"}',
    "'steps' is given twice": b'{"steps": [], "steps": []}',
    "steps[0].timeout: the number is not finite": b'{"steps": [{"timeout": NaN}]}',
    "steps[0].step_id: the text is not valid Unicode": b'{"steps": [{"step_id": "\\ud800"}]}',
}


@pytest.mark.parametrize("place", BAD_FILES)
def test_a_bad_file_gets_a_short_error_that_names_the_place(tmp_path, place):
    file = tmp_path / "plan.json"
    file.write_bytes(BAD_FILES[place])
    with pytest.raises(InvalidPlanError) as refused:
        read_plan(file)
    said = str(refused.value)
    assert str(file) in said
    assert place in said
    assert len(said) < len(str(file)) + 120


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_is_read_in_any_of_jsons_encodings_and_brackets_in_text_are_no_nesting(tmp_path, encoding):
    plan = draft(ask("a", 'Café "' + "[" * 100))
    (tmp_path / "plan.json").write_text(json.dumps(plan, ensure_ascii=False), encoding=encoding)
    assert read_plan(tmp_path / "plan.json") == plan


def test_a_missing_file_and_a_folder_are_told_apart(tmp_path):
    with pytest.raises(NotFoundError, match="no plan file"):
        read_plan(tmp_path / "plan.json")
    with pytest.raises(InvalidPlanError, match="cannot be read"):
        read_plan(tmp_path)
