"""What only a real process shows: imports, encodings, terminals and closed streams."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest

BRAIN = [sys.executable, "-m", "second_brain"]
HOSTILE = "The gate code is \x1b]0;title\x07\x9b2J\u202e [blink]4471[/blink] [/nope]."
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal or shell")
pytestmark = pytest.mark.usefixtures("keywords_only")


def test_help_imports_nothing_heavy_and_makes_no_home(cli, home):
    result = cli("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "onnxruntime", "mcp", "tokenizers", "huggingface_hub"}
    assert result.stdout.startswith("Usage: brain ")
    assert not home.exists()


def test_version_is_that_of_the_package(run):
    assert run("--version") == (0, f"{version('second-brain')}\n", "")


def test_the_exit_status_reaches_the_shell(cli):
    assert cli("ask").returncode == 2


def test_pipes_are_utf_8_whatever_the_locale(cli, flat, notes):
    result = cli("chat", "--notes", notes, "--mode", "fast", input="£ deposit?", env={"PYTHONIOENCODING": "ascii"})
    assert "£1,650" in result.stdout


@posix_only
def test_names_beyond_ascii_work_in_an_ascii_locale(cli, write, notes):
    file = write("café/Tür.md", "The gate code is 4471.")
    result = cli("search", "--notes", file.parent, "--mode", "fast", "--json", "Tür", env=ASCII_LOCALE)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout)["context_packet"]["candidates"][0]["origin"]["path"] == str(file)


@pytest.mark.parametrize(
    ("module", "fault"),
    [
        ("typer", "KeyboardInterrupt"),
        ("pydantic", "KeyboardInterrupt"),
        # As a compiled module passes it on.
        ("pydantic", "ImportError('initialization failed') from KeyboardInterrupt()"),
    ],
)
def test_ctrl_c_during_imports_ends_quietly(cli, tmp_path, module, fault):
    (tmp_path / f"{module}.py").write_text(f"raise {fault}", encoding="utf-8")
    result = cli("status")
    assert (result.returncode, result.stdout, result.stderr.strip()) == (130, "", "")


@posix_only
def test_chat_with_its_input_closed_just_ends():
    result = subprocess.run(["sh", "-c", '"$@" <&-', "sh", *BRAIN, "chat"], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


@posix_only
def test_on_a_terminal_a_note_cannot_inject_escapes_or_markup(write, notes):
    write("Gate.md", HOSTILE)
    screen, terminal = os.openpty()
    command = [*BRAIN, "search", "--notes", notes, "--mode", "fast", "gate code"]
    shown = b""
    with subprocess.Popen(command, stdout=terminal, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""}):
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    text = shown.decode()
    assert "\x1b[36m" in text, "our own colours show that this was a terminal"
    assert "[blink]4471[/blink] [/nope]" in text
    assert not [mark for mark in ("\x1b]", "\x07", "\x9b", "\u202e") if mark in text]


def test_in_a_pipe_escapes_are_replaced_and_json_keeps_them_encoded(run, write, notes):
    write("Gate.md", HOSTILE)
    question = ["ask", "--notes", notes, "--mode", "fast", "--session", "gate", "What is the gate code?"]
    plain, as_json, replayed = run(*question).out, run(*question, "--json").out, run("history", "show", "gate").out
    assert "4471" in plain
    assert not set(plain + as_json + replayed) & set("\x1b\x07\x9b\u202e")
    assert json.loads(as_json)["sources"][0]["text"] == HOSTILE


@posix_only
def test_a_program_in_an_ascii_locale_gets_advice_and_no_traceback(brain, write, notes):
    brain.add(write("café/Tür.md", "The gate code is 4471.").parent)
    program = r"""
import sys
from second_brain import Brain, BrainError
with Brain() as brain:
    brain.remember("Zo\xeb likes tea.")
    print(brain.chat("Who likes tea?", mode="fast").sources[0].text.endswith("likes tea."), brain.sync().removed)
    try:
        brain.add(sys.argv[1] + "/caf\xe9")
    except BrainError as error:
        print(ascii(error))
"""
    result = subprocess.run([sys.executable, "-c", program, notes], env=os.environ | ASCII_LOCALE, capture_output=True)
    assert result.stderr == b"", result.stderr.decode()
    assert result.stdout.startswith(b"True 0\n")
    assert b"PYTHONUTF8=1" in result.stdout
