"""A real llama.cpp server. Its model is too small to judge answers by; this proves the wiring."""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from second_brain import Brain, Settings, TaskIntent
from second_brain.errors import ChatModelError
from second_brain.llm import wire
from second_brain.llm.chat_model import chat_model_for
from second_brain.llm.discovery import as_served, listed_models
from second_brain.llm.endpoint import endpoint_for
from second_brain.llm.prompt import Prompt
from tests.llama_server import llama_server
from tests.llm.small_model import cached_gguf
from tests.stand_ins.council_script import CLEAR, NOTE, SEATS

CONTEXT = 512
KEY = "llama-key"
# So small a model rambles, at ten tokens a second. This has it close each string, list and object at once.
TERSE = {"logit_bias": [['"]', 200], ['"}', 200], ['",', 150], [" []", 100], ["}", 50], ['{"', 50]]}
# This has it copy one step on one line, and the next has it cite.
COPYING = {"logit_bias": [["{", -100], ['"},', -100], ["},", -100]]}
CITING = {"grammar": 'root ::= [A-Za-z ]{10,40} " [1]."'}


class Turn(BaseModel):
    stance: Literal["support", "oppose"]
    reason: str = Field(max_length=40)


@pytest.fixture
def serve(require, tmp_path):
    program, weights = require("llama-server"), cached_gguf(Settings.load().model_cache)
    return lambda options: llama_server(program, weights, f"-np 1 --temp 0 --alias smol {options}", tmp_path / "log")


@pytest.fixture
def llama(serve):
    with serve(f"-c {CONTEXT} --api-key {KEY}") as address:
        yield address


@pytest.fixture
def sampling(monkeypatch):
    """Options for the sampler, added to each request. The prompts and schemas stay the product's own."""
    options, request = {}, wire.model_request

    def with_options(*arguments, model_settings, **others):
        return request(*arguments, model_settings=model_settings | {"extra_body": dict(options)}, **others)

    monkeypatch.setattr(wire, "model_request", with_options)
    return options


def test_a_real_server_gives_text_typed_values_and_its_own_errors(llama):
    def settings(**changes):
        return Settings.load(
            **{"model": "smol", "base_url": llama, "api_key": KEY, "context_tokens": CONTEXT} | changes
        )

    model = chat_model_for(settings())
    assert not model.remote, "even while it loads"
    capital = Prompt("Answer in one short sentence.", "What is the capital of France?", most_output_tokens=60)
    notes = [f"Note {n}: the billing code is slow to change." for n in range(200)]
    debate = Prompt("You advise a team.", "Should we split billing out?", notes, most_output_tokens=100)
    with ThreadPoolExecutor(2) as pool:
        text, turn = pool.map(model.complete, [capital, debate], [str, Turn])
    assert "Paris" in text.value
    assert turn.value.reason
    assert 0 < turn.material_dropped < len(notes)
    assert model.usage == text.usage + turn.usage
    assert (model.remote, model.usage.cost) == (False, 0)
    assert not chat_model_for(settings(model="any name")).remote
    assert as_served(endpoint_for(settings(context_tokens=None))).context_tokens == CONTEXT
    assert listed_models(endpoint_for(settings())) == ["smol"]

    with pytest.raises(ChatModelError, match="1 attempt: the key was not accepted"):
        chat_model_for(settings(api_key="wrong")).complete(capital, str)
    with pytest.raises(ChatModelError, match=r"1 attempt: the prompt is too long.*SECOND_BRAIN_CONTEXT_TOKENS"):
        chat_model_for(settings(context_tokens=100_000)).complete(debate, Turn)


def test_notes_are_embedded_by_a_real_server_even_if_private_or_too_long_for_it(serve, write, monkeypatch):
    write("Codes.md", "---\nprivate: true\n---\n" + " ".join(str(n * 7919) for n in range(40)))
    with serve(f"-c 128 --embeddings --pooling mean --api-key {KEY}") as address:
        for name, value in {"EMBEDDER": "openai:smol", "EMBEDDER_URL": address, "EMBEDDER_KEY": KEY}.items():
            monkeypatch.setenv(f"SECOND_BRAIN_{name}", value)
        with Brain() as brain:
            report = brain.add(write("Flat.md", "The lease ends on 31 March 2027.").parent)
            assert (report.embedded, report.notices) == (2, [])
            reply = brain.chat("When does the lease end?", mode="fast")
    assert (reply.sources[0].title, reply.embedded_fraction, reply.calibrated) == ("Flat", 1, False)


def test_a_council_a_plan_and_a_written_answer_come_from_a_real_server(serve, sampling, write, monkeypatch):
    # Flash attention halves the time that reading these prompts takes on a CPU.
    with serve("-c 4096 -fa on") as address:
        monkeypatch.setenv("SECOND_BRAIN_MODEL", "smol")
        monkeypatch.setenv("SECOND_BRAIN_BASE_URL", address)
        with Brain() as brain:
            brain.add(write("billing.md", NOTE).parent)

            sampling.update(COPYING)
            step = {"step_id": "a", "tool": "research", "inputs": json.dumps({"query": "billing"})}
            goal = f"Reply with exactly this plan: {json.dumps({'steps': [step]})}"
            plan = brain.plan(TaskIntent(goal=goal, constraints={"allowed_tools": ["research"]}))
            assert [(each.tool, each.inputs) for each in plan.steps] == [("research", {"query": "billing"})]

            sampling.update(TERSE)
            council = brain.council(CLEAR, personas=SEATS[:1], interactive=False, depth="brief", cycles=1)
            assert council.status == "complete"
            assert [(turn.error, bool(turn.position)) for turn in council.exchanges] == [(None, True)]
            assert council.final_answer.debated
            assert council.final_answer.next_steps

            sampling.clear()
            sampling.update(CITING)
            written = brain.write(brain.chat("How many incidents did billing cause last quarter?"))
            assert written.answer.endswith("[1].")
            assert written.response_text.endswith("Written by smol from these sources.")
