"""The shell, Ask, the note pane and the Library, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

LEASE = "We signed the lease for 24 months, ending 31 March 2027."


@pytest.fixture
def flat(keywords_only, brain, notes, write):
    """A note long enough that its lease is out of sight, and one that it links to."""
    chores = "".join(f"## Chore {number}\n\nSweep landing number {number}.\n\n" for number in range(30))
    write("home/Flat.md", f"# Flat\n\n{chores}## Lease\n\n{LEASE}\n\n## Keys\n\nThey are with [[Dev]].\n")
    write("people/Dev.md", "# Dev\n\nOur neighbour at number 16.\n")
    brain.add(notes)


def ask(page, question):
    """Type a question, and give its reply."""
    reply = page.locator(".reply").nth(page.locator(".reply").count())
    page.get_by_label("Question").fill(question)
    page.get_by_label("Question").press("Enter")
    expect(reply).to_be_visible()
    return reply


def note_pane(page):
    return page.get_by_role("complementary", name="Note")


def test_a_conversation_goes_from_options_to_a_cited_note_and_survives_a_reload(
    examples_home, monkeypatch, serve, page
):
    monkeypatch.setenv("SECOND_BRAIN_HOME", str(examples_home))
    server = serve()
    page.goto(server.url)

    question = ask(page, "What dose did the vet prescribe?")
    expect(question).to_contain_text("Needs a detail")
    assert server.token not in page.url
    question.get_by_role("button", name="Rex").click()
    answer = page.locator(".reply.proceed")
    expect(answer.locator(".confidence")).to_have_text(re.compile(r"^\d+% confidence$"))
    expect(question.get_by_role("button", name="Miso")).to_be_disabled()
    expect(answer.locator("mark")).to_have_text("The vet prescribed 50 mg of carprofen once a day.")
    confidence = answer.locator(".confidence").inner_text()

    answer.get_by_role("button", name="Source 1: Rex").click()
    expect(note_pane(page).locator("mark")).to_contain_text(["mg"])
    page.get_by_label("Question").fill("And how often")
    page.reload()

    expect(answer.locator(".confidence")).to_have_text(confidence)
    expect(note_pane(page).locator("mark").first).to_be_in_viewport()
    expect(page.get_by_label("Question")).to_have_value("And how often")
    answer.get_by_text("Why this confidence").click()
    expect(answer.get_by_role("columnheader", name="Signal")).to_be_visible()

    page.get_by_role("link", name="New conversation").click()
    expect(page.get_by_role("heading", name="What would you like to know?")).to_be_visible()
    expect(note_pane(page)).to_be_hidden()
    expect(ask(page, "What is my blood type?")).to_contain_text("Not found")
    page.get_by_text("Earlier", exact=True).click()
    page.get_by_role("link", name="What dose did the vet prescribe?").first.click()
    expect(answer.locator(".confidence")).to_have_text(confidence)


def test_the_keyboard_alone_reaches_the_highlighted_passage_and_comes_back_at_phone_width(flat, serve, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve().url)
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type("When does the lease end?\n")
    cited = page.get_by_role("button", name="Source 1: Flat")
    expect(cited).to_be_visible()
    assert page.locator("#view").evaluate("view => view.scrollWidth <= innerWidth")

    # Back past "Why this confidence" and the list of sources.
    for _ in range(3):
        page.keyboard.press("Shift+Tab")
    expect(cited).to_be_focused()
    page.keyboard.press("Enter")
    expect(note_pane(page).locator("mark")).to_have_text(LEASE)
    expect(note_pane(page).locator("mark")).to_be_in_viewport()
    expect(note_pane(page).get_by_text("Sweep landing number 0.")).not_to_be_in_viewport()
    note_pane(page).get_by_role("button", name="Dev").first.press("Enter")
    expect(note_pane(page)).to_contain_text("Our neighbour")

    page.keyboard.press("Escape")
    expect(cited).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_label("Question")).to_be_focused()
    expect(page.get_by_label("Question")).to_have_value("")


def test_an_escalation_carries_the_question_over_or_offers_to_drop_the_filters(anthropic_server, flat, serve, page):
    page.goto(serve().url)
    question = "Should we renew the lease & stay, or buy?"
    reply = ask(page, question)
    for offer in ("Convene the council", "Make a plan"):
        reply.get_by_role("link", name=offer).click()
        expect(page.locator("main:not(.ask) textarea").first).to_have_value(question)
        page.go_back()

    page.get_by_role("link", name="New conversation").click()
    expect(page.locator(".welcome")).to_be_visible()
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Folder").fill("people")
    page.keyboard.press("Escape")
    expect(page.get_by_text("1 filter on")).to_be_focused()
    ask(page, "When does the lease end?").get_by_role("button", name="Ask without filters").click()
    expect(page.locator(".reply.proceed")).to_contain_text(LEASE)


def test_markup_in_a_note_or_a_question_stays_text(keywords_only, brain, notes, write, serve, page):
    server = serve()
    script = "<script>document.title = 'ran'</script>"
    # Another origin to the browser, which is all the same this test's own server.
    picture = server.origin.replace("127.0.0.1", "localhost") + "/icon.svg"
    write(
        "Shed.md",
        f"# Shed\n\nThe shed padlock code is 4417. {script} ![plan]({picture}) <img src={picture}> "
        "[open](javascript:alert(1))\n",
    )
    brain.add(notes)
    page.goto(server.url)

    ask(page, "What is the shed padlock code?").get_by_role("button", name="Source 1").click()
    expect(note_pane(page)).to_contain_text(script)
    expect(note_pane(page).locator("mark")).to_contain_text(["4417"])
    ask(page, f"<img src={picture}>")
    expect(page.get_by_role("heading", name=f"<img src={picture}>")).to_be_visible()
    expect(page.locator(":is(main, aside) :is(script, img, [href^=javascript])")).to_have_count(0)
    expect(page).to_have_title("Ask · Second Brain")


def test_an_empty_library_says_how_to_start_and_then_follows_the_indexing(
    keywords_only, brain, notes, write, serve, page
):
    server = serve()
    page.goto(server.origin)
    expect(page.get_by_role("alert")).to_contain_text("needs its token")
    page.goto(server.url)
    expect(page.get_by_text("brain add ~/notes")).to_be_visible()
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("heading", name="Connect a chat model")).to_be_visible()
    expect(page.get_by_role("heading", name="Add your notes")).to_be_visible()

    write("Flat.md", LEASE)
    write("Scan.pdf", b"not a PDF")
    [skipped] = brain.add(notes).skipped

    expect(page.get_by_role("region", name="Folders")).to_contain_text(f"{notes}1 note")
    expect(page.get_by_role("region", name="Skipped files")).to_contain_text(skipped.path + skipped.reason)
    expect(page.get_by_role("region", name="Providers")).to_contain_text("localavailable")
    expect(page.get_by_role("heading", name="Add your notes")).to_be_hidden()

    body = page.locator("body")
    light = body.evaluate("body => getComputedStyle(body).backgroundColor")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(body).not_to_have_css("background-color", light)
