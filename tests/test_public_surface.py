"""Everything that a caller can come to depend on, held against public_surface.txt, which only ever gains lines.

After adding to the surface, run: UPDATE_SURFACE=1 pytest tests/test_public_surface.py
"""

import os
from pathlib import Path

import pytest

from tests.released.surface import breaks, current_surface, function_facts, input_facts, output_facts

FROZEN = Path(__file__).with_name("public_surface.txt")


def test_nothing_frozen_is_broken_and_whatever_is_new_is_frozen_too(keywords_only):
    frozen = [tuple(line.split(" | ", 1)) for line in FROZEN.read_text(encoding="utf-8").splitlines()]
    current = current_surface()
    assert breaks(frozen, current) == [], "This would break a caller. Change the code, not the file."
    known = set(frozen)
    new = [f"{subject} | {fact}\n" for subject, fact in current if (subject, fact) not in known]
    if os.environ.get("UPDATE_SURFACE"):
        with FROZEN.open("a", encoding="utf-8", newline="\n") as file:
            file.writelines(new)
    else:
        assert new == [], "If this is meant to be kept for good, run again with UPDATE_SURFACE=1."


@pytest.mark.parametrize(
    ("changed", "is_a_break"),
    [
        (lambda query, top=5, mode="fast", *, now=None: None, False),
        (lambda query="", top=5, now=None: None, False),
        (lambda query, mode="fast", top=5, *, now=None: None, True),
        (lambda query, top=5, *, now=None, mode: None, True),
        (lambda query, top, *, now=None: None, True),
        (lambda query, top=3, *, now=None: None, True),
        (lambda query, *, top=5, now=None: None, True),
        (lambda text, top=5, *, now=None: None, True),
        (lambda query, top=5: None, True),
    ],
)
def test_a_function_may_gain_only_what_its_callers_can_ignore(changed, is_a_break):
    before, after = (list(function_facts("ask", each)) for each in (lambda query, top=5, *, now=None: None, changed))
    assert bool(breaks(before, after)) is is_a_break


TEXT = {"type": "string", "maxLength": 10}


@pytest.mark.parametrize(
    ("fields", "required", "breaks_an_input", "breaks_a_result"),
    [
        ({"a": TEXT, "b": TEXT}, [], False, False),
        ({"a": TEXT, "b": TEXT}, ["b"], True, False),
        ({"a": TEXT | {"maxLength": 20}}, [], False, False),
        ({"a": TEXT | {"maxLength": 5}}, [], True, False),
        ({"a": TEXT | {"minLength": 1}}, [], True, False),
        ({"a": {"anyOf": [TEXT, {"type": "null"}]}}, [], False, True),
        ({"a": {"type": "integer"}}, [], True, True),
        ({}, [], True, True),
    ],
)
def test_an_input_may_widen_and_a_result_may_gain_fields(fields, required, breaks_an_input, breaks_a_result):
    schemas = [{"properties": {"a": TEXT}}, {"properties": fields, "required": required}]
    for facts, is_a_break in [(input_facts, breaks_an_input), (output_facts, breaks_a_result)]:
        assert bool(breaks(*(list(facts("tool", schema, schema)) for schema in schemas))) is is_a_break
