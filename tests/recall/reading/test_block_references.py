"""A Logseq block reference gives the words that its block has now, to those who may see them."""

import pytest

from second_brain import Brain

BLOCK = "6571c2aa-0b3e-4f6d-9c21-7d8e5f4a3b10"
QUESTION = "Where does the book club meet?"


@pytest.fixture
def cafes(brain, notes, write):
    def cafes(name, above=""):
        write("Cafes.md", f"{above}- Closed ones\n- {name}\n  id:: {BLOCK}\n\t- Good cake\n")

    cafes("Kaffee **Linde**")
    write("Book club.md", f"- The book club meets at {{{{embed (({BLOCK}))}}}} on Mondays\n")
    brain.add(notes)
    return cafes


def test_a_reference_gives_its_blocks_words_as_they_are_now(brain, cafes):
    assert "meets at Kaffee Linde on Mondays" in brain.chat(QUESTION).response_text
    cafes("The Old Mill")
    assert "meets at The Old Mill on Mondays" in brain.chat(QUESTION).response_text


def test_a_block_that_has_just_become_private_is_not_given_to_a_guest(keywords_only, brain, cafes):
    with Brain(private=False) as guest:
        assert "Linde" in guest.chat(QUESTION).response_text
        cafes("Kaffee Linde", above="private:: true\n\n")
        reply = guest.chat(QUESTION)
    assert "meets at (…) on Mondays" in reply.response_text
    assert "linde" not in reply.model_dump_json().lower()
    assert "Linde" in brain.chat(QUESTION).response_text


def test_a_block_that_refers_to_itself_ends(keywords_only, brain, cafes):
    cafes(f"Linde, see (({BLOCK}))")
    assert "see (…) on Mondays" in brain.chat(QUESTION).response_text
