"""Quotations, citations, filters, computed answers and tasks, in a real browser at phone width, on one server."""

import csv
import re
from contextlib import ExitStack
from datetime import datetime

import pytest
from playwright.sync_api import expect

from second_brain import Brain
from tests.conftest import isolate
from tests.web.asking import ask, note_pane, type_question
from tests.web.conftest import in_a_thread

CODE = r"The gate code is *4417*9# and the share is \\nas\_backup."
BOILER = "The boiler was serviced by Okafor Heating."
STEPS = [f"Turn valve {number} a quarter turn to the left and wait for the gauge to settle" for number in range(1, 26)]
SPENDING = [
    (f"2026-{n % 3 + 4:02}-{n // 3 + 1:02}", f"Purchase {n}", ("Food", "Pets")[n % 2], n + 1) for n in range(39)
]
SPENDING += [("2026-06-28", '=HYPERLINK("x")', "Food", 500)]
PROSE = " ".join(f"On day {number} we walked the ridge and slept at a hut." for number in range(90))
NOTES = {
    "home/Gate.md": f"# Gate\n\n{CODE} #access\n",
    "home/Boiler.md": f"# Boiler\n\nIt hangs in the kitchen.\n\n{BOILER}\n",
    "home/Tank.md": "# Draining the tank\n\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(STEPS, 1)),
    "home/Stock.md": "# Stock\n\n| Place | Holds |\n|---|---|\n"
    + "".join(f"| shelf {number} | {'some of the boxes that we have not yet opened ' * 2}|\n" for number in range(300))
    + "| attic | the brass telescope |\n| cellar | coal |\n",
    "travel/Packing.md": "# Packing\n\n- Rucksack\n  - Waterproof\n  - The passport is in the lid pocket\n- Boots\n\n"
    "For the [[Walk]].\n",
    "travel/Walk.md": f"# Walk\n\n{PROSE} The ferryman was called Torquil. {PROSE}\n",
    "travel/Huts.md": "# Huts\n\nWe slept at a hut on the ridge.\n",
    "Work/Backup.md": "# Backup\n\nTo restore the database backup:\n\n```sh\npg_restore *.dump\n  echo _done_\n```\n",
    "money/Expenses.md": "# Expenses\n\n| Date | Item | Category | Amount |\n|---|---|---|---|\n"
    + "".join(f"| {day} | {item} | {category} | £{amount} |\n" for day, item, category, amount in SPENDING),
    "Chores.md": "# Chores\n\n- [ ] Oil the hinge due 2026-06-09\n- [ ] Post the form due 2026-06-10\n"
    "- [ ] Mow the lawn due 2026-06-14\n- [ ] Paint the shed due 2026-06-15\n- [ ] Learn Welsh\n- [x] Buy stamps\n",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The folder of notes, and its server."""
    folder = tmp_path_factory.mktemp("answers")
    for name, text in NOTES.items():
        (folder / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "notes" / name).write_text(text, encoding="utf-8")
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            isolate(patch, folder / "home")
            patch.setenv("SECOND_BRAIN_EMBEDDER", "none")
            with Brain() as brain:
                brain.add(folder / "notes")
            url, _ = in_a_thread(stack, None, port=0)
        yield folder / "notes", url


@pytest.fixture
def page(page, library, origins):
    _, url = library
    origins.add(url.partition("/#")[0])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url)
    expect(page.locator(".welcome")).to_be_visible()
    yield page
    assert page.evaluate("[...document.querySelectorAll('html, #view, #note')].every(e => e.scrollWidth <= innerWidth)")


def open_source(page, reply):
    reply.get_by_role("button", name="Source 1").first.press("Enter")
    expect(note_pane(page)).to_be_focused()
    return note_pane(page)


def copied(page, button):
    button.press("Enter")
    expect(button).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_quoted_words_are_exactly_as_written(page):
    reply = ask(page, "What is the gate code?")
    expect(reply).to_contain_text(CODE)
    expect(open_source(page, reply)).to_contain_text("*4417*9#")


def test_an_old_citation_marks_the_same_words_or_says_that_they_are_gone(page, library):
    note = library[0] / "home/Boiler.md"
    reply = ask(page, "Who serviced the boiler?")

    note.write_text(f"# Boiler\n\nIt is new.\n\nIt hangs in the hall.\n\n{BOILER}\n", encoding="utf-8")
    pane = open_source(page, reply)
    expect(pane.locator("mark")).to_have_text(BOILER)
    expect(pane).to_contain_text("Boiler.md:7")
    page.keyboard.press("Escape")

    note.write_text(NOTES["home/Boiler.md"].replace("Okafor Heating", "Okafor Plumbing"), encoding="utf-8")
    expect(open_source(page, reply).get_by_role("status")).to_contain_text("no longer has the words")
    expect(pane.locator("blockquote")).to_contain_text(BOILER)
    expect(pane.locator("mark")).to_have_count(0)


def test_a_citation_in_a_table_a_list_or_a_long_passage_marks_the_answer_in_the_notes_structure(page):
    pane = open_source(page, ask(page, "Where is the brass telescope?"))
    expect(pane.locator("td mark")).to_have_text(["attic", "the brass telescope"])
    expect(pane.locator("table")).to_have_count(1)
    expect(pane.locator("th")).to_have_text(["Place", "Holds"])
    expect(pane.locator("mark").first).to_be_in_viewport()
    expect(pane).to_contain_text("Part 2 of 2")
    page.keyboard.press("Escape")

    open_source(page, ask(page, "Which pocket is the passport in?"))
    expect(pane.locator("ul > li > ul > li mark")).to_have_text(["The passport is in the lid pocket"])
    page.keyboard.press("Escape")

    open_source(page, ask(page, "What was the ferryman called?"))
    expect(pane.locator("mark")).to_have_text(["The ferryman was called Torquil."])
    expect(pane.locator("mark")).to_be_in_viewport()
    expect(pane.get_by_role("status")).to_have_count(0)


def test_the_note_pane_lists_backlinks_and_related_notes(page):
    pane = open_source(page, ask(page, "What was the ferryman called?"))
    expect(pane.get_by_role("navigation", name="Related notes")).to_contain_text("Huts")
    pane.get_by_role("navigation", name="Linked from").get_by_role("button", name="Packing").press("Enter")
    expect(pane.get_by_role("navigation", name="Links to")).to_contain_text("Walk")


def test_code_can_be_copied(page):
    reply = ask(page, "How do I restore the database backup?")
    assert copied(page, reply.get_by_role("button", name="Copy the code")) == "pg_restore *.dump\n  echo _done_"


def test_a_long_list_can_be_copied_and_goes_on(page):
    reply = ask(page, "How do I drain the tank?")
    shown = reply.locator("ol > li").count()
    numbered = [f"{number}. {step}" for number, step in enumerate(STEPS, 1)]
    assert 1 < shown < len(STEPS)
    assert copied(page, reply.get_by_role("button", name="Copy the list")).splitlines() == numbered[:shown]
    reply.get_by_role("button", name="Show more").press("Enter")
    rest = page.locator(".reply").nth(1).locator("ol > li")
    expect(rest).to_contain_text(STEPS[shown:])
    expect(rest.first).to_have_attribute("value", str(shown + 1))


def test_a_filter_is_one_that_the_notes_have_and_stays_with_its_question(page):
    problem = page.get_by_role("alert")
    page.get_by_text("Filters", exact=True).press("Enter")
    expect(page.locator("#folders option")).to_have_count(4)
    page.get_by_label("From").press_sequentially("03")
    type_question(page, "What is the gate code?")
    expect(problem).to_contain_text("“From” is not a whole date")
    expect(page.get_by_label("From")).to_be_focused()

    page.get_by_role("button", name="Clear filters").press("Enter")
    page.get_by_label("Tags").fill("acces")
    type_question(page, "What is the gate code?")
    expect(problem).to_have_text("Your notes have no tag “acces”. Try access.")
    expect(page.locator(".reply")).to_have_count(0)

    page.get_by_label("Tags").fill("#Access")
    page.get_by_label("Folder").fill("HOME/")
    expect(ask(page, "What is the gate code?")).to_contain_text(CODE)
    page.reload()
    expect(page.get_by_role("list", name="Asked with").locator("li")).to_have_text(["Folder: home", "Tags: access"])


@pytest.mark.parametrize("question", ["What is the gate code?", "What is my blood type?"])
def test_what_filters_leave_out_is_not_said_to_be_missing_and_they_can_be_lifted(page, question):
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Folder").fill("work")
    reply = ask(page, question)
    expect(reply).to_contain_text("Not within these filters")
    expect(reply).not_to_contain_text("Your notes don't have this")
    reply.get_by_role("button", name="Ask without filters").press("Enter")
    expect(page.locator(".reply").nth(1)).to_contain_text(CODE if "gate" in question else "Your notes don't have this")
    expect(page.get_by_role("list", name="Asked with")).to_have_count(1)


def test_a_computed_answer_has_a_chart_and_rows_that_sort_download_and_open(page):
    expect(ask(page, "Total expenses by month")).to_contain_text("The total of Amount by month, over 40 rows")
    page.reload()
    totals = [sum(row[3] for row in SPENDING if row[0][6] == month) for month in "456"]
    chart = page.get_by_role("list", name="Chart")
    months = ("April", "May", "June")
    expect(chart.get_by_role("listitem")).to_have_text([f"{m} 2026£{t}" for m, t in zip(months, totals, strict=True)])
    widths = [bar.bounding_box()["width"] for bar in chart.locator("rect").all()]
    assert [width / widths[2] for width in widths] == pytest.approx([t / totals[2] for t in totals], abs=0.01)

    # The largest is beyond the rows that a reply keeps.
    table, by_amount = page.get_by_role("region", name="Rows used"), page.get_by_role("columnheader", name="Amount")
    for order, amounts in {"ascending": ["1", "2", "3"], "descending": ["500", "39", "38"]}.items():
        by_amount.get_by_role("button").press("Enter")
        expect(by_amount).to_have_attribute("aria-sort", order)
        assert table.locator("td.number").all_inner_texts()[:3] == amounts
    page.get_by_role("button", name="Show more").press("Enter")
    expect(table.locator("tbody tr")).to_have_count(40)

    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").press("Enter")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["Amount"]) for row in rows] == sorted((row[3] for row in SPENDING), reverse=True)
    assert rows[0]["Item"] == '\'=HYPERLINK("x")'

    table.get_by_role("button", name="Open Expenses:35").press("Enter")
    expect(note_pane(page).locator("mark")).to_have_text([*SPENDING[30][:3], "£31"])
    expect(note_pane(page).locator("mark").first).to_be_in_viewport()


def test_tasks_are_grouped_by_when_they_are_due_and_open_their_note(page):
    page.clock.set_fixed_time(datetime(2026, 6, 10, 12))  # A Wednesday.
    page.get_by_role("link", name="Tasks").press("Enter")
    groups = {
        "Overdue": ["Oil the hinge"],
        "This week": ["Post the form", "Mow the lawn"],
        "Later": ["Paint the shed"],
        "Undated": ["Learn Welsh"],
    }
    for title, tasks in groups.items():
        expect(page.get_by_role("region", name=title).get_by_role("button")).to_have_text(list(map(re.compile, tasks)))
    page.get_by_role("button", name="Mow the lawn").press("Enter")
    expect(note_pane(page).locator("li mark")).to_have_text(["Mow the lawn due 2026-06-14"])
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Mow the lawn")).to_be_focused()
