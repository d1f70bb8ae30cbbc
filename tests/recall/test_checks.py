import pytest

from second_brain import Brain


def test_accurate_mode_gives_the_exact_span(examples):
    assert examples.chat("When does the lease end?", mode="accurate").answer == "31 March 2027"


@pytest.mark.parametrize(
    ("note", "fitting", "unfitting"),
    [
        ("Room 12 is booked for the workshop.", "What is room 12 booked for?", "What is room 47 booked for?"),
        ("The policy covers flood damage.", "What does the policy cover?", "What does the policy not cover?"),
        (
            "We bought the piano from a neighbour.",
            "Who did we buy the piano from?",
            "How much did we buy the piano for?",
        ),
    ],
    ids=["number", "negation", "kind of answer"],
)
def test_a_passage_on_the_topic_that_does_not_fit_is_trusted_less(brain, notes, write, note, fitting, unfitting):
    write("note.md", note)
    brain.add(notes)
    assert brain.chat(unfitting).confidence < brain.chat(fitting).confidence - 0.1


def test_what_is_x_leads_with_the_definition_and_not_a_pointer(brain, notes, write):
    write(
        "Quorum.md", "See also: [[quorum sensing]], [[Raft]]\n\nThe smallest set of nodes that must agree on a write."
    )
    write("log.md", "Spent the day debugging the quorum code.")
    brain.add(notes)
    assert brain.chat("What is a quorum?").answer == "The smallest set of nodes that must agree on a write."


def test_an_entry_that_tells_of_a_change_leads_a_page_without_a_date(brain, notes, write):
    write("Flat.md", "# Flat\n\nOur electricity is with Voltway.\n")
    write("2026-10-21.md", "We switched our electricity to Brightly today.\n")
    brain.add(notes)
    said = brain.chat("Who is our electricity with?").response_text
    assert said.index("Brightly") < said.index("This replaces an undated note") < said.index("Voltway")


def test_a_typo_is_mended_from_the_notes_and_a_real_word_is_not(examples):
    assert examples.chat("who is our landlrod").resolved_query == "who is our landlord"
    assert examples.chat("what is my blood type").resolved_query == "what is my blood type"


def test_another_embedder_is_not_called_calibrated(notes, write, monkeypatch):
    write("rent.md", "The rent is due on Friday.")
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", "intfloat/e5-small-v2")
    with Brain(notes=notes) as brain:
        reply = brain.chat("When is the rent due?")
    assert reply.sources
    assert not reply.calibrated


def test_german_notes_get_the_multilingual_embedder_and_reranker(brain, notes, write):
    write("Wohnung.md", "Die Kaution für die Wohnung beträgt 1500 Euro und liegt auf einem eigenen Konto.")
    write("Hund.md", "Der Hund bekommt am Morgen und am Abend eine Tablette mit dem Futter.")
    assert "multilingual" in brain.add(notes).embedder
    reply = brain.chat("Wie hoch ist die Kaution für die Wohnung?")
    assert (reply.branch_code, reply.retrieval_metadata["rerank_applied"]) == ("SUCCESS", True)
    assert "mmarco" in reply.retrieval_metadata["routing"]["setup"]
    assert "1500 Euro" in reply.answer


def test_a_german_note_among_english_ones_is_read_by_the_multilingual_reranker(brain, notes, write):
    write(
        "Wohnung.md",
        "Wir sind im Mai eingezogen. Die Kaution für die Wohnung beträgt 1500 Euro und liegt auf einem Konto.",
    )
    for thing in ("rent", "gym", "phone"):
        write(
            f"{thing}.md",
            f"We pay for the {thing} on the first of each month, by standing order from the joint account.",
        )
    assert "multilingual" not in brain.add(notes).embedder
    german, english = brain.chat("Wie hoch ist die Kaution?"), brain.chat("When do we pay the rent?")
    assert "1500 Euro" in german.answer
    assert ["mmarco" in reply.retrieval_metadata["routing"]["setup"] for reply in (german, english)] == [True, False]
