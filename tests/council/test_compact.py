"""Compact replies fit a host, say each thing once and lose nothing."""

import json
import re

import pytest

from second_brain import InvalidInputError
from second_brain.council.compact import PASSAGES_FIRST
from tests.stand_ins.council_script import CLEAR, VAGUE

TOPICS = ["walrus", "heron", "badger", "otter", "falcon", "marten", "beaver", "osprey", "weasel", "plover"]
WORDY = '"Café" \\ 日本 ' * 330


@pytest.fixture(autouse=True)
def long_notes(billing_note, write):
    for topic in TOPICS:
        write(f"{topic}.md", f"The {topic} said " + '"never", ' * 80 + "and left.")


def pages(host):
    """The latest reply and those after it, each checked for its size."""
    first, replies = host.reply, [host.reply]
    while replies[-1].next_page:
        replies.append(host.send(page=replies[-1].next_page))
    assert all(len(json.dumps(reply.model_dump(mode="json"), ensure_ascii=False)) < 8000 for reply in replies)
    host.reply = first
    return replies


def passages(replies):
    return [line for reply in replies for line in reply.shared_brief.splitlines() if re.match(r"\[\d+\] ", line)]


def test_the_largest_council_fits_and_sends_every_passage_once(hosting, brain):
    seats = [persona.name for persona in brain.council_personas()][:8]
    options = [f"{topic} {'way ' * 27}" for topic in TOPICS[:8]]
    host = hosting(compact=True, personas=seats, options=options, context="Why? " * 4000, searches=TOPICS, depth="deep")
    sent = pages(host)
    with_one_more = passages(sent)[: len(passages(sent[:1])) + 1]
    assert len(json.dumps("\n".join(with_one_more), ensure_ascii=False)) > PASSAGES_FIRST
    turn = {"argument": WORDY, "position": WORDY[:600], "option": "1"}
    for _ in range(2):
        host.speak(*[turn] * 8)
        sent += pages(host)
    numbers = [int(line[1:].partition("]")[0]) for line in passages(sent)]
    assert numbers == list(range(1, len(host.session.discussion.sources) + 1))
    assert len(numbers) > len(TOPICS)

    host.speak({"recommendation": WORDY, "option": "1", "next_steps": ["The last step."]})
    shown = "\n".join(reply.display_markdown for reply in pages(host))
    assert (shown.count("日本"), "The last step." in shown) == (330 + 7 * (330 + 50), True)


def test_a_later_step_has_only_what_is_new_and_a_resume_has_it_all(hosting):
    host = hosting(compact=True, context="Hiring is frozen.")
    assert "What would change this decision?" in host.reply.shared_brief
    [found] = passages([host.send(searches=["walrus"])])
    assert "walrus" in found
    replying = host.speak()
    assert (passages([replying]), "Nobody is free" in replying.model_dump_json()) == ([], False)
    whole = host.send().shared_brief
    assert all(words in whole for words in (CLEAR, "Hiring is frozen.", found, "four incidents", "Nobody is free"))


def test_the_answer_has_the_advice_the_dissent_and_its_sources_on_one_line(hosting):
    host = hosting(compact=True, cycles=1)
    host.speak({}, {"stance": "against", "position": "Move it."})
    reasons = ["It keeps failing. There were four incidents [1].", "Dr. Osei is away."]
    citations = [{"source": 1, "quote": "four incidents"}]
    shown = host.speak({"reasons": reasons, "citations": citations}).display_markdown
    assert "- **It keeps failing.** There were four incidents [1].\n- Dr. Osei is away." in shown
    assert "(against): Move it." in shown
    assert re.search(r"^Sources: \[1\] notes/Billing.md:\d$", shown, re.MULTILINE)


def test_a_host_that_has_searched_is_not_told_to_begin_with_searches(hosting):
    assert "BEFORE drafting" not in hosting(compact=True, searches=["walrus"]).reply.shared_brief


def test_a_retry_is_given_what_the_lost_reply_held(hosting):
    host = hosting(VAGUE, compact=True)
    call = {"skip": "all", "expected_sequence": host.reply.sequence}
    assert host.send(**call) == host.send(**call)
    assert passages([host.reply])


@pytest.mark.parametrize("page", ["2", "0-99-1", "1-3-9"])
def test_a_page_that_was_never_offered_is_refused(hosting, page):
    with pytest.raises(InvalidInputError, match="`next_page` as it is"):
        hosting(compact=True).send(page=page)
