"""Plans and runs as an MCP host drives them. Only the person can agree."""

import json
import threading
from pathlib import Path

import pytest
from mcp.types import ElicitResult

from second_brain import Brain
from second_brain.cli import app
from second_brain.mcp_server import MCPServer, task_tools
from second_brain.mcp_server.protocol import build_server
from tests.stand_ins.chat_server import failure
from tests.stand_ins.plans import FIBONACCI, failing, fibonacci, hanging_call, step, wider, writing

pytestmark = pytest.mark.usefixtures("keywords_only")
AGREE = ElicitResult(action="accept", content={"agree": True})


@pytest.fixture
def person(connect, cleanup, monkeypatch):
    """A host whose person has enabled runs, and gives these replies in turn. With none, it shows no forms."""
    monkeypatch.setenv("SECOND_BRAIN_RUN_PLANS", "true")

    def person(*replies, revision="2026-07-28", **limits):
        forms = []

        async def show(context, form):
            forms.append(form.message)
            return replies[len(forms) - 1]

        tools = MCPServer(**limits)
        cleanup.enter_context(tools.brain)
        host = connect(build_server(tools), revision, elicitation_callback=show if replies else None)
        host.forms = forms
        return host

    return person


def followed(host, report, **move):
    return host.call("run_status", run_id=report["run_id"], wait_seconds=50, **move)


def test_a_host_gets_a_brief_then_every_problem_then_a_plan(in_process):
    host = in_process()
    brief = host.call("plan_task", goal=FIBONACCI)
    assert brief["status"] == "awaiting_draft"
    assert FIBONACCI in brief["brief"]
    broken = {"steps": [step("a", "code_exec", code="1 +"), step("b", "research", query="${nowhere.result}")]}
    problems = " ".join(host.call("plan_task", goal=FIBONACCI, draft=broken)["problems"])
    assert "nowhere" in problems
    assert "code" in problems
    assert host.call("plan_task", goal=FIBONACCI, draft=fibonacci(), constraints={"max_steps": 1})["problems"]
    valid = host.call("plan_task", goal=FIBONACCI, draft=fibonacci())
    assert (valid["status"], valid["effects"]["writes"]) == ("valid", ["fibonacci.py"])


def test_running_is_off_until_the_person_enables_it(in_process):
    assert "run_plans = true" in in_process().error("run_plan", plan=writing())


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_the_person_agrees_in_a_form_that_shows_what_is_written(person, revision):
    host = person(AGREE, revision=revision)
    done = followed(host, host.call("run_plan", plan=fibonacci(), goal=FIBONACCI))
    assert (done["status"], done["verified"]) == ("succeeded", True)
    [form] = host.forms
    assert all(text in form for text in ("fibonacci.py", "def fibonacci", done["workspace"]))


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (ElicitResult(action="decline"), "cancelled"),
        (ElicitResult(action="accept", content={"agree": False}), "cancelled"),
        (ElicitResult(action="cancel"), "awaiting_approval"),
    ],
)
def test_anything_but_a_ticked_box_runs_nothing(person, reply, status):
    report = person(reply).call("run_plan", plan=writing())
    assert report["status"] == status
    assert not Path(report["workspace"], "hello.txt").exists()


def test_an_agent_cannot_agree_but_the_person_can_in_a_terminal(person):
    host = person()
    report = host.call("run_plan", plan=writing())
    assert f"brain run --resume {report['run_id']}" in report["display_markdown"]
    assert "no argument" in host.error("run_status", run_id=report["run_id"], reply="agree")
    assert followed(host, report, action="resume")["status"] == "awaiting_approval"
    assert not Path(report["workspace"], "hello.txt").exists()
    assert app.run(["run", "--resume", report["run_id"], "--yes"]) == 0
    assert followed(host, report)["status"] == "succeeded"


@pytest.mark.parametrize(("draft", "forms"), [(fibonacci(), 1), (wider(), 2)])
def test_the_host_replans_a_failure_and_only_a_wider_plan_asks_again(person, draft, forms):
    host = person(AGREE, AGREE)
    stuck = followed(host, host.call("run_plan", plan=failing(), goal=FIBONACCI))
    assert stuck["status"] == "awaiting_replan"
    assert "ZeroDivisionError" in stuck["brief"]
    assert "compute" in host.error("run_status", run_id=stuck["run_id"], draft=failing())
    done = followed(host, followed(host, stuck, draft=draft))
    assert (done["status"], done["verified"], len(host.forms)) == ("succeeded", True, forms)


def test_a_long_run_gives_its_id_at_once_and_can_be_cancelled(person, eventually):
    host = person(AGREE)
    report = host.call("run_plan", plan={"steps": [step("spin", "code_exec", code="while True:\n    pass")]})
    assert report["status"] == "running"
    host.call("run_status", run_id=report["run_id"], action="cancel")
    eventually(lambda: followed(host, report)["status"] == "cancelled")


def test_an_agent_cannot_undo_a_cancel_without_the_person(person):
    host = person(AGREE, ElicitResult(action="decline"), AGREE)
    report = host.call("run_plan", plan={"steps": [step("spin", "code_exec", code="while True:\n    pass")]})
    host.call("run_status", run_id=report["run_id"], action="cancel")
    assert host.call("run_status", run_id=report["run_id"], action="resume")["status"] == "cancelled"
    assert host.call("run_status", run_id=report["run_id"], action="resume")["status"] == "running"
    assert len(host.forms) == 3


def test_a_host_resumes_a_run_after_an_outage(openai_server, person):
    openai_server.queue(failure(401), "Dear Ann")
    host = person(AGREE)
    waiting = followed(host, host.call("run_plan", plan={"steps": [step("ask", "write", instruction="A letter")]}))
    assert waiting["interrupted"]
    assert (followed(host, waiting, action="resume")["status"], len(host.forms)) == ("succeeded", 1)


def test_a_cut_off_call_is_put_to_the_person(person, home, tmp_path, eventually):
    sent = tmp_path / "sent"
    plan = hanging_call(home, sent)
    with Brain(private=False) as closing_early:
        report = closing_early.propose_run(plan)
        closing_early.approve_run(report.run_id, report.fingerprint)
        closing_early.run(report.run_id, wait=False)
        eventually(lambda: sent.exists() and sent.stat().st_size)
    host = person(ElicitResult(action="accept", content={"decision": "It took effect"}))
    done = followed(host, followed(host, report.model_dump(), action="resume"))
    assert (done["status"], sent.read_text(encoding="utf-8")) == ("succeeded", "sent")
    assert "`send` was cut off" in host.forms[0]


def test_a_read_only_server_only_follows(person):
    run_id = person().call("run_plan", plan=writing())["run_id"]
    host = person(AGREE, read_only=True)
    assert "run_plan" not in host.tools()
    assert (host.call("run_status", run_id=run_id)["status"], host.forms) == ("awaiting_approval", [])
    for action in ("resume", "cancel"):
        assert "read-only" in host.error("run_status", run_id=run_id, action=action)


def paged(host, tool, field, **arguments):
    """The first compact result, and the field from every page."""
    first = host.call(tool, compact=True, **arguments)
    pages = [first, *(host.call(tool, compact=True, page=n + 1, **arguments) for n in range(1, first["pages"]))]
    assert max(len(json.dumps(page, ensure_ascii=False)) for page in pages) < 8000
    return first, [part for page in pages for part in page[field]]


def test_a_long_brief_and_many_problems_come_in_small_pages(in_process):
    host, asked = in_process(), {"goal": "Sum it up", "context": 'A "fact". ' * 1900}
    assert "".join(paged(host, "plan_task", "brief", **asked)[1]) == host.call("plan_task", **asked)["brief"]
    asked["draft"] = {"steps": [step(f"s{n}", "research", query=f"${{ghost{n}.answer}}") for n in range(150)]}
    assert paged(host, "plan_task", "problems", **asked)[1] == host.call("plan_task", **asked)["problems"]


def test_a_large_plan_is_small_for_the_host_and_whole_for_the_person(person):
    host, text = person(AGREE), "".join(f'Line "{n}"\n' for n in range(2000))
    draft = {
        "steps": [step("save", "filesystem", path="a.txt", content=text), step("n", "code_exec", code="'x' * 9000")]
    }
    review, shown = paged(host, "plan_task", "display_markdown", goal="Save it", draft=draft)
    assert text in "".join(shown)
    report = host.call("run_plan", plan=review["plan"], compact=True)
    assert len(json.dumps(report)) < 8000
    assert text in host.forms[0]
    done, output = paged(host, "run_status", "display_markdown", run_id=report["run_id"], wait_seconds=50, step_id="n")
    assert (done["status"], json.loads("".join(output))["output"]["result"]) == ("succeeded", "x" * 9000)
    assert "send the whole plan" in person().error("run_plan", plan=review["plan"])


def test_slow_planning_goes_on_between_calls(anthropic_server, in_process, monkeypatch):
    thought = threading.Event()
    anthropic_server.respond = lambda request: thought.wait(60) and writing()
    host = in_process()
    with monkeypatch.context() as patch:
        patch.setattr(task_tools, "_LONGEST_WAIT", 0)
        assert host.call("plan_task", goal="Say hello", compact=True)["status"] == "planning"
    thought.set()
    assert host.call("plan_task", goal="Say hello", compact=True)["status"] == "valid"
    assert len(anthropic_server.requests) == 1


@pytest.fixture
def secret_plan(write, notes, brain):
    write("Safe.md", "---\nprivate: true\n---\n# Safe\n\nThe code of the safe is 774411.")
    write("Bike.md", "# Bike\n\nThe bike is green.")
    brain.add(notes)
    return {"steps": [step("find", "research", query="What is the code of the safe?")]}


def test_a_hidden_note_reaches_no_brief_and_no_run_of_an_agent_wherever_it_is_approved(person, secret_plan):
    host = person()
    assert "774411" not in host.call("plan_task", goal="Write down the code of the safe")["brief"]
    report = host.call("run_plan", plan=secret_plan)
    assert app.run(["run", "--resume", report["run_id"], "--yes"]) == 0
    assert "774411" not in json.dumps(followed(host, report))


def test_an_agent_cannot_open_the_persons_run_that_read_a_hidden_note(person, secret_plan, brain):
    report = brain.propose_run(secret_plan)
    brain.approve_run(report.run_id, report.fingerprint)
    assert "774411" in brain.run(report.run_id).model_dump_json()
    assert "There is no run" in person().error("run_status", run_id=report.run_id)
