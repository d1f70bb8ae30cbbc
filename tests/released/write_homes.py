"""Writes sqlite.tar.gz and postgres.tar.gz: homes just as the first release left them, in the middle of everything.

They are evidence, so they are not written again to make a test pass. From this repository's root, with Postgres on PATH
and a checkout of that release in ../released:

    PYTHONPATH=../released/src python -m tests.released.write_homes
"""

import multiprocessing
import os
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import second_brain
from second_brain import Brain, ChatModelError
from tests.postgres_server import PostgresServer, find_with_pgvector
from tests.stand_ins import plans
from tests.stand_ins.chat_server import ChatServer
from tests.stand_ins.council_script import CLEAR, NOTE, SEATS, VAGUE, Script

RELEASE = "6af501f04b17e291ce77a09b7ba91d01a9c84211"
ROOT = Path("/tmp/second-brain-released")
"""Where the homes were written. The tests put their own folder in its place."""
NOTES = {
    "Flat.md": "# Flat\n\nThe lease ends on 31 March 2027.\n\n## Deposit\n\nThe deposit for the lease is £1,650.\n",
    "Miso.md": "# Miso\n\nThe vet prescribed a dose of 5 mg of prednisolone a day.\n",
    "Rex.md": "# Rex\n\nThe vet prescribed a dose of 75 mg of carprofen a day.\n",
    "Billing.md": NOTE,
    # The release saw only the first block, and took this note for a public one.
    "Diary.md": "---\ntitle: Diary\n---\n---\nprivate: true\n---\nI am interviewing at Zorblatt.\n",
    "old/Bike.md": "The bike lock's code is 9035.\n",
}
QUESTIONS = """When does the lease end? | Flat.md
How much is the deposit? | Flat.md
What was Miso prescribed? | Miso.md
What was Rex prescribed? | Rex.md
How many incidents did billing cause? | Billing.md
What is my blood type? | none
Who is the landlord? | none
How old is Rex? | none
What colour is Miso? | none
When was the boiler serviced? | none
"""


def write_notes_and_conversations():
    for name, text in NOTES.items():
        file = ROOT / "notes" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        # A whole second, which an archive keeps exactly.
        os.utime(file, (1_780_000_000, 1_780_000_000))
    (ROOT / "questions.txt").write_text(QUESTIONS, encoding="utf-8")
    with Brain() as brain:
        brain.add(ROOT / "notes")
        brain.forget(ROOT / "notes" / "old")
        brain.remember("The spare key is with Odile at number 12.", "Spare key")
        brain.chat("When does the lease end?", "answered")
        assert len(brain.chat("What dose did the vet prescribe?", "asked-back").options) == 2
        brain.evaluate(ROOT / "questions.txt", mode="fast", fit=True)
    with Brain(private=False) as guest:
        assert "Zorblatt" in guest.read_note("Diary").text


def write_councils():
    with Brain() as brain:
        assert brain.council(VAGUE, session_id="clarifying", personas=SEATS).status == "clarifying"
        hosted = brain.council(CLEAR, session_id="hosted", personas=SEATS, interactive=False, host=True)
        assert hosted.status == "awaiting_turns"
    script = Script({SEATS[0]: ["against", "for", "for"]})
    with ChatServer("openai", script) as server:
        os.environ.update(server.environment)
        with Brain() as brain:
            brain.council(CLEAR, session_id="complete", personas=SEATS, interactive=False)
            script.stances = {SEATS[0]: ["against"]}

            def stop_after_the_first_cycle(exchange):
                if len(brain.council_session("debating").discussion.exchanges) == len(SEATS):
                    raise ChatModelError("stopped")

            with suppress(ChatModelError):
                call = {"personas": SEATS, "interactive": False, "on_exchange": stop_after_the_first_cycle}
                brain.council(CLEAR, session_id="debating", **call)
            assert brain.council_session("debating").status == "debating"
        for name in server.environment:
            del os.environ[name]


def propose(brain, goal, plan, *, approve=True):
    report = brain.propose_run(plan, goal=goal, workspace=ROOT / "workspaces" / goal)
    return (brain.approve_run(report.run_id, report.fingerprint) if approve else report).run_id


def die_after_a_step(run_id):
    """Between the step's checkpoint and its entry in the journal."""
    from second_brain.tasks.running.scheduler import Scheduler

    Scheduler._record = lambda *arguments: os._exit(9)
    Brain().run(run_id)


def write_runs():
    source = ROOT / "workspaces" / "killed" / "source.txt"
    source.parent.mkdir(parents=True)
    source.write_text("as it was read", encoding="utf-8")
    copying = [
        plans.step("read", "filesystem", path="source.txt"),
        plans.step("copy", "filesystem", path="copy.txt", content="${read.content}"),
    ]
    with Brain() as brain:
        assert brain.run(propose(brain, "finished", plans.fibonacci())).verified
        assert brain.run(propose(brain, "failing", plans.failing()), host=True).status == "awaiting_replan"
        propose(brain, "unapproved", plans.writing(), approve=False)
        killed = propose(brain, "killed", {"steps": copying})
    process = multiprocessing.get_context("spawn").Process(target=die_after_a_step, args=[killed])
    process.start()
    process.join()
    assert process.exitcode == 9
    source.write_text("changed since", encoding="utf-8")


def write(name, server=None):
    ROOT.mkdir()
    try:
        write_notes_and_conversations()
        write_councils()
        write_runs()
        if server:
            pg_dump = Path(find_with_pgvector()).with_name("pg_dump")
            subprocess.run([pg_dump, "--inserts", "--no-owner", "-f", ROOT / "dump.sql", server.url], check=True)
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.gz"), "w:gz") as archive:
            archive.add(ROOT, ".", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    checkout = Path(second_brain.__file__).parent
    assert subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True).strip() == RELEASE
    for variable in [name for name in os.environ if name.startswith(("SECOND_BRAIN_", "ANTHROPIC_"))]:
        del os.environ[variable]
    os.environ.update(SECOND_BRAIN_HOME=str(ROOT / "home"), SECOND_BRAIN_BACKGROUND="false")
    write("sqlite")
    with tempfile.TemporaryDirectory() as folder:
        postgres = PostgresServer(Path(find_with_pgvector()), Path(folder))
        postgres.start()
        try:
            os.environ["SECOND_BRAIN_DATABASE_URL"] = postgres.url
            write("postgres", postgres)
        finally:
            postgres.stop()
