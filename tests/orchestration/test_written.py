import pytest

from second_brain import Brain, ChatModelError
from tests.stand_ins.chat_server import failure

pytestmark = pytest.mark.usefixtures("keywords_only", "waits")
QUESTION = "When does the lease end?"
LEASE = "The lease ends on 31 March 2027.\n"


@pytest.fixture
def ask(write, notes):
    """Gives the quoted reply and the written one."""

    def ask(question=QUESTION, note=LEASE):
        write("Flat.md", note)
        with Brain(notes=notes) as brain:
            quoted = brain.chat(question, mode="fast")
            return quoted, brain.write(quoted)

    return ask


def test_the_model_words_the_answer_and_a_citation_of_nothing_is_dropped(ask, anthropic_server):
    anthropic_server.queue("At the end of March 2027 [1], with notice [7].")
    quoted, written = ask()
    assert written.answer == "At the end of March 2027 [1], with notice."
    assert written.response_text.startswith(f"{written.answer}\n\n[1] notes/Flat.md:1\nWritten by claude")
    assert (written.confidence, written.sources) == (quoted.confidence, quoted.sources)


def test_the_model_gets_a_whole_list_though_passages_cut_it(ask, anthropic_server):
    anthropic_server.queue("Turn them all [1].")
    steps = "".join(f"{number}. Turn valve number {number} a quarter of the way round.\n" for number in range(1, 21))
    ask("How do I bleed the radiators?", f"# Bleed the radiators\n\nTo bleed the radiators:\n\n{steps}")
    first_passage = anthropic_server.requests[0].user.partition('"n": 2')[0]
    assert all(f"valve number {number} " in first_passage for number in range(1, 21))


def test_a_reply_that_does_not_proceed_is_never_sent(ask, anthropic_server):
    quoted, written = ask("What is my blood type?")
    assert (written, anthropic_server.requests) == (quoted, [])


@pytest.mark.parametrize(("reply", "cause"), [(failure(401), "key was not accepted"), ("In May [7].", "cited none")])
def test_when_the_model_gives_nothing_usable_the_quotation_stands(ask, anthropic_server, reply, cause):
    anthropic_server.queue(reply)
    quoted, written = ask()
    assert written.answer == quoted.answer
    assert cause in written.response_text.removeprefix(quoted.response_text)


@pytest.mark.parametrize(("server", "sent"), [("anthropic_server", 0), ("openai_server", 1)])
def test_a_private_note_goes_only_to_a_model_on_this_machine(ask, request, server, sent):
    server = request.getfixturevalue(server)
    server.queue("In March [1].")
    _, written = ask(note=f"---\nprivate: true\n---\n{LEASE}")
    assert len(server.requests) == sent
    assert ("a source is private" in written.response_text) is not bool(sent)


def test_with_no_model_the_error_says_how_to_set_one(ask):
    with pytest.raises(ChatModelError, match="ANTHROPIC_API_KEY"):
        ask()
