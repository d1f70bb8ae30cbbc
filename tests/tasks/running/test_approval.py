from pathlib import Path

import pytest

from second_brain.errors import InvalidInputError
from tests.tasks.running.steps import approved, plan, ran, save

DRAFT = plan(save("a", "a.txt")) | {"task_id": "same"}


def test_nothing_runs_before_the_person_agrees(brain):
    proposed = brain.propose_run(DRAFT)
    assert proposed.effects.writes == ["a.txt"]
    assert brain.run(proposed.run_id[:8]).status == "awaiting_approval"
    assert not Path(proposed.workspace).exists()


def test_an_approval_is_bound_to_the_plan_and_the_workspace(brain, tmp_path):
    seen = brain.propose_run(DRAFT, workspace=tmp_path / "w")
    other_content = DRAFT | plan(save("a", "a.txt", "other"))
    for draft, folder in [(DRAFT, "elsewhere"), (other_content, "w")]:
        other = brain.propose_run(draft, workspace=tmp_path / folder)
        with pytest.raises(InvalidInputError, match="another plan or workspace"):
            brain.approve_run(other.run_id, seen.fingerprint)


def test_a_cancelled_run_cannot_be_approved(brain):
    proposed = brain.propose_run(DRAFT)
    assert brain.cancel_run(proposed.run_id).status == "cancelled"
    with pytest.raises(InvalidInputError, match="cancelled"):
        brain.approve_run(proposed.run_id, proposed.fingerprint)


def test_each_run_gets_a_fresh_workspace_outside_the_home(brain, home):
    first, second = (Path(ran(brain, DRAFT).workspace) for _ in range(2))
    assert first != second
    assert not first.is_relative_to(home)


def test_a_workspace_may_not_overlap_the_state_or_the_notes(brain, home, notes, tmp_path):
    brain.add(notes)
    (tmp_path / "link").symlink_to(notes)
    for folder in (home, home / "in", notes, notes / "in", tmp_path, tmp_path / "link"):
        with pytest.raises(InvalidInputError, match="overlaps"):
            brain.propose_run(DRAFT, workspace=folder)


def test_a_workspace_that_was_turned_into_a_link_after_the_approval_is_refused(brain, tmp_path):
    run_id = approved(brain, DRAFT, workspace=tmp_path / "w")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "w").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InvalidInputError, match="another folder"):
        brain.run(run_id)
    assert not list((tmp_path / "elsewhere").iterdir())
