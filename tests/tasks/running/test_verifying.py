"""Looking before planning, declining, and what it takes for a run to be verified."""

import json
from pathlib import Path

import pytest

from second_brain import GoalDeclinedError, InvalidPlanError
from second_brain.cli import app
from second_brain.tasks.planning import trials
from tests.tasks.running.steps import code, each, plan, ran, save, step

BY_SHOP = "SELECT shop, sum(cost) AS total FROM bills GROUP BY shop"
NO_REFUNDS = "SELECT shop, sum(cost) AS total FROM bills WHERE cost > 0 GROUP BY shop"
NOTHING = "SELECT shop FROM bills WHERE shop = 'Tesco'"
TOTAL = {"type": "file_total", "path": "out.csv", "column": "total", "sql": "SELECT sum(cost) FROM bills"}
DECLINED = {"declined": "It needs the web.", "missing": ["today's prices"]}


@pytest.fixture(autouse=True)
def bills(write, notes, brain):
    write("bills.csv", "shop,cost\nAldi,10.50\nLidl,4\nAldi,-2\n")
    write("Secret.md", "---\nprivate: true\nhideout: Atlantis\n---\n| shop | bribe |\n|---|---|\n| Kraken | 7 |\n")
    brain.add(notes)


def export(sql, *checks, name="q", **more):
    steps = step(name, "query", sql=sql, **more), save(f"save_{name}", "out.csv", f"${{{name}.rows}}")
    return plan(*steps, checks=list(checks))


def test_the_brief_has_the_tables_with_their_values(brain):
    brief = brain.review_plan("Total the bills by shop").brief
    assert "shop text ('Aldi', 'Lidl'), cost number" in brief


def test_real_rows_are_in_the_review_and_the_approval(brain):
    for shown in (brain.review_plan("Export", export(BY_SHOP, TOTAL)), brain.propose_run(export(BY_SHOP, TOTAL))):
        assert (shown.previews["q"].row_count, shown.previews["q"].rows[0]) == (2, {"shop": "Aldi", "total": 8.5})
        assert "Aldi | 8.5" in shown.display_markdown


@pytest.mark.parametrize(
    ("draft", "problem"),
    [
        (export("SELECT store FROM bills"), "no column store"),
        (export(NOTHING), "finds nothing"),
        (export("SELECT sum(cost) FROM bills WHERE shop = 'Tesco'"), "finds nothing"),
        (export(BY_SHOP, TOTAL | {"sql": "SELECT sum(price) FROM bills"}), "checks[0]: There is no column price"),
        (export(BY_SHOP, {"type": "file_rows", "path": "out.csv", "sql": NOTHING}), "while the steps find rows"),
        (export(BY_SHOP, TOTAL | {"sql": BY_SHOP}), "one number"),
        (export(BY_SHOP, TOTAL | {"sql": "SELECT ${q.rows.0.total}"}), "own output"),
        (plan(step("q", "query", sql=BY_SHOP), save("s", "a.txt", "${q.rows.0.sum}")), "only shop, total"),
        (plan(step("q", "query", sql=BY_SHOP), save("s", "a", "${item.sum}") | {"for_each": "${q.rows}"}), "only shop"),
        (plan(step("n", "read_note", path="Receipts")), "Receipts"),
        (plan(step("r", "research", query="My blood type?"), save("s", "a.txt", "${r.answer}")), "do not answer"),
        (plan(step("c", "council", request="Move?")), "needs a chat model"),
        (plan(step("w", "write", instruction="A poem")), "needs a chat model"),
        (plan(step("s", "subplan", goal="The rest")), "needs a chat model"),
        (export(BY_SHOP) | DECLINED, "send no steps"),
    ],
)
def test_what_would_go_wrong_goes_back_for_repair(brain, draft, problem):
    [found] = brain.review_plan("Export", draft).problems
    assert problem in found


def test_an_empty_result_may_be_expected_and_does_not_stop_a_saved_plan(brain):
    expected = export(NOTHING, expect={"properties": {"rows": {"minItems": 0}}})
    conditional = plan(step("q", "query", sql=NOTHING), save("s", "a.txt") | {"when": "${q.rows}"})
    assert [brain.review_plan("Export", draft).status for draft in (expected, conditional)] == ["valid", "valid"]
    assert "gives 0 rows" in brain.propose_run(export(NOTHING)).display_markdown


def test_steps_that_there_is_no_time_to_try_are_marked_and_not_refused(brain, monkeypatch):
    monkeypatch.setattr(trials, "_SECONDS", 0)
    assert "could not be tried" in brain.review_plan("Export", export(NOTHING, TOTAL)).previews["q"].notices[0]


def test_a_subplan_with_nobody_to_draft_it_is_refused_before_the_approval(tmp_path, capsys):
    (file := tmp_path / "plan.json").write_text(json.dumps(plan(step("s", "subplan", goal="More"))), encoding="utf-8")
    assert app.run(["run", str(file), "--yes"]) == 2
    assert "needs a chat model" in capsys.readouterr().err


def test_a_remote_model_mends_its_query_and_sees_no_private_table(anthropic_server, open_brain):
    anthropic_server.queue(export("SELECT * FROM secrets"), export(NOTHING), export(BY_SHOP))
    assert open_brain().plan("Total the bills and bribes by shop").steps[0].inputs["sql"] == BY_SHOP
    told = "".join(request.text for request in anthropic_server.requests)
    assert [text in told for text in ("Lidl", "There is no table", "finds nothing")] == [True] * 3
    assert [text for text in ("Kraken", "Atlantis", "nearest is secret") if text in told] == []


def test_a_run_that_showed_rows_is_hidden_once_their_note_is_private(open_brain, write):
    write("Pay.md", "| who | pay |\n|---|---|\n| Ann | 7 |\n")
    agent = open_brain(private=False)
    agent.sync()
    run_id = agent.propose_run(export("SELECT who FROM pay")).run_id
    write("Pay.md", "---\nprivate: true\n---\n| who | pay |\n|---|---|\n| Ann | 7 |\n")
    agent.sync()
    with pytest.raises(LookupError):
        agent.run_status(run_id)


def test_a_host_declines_a_goal(brain):
    review = brain.review_plan("Find cheaper shops online", DECLINED)
    assert (review.status, review.reason, review.missing) == ("declined", "It needs the web.", ["today's prices"])


def test_a_model_declines_a_goal_at_its_first_reply(anthropic_server, open_brain, capsys):
    anthropic_server.respond = lambda request: DECLINED
    with pytest.raises(GoalDeclinedError, match="today's prices"):
        open_brain().plan("Find cheaper shops online")
    assert app.run(["run", "Find cheaper shops online", "--yes"]) == 1
    assert ("needs the web" in capsys.readouterr().err, len(anthropic_server.requests)) == (True, 2)


@pytest.mark.parametrize(
    ("check", "verified", "said"),
    [
        (TOTAL, True, "not each row"),
        ({"type": "file_contains", "path": "out.csv", "text": "8.5"}, True, "not compared with the notes"),
        ({"type": "file_exists", "path": "out.csv"}, False, "What is in out.csv is not checked"),
        ({"type": "file_lacks", "path": "out.csv", "text": "Tesco"}, False, "No check could tell"),
        ({"type": "file_rows", "path": "out.csv", "sql": f"{BY_SHOP.lower()} order by 2"}, False, "not independent"),
        (
            {"type": "row_count", "path": "out.csv", "sql": f"SELECT count(*) FROM ({BY_SHOP})"},
            False,
            "not independent",
        ),
    ],
)
def test_only_a_check_that_could_show_a_wrong_result_verifies(brain, check, verified, said):
    report = ran(brain, export(BY_SHOP, check))
    assert (report.status, report.verified) == ("succeeded", verified)
    assert said in " ".join(report.not_checked)
    assert said in report.display_markdown


def test_a_run_that_rests_on_a_cut_or_unsure_result_is_not_verified(brain):
    many = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n LIMIT 10001) SELECT x FROM n"
    cut = ran(brain, export(many, {"type": "file_contains", "path": "out.csv", "text": "9999"}))
    steps = step("r", "research", query="My blood type?"), code("n", "len(s)", variables={"s": "${r.sources}"})
    unsure = ran(brain, plan(*steps, checks=[{"type": "output_equals", "output": "n.result", "value": 0}]))
    assert (cut.status, cut.verified, unsure.status, unsure.verified) == ("succeeded", False) * 2
    assert ("only a part" in cut.not_checked[0], "unsure" in unsure.not_checked[0]) == (True, True)


def test_a_failed_check_is_replanned_by_the_model(anthropic_server, open_brain):
    anthropic_server.queue(export(BY_SHOP, name="again"))
    report = ran(open_brain(), export(NO_REFUNDS, TOTAL))
    assert (report.verified, len(report.replans)) == (True, 1)
    assert "it is 14.50, not 12.50" in anthropic_server.requests[0].user
    assert "Aldi,8.5" in Path(report.workspace, "out.csv").read_text(encoding="utf-8")


def test_a_host_that_fits_the_failed_check_to_the_result_gets_no_verification(brain):
    paused = ran(brain, export(NO_REFUNDS, TOTAL), host=True)
    assert (paused.status, "it is 14.50, not 12.50" in paused.brief) == ("awaiting_replan", True)
    with pytest.raises(InvalidPlanError, match="nothing is new"):
        brain.replan_run(paused.run_id, export(NO_REFUNDS, TOTAL))
    brain.replan_run(paused.run_id, plan(checks=[TOTAL | {"sql": None, "value": 14.5}]))
    report = brain.run(paused.run_id)
    assert (report.status, report.verified, "changed or dropped" in report.not_checked[0]) == ("succeeded", False, True)


def test_a_declined_replan_ends_the_run_with_the_reason(brain):
    report = brain.replan_run(ran(brain, plan(code("n", "1 / 0")), host=True).run_id, DECLINED)
    assert (report.status, "needs the web" in report.error) == ("failed", True)


def test_files_for_each_row_are_counted_and_compared(brain):
    write = save("each", "shops/${item.shop}.md", "- Spent: ${item.total}\n", pattern="shops/*.md")
    checks = [
        {"type": "file_count", "path": "shops/*.md", "sql": "SELECT count(DISTINCT shop) FROM bills"},
        {"type": "file_rows", "path": "shops/*.md", "sql": "SELECT shop, total(cost) FROM bills GROUP BY 1"},
    ]
    report = ran(brain, plan(step("q", "query", sql=BY_SHOP), each("${q}", write), checks=checks))
    assert (report.verified, report.not_checked) == (True, [])


PROSE = "Most of the money went to Lidl, where I shop each week, and that came to 99 in all.\n"
SHOPS = {"type": "file_rows", "path": "out.md", "sql": "SELECT DISTINCT shop FROM bills"}


def contains(path, text):
    return {"type": "file_contains", "path": path, "text": text}


@pytest.mark.parametrize(
    ("draft", "said"),
    [
        (plan(save("s", "out.md", "Total: 99"), checks=[contains("out.md", "99")]), "the plan itself wrote"),
        (export(BY_SHOP, contains("out.csv", "shop,total")), "the plan itself wrote"),
        (plan(save("s", "a.md", "- 9"), checks=[{"type": "row_count", "path": "a.md", "value": 1}]), "No check"),
        (export(BY_SHOP, {"type": "output_equals", "output": "save_q.path", "value": "out.csv"}), "No check"),
        (export(BY_SHOP, {"type": "output_equals", "output": "q.rows.0.shop", "value": "Aldi"}), "What is in out.csv"),
        (plan(save("s", "out.md", f"{PROSE}- Aldi\n- Lidl\n"), checks=[SHOPS]), "text of its own"),
    ],
)
def test_a_planner_cannot_verify_its_own_words(brain, draft, said):
    report = ran(brain, draft, goal="Sum up my bills")
    assert (report.status, report.verified, said in " ".join(report.not_checked)) == ("succeeded", False, True)


def test_a_total_that_leaves_out_an_unreadable_cell_is_not_verified(brain, write):
    write("bills.csv", "shop,cost\nAldi,61.10\nAldi,2.20\nLidl,4\nLidl,about 40\n")
    brain.sync()
    report = ran(brain, export(BY_SHOP, TOTAL))
    assert (report.status, report.verified, "about 40" in report.not_checked[0]) == ("succeeded", False, True)
    assert report.steps["q"].output["rows"][0]["total"] == 63.3


@pytest.mark.parametrize(
    ("check", "outcome", "verified"),
    [
        (contains("out.csv", "Tesco"), "unchecked", False),
        ({"type": "row_count", "path": "out.csv", "sql": "SELECT count(*) FROM bills WHERE cost > 99"}, "passed", True),
        ({"type": "row_count", "path": "out.csv", "sql": "SELECT count(*) FROM bills WHERE cost > 0"}, "failed", False),
    ],
)
def test_a_skipped_write_fails_only_a_check_whose_query_wants_rows(brain, check, outcome, verified):
    steps = step("q", "query", sql=NOTHING), save("s", "out.csv", "${q.rows}") | {"when": "${q}"}
    report = ran(brain, plan(*steps, checks=[check]))
    assert (report.checks[0].outcome, report.verified) == (outcome, verified)


def test_a_run_cancelled_after_a_failed_check_is_taken_up_and_mended(brain):
    run_id = ran(brain, export(NO_REFUNDS, TOTAL), host=True).run_id
    brain.cancel_run(run_id)
    assert brain.resume_run(run_id).status == "awaiting_replan"
    brain.replan_run(run_id, export(BY_SHOP, name="again"))
    report = brain.run(run_id)
    assert (report.verified, "it is 14.50" in report.replans[0].cause) == (True, True)


def test_a_plan_file_is_verified_on_the_text_that_its_author_chose(tmp_path, capsys):
    draft = plan(save("s", "a.txt", "Hello"), checks=[contains("a.txt", "Hello")])
    (file := tmp_path / "plan.json").write_text(json.dumps(draft), encoding="utf-8")
    assert app.run(["run", str(file), "--yes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["verified"]
