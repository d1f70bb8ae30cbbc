"""Replies from notes whose meaning lies in their looks or their spelling. The cases are model-labelled."""

import pytest


@pytest.mark.parametrize(
    ("note", "question", "opening"),
    [
        ("~~The gate code is 1234.~~\n\nWe changed the gate to 9876.", "What is the gate code?", "We changed"),
        ("~~The gate code is 1234.~~", "What is the gate code?", "~~The gate code is 1234.~~"),
        ("- [x] Hotel booked\n- [ ] Ferry booked", "Is the ferry booked?", "[ ] Ferry booked"),
        ("Michał keeps bees.", "What does Michal keep?", "Michał keeps bees."),
        ("Run `rotateBackupKeys` on Fridays.", "backup", "Run `rotateBackupKeys`"),
    ],
)
def test_the_short_answer_says_what_the_note_does(brain, notes, write, note, question, opening):
    write("Soup.md", "Sweat the leeks in butter for ten minutes.")
    write("Jottings.md", note)
    brain.add(notes)
    assert opening in brain.chat(question).answer


def test_the_reranker_sees_a_word_that_is_only_inside_a_name(brain, notes, write):
    write("Soup.md", "Sweat the leeks in butter for ten minutes.")
    write("Jottings.md", "Call `purgeStaleThumbnails` once a week.")
    brain.add(notes)
    assert "`purgeStaleThumbnails`" in brain.chat("stale thumbnails").answer
