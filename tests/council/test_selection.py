import pytest

from second_brain.council.personas import load_personas
from second_brain.council.selection import select
from second_brain.errors import InvalidInputError


@pytest.fixture
def personas(notes):
    return load_personas(notes)


def names(selection):
    return [participant.name for participant in selection.participants]


@pytest.mark.parametrize(
    ("text", "kind", "expert"),
    [
        ("Should we move billing off the monolith?", "architecture", "Senior Architect"),
        ("Should we refactor the importer?", "code", "Senior Developer"),
        ("Should we adopt Kubernetes?", "operations", "DevOps Engineer"),
        ("How should we store passwords?", "security", "Security Expert"),
        ("What do we do about flaky tests?", "quality", "QA Engineer"),
        ("Should we hire another engineer?", "team", "Tech Lead"),
        ("Which feature comes next?", "product", "Product Owner"),
        ("Should we change our pricing?", "business", "Customer Advocate"),
        ("Should I overpay the mortgage?", "money", "Financial Officer"),
        ("Should we renew the lease or buy?", "household", "Household Planner"),
        ("Should I change jobs?", "career", "Career Coach"),
        ("Should I learn Rust?", "learning", "Tutor"),
        ("Should I have knee surgery?", "health", "Researcher"),
        ("Is the evidence for this any good?", "research", "Researcher"),
        ("Soll ich das wirklich tun?", "general", "Devil's Advocate"),
    ],
)
def test_a_request_seats_three_to_five_who_suit_it_whatever_order_they_come_in(personas, text, kind, expert):
    selection = select(text, personas)
    assert selection.request_type == kind
    assert expert in names(selection)
    assert 3 <= len(names(selection)) <= 5
    assert all(name in selection.reason for name in names(selection))
    assert select(text, personas[::-1]) == selection


def test_a_word_calls_in_another_persona_and_the_reason_quotes_it(personas):
    reason = select("Is the monolith too expensive?", personas).reason
    assert '("monolith")' in reason
    assert 'Financial Officer joins because it mentions "expensive".' in reason


def test_a_word_with_another_meaning_at_home_calls_nobody_from_work(personas):
    assert "Security Expert" not in names(select("Should we fight the landlord for the security deposit?", personas))


def test_names_given_as_an_argument_are_seated_exactly(personas):
    selection = select("Ask the tutor about the monolith", personas, ["qa", "devils-advocate", "QA Engineer"])
    assert names(selection) == ["QA Engineer", "Devil's Advocate"]


@pytest.mark.parametrize(
    "text",
    [
        "Should we buy a house? Ask the security expert.",
        "ask the Security Expert and the tutor whether we should buy a house",
        "What would the security expert say about buying a house?",
        "I want the security expert’s view on buying a house",
        "Security expert: should we buy a house?",
    ],
)
def test_a_name_in_the_request_is_seated_first_and_does_not_change_its_type(personas, text):
    selection = select(text, personas)
    assert (names(selection)[0], selection.request_type) == ("Security Expert", "household")
    assert 3 <= len(names(selection)) <= 5


@pytest.mark.parametrize(
    "text",
    [
        "Should we hire a senior developer?",
        "Should I ask the tech lead for a raise?",
        "Should I ask the tax expert?",
        "Ask the landlord for a discount, or move?",
        "Should the report include customer names?",
    ],
)
def test_talk_of_real_people_names_no_persona(personas, text):
    assert "You asked" not in select(text, personas).reason


def test_a_persona_can_be_turned_away_and_the_seats_are_still_filled(personas):
    seated = names(select("Should we get a dog? Don't ask the devil's advocate.", personas))
    assert len(seated) == 3
    assert "Devil's Advocate" not in seated


@pytest.mark.parametrize(("text", "named"), [("Well?", ["securty expert"]), ("Ask the securty expert about it", [])])
def test_an_unknown_name_gets_the_nearest_ones(personas, text, named):
    with pytest.raises(InvalidInputError, match=r"'securty expert'\. The nearest are Security Expert, "):
        select(text, personas, named)


def test_eight_can_be_named_but_not_nine(personas):
    everyone = [persona.name for persona in personas]
    assert names(select("Well?", personas, everyone[:8])) == everyone[:8]
    with pytest.raises(InvalidInputError, match="at most 8"):
        select("Well?", personas, everyone[:9])


def test_the_persons_own_persona_is_seated_by_its_cues(notes, write):
    write("lawyer.toml", 'remit = "Contracts."\nvoice = "Careful."\ncues = ["evict*"]')
    assert "Lawyer" in names(select("Can the landlord go through with the eviction?", load_personas(notes)))
    assert "Lawyer" not in names(select("Should we get a dog?", load_personas(notes)))
