"""What language a collection is taken to have, and how its short notes are searched."""

import pytest

from second_brain import Brain

pytestmark = pytest.mark.usefixtures("keywords_only")

GERMAN = "Der Hund bekommt am Morgen und am Abend eine Tablette mit dem Futter."
SHORT = {"a.md": "Zwei Wohnungen", "b.md": "Ada, Bram, Cleo", "c.md": "4711"}


def titles(brain, query):
    return [found.origin.title for found in brain.search(query).context_packet.candidates]


@pytest.mark.parametrize(
    ("text", "language", "query"),
    [
        ("Nájem za byt se platí vždy patnáctého v měsíci.", "czech", "Kdy se platí nájem?"),
        ("Tiền thuê nhà phải trả vào ngày mười lăm hàng tháng.", "vietnamese", "tiền thuê nhà"),
        ("Kodi ya nyumba hulipwa tarehe kumi na tano kila mwezi.", "sw", "kodi ya nyumba"),
        ("The rent for the flat is due on the fifteenth.", "english", "When is rent due?"),
    ],
)
def test_notes_too_short_to_tell_do_not_outvote_the_others(brain, notes, write, text, language, query):
    for name, content in {**SHORT, "rent.md": text}.items():
        write(name, content)
    brain.add(notes)
    assert brain.status().language == language
    assert titles(brain, query)[0] == "rent"


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
@pytest.mark.parametrize("order", [("a.md", "dog.md"), ("dog.md", "a.md")])
def test_a_short_note_is_searched_in_its_collections_language_whichever_came_first(write, request, order, store):
    if store == "postgres":
        request.getfixturevalue("postgres")
    with Brain() as brain:
        for name in order:
            brain.add(write(name, SHORT.get(name, GERMAN)))
        assert titles(brain, "Wohnung") == ["a"]


def test_a_hidden_note_does_not_lend_a_short_one_its_language(brain, notes, write):
    write("a.md", SHORT["a.md"])
    write("dog.md", f"---\nprivate: true\n---\n{GERMAN}")
    brain.add(notes)
    assert titles(brain, "Wohnung") == ["a"]
    with Brain(private=False) as agent:
        assert (agent.status().language, titles(agent, "Wohnung")) == ("english", [])
