"""Fixtures for tests that hold councils with a chat model. A folder's conftest.py imports those that it needs."""

import threading

import pytest

from second_brain import Brain
from tests.stand_ins.council_script import NOTE, SEATS, Script, cycle_of


@pytest.fixture
def billing_note(keywords_only, waits, write, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")
    return write("Billing.md", NOTE)


@pytest.fixture
def remote_model(anthropic_server):
    anthropic_server.respond = Script()
    return anthropic_server


@pytest.fixture
def second_cycle(local_model):
    """Nobody speaks in the second cycle until this is set."""
    release, script = threading.Event(), Script()

    def respond(request):
        if cycle_of(request) == 2:
            release.wait(60)
        return script(request)

    local_model.respond = respond
    yield release
    release.set()


@pytest.fixture
def local_model(openai_server):
    openai_server.respond = Script()
    return openai_server


@pytest.fixture
def council(notes, monkeypatch):
    """Make one call on a newly opened Brain, as a new process would, with some settings changed from then on."""

    def council(request=None, *, settings=None, **call):
        for name, value in (settings or {}).items():
            monkeypatch.setenv(f"SECOND_BRAIN_{name.upper()}", str(value))
        with Brain(notes=notes) as brain:
            return brain.council(request, **({"personas": SEATS} if request else {}) | call)

    return council


@pytest.fixture
def seat_model(home):
    """Give a persona a model of its own. Gives the file that says so."""

    def seat_model(persona, model):
        file = home / "personas" / f"{persona}.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f'model = "{model}"\n', encoding="utf-8")
        return file

    return seat_model
