"""Runs in Chromium: the rows read, repeated steps, the files written, and going on after a cancel or an outage."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from second_brain import Brain
from tests.stand_ins.chat_server import Reply, failure
from tests.stand_ins.plans import step
from tests.web.looking import fits_a_phone, press, visit

pytestmark = pytest.mark.usefixtures("billing_note")
SPENDING = "| Item | Amount |\n|---|---|\n| Servers | 1200 |\n| Support | 34.5 |\n| =1+1 | 0 |\n"


@pytest.fixture
def open_run(page, serve, notes):
    def open_run(steps, **plan):
        with Brain(notes=notes) as brain:
            report = brain.propose_run({"steps": steps, **plan})
        visit(page, serve(notes), f"plans/{report.run_id}")
        return Path(report.workspace)

    return open_run


def node(page, name):
    return page.get_by_label("The plan's graph").get_by_role("button", name=name, exact=True)


def test_repeated_and_skipped_steps_are_drawn_and_the_files_can_be_read_and_downloaded(page, write, open_run):
    write("Spending.md", SPENDING)
    each = step("each", "filesystem", path="${item.Item}.md", pattern="*.md", content="# Due\n<b>${item.Amount}</b>")
    steps = [
        step("rows", "query", sql="SELECT Item, Amount FROM spending"),
        step("large", "query", sql="SELECT Item FROM spending WHERE Amount > 5000"),
        step("save", "filesystem", path="out/all.csv", content="${rows}"),
        each | {"for_each": "${rows.rows}", "when": "${item.Amount}", "dependencies": ["save"]},
        step("warn", "filesystem", path="large.txt", content="${large.rows}") | {"when": "${large.rows}"},
    ]
    workspace = open_run(steps)
    expect(node(page, "each: pending, repeated, conditional")).to_contain_text("for each")
    expect(page.get_by_label("Step warn")).to_contain_text("only when${large.rows}")
    press(page, "Approve and run")
    expect(node(page, "each: succeeded, repeated, 3 of 3 items done, conditional")).to_contain_text("3/3")
    expect(node(page, "warn: skipped, conditional")).to_contain_text("skipped")
    expect(page.get_by_label("Step each")).to_contain_text("3 items · 2 succeeded · 1 skipped")
    expect(page.get_by_label("Step rows").get_by_role("row")).to_have_count(4)

    files = page.get_by_label("Files written")
    expect(files.get_by_role("heading", name="3 files written")).to_be_visible()
    expect(files.get_by_role("cell")).to_have_text(["Servers", "1200", "Support", "34.5", "'=1+1", "0"])
    press(page, "Preview Support.md")
    expect(files.get_by_role("heading", name="Due")).to_be_visible()
    expect(files.get_by_role("paragraph").filter(has_text="<b>34.5</b>")).to_be_visible()
    assert fits_a_phone(page)
    with page.expect_download() as download:
        press(page, "Download out/all.csv")
    assert download.value.suggested_filename == "all.csv"
    assert download.value.path().read_bytes() == (workspace / "out" / "all.csv").read_bytes()


def test_a_goal_is_declined_or_approved_with_its_rows_and_what_is_not_checked(
    page, serve, notes, write, openai_server, console_errors
):
    write("Spending.md", SPENDING + "".join(f"| Thing {number} | {number} |\n" for number in range(4, 41)))
    steps = [
        step("rows", "query", sql="SELECT Item, Amount FROM spending"),
        step("save", "filesystem", path="all.csv", content="${rows}"),
    ]
    criteria = {"checks": [{"type": "file_exists", "path": "all.csv"}]}
    declining = {"declined": "Prices are on the web.", "missing": ["Today's prices"]}
    openai_server.queue(declining, {"steps": steps, "success_criteria": criteria})
    visit(page, serve(notes), "plans")
    page.get_by_label("Goal").fill("List my spending at today's prices")
    press(page, "Make a plan")
    declined = page.get_by_role("status").filter(has_text="Prices are on the web.")
    expect(declined.get_by_role("listitem")).to_have_text("Today's prices")
    assert "422" in console_errors.pop()

    page.get_by_label("Goal").fill("List my spending")
    press(page, "Make a plan")
    read, checks = page.get_by_label("Step rows").get_by_label("Read from your notes"), page.get_by_label("Checks")
    expect(read.get_by_role("cell", name="Thing 5")).to_be_visible()
    expect(read).to_contain_text(" of 40 rows")
    expect(checks).to_contain_text("What is in all.csv is not checked.")
    assert fits_a_phone(page)
    press(page, "Approve and run")
    expect(page.get_by_label("State of the run").locator(".badge")).to_have_text(["succeeded", "not verified"])
    expect(checks).to_contain_text("passed all.csv exists")
    expect(checks).to_contain_text("No check could tell a wrong result from a right one.")


def test_a_double_click_approves_once_and_a_cancel_or_an_outage_repeats_no_step(page, openai_server, open_run):
    openai_server.respond = lambda _: Reply("Too late", delay=120)
    steps = [
        step("log", "filesystem", path="log.txt", action="append", content="Once"),
        step("slow", "write", instruction="Say ${log.path}"),
    ]
    workspace, state, asked = open_run(steps), page.get_by_label("State of the run"), []
    page.on("request", lambda request: request.method == "POST" and asked.append(request.url.rpartition("/")[2]))
    page.get_by_role("button", name="Approve and run").click()
    expect(node(page, "slow: running")).to_be_visible()
    # Whichever button has come to lie under the pointer.
    page.get_by_role("button", name="Cancel the run").dispatch_event("click", {"detail": 2})
    expect(page.get_by_label("Files written")).to_contain_text("log.txt")
    assert asked == ["approve"]

    press(page, "Cancel the run")
    expect(state).to_contain_text("cancelled")
    openai_server.respond = lambda _: failure(503, retry_after=0)
    press(page, "Resume")
    expect(page.get_by_role("paragraph").filter(has_text="when the chat model is back")).to_be_visible()
    openai_server.respond = lambda _: "Hello"
    press(page, "Resume")
    expect(state).to_contain_text("succeeded")
    assert (workspace / "log.txt").read_text(encoding="utf-8") == "Once"
