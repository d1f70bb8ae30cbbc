"""The shell, Ask, the history and the Library, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from second_brain.contracts import ConversationTurn
from tests.web.asking import ask, note_pane

LEASE = "We signed the lease for 24 months, ending 31 March 2027."


@pytest.fixture
def flat(keywords_only, brain, notes, write):
    """A note long enough that its lease is out of sight, and one that it links to."""
    chores = "".join(f"## Chore {number}\n\nSweep landing number {number}.\n\n" for number in range(30))
    write("home/Flat.md", f"# Flat\n\n{chores}## Lease\n\n{LEASE}\n\n## Keys\n\nThey are with [[Dev]].\n")
    write("people/Dev.md", "# Dev\n\nOur neighbour at number 16.\n")
    brain.add(notes)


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


def test_the_welcome_moves_on_once_a_folder_is_added_here_or_in_a_terminal(
    keywords_only, brain, notes, write, serve, page, console_errors
):
    write("home/Flat.md", LEASE)
    write("work/Desk.md", "My desk is on the third floor.")
    server = serve()
    page.goto(server.url)
    other = page.context.new_page()
    other.goto(server.url)
    expect(other.get_by_role("heading", name="Add your notes")).to_be_visible()

    page.get_by_label("Folder to add").fill(str(notes / "hoem"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("There is no folder or file at")).to_be_visible()
    assert "404" in console_errors.pop()
    page.get_by_label("Folder to add").fill(f'"{notes / "home"}"')
    page.keyboard.press("Enter")
    for each in (page, other):
        expect(each.get_by_text("Answers come from your 1 note")).to_be_visible()
    expect(page.get_by_label("Question")).to_be_focused()
    expect(ask(page, "When does the lease end?")).to_contain_text(LEASE)

    page.get_by_role("link", name="Library").click()
    page.get_by_label("Folder to add").fill(str(notes / "work"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Folders")).to_contain_text(f"{notes / 'work'}1 note")


def test_the_library_recovers_from_a_failed_request(flat, brain, write, serve, page, console_errors):
    page.goto(serve().url)
    page.get_by_role("link", name="Library").click()
    folders = page.get_by_role("region", name="Folders")
    expect(folders).to_contain_text("2 notes")

    page.route("**/api/status", lambda route: route.abort(), times=1)
    expect(page.get_by_text("This may be out of date")).to_be_visible()
    write("Car.md", "The car is blue.")
    expect(folders).to_contain_text("3 notes")
    expect(page.get_by_text("This may be out of date")).to_be_hidden()
    assert "ERR_FAILED" in console_errors.pop()


def test_every_conversation_can_be_reached_searched_and_deleted(flat, brain, serve, page):
    # Turns without a confidence, as format version 1 has them.
    for number in range(60):
        said = {"user": f"Question {number}?", "assistant": "Ask the Zoë." if number == 3 else "Nothing."}
        turns = [ConversationTurn(role=role, content=content) for role, content in said.items()]
        brain._planner.conversations.add_exchange(f"talk-{number}", turns)
    page.goto(serve().url)
    page.get_by_text("Earlier", exact=True).click()
    links = page.locator(".history a")
    expect(links).to_have_count(50)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(links).to_have_count(60)
    expect(links.nth(50)).to_be_focused()

    page.get_by_label("Search the conversations").fill("ZOË question")
    expect(links).to_have_text([re.compile(r"^Question 3\?")])
    links.click()
    expect(page.locator(".reply")).to_contain_text("Ask the Zoë.")
    expect(page.locator(".confidence")).to_have_count(0)

    page.get_by_text("Earlier", exact=True).click()
    page.get_by_label("Search the conversations").fill("zoë")
    expect(links).to_have_count(1)
    page.get_by_role("button", name="Delete “Question 3?”").press("Enter")
    expect(page.get_by_role("button", name="Keep")).to_be_focused()
    assert len(brain.history()) == 60
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".welcome")).to_be_visible()
    assert {entry.id for entry in brain.history()} == {f"talk-{number}" for number in range(60) if number != 3}


def test_a_conversation_from_the_terminal_has_its_confidence_and_filters(flat, brain, serve, page):
    reply = brain.chat("When does the lease end?", filters={"folder": "home", "without": ["Lisbon"]})
    server = serve()
    page.goto(server.url)
    page.goto(f"{server.origin}/#/ask/{reply.session_id}")
    expect(page.locator(".confidence b")).to_have_text(f"{reply.confidence:.0%}")
    expect(page.get_by_role("list", name="Asked with").locator("li")).to_have_text(["Folder: home", "Without: Lisbon"])
    expect(page.get_by_label("Folder")).to_have_value("home")


def test_a_query_that_a_model_wrote_shows_its_result_and_its_words_as_text(
    keywords_only, anthropic_server, brain, notes, write, serve, page
):
    write("spending.csv", "Date,Category,Amount\n2026-01-04,*pets*,150\n2026-02-09,food,-20\n")
    sql = "SELECT Category, sum(Amount) * 2 AS twice FROM spending GROUP BY 1"
    anthropic_server.queue({"sql": sql, "description": "Sum * 2 <b>each</b>."})
    brain.add(notes)
    brain.chat("What is the total variance of my quarterly outlay?", "variance")
    server = serve()
    page.goto(server.url)
    page.goto(f"{server.origin}/#/ask/variance")
    reply = page.locator(".reply")
    expect(reply).to_contain_text("In its words: Sum * 2 <b>each</b>.")
    expect(reply.locator("pre")).to_have_text(sql)
    expect(reply.get_by_role("list", name="Chart").get_by_role("listitem")).to_have_text(["*pets*300", "food-40"])
    expect(reply.get_by_role("region", name="Result").locator("td")).to_have_text(["*pets*", "300", "food", "-40"])
    reply.get_by_role("button", name="Source 1").click()
    expect(note_pane(page).locator("td")).to_contain_text(["*pets*"])
