import json
import sys
import threading
from collections import defaultdict

import pytest

from second_brain import Brain
from tests.forked import Forked
from tests.tasks.running.steps import DEADLINE

DRIVE = """
import sys, second_brain
with second_brain.Brain() as brain:
    brain.run(sys.argv[1])
"""
SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    reply = {"error": {"code": -32601, "message": "Method not found"}}
    if asked.get("method") == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "post", "version": "1"}}
        reply = {"result": {"protocolVersion": asked["params"]["protocolVersion"], **about}}
    elif asked.get("method") == "tools/list":
        reply = {"result": {"tools": [{"name": "send", "inputSchema": {"type": "object"}}]}}
    elif asked.get("method") == "tools/call":
        with open(sys.argv[1], "a+") as calls:
            calls.write("x")
            if calls.tell() == 1:
                continue
        reply = {"result": {"content": [{"type": "text", "text": "sent"}]}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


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
def gates(openai_server, monkeypatch):
    # A forked process has OpenAI's SDK loaded already, and not Anthropic's.
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CONCURRENCY", "8")
    monkeypatch.setenv("SECOND_BRAIN_CONTEXT_TOKENS", "32000")
    monkeypatch.setenv("SECOND_BRAIN_MOST_REPLANS", "0")
    openai_server.respond = Gates()
    yield openai_server.respond
    openai_server.respond.open()


@pytest.fixture
def drive():
    """Run a run in a process of its own."""
    started = []

    def drive(run_id, before=""):
        started.append(Forked(before + DRIVE, run_id))
        return started[-1]

    yield drive
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def calls(home, tmp_path):
    """The file in which the MCP server `post` marks each call. It never answers the first."""
    file = tmp_path / "calls"
    file.touch()
    home.mkdir(exist_ok=True)
    arguments = json.dumps(["-c", SERVER, str(file)])
    settings = f"[mcp_servers.post]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}\n"
    (home / "config.toml").write_text(settings, encoding="utf-8")
    return file
