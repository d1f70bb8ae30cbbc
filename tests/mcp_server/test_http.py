import json
import stat
import sys
from urllib.parse import urlsplit

import httpx2
import pytest

HANDSHAKE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
ENVELOPE = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
OPENINGS = {
    "2025-11-25": ({"method": "initialize", "params": HANDSHAKE}, {}),
    "2026-07-28": (
        {"method": "server/discover", "params": {"_meta": ENVELOPE}},
        {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "server/discover"},
    ),
}


def knock(server, revision="2025-11-25", **headers):
    """Open a connection with the right token, unless `headers` says otherwise. None leaves a header out."""
    message, required = OPENINGS[revision]
    usual = {"Accept": "application/json, text/event-stream", "Authorization": f"Bearer {server.token}"}
    sent = {name: value for name, value in (usual | required | headers).items() if value is not None}
    return httpx2.post(
        server.url, json={"jsonrpc": "2.0", "id": 1, **message}, headers=sent, trust_env=False, timeout=120
    )


def test_it_listens_on_loopback_by_default(examples_server):
    assert urlsplit(examples_server.url).hostname == "127.0.0.1"


@pytest.mark.parametrize("revision", OPENINGS)
@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wrong", "Bearer {}x", "Basic {}", "{}"])
def test_a_missing_or_wrong_token_is_refused(given, revision, examples_server):
    response = knock(examples_server, revision, Authorization=given and given.format(examples_server.token))
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert examples_server.token not in response.text


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_an_open_session_still_needs_the_token(method, examples_server):
    session = {"Mcp-Session-Id": knock(examples_server).headers["Mcp-Session-Id"]}
    assert httpx2.request(method, examples_server.url, headers=session, trust_env=False).status_code == 401


@pytest.mark.parametrize("revision", OPENINGS)
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8765", "Origin": "http://localhost:3000"}, 200),
        ({"Host": "notes.example", "Origin": "https://notes.example"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example:8765"}, 421),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://localhost.other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_loopback_and_allowed_names_pass_as_host_and_origin(headers, status, revision, examples_server):
    assert knock(examples_server, revision, **headers).status_code == status


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_the_token_is_long_and_only_its_owner_can_read_it(examples_server):
    assert len(examples_server.token) >= 40
    assert stat.S_IMODE(examples_server.token_file.stat().st_mode) == 0o600


def test_the_token_can_be_set_and_limits_hold_over_http(start_http, over_http, cleanup, home):
    server = start_http(cleanup, "--read-only", env={"SECOND_BRAIN_MCP_TOKEN": "my-own-token"})
    assert "remember" not in over_http(server).tools()
    assert not (home / "mcp-token").exists()


def test_a_blank_token_setting_does_not_switch_the_token_off(forked_cli, home):
    result = forked_cli("mcp", "--http", "--print-config", "cursor", env={"SECOND_BRAIN_MCP_TOKEN": " "})
    token = (home / "mcp-token").read_text(encoding="utf-8")
    assert json.loads(result.stdout)["mcpServers"]["second-brain"]["headers"] == {"Authorization": f"Bearer {token}"}


def test_a_port_in_use_gets_one_line(forked_cli, examples_server):
    result = forked_cli("mcp", "--http", "--port", urlsplit(examples_server.url).port)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith("Error: Cannot listen on 127.0.0.1:")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--port", "9000"], "need --http"),
        (["--http", "--host", "", "--print-config", "cursor"], "--host is empty"),
        (["--http", "--port", "0", "--print-config", "cursor"], "fixed --port"),
        (["--http", "--print-config", "claude-desktop"], "stdio servers only"),
        (["--print-config", "emacs"], "claude-desktop"),
    ],
)
def test_options_that_cannot_work_get_one_line(arguments, cause, forked_cli):
    result = forked_cli("mcp", *arguments)
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in line
