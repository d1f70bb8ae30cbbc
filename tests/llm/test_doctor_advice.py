import pytest

from second_brain import Brain
from second_brain.llm.chat_model import NO_MODEL
from second_brain.llm.endpoint import DEFAULT_MODEL
from tests.stand_ins.chat_server import ChatServer


@pytest.fixture(autouse=True)
def no_encoders(keywords_only, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")


@pytest.fixture
def ollama(monkeypatch):
    with ChatServer("openai") as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        yield server


def check():
    [found] = [check for check in Brain.doctor().checks if check.name == "chat model"]
    return found


def test_having_no_chat_model_is_no_failure():
    assert (check().ok, check().advice) == (True, NO_MODEL)


def test_a_running_ollama_is_found_and_the_printed_settings_work(ollama, monkeypatch):
    ollama.models = ["nomic-embed-text:latest", "large:120b-cloud", "mine:latest", "qwen3:8b", "gemma3:4b"]
    ollama.remote_hosts = {"mine:latest": "https://ollama.example:443"}
    found = check()
    assert found.detail == f"none, but Ollama is running at {ollama.url} with qwen3:8b, gemma3:4b"
    assert found.advice == f"To use it, set SECOND_BRAIN_MODEL=qwen3:8b SECOND_BRAIN_BASE_URL={ollama.url}/v1"
    for setting in found.advice.split()[-2:]:
        monkeypatch.setenv(*setting.split("="))
    found = check()
    assert (found.ok, found.advice) == (True, None)
    assert found.detail.endswith("on this machine")
    assert ollama.requests == []


def test_an_ollama_without_models_gets_the_advice_to_pull_one(ollama):
    ollama.models = []
    assert "ollama pull" in check().advice


def test_a_mangled_ollama_host_is_not_an_error(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:port")
    assert check().advice == NO_MODEL


def test_a_model_that_the_server_does_not_list_gets_those_that_it_does(openai_server):
    openai_server.models = ["qwen3:8b"]
    assert check().advice == "The server does not list that model. It has qwen3:8b."


def test_a_server_that_is_down_fails(monkeypatch, closed_port):
    monkeypatch.setenv("SECOND_BRAIN_MODEL", "small")
    monkeypatch.setenv("SECOND_BRAIN_BASE_URL", closed_port)
    found = check()
    assert not found.ok
    assert "cannot be reached" in found.detail


def test_an_anthropic_key_is_tried_without_spending_tokens(anthropic_server, monkeypatch):
    anthropic_server.models = [DEFAULT_MODEL]
    found = check()
    assert (found.ok, found.advice) == (True, None)
    assert "private notes are kept from it" in found.detail
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    found = check()
    assert (found.ok, found.advice) == (False, "Check ANTHROPIC_API_KEY.")
    assert anthropic_server.requests == []


def test_half_a_set_up_fails_with_what_is_missing(monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_MODEL", "qwen3.5")
    found = check()
    assert (found.ok, found.advice) == (False, "Set SECOND_BRAIN_BASE_URL too.")
