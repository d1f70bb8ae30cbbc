"""A run and a debate in two tabs, while `brain web` is stopped and started again."""

import re
import signal
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from second_brain import Brain
from tests.stand_ins.chat_server import Reply
from tests.stand_ins.council_script import SEATS, VAGUE
from tests.stand_ins.plans import step
from tests.web.looking import press, visit

pytestmark = pytest.mark.usefixtures("billing_note")


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_both_say_that_the_server_stopped_and_go_on_when_it_is_back(
    page, serve, notes, council, local_model, second_cycle, console_errors, monkeypatch
):
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CONCURRENCY", "8")
    with Brain(notes=notes) as brain:
        run_id = brain.propose_run({"steps": [step("slow", "write", instruction="Say hello")]}).run_id
    session_id = council(VAGUE).session_id
    server, run, debate = serve(notes, forked=True), page, page.context.new_page()
    debating = local_model.respond
    local_model.respond = lambda asked: Reply("Late", delay=120) if "Say hello" in asked.text else debating(asked)
    visit(run, server, f"plans/{run_id}")
    press(run, "Approve and run")
    expect(run.get_by_label("Step slow")).to_contain_text("running")
    visit(debate, server, f"council/{session_id}")
    press(debate, "Skip all")
    expect(debate.get_by_role("article")).to_have_count(len(SEATS))

    server.process.send_signal(signal.SIGINT)
    for tab in (run, debate):
        expect(tab.get_by_role("alert")).to_contain_text("Not connected")
        assert not re.search("running|deliberating", tab.get_by_role("main").inner_text())
    server.process.wait(60)
    again = serve(notes, port=urlsplit(server.origin).port)
    expect(run.get_by_role("alert")).to_contain_text("from an earlier launch")

    run.goto(again.url)
    expect(run.get_by_label("State of the run")).to_contain_text("interrupted")
    expect(debate.get_by_text("is deliberating")).to_be_visible()
    second_cycle.set()
    expect(debate.get_by_label("Recommendation")).to_contain_text("Extract billing")
    local_model.queue("Hello")
    press(run, "Resume")
    expect(run.get_by_label("State of the run")).to_contain_text("succeeded")
    assert all(error.startswith("Failed to load resource") for error in console_errors)
    console_errors.clear()
