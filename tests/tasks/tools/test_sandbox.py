import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from second_brain.tasks.tools.context import StepFailedError
from second_brain.tasks.tools.limits import MONTY_MODULES
from second_brain.tasks.tools.sandbox import syntax_problem, what_it_can_run

only_bubblewrap = pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)


@pytest.fixture(params=["monty", "bubblewrap"])
def sandbox(request, require):
    if request.param == "bubblewrap":
        require("bwrap")
    return request.param


@pytest.fixture
def run(use, sandbox):
    def run(code, variables=None, **options):
        inputs = {"code": code, "variables": variables or {}}
        return use("code_exec", inputs, settings={"sandbox": sandbox}, **options)

    return run


def descendants(process="self"):
    found = set()
    for file in Path(f"/proc/{process}/task").glob("*/children"):
        with suppress(OSError):
            for child in file.read_text("utf-8").split():
                found |= {child, *descendants(child)}
    return found


def is_alive(process):
    with suppress(OSError):
        return "zombie" not in Path(f"/proc/{process}/status").read_text("utf-8")
    return False


def test_the_last_expression_and_what_was_printed_come_back(run):
    output = run("print('é')\n[n + 1, text]", {"n": 54, "text": "'); 1 / 0 #"})
    assert output == {"result": [55, "'); 1 / 0 #"], "stdout": "é\n"}


def test_a_result_becomes_json(run):
    code = "import datetime, decimal\n{1: ({2}, datetime.date(2026, 1, 2), decimal.Decimal('1.5'))}"
    assert run(code)["result"] == {"1": [[2], "2026-01-02", 1.5]}


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1\nx / 0", "line 2: ZeroDivisionError"),
        ("float('nan')", "JSON cannot"),
        ("len", "End with text"),
        ("len('x' * 2**30)", "MemoryError"),
        ("while True: print('x' * 10000)", "limit"),
        ("'x' * 2_000_000", "over the limit"),
        ("x = ['x' * 100]\nfor _ in range(15): x = [x, x]\nx", "over the limit"),
        ("x = []\nfor _ in range(60): x = [x]\nx", "nested"),
    ],
)
def test_errors_and_the_limits_on_memory_and_output_fail_the_step(run, code, cause):
    with pytest.raises(StepFailedError, match=cause):
        run(code)


def test_endless_code_times_out(run):
    with pytest.raises(StepFailedError, match=r"timed out after 0\.3 s"):
        run("while True: pass", timeout=0.3)


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's list of child processes")
def test_stopping_a_step_ends_its_processes(run, eventually):
    run("1")
    before, cancelled = descendants(), threading.Event()
    with ThreadPoolExecutor() as pool:
        step = pool.submit(run, "while True: pass", cancelled=cancelled, timeout=600)
        started = eventually(lambda: descendants() - before)
        cancelled.set()
        with pytest.raises(StepFailedError, match="cancelled"):
            step.result()
    eventually(lambda: not any(map(is_alive, started)))


def test_code_reads_and_imports_from_the_workspace(run, workspace):
    (workspace / "answer.py").write_text("N = 55", encoding="utf-8")
    assert run("import answer\n[answer.N, open('answer.py').read()]")["result"] == [55, "N = 55"]


@pytest.mark.parametrize("code", ["open('a', 'w').write('x')", "open('b', 'w')", "import os\nos.remove('a')"])
def test_the_workspace_is_read_only(run, workspace, code):
    (workspace / "a").write_text("kept", encoding="utf-8")
    with pytest.raises(StepFailedError, match=r"Read-only|PermissionError"):
        run(code)
    assert [file.read_text("utf-8") for file in workspace.iterdir()] == ["kept"]


def test_code_sees_no_other_file(run, outside):
    for path in (str(outside), "../outside/diary.txt", "link.txt", "door/diary.txt"):
        with pytest.raises(StepFailedError, match=r"FileNotFoundError|PermissionError"):
            run("open(path).read()", {"path": path})


def test_code_sees_none_of_the_environment(run, monkeypatch):
    monkeypatch.setenv("DIARY_KEY", "private")
    code = "import os\ntry:\n    seen = dict(os.environ)\nexcept RuntimeError:\n    seen = {}\nseen"
    assert run(code)["result"] == {}


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_code_reaches_no_listener(run, workspace, monkeypatch, family):
    monkeypatch.chdir(workspace)
    with socket.socket(getattr(socket, family)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else "socket")
        listener.listen()
        with pytest.raises(StepFailedError, match=r"No module named 'socket'|PermissionError"):
            run(f"import socket\nsocket.socket(socket.{family}).connect({listener.getsockname()!r})")


def test_code_that_was_not_agreed_to_is_not_run(run):
    with pytest.raises(StepFailedError, match="not agreed"):
        run("1", agreed={"runs_code": False})


@only_bubblewrap
def test_bubblewrap_runs_full_python_with_threads_but_starts_no_process(run):
    code = "import asyncio, sqlite3\ndef ones(): yield 1\nasyncio.run(asyncio.to_thread(list, ones()))"
    assert run(code)["result"] == [1]
    with pytest.raises(StepFailedError, match="PermissionError"):
        run("import os\nos.fork()")


@pytest.mark.parametrize("cause", ["not on PATH", "no namespaces"])
def test_without_a_working_bubblewrap_no_code_runs(use, tmp_path, monkeypatch, cause):
    monkeypatch.setenv("PATH", str(tmp_path))
    if cause == "no namespaces":
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho {cause} >&2\nexit 1\n", encoding="utf-8")
        os.chmod(tmp_path / "bwrap", 0o700)
    with pytest.raises(StepFailedError, match=f"{cause}.*No code was run"):
        use("code_exec", {"code": f"open({str(tmp_path / 'ran')!r}, 'w')"}, settings={"sandbox": "bubblewrap"})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["monty", "bubblewrap"])
def test_syntax_is_checked_without_running_anything(name):
    assert syntax_problem("import written_earlier\nwhile True: pass", name) is None
    assert syntax_problem("x = 1\ny = (", name).startswith("line 2: SyntaxError")
    assert syntax_problem("(" * 5000 + ")" * 5000, name)


@pytest.mark.parametrize("code", ["def f():\n    yield 1", "x = 1\nimport pandas", "x = 1\nfrom io import StringIO"])
def test_what_monty_lacks_is_found_before_the_run(code):
    assert syntax_problem(code, "monty").startswith("line 2: ")


def test_the_modules_that_the_prompt_promises_exist(use):
    names = ", ".join(MONTY_MODULES)
    assert names in what_it_can_run("monty")
    assert use("code_exec", {"code": f"import {names}\n1"})["result"] == 1
