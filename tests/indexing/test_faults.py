"""Killed processes, full disks, damaged files, crowded homes and changed embedders."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from second_brain import Brain
from second_brain.errors import StorageError
from tests.forked import Forked

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, limits and deletion of open files")
BRAIN = [sys.executable, "-m", "second_brain"]
QUESTION = "What colour is the car?"
ANSWER = "The car is blue."
OTHER_EMBEDDER = "intfloat/e5-small-v2"
PAGE = 4096
# Dies inside a transaction, just before the given statement runs for the given time.
DYING = """
import os, signal, sqlite3, sys
from second_brain import Brain

statement, left, connect = sys.argv[2], int(sys.argv[3]), sqlite3.connect
def count(sql):
    global left
    left -= sql.strip().startswith(statement)
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)
def traced(*args, **options):
    db = connect(*args, **options)
    db.set_trace_callback(count)
    return db
sqlite3.connect = traced
Brain().add(sys.argv[1])
"""
LIMITED = """
import resource, runpy, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2)
runpy.run_module("second_brain", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def small_collection(write, monkeypatch):
    for name, value in {"RERANKER": "none", "READER": "none", "THREADS": "1"}.items():
        monkeypatch.setenv(f"SECOND_BRAIN_{name}", value)
    write("car.md", ANSWER)
    for number in range(44):
        write(f"box{number}.md", f"Box {number} is in the attic.")


def index_file(home):
    return max((home / "index").glob("*.db"))


def query(home, sql):
    with closing(sqlite3.connect(index_file(home))) as db:
        return db.execute(sql).fetchall()


def vectors(home):
    rows = query(home, "SELECT digest, vector FROM passages JOIN vectors ON passage = id")
    return {digest: np.frombuffer(vector, "<f2").astype(float) for digest, vector in rows}


def build_clean(home, notes):
    with Brain(home.with_name("clean")) as clean:
        clean.add(notes)
    return home.with_name("clean")


def assert_equal_to_a_clean_build(home, notes):
    clean = build_clean(home, notes)
    passages = "SELECT path, position, text, terms FROM passages JOIN notes ON notes.id = note ORDER BY 1, 2"
    for sql in (passages, "SELECT * FROM totals", "SELECT * FROM vocabulary", "SELECT * FROM skipped"):
        assert query(home, sql) == query(clean, sql)
    ours, theirs = vectors(home), vectors(clean)
    assert ours.keys() == theirs.keys()
    assert all(ours[digest] @ theirs[digest] > 0.99 for digest in ours)


def die_at(notes, statement, time):
    assert Forked(DYING, notes, statement, time).wait(300) == -signal.SIGKILL


def top_passage(brain):
    return brain.chat(QUESTION).sources[0].text


def test_kills_while_starting_reading_and_embedding_end_in_a_clean_build(home, notes):
    die_at(notes, "CREATE TABLE turns", 1)
    die_at(notes, "CREATE TABLE vectors", 1)
    die_at(notes, "INSERT INTO passages", 20)
    die_at(notes, "INSERT INTO vectors", 40)
    with Brain() as brain:
        assert brain.status().embedded == 32
        assert brain.sync().newly_embedded == 13
    assert_equal_to_a_clean_build(home, notes)


def test_a_change_of_embedder_killed_half_way_never_mixes_vectors(home, notes, write, monkeypatch):
    with Brain() as first:
        first.add(notes)
        old = vectors(home)
        with monkeypatch.context() as patch:
            patch.setenv("SECOND_BRAIN_EMBEDDER", OTHER_EMBEDDER)
            die_at(notes, "INSERT INTO vectors", 40)
            half = vectors(home)
            assert len(half) == 32
            assert all(half[digest] @ old[digest] < 0.9 for digest in half)
        assert first.status().embedder == OTHER_EMBEDDER
        write("copy.md", "Box 1 is in the attic.")
        assert top_passage(first) == ANSWER
        assert first.sync().embedded == 46
    assert_equal_to_a_clean_build(home, notes)


@pytest.mark.parametrize("room", [0, 60_000, 200_000])
def test_a_full_disk_gets_one_line_and_the_next_command_catches_up(home, notes, write, keywords_only, room):
    write("long.md", "\n\n".join(f"## Part {n}\n\nShelf {n} holds jar {n * 7} of plums." for n in range(1500)))
    full = subprocess.run(
        [sys.executable, "-B", "-c", LIMITED, str(room), "add", notes], capture_output=True, text=True
    )
    assert full.returncode == 1
    assert "disk has room" in full.stderr.splitlines()[-1]
    assert "Traceback" not in full.stderr
    with Brain() as brain:
        brain.add(notes)
    assert_equal_to_a_clean_build(home, notes)


def overwrite(file, offset, content):
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(content)


DAMAGE = {
    "garbage header": lambda file: overwrite(file, 0, b"garbage!" * 20),
    "unknown schema format": lambda file: overwrite(file, 44, b"\0\0\0\x63"),
    "zeroed version": lambda file: overwrite(file, 60, bytes(4)),
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "emptied": lambda file: os.truncate(file, 0),
    "zeroed pages": lambda file: overwrite(file, 2 * PAGE, bytes(20 * PAGE)),
    "deleted": lambda file: file.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_with_conversations_intact(home, notes, keywords_only, damage):
    with Brain() as brain:
        brain.add(notes)
        before = brain.conversation(brain.chat(QUESTION).session_id)
    DAMAGE[damage](index_file(home))
    with Brain() as brain:
        assert top_passage(brain) == ANSWER
        assert brain.conversation(before.session_id) == before
    assert len(list((home / "index").glob("*.db"))) == 1
    assert_equal_to_a_clean_build(home, notes)


@pytest.mark.parametrize("delete", [lambda file: file.unlink(), lambda file: shutil.rmtree(file.parent)])
@pytest.mark.parametrize("another_is_first", [False, True])
def test_an_index_deleted_under_an_open_brain_is_rebuilt(
    brain, home, notes, cli, keywords_only, delete, another_is_first
):
    brain.add(notes)
    session = brain.chat(QUESTION).session_id
    delete(index_file(home))
    if another_is_first:
        assert cli("remember", "The gate code is 4821.").returncode == 0
    assert brain.status().notes == 45 + another_is_first
    assert brain.chat(QUESTION, session).sources[0].text == ANSWER
    assert query(home, "SELECT count(*) FROM notes") == [(45 + another_is_first,)]


def test_servers_a_watcher_and_commands_share_a_home_from_its_first_start(home, notes, write, keywords_only):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with ExitStack() as stack:

        def start(*args):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = stack.enter_context(subprocess.Popen([*BRAIN, *args], text=True, **pipes))
            stack.callback(process.kill)
            return process

        def send(server, **message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        servers, watcher = [start("mcp"), start("mcp")], start("sync", "--watch")
        for command in [start("add", notes), start("add", notes), start("ask", QUESTION)]:
            _, errors = command.communicate(timeout=120)
            assert command.returncode == 0, errors
            assert "damaged" not in errors
        write("gate.md", "The gate code is 4821.")
        deadline = time.monotonic() + 60
        while query(home, "SELECT count(*) FROM notes") != [(46,)]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        for server in servers:
            send(server, id=1, method="initialize", params=hello)
            send(server, method="notifications/initialized")
            call = {"name": "recall_search", "arguments": {"query": "gate code"}}
            assert "4821" in json.dumps(send(server, id=2, method="tools/call", params=call))
        assert watcher.poll() is None
    assert_equal_to_a_clean_build(home, notes)


def migrate_beyond_this_version(home, ending):
    script = (
        f"import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA user_version = 99'); {ending}"
    )
    subprocess.run([sys.executable, "-c", script, home / "state.db"], check=True)


@pytest.mark.parametrize("ending", ["db.close()", "os._exit(0)"])
def test_state_from_a_newer_version_is_refused_untouched_even_if_that_version_crashed(
    home, notes, keywords_only, ending
):
    def files():
        return {file: file.read_bytes() for file in home.rglob("*") if file.is_file() and file.suffix != ".db-shm"}

    with Brain() as brain:
        brain.add(notes)
    migrate_beyond_this_version(home, ending)
    before = files()
    with pytest.raises(StorageError, match="newer Second Brain"):
        Brain()
    assert not Brain.doctor().ok
    assert files() == before


def test_an_open_brain_stops_when_a_newer_version_migrates_its_state(brain, home, notes, keywords_only):
    migrate_beyond_this_version(home, "db.close()")
    with pytest.raises(StorageError, match="newer Second Brain"):
        brain.add(notes)
