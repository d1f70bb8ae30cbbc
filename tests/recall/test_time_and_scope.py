import os
from datetime import date, datetime

import pytest


def names(reply):
    return [os.path.basename(source.path) for source in reply.sources]


def test_a_newer_dated_note_leads_and_both_dates_are_shown(examples):
    text = examples.chat("When is the launch?").response_text
    assert text.index("27 October") < text.index("15 September")
    assert "25 August 2026" in text
    assert "21 April 2026" in text


def test_a_files_time_never_proves_that_one_note_replaces_another(brain, notes, write):
    os.utime(write("plan.md", "The launch is on 15 September."), (1e9, 1e9))
    write("update.md", "The launch has moved to 27 October.")
    brain.add(notes)
    assert "replaces" not in brain.chat("When is the launch?").response_text


def test_a_logs_headings_take_their_years_from_the_order_of_entries(keywords_only, brain, notes, write):
    write("log.md", "---\ndate: 2024-11-30\n---\n## November 30th\n\nsowed\n\n## April 29th\n\nharvested\n")
    brain.add(notes)
    assert brain.chat("sowed").sources[0].date == date(2024, 11, 30)
    assert brain.chat("harvested").sources[0].date == date(2025, 4, 29)


@pytest.mark.parametrize(
    "filters",
    [{"since": "2026-06-01"}, {"until": "2025-12-31"}, {"tags": ["#Rare"]}, {"folder": "old"}, {"file_type": "txt"}],
)
def test_filters_apply_before_the_results_are_cut(brain, notes, write, filters):
    for number in range(70):
        write(f"2026-03-01 {number}.md", f"Tomato tomato tomato {number}.")
    name = "2025-01-01" if "until" in filters else "2026-07-01"
    write(f"old/{name}.txt", "A long day of weeding, digging and raking, with one tomato. #rare")
    brain.add(notes)
    assert names(brain.chat("tomato", filters=filters, mode="fast")) == [f"{name}.txt"]


def test_last_week_prefers_that_week_even_when_written_down_later(brain, notes, write):
    write("2026-01-10.md", "Ran 12 km along the river.")
    write("2026-06-15.md", "Ran 8 km along the river on Saturday.")
    brain.add(notes)
    reply = brain.chat("How far did I run last week?", now=datetime(2026, 6, 17))
    assert names(reply) == ["2026-06-15.md", "2026-01-10.md"]


def test_a_year_in_a_history_question_is_just_a_word(brain, notes, write):
    write("2026-02-01.md", "In 1351 Parliament passed the Statute of Labourers to hold wages down.")
    brain.add(notes)
    assert brain.chat("What did Parliament pass in 1351?").action_taken == "proceed"


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("rent before June 2026", "2025-11-03.md"),
        ("rent after May 2026", "2026-07-06.md"),
        ("What did I write before 2026?", "2025-11-03.md"),
        ("What did I write since June 2026?", "2026-07-06.md"),
        ("Q3 roadmap", "2026-02-01.md"),
    ],
)
def test_a_limit_prefers_its_notes_and_a_quarter_can_be_the_subject(
    keywords_only, brain, notes, write, question, first
):
    write("2025-11-03.md", "My rent is 900 a month.")
    write("2026-07-06.md", "My rent is 1,050 a month.")
    write("2026-02-01.md", "The Q3 roadmap is offline sync.")
    brain.add(notes)
    reply = brain.chat(question, now=datetime(2026, 12, 1))
    assert names(reply)[0] == first
    assert reply.action_taken != "escalate"


def test_yesterday_lists_that_days_notes(examples):
    reply = examples.chat("What did I write yesterday?", now=datetime(2026, 3, 15))
    assert (reply.action_taken, names(reply)) == ("proceed", ["2026-03-14.md"])


def test_an_overview_shows_distinct_notes_and_says_when_there_are_more(examples):
    reply = examples.chat("What do I know about Rex?")
    assert len(set(names(reply))) == len(reply.sources)
    assert names(reply)[0] == "Rex.md"
    assert "There are more notes" in reply.response_text


@pytest.mark.usefixtures("keywords_only")
class TestLinks:
    def test_an_alias_finds_its_note(self, brain, notes, write):
        write("Robert.md", "---\naliases: [Bobby]\n---\nHis birthday is on 3 May.")
        write("Anne.md", "Her birthday is on 9 June.")
        brain.add(notes)
        assert names(brain.chat("Bobby birthday"))[0] == "Robert.md"

    def test_a_list_of_links_leads_to_its_note_and_ranks_below_it(self, brain, notes, write):
        write("Index.md", "- [[Levain|sourdough starter]]\n- [[Other]]\n")
        write("Levain.md", "Feed it daily with equal weights of flour and water.")
        brain.add(notes)
        assert names(brain.chat("sourdough starter")) == ["Levain.md", "Index.md"]
