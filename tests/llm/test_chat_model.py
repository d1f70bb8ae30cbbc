import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from second_brain.errors import ChatModelError
from second_brain.llm.prompt import Prompt, Usage
from tests.stand_ins.chat_server import KEY, Reply

PROMPT = Prompt("Be brief.", "Which colour?", ["The car is blue.", "The door is red."])


class Reason(BaseModel):
    text: str = Field(max_length=200)


class Verdict(BaseModel):
    colour: Literal["blue", "red"] = Field(description="The car's colour")
    reasons: list[Reason] = []


def test_the_material_comes_before_the_task_and_text_comes_back(server, model):
    server.queue(" Blue.\n")
    assert model().complete(PROMPT, str).value == "Blue."
    [request] = server.requests
    assert (request.system, request.schema) == ("Be brief.", None)
    assert request.user == "The car is blue.\n\nThe door is red.\n\nWhich colour?"


def test_a_value_is_asked_for_by_schema_with_no_tools_and_no_temperature(server, model):
    verdict = Verdict(colour="blue", reasons=[Reason(text="It says so.")])
    server.queue(verdict)
    assert model().complete(PROMPT, Verdict).value == verdict
    [request] = server.requests
    assert list(request.schema["properties"]) == ["colour", "reasons"]
    assert not {"tools", "tool_choice", "temperature", "top_p"} & set(request.body)


def test_a_local_model_is_shown_the_schema_and_given_a_limit_that_ollama_reads(openai_server, model):
    openai_server.queue({"colour": "blue"})
    model().complete(PROMPT, Verdict)
    [request] = openai_server.requests
    assert "The car's colour" in request.system
    assert request.body["max_tokens"] == PROMPT.most_output_tokens


def test_thinking_that_comes_apart_from_the_text_is_dropped(server, model):
    server.queue(Reply("Blue.", thinking="Let me see."))
    assert model().complete(PROMPT, str).value == "Blue."


@pytest.mark.parametrize(
    "said",
    [
        '<think>Red? {"colour": "red"}</think>\n\n{"colour": "blue"}',
        'Red? No.\n</think>\n\n{"colour": "blue"}',
        'Here it is:\n```json\n{"colour": "blue"}\n```',
    ],
)
def test_thinking_and_fences_around_the_json_are_dropped(openai_server, model, said):
    openai_server.queue(said)
    assert model().complete(PROMPT, Verdict).value.colour == "blue"


def test_thinking_tags_that_the_reply_speaks_of_are_kept(server, model):
    text = "Qwen wraps it in <think> and </think> tags."
    server.queue(text, {"colour": "red", "reasons": [{"text": text}]})
    assert model().complete(PROMPT, str).value == text
    assert model().complete(PROMPT, Verdict).value.reasons[0].text == text


def test_text_that_is_not_utf8_is_still_sent(server, model):
    server.queue("Yes.")
    model().complete(Prompt("", "caf\udce9 蓝色"), str)
    assert server.requests[0].user == "caf? 蓝色"


def test_tokens_and_cost_add_up_over_attempts_and_calls(anthropic_server, model):
    anthropic_server.queue("not JSON", {"colour": "blue"}, "Blue.")
    claude = model()
    assert claude.cost_of(1_000_000, 0) == 2
    assert claude.complete(PROMPT, Verdict).usage == Usage(200, 40, pytest.approx(claude.cost_of(200, 40)))
    claude.complete(PROMPT, str)
    assert claude.usage == Usage(300, 60, pytest.approx(claude.cost_of(300, 60)))


def test_a_local_model_is_free_and_an_unknown_price_is_not_guessed(anthropic_server, openai_server, model):
    openai_server.queue("Blue.")
    anthropic_server.queue("Blue.")
    assert model().complete(PROMPT, str).usage == Usage(100, 20, 0)
    assert model("claude-yet-to-come").complete(PROMPT, str).usage == Usage(100, 20, None)


def test_threads_call_in_parallel_up_to_a_limit_that_models_on_one_server_share(server, model):
    together = threading.Barrier(3, timeout=30)

    def echo(request):
        together.wait()
        return Reply(request.user, delay=0.1)

    server.respond = echo
    models = [model(model_concurrency=3), model(model_concurrency=3)]
    with ThreadPoolExecutor(6) as pool:
        said = list(pool.map(lambda n: models[n % 2].complete(Prompt("", str(n)), str).value, range(6)))
    assert said == list("012345")
    assert server.most_at_once == 3
    assert [each.usage.input_tokens for each in models] == [300, 300]


def test_it_can_be_called_inside_an_event_loop(server, model):
    async def notebook_cell():
        return model().complete(PROMPT, str).value

    server.queue("Blue.")
    assert asyncio.run(notebook_cell()) == "Blue."


def test_libraries_load_on_the_first_calls_even_when_those_come_together(openai_server):
    openai_server.respond = lambda request: "Blue."
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor
from second_brain.config import Settings
from second_brain.llm.chat_model import chat_model_for
from second_brain.llm.prompt import Prompt
model = chat_model_for(Settings.load(model_concurrency=5), attempts=1)
assert not {"pydantic_ai", "anthropic", "openai", "genai_prices"} & set(sys.modules)
print(*ThreadPoolExecutor(5).map(lambda _: model.complete(Prompt("", "Which?"), str).value, range(5)))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8", timeout=120)
    assert (result.stdout.split(), result.stderr) == (["Blue."] * 5, "")


def test_warming_up_sends_nothing(server, model):
    model().warm_up()
    assert server.requests == []


def test_each_server_gets_only_its_own_key(anthropic_server, openai_server, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    anthropic_server.respond = openai_server.respond = lambda request: "Blue."
    model().complete(PROMPT, str)
    model(api_key="for-the-server").complete(PROMPT, str)
    model("claude-haiku-5-5", api_key="for-the-server").complete(PROMPT, str)
    assert [each.headers["authorization"] for each in openai_server.requests] == [
        "Bearer none",
        "Bearer for-the-server",
    ]
    [request] = anthropic_server.requests
    assert (request.model, request.headers["authorization"]) == ("claude-haiku-5-5", f"Bearer {KEY}")
    assert KEY not in str(openai_server.requests)
    assert "for-the-server" not in str(request)


def test_a_proxy_never_sees_what_is_meant_for_this_machine(openai_server, model, monkeypatch, closed_port):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", closed_port)
    openai_server.queue("Blue.")
    assert model().complete(PROMPT, str).value == "Blue."


def test_material_is_dropped_from_its_end_to_fit_a_small_context(openai_server, model):
    openai_server.respond = lambda request: "Blue."
    prompt = Prompt("Be brief.", "Which colour?", [f"Note {n}. " + "word " * 100 for n in range(40)])
    kept = 40 - model(context_tokens=1024).complete(prompt, str).material_dropped
    [request] = openai_server.requests
    assert kept > 0
    assert request.user == "\n\n".join([*prompt.material[:kept], prompt.task])
    assert len(request.text) / 3 + request.body["max_tokens"] <= 1024
    assert model(context_tokens=32_000).complete(prompt, str).material_dropped == 0


def test_a_retry_fits_the_context_too(openai_server, model):
    openai_server.queue("rambling " * 2000, {"colour": "blue"})
    model(context_tokens=1024).complete(PROMPT, Verdict)
    retry = openai_server.requests[1]
    assert "The door is red." in retry.user
    assert "Invalid JSON" in retry.user
    assert len(retry.text) / 3 + retry.body["max_tokens"] <= 1024


def test_a_task_too_large_for_the_context_is_not_sent(openai_server, model):
    with pytest.raises(ChatModelError, match=r"taken to have 4,096.*SECOND_BRAIN_CONTEXT_TOKENS"):
        model().complete(Prompt("Be brief.", "word " * 5000), str)
    assert openai_server.requests == []
