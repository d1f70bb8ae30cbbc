import pytest


@pytest.mark.parametrize(
    ("query", "reason", "advice"),
    [
        ("Should we move billing off the monolith?", "judgement_call", "try `brain council`"),
        ("Total last quarter's expenses from my notes into a CSV", "task", "try `brain plan`"),
        ("What is Miso allergic to?", "other_person", "That was Rex, not Miso"),
    ],
)
def test_a_mismatch_says_which_kind_it_is(examples, query, reason, advice):
    reply = examples.chat(query)
    assert (reply.action_taken, reply.branch_code, reply.reason_code) == ("escalate", "CHANNEL_MISMATCH", reason)
    assert advice in reply.response_text
    assert reply.suggestions


@pytest.mark.parametrize("query", ["When did I last go to Aldi?", "When did we go to Zanzibar?"])
def test_a_stray_word_in_common_is_not_said_to_be_about_somebody_else(examples, query):
    assert examples.chat(query).action_taken == "fallback"


@pytest.mark.parametrize(
    ("note", "action"),
    [
        ("We decided to sell the canoe in May.", "proceed"),
        ("We have not decided whether to sell the canoe.", "escalate"),
        ("We haven't agreed whether to sell the canoe.", "escalate"),
        ("We agreed to talk about selling the canoe. It is still undecided.", "escalate"),
    ],
)
def test_only_a_decision_that_was_made_settles_a_judgement_call(brain, notes, write, note, action):
    write("Canoe.md", note)
    brain.add(notes)
    assert brain.chat("Should we sell the canoe?", threshold=0.2).action_taken == action


def test_a_how_to_is_not_mistaken_for_a_task(examples):
    assert examples.chat("roll back a deploy").action_taken == "proceed"


def test_in_a_transcript_the_speaker_counts(brain, notes, write):
    write(
        "chat.md",
        "Ana: I adopted a greyhound called Bolt last week.\n\nBen: Wow, congratulations!\n\n"
        "Ana: He sleeps all day.\n\nBen: I have started learning the cello.\n\nAna: That sounds hard.\n",
    )
    brain.add(notes)
    assert brain.chat("What kind of dog did Ana adopt?").action_taken == "proceed"
    assert brain.chat("What is the name of the greyhound Ben adopted?").response_text.startswith(
        "That was Ana, not Ben"
    )


def test_an_answer_from_another_month_is_named_as_such(brain, notes, write):
    write("2026-03-02.md", "Rain all day, so I stayed in and read.")
    write("2026-05-20.md", "The dentist replaced a filling in my back tooth.")
    brain.add(notes)
    reply = brain.chat("What did the dentist do in March 2026?")
    assert reply.reason_code == "outside_dates"
    assert reply.response_text.startswith("Nothing in March 2026, but there is this from 20 May 2026")


def test_an_answer_outside_the_folder_is_named_but_never_among_the_sources(examples):
    reply = examples.chat("When does the lease end?", filters={"folder": "recipes"})
    assert reply.response_text.startswith("Nothing in recipes, but there is this in home")
    assert all("recipes" in source.path for source in reply.sources)
