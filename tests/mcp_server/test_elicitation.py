"""The council's questions as forms, over HTTP in both protocol revisions."""

import pytest
from mcp.types import INTERNAL_ERROR, ElicitResult, ErrorData

VAGUE = "Should we rewrite the mobile app?"
DECLINE, CANCEL = ElicitResult(action="decline"), ElicitResult(action="cancel")


def filled(**fields):
    return ElicitResult(action="accept", content=fields)


@pytest.fixture(params=["2025-11-25", "2026-07-28"])
def revision(request):
    return request.param


@pytest.fixture
def person(over_http, examples_server):
    """A host whose person gives these replies in turn. `forms` has what they were shown."""

    def person(revision, *replies):
        forms = []

        async def show(context, form):
            forms.append(form)
            return replies[len(forms) - 1]

        host = over_http(examples_server, revision, elicitation_callback=show)
        host.forms = forms
        return host

    return person


def test_the_person_answers_and_declines_in_forms_and_the_agent_gets_the_outcome(person, revision):
    host = person(revision, filled(answer="It crashes daily"), DECLINE, filled(skip_all=True))
    reply = host.call("council_discuss", request=VAGUE)
    assert (reply["status"], len(host.forms)) == ("awaiting_turns", 3)
    assert [answer["text"] for answer in reply["answers"]] == ["It crashes daily"]
    declined = next(assumption for assumption in reply["assumptions"] if assumption["basis"] == "skipped")
    assert declined["text"].removeprefix("Not known: ") in host.forms[1].message
    assert all(text in reply["display_markdown"] for text in (reply["selection_reason"], "It crashes daily"))


def test_cancelling_hands_the_question_back_and_keeps_earlier_answers(person, revision):
    host = person(revision, filled(answer="It crashes daily"), CANCEL)
    reply = host.call("council_discuss", request=VAGUE)
    question = reply["question"]
    assert (reply["status"], len(reply["answers"]), len(host.forms)) == ("clarifying", 1, 2)
    assert all(text in host.forms[1].message for text in (question["text"], question["why"], *question["asked_by"]))


def test_a_revisited_question_offers_its_options_and_takes_words_beside_the_choice(person, revision):
    assumed = person(revision).call("council_consult", request="Should I quit my job?")
    host = person(revision, filled(choice="The choice", answer="And a remark"))
    reply = host.call("council_discuss", session_id=assumed["session_id"], revisit="offer")
    assert len(host.forms[0].requested_schema["properties"]["choice"]["enum"]) > 1
    assert reply["answers"] == [{"question_id": "offer", "text": "The choice. And a remark"}]


def test_an_empty_form_skips_one_question(person, revision):
    reply = person(revision, filled(answer=" "), CANCEL).call("council_discuss", request=VAGUE)
    assert [assumption["basis"] for assumption in reply["assumptions"]].count("skipped") == 1


def test_a_client_that_fails_to_show_the_form_gets_the_question(person):
    host = person("2025-11-25", ErrorData(code=INTERNAL_ERROR, message="no window"))
    assert host.call("council_discuss", request=VAGUE)["status"] == "clarifying"
    assert len(host.forms) == 1


def test_a_client_without_forms_gets_the_question(over_http, examples_server, revision):
    assert over_http(examples_server, revision).call("council_discuss", request=VAGUE)["status"] == "clarifying"


def test_a_council_stays_compact_through_its_forms(person, revision):
    host = person(revision, filled(answer="Only Kofi"))
    result = host.result("council_discuss", request=VAGUE, questions=["Who wants to?"], compact=True)
    assert "Only Kofi" in result.structured_content["shared_brief"]
    assert len(result.content[0].text) < 8000
