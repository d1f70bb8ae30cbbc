import json

import pytest

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def lockers(write, notes, run):
    write("Gym.md", "---\ndate: 2024-01-05\nopen: daily\n---\nMy locker 47 is by the door. [[Pool]]")
    write("Pool.md", "---\ndate: 2026-03-01\n---\nThe other locker is 47 steps away.")
    run("add", notes)


def test_search_takes_the_query_as_the_phrase_when_only_one_is_given(run, lockers):
    for words in [
        ["locker", "47", "--exact"],
        ["--exact", "locker 47"],
        ["--exact", "--top-k=3", "locker 47"],
        ["door", "--exact", "locker 47"],
        ["locker", "--without", "steps"],
        ["locker", "--where", "open=daily"],
    ]:
        out = run("search", "--mode", "fast", *words).out
        assert "Gym.md" in out
        assert "Pool.md" not in out
    assert run("search", "--exact") == (2, "", "Error: Missing argument 'QUERY'.\n")


def test_search_by_date_shows_the_dates_and_ask_and_chat_take_the_filters(run, lockers):
    out = run("search", "locker door", "--sort", "date", "--mode", "fast").out
    assert out.index("2026-03-01") < out.index("2024-01-05")
    for command in (["ask", "locker"], ["chat"]):
        reply = json.loads(run(*command, "--without", "door", "--mode", "fast", "--json", input="locker\n").out)
        assert [source["title"] for source in reply["sources"]] == ["Pool"]


def test_related_lists_links_backlinks_and_nearest_notes(run, lockers, notes):
    gym, pool = notes / "Gym.md", notes / "Pool.md"
    out = f"Gym  {gym}\n\nLinks:\n  {pool}\n\nBacklinks: none\n\nNearest by keywords:\n  {pool}\n"
    assert run("related", "Gym") == (0, out, "")
    assert json.loads(run("related", "Pool", "--json").out)["backlinks"] == [str(gym)]


def test_chat_saves_what_it_is_told_to_remember_on_yes_and_then_finds_it(run, home):
    out = run("chat", "--mode", "fast", input="Remember that the key is under the pot\nYes\nWhere is the key?\n").out
    [note] = (home / "inbox").glob("*.md")
    offer, saved, *answer = out.splitlines()
    assert (offer, saved) == ('Save "the key is under the pot" as a note? [y/N]', f"Saved {note}")
    assert "under the pot" in " ".join(answer)


@pytest.mark.parametrize("reply", ["", "\n", "no\nyes\n", "/quit\n", "Where is locker 47?\n"])
def test_chat_saves_nothing_without_a_yes_and_still_answers_a_question(run, lockers, home, reply):
    out = run("chat", "--mode", "fast", input=f"remember that the key is lost\n{reply}").out
    assert out.splitlines()[1] == "Not saved."
    assert ("by the door" in out) == ("locker" in reply)
    assert not list(home.glob("inbox/*.md"))


def test_a_question_that_starts_with_remember_is_a_question(run, lockers):
    assert "Save" not in run("chat", "--mode", "fast", input="Remember that locker by the door?\n").out


def test_tasks_can_be_limited_to_notes_with_a_property(run, write, notes):
    write("Roof.md", "status:: active\n\n- [ ] Call the roofer")
    write("Shed.md", "status:: parked\n\n- [ ] Buy felt")
    rows = json.loads(run("tasks", "--notes", notes, "--where", "status=Active", "--json").out)["rows"]
    assert [row["text"] for row in rows] == ["Call the roofer"]
