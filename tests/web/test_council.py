"""The Council view in Chromium, with a stand-in for the chat model."""

import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from second_brain import Brain
from tests.stand_ins.chat_server import failure
from tests.stand_ins.council_script import ARCHITECT, CLEAR, LEAD, NOTE, VAGUE, Script, cycle_of, except_for
from tests.stand_ins.plans import writing

DEVIL = "Devil's Advocate"


@pytest.fixture(autouse=True)
def added(keywords_only, write, notes, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")
    write("Billing.md", NOTE)
    with Brain() as brain:
        brain.add(notes)


@pytest.fixture
def convene(page, serve):
    def convene(request, *, questions=True):
        page.goto(serve().url)
        page.get_by_role("link", name="Council", exact=True).click()
        page.get_by_label("Ask me questions first").set_checked(questions)
        page.get_by_label("What should the council decide?").fill(request)
        page.get_by_label("What should the council decide?").press("Enter")

    return convene


def test_questions_lead_to_a_streamed_debate_and_an_answer_to_save_and_plan(anthropic_server, page, convene):
    script, second_cycle = Script({LEAD: ["against", "for", "for"], DEVIL: ["against"] * 3}), threading.Event()

    def respond(request):
        if cycle_of(request) == 2:
            second_cycle.wait(60)
        return script(request)

    anthropic_server.respond = respond
    convene(VAGUE)
    question, settled = page.get_by_role("region", name="Question"), page.get_by_label("Answers and assumptions")
    expect(question).to_contain_text("What is going wrong")
    question.get_by_role("button", name="Things break").click()
    expect(question).to_contain_text("Which alternatives")
    question.get_by_role("button", name="Skip", exact=True).click()
    expect(settled).to_contain_text("not known")

    settled.get_by_role("button", name="Revisit: What is going wrong").click()
    expect(question).to_contain_text("So far: Things break")
    expect(page.get_by_label("Your answer")).to_be_focused()
    page.keyboard.type("Invoices are late")
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("Invoices are late")
    page.get_by_label("Your answer").press("Enter")
    expect(settled).to_contain_text("Invoices are late")
    expect(settled).not_to_contain_text("Things break")
    question.get_by_role("button", name="Skip all").click()

    answer, first_view = page.get_by_label("Recommendation"), page.get_by_label(f"{LEAD}, First views")
    expect(first_view).to_contain_text("I am against it.")
    expect(first_view).to_contain_text("four incidents last quarter")
    page.reload()
    expect(page.get_by_role("article")).to_have_count(5)
    expect(answer).to_have_count(0)
    page.get_by_role("article").last.scroll_into_view_if_needed()
    second_cycle.set()
    page.get_by_role("button", name="Read the answer").click()
    expect(answer.get_by_role("heading", name="Recommendation")).to_be_in_viewport()
    expect(page.get_by_text("is deliberating")).to_have_count(0)
    expect(page.get_by_label(f"{LEAD}, Cycle 2")).to_contain_text("was against")
    expect(answer).to_contain_text("Extract billing, starting with invoices")
    expect(answer.get_by_role("article")).to_contain_text(DEVIL)
    expect(page.get_by_role("img", name=f"{LEAD}: against, then for, then for.")).to_be_visible()

    answer.get_by_role("button", name="Save as a note").click()
    expect(answer.get_by_role("status")).to_contain_text("Saved to")
    saved = Path(answer.get_by_role("status").inner_text().removeprefix("Saved to "))
    assert "Extract billing" in saved.read_text(encoding="utf-8")
    first_view.locator(".markdown").get_by_role("button", name="Source 1").click()
    expect(page.locator("mark").first).to_contain_text("billing")

    anthropic_server.queue(writing())
    answer.get_by_role("button", name="Plan this").click()
    expect(page.get_by_role("button", name="Approve and run")).to_be_visible()
    assert "Extract billing" in anthropic_server.requests[-1].text


def test_a_persona_that_fails_is_shown_and_a_failed_chair_can_be_tried_again(anthropic_server, page, convene):
    without_one = except_for(ARCHITECT, failure(400, "the architect is away"))
    anthropic_server.respond = except_for("Chair", failure(400, "the chair is away"), without_one)
    convene(CLEAR, questions=False)
    expect(page.get_by_label(f"{ARCHITECT}, First views")).to_contain_text("could not speak")
    expect(page.get_by_role("alert").filter(has_text="the chair is away")).to_be_visible()
    anthropic_server.respond = without_one
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_label("Recommendation")).to_contain_text(f"Not heard in every cycle: {ARCHITECT}.")


def test_with_no_chat_model_there_is_evidence_and_the_debate_waits_for_one(page, convene, serve, request):
    convene(CLEAR, questions=False)
    expect(page.get_by_label("Evidence only")).to_contain_text("four incidents last quarter")
    expect(page.get_by_role("button", name="Save as a note")).to_have_count(0)
    page.get_by_role("link", name="New council").click()
    expect(page.get_by_text("can gather evidence, but cannot debate")).to_be_visible()
    request.getfixturevalue("remote_model")
    page.goto(serve().url)
    page.get_by_role("link", name="Council", exact=True).click()
    page.locator("a[href^='#/council/']").click()
    page.get_by_role("button", name="Hold the debate now").click()
    expect(page.get_by_label("Recommendation")).to_contain_text("Extract billing")
