import pytest

from second_brain import ConversationTurn, create_planner

DOSE = "What dose did the vet prescribe?"


def talk(brain, *questions):
    reply = None
    for question in questions:
        reply = brain.chat(question, reply and reply.session_id)
    return reply


def test_a_fragment_leans_on_the_last_question(examples):
    reply = talk(examples, "When does the lease end?", "And the deposit?")
    assert "£1,650" in reply.answer
    assert {"deposit", "lease"} <= set(reply.resolved_query.replace("?", "").replace(")", "").split())


def test_a_pronoun_takes_the_last_subject(examples):
    reply = talk(examples, "How old is Rex?", "What is he allergic to?")
    assert reply.resolved_query == "What is Rex allergic to?"
    assert "chicken" in reply.answer


@pytest.mark.parametrize("question", ["how long does it keep?", "which dish do I use?"])
def test_a_follow_up_stays_in_its_note_though_another_fits_its_words_better(brain, notes, write, question):
    write("Lasagne.md", "# Lasagne\n\nBake at 190C. Goes in the blue enamel dish. Leftovers keep for three days.\n")
    write("Pickles.md", "# Pickles\n\nHow long does it keep? It keeps for a year. Use a glass dish to salt them.\n")
    brain.add(notes)
    assert talk(brain, "What temperature for the lasagne?", question).sources[0].title == "Lasagne"


@pytest.mark.parametrize(
    ("first", "then"),
    [("Who owns Juniper?", "when is he on leave?"), ("How do I rename photos in Emacs?", "how do I save them?")],
)
def test_a_pronoun_that_could_mean_several_things_is_left_as_typed(examples, first, then):
    assert talk(examples, first, then).resolved_query.startswith(then)


def test_why_asks_for_the_reason_behind_the_last_answer(examples):
    reply = talk(examples, "Did we keep billing in the monolith?", "why?")
    assert reply.resolved_query == "Why did we keep billing in the monolith?"
    assert "DEC-0054" in reply.sources[0].path


def test_show_me_an_example_stays_on_the_subject(examples):
    assert "./ops/rollback" in talk(examples, "How do I roll back a deploy?", "show me an example").answer


def test_the_other_one_leaves_the_note_that_was_turned_down(examples):
    reply = talk(examples, "Who has the spare keys?", "Lisbon", "no, I meant the other flat")
    assert "Dev at number 16" in reply.answer


def test_a_change_of_subject_drops_the_conversation(examples):
    reply = talk(examples, "When does the lease end?", "What is my blood type?")
    assert (reply.resolved_query, reply.action_taken) == ("What is my blood type?", "fallback")


def test_a_new_subject_that_the_notes_lack_is_not_answered_from_the_last_note(examples):
    session = examples.chat("When does the lease end?").session_id
    assert examples.chat("When did I last go to Aldi?", session_id=session).action_taken != "proceed"


def test_rival_notes_are_offered_as_options(examples):
    reply = examples.chat(DOSE)
    assert (reply.action_taken, reply.reason_code) == ("clarify", "rival_notes")
    assert sorted(option.split()[0] for option in reply.options) == ["Miso", "Rex"]
    assert reply.confidence <= 0.5


@pytest.mark.parametrize("choice", ["2", "the second one", "second", "{word}"])
def test_picking_an_option_answers_the_original_question(examples, choice):
    asked = examples.chat(DOSE)
    pet = asked.options[1].split()[0]
    reply = examples.chat(choice.format(word=pet.lower()), asked.session_id)
    assert reply.action_taken == "proceed"
    assert {"Rex": "50 mg", "Miso": "2.5 mg"}[pet] in reply.answer


def test_notes_of_one_title_are_told_apart_by_folder_and_can_be_picked(brain, notes, write):
    for folder, password, router in (("Flat", "otter-lamp-41", "hall"), ("Cottage", "heron-desk-77", "attic")):
        write(f"{folder}/Wifi.md", f"# Wifi\n\nThe wifi password is {password}. The router is in the {router}.\n")
    brain.add(notes)
    question = "What is the wifi password?"
    assert sorted(brain.chat(question).options) == ["Wifi (Cottage/Wifi.md)", "Wifi (Flat/Wifi.md)"]
    for folder, own, other, router in (("flat", "otter", "heron", "hall"), ("cottage", "heron", "otter", "attic")):
        assert own in talk(brain, question, folder).answer
        assert other in talk(brain, question, folder, "the other one").answer
        assert router in talk(brain, question, folder, "And where is the router?").answer


def test_a_pick_ends_when_the_subject_changes(examples):
    assert "£1,650" in talk(examples, DOSE, "Rex", "And how much was the deposit on our flat?").response_text


def test_asking_twice_does_not_turn_a_doubt_into_a_denial(examples):
    first = examples.chat("When does the lease end?", threshold=1)
    again = examples.chat("When does the lease end?", first.session_id, threshold=1)
    assert again.action_taken == "clarify"
    assert "31 March 2027" in again.response_text != first.response_text


def test_a_picked_note_stays_picked_for_the_next_follow_up(examples):
    assert talk(examples, DOSE, "Rex", "why?").sources[0].title == "Rex"


@pytest.mark.parametrize("question", [DOSE, "When is his birthday?"])
def test_the_same_thing_is_never_asked_twice_running(examples, question):
    first = examples.chat(question)
    assert first.action_taken == "clarify"
    assert examples.chat(question, first.session_id).response_text != first.response_text


def test_a_pronoun_that_nothing_explains_is_asked_about_and_then_filled_in(examples):
    asked = examples.chat("When is his birthday?")
    assert asked.reason_code == "unclear_reference"
    reply = examples.chat("Daniel", asked.session_id)
    assert reply.resolved_query == "When is Daniel's birthday?"
    assert "17 October" in reply.response_text


def test_a_history_can_be_replayed_from_its_text_alone(examples, examples_home, monkeypatch):
    asked = examples.chat(DOSE)
    monkeypatch.setenv("SECOND_BRAIN_HOME", str(examples_home))
    planner = create_planner()
    session = planner.conversations.get_or_create().session_id
    planner.conversations.add_turn(session, ConversationTurn(role="user", content=DOSE))
    planner.conversations.add_turn(session, ConversationTurn(role="assistant", content=asked.response_text))
    assert planner.chat("2", session).answer == examples.chat("2", asked.session_id).answer is not None
