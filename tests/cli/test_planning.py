"""`brain plan` and `brain run`, with Anthropic's own SDK talking to a stand-in."""

import json
import logging
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from second_brain.cli import app
from tests.stand_ins.chat_server import failure
from tests.stand_ins.plans import FIBONACCI, failing, fibonacci, hanging_call, step, wider, writing

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture(autouse=True)
def forget_captured_stream():
    """DBOS keeps the first standard error that it meets, and pytest closes that one after the test."""
    yield
    logging.getLogger("dbos").handlers.clear()


@pytest.fixture
def saved(tmp_path):
    def saved(plan):
        (tmp_path / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
        return "plan.json"

    return saved


@pytest.fixture
def typed(run, monkeypatch):
    """Run a command line as a person at a terminal who types `replies`."""

    def typed(*arguments, replies):
        real = app.run

        def at_a_terminal(words):
            sys.stdin.isatty = lambda: True
            return real(words)

        with monkeypatch.context() as patch:
            patch.setattr(app, "run", at_a_terminal)
            return run(*arguments, input="".join(f"{reply}\n" for reply in replies))

    return typed


def reported(outcome):
    return json.loads(outcome.out)


def test_a_goal_becomes_a_file_and_a_verified_55(run, anthropic_server):
    anthropic_server.queue(fibonacci())
    outcome = run("run", FIBONACCI, "--yes", "--json")
    report = reported(outcome)
    assert (outcome.status, report["status"], report["verified"]) == (0, "succeeded", True)
    assert report["steps"]["compute"]["output"]["result"] == 55
    assert runpy.run_path(str(Path(report["workspace"], "fibonacci.py")))["fibonacci"](10) == 55
    [request] = anthropic_server.requests
    assert FIBONACCI in request.text
    assert request.headers["x-stainless-lang"] == "python"


def test_a_first_plan_that_fails_is_replanned_to_a_verified_55(run, anthropic_server):
    anthropic_server.queue(failing(), fibonacci())
    report = reported(run("run", FIBONACCI, "--yes", "--json"))
    assert (report["status"], report["verified"]) == ("succeeded", True)
    assert report["steps"]["compute"]["output"]["result"] == 55
    assert [change["kept"] for change in report["replans"]] == [["save"]]
    assert "ZeroDivisionError" in anthropic_server.requests[1].text
    assert Path(report["workspace"], "fibonacci.py").is_file()


def test_a_saved_plan_runs_nothing_until_it_is_run(run, anthropic_server, tmp_path):
    anthropic_server.queue(fibonacci())
    planned = run("plan", FIBONACCI, "-o", "fib.json")
    assert all(text in planned.out for text in ("fibonacci.py", "after save", "brain run fib.json"))
    assert reported(run("history", "--json")) == []
    outcome = run("run", "fib.json", "--yes", "--workspace", "out")
    assert (outcome.status, len(anthropic_server.requests)) == (0, 1)
    assert "compute: succeeded" in outcome.out
    assert (tmp_path / "out/fibonacci.py").is_file()


def test_the_graph_is_drawn_and_printed_as_mermaid(run, saved):
    needs = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]}
    file = saved({"steps": [step(n, "code_exec", code=repr(n)) | {"dependencies": d} for n, d in needs.items()]})
    rows = [line[:6] for line in run("plan", file).out.strip().splitlines()[-4:]]
    assert rows == ["○    a", "├─○  b", "○ │  c", "○─╯  d"]
    assert run("plan", file, "--mermaid").out.count("-->") == 4


def test_constraints_bind_a_plan_file(run, saved):
    outcome = run("run", saved(fibonacci()), "--yes", "--tool", "filesystem")
    assert (outcome.status, outcome.out) == (2, "")
    assert "code_exec" in outcome.err


def test_without_a_terminal_nothing_runs_even_if_yes_is_piped(run, saved, tmp_path):
    outcome = run("run", saved(writing()), "--workspace", "out", input="y\n")
    assert outcome.status == 1
    assert "hello.txt" in outcome.out
    assert not (tmp_path / "out/hello.txt").exists()
    assert run("run", "--resume", outcome.err.split()[-1][:8], "--yes").status == 0
    assert (tmp_path / "out/hello.txt").read_text(encoding="utf-8") == "Hello"


@pytest.mark.parametrize(("reply", "status"), [("y", "succeeded"), ("", "cancelled"), ("no", "cancelled")])
def test_the_person_is_shown_the_plan_and_asked(reply, status, run, typed, saved, tmp_path):
    outcome = typed("run", saved(writing()), "--workspace", "out", replies=[reply])
    assert outcome.out.index("hello.txt") < outcome.out.index("Run this plan?")
    [entry] = reported(run("history", "--json"))
    assert reported(run("history", "show", entry["id"], "--json"))["status"] == status
    assert (tmp_path / "out/hello.txt").exists() == (outcome.status == 0) == (status == "succeeded")


def test_a_wider_replan_asks_again_despite_yes(run, typed, anthropic_server, tmp_path):
    anthropic_server.queue(failing(), wider())
    report = reported(run("run", FIBONACCI, "--yes", "--json", "--workspace", "out"))
    assert report["status"] == "awaiting_approval"
    assert run("run", "--resume", report["run_id"], "--yes").status == 1
    assert not (tmp_path / "out/answer.txt").exists()
    outcome = typed("run", "--resume", report["run_id"], replies=["y"])
    assert outcome.out.index("answer.txt") < outcome.out.index("beyond what you agreed to. Go on?")
    assert (tmp_path / "out/answer.txt").read_text(encoding="utf-8") == "It is 55"


def test_a_failed_run_exits_with_1_and_leaves_an_audit_trail(run, saved):
    outcome = run("run", saved(failing()), "--yes", "--json")
    report = reported(outcome)
    assert (outcome.status, report["status"], report["verified"]) == (1, "failed", False)
    assert "ZeroDivisionError" in report["steps"]["compute"]["error"]
    assert " run " in run("history").out
    trail = run("history", "show", report["run_id"][:8]).out.partition("Audit trail")[2]
    assert trail.index("approved") < trail.index("save") < trail.index("compute")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_leaves_a_cut_off_call_for_the_person_to_decide(run, typed, saved, home, tmp_path):
    sent = tmp_path / "sent"
    command = [sys.executable, "-m", "second_brain", "run", saved(hanging_call(home, sent)), "--yes"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8") as process:
        deadline = time.monotonic() + 120
        while not (sent.exists() and sent.stat().st_size) and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        run_id = process.communicate(timeout=120)[1].split()[-1]
    assert process.returncode == 130
    undecided = run("run", "--resume", run_id, "--yes", "--json")
    assert (undecided.status, reported(undecided)["steps"]["send"]["status"]) == (1, "unknown")
    decided = typed("run", "--resume", run_id, replies=["perhaps", "succeeded"])
    assert (decided.status, decided.out.count("Type retry")) == (0, 2)
    assert sent.read_text(encoding="utf-8") == "sent"


def test_a_councils_decision_is_planned(run, remote_model):
    council = reported(run("council", "Should we move billing?", "--no-questions", "--cycles", 1, "--json"))
    remote_model.queue(writing())
    assert reported(run("plan", "--from-council", council["session_id"][:8], "--json"))["steps"][0]["step_id"] == "save"
    assert council["final_answer"]["recommendation"] in remote_model.requests[-1].text


def test_a_waiting_run_can_be_cancelled_and_taken_up_again_with_approval(run, saved):
    run_id = reported(run("run", saved(writing()), "--json"))["run_id"]
    assert run("run", "--resume", run_id, "--cancel").status == 0
    assert reported(run("run", "--resume", run_id, "--json"))["status"] == "awaiting_approval"
    run("run", "--resume", run_id, "--cancel")
    assert reported(run("run", "--resume", run_id, "--yes", "--json"))["status"] == "succeeded"


def test_after_an_outage_the_command_to_go_on_is_given_and_the_end_lists_the_files(run, saved, openai_server, tmp_path):
    openai_server.queue(failure(401), "Dear Ann")
    steps = [
        step("ask", "write", instruction="A letter"),
        step("save", "filesystem", path="a.txt", content="${ask.text}"),
    ]
    waiting = run("run", saved({"steps": steps}), "--yes", "--workspace", "out")
    assert (waiting.status, "the key was not accepted" in waiting.out) == (1, True)
    done = run(*waiting.err.partition("Go on with: brain ")[2].split())
    assert done.out.endswith(f"### Files written\n\n- `{tmp_path / 'out' / 'a.txt'}`\n\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run"], "Give a plan file or a goal"),
        (["run", "missing.json"], "missing.json"),
        (["run", "--resume", "nothing"], "There is no run"),
        (["run", "goal", "--resume", "x"], "--resume takes no"),
        (["run", "goal", "--cancel"], "--cancel needs"),
        (["plan"], "Say what to plan"),
        (["plan", "total it"], "chat model"),
        (["plan", "total it", "-o", "no/plan.json"], "folder that exists"),
        (["plan", "--from-council", "nothing"], "There is no council"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, run):
    outcome = run(*arguments)
    [line] = outcome.err.splitlines()
    assert outcome.status in (1, 2)
    assert cause in line
