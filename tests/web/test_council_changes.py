"""Changing a council's course in Chromium: stopping, revisiting, starting over, and answering in a stale tab."""

import pytest
from playwright.sync_api import expect

from tests.stand_ins.chat_server import failure
from tests.stand_ins.council_script import (
    ARCHITECT,
    CLEAR,
    LEAD,
    PREPARER,
    SEATS,
    VAGUE,
    Script,
    cycle_of,
    except_for,
    speaker_of,
)
from tests.stand_ins.plans import writing
from tests.web.looking import fits_a_phone, press, visit

pytestmark = pytest.mark.usefixtures("billing_note", "local_model")


@pytest.fixture
def open_council(page, serve, notes):
    return lambda session_id: visit(page, serve(notes), f"council/{session_id}")


def test_a_debate_is_stopped_and_concluded_from_what_was_said(page, council, open_council, second_cycle):
    open_council(council(VAGUE).session_id)
    press(page, "Skip all")
    expect(page.get_by_role("article")).to_have_count(len(SEATS))
    assert fits_a_phone(page)
    press(page, "Stop and conclude")
    answer = page.get_by_label("Recommendation")
    expect(answer).to_contain_text("stopped after cycle 1, because it was asked to")
    expect(answer.get_by_role("heading", name="Recommendation")).to_be_focused()
    expect(answer.get_by_role("heading", name="Not known").locator("..")).to_contain_text("What is going wrong")
    expect(answer).not_to_contain_text("Assumptions")


def test_starting_over_is_asked_about_first(page, council, open_council, local_model):
    local_model.respond = except_for("Chair", failure(400, "the chair is away"))
    open_council(council(VAGUE).session_id)
    press(page, "Things break")
    expect(page.get_by_label("Answers and assumptions")).to_contain_text("Things break")
    press(page, "Skip all")
    press(page, "Start over…")
    expect(page.get_by_role("alertdialog").get_by_role("button", name="Keep it")).to_be_focused()
    page.keyboard.press("Escape")
    page.reload()
    expect(page.get_by_label("Answers and assumptions")).to_contain_text("Things break")
    press(page, "Start over…")
    press(page, "Start over")
    expect(page.get_by_role("region", name="Question")).to_contain_text("What is going wrong")
    expect(page.get_by_role("article")).to_have_count(0)


def test_a_revisited_council_keeps_its_old_answer_and_plans_under_a_short_title(
    page, council, open_council, local_model
):
    session_id = council(VAGUE).session_id
    council(session_id=session_id, skip="all")
    wordy = "Leave billing where it is. " + "The invoices are late for other reasons. " * 20
    local_model.respond = except_for("Chair", lambda usual, _: usual | {"recommendation": wordy})
    open_council(session_id)
    page.get_by_role("button", name="Revisit: What is going wrong").press("Enter")
    expect(page.get_by_role("region", name="Question")).to_contain_text("So far: Not known.")
    answer, earlier = page.get_by_label("Recommendation"), page.get_by_label("Earlier answer")
    expect(answer).to_contain_text("Extract billing")
    page.get_by_label("Your answer").fill("Invoices are late")
    page.get_by_label("Your answer").press("Enter")
    expect(answer).to_contain_text("Leave billing where it is")
    expect(earlier).to_contain_text("Extract billing, starting with invoices")
    expect(earlier).to_contain_text("Now: “Invoices are late”. Before: not known.")
    assert fits_a_phone(page)

    local_model.queue(writing())
    press(page, "Plan this")
    expect(page.get_by_role("button", name="Approve and run")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Carry out the decision on “{VAGUE}”")
    assert "Leave billing where it is" in local_model.requests[-1].text


def test_an_answer_from_a_stale_tab_is_kept_and_can_replace_the_other(page, council, open_council):
    session_id = council(VAGUE).session_id
    open_council(session_id)
    page.get_by_label("Your answer").fill("Invoices are late")
    council(session_id=session_id, answer="Things break")
    page.get_by_label("Your answer").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Your answer was not sent")
    expect(page.get_by_label("Your unsent answer")).to_be_focused()
    page.reload()
    expect(page.get_by_label("Your unsent answer")).to_have_value("Invoices are late")
    assert [answer.text for answer in council(session_id=session_id).answers] == ["Things break"]
    assert fits_a_phone(page)
    press(page, "Use my answer instead")
    expect(page.get_by_label("Answers and assumptions")).to_contain_text("Invoices are late")
    expect(page.get_by_role("alert")).to_have_count(0)

    council(session_id=session_id, skip=True)
    press(page, "Skip all")
    expect(page.get_by_role("alert")).to_contain_text("moved on in another window")
    assert council(session_id=session_id).status == "clarifying"


def test_a_choice_shows_who_is_for_which_option_and_what_was_looked_up(page, write, serve, notes, local_model):
    write("Spending.md", "| Item | Amount |\n|---|---|\n| Servers | 1200 |\n| Support | 34 |\n")
    script, total = Script(), "SELECT sum(Amount) AS total FROM spending"

    def respond(request):
        speaker = speaker_of(request)
        if speaker == PREPARER:
            return script(request) | {"searches": ["falconry"], "queries": ["SELECT * FROM spendng"]}
        if speaker == "Chair":
            return script(request) | {"option": "A service", "agreeing": list("ABCDE")}
        if speaker == ARCHITECT and cycle_of(request) == 1:
            return script(request) | {"option": "A module", "queries": [total]}
        moved = {"change_reason": "The total is low."} if speaker == ARCHITECT else {}
        return script(request) | {"option": "A module" if speaker == LEAD else "A service"} | moved

    local_model.respond = respond
    visit(page, serve(notes), "council")
    page.get_by_text("Options to choose among").press("Enter")
    page.get_by_label("Options, one a line").fill("- A service\n\n2. A module")
    page.get_by_label("What should the council decide?").fill(CLEAR)
    press(page, "Convene the council")
    answer = page.get_by_label("Recommendation")
    expect(answer.locator(".badge").first).to_have_text("A service")
    expect(page.get_by_label("Options", exact=True).get_by_role("listitem")).to_have_text(["A service", "A module"])
    expect(answer.get_by_role("article")).to_contain_text("for: A module")
    expect(page.get_by_label(f"{ARCHITECT}, Cycle 2")).to_contain_text("was for: A module")
    expect(page.get_by_role("img", name=f"{ARCHITECT}: for: A module, then for: A service")).to_be_visible()

    page.locator("summary", has_text="Looked up in your notes").press("Enter")
    lookups = page.get_by_label("Lookups").get_by_role("listitem")
    expect(lookups).to_contain_text(["falconry", "The nearest is spending", f"{ARCHITECT} queried {total}"])
    assert fits_a_phone(page)
    lookups.last.get_by_role("button").press("Enter")
    expect(page.get_by_role("complementary", name="Note")).to_contain_text("1234")
    expect(page.get_by_role("complementary", name="Note")).not_to_contain_text("A memory")
