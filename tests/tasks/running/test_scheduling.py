import random
from pathlib import Path

import pytest

from second_brain.errors import InvalidPlanError
from tests.tasks.running.steps import approved, code, gated, plan, ran, save, statuses, step, until


def test_values_pass_between_steps_and_the_checks_verify_the_run(brain):
    checks = [
        {"type": "file_contains", "path": "n.txt", "text": "42"},
        {"type": "output_equals", "output": "n.result", "value": 42},
    ]
    updates = []
    draft = plan(code("n", "6 * 7"), save("out", "n.txt", "is ${n.result}"), checks=checks, tone=["It is polite"])
    report = brain.run(approved(brain, draft), on_update=updates.append)
    assert (report.status, report.verified, updates[-1]) == ("succeeded", True, report)
    assert Path(report.workspace, "n.txt").read_text(encoding="utf-8") == "is 42"
    assert sorted(check.outcome for check in report.checks) == ["passed", "passed", "unchecked"]
    steps = ["step_running", "step_succeeded"] * 2
    assert [event.kind for event in report.audit] == ["proposed", "approved", "started", *steps, "succeeded"]


def test_prose_verifies_nothing_and_a_failed_check_fails_the_run(brain):
    in_prose = ran(brain, plan(save("a", "a.txt"), goals=["It works"]))
    assert (in_prose.status, in_prose.verified) == ("succeeded", False)
    missed = ran(brain, plan(save("a", "a.txt"), checks=[{"type": "file_exists", "path": "b.txt"}]))
    assert (missed.status, missed.verified) == ("failed", False)
    assert "b.txt" in missed.error


def test_dependants_of_a_failed_step_are_skipped_and_other_branches_finish(brain):
    wrong = code("bad", "'text'", expect={"properties": {"result": {"type": "integer"}}})
    report = ran(brain, plan(wrong, save("b", "b", after=["bad"]), save("c", "c", after=["b"]), save("other", "d")))
    assert statuses(report) == {"bad": "failed", "b": "skipped", "c": "skipped", "other": "succeeded"}
    assert report.status == "failed"
    assert "expected_output" in report.error


def test_a_step_that_never_ends_is_stopped_at_its_timeout(brain):
    report = ran(brain, plan(code("loop", "while True: pass", timeout=0.3)))
    assert statuses(report) == {"loop": "failed"}


def test_a_step_does_not_wait_for_steps_that_it_does_not_need(gates, open_brain):
    brain = open_brain()
    run_id = approved(brain, plan(gated("slow"), gated("quick"), gated("next", after=["quick"])))
    gates.open("quick")
    assert brain.run(run_id, wait=False).status == "running"
    until(lambda: "next" in gates.arrived)
    report = brain.run_status(run_id)
    assert (report.steps["slow"].status, report.interrupted) == ("running", False)
    gates.open()
    assert brain.run(run_id).status == "succeeded"


def test_no_more_steps_run_at_once_than_the_setting_allows(open_brain):
    report = ran(open_brain({"parallel_steps": 3}), plan(*(save(f"s{n}", f"{n}.txt") for n in range(9))))
    running = most = 0
    for event in report.audit:
        running += {"step_running": 1, "step_succeeded": -1}.get(event.kind, 0)
        most = max(most, running)
    assert most == 3


def test_research_that_finds_nothing_fails_only_if_its_answer_is_used(brain):
    look = step("look", "research", query="What is my blood type?")
    assert ran(brain, plan(look, save("s", "n", "is ${look.confidence}"))).status == "succeeded"
    assert statuses(ran(brain, plan(look, save("s", "n", "${look.answer}")))) == {"look": "failed", "s": "skipped"}


def test_on_random_graphs_no_step_starts_before_its_dependencies(brain):
    for seed in range(12):
        chance = random.Random(seed)
        needs = {f"s{n}": [f"s{m}" for m in range(n) if chance.random() < 0.25] for n in range(chance.randint(3, 16))}
        broken = {name for name in needs if chance.random() < 0.1}
        steps = [
            step(name, "filesystem", after, path=f"no-{name}") if name in broken else save(name, name, after=after)
            for name, after in needs.items()
        ]
        chance.shuffle(steps)
        report, finished, expected = ran(brain, plan(*steps)), set(), {}
        for event in report.audit:
            assert event.kind != "step_running" or finished.issuperset(needs[event.step_id]), seed
            finished |= {event.step_id} if event.kind == "step_succeeded" else set()
        for name, after in needs.items():
            reached = all(expected[other] == "succeeded" for other in after)
            expected[name] = "skipped" if not reached else "failed" if name in broken else "succeeded"
        assert statuses(report) == expected, seed

        one, other = chance.sample(steps, 2)
        other["dependencies"].append(one["step_id"])
        one["dependencies"].append(chance.choice([other["step_id"], one["step_id"], "nowhere"]))
        with pytest.raises(InvalidPlanError, match=one["step_id"]):
            brain.propose_run(plan(*steps))
