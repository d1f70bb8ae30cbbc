from pathlib import Path

import pytest

from second_brain.errors import InvalidInputError
from tests.tasks.running.steps import DEADLINE, SEND, append, approved, gated, plan, ran, save, statuses, step, until

# Dies between a step's checkpoint and its entry in the journal.
DIE_AFTER_A_STEP = """
import os
from second_brain.tasks.running.scheduler import Scheduler
Scheduler._record = lambda *arguments: os._exit(9)
"""
DIE_WITH_A_DRAFT = """
import os, pathlib
pathlib.Path.replace = lambda *arguments: os._exit(9)
"""


@pytest.mark.parametrize("ending", ["cancel_run", "delete_history"])
def test_the_draft_of_a_killed_write_goes_when_its_run_is_given_up(open_brain, drive, tmp_path, ending):
    brain = open_brain()
    run_id = approved(brain, plan(save("one", "out/a.txt")), workspace=tmp_path / "work")
    assert drive(run_id, DIE_WITH_A_DRAFT).wait(DEADLINE) == 9
    assert list((tmp_path / "work/out").iterdir())
    getattr(brain, ending)(run_id)
    assert list((tmp_path / "work/out").iterdir()) == []


def branch(name):
    return [
        append(f"{name}1", name, "begun, "),
        gated(f"{name}2", after=[f"{name}1"]),
        append(f"{name}3", name, f"${{{name}2.text}}"),
    ]


def test_after_a_kill_parallel_branches_go_on_from_where_each_stood(gates, calls, open_brain, drive):
    brain = open_brain()
    run_id = approved(brain, plan(*branch("a"), *branch("b"), *branch("c"), SEND, save("sent", "s", after=["send"])))
    gates.open("b2")
    process = drive(run_id)
    until(lambda: len(gates.arrived) == 3 and calls.stat().st_size)
    until(lambda: brain.run_status(run_id).steps["b3"].status == "succeeded")
    process.kill()
    process.wait()
    assert brain.run_status(run_id).interrupted

    gates.open()
    report = brain.run(run_id)
    for name in "abc":
        assert Path(report.workspace, name).read_text(encoding="utf-8") == f"begun, text of {name}2"
    assert sorted(gates.arrived) == ["a2", "a2", "b2", "c2", "c2"]
    assert (report.steps["send"].status, report.steps["sent"].status, report.interrupted) == (
        "unknown",
        "pending",
        True,
    )
    assert brain.run(run_id) == report

    brain.settle_step(run_id, "send", "succeeded")
    assert (brain.run(run_id).status, calls.stat().st_size) == ("succeeded", 1)


def test_a_step_that_finished_just_before_the_crash_is_not_run_again(brain, drive, tmp_path):
    file = tmp_path / "w" / "a.txt"
    file.parent.mkdir()
    file.write_text("before", encoding="utf-8")
    run_id = approved(brain, plan(step("read", "filesystem", path="a.txt")), workspace=file.parent)
    assert drive(run_id, DIE_AFTER_A_STEP).wait(DEADLINE) == 9
    file.write_text("after", encoding="utf-8")
    assert brain.run(run_id).steps["read"].output["content"] == "before"


@pytest.mark.parametrize(("decision", "status", "count"), [("retry", "succeeded", 2), ("failed", "failed", 1)])
def test_closing_cuts_off_a_call_and_the_person_decides(calls, open_brain, decision, status, count):
    first = open_brain()
    run_id = approved(first, plan(SEND))
    first.run(run_id, wait=False)
    until(lambda: calls.stat().st_size)
    first.close()
    brain = open_brain()
    assert statuses(brain.run(run_id)) == {"send": "unknown"}
    brain.settle_step(run_id, "send", decision)
    assert (brain.run(run_id).status, calls.stat().st_size) == (status, count)
    with pytest.raises(InvalidInputError, match="unknown"):
        brain.settle_step(run_id, "send", decision)


def test_another_process_leaves_a_live_run_alone_and_can_cancel_it(gates, brain, drive):
    run_id = approved(brain, plan(gated("slow"), save("later", "later", after=["slow"])))
    process = drive(run_id)
    until(lambda: gates.arrived)
    assert not brain.run(run_id, wait=False).interrupted
    assert ran(brain, plan(save("a", "a"))).status == "succeeded"
    report = brain.cancel_run(run_id)
    assert process.wait(DEADLINE) == 0
    assert (report.status, statuses(report)) == ("cancelled", {"slow": "skipped", "later": "skipped"})
    assert gates.arrived == ["slow"]
    assert brain.run(run_id).status == "cancelled"


def test_brains_with_different_homes_take_turns_in_one_process(open_brain, tmp_path):
    one, other = open_brain(), open_brain(home=tmp_path / "other")
    assert [ran(brain, plan(save("a", "a"))).status for brain in (one, other, one)] == ["succeeded"] * 3
    assert (len(one.history()), len(other.history())) == (2, 1)
