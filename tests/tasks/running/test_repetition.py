import signal
from pathlib import Path

import pytest

from second_brain.errors import InvalidPlanError
from tests.tasks.running.steps import (
    DEADLINE,
    SEND,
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

PEOPLE = code("people", "[{'name': 'Ann', 'owes': 3}, {'name': 'Bo', 'owes': 0}, {'name': 'Cy', 'owes': 5}]")
KILL_AT_THE_100TH_READ = """
import itertools, os, signal
from second_brain.tasks.tools import files
reads, read = itertools.count(1), files.read_text
files.read_text = lambda *given: os.kill(os.getpid(), signal.SIGKILL) if next(reads) == 100 else read(*given)
"""


def files_of(report):
    return {file.name: Path(file.path).read_text(encoding="utf-8") for file in report.files}


def test_items_run_side_by_side_and_their_outputs_keep_their_order(gates, brain):
    run_id = approved(brain, plan(each(["a", "b", "c"], step("ask", "write", instruction="${item}"))))
    brain.run(run_id, wait=False)
    until(lambda: len(gates.arrived) == 3)
    gates.open("c")
    until(lambda: item_statuses(brain.run_status(run_id), "ask") == ["running", "running", "succeeded"])
    gates.open()
    assert brain.run(run_id).steps["ask"].output == {"items": [{"text": f"text of {name}"} for name in "abc"]}


def test_a_repeated_write_shows_its_pattern_and_when_picks_the_items(brain):
    letters = save("letter", "out/${item.name}.txt", "You owe ${item.owes}.", pattern="out/*.txt")
    draft = plan(
        PEOPLE, each("${people.result}", letters, when="${item.owes}"), save("list", "l", "${letter.items.path}")
    )
    shown = brain.propose_run(draft).display_markdown
    assert all(text in shown for text in ("write out/*.txt", "each item of `${people.result}`", "when `${item.owes}`"))
    report = ran(brain, draft)
    assert item_statuses(report, "letter") == ["succeeded", "skipped", "succeeded"]
    assert files_of(report) == {
        "out/Ann.txt": "You owe 3.",
        "out/Cy.txt": "You owe 5.",
        "l": '["out/Ann.txt", "out/Cy.txt"]',
    }


def test_an_item_outside_the_pattern_fails_alone_and_is_named(brain):
    write = save("w", "out/${item}.txt", pattern="out/*.txt")
    report = ran(brain, plan(each(["a", "../b", "c"], write), save("later", "later", after=["w"])))
    assert (statuses(report), sorted(files_of(report))) == (
        {"w": "failed", "later": "skipped"},
        ["out/a.txt", "out/c.txt"],
    )
    assert "1 of 3 items failed. w[1] (../b): Writing 'b.txt' was not agreed to." in report.error


@pytest.mark.parametrize(
    ("items", "cause"),
    [("'abc'", "needs a list"), ("list(range(1001))", "may have 1,000"), ("['a', 'b', 'a']", "both write 'a.txt'")],
)
def test_a_list_that_cannot_be_gone_through_fails_before_any_item(brain, items, cause):
    report = ran(brain, plan(code("n", items), each("${n.result}", save("w", "${item}.txt", pattern="*.txt"))))
    assert (cause in report.error, report.files) == (True, [])


def test_a_step_that_is_not_needed_is_skipped_with_its_dependants_and_fails_nothing(brain):
    steps = [
        step("none", "query", sql="SELECT 1 WHERE 0"),
        save("a", "a") | {"when": "${none.rows}"},
        save("b", "b", after=["a"]),
        each("${none}", save("c", "c")),
        save("d", "d") | {"when": "${none.columns}"},
    ]
    report = ran(brain, plan(*steps))
    assert (report.status, list(files_of(report))) == ("succeeded", ["d"])
    assert (statuses(report)["a"], statuses(report)["b"], report.steps["c"].output) == (
        "skipped",
        "skipped",
        {"items": []},
    )


def test_research_may_find_nothing_when_its_answer_is_used_only_if_found(brain):
    used = save("a", "a", "${ask.answer}") | {"when": "${ask.found}"}
    report = ran(brain, plan(step("ask", "research", query="What is my blood type?"), used))
    assert (report.status, statuses(report)["a"]) == ("succeeded", "skipped")


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (save("w", "a", "${item}"), "only in the inputs and when of a step with for_each"),
        (each("${nobody.rows}", save("w", "a")), "unknown step 'nobody'"),
        (each("people.result", save("w", "a")), "must be a list, or one reference"),
        (each([{"name": "Ann"}], append("w", "a", "${item.nme}")), "the item has no 'nme' there, only name"),
        (each([1], save("w", "${item}")), '"pattern"'),
        (save("w", "a") | {"when": "${people.result} > 1"}, "when must be one reference"),
        (save("w", "a") | {"when": "${people.rows}"}, "no field 'rows'"),
        (save("w", "a", "${twice.result}"), "only items"),
        (save("w", "a", "${twice.items.*.text}"), "the items of twice have no field 'text'"),
    ],
)
def test_a_wrong_repetition_is_refused_before_approval(brain, wrong, cause):
    with pytest.raises(InvalidPlanError) as refusal:
        brain.propose_run(plan(PEOPLE, each([1, 2], code("twice", "1")), wrong))
    assert cause in str(refusal.value)


def test_a_step_called_item_keeps_its_meaning_outside_a_repeated_step(brain):
    repeated = each("${item.result}", append("log", "log", "${item}"))
    report = ran(brain, plan(code("item", "[1, 2]"), repeated, save("all", "all", "${item.result}")))
    assert files_of(report) == {"log": "12", "all": "[1, 2]"}


def test_a_kill_among_200_items_repeats_no_finished_one(brain, drive, tmp_path):
    names, word = [f"n{number}" for number in range(200)], tmp_path / "work" / "word"
    word.parent.mkdir()
    word.write_text("before", encoding="utf-8")
    steps = each(names, step("read", "filesystem", path="word")), each(names, append("log", "log", "${item} "))
    run_id = approved(brain, plan(*steps), workspace=word.parent)
    assert drive(run_id, KILL_AT_THE_100TH_READ).wait(DEADLINE) == -signal.SIGKILL
    finished = [
        at for at, status in enumerate(item_statuses(brain.run_status(run_id), "read")) if status == "succeeded"
    ]
    assert 80 < len(finished) < 100

    word.write_text("after", encoding="utf-8")
    report = brain.run(run_id)
    read = [output["content"] for output in report.steps["read"].output["items"]]
    assert ({read[at] for at in finished}, read[120:]) == ({"before"}, ["after"] * 80)
    assert files_of(report)["log"].split() == names


def test_a_replan_does_not_do_a_finished_item_again(brain):
    def logging(step_id, *items):
        return plan(each(list(items), append(step_id, "log", "${item.text}")))

    stuck = ran(brain, logging("log", {"text": "a"}, {"text": None}, {"text": "c"}), host=True)
    brain.replan_run(stuck.run_id, logging("again", *({"text": text} for text in "abca")))
    report = brain.run(stuck.run_id)
    assert (report.status, files_of(report)) == ("succeeded", {"log": "acba"})


def test_an_items_call_that_was_cut_off_is_decided_under_its_steps_name(calls, open_brain):
    first = open_brain()
    run_id = approved(first, plan(each(["Ann", "Bo"], SEND)))
    first.run(run_id, wait=False)
    until(lambda: "succeeded" in item_statuses(first.run_status(run_id), "send"))
    first.close()
    brain = open_brain()
    report = brain.run(run_id)
    assert (statuses(report), sorted(item_statuses(report, "send"))) == ({"send": "unknown"}, ["succeeded", "unknown"])
    brain.settle_step(run_id, "send", "retry")
    assert (brain.run(run_id).status, calls.stat().st_size) == ("succeeded", 3)


def test_a_subplan_is_planned_for_each_item(openai_server, brain):
    openai_server.respond = lambda request: plan(code("n", "1" if "Goal: Count Ann" in request.user else "2"))
    report = ran(brain, plan(each(["Ann", "Bo"], step("sub", "subplan", goal="Count ${item}"))))
    assert [output["n"]["result"] for output in report.steps["sub"].output["items"]] == [1, 2]
