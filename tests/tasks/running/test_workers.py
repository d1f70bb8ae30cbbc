import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from second_brain.cli.app import run
from second_brain.index.postgres.embedding import waiting_batches
from second_brain.storage.postgres import Postgres
from second_brain.tasks.workers.jobs import NOT_BEGUN, Jobs
from second_brain.tasks.workers.leases import Leases
from second_brain.tasks.workers.queues import Queues
from tests.forked import BRAIN, Forked
from tests.tasks.running.steps import (
    DEADLINE,
    SEND,
    append,
    approved,
    each,
    gated,
    item_statuses,
    plan,
    ran,
    save,
    statuses,
    step,
    until,
)

WORK = ["worker", "--lease", "2"]
# Not os.kill, whose signal another thread may take while this one runs on.
STALL_BEFORE_A_WRITE = """
import pathlib, signal
replace = pathlib.Path.replace
def stalling(draft, target):
    if pathlib.Path(target).name == "log":
        pathlib.Path({mark!r}).touch()
        signal.raise_signal(signal.SIGSTOP)
    return replace(draft, target)
pathlib.Path.replace = stalling
"""
STALL_AFTER_THE_LAST_CHECK = """
import mcp, pathlib, signal, threading
from second_brain.indexing.library import Library
arrived = threading.Barrier(2, lambda: (pathlib.Path({mark!r}).touch(), signal.raise_signal(signal.SIGSTOP)))
def stalling(effect):
    return lambda *given, **named: (arrived.wait(), effect(*given, **named))[1]
Library.remember, mcp.Client.call_tool = stalling(Library.remember), stalling(mcp.Client.call_tool)
"""
NOTE = step("note", "remember", text="The total is 55.")
SHORT_LEASE = "from second_brain.tasks.workers import storage; storage._DRIVER_LEASE_SECONDS = 1\n"


@pytest.fixture
def start_worker(postgres, monkeypatch, tmp_path):
    """Start a worker in a process of its own. `said()` gives what it has written."""
    monkeypatch.setenv("SECOND_BRAIN_WORKERS", "true")
    started = []

    def start_worker(before="", *, forked=True):
        log = tmp_path / f"worker-{len(started)}"
        if forked:
            process = Forked(before + BRAIN, *WORK, stderr=log)
        else:
            with log.open("wb") as file:
                process = subprocess.Popen([sys.executable, "-c", before + BRAIN, *WORK], stderr=file)
        started.append(process)
        process.said = lambda: log.read_text(encoding="utf-8")
        until(lambda: "Working for" in process.said() or process.poll() is not None)
        assert process.poll() is None, process.said()
        return process

    yield start_worker
    for process in started:
        process.kill()
        process.wait()


def text_of(report, name):
    assert "failed" not in statuses(report).values(), report.error
    return Path(report.workspace, name).read_text(encoding="utf-8")


def test_a_worker_needs_a_database(capsys):
    assert run(["worker"]) == 2
    assert capsys.readouterr().err == "Error: A worker needs the setting database_url, and workers = true.\n"


def test_a_run_says_that_it_has_no_worker_and_can_be_cancelled_or_go_on(start_worker, open_brain):
    brain = open_brain()
    kept, cancelled = (approved(brain, plan(save("s", "out"))) for _ in range(2))
    for run_id in (kept, cancelled):
        brain.run(run_id, wait=False)
    until(lambda: all("`brain worker`" in (brain.run_status(each).error or "") for each in (kept, cancelled)))
    brain.cancel_run(cancelled)

    worker = start_worker(forked=False)
    report = brain.run(kept)
    assert (report.status, report.error, text_of(report, "out")) == ("succeeded", None, "x")
    assert not list(Path(brain.run_status(cancelled).workspace).iterdir())
    worker.terminate()
    assert worker.wait(DEADLINE) == 0


def test_a_killed_workers_steps_are_finished_by_another_but_its_call_is_not_repeated(
    gates, calls, start_worker, open_brain
):
    brain, first = open_brain(), start_worker()
    steps = append("a", "log", "begun, "), gated("b", after=["a"]), append("c", "log", "${b.text}"), SEND
    run_id = approved(brain, plan(*steps))
    brain.run(run_id, wait=False)
    until(lambda: gates.arrived and calls.stat().st_size)
    first.kill()
    gates.open()
    start_worker()

    report = brain.run(run_id)
    assert statuses(report) == {"a": "succeeded", "b": "succeeded", "c": "succeeded", "send": "unknown"}
    assert text_of(report, "log") == "begun, text of b"
    assert calls.stat().st_size == 1


def test_items_are_shared_out_and_outlast_a_killed_worker_and_a_cancel(gates, start_worker, open_brain):
    brain, first = open_brain(), start_worker()
    asking = each(["a", "b", "c"], step("ask", "write", instruction="${item}"))
    run_id = approved(brain, plan(asking, each("${ask.items}", append("log", "log.csv", "${item}"))))
    gates.open("a")
    brain.run(run_id, wait=False)
    until(lambda: len(gates.arrived) == 3 and "succeeded" in item_statuses(brain.run_status(run_id), "ask"))
    first.kill()
    brain.cancel_run(run_id)
    gates.open()
    start_worker()

    assert text_of(brain.resume_run(run_id), "log.csv") == "text\ntext of a\ntext of b\ntext of c\n"
    assert sorted(gates.arrived) == ["a", "b", "b", "c", "c"]


def test_a_worker_that_stalls_after_its_last_check_cannot_write_late(start_worker, open_brain, tmp_path):
    mark = tmp_path / "stalled"
    brain, stalled = open_brain(), start_worker(STALL_BEFORE_A_WRITE.format(mark=str(mark)))
    run_id = approved(brain, plan(append("a", "log", "one "), append("b", "log", "two", after=["a"])))
    workspace = Path(brain.run(run_id, wait=False).workspace)
    until(mark.exists)
    start_worker()
    report = brain.run(run_id)

    stalled.send_signal(signal.SIGCONT)
    until(lambda: "took over" in stalled.said())
    assert [file.name for file in workspace.iterdir()] == ["log"]
    assert (report.status, text_of(report, "log")) == ("succeeded", "one two")
    assert brain.run_status(run_id).audit == report.audit


@pytest.mark.parametrize("workers", [True, False], ids=["worker", "driver"])
def test_a_note_or_call_that_a_stalled_process_may_yet_make_is_not_repeated(
    workers, calls, start_worker, open_brain, drive, home, tmp_path
):
    brain, mark = open_brain({"workers": workers}), tmp_path / "stalled"
    stall = STALL_AFTER_THE_LAST_CHECK.format(mark=str(mark))
    run_id = approved(brain, plan(NOTE, SEND))
    if workers:
        stalled = start_worker(stall)
        brain.run(run_id, wait=False)
    else:
        stalled = drive(run_id, SHORT_LEASE + stall)
    until(mark.exists)
    if workers:
        start_worker()
    report = brain.run(run_id)
    assert statuses(report) == {"note": "unknown", "send": "unknown"}
    assert all("only stalled" in each.error for each in report.steps.values())

    stalled.send_signal(signal.SIGCONT)
    until(lambda: list(home.glob("inbox/*.md")))
    brain.settle_step(run_id, "note", "retry")
    brain.settle_step(run_id, "send", "succeeded")
    report = brain.run(run_id)
    assert [str(note) for note in home.glob("inbox/*.md")] == [report.steps["note"].output["path"]]
    assert calls.stat().st_size <= 1


def test_a_step_outlives_its_driver_and_an_outage(gates, postgres, start_worker, open_brain, drive):
    brain = open_brain()
    run_id = approved(brain, plan(gated("a"), save("b", "out", "${a.text}")))
    driver = drive(run_id, SHORT_LEASE)
    start_worker()
    until(lambda: gates.arrived)
    driver.kill()
    postgres.stop()
    gates.open()
    postgres.start()

    assert text_of(brain.run(run_id), "out") == "text of a"


def test_one_machine_drives_a_run_and_a_stalled_one_is_shut_out(gates, postgres, open_brain, drive, tmp_path):
    elsewhere = open_brain(home=tmp_path / "elsewhere")
    run_id = approved(elsewhere, plan(gated("a"), append("b", "log", "${a.text}")))
    stalled = drive(run_id, SHORT_LEASE)
    until(lambda: gates.arrived)
    assert "resumed" not in [event.kind for event in elsewhere.run(run_id, wait=False).audit]

    stalled.send_signal(signal.SIGSTOP)
    gates.open()
    report = elsewhere.run(run_id)
    stalled.send_signal(signal.SIGCONT)
    stalled.wait(DEADLINE)
    assert (report.status, text_of(report, "log")) == ("succeeded", "text of a")
    assert elsewhere.run_status(run_id).audit == report.audit


def test_indexing_leaves_its_passages_for_a_worker_to_embed(start_worker, open_brain, tmp_path):
    (tmp_path / "garden").mkdir()
    (tmp_path / "garden" / "roses.md").write_text("The roses are pruned in March.", encoding="utf-8")
    brain = open_brain({"embedder": "auto"})
    brain.add(tmp_path / "garden")
    with closing(Postgres(brain.settings)) as database:
        assert waiting_batches(database, 10)
        start_worker()
        until(lambda: not waiting_batches(database, 10))


def test_a_worker_refuses_a_run_that_is_not_approved_or_whose_folder_it_lacks(start_worker, open_brain, tmp_path):
    brain = open_brain(home=tmp_path / "elsewhere")
    start_worker()
    assert "Its worker has no folder" in ran(brain, plan(save("s", "out"))).error

    run_id = brain.propose_run(plan(save("s", "out"))).run_id
    attempt_id, settings = f"{run_id}.1.0.1", brain.settings
    with closing(Postgres(settings)) as database, closing(Queues(settings.database_url, settings.space)) as queues:
        jobs = Jobs(Leases(database))
        jobs.add(attempt_id, run_id, DEADLINE)
        queues.add_step(attempt_id)
        until(lambda: jobs.find(attempt_id).outcome)
        assert jobs.find(attempt_id).outcome == NOT_BEGUN
