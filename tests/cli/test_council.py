"""council, ask --write, and councils in the history."""

import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from second_brain import ConversationSession, CouncilResponse
from tests.stand_ins.chat_server import Reply, failure
from tests.stand_ins.council_script import CLEAR, FINANCE, LEAD, SEATS, VAGUE, Script, except_for

pytestmark = pytest.mark.usefixtures("billing_note")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal or signals")
SEATED = [word for name in SEATS for word in ("--persona", name)]
COUNCIL = [sys.executable, "-m", "second_brain", "council"]


@pytest.fixture(autouse=True)
def added(run, notes, billing_note):
    run("add", notes)


def reply_of(outcome):
    assert (outcome.status, outcome.err) == (0, "")
    return CouncilResponse.model_validate_json(outcome.out)


def latest(run):
    entry = json.loads(run("history", "--json").out)[0]
    return ConversationSession.model_validate_json(run("history", "show", entry["id"], "--json").out)


def suggested(text):
    return shlex.split(re.search(r"brain (council --resume [^`\n]+)", text)[1])


def assert_in_order(text, *parts):
    assert re.search(".*".join(map(re.escape, parts)), text, re.DOTALL), text


def test_questions_come_one_at_a_time_then_the_debate_the_answer_and_the_cost(run, remote_model):
    status, out, err = run("council", VAGUE, *SEATED, input="2\nOnly a rewrite is out\nskip\n")
    assert (status, err) == (0, "")
    assert_in_order(
        out,
        "**Council:** Senior Architect, Tech Lead, Financial Officer",
        "Senior Architect and Tech Lead ask:** What is going wrong",
        "Why: Slow delivery",
        "2. Things break",
        "Which alternatives",
        "Is there a date",
        "### First views",
        "### Cycle 2",
        "## Recommendation",
        "[1] notes/Billing.md:3",
        "and what sets it?” (revisit `deadline`)",
        "800 tokens in, 160 out; about $0.0",
        "Change an answer (goal, options, deadline) with: brain council --resume",
    )
    assert [out.count(text) for text in ("**Council:**", "**Tech Lead** (for)", "## Recommendation")] == [1, 2, 1]
    revisited = run(*suggested(out), input="It costs too much\n").out
    assert_in_order(revisited, "What is going wrong", "### First views", "## Recommendation", "1,500 tokens in")


def test_a_question_can_be_revisited_midway_and_a_wrong_reply_is_asked_for_again(run):
    replies = ["revisit", "SKIP", "revisit", "revisit colour", "/nope", "revisit goal", "Outages", "skip all"]
    status, out, err = run("council", VAGUE, *SEATED, input="\n".join(replies))
    assert status == 0
    assert_in_order(out, "No question has been answered", "revisit goal  What is going wrong", "(assumed)")
    assert_in_order(err, "Error: There is no question 'colour'", "Error: There is no command /nope")
    session = latest(run)
    assert [(answer.question_id, answer.text) for answer in session.answers] == [("goal", "Outages")]
    assert [assumption.question_id for assumption in session.assumptions] == ["options", "deadline"]


def test_the_same_sentence_may_answer_two_questions(run):
    run("council", VAGUE, *SEATED, input="I really do not know\n" * 2 + "/quit\n")
    assert [answer.question_id for answer in latest(run).answers] == ["goal", "options"]


def test_at_the_end_of_input_the_rest_is_skipped_and_with_no_model_it_is_evidence_only(run):
    status, out, err = run("council", *VAGUE.split(), "--save")
    assert status == 0
    assert_in_order(out, "## Evidence only", "not a debate", "four incidents", "Once a chat model is set")
    assert "tokens" not in out
    assert_in_order(err, "remaining questions are skipped", "Nothing was saved")


def test_a_pipe_that_stays_open_and_silent_is_not_waited_for():
    with subprocess.Popen([*COUNCIL, VAGUE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.wait(60) == 0
        finally:
            process.kill()
        assert b"Evidence only" in process.stdout.read()


def test_leaving_keeps_the_council_with_its_folder(run, notes):
    out = run("council", VAGUE, "--notes", notes, input="Outages\n/quit\n").out
    assert suggested(out)[-2:] == ["--notes", str(notes)]
    assert_in_order(run(*suggested(out), "--no-questions").out, "Evidence only", "four incidents")


def test_json_takes_one_step_a_command_and_reads_nothing(run, local_model):
    first = reply_of(run("council", VAGUE, *SEATED, "--cycles", 1, "--json", input="unread\n"))
    resume = ["council", "--json", "--resume", first.session_id[:8]]
    assert (first.question.id, first.answers) == ("goal", [])
    assert reply_of(run(*resume, "--answer", "-5% a month")).question.id == "options"
    assert reply_of(run(*resume, "--skip")).question.id == "deadline"
    assert reply_of(run(*resume, "--no-questions")).stop_reason == "one_pass"
    changed = reply_of(run(*resume, "--revisit", "options", "--answer", "A module"))
    assert (changed.status, [answer.text for answer in changed.answers]) == ("complete", ["-5% a month", "A module"])
    assert reply_of(run(*resume, "--restart")).answers == []


def test_without_history_json_skips_the_questions_and_nothing_offers_to_resume(run, local_model, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_HISTORY", "false")
    assert reply_of(run("council", VAGUE, "--cycles", 1, "--json")).status == "complete"
    local_model.respond = lambda request: failure(401)
    status, _, err = run("council", CLEAR)
    assert (status, "--resume" in err) == (1, False)


def test_options_reach_the_council_and_save_writes_a_note(run, local_model, home):
    options = ["--persona", "tech lead", "--context", "We are zebras.", "--extended", "--no-questions", "--save"]
    out = run("council", VAGUE, *options).out
    [note] = (home / "inbox").glob("*.md")
    assert_in_order(out, "**Council:** Tech Lead.", "### First views", "no cost", f"Saved {note}")
    assert "We are zebras." in local_model.requests[0].user
    assert latest(run).most_cycles == 20


def test_when_every_call_fails_the_suggested_command_finishes_the_council(run, local_model, notes):
    local_model.respond = lambda request: failure(401)
    status, _, err = run("council", CLEAR, "--notes", notes)
    assert (status, err.count("\n"), suggested(err)[-2]) == (1, 1, "--notes")
    local_model.respond = Script()
    assert_in_order(run(*suggested(err)).out, "**Council:**", "### First views", "## Recommendation")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "Say what the council should decide"),
        ([VAGUE, "--skip"], 2, "--skip needs --resume"),
        ([VAGUE, "--cycles", 0], 2, "cycles: Input should be greater than or equal to 1"),
        ([VAGUE, "--persona", "Tech Leed"], 2, "The nearest are Tech Lead"),
        (["--resume", "x", "--cycles", 3], 2, "--resume takes no"),
        (["--resume", "x"], 1, "There is no council 'x'"),
        (["--resume", ""], 1, "There is no council ''"),
    ],
)
def test_wrong_usage_gets_one_line(run, arguments, status, words):
    outcome = run("council", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1)
    assert words in outcome.err


def test_history_lists_shows_and_deletes_councils_and_continue_passes_over_them(run, local_model):
    run("ask", "What did billing cause?", "--session", "talk")
    session_id = reply_of(run("council", CLEAR, *SEATED, "--json")).session_id
    rows = [line.split() for line in run("history").out.splitlines()]
    assert [(row[0], row[3]) for row in rows] == [(session_id, "council"), ("talk", "conversation")]
    assert_in_order(run("history", "show", session_id[:8]).out, f"> {CLEAR}", "### Cycle 2", "## Recommendation")
    assert json.loads(run("ask", "-c", "And when?", "--json").out)["session_id"] == "talk"
    assert run("history", "delete", session_id[:8], "talk").out == "Deleted 1 conversation and 1 council.\n"
    assert run("history", "--json").out == "[]\n"


def test_ask_write_gives_the_models_words_with_their_source(run, openai_server, flat):
    openai_server.queue("In March 2027 [1].\x1b[2J")
    out = run("ask", "When does the lease end?", "--mode", "fast", "--write").out
    assert_in_order(out, "In March 2027 [1].\ufffd", "[1] notes/Flat.md:5", "Written by stand-in")


@pytest.mark.parametrize(("setting", "levels"), [("", set()), ("info", {"info"}), ("debug", {"info", "debug"})])
def test_turns_are_logged_as_json_lines_only_when_asked_for(cli, setting, levels):
    result = cli("council", VAGUE, input="Outages\nskip all\n", env={"SECOND_BRAIN_LOG": setting})
    records = [json.loads(line) for line in result.stderr.splitlines()]
    assert (result.returncode, {record["level"] for record in records}) == (0, levels)
    assert all(record["session"] in result.stdout for record in records)
    assert ("Outages" in result.stderr) is (setting == "debug")


@posix_only
def test_on_a_terminal_exchanges_are_live_and_inert_and_ctrl_c_leaves_at_once_with_a_hint(
    run, local_model, monkeypatch
):
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CONCURRENCY", "8")
    hostile = "\x1b]0;x\x07\x9b2J\u202e &#x202e; [blink]a[/blink] [b](http://x.test) <http://x.test> <i>c</i> END"
    stuck = threading.Event()

    def never(usual, request):
        stuck.set()
        return Reply(delay=600)

    speak = except_for(LEAD, lambda usual, request: usual | {"argument": f"``` {hostile}"})
    local_model.respond = except_for(FINANCE, never, speak)
    screen, terminal = os.openpty()
    shown = bytearray()

    def read_until(words):
        deadline = time.monotonic() + 60
        while words.encode() not in shown:
            assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0], shown
            shown.extend(os.read(screen, 4096))

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "200"}
    with subprocess.Popen([*COUNCIL, VAGUE, *SEATED], env=environment, **streams) as process:
        try:
            read_until("> ")
            os.write(screen, b"skip all\n")
            read_until("END")
            assert stuck.wait(60)
            process.send_signal(signal.SIGINT)
            read_until("--resume")
            assert process.wait(60) == 130
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            os.close(screen)
            os.close(terminal)
    text = shown.decode(errors="replace")
    assert "\x1b[1mTech Lead\x1b[0m (for)" in text
    assert "&#x202e; [blink]a[/blink] [b](http://x.test) <http://x.test> <i>c</i> END" in text
    assert not [mark for mark in ("\x1b]", "\x07", "\x9b", "\u202e", "**", "Traceback") if mark in text]

    local_model.respond = Script()
    out = run("council", "--resume", latest(run).session_id).out
    assert_in_order(out, "### First views", "END", "### Cycle 2", "## Recommendation")
