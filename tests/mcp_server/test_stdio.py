import json
import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

HANDSHAKE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def send(process, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)


def request(process, number, method, **params):
    """The next line of output has to be the answer, so anything stray fails the test."""
    send(process, id=number, method=method, params=params)
    reply = json.loads(process.next_line())
    assert (reply["jsonrpc"], reply["id"]) == ("2.0", number)
    return reply["result"]


def shake_hands(process):
    assert request(process, 1, "initialize", **HANDSHAKE)["serverInfo"]["name"] == "second-brain"
    send(process, method="notifications/initialized")


@pytest.fixture
def stalled_hub(tmp_path, monkeypatch, cleanup):
    """A model hub on loopback that never answers, and an empty cache. The event is set once it is asked."""
    asked, over = threading.Event(), threading.Event()

    class Stall(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.set()
            over.wait()

    hub = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Stall))
    threading.Thread(target=hub.serve_forever, args=(0.05,)).start()
    cleanup.callback(hub.shutdown)
    cleanup.callback(over.set)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CACHE", str(tmp_path / "models"))
    return asked


def test_the_handshake_comes_before_any_model_and_a_stuck_call_does_not_prevent_exit(
    stalled_hub, start_server, cleanup, notes, write, tmp_path
):
    write("Flat.md", "The lease ends in March.")
    process = start_server(cleanup, "--notes", notes)
    shake_hands(process)
    assert not (tmp_path / "models").exists()

    assert request(process, 2, "tools/list")["tools"]
    assert stalled_hub.wait(120)
    send(process, id=3, method="tools/call", params={"name": "chat", "arguments": {"query": "lease"}})
    request(process, 4, "ping")
    process.stdin.close()
    assert process.wait(120) == 0


def test_only_protocol_is_written_while_indexing_warning_and_failing(start_server, cleanup, notes, write, tmp_path):
    write("Flat.md", "The lease ends in March. \x1b[2J")
    write("broken.md", b"\x00\x01\x02" * 100)
    missing = dict.fromkeys(("SECOND_BRAIN_EMBEDDER", "SECOND_BRAIN_RERANKER"), tmp_path / "no-model")
    process = start_server(cleanup, "--notes", notes, "--json", env=missing)
    shake_hands(process)
    print("not JSON", file=process.stdin, flush=True)

    reply = request(process, 2, "tools/call", name="chat", arguments={"query": "When does the lease end?"})
    assert "keyword" in reply["structuredContent"]["response_text"].lower()
    assert request(process, 3, "tools/call", name="read_note", arguments={"path": "nothing"})["isError"]
    process.stdin.close()
    assert process.next_line() == ""
    assert process.wait(120) == 0


def test_it_exits_quietly_when_its_input_is_closed_from_the_start(cli):
    result = cli("mcp")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send this signal to one process")
def test_ctrl_c_ends_it_while_its_input_is_open(start_server, cleanup):
    process = start_server(cleanup)
    shake_hands(process)
    os.kill(process.pid, signal.SIGINT)
    assert process.wait(120) == -signal.SIGINT


def test_a_folder_is_indexed_and_followed_in_the_background_without_being_added(
    over_stdio, notes, write, brain, eventually
):
    write("Flat.md", "The lease ends in March.")
    host = over_stdio("--notes", notes)
    eventually(lambda: host.call("status")["embedded"] == 1)

    added = write("pets/Rex.md", "Rex eats at seven.")
    eventually(lambda: host.call("status")["embedded"] == 2)
    added.unlink()
    eventually(lambda: host.call("status")["notes"] == 1)
    assert brain.status().folders == []


@pytest.mark.parametrize("flag", ["--notes", "--in", "--exclude"])
def test_a_missing_folder_stops_it_with_one_line(flag, cli):
    result = cli("mcp", flag, "dairy")
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert "no folder" in line
    assert "dairy" in line
