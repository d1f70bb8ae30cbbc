import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from second_brain.tasks.tools.context import CallCutOffError, StepFailedError

SCRIPT = str(Path(__file__).with_name("little_server.py"))
STDIO = {"command": sys.executable, "args": [SCRIPT], "env": {"GIVEN": "yes"}}


@pytest.fixture
def call(use):
    def call(tool, arguments=None, *, server=STDIO, name="little", calls=None, **context):
        inputs = {"server": name, "tool": tool, "arguments": arguments or {}}
        agreed = {"calls": calls or [f"{name}/{tool}"]}
        return use("mcp", inputs, agreed=agreed, settings={"mcp_servers": {"little": server}}, **context)

    return call


def test_a_server_starts_outside_the_workspace_with_only_its_own_variables(call, home, monkeypatch):
    monkeypatch.setenv("DIARY_KEY", "private")
    seen = call("surroundings")["result"]
    assert (seen["GIVEN"], seen["folder"], seen.get("DIARY_KEY")) == ("yes", str(home), None)


def test_a_server_is_called_over_http_with_its_headers(call):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", "headers": {"Authorization": "Bearer t"}}
        command = [sys.executable, SCRIPT, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                assert call("add", {"a": 21, "b": 34}, server=server)["result"] == {"sum": 55}
                assert call("token", server=server)["result"] == {"token": "Bearer t"}
                with pytest.raises(StepFailedError, match=r"little/refuse failed: .*not \[2J today") as raised:
                    call("refuse", server=server)
                assert raised.type is StepFailedError
                with pytest.raises(CallCutOffError):
                    call("die", server=server)
            finally:
                process.kill()


def test_only_configured_servers_and_agreed_tools_are_called(call, closed_port):
    with pytest.raises(StepFailedError, match="There is no server"):
        call("add", name=closed_port)
    with pytest.raises(StepFailedError, match="little/die was not agreed"):
        call("die", calls=["little/add"])


def test_a_server_that_cannot_be_reached_leaves_no_doubt(call, closed_port, tmp_path):
    for server in ({"url": closed_port}, {"command": str(tmp_path / "missing")}, {}):
        with pytest.raises(StepFailedError, match="little") as raised:
            call("add", server=server)
        assert raised.type is StepFailedError


def test_a_call_whose_server_dies_is_cut_off(call):
    with pytest.raises(CallCutOffError, match="may have taken effect"):
        call("die")


def test_cancelling_a_call_ends_its_server(call, tmp_path, eventually):
    file, cancelled = tmp_path / "pid", threading.Event()
    with ThreadPoolExecutor() as pool:
        step = pool.submit(call, "hang", {"file": str(file)}, cancelled=cancelled)
        process = int(eventually(lambda: file.exists() and file.read_text("utf-8")))
        cancelled.set()
        with pytest.raises(CallCutOffError, match="cancelled"):
            step.result()
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
