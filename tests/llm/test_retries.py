import logging
import traceback

import pytest
from pydantic import BaseModel

from second_brain.errors import ChatModelError, InvalidInputError
from second_brain.llm.endpoint import DEFAULT_MODEL
from second_brain.llm.prompt import Prompt
from tests.stand_ins.chat_server import KEY, Reply, cut_off, failure, refusal

PROMPT = Prompt("Be brief.", "How many?", most_output_tokens=100)


class Count(BaseModel):
    number: int


def must_be_even(count):
    if count.number % 2:
        raise ValueError(f"{count.number} is odd")


def error_of(model, **options):
    with pytest.raises(ChatModelError) as caught:
        model.complete(PROMPT, Count, **options)
    assert "\n" not in str(caught.value)
    return caught.value


def test_passing_faults_are_retried_with_waits_that_double(server, model, waits):
    server.queue(failure(429), failure(529), failure(500), {"number": 2})
    assert model(attempts=4).complete(PROMPT, Count).value.number == 2
    assert waits == [1, 2, 4]


def test_three_attempts_are_made_and_the_sdks_add_none(server, model, waits):
    server.respond = lambda request: failure(529, "Overloaded")
    assert "after 3 attempts: the service is overloaded (HTTP 529: Overloaded)" in str(error_of(model()))
    assert (len(server.requests), waits) == (3, [1, 2])


def test_retry_after_is_obeyed(server, model, waits):
    server.queue(failure(429, retry_after=7), {"number": 2})
    model().complete(PROMPT, Count)
    assert waits == [7]


def test_a_very_long_retry_after_is_reported_and_not_waited_for(server, model, waits):
    server.queue(failure(429, retry_after=3600))
    assert "asks to be left for 3600 s" in str(error_of(model()))
    assert waits == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(401), "the key was not accepted"),
        (failure(402), "credit or quota is used up"),
        (failure(404), "SECOND_BRAIN_MODEL"),
        (failure(400, "no such\nfield \x1b[31m"), "rejected (HTTP 400: no such field [31m)"),
        (failure(400, "prompt is too long: 9000 tokens > 8192 maximum"), "too long"),
        (refusal(), "the model refused"),
    ],
    ids=["key", "credit", "model", "request", "context", "refusal"],
)
def test_what_cannot_pass_is_not_retried(server, model, reply, cause):
    server.queue(reply)
    message = str(error_of(model()))
    assert "after 1 attempt:" in message
    assert cause in message
    assert len(server.requests) == 1


@pytest.mark.filterwarnings("ignore:The model .* is deprecated:DeprecationWarning")
def test_a_retired_model_names_the_default(anthropic_server, model):
    anthropic_server.queue(failure(404, "model: claude-3-5-sonnet-20241022"))
    message = str(error_of(model("claude-3-5-sonnet-20241022")))
    assert "unknown or retired" in message
    assert f"the default is {DEFAULT_MODEL}" in message


def test_cut_off_json_is_asked_for_again_with_more_room(server, model, waits):
    server.queue(cut_off('{"numb'), {"number": 2})
    assert model().complete(PROMPT, Count).value.number == 2
    first, second = server.requests
    assert "was cut off" in second.user
    assert second.body["max_tokens"] == first.body["max_tokens"] + 100
    assert waits == [1]


def test_cut_off_text_is_never_passed_off_as_whole(server, model):
    server.respond = lambda request: cut_off("The dose is 1")
    with pytest.raises(ChatModelError, match="3 attempts: the reply was cut off"):
        model().complete(PROMPT, str)


@pytest.mark.parametrize(
    ("said", "problem"),
    [
        ("{number: 2", "Invalid JSON"),
        ('{"number": "many"}', "number: Input should be a valid integer"),
        ('{"number": 3}', "3 is odd"),
        ("", "empty"),
    ],
)
def test_the_model_is_shown_its_reply_and_what_was_wrong(server, model, waits, said, problem):
    server.queue(said, {"number": 2})
    assert model().complete(PROMPT, Count, check=must_be_even).value.number == 2
    assert said in server.requests[1].user
    assert problem in server.requests[1].user
    assert waits == [1]


def test_faults_of_every_kind_share_the_attempts_and_the_last_is_the_cause(server, model):
    server.queue(failure(500), "{", {"number": 3})
    chat = model()
    error = error_of(chat, check=must_be_even)
    assert "after 3 attempts: the reply could not be used: 3 is odd" in str(error)
    assert str(error.__cause__) == "3 is odd"
    assert chat.usage.output_tokens == 40


@pytest.mark.parametrize("body", [b"<html>Welcome</html>", b"{}", b"[]", b"null", b'{"choices": [], "content": 3}'])
def test_an_answer_in_no_known_protocol_is_a_clear_error(server, model, body):
    server.respond = lambda request: Reply(raw=body)
    assert "after 3 attempts" in str(error_of(model()))


def test_a_slow_reply_times_out(server, model):
    server.respond = lambda request: Reply("late", delay=600)
    assert "after 2 attempts: no reply within 0.2 s" in str(error_of(model(attempts=2, model_timeout=0.2)))


def test_a_server_that_is_down_is_named(model, closed_port):
    message = str(error_of(model(model="small", base_url=closed_port)))
    assert f"small at {closed_port.removeprefix('http://')} failed after 3 attempts: the connection failed" in message


def test_loading_a_model_uses_no_attempts(openai_server, model):
    openai_server.queue(*[failure(503, "Loading model")] * 5, {"number": 2})
    assert model().complete(PROMPT, Count).value.number == 2


def test_loading_is_waited_for_only_until_the_timeout(openai_server, model):
    openai_server.respond = lambda request: failure(503, "Loading model")
    assert "after 3 attempts" in str(error_of(model(model_timeout=0.3)))


def test_the_key_is_in_no_log_error_or_traceback(server, model, caplog):
    caplog.set_level(logging.DEBUG)
    server.queue(failure(500, f"cannot look up {KEY}"), failure(401, f"{KEY} is wrong"))
    chat = model(api_key=KEY)
    error = error_of(chat)
    assert "[key] is wrong" in str(error)
    assert "cannot look up [key]" in caplog.text
    assert KEY not in caplog.text + "".join(traceback.format_exception(error)) + repr(vars(chat))


def test_no_attempts_is_refused(openai_server, model):
    with pytest.raises(InvalidInputError, match="at least 1"):
        model(attempts=0)
