import pytest

from second_brain import PlanEffects
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.effects import allows_write, effects_of, widening
from tests.tasks.drafting import code, draft, file, step


def test_the_effects_are_all_that_goes_beyond_reading():
    steps = [
        code("name"),
        file("read", "in.txt"),
        file("literal", "./out/../a.txt", content=""),
        file("named", "out/${name.result}", content="", pattern="out/*.csv"),
        step("send", "mcp", {"server": "mail", "tool": "send"}),
        step("keep", "remember", {"text": "Done"}),
    ]
    effects = effects_of(checked_plan(draft(*steps)))
    assert effects == PlanEffects(writes=["a.txt", "out/*.csv"], calls=["mail/send"], remembers=True, runs_code=True)
    assert widening(effects, effects) == []
    assert widening(effects, PlanEffects(writes=["a.txt"], runs_code=True)) == [
        "write out/*.csv",
        "call mail/send",
        "save a note in your inbox",
    ]


@pytest.mark.parametrize(
    ("agreed", "wanted", "is_covered"),
    [
        ("out/*.csv", "out/q3.csv", True),
        ("out/*.csv", "out/deep/q3.csv", False),
        ("out/*.csv", "out/q3-csv", False),
        ("out/**", "out/../q3.csv", False),
        ("**", "../q3.csv", False),
        ("**/*.csv", "q3.csv", True),
        ("[a] (b)*", "[a] (b).txt", True),
        ("out/*", "out/*.csv", True),
        ("out/*.csv", "out/*", False),
    ],
)
def test_a_pattern_covers_only_what_it_shows(agreed, wanted, is_covered):
    assert allows_write(PlanEffects(writes=[agreed]), wanted) is is_covered
    assert (widening(PlanEffects(writes=[wanted]), PlanEffects(writes=[agreed])) == []) is is_covered


def test_crossing_folders_widens_a_pattern_for_one_folder():
    assert widening(PlanEffects(writes=["out/**"]), PlanEffects(writes=["out/*"])) == ["write out/**"]
