"""Play an MCP host: start a server, and talk to it with the official client from ordinary, blocking tests."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from second_brain.mcp_server import MCPServer
from second_brain.mcp_server.protocol import build_server

DEADLINE_SECONDS = 120
SERVE = [sys.executable, "-m", "second_brain", "mcp"]
CLIENT_MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}


class Host:
    """A connected client. The SDK checks every result against the tool's output schema."""

    def __init__(self, portal, client):
        self._portal = portal
        self.client = client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def result(self, tool, /, **arguments):
        return self._portal.call(partial(self.client.call_tool, tool, arguments))

    def run(self, method, /, *arguments, **options):
        """Any other method of the client."""
        return self._portal.call(partial(getattr(self.client, method), *arguments, **options))

    def call(self, tool, /, **arguments):
        """The structured result of a call that succeeds."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def error(self, tool, /, **arguments):
        """The one line of a call that fails."""
        result = self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        [line] = result.content[0].text.splitlines()
        return line


class ServerProcess(subprocess.Popen):
    def next_line(self):
        """A server that stays silent is ended, so that the test fails instead of hanging."""
        watchdog = threading.Timer(DEADLINE_SECONDS, self.kill)
        watchdog.start()
        try:
            return self.stdout.readline()
        finally:
            watchdog.cancel()


@dataclass
class HttpServer:
    url: str
    token: str
    token_file: Path | None


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def connect(cleanup):
    """Connect the official client to a transport, or to a server object."""

    def connect(transport, revision="2026-07-28", **options):
        portal = cleanup.enter_context(start_blocking_portal())
        client = Client(transport, mode=CLIENT_MODES[revision], read_timeout_seconds=DEADLINE_SECONDS, **options)
        return Host(portal, cleanup.enter_context(portal.wrap_async_context_manager(client)))

    return connect


@pytest.fixture
def in_process(connect, cleanup):
    """A host of a server in this process, which is the quick way to test a tool. Takes `MCPServer`'s arguments."""

    def in_process(*arguments, **options):
        tools = MCPServer(*arguments, **options)
        cleanup.enter_context(tools.brain)
        return connect(build_server(tools))

    return in_process


@pytest.fixture
def over_stdio(connect, cleanup, tmp_path):
    """A host that starts `brain mcp ARGUMENTS`, or another `command`, outside the checkout."""

    def over_stdio(*arguments, revision="2026-07-28", command=SERVE, env=None):
        program, *words = map(str, [*command, *arguments])
        variables = dict(os.environ) if env is None else env
        server = StdioServerParameters(command=program, args=words, env=variables, cwd=tmp_path)
        return connect(stdio_client(server, sys.__stderr__), revision)

    return over_stdio


@pytest.fixture(scope="session")
def start_server():
    """Start `brain mcp ARGUMENTS` with pipes. It is ended when `stack` closes."""

    def start_server(stack, *arguments, env=None):
        process = stack.enter_context(
            ServerProcess(
                [*SERVE, *map(str, arguments)],
                env=os.environ | {name: str(value) for name, value in (env or {}).items()},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
        )
        stack.callback(process.kill)
        return process

    return start_server


@pytest.fixture(scope="session")
def start_http(start_server):
    """Start `brain mcp --http ARGUMENTS` on a free loopback port, and wait until it listens."""

    def start_http(stack, *arguments, env=None):
        process = start_server(stack, "--http", "--port", 0, "--json", *arguments, env=env)
        announced = json.loads(process.next_line())
        file = announced["token_file"] and Path(announced["token_file"])
        token = file.read_text(encoding="utf-8") if file else env["SECOND_BRAIN_MCP_TOKEN"]
        return HttpServer(announced["url"], token, file)

    return start_http


@pytest.fixture(scope="session")
def examples_server(start_http, examples_home):
    """One HTTP server over the example notes. Tests share it, so remember nothing there."""
    with ExitStack() as stack:
        yield start_http(stack, "--allow-host", "notes.example", env={"SECOND_BRAIN_HOME": examples_home})


@pytest.fixture
def over_http(connect):
    """A host of a running server. `headers` replaces the server's own token."""

    @asynccontextmanager
    async def transport(url, headers):
        async with (
            httpx2.AsyncClient(headers=headers, timeout=DEADLINE_SECONDS, trust_env=False) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    def over_http(server, revision="2026-07-28", headers=None, **options):
        headers = headers or {"Authorization": f"Bearer {server.token}"}
        return connect(transport(server.url, headers), revision, **options)

    return over_http


@pytest.fixture
def eventually():
    def eventually(condition):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    return eventually
