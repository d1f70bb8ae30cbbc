import threading
from collections import defaultdict

import pytest

from second_brain import Brain
from tests.tasks.running.steps import DEADLINE


@pytest.fixture(autouse=True)
def no_local_models(keywords_only, waits, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_RERANKER", "none")
    monkeypatch.setenv("SECOND_BRAIN_READER", "none")


@pytest.fixture
def open_brain(monkeypatch):
    """Open a Brain, with some settings changed from then on."""
    opened = []

    def open_brain(settings=None, **options):
        for name, value in (settings or {}).items():
            monkeypatch.setenv(f"SECOND_BRAIN_{name.upper()}", str(value))
        opened.append(Brain(**options))
        return opened[-1]

    yield open_brain
    for brain in opened:
        brain.close()


class Gates:
    """Holds the reply to each `gated` step until the test opens its gate."""

    def __init__(self):
        self.arrived = []
        self.all_open = False
        self._gates = defaultdict(threading.Event)

    def __call__(self, request):
        name = request.user.rpartition("Instruction: ")[2].strip()
        gate = self._gates[name]
        self.arrived.append(name)
        if not self.all_open:
            gate.wait(DEADLINE)
        return f"text of {name}"

    def open(self, *names):
        self.all_open = not names
        for name in names or list(self._gates):
            self._gates[name].set()


@pytest.fixture
def gates(anthropic_server, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_MOST_REPLANS", "0")
    anthropic_server.respond = Gates()
    yield anthropic_server.respond
    anthropic_server.respond.open()
