from pathlib import Path

import pytest

from second_brain.errors import InvalidInputError, InvalidPlanError
from tests.tasks.running.steps import append, code, gated, plan, ran, save, statuses, step

FAILING = plan(append("log", "log", "once"), code("n", "1 / 0", after=["log"]))


def subplan(step_id="sub", **more):
    return step(step_id, "subplan", goal="Work out the number", **more)


def test_the_model_replans_a_failure_and_finished_work_is_kept(anthropic_server, brain):
    anthropic_server.queue(plan(code("n", "55")))
    report = ran(brain, FAILING, goal="Find the number")
    assert (report.status, report.steps["n"].output["result"]) == ("succeeded", 55)
    assert (report.replans[0].kept, report.replans[0].changed) == (["log"], ["n"])
    assert Path(report.workspace, "log").read_text(encoding="utf-8") == "once"
    assert "ZeroDivisionError" in anthropic_server.requests[0].text


def test_replans_are_bounded(anthropic_server, brain):
    anthropic_server.queue(*(plan(code("n", f"{n} / 0")) for n in (2, 3, 4)))
    report = ran(brain, FAILING)
    assert (report.status, len(report.replans), len(anthropic_server.requests)) == ("failed", 2, 2)
    assert "most_replans" in report.error


def test_a_replan_that_widens_the_effects_asks_again(anthropic_server, brain):
    anthropic_server.queue(plan(save("more", "more.txt")))
    paused = ran(brain, FAILING)
    assert (paused.status, paused.widened) == ("awaiting_approval", ["write more.txt"])
    assert not Path(paused.workspace, "more.txt").exists()
    with pytest.raises(InvalidInputError):
        brain.approve_run(paused.run_id, paused.audit[1].detail)
    brain.approve_run(paused.run_id, paused.fingerprint)
    assert brain.run(paused.run_id).status == "succeeded"


def test_a_host_gets_a_brief_and_may_not_repeat_the_failed_step(brain):
    paused = ran(brain, FAILING, host=True)
    assert paused.status == "awaiting_replan"
    assert "ZeroDivisionError" in paused.brief
    with pytest.raises(InvalidPlanError):
        brain.replan_run(paused.run_id, FAILING)
    assert brain.replan_run(paused.run_id, plan(code("n", "55"))).status == "running"
    assert brain.run(paused.run_id).status == "succeeded"
    with pytest.raises(InvalidInputError, match="not awaiting a replan"):
        brain.replan_run(paused.run_id, FAILING)


def test_a_subplan_inherits_the_approval_and_gives_its_outputs(anthropic_server, brain):
    anthropic_server.queue(plan(code("n", "55"), save("out", "n.txt", "inner")))
    report = ran(brain, plan(subplan(), append("out", "n.txt", " ${sub.n.result}")))
    assert statuses(report) == dict.fromkeys(["sub", "out", "sub/n", "sub/out"], "succeeded")
    assert Path(report.workspace, "n.txt").read_text(encoding="utf-8") == "inner 55"


def test_a_subplan_that_widens_is_shown_and_waits_while_other_branches_finish(anthropic_server, brain):
    anthropic_server.queue(plan(save("w", "extra.txt", "unforeseen words")))
    paused = ran(brain, plan(subplan(), save("other", "a.txt")))
    assert (paused.status, paused.widened) == ("awaiting_approval", ["write extra.txt"])
    assert statuses(paused) == {"sub": "running", "other": "succeeded", "sub/w": "pending"}
    assert paused.plan.steps[-1].inputs["content"] == "unforeseen words"
    brain.approve_run(paused.run_id, paused.fingerprint)
    assert brain.run(paused.run_id).status == "succeeded"


def test_a_host_drafts_subplans_down_to_a_bounded_depth(open_brain):
    brain = open_brain({"subplan_depth": 1, "most_replans": 0})
    paused = ran(brain, plan(subplan()), host=True)
    assert "Work out the number" in paused.brief
    brain.replan_run(paused.run_id, plan(subplan("deeper")))
    report = brain.run(paused.run_id, host=True)
    assert report.status == "failed"
    assert "subplan_depth" in report.error


def test_a_subplans_timeout_stops_its_steps(gates, openai_server, brain):
    openai_server.queue(plan(gated("slow")))
    assert ran(brain, plan(subplan(timeout=1))).steps["sub"].status == "failed"
