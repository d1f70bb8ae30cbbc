"""What runs keep, and who gets to see it."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from second_brain.errors import InvalidInputError, NotFoundError
from second_brain.storage.sqlite import Database
from tests.stand_ins.chat_server import ChatServer
from tests.stand_ins.council_script import CLEAR, NOTE, SEATS, Script
from tests.tasks.running.steps import approved, code, files_holding, gated, plan, ran, save, step

SECRET = "---\nprivate: true\n---\n# Safe\n\nThe code of the safe is zebra9271.\n"
LOOK = step("look", "research", query="What is the code of the safe?")
MARKED = plan(code("n", "'quokka' + '77'"), save("out", "out.txt", "${n.result}"))


@pytest.fixture
def secret(write, notes, open_brain):
    file = write("Safe.md", SECRET)
    open_brain().add(notes)
    return file


@pytest.fixture
def go_remote(monkeypatch):
    with ChatServer("anthropic", lambda request: plan(code("n", "1"))) as server:

        def go_remote():
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield go_remote


def test_deleting_a_run_leaves_only_its_workspace(brain, home):
    report, other = ran(brain, MARKED, goal="Name the animal"), ran(brain, plan(save("a", "a")))
    assert [(entry.kind, entry.title) for entry in brain.history()][-1] == ("run", "Name the animal")
    assert any("dbos" in file.name for file in files_holding(home, "quokka77"))
    brain.delete_history(report.run_id)
    assert not files_holding(home, "quokka") + files_holding(home, report.run_id)
    assert Path(report.workspace, "out.txt").exists()
    assert brain.run_status(other.run_id) == other


def test_several_runs_are_erased_in_one_go_and_the_others_are_kept(brain, home, monkeypatch):
    kept, *runs = (ran(brain, plan(save("s", name))).run_id for name in ("kept", "zqx1", "zqx2", "zqx3"))
    scrubbed, scrub = [], Database.scrub
    monkeypatch.setattr(Database, "scrub", lambda database: scrubbed.append(database.path.name) or scrub(database))
    brain._delete_entries(brain._entries_named([*runs, runs[0][:8]]))
    assert scrubbed == ["state.db", "dbos.db"]
    assert not files_holding(home, "zqx")
    assert {"state.db", "dbos.db"} <= {file.name for file in files_holding(home, kept)}


def test_history_days_purges_checkpoints_too(brain, home, open_brain):
    ran(brain, MARKED)
    brain.close()
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.execute("UPDATE records SET last_active = '2001-01-01'")
    assert open_brain({"history_days": 1}).history() == []
    assert not files_holding(home, "quokka")


def test_without_history_only_the_copy_of_an_overwritten_file_is_kept(open_brain, home, tmp_path, monkeypatch):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    brain = open_brain({"history": False})
    report = ran(brain, MARKED)
    brain.close()
    assert report.status == "succeeded"
    assert not [*files_holding(home, "quokka"), *temporary.iterdir(), *home.glob("runs")]
    brain = open_brain()
    ran(brain, plan(save("a", "out.txt")), workspace=report.workspace)
    brain.close()
    assert [file.name for file in files_holding(temporary, "quokka77")] == ["out.txt"]


def test_the_planner_sees_notes_similar_runs_and_measured_times(brain, write, notes):
    write("Animals.md", "# Animals\n\nThe animal to name is a wombat.\n")
    brain.add(notes)
    ran(brain, plan(code("earlier_try", "1 / 0")), goal="Name the animal today")
    ran(brain, plan(code("unrelated", "1")), goal="Total the expenses")
    brief = brain.review_plan("Name the animal").brief
    assert ("wombat" in brief, "earlier_try" in brief, "unrelated" in brief) == (True, True, False)
    assert brain.review_plan("Name it", {"steps": [{}]}).status == "invalid"
    looking = plan(step("look", "research", query="Which animal?"))
    guessed = brain.review_plan("Look", looking).plan.estimated_duration
    ran(brain, looking)
    assert brain.review_plan("Look", looking).plan.estimated_duration != guessed


def test_a_run_that_saw_private_notes_is_hidden_from_a_scoped_brain(secret, open_brain):
    report = ran(open_brain(), plan(LOOK), goal="Find the code of the safe")
    assert "zebra9271" in report.model_dump_json()
    scoped = open_brain(private=False)
    for look in (scoped.run_status, scoped.run, scoped.cancel_run):
        with pytest.raises(NotFoundError):
            look(report.run_id)
    assert "zebra9271" not in scoped.review_plan("Find the code of the safe").brief


def test_a_scoped_run_keeps_its_scope_when_the_person_resumes_it(secret, open_brain):
    scoped = open_brain(private=False)
    run_id = approved(scoped, plan(LOOK))
    assert "zebra9271" not in open_brain().run(run_id).model_dump_json()
    assert scoped.run_status(run_id).status == "succeeded"


def test_a_run_is_hidden_once_a_note_that_it_read_is_made_private(secret, open_brain):
    secret.write_text(SECRET.replace("true", "false"), encoding="utf-8")
    scoped = open_brain(private=False)
    run_id = ran(scoped, plan(LOOK)).run_id
    secret.write_text(SECRET, encoding="utf-8")
    scoped.sync()
    with pytest.raises(NotFoundError):
        scoped.run_status(run_id)


def test_a_remote_model_gets_nothing_of_private_notes(secret, open_brain, go_remote):
    local = open_brain()
    ran(local, plan(LOOK, code("said_zebra9271", "1")), goal="Find the code of the safe")
    paused = ran(local, plan(LOOK, code("n", "1 / 0", after=["look"])), host=True)
    to_be_drafted = ran(local, plan(LOOK, step("sub", "subplan", goal="Use ${look.sources}")), host=True)
    server, brain = go_remote(), open_brain()
    brain.plan("Find the code of the safe")
    assert ran(brain, plan(LOOK, gated("tell", material="${look.sources}"))).status == "succeeded"
    assert brain.run(paused.run_id).status == "failed"
    with pytest.raises(InvalidInputError, match="private"):
        brain.run(to_be_drafted.run_id)
    assert ["zebra9271" in request.text for request in server.requests] == [False, False]


def test_what_a_run_remembers_after_reading_a_private_note_is_private(secret, open_brain):
    report = ran(open_brain(), plan(LOOK, step("keep", "remember", text="${look.sources.0.text}", title="Copy")))
    path = report.steps["keep"].output["path"]
    assert "zebra9271" in open_brain().read_note(path).text
    with pytest.raises(NotFoundError):
        open_brain(private=False).read_note(path)


def test_a_councils_decision_is_planned(anthropic_server, brain, write, notes):
    write("Billing.md", NOTE)
    brain.add(notes)
    anthropic_server.respond = Script()
    council = brain.council(CLEAR, personas=SEATS, interactive=False)
    anthropic_server.queue(plan(step("ask", "council", request=CLEAR)))
    planned = brain.plan("", from_council=council.session_id[:8])
    assert "List what invoices depend on" in anthropic_server.requests[-1].text
    report = ran(brain, planned)
    assert "Extract billing" in report.goal
    assert "Extract billing" in report.steps["ask"].output["recommendation"]
