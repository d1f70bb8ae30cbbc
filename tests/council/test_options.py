"""A choice among options is debated as one."""

import pytest

from second_brain import InvalidInputError
from second_brain.council.options import option_meant
from tests.stand_ins.council_script import ARCHITECT, CLEAR, PREPARER, Script, speaker_of

OPTIONS = ["Extract a service", "Make a module", "Change nothing"]


def naming(*options):
    return [{"option": option} for option in options]


@pytest.mark.parametrize(
    ("said", "options", "meant"),
    [
        ("RENEW teh lease.", ["Renew the lease", "Buy"], "Renew the lease"),
        ("renew", ["Renew the lease", "Buy"], "Renew the lease"),
        ("Option 2", ["Renew the lease", "Buy"], "Buy"),
        ("amoxicilin", ["Amoxicillin", "Doxycycline"], "Amoxicillin"),
        ("austria", ["Australia", "Austria"], "Austria"),
        ("c++", ["C", "C++", "C#"], "C++"),
        ("plan a", ["Plan B", "Plan A"], "Plan A"),
        ("fix", ["Fix for 2 years", "Fix for 5 years"], None),
        ("Fix for 3 years", ["Fix for 2 years", "Tracker"], None),
        ("buy", ["Do not buy", "Wait"], None),
    ],
)
def test_an_option_is_known_by_what_was_meant(said, options, meant):
    assert option_meant(said, options) == meant


@pytest.mark.parametrize("options", [OPTIONS, []])
@pytest.mark.parametrize(
    ("named", "reason"), [(OPTIONS, "settled"), (["Make a module", "make a MODULE", "Make a modul"], "unanimous")]
)
def test_all_being_for_something_is_unanimous_only_if_it_is_the_same_thing(hosting, options, named, reason):
    host = hosting(options=options)
    host.speak(*naming(*named))
    assert host.speak(*naming(*named)).stop_reason == reason


def test_a_change_of_option_needs_a_reason_and_keeps_the_debate_going(hosting):
    host = hosting(options=OPTIONS)
    host.speak(*naming("1", "2", "3"))
    with pytest.raises(InvalidInputError, match="the option went from 'Extract a service' to 'Make a module'"):
        host.speak(*naming("2", "2", "3"))
    assert host.speak({"option": "2", "change_reason": "It is cheaper."}, *naming("2", "3")).stop_reason is None


def test_a_missing_or_unknown_option_is_told_the_options(hosting):
    with pytest.raises(InvalidInputError, match=r"option is 'Rewrite'; give one of 'Extract a.*option is missing"):
        hosting(options=OPTIONS).speak(*naming("Rewrite", None, "other"))


def test_whoever_is_for_another_option_dissents_whatever_the_chair_says(hosting):
    host = hosting(options=OPTIONS, cycles=1)
    host.speak(*naming(*OPTIONS))
    answer = host.speak({"option": "extract", "agreeing": ["A", "B", "C"]}).final_answer
    assert (answer.option, answer.agreeing) == (OPTIONS[0], [ARCHITECT])
    assert [exchange.option for exchange in answer.dissent] == OPTIONS[1:]


def test_options_can_be_given_until_somebody_has_spoken(hosting):
    host = hosting()
    assert host.send(options=OPTIONS).options == OPTIONS
    host.speak(*naming(*OPTIONS), options=OPTIONS)
    with pytest.raises(InvalidInputError, match="options are fixed"):
        host.send(options=["Stay", "Go"])


def test_a_model_drafts_the_options_and_is_held_to_them(billing_note, council, local_model):
    def respond(request):
        return Script()(request) | ({"options": OPTIONS} if speaker_of(request) == PREPARER else {"option": "make"})

    local_model.respond = respond
    done = council(CLEAR)
    assert (done.options, done.stop_reason, done.final_answer.option) == (OPTIONS, "unanimous", "Make a module")
    assert local_model.requests[-1].schema["properties"]["option"]["enum"] == [*OPTIONS, "other"]
