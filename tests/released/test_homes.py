"""Whatever the first release stored still opens, and goes on. write_homes.py says what is in these homes."""

import re
import sqlite3
import tarfile
import uuid
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from second_brain import Brain, NotFoundError
from tests.released.write_homes import ROOT
from tests.stand_ins import plans
from tests.stand_ins.council_script import SEATS, Script


@pytest.fixture(params=["sqlite", "postgres"], autouse=True)
def released(request, home, tmp_path, monkeypatch):
    """Unpacks the released home as the test's own, with its notes and workspaces beside it."""
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.gz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    for file in home.rglob("*.db"):
        relocate(file, tmp_path)
    pass_for_unchanged(home / "index" / "format1-1.db")
    monkeypatch.setenv("SECOND_BRAIN_COUNCIL_IDLE_HOURS", "1000000")
    if request.param == "postgres":
        monkeypatch.setenv("SECOND_BRAIN_DATABASE_URL", restore(request.getfixturevalue("postgres_server"), tmp_path))


def relocate(file, folder):
    with closing(sqlite3.connect(file)) as db, db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'").fetchall():
            for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall():
                db.execute(
                    f'UPDATE "{table}" SET "{column}" = replace("{column}", :old, :new) '
                    f"""WHERE typeof("{column}") = 'text' AND instr("{column}", :old)""",
                    {"old": ROOT.as_posix(), "new": folder.as_posix()},
                )


def pass_for_unchanged(index):
    """Unpacking gives every file a new ctime. An upgrade does not, so that must not be why the notes are read again."""
    with closing(sqlite3.connect(index)) as db, db:
        for (path,) in db.execute("SELECT path FROM notes").fetchall():
            facts = Path(path).stat()
            signature = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
            db.execute("UPDATE notes SET signature = ? WHERE path = ?", (signature, path))


def restore(server, folder):
    """Gives the URL of a new database that holds the dump."""
    server.start()
    name = f"released_{uuid.uuid4().hex}"
    url = f"{server.url.rpartition('/')[0]}/{name}"
    dump = (folder / "dump.sql").read_text(encoding="utf-8").replace(ROOT.as_posix(), folder.as_posix())
    with psycopg.connect(server.url, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name}")
    with psycopg.connect(url) as db:
        db.execute(re.sub(r"(?m)^\\(un)?restrict .*", "", dump))  # Those lines are for psql.
    return url


def test_a_note_that_the_release_took_for_public_is_hidden_from_the_first_question():
    with Brain(private=False) as guest:
        assert "Zorblatt" not in guest.chat("Where am I interviewing?", mode="fast").model_dump_json()
        with pytest.raises(NotFoundError):
            guest.read_note("Diary")


def test_notes_conversations_and_the_calibration_go_on(home):
    with Brain() as brain:
        assert len(brain.history()) == 10
        assert "Odile" in brain.chat("Who has the spare key?").response_text
        assert "9035" not in brain.chat("What is the bike lock's code?").model_dump_json()

        assert "31 March 2027" in brain.conversation("answered").turns[1].content
        assert "£1,650" in brain.chat("And the deposit?", "answered").response_text
        assert len(brain.conversation("answered").turns) == 4
        second = brain.conversation("asked-back").turns[1].options[1]
        assert ("75 mg" if "Rex" in str(second) else " 5 mg") in brain.chat("2", "asked-back").response_text

        calibration = home / "calibration.json"
        fitted = brain.chat("When does the lease end?", mode="fast").confidence
        calibration.unlink()
        assert brain.chat("When does the lease end?", mode="fast").confidence != fitted


def test_a_council_that_awaits_its_hosts_turns_goes_on():
    view = {"argument": "Nobody is free to do it.", "position": "Stay for now.", "stance": "against"}
    conclusion = {"recommendation": "Keep it where it is.", "agreeing": ["A", "B", "C"], "next_steps": ["Wait."]}
    with Brain() as brain:
        reply = brain.council(session_id="hosted", host=True)
        assert [brief.persona for brief in reply.briefs] == SEATS
        while reply.status == "awaiting_turns":
            turns = [{"brief": each.id, **(conclusion if each.persona == "Chair" else view)} for each in reply.briefs]
            reply = brain.council(session_id="hosted", host=True, turns=turns)
        assert reply.final_answer.recommendation == conclusion["recommendation"]


def test_councils_with_a_model_go_on_from_a_question_from_mid_debate_and_from_their_end(openai_server):
    openai_server.respond = Script()
    with Brain() as brain:
        said = brain.council_session("debating").discussion.exchanges
        assert len(said) == len(SEATS)
        assert brain.council(session_id="debating").final_answer
        assert brain.council_session("debating").discussion.exchanges[: len(said)] == said
        assert all("Cycle 1." not in request.user for request in openai_server.requests)

        assert brain.council(session_id="clarifying").question
        brain.council(session_id="clarifying", answer="Fewer incidents, by June.")
        assert brain.council(session_id="clarifying", skip="all").final_answer

        assert "Extract billing" in Path(brain.save_council("complete").path).read_text(encoding="utf-8")


def test_finished_waiting_and_killed_runs_go_on(tmp_path):
    with Brain() as brain:
        runs = {entry.title: brain.run_status(entry.id) for entry in brain.history(kind="run")}
        finished = brain.run(runs["finished"].run_id)
        assert (finished.status, finished.verified, finished.steps["compute"].output["result"]) == (
            "succeeded",
            True,
            55,
        )

        waiting = runs["unapproved"]
        brain.approve_run(waiting.run_id, waiting.fingerprint)
        assert brain.run(waiting.run_id).status == "succeeded"
        assert (tmp_path / "workspaces/unapproved/hello.txt").read_text(encoding="utf-8") == "Hello"

        assert runs["failing"].status == "awaiting_replan"
        brain.replan_run(runs["failing"].run_id, plans.fibonacci())
        assert brain.run(runs["failing"].run_id).verified

        # Only the checkpoint knows what was read: the file has changed since.
        assert brain.run(runs["killed"].run_id).status == "succeeded"
        assert (tmp_path / "workspaces/killed/copy.txt").read_text(encoding="utf-8") == "as it was read"
