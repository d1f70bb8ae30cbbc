"""What differs between servers that all speak OpenAI's protocol. Error bodies are shaped as their docs give them."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from second_brain import Settings
from second_brain.errors import ChatModelError
from second_brain.llm.endpoint import endpoint_for
from second_brain.llm.prompt import Prompt
from tests.stand_ins.chat_server import ChatServer, Reply, cut_off, failure

PROMPT = Prompt("Be brief.", "Which colour?", most_output_tokens=500)
LONG = Prompt("Be brief.", "Which colour?", [f"Note {n}. " + "word " * 100 for n in range(30)], 500)
SERVICE = "stand-in:cloud"


class Bounded(BaseModel):
    pattern: str = Field(max_length=4000, pattern=r"^\S+$")
    lines: list[Annotated[str, Field(max_length=600)]] | None = Field(None, max_length=5000)


@pytest.fixture
def ollama(monkeypatch):
    with ChatServer("ollama", lambda request: "Blue.") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize("name", ["openai_server", "ollama"])
def test_limits_that_break_a_grammar_are_told_to_the_model_and_checked_here(name, request, model):
    server = request.getfixturevalue(name)
    server.queue({"pattern": "x" * 4001}, {"pattern": "two words"}, {"pattern": "fine"})
    assert model().complete(PROMPT, Bounded).value.pattern == "fine"
    first = server.requests[0]
    fields = first.schema["properties"]
    assert not {"maxLength", "pattern"} & set(fields["pattern"])
    assert fields["lines"]["anyOf"][0] == {"type": "array", "items": {"type": "string", "maxLength": 600}}
    assert '"maxLength":4000' in first.system


@pytest.mark.parametrize("facts", [{"max_model_len": 32_768}, {"meta": {"n_ctx": 32_768}}])
def test_a_server_that_lists_its_context_gets_that_much_unless_the_settings_say_less(openai_server, model, facts):
    openai_server.respond = lambda request: "Blue."
    assert model().complete(LONG, str).material_dropped
    openai_server.model_facts = facts
    assert not model().complete(LONG, str).material_dropped
    assert model(context_tokens=4096).complete(LONG, str).material_dropped


@pytest.mark.parametrize(
    ("shown", "settings", "context", "limit"),
    [
        ({}, {}, 8192, 500),
        ({"capabilities": ["completion", "thinking"]}, {}, 16_384, 8500),
        ({"parameters": 'stop   "x"\nnum_ctx    20000'}, {}, 20_000, 500),
        ({}, {"context_tokens": 2000}, 2000, 500),
        ({}, {"context_tokens": 1_000_000}, 40_960, 500),
    ],
)
def test_ollama_is_asked_for_a_context_that_its_model_has(ollama, model, shown, settings, context, limit):
    ollama.model_facts = shown
    completion = model(**settings).complete(PROMPT, str)
    assert (completion.value, completion.usage.input_tokens, completion.usage.output_tokens) == ("Blue.", 100, 20)
    assert ollama.requests[0].body["options"] == {"num_ctx": context, "num_predict": limit}


def test_ollamas_own_route_fails_like_the_other(ollama, model):
    ollama.queue(cut_off(), Reply("late", delay=600), failure(500, "the runner stopped"))
    with pytest.raises(ChatModelError, match=r"3 attempts: the server failed \(HTTP 500: the runner stopped\)"):
        model(model_timeout=1).complete(PROMPT, str)
    ollama.queue(Reply("late", delay=600))
    with pytest.raises(ChatModelError, match="no reply within 1 s"):
        model(model_timeout=1, attempts=1).complete(PROMPT, str)


def test_requests_take_turns_once_a_server_shows_that_they_share_its_context(openai_server, model):
    together = threading.Barrier(2, timeout=30)

    def respond(request):
        if len(openai_server.requests) > 2:
            return Reply("Blue.", delay=0.1)
        together.wait()
        openai_server.most_at_once = 0
        return failure(500, "Context size has been exceeded.")

    openai_server.respond, chat = respond, model(attempts=1)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: chat.complete(PROMPT, str).value, range(4))) == ["Blue."] * 4
    assert openai_server.most_at_once == 1


def test_long_lines_that_may_be_abridged_share_a_small_context_with_the_material(openai_server, model):
    turns = [f"Advisor {n}: " + json.dumps('I say "no". ' * 300) for n in range(8)] + ['Advisor 8: "Yes."']
    prompt = Prompt("Be brief.", "\n".join(["Request: which?", *turns, "Conclude."]), LONG.material, 1600, turns)
    openai_server.respond = lambda request: "Blue."
    assert model().complete(prompt, str).material_dropped <= len(LONG.material) - 5
    [request] = openai_server.requests
    assert len(request.text.encode()) / 3 + request.body["max_tokens"] <= 4096
    *shown, last = request.user.split("Request: which?\n")[1].split("\n")
    said = [json.loads(line.partition(": ")[2]) for line in shown]
    assert (len(said), said[-1], last) == (9, "Yes.", "Conclude.")
    assert all(text.startswith('I say "no". ' * 20) and text.endswith("…") for text in said[:-1])
    model(context_tokens=32_000).complete(prompt, str)
    assert openai_server.requests[1].user.endswith(prompt.task)


def test_a_service_leaves_room_for_thinking_unless_its_model_takes_no_such_limit(openai_server, model):
    openai_server.queue("Blue.", failure(400, "max_tokens is too large: 8500. This model supports at most 4096."))
    openai_server.respond, chat = lambda request: "Blue.", model(SERVICE, attempts=1)
    assert [chat.complete(PROMPT, str).value for _ in range(3)] == ["Blue."] * 3
    assert [request.body["max_tokens"] for request in openai_server.requests] == [8500, 8500, 500, 500]


@pytest.mark.parametrize("spent", [Reply("Bl", stop="cut_off", thinking="Hm"), cut_off("<think>Hmm."), cut_off("")])
def test_a_local_model_that_is_seen_to_think_gets_half_of_the_context_from_then_on(openai_server, model, spent):
    openai_server.respond = lambda request: spent if request.body["max_tokens"] < 2000 else "Blue."
    chat = model(attempts=1)
    assert [chat.complete(LONG, str).value for _ in range(2)] == ["Blue."] * 2
    assert len(openai_server.requests) == 3
    assert all(len(request.text) / 3 + request.body["max_tokens"] <= 4096 for request in openai_server.requests)


def test_thinking_that_never_ends_is_named(openai_server, model):
    openai_server.respond = lambda request: cut_off("<think>Hmm.")
    with pytest.raises(ChatModelError, match=r"thinking included\. Give the server a larger context"):
        model().complete(PROMPT, str)


@pytest.mark.parametrize("host", ["mine.openai.azure.com", "mine.services.ai.azure.com"])
def test_azure_gets_its_route_and_the_newer_name_for_the_limit(host):
    endpoint = endpoint_for(Settings.load(model="a-deployment", base_url=f"https://{host}/", api_key="key"))
    assert (endpoint.url, endpoint.has_newer_limit, endpoint.thinks) == (f"https://{host}/openai/v1", True, True)


def test_a_gateway_that_refuses_one_name_for_the_limit_is_sent_the_other(openai_server, model):
    refused = failure(
        400,
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    )
    openai_server.respond = lambda request: refused if "max_tokens" in request.body else "Blue."
    chat = model(attempts=1)
    assert [chat.complete(PROMPT, str).value for _ in range(2)] == ["Blue."] * 2
    assert [request.body.get("max_completion_tokens") for request in openai_server.requests] == [None, 500, 500]
    openai_server.respond = lambda request: refused
    with pytest.raises(ChatModelError, match="1 attempt: the request was rejected"):
        chat.complete(PROMPT, str)


@pytest.mark.parametrize("in_the_choice", [False, True])
@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"code": 402, "message": "Insufficient credits"}, "1 attempt: the account's credit .*Insufficient credits"),
        ({"code": 429, "message": "Slow down"}, "3 attempts: the rate limit was reached .*Slow down"),
        ({"code": 403, "message": "Flagged", "metadata": {"reasons": ["x"]}}, "1 attempt: moderation flagged"),
        ({"code": 502, "message": "Provider error", "metadata": {"raw": "no GPU"}}, "3 attempts: .*error: no GPU"),
        ({"code": "server_error", "message": "Disconnected"}, "3 attempts: the server failed .*Disconnected"),
    ],
)
def test_openrouters_error_inside_a_200_is_read_as_its_status(openai_server, model, error, expected, in_the_choice):
    choice = {"index": 0, "finish_reason": "error", "message": {"role": "assistant", "content": "The dose is 1"}}
    body = {"id": "gen-1", "choices": [choice | {"error": error}]} if in_the_choice else {"error": error}
    openai_server.respond = lambda request: Reply(raw=json.dumps(body).encode())
    with pytest.raises(ChatModelError, match=expected):
        model().complete(PROMPT, str)
