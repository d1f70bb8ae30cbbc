import pytest

from second_brain.tasks.plans.references import resolve

OUTPUTS = {"a": {"result": [{"n": 5}], "stdout": "${a.result}"}}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("${a.result}", [{"n": 5}]),
        ({"deep": ["${a.result.0.n}", "${a.result[0].n}"]}, {"deep": [5, 5]}),
        ("$${a.result.0.n} of ${a.result}", '$5 of [{"n": 5}]'),
        ("Said: ${a.stdout}", "Said: ${a.result}"),
        ("\\${HOME} ${HOME:-x}", "${HOME} ${HOME:-x}"),
    ],
)
def test_a_reference_is_the_value_when_whole_and_its_text_otherwise(written, meant):
    assert resolve({"content": written}, OUTPUTS) == {"content": meant}


def test_nothing_is_spliced_into_code_though_a_variable_may_be_called_code():
    inputs = {"code": "'${a.result}'", "variables": {"code": "${a.result.0.n}"}}
    assert resolve(inputs, OUTPUTS) == {"code": "'${a.result}'", "variables": {"code": 5}}


def test_a_missing_field_is_named_with_those_that_are_there():
    with pytest.raises(ValueError, match="no 'total' there, only n"):
        resolve({"query": "${a.result.0.total}"}, OUTPUTS)


@pytest.mark.parametrize("written", ["${q.rows.path}", "${q.rows.*.path}", "${q.rows[*].path}"])
def test_a_field_is_taken_from_every_row(written):
    outputs = {"q": {"rows": [{"path": "a"}, {"path": "b"}]}}
    assert resolve({"all": written, "shell": "${q[*]}"}, outputs) == {"all": ["a", "b"], "shell": "${q[*]}"}
