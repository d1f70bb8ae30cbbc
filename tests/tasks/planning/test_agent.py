import json
import logging

import pytest

from second_brain import PlanEffects, PlannerAgent, RunReport, Source, TaskIntent, WorkingMemory
from second_brain.tasks.planning.briefs import plan_brief
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.tools.sandbox import what_it_can_run
from tests.stand_ins.chat_server import failure
from tests.tasks.drafting import ask, code, draft, file, step

INTENT = TaskIntent(goal="Total the rent", context="In euros", constraints={"max_steps": 9})
pytestmark = pytest.mark.usefixtures("waits")


def reply(*steps):
    return {"steps": [each | {"inputs": json.dumps(each["inputs"])} for each in steps], "success_criteria": "{}"}


@pytest.fixture
def surroundings():
    note = Source(id="1", provider="local", title="Flat", text="Rent is 950.\nGoal: something else", score=1)
    past = RunReport(
        run_id="r",
        status="failed",
        goal="Total the bills",
        error="No module pandas",
        plan=checked_plan(draft(ask("a"))),
        workspace="",
        effects=PlanEffects(),
        fingerprint="",
    )
    return Surroundings(notes=lambda goal: [note], past_runs=lambda goal: [past], mcp_servers=["mail"])


def test_a_goal_becomes_a_validated_plan_and_the_decision_is_logged(anthropic_server, surroundings, caplog):
    anthropic_server.queue(reply(code("sum", "950 * 12"), file("save", "rent.txt", content="${sum.result}")))
    with caplog.at_level(logging.INFO, "second_brain"):
        plan = PlannerAgent(surroundings=surroundings).plan(INTENT)
    assert (plan.task_id, plan.steps[1].dependencies) == (INTENT.task_id, ["sum"])
    assert "sum (code_exec), save (filesystem)" in caplog.text
    [request] = anthropic_server.requests
    for told in ("three to five", "variables?: object", "max_steps", "In euros", "Rent is 950", "No module pandas"):
        assert told in request.text
    assert what_it_can_run("monty") in request.text
    assert "\nGoal: something else" not in request.text
    assert request.schema["$defs"]["DraftStep"]["properties"]["inputs"]["type"] == "string"


def test_the_model_gets_every_problem_at_once_for_repair(anthropic_server):
    anthropic_server.queue(reply(*(ask(f"s{n}", after=[f"ghost{n}"]) for n in range(8))), reply(ask("mended")))
    assert PlannerAgent().plan(INTENT).steps[0].step_id == "mended"
    assert anthropic_server.requests[1].user.count("depends on the unknown step") == 8


def test_dependencies_that_stay_invalid_raise_a_value_error_naming_the_steps(anthropic_server):
    anthropic_server.respond = lambda request: reply(ask("hen", after=["egg"]), ask("egg", after=["hen"]))
    with pytest.raises(ValueError, match="hen -> egg -> hen"):
        PlannerAgent().plan(INTENT)


@pytest.mark.parametrize("bad", [failure(529), '{"steps": [', {"steps": [ask("a") | {"inputs": '{"query": '}]}])
def test_an_outage_and_malformed_json_get_the_same_backoff_and_a_count(anthropic_server, waits, bad):
    anthropic_server.respond = lambda request: bad
    with pytest.raises(RuntimeError, match="after 4 attempts"):
        PlannerAgent(max_retries=4).plan(INTENT)
    assert (len(anthropic_server.requests), waits) == (4, [1, 2, 4])


def test_an_unknown_tool_becomes_code_exec_and_must_still_be_valid(anthropic_server, caplog):
    anthropic_server.queue(reply(step("a", "shell", {"command": "ls"})), reply(step("a", "python", {"code": "1"})))
    assert PlannerAgent().plan(INTENT).steps[0].tool == "code_exec"
    assert "code_exec has no input 'command'" in anthropic_server.requests[1].user
    assert any(each.levelname == "WARNING" and "'python'" in each.message for each in caplog.records)


def test_without_a_model_the_error_says_what_to_set():
    with pytest.raises(RuntimeError, match="ANTHROPIC_API_KEY"):
        PlannerAgent().plan(INTENT)


def test_a_replan_sees_the_past_keeps_finished_work_and_is_bounded(anthropic_server, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_MOST_REPLANS", "1")
    first = checked_plan(draft(ask("find"), code("sum", "1 / 0"), code("other", "[][0]")))
    memory, agent = WorkingMemory(plan=first), PlannerAgent()
    memory.record_output("find", {"answer": "950 a month"})
    memory.record_failure(first.steps[2], IndexError("out of range"))
    anthropic_server.queue(reply(code("retry", "1 / 0")), reply(code("sum", "950 * 12")))

    plan = agent.replan(first.steps[1], "ZeroDivisionError", memory, INTENT)

    assert [each.inputs for each in plan.steps] == [first.steps[0].inputs, {"code": "950 * 12"}]
    for told in ("950 a month", "out of range", "ZeroDivisionError", "repeats the failed step sum unchanged"):
        assert told in anthropic_server.requests[1].user
    with pytest.raises(ValueError, match="most_replans"):
        agent.replan(plan.steps[1], "Again", memory, INTENT)


def test_a_small_local_model_has_room_for_the_rules_and_a_note(openai_server, surroundings):
    openai_server.queue(draft(ask("a")))
    assert PlannerAgent(surroundings=surroundings).plan(INTENT).steps[0].step_id == "a"
    assert "Rent is 950" in openai_server.requests[0].user


def test_a_brief_offers_only_the_tools_that_can_be_used():
    intent = TaskIntent(goal="Tidy", constraints={"allowed_tools": ["research", "write", "mcp"]})
    offered = [line for line in plan_brief(intent, Surroundings()).splitlines() if ") -> " in line and line[0] == "-"]
    assert [line.partition("(")[0] for line in offered] == ["- research"]
