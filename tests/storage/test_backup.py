"""The backup commands of docs/deployment.md, run as they are written there."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from second_brain import Brain
from tests.postgres_server import PostgresServer
from tests.tasks.running.steps import plan, save

PAGE = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text(encoding="utf-8")


@pytest.fixture
def empty_server(postgres):
    with tempfile.TemporaryDirectory(prefix="second-brain-postgres-") as folder:
        server = PostgresServer(postgres.program, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


def test_the_documented_backup_restores_to_an_empty_server(postgres, empty_server, write, notes, tmp_path, monkeypatch):
    def run_documented(program):
        [command] = re.findall(rf"^{program} .*", PAGE, re.MULTILINE)
        programs = {"PATH": f"{postgres.program.parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=os.environ | programs, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")

    # Without the other tests' spaces, and under a user that the new server lacks.
    with psycopg.connect(postgres.url, autocommit=True) as db:
        db.execute(f"CREATE USER keeper SUPERUSER PASSWORD '{postgres.password}'")
        db.execute("CREATE DATABASE kept")
    url = postgres.url.replace("//brain:", "//keeper:").removesuffix("postgres") + "kept"
    monkeypatch.setenv("SECOND_BRAIN_DATABASE_URL", url)
    write("Flat.md", "The lease ends on 31 March 2027.")
    with Brain() as brain:
        brain.add(notes)
        before = brain.chat("When does the lease end?")
        brain.propose_run(plan(save("s", "out")))
        history = brain.history()
    run_documented("pg_dump")

    monkeypatch.setenv("SECOND_BRAIN_DATABASE_URL", empty_server.url)
    run_documented("pg_restore")
    with Brain(tmp_path / "new home") as brain:
        assert (brain.history(), brain.status().embedded) == (history, 1)
        after = brain.chat("When does the lease end?")
        assert "31 March 2027" in after.answer
        assert (after.sources, after.confidence) == (before.sources, before.confidence)
        brain.chat("And the deposit?", session_id=before.session_id)
        assert len(brain.conversation(before.session_id).turns) == 4
        brain.remember("The deposit is 900 euros.")
        assert brain.sync().embedded == 2
