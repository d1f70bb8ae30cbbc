"""The Plans view in Chromium, with a stand-in for the chat model."""

import json
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.forked import BRAIN, Forked
from tests.stand_ins.chat_server import Reply
from tests.stand_ins.plans import FIBONACCI, SOURCE, failing, hanging_call, step, wider

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def open_plans(page, serve):
    def open_plans():
        page.goto(serve().url)
        page.get_by_role("link", name="Plans", exact=True).click()

    return open_plans


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def node(page, name):
    return page.get_by_label("The plan's graph").get_by_role("button", name=name)


def workspace_of(page):
    return Path(page.get_by_text("Workspace:").locator("code").inner_text())


def test_a_plan_is_read_and_approved_and_a_wider_replan_is_approved_again(anthropic_server, page, open_plans):
    anthropic_server.queue(failing(), wider())
    open_plans()
    page.get_by_label("Goal").fill(FIBONACCI)
    page.get_by_label("Goal").press("Enter")
    compute, state = page.get_by_label("Step compute"), page.get_by_label("State of the run")
    expect(compute.locator("pre")).to_be_visible()
    assert compute.locator("pre").inner_text() == f"{SOURCE}\nfibonacci(10) // 0"
    expect(page.get_by_text("Write fibonacci.py")).to_be_visible()
    expect(page.get_by_text("Run code in the sandbox")).to_be_visible()
    assert node(page, "save: pending").bounding_box()["x"] < node(page, "compute: pending").bounding_box()["x"]
    node(page, "compute").press("Enter")
    expect(compute).to_be_focused()
    workspace = workspace_of(page)
    assert not (workspace / "fibonacci.py").exists()

    press(page, "Approve and run")
    expect(page.get_by_text("Beyond what you agreed to").locator("..")).to_contain_text("write answer.txt")
    page.reload()
    replan = page.get_by_role("heading", name="Replan 1").locator("..")
    expect(replan).to_contain_text("ZeroDivisionError")
    expect(replan.get_by_role("listitem")).to_have_text(["added extra", "changed compute", "kept save"])
    assert not (workspace / "answer.txt").exists()

    press(page, "Approve and run")
    expect(state.locator(".badge")).to_have_text(["succeeded", "verified"])
    expect(compute.get_by_label("Output")).to_contain_text("55")
    assert (workspace / "answer.txt").read_text(encoding="utf-8") == "It is 55"


def test_a_plan_file_is_shown_as_text_and_its_run_is_followed_and_cancelled(anthropic_server, page, open_plans):
    anthropic_server.queue(Reply("Too late", delay=120))
    steps = [
        step("first", "code_exec", code="'<b>bold</b>'  # \u202eturned"),
        step("slow", "write", instruction="Say ${first.result}"),
        step("save", "filesystem", path="said.txt", content="${first.result} ${slow.text}"),
    ]
    open_plans()
    file = {"name": "plan.json", "mimeType": "application/json", "buffer": b"{"}
    page.get_by_label("Plan file").set_input_files(file)
    expect(page.get_by_text("plan.json is not JSON")).to_be_visible()
    page.get_by_label("Plan file").set_input_files(file | {"buffer": json.dumps({"steps": steps}).encode()})
    expect(page.get_by_label("Step first")).to_contain_text(r"'<b>bold</b>'  # \u{202e}turned")
    press(page, "Approve and run")
    expect(node(page, "slow: running")).to_be_visible()
    expect(page.get_by_label("Step first").get_by_label("Output")).to_contain_text("<b>bold</b>")
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    expect(node(page, "slow: running")).to_be_visible()
    assert page.locator("#view").evaluate("view => view.scrollWidth") <= 360
    press(page, "Cancel the run")
    expect(page.get_by_label("State of the run")).to_contain_text("cancelled")
    expect(node(page, "slow: running")).to_have_count(0)
    assert not (workspace_of(page) / "said.txt").exists()


def test_a_run_that_crashed_is_resumed_once_its_cut_off_call_is_settled(home, tmp_path, page, open_plans):
    sent, plan = tmp_path / "sent", tmp_path / "plan.json"
    plan.write_text(json.dumps(hanging_call(home, sent)), encoding="utf-8")
    process = Forked(BRAIN, "run", plan, "--yes")
    deadline = time.monotonic() + 120
    while not (sent.exists() and sent.stat().st_size) and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.05)
    process.kill()
    process.wait()
    open_plans()
    expect(page.get_by_text("no plan can be drafted")).to_be_visible()
    page.locator("a[href^='#/plans/']").click()
    expect(page.get_by_label("State of the run")).to_contain_text("interrupted")
    expect(page.get_by_text("Call post/send")).to_be_visible()
    press(page, "Resume")
    expect(node(page, "send: unknown")).to_be_visible()
    press(page, "It succeeded")
    expect(page.get_by_label("State of the run")).to_contain_text("succeeded")
    assert (workspace_of(page) / "hello.txt").read_text(encoding="utf-8") == "Hello"
    assert sent.read_text(encoding="utf-8") == "sent"
