import copy
import random

import pytest

from second_brain import ExecutionPlan, InvalidInputError, InvalidPlanError, Step, WorkingMemory
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.references import resolve
from tests.tasks.drafting import ask, code, draft, file, problems_of, step

CLOSED = {"properties": {"result": {"type": "object", "properties": {"sum": {}}, "additionalProperties": False}}}


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ([], "at least one step"),
        ([7], "steps[0]: a step is an object"),
        ([ask("a"), ask("a")], "a: duplicate step_id"),
        ([ask("a.b")], "letters, digits"),
        ([ask("a", after=["ghost"])], "a: depends on the unknown step 'ghost'"),
        ([ask("a", after=["a"])], "a: depends on itself"),
        ([ask("a", "${a.answer}")], "a: depends on itself"),
        ([ask("a", "${b.answer}"), ask("b", after=["a"])], "circular dependency: a -> b -> a"),
        ([step("a", "shell", {})], "a: steps[0].tool"),
        ([ask("a", timeout=0)], "a: steps[0].timeout"),
        ([step("a", "research", {})], "a: inputs.query: Field required"),
        ([ask("a", 5)], "a: inputs.query"),
        ([step("a", "research", {"query": "x", "top": 1})], "no input 'top', only query"),
        ([file("a", "x", action="append")], "to append takes content"),
        ([ask("a", expected_output={"type": "text"})], "not a usable JSON Schema"),
        ([code("a", expected_output={"type": "integer"})], "an object with result, stdout"),
        ([ask("a", "${ghost.answer}")], "unknown step 'ghost'"),
        ([ask("a"), ask("b", "${a.result}")], "a has no field 'result', only found, answer"),
        ([file("a", "x"), ask("b", "${a.entries}")], "a has no field 'entries'"),
        ([code("a", expected_output=CLOSED), ask("b", "${a.result.total}")], "has no such field"),
        ([code("a", "def broken(:")], "a: the sandbox cannot parse the code"),
        ([code("a"), code("b", "${a.result} + 1")], "pass them in variables"),
        ([step("a", "code_exec", {"code": "1", "variables": {"my-x": 1}})], "not a Python name"),
        ([file("a", "in/../../x", content="")], "outside the workspace"),
        ([file("a", "/x")], "outside the workspace"),
        ([file("a", "C:/x")], "outside the workspace"),
        ([file("a", "*.csv", content="")], "cannot hold *"),
        ([ask("a"), file("b", "${a.answer}", content="")], "must be literal, or come with"),
        ([ask("a"), file("b", "${a.answer}", content="", pattern="${a.answer}")], "pattern must be literal"),
        ([ask("a"), file("b", "${a.answer}", content="", pattern="../*")], "outside the workspace"),
        ([ask("a"), file("b", "x", content="", action="${a.answer}")], "inputs.action"),
        ([ask("a"), step("b", "mcp", {"server": "${a.answer}", "tool": "t"})], "server must be a literal name"),
        ([ask("a"), step("b", "mcp", {"server": "mail", "tool": "t${a.answer}"})], "tool must be a literal name"),
        ([step("a", "mcp", {"server": "bank", "tool": "pay"})], "'bank' is not in the mcp_servers setting"),
        ([step("a", "write", {"instruction": "A poem"})], "needs a chat model"),
    ],
)
def test_a_fault_is_named_once(steps, problem):
    [found] = problems_of(draft(*steps), surroundings=Surroundings(mcp_servers=["mail"]))
    assert problem in found


def test_every_problem_comes_at_once():
    steps = [ask("a", after=["ghost"], timeout=-1), code("b", "1 +"), step("c", "shell", {}), ask("d", after=["c"])]
    problems = problems_of(draft(*steps, checks=[{"type": "guess"}]), {"max_steps": 2})
    assert len(problems) == 6


def test_a_reference_implies_its_dependency_and_may_stand_for_an_object():
    user = step("b", "code_exec", {"code": "total", "variables": "${a.result}"})
    assert checked_plan(draft(user, code("a"))).steps[0].dependencies == ["a"]


def test_identical_reads_merge_and_whatever_named_them_follows():
    check = {"type": "output_matches", "output": "b.answer", "pattern": "March"}
    plan = checked_plan(draft(ask("a"), ask("b"), file("c", "x", content="${a.answer} ${b.answer}"), checks=[check]))
    assert [(each.step_id, each.dependencies) for each in plan.steps] == [("a", []), ("c", ["a"])]
    assert plan.steps[1].inputs["content"] == "${a.answer} ${a.answer}"
    assert plan.success_criteria["checks"][0]["output"] == "a.answer"
    assert checked_plan(plan) == plan


@pytest.mark.parametrize(
    "steps",
    [
        [file("a", "x"), file("b", "x", ["a"], content="new"), file("c", "x", ["b"])],
        [file("a", "x", content="1", action="append"), file("b", "x", content="1", action="append")],
        [ask("a"), ask("b"), ask("c", "${a.answer}"), ask("d", "${b.confidence}")],
        [code("a"), code("b")],
    ],
)
def test_steps_stay_apart_when_merging_would_change_the_meaning(steps):
    assert len(checked_plan(draft(*steps)).steps) == len(steps)


def test_the_duration_is_the_critical_path_of_measured_times():
    measured = Surroundings(step_seconds={"research": 2, "filesystem": 7}.get)
    plan = draft(ask("a"), file("b", "x", ["a"]), ask("c", "Other?", ["a"]), ask("d", after=["b", "c"], timeout=1))
    assert checked_plan(plan | {"estimated_duration": 999}, surroundings=measured).estimated_duration == 10


def test_only_steps_that_use_the_model_cost_and_more_material_costs_more():
    priced = Surroundings(has_model=True, cost_of=lambda read, written: (read + written) / 1e6)
    steps = [ask("a"), *(step("a", "write", {"instruction": "Sum up", "material": "x" * n}) for n in (1, 4001))]
    free, short, long = (checked_plan(draft(each), surroundings=priced).estimated_cost for each in steps)
    assert free == 0 < short
    assert long - short == pytest.approx(0.001)


@pytest.mark.parametrize(
    "limit", [{"max_steps": 1}, {"allowed_tools": ["research"]}, {"max_seconds": 5}, {"max_cost": 0}]
)
def test_constraints_are_enforced(limit):
    plan = draft(ask("a"), step("b", "council", {"request": "Renew?"}))
    [problem] = problems_of(plan, limit, surroundings=Surroundings(has_model=True, cost_of=lambda *_: 0.1))
    assert next(iter(limit)) in problem


def test_a_wrong_constraint_is_named():
    with pytest.raises(InvalidInputError, match="Wrong constraint: max_steps"):
        checked_plan(draft(ask("a")), {"max_steps": "few"})


@pytest.fixture
def memory():
    plan = checked_plan(draft(file("log", "x", content="1", action="append"), ask("bad", "${log.path}?")))
    memory = WorkingMemory(plan=plan)
    memory.record_output("log", {"path": "x", "content": "1"})
    memory.record_failure(plan.steps[1], "Nothing found")
    return memory


def test_a_replan_keeps_finished_steps_whether_or_not_it_lists_them(memory):
    mended = ask("mended", "Where is ${log.path}?")
    for steps in ([mended], [memory.plan.steps[0], mended]):
        plan = checked_plan(draft(*steps), {"max_steps": 1}, memory=memory)
        assert plan.steps == [memory.plan.steps[0], Step(**mended | {"dependencies": ["log"]})]


@pytest.mark.parametrize(
    ("drafted", "problem"),
    [
        (ask("renamed", "${log.path}?"), "repeats the failed step bad unchanged"),
        (ask("log"), "has finished and cannot change"),
        (file("again", "x", content="1", action="append"), "repeats log, which has finished"),
        (ask("new", "${log.path.name}"), "has no 'name'"),
    ],
)
def test_a_replan_is_refused_if_it_repeats_or_misreads_the_past(memory, drafted, problem):
    [found] = problems_of(draft(drafted), memory=memory)
    assert problem in found


def test_a_longer_timeout_counts_as_a_change(memory):
    assert checked_plan(draft(ask("bad", "${log.path}?", timeout=900)), memory=memory).steps[1].timeout == 900


def test_without_the_old_plan_outputs_become_literal_values():
    memory = WorkingMemory(outputs={"old": {"result": "${not.a_reference}"}})
    [new] = checked_plan(draft(ask("new", "About ${old.result}", ["old"])), memory=memory).steps
    assert (new.dependencies, resolve(new.inputs, {})) == ([], {"query": "About ${not.a_reference}"})


def random_graph(chance):
    """A step's dependencies have lower numbers, and are declared or only referred to. s1 needs s0."""
    needs = {
        f"s{n}": [f"s{m}" for m in range(n) if n == 1 or chance.random() < 0.3] for n in range(chance.randint(2, 25))
    }
    steps = []
    for step_id, earlier in needs.items():
        referred = [each for each in earlier if chance.random() < 0.5]
        query = " ".join([step_id, *("${" + each + ".answer}" for each in referred)])
        steps.append(ask(step_id, query, [each for each in earlier if each not in referred]))
    return needs, steps


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_keep_their_edges_and_are_refused_once_damaged(seed):
    chance = random.Random(seed)
    needs, steps = random_graph(chance)
    plan = checked_plan(draft(*chance.sample(steps, len(steps))))
    assert {each.step_id: set(each.dependencies) for each in plan.steps} == {key: set(needs[key]) for key in needs}

    victim = ancestor = chance.choice([step_id for step_id in needs if needs[step_id]])
    while needs[ancestor]:
        ancestor = chance.choice(needs[ancestor])
    damages = [
        (victim, lambda each: each["dependencies"].append(victim), "itself"),
        (victim, lambda each: each["dependencies"].append("ghost"), "unknown"),
        (victim, lambda each: each["inputs"].update(query="${ghost.answer}"), "unknown"),
        (victim, lambda each: each["inputs"].update(query="${s0.result}"), "no field"),
        (victim, lambda each: each.update(step_id=ancestor), "duplicate"),
        (ancestor, lambda each: each["dependencies"].append(victim), "circular"),
        (ancestor, lambda each: each["inputs"].update(query="${" + victim + ".answer}"), "circular"),
    ]
    for step_id, damage, word in damages:
        damaged = copy.deepcopy(steps)
        damage(damaged[int(step_id[1:])])
        chance.shuffle(damaged)
        assert word in " ".join(problems_of(draft(*damaged)))


def test_the_longest_chain_is_accepted_and_a_longer_one_refused():
    chain = [ask(f"s{n}", after=[f"s{n - 1}"] if n else []) for n in range(1001)]
    assert len(checked_plan(draft(*chain[:1000])).steps) == 1000
    assert problems_of(draft(*chain)) == ["steps: there are 1,001, and a plan may have 1,000"]


def test_a_plan_built_in_python_is_bounded_too():
    endless = []
    endless.append(endless)
    for value, problem in [(endless, "nested"), ("x" * 3_000_000, "grows past"), ({1}, "cannot hold a set")]:
        with pytest.raises(InvalidPlanError, match=rf"steps\[0\].inputs.content.*{problem}"):
            checked_plan(ExecutionPlan(steps=[file("a", "x", content=value)]))
