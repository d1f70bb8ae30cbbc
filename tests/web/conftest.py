"""The real server of `brain web`, and a real Chromium to look at it."""

import json
import queue
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from second_brain import Brain
from second_brain.web.server import PageServer
from tests.forked import BRAIN, Forked
from tests.stand_ins.council_fixtures import billing_note, council, local_model, remote_model, second_cycle  # noqa: F401

DEADLINE_MILLISECONDS = 30_000


@dataclass
class Server:
    url: str
    origin: str
    token: str
    process: subprocess.Popen | Forked | None


@pytest.fixture
def origins():
    """Of the servers that this test has started."""
    return set()


def in_a_thread(stack, notes, port):
    server = PageServer(stack.enter_context(Brain(notes=notes)))
    urls = queue.SimpleQueue()
    running = stack.enter_context(ThreadPoolExecutor(1)).submit(server.run_on, port, urls.put)
    running.add_done_callback(lambda _: urls.put(None))
    stack.callback(running.result)
    stack.callback(server.handle_exit, signal.SIGTERM, None)
    return urls.get() or running.result(), None


def in_a_process(stack, notes, port):
    command = [sys.executable, "-m", "second_brain", "web", "--port", str(port), "--json"]
    process = stack.enter_context(subprocess.Popen(command + ["--notes", notes] * bool(notes), stdout=subprocess.PIPE))
    stack.callback(process.kill)
    return json.loads(process.stdout.readline())["url"], process


def in_a_fork(stack, notes, port):
    output = Path(stack.enter_context(TemporaryDirectory())) / "output"
    process = Forked(BRAIN, "web", "--port", port, "--json", *["--notes", notes] * bool(notes), stdout=output)
    stack.callback(process.wait)
    stack.callback(process.kill)
    while not output.read_bytes().endswith(b"\n") and process.poll() is None:
        time.sleep(0.02)
    return json.loads(output.read_bytes())["url"], process


@pytest.fixture
def serve(home, tmp_path, origins, monkeypatch):
    """Start a server with the variables as they now are. `own_process` runs `brain web`, which takes seconds longer."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def serve(notes=None, *, own_process=False, forked=False, port=0):
            launch = in_a_fork if forked else in_a_process if own_process else in_a_thread
            url, process = launch(stack, notes, port)
            origin, _, token = url.partition("/#token=")
            origins.add(origin)
            return Server(url, origin, token, process)

        yield serve


# Playwright keeps an event loop running on this thread, so it must be gone before other modules' tests start theirs.
@pytest.fixture(scope="module")
def browser(require):
    program = require("chromium")
    expect.set_options(timeout=DEADLINE_MILLISECONDS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"]) as launched,
    ):
        yield launched


@pytest.fixture
def console_errors():
    """What the page has complained of. A test that provokes a refusal checks it here, and clears it."""
    return []


@pytest.fixture
def page(browser, serve, origins, console_errors):
    """Fails the test on any console error, or any request to another origin. It closes before the servers do."""
    requested = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(DEADLINE_MILLISECONDS)
        context.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
        context.on("weberror", lambda failure: console_errors.append(str(failure.error)))
        context.on("request", lambda request: requested.append(urlsplit(request.url)))
        yield context.new_page()
    assert console_errors == []
    assert {f"{url.scheme}://{url.netloc}" for url in requested} <= origins
