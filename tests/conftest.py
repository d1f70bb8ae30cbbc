"""Every test gets a temporary home. The model cache stays the user's own, so models are converted once."""

import atexit
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import pytest

from second_brain import Brain, Settings
from second_brain.storage.postgres import Postgres
from second_brain.storage.state import open_state
from tests.forked import BRAIN, Forked
from tests.postgres_server import PostgresServer, find_with_pgvector
from tests.stand_ins.chat_server import ChatServer

EXAMPLE_NOTES = Path(__file__).parent.parent / "examples" / "notes"
# Read now, because every test starts without the SECOND_BRAIN_ variables.
REQUIRE_ALL = os.environ.get("SECOND_BRAIN_TESTS_REQUIRE_ALL") == "1"
# These start first, in this order, so that the quick files are left to even out the workers at the end.
SLOW = (
    "tests/llm/test_llama_cpp.py",
    "tests/tasks/running/",
    "tests/web/",
    "tests/mcp_server/",
    "tests/test_",
    "tests/indexing/",
    "tests/encoders/",
    "tests/cli/test_warm.py",
    "tests/brain/test_hidden_notes.py",
    "tests/recall/",
)


def pytest_configure() -> None:
    # As the `brain` command does. pytest still collects once at the end, and so finds what was left open.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run that was started in the background ignores Ctrl-C, and would hand that down to the processes under test.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in SLOW])


def isolate(patch: pytest.MonkeyPatch, home: Path) -> None:
    for name in [name for name in os.environ if name.startswith("SECOND_BRAIN_")]:
        patch.delenv(name)
    patch.setenv("SECOND_BRAIN_HOME", str(home))
    patch.setenv("SECOND_BRAIN_BACKGROUND", "false")


@pytest.fixture(scope="session", autouse=True)
def closed_port() -> Iterator[str]:
    """An address that refuses connections. It stands for Anthropic and Ollama, so no test can reach a real model."""
    with socket.socket() as held, pytest.MonkeyPatch.context() as patch:
        held.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{held.getsockname()[1]}"
        for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]:
            patch.delenv(name)
        patch.setenv("ANTHROPIC_BASE_URL", address)
        patch.setenv("OLLAMA_HOST", address)
        yield address


@pytest.fixture(scope="session")
def require() -> Callable[[str], str]:
    """The path of a program. Without it the test is skipped, or fails if SECOND_BRAIN_TESTS_REQUIRE_ALL is 1."""

    def require(program: str) -> str:
        return shutil.which(program) or (pytest.fail if REQUIRE_ALL else pytest.skip)(f"{program} is not on PATH")

    return require


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The test's `SECOND_BRAIN_HOME`. It does not exist until something uses it."""
    folder = tmp_path / "home"
    isolate(monkeypatch, folder)
    return folder


@pytest.fixture
def notes(tmp_path: Path) -> Path:
    """An empty folder, not yet added."""
    folder = tmp_path / "notes"
    folder.mkdir()
    return folder


@pytest.fixture
def write(notes: Path) -> Callable[[str, str | bytes], Path]:
    """Write a file into `notes`, with any folders that its name needs."""

    def write(name: str, content: str | bytes) -> Path:
        file = notes / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
        return file

    return write


@pytest.fixture
def keywords_only(home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """No embedder, for tests that need no models."""
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", "none")


@pytest.fixture(scope="session")
def postgres_server(require: Callable[[str], str]) -> Iterator[PostgresServer]:
    # Not under pytest's own folder, which the server's user may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="second-brain-postgres-") as folder:
        server = PostgresServer(Path(require(find_with_pgvector() or "postgres with pgvector")), Path(folder))
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture
def postgres(postgres_server: PostgresServer, home: Path, monkeypatch: pytest.MonkeyPatch) -> PostgresServer:
    """A running Postgres, set as the database, with a space of the test's own. A test may leave it stopped."""
    postgres_server.start()
    monkeypatch.setenv("SECOND_BRAIN_DATABASE_URL", postgres_server.url)
    monkeypatch.setenv("SECOND_BRAIN_SPACE", uuid.uuid4().hex)
    return postgres_server


def serve_chat(server: ChatServer, patch: pytest.MonkeyPatch) -> Iterator[ChatServer]:
    with server:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture
def anthropic_server(home: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[ChatServer]:
    """A stand-in for Anthropic, set as the chat model. It counts as remote."""
    yield from serve_chat(ChatServer("anthropic"), monkeypatch)


@pytest.fixture
def openai_server(home: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[ChatServer]:
    """A stand-in for a local server, set as the chat model, with a local server's small context and concurrency."""
    yield from serve_chat(ChatServer("openai"), monkeypatch)


@pytest.fixture
def waits(monkeypatch: pytest.MonkeyPatch) -> list[float]:
    """The waits between a chat model's attempts in this process, recorded and not waited."""
    recorded: list[float] = []
    monkeypatch.setattr("second_brain.llm.retries.sleep", recorded.append)
    return recorded


@pytest.fixture
def brain(home: Path, request: pytest.FixtureRequest) -> Iterator[Brain]:
    # Settings are read on opening, so these have to come first wherever the test lists them.
    for name in ("keywords_only", "anthropic_server", "openai_server", "postgres"):
        if name in request.fixturenames:
            request.getfixturevalue(name)
    with Brain(home) as opened:
        yield opened


@pytest.fixture
def cli(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Run `brain` as a real process, outside the checkout. `env` adds to the test's variables."""

    def run(
        *args: object, input: str | None = None, env: Mapping[str, object] | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-m", "second_brain", *map(str, args)],
            input=input or "",
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    return run


@pytest.fixture
def forked_cli(
    tmp_path: Path, tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Like `cli` with no input, and a second or more quicker. tests/forked.py says when it will not do."""

    def run(*args: object, env: Mapping[str, object] | None = None) -> subprocess.CompletedProcess[str]:
        folder = tmp_path_factory.mktemp("output")
        out, err = folder / "out", folder / "err"
        process = Forked(BRAIN, *args, env=env, cwd=tmp_path, stdout=out, stderr=err)
        try:
            status = process.wait(300)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, status, out.read_text("utf-8"), err.read_text("utf-8"))

    return run


@pytest.fixture(scope="session")
def examples_home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A home with examples/notes fully indexed. Tests share it: ask it anything, but add and forget nothing."""
    folder = tmp_path_factory.mktemp("examples") / "home"
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder)
        with Brain(folder) as opened:
            opened.add(EXAMPLE_NOTES)
    return folder


@pytest.fixture(scope="session")
def examples(examples_home: Path) -> Iterator[Brain]:
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, examples_home)
        opened = Brain(examples_home)
    with opened:
        yield opened


@pytest.fixture
def database(postgres):
    with closing(Postgres(Settings.load())) as opened:
        yield opened


@pytest.fixture
def state(home):
    with closing(open_state(home)) as opened:
        yield opened
