from pathlib import Path

import pytest

from tests.stand_ins.chat_server import Reply, failure
from tests.stand_ins.council_script import Script
from tests.tasks.running.steps import (
    DEADLINE,
    append,
    approved,
    code,
    each,
    item_statuses,
    plan,
    ran,
    save,
    statuses,
    step,
    until,
)
from tests.tasks.running.test_faults import DIE_AFTER_A_STEP, DIE_WITH_A_DRAFT

BEGUN = append("begun", "log", "begun")


def log_of(report):
    return Path(report.workspace, "log").read_text(encoding="utf-8")


def test_a_cancelled_run_goes_on_without_repeating_a_finished_step_or_item(gates, brain):
    asking = each(["a", "b"], step("ask", "write", instruction="${item}", after=["begun"]))
    run_id = approved(brain, plan(BEGUN, asking, append("end", "log", " ${ask.items.text}")))
    gates.open("a")
    brain.run(run_id, wait=False)
    until(lambda: item_statuses(brain.run_status(run_id), "ask") == ["succeeded", "running"] and "b" in gates.arrived)
    assert statuses(brain.cancel_run(run_id)) == {"begun": "succeeded", "ask": "skipped", "end": "skipped"}
    gates.open()
    report = brain.resume_run(run_id)
    assert (report.status, sorted(gates.arrived)) == ("succeeded", ["a", "b", "b"])
    assert log_of(report) == 'begun ["text of a", "text of b"]'


def test_a_run_that_was_declined_awaits_approval_again(brain):
    proposed = brain.propose_run(plan(BEGUN))
    brain.cancel_run(proposed.run_id)
    report = brain.resume_run(proposed.run_id)
    assert (report.status, statuses(report)) == ("awaiting_approval", {"begun": "pending"})
    brain.approve_run(report.run_id, report.fingerprint)
    assert log_of(brain.run(report.run_id)) == "begun"


def test_a_wider_replan_that_was_declined_is_not_agreed_to_by_resuming(brain):
    run_id = ran(brain, plan(code("n", "1 / 0")), host=True).run_id
    brain.cancel_run(run_id)
    assert "ZeroDivisionError" in brain.resume_run(run_id).brief
    brain.replan_run(run_id, plan(save("more", "more")))
    brain.cancel_run(run_id)
    report = brain.resume_run(run_id)
    assert (report.status, report.widened, report.files) == ("awaiting_approval", ["write more"], [])


def test_a_write_that_was_killed_and_then_cancelled_is_made_on_resuming(brain, drive):
    run_id = approved(brain, plan(BEGUN))
    assert drive(run_id, DIE_WITH_A_DRAFT).wait(DEADLINE) == 9
    brain.cancel_run(run_id)
    assert log_of(brain.resume_run(run_id)) == "begun"


def test_a_step_that_finished_just_before_a_crash_and_a_cancel_is_not_run_again(gates, brain, drive):
    gates.open()
    run_id = approved(brain, plan(step("ask", "write", instruction="a")))
    assert drive(run_id, DIE_AFTER_A_STEP).wait(DEADLINE) == 9
    brain.cancel_run(run_id)
    assert (brain.resume_run(run_id).status, gates.arrived) == ("succeeded", ["a"])


@pytest.mark.parametrize(
    ("needs_the_model", "reply", "status"),
    [
        (step("s", "write", instruction="A letter"), lambda request: "Dear Ann", 503),
        (step("s", "council", request="Should we renew the lease?"), Script(), 429),
        (step("s", "subplan", goal="Count"), lambda request: plan(code("n", "1")), 401),
        (code("s", "1 / 0"), lambda request: plan(code("n", "1")), 500),
    ],
    ids=["write", "council", "subplan", "replan"],
)
def test_a_run_waits_out_a_models_outage(openai_server, brain, needs_the_model, reply, status):
    openai_server.respond = lambda request: failure(status)
    waiting = ran(brain, plan(BEGUN, needs_the_model))
    assert (waiting.status, waiting.interrupted, waiting.replans, log_of(waiting)) == ("running", True, [], "begun")
    assert f"HTTP {status}" in waiting.error
    assert "brain council" not in waiting.error
    openai_server.respond = reply
    report = brain.run(waiting.run_id)
    assert (report.status, report.error, log_of(report)) == ("succeeded", None, "begun")


def test_an_outage_is_not_put_to_every_item(openai_server, open_brain):
    openai_server.respond = lambda request: failure(401)
    report = ran(
        open_brain({"parallel_steps": 2}), plan(each(list("abcdef"), step("s", "write", instruction="${item}")))
    )
    assert (len(openai_server.requests), item_statuses(report, "s")) == (2, ["pending"] * 6)


def test_a_refusal_is_no_outage(openai_server, open_brain):
    openai_server.queue(Reply("No.", stop="refusal"))
    assert ran(open_brain({"most_replans": 0}), plan(step("s", "write", instruction="A letter"))).status == "failed"
