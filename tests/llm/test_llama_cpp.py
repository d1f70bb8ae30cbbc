"""A real llama.cpp server. Its model is too small to judge answers by; this proves the wiring."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from second_brain import Settings
from second_brain.errors import ChatModelError
from second_brain.llm.chat_model import chat_model_for
from second_brain.llm.discovery import listed_models
from second_brain.llm.endpoint import endpoint_for
from second_brain.llm.prompt import Prompt
from tests.llm.small_model import cached_gguf

CONTEXT = 512
KEY = "llama-key"


class Turn(BaseModel):
    stance: Literal["support", "oppose"]
    reason: str = Field(max_length=40)


@pytest.fixture
def llama(require, tmp_path):
    """The server's address, as soon as it listens: it may still be loading its model."""
    program = require("llama-server")
    weights = cached_gguf(Settings.load().model_cache)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c {CONTEXT} -np 1 -t 1 --temp 0 --alias smol --api-key {KEY}"
    log = tmp_path / "llama.log"
    with (
        log.open("wb") as output,
        subprocess.Popen([program, "-m", weights, *options.split()], stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not listens(port):
                assert process.poll() is None, log.read_text(encoding="utf-8")
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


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
    assert listed_models(endpoint_for(settings())) == ["smol"]

    with pytest.raises(ChatModelError, match="1 attempt: the key was not accepted"):
        chat_model_for(settings(api_key="wrong")).complete(capital, str)
    with pytest.raises(ChatModelError, match=r"1 attempt: the prompt is too long.*SECOND_BRAIN_CONTEXT_TOKENS"):
        chat_model_for(settings(context_tokens=100_000)).complete(debate, Turn)
