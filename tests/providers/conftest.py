"""Real mem0 and Graphiti stores in a temporary folder, and a stand-in for a paid model service."""

import json
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from second_brain.config import Settings
from second_brain.encoders.embedder import Embedder
from second_brain.index.embedders import EmbedderChoice
from tests.stand_ins.serving import serving


@pytest.fixture(autouse=True)
def quiet_libraries(tmp_path, monkeypatch):
    """Some tests import the libraries themselves, to fill a store as its owner would."""
    monkeypatch.setenv("MEM0_DIR", str(tmp_path / "mem0"))
    monkeypatch.setenv("MEM0_TELEMETRY", "False")
    monkeypatch.setenv("GRAPHITI_TELEMETRY_ENABLED", "false")
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")


@pytest.fixture(scope="session")
def embedders(tmp_path_factory):
    cache = Settings(home=tmp_path_factory.mktemp("unused")).model_cache
    return EmbedderChoice("auto", lambda name: Embedder(name, cache, threads=1))


@pytest.fixture
def mem0_table(tmp_path):
    store = {"provider": "qdrant", "config": {"path": str(tmp_path / "qdrant")}}
    return {"user_id": "ana", "vector_store": store, "history_db_path": str(tmp_path / "history.db")}


@pytest.fixture
def graphiti_table(tmp_path):
    return {"group_ids": ["ana"], "path": str(tmp_path / "graph.kuzu")}


@pytest.fixture
def configure(home):
    """Enable a provider in config.toml."""

    def inline(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {inline(entry)}" for key, entry in value.items()) + "}"
        return json.dumps(value)

    def configure(name, table):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(f'providers = ["{name}"]\n{name} = {inline(table)}\n', encoding="utf-8")

    return configure


class ModelService(HTTPServer):
    """Speaks OpenAI's protocol. It embeds by hashing words, and as a judge prefers whatever mentions `favourite`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.paths = []
        self.favourite = None

    @staticmethod
    def vector(text):
        slots = [zlib.crc32(word.strip(".?").encode()) % 64 for word in text.lower().split()]
        return [float(slots.count(slot)) for slot in range(64)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        status, reply = 400, {}
        if self.path.endswith("embeddings"):
            status, reply = 200, {"data": [{"index": 0, "embedding": self.server.vector(asked["input"][0])}]}
        elif self.server.favourite:
            score = "0.99" if self.server.favourite in asked["messages"][-1]["content"] else "0.1"
            status, reply = 200, {"choices": [{"message": {"role": "assistant", "content": score}}]}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def model_service():
    with serving(ModelService()) as service:
        yield service
