"""A question that is handed to the warm process gets the reply that it would get without."""

import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import pytest

import second_brain

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc"),
    pytest.mark.usefixtures("keywords_only"),
]
BRAIN = [sys.executable, "-m", "second_brain"]
LEASE = ["ask", "--notes", "notes", "--mode", "fast", "When does the lease end?"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text("utf-8").rpartition(") ")[2].startswith("Z")
    return True


@pytest.fixture
def warm(home, flat, monkeypatch, tmp_path):
    """Gives the id of the process whose card is in the home. All that it has named are ended after the test."""
    monkeypatch.delenv("SECOND_BRAIN_BACKGROUND")
    monkeypatch.chdir(tmp_path)
    card, seen = home / "warm.json", set()

    def pid():
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(json.loads(card.read_bytes())[1])
            found, _, _ = struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        seen.add(found)
        return found

    yield pid
    with suppress(OSError):
        pid()
        card.unlink()
    until(lambda: all(map(has_ended, seen)))


def outcome(result):
    return result.returncode, result.stdout, result.stderr


def on_a_terminal(arguments, **variables):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 30))
    plain = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
    shown = b""
    with subprocess.Popen([*BRAIN, *arguments], stdin=terminal, stdout=terminal, env=plain | variables):
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_replies_and_errors_are_the_same_and_the_command_imports_next_to_nothing(warm, cli, run):
    cli(*LEASE)
    first = warm()
    for arguments in (
        [*LEASE, "--explain"],
        ["search", "--notes", "notes", "--mode", "fast", "£ deposit"],
        [*LEASE, "--top-k", "0"],
        ["ask", "--notes", "missing", "Why?"],
        ["ask", "--bogus"],
    ):
        assert outcome(cli(*arguments)) == run(*arguments)
    result = cli(*LEASE, "--json", env={"SECOND_BRAIN_HISTORY": "false"})
    assert "31 March 2027" in json.loads(result.stdout)["response_text"]
    assert json.loads(result.stdout)["session_id"] not in run("history", "--json").out
    assert json.loads(cli(*LEASE, "--json").stdout)["session_id"] in run("history", "--json").out

    timed = subprocess.run([sys.executable, "-X", "importtime", *BRAIN[1:], *LEASE], capture_output=True, text=True)
    assert "31 March 2027" in timed.stdout
    assert all(line.startswith("import time:") for line in timed.stderr.splitlines())
    imported = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert not imported & {"typer", "pydantic", "rich", "numpy", "sqlite3"}

    shown = on_a_terminal(LEASE, TERM="xterm")
    assert "\x1b[36m" in shown
    assert "The lease ends on 31 March \r\n" in shown
    assert shown == on_a_terminal([*LEASE, "--session", "-h"], TERM="xterm"), "which is never handed over"
    assert "\x1b[36m" not in on_a_terminal(LEASE, TERM="xterm", NO_COLOR="1")
    assert warm() == first


def test_each_question_sees_the_notes_settings_and_folder_as_they_are_now(warm, cli, run, home, notes, write):
    def source(*options, **place):
        asked = [*BRAIN, "ask", "--json", "--mode", "fast", *options, "When does the lease end?"]
        return next(iter(json.loads(subprocess.check_output(asked, **place))["sources"]), None)

    run("add", notes)
    assert source()["uri"].startswith("file:")
    first = warm()
    (notes / ".obsidian").mkdir()
    write("Flat.md", "# Flat\n\nThe lease ends on 30 June 2028.\n")
    assert "30 June 2028" in source()["text"]
    assert source("--notes", ".", cwd=notes)["uri"].startswith("obsidian:")

    (home / "config.toml").write_text("history = false", encoding="utf-8")
    run("forget", notes)
    assert source("--session", "secret") is None
    assert "secret" not in cli("ask", "--mode", "fast", "--json", "--continue", "Why?").stdout
    (home / "config.toml").unlink()
    assert len(json.loads(run("history", "--json").out)) == 3
    assert warm() == first

    (home / "config.toml").write_text("colour = 1", encoding="utf-8")
    assert outcome(cli(*LEASE)) == run(*LEASE)


def test_it_keeps_the_models_and_nothing_of_the_caller_and_ends_with_its_home(warm, home, tmp_path, monkeypatch):
    monkeypatch.delenv("SECOND_BRAIN_EMBEDDER")
    reading, writing = os.pipe()
    subprocess.run([*BRAIN, *LEASE], pass_fds=[writing], capture_output=True, check=True, timeout=300)
    os.close(writing)
    with open(reading, "rb", buffering=0) as pipe:
        os.set_blocking(reading, False)
        assert pipe.read() == b"", "nobody holds the other end"
    pid = warm()
    process = Path(f"/proc/{pid}")
    held = [os.path.realpath(link) for link in (process / "cwd", *(process / "fd").iterdir())]
    mapped = (process / "maps").read_text("utf-8")
    assert "words.npy" in mapped
    assert str(tmp_path) not in mapped + str(held)

    card = home / "warm.json"
    address = Path(json.loads(card.read_bytes())[1])
    assert [path.stat().st_mode & 0o077 for path in (card, address.parent)] == [0, 0]
    with pytest.raises(AuthenticationError):
        Client(str(address), authkey=b"a guess")

    shutil.rmtree(home)
    until(lambda: has_ended(pid))
    assert not address.parent.exists()
    assert not home.exists()


def test_a_process_that_is_killed_stopped_or_out_of_date_is_replaced(warm, cli, home, tmp_path, monkeypatch):
    package = shutil.copytree(second_brain.__path__[0], tmp_path / "site" / "second_brain")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    expected = outcome(cli(*LEASE))
    assert "31 March 2027" in expected[1]
    os.kill(warm(), signal.SIGKILL)
    shutil.rmtree(Path(json.loads((home / "warm.json").read_bytes())[1]).parent)
    assert outcome(cli(*LEASE)) == expected

    os.kill(stopped := warm(), signal.SIGSTOP)
    try:
        assert outcome(cli(*LEASE)) == expected
    finally:
        os.kill(stopped, signal.SIGCONT)
    old = warm()
    with (package / "cli" / "asking.py").open("a", encoding="utf-8") as file:
        file.write("\n_show_reply = lambda *_: show('upgraded')\n")
    assert cli(*LEASE).stdout == "upgraded\n"
    until(lambda: has_ended(stopped) and has_ended(old))


@pytest.mark.parametrize("ending", ["crash", "Ctrl-C"])
def test_a_question_under_way_delays_no_other_and_can_be_cut_short(ending, warm, cli, home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        variables = os.environ | {"SECOND_BRAIN_EMBEDDER": "openai:any", "SECOND_BRAIN_EMBEDDER_URL": url}
        with subprocess.Popen([*BRAIN, *LEASE], env=variables, stdout=subprocess.PIPE, text=True) as command:
            with silent.accept()[0]:
                pid = warm()
                silent.close()
                if ending == "crash":
                    os.kill(pid, signal.SIGTERM)
                else:
                    assert cli("ask", "--mode", "fast", "Why?").returncode == 0
                    assert warm() == pid
                    command.send_signal(signal.SIGINT)
                until(lambda: has_ended(pid))
            shown = command.stdout.read()
    assert (command.returncode, shown.count("31 March 2027")) == ((0, 1) if ending == "crash" else (130, 0))
    assert not (home / "warm.json").exists()


def test_it_ends_when_idle_and_can_be_turned_off(warm, cli, home):
    card = home / "warm.json"
    cli(*LEASE)
    pid = warm()
    cli(*LEASE, env={"SECOND_BRAIN_WARM_SECONDS": 0.1})
    until(lambda: has_ended(pid))
    assert not card.exists()
    for off in ("warm_seconds = 0", "background = false"):
        (home / "config.toml").write_text(off, encoding="utf-8")
        assert "31 March 2027" in cli(*LEASE).stdout
        assert not card.exists()
