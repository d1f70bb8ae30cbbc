"""What the browser tests of Ask do again and again."""

from playwright.sync_api import expect


def type_question(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_label("Question", exact=True).press("Enter")


def ask(page, question):
    """Type a question, and give its reply."""
    reply = page.locator(".reply").nth(page.locator(".reply").count())
    type_question(page, question)
    expect(reply).to_be_visible()
    return reply


def note_pane(page):
    return page.get_by_role("complementary", name="Note")
