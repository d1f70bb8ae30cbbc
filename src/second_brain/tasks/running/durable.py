"""Checkpoints on DBOS. Importing this takes a second or two.

Every attempt at a step is a workflow of its own, found again by its id. One workflow for a whole graph would be
replayed by position, and so hand one branch the result of another.
"""

import json
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
from dbos import DBOS, DBOSClient, DBOSConfig, Serializer, SetWorkflowID
from dbos import error as dbos_errors

from second_brain.errors import StorageError
from second_brain.storage.sqlite import MAKE_ROOM, Database
from second_brain.tasks.running.checkpoints import Checkpoints, StepResult
from second_brain.threads import POLL_SECONDS, StoppedError

APPLICATION = "second-brain"
# By default DBOS hashes the source, so that any edit would strand the workflows of the version before.
VERSION = "1"
_BUSY_SECONDS = 60
# Each is a variable of one statement, and SQLite takes only so many.
_DELETED_AT_ONCE = 5000
_work: dict[str, Callable[[], StepResult]] = {}


@DBOS.step(name="second_brain.tool")
def _tool(attempt_id: str) -> StepResult:
    return _work[attempt_id]()


@DBOS.workflow(name="second_brain.attempt")
def _attempt(attempt_id: str) -> None:
    # The step's checkpoint holds the outcome; the workflow's result would be a second copy.
    _tool(attempt_id)


class JsonSerializer(Serializer):
    """In place of pickle, so that reading the database can never run code."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=str)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "second_brain_json"


def dbos_config(url: str, engine: sqlalchemy.Engine, executor_id: str) -> DBOSConfig:
    """`url` only names the kind of database."""
    return {
        "name": APPLICATION,
        "system_database_url": url,
        "system_database_engine": engine,
        "application_version": VERSION,
        # A process that shared this id would take the other's live steps for crashed ones, and run them again.
        "executor_id": executor_id,
        "serializer": JsonSerializer(),
        # Shutting down waits out one interval, which is a second by default.
        "notification_listener_polling_interval_sec": 0.1,
        "enable_otlp": False,
        "log_level": "CRITICAL",
    }


class _Launch:
    """DBOS serves one database in a process, so homes take turns. Runs in one home share it."""

    def __init__(self) -> None:
        self._turn = threading.Condition()
        self._file: Path | None = None
        self._engine: sqlalchemy.Engine | None = None
        self._users = 0

    def join(self, file: Path, stop: threading.Event) -> None:
        with self._turn:
            while self._users and self._file != file:
                if stop.is_set():
                    raise StoppedError
                self._turn.wait(POLL_SECONDS)
            if self._file != file:
                self._shut_down()
                self._launch(file)
            self._users += 1

    def leave(self) -> None:
        with self._turn:
            self._users -= 1
            self._turn.notify_all()

    def release(self, file: Path) -> None:
        with self._turn:
            if self._file == file and not self._users:
                self._shut_down()

    def _launch(self, file: Path) -> None:
        self._engine = _engine_for(file)
        DBOS(config=dbos_config("sqlite://", self._engine, str(uuid.uuid4())))
        DBOS.launch()
        self._file = file

    def _shut_down(self) -> None:
        if self._engine:
            DBOS.destroy()
            self._engine.dispose()
        self._file = self._engine = None


_launch = _Launch()


class DurableCheckpoints(Checkpoints):
    def __init__(self, file: Path) -> None:
        self._file = file

    @contextmanager
    def opened(self, stop: threading.Event) -> Iterator[None]:
        with _explained(self._file):
            _launch.join(self._file, stop)
            try:
                yield
            finally:
                _launch.leave()

    def run(self, attempt_id: str, work: Callable[[], StepResult], timeout: float) -> StepResult:
        _work[attempt_id] = work
        try:
            with SetWorkflowID(attempt_id):
                _attempt(attempt_id)
        finally:
            del _work[attempt_id]
        outcome = self.outcome_of(attempt_id)
        assert outcome is not None
        return outcome

    def outcome_of(self, attempt_id: str) -> StepResult | None:
        return next((step["output"] for step in DBOS.list_workflow_steps(attempt_id)), None)

    def close(self) -> None:
        _launch.release(self._file)

    def erase(self, run_ids: set[str]) -> None:
        engine = _engine_for(self._file)
        try:
            with _explained(self._file):
                if not sqlalchemy.inspect(engine).has_table("workflow_status"):
                    return
                client = DBOSClient(
                    system_database_url="sqlite://", system_database_engine=engine, serializer=JsonSerializer()
                )
                try:
                    start = min(run_ids) if len(run_ids) == 1 else None
                    found = client.list_workflows(workflow_id_prefix=start, load_input=False, load_output=False)
                    theirs = [w.workflow_id for w in found if w.workflow_id.partition(".")[0] in run_ids]
                    for at in range(0, len(theirs), _DELETED_AT_ONCE):
                        client.delete_workflows(theirs[at : at + _DELETED_AT_ONCE])
                finally:
                    client.destroy()
        finally:
            engine.dispose()
        with closing(Database(self._file)) as database:
            database.scrub()


def _engine_for(file: Path) -> sqlalchemy.Engine:
    with closing(Database(file)) as database:
        # An empty migration makes the file private and gives it a write-ahead log. The tables are DBOS's.
        database.migrate([[]])

    def connect() -> sqlite3.Connection:
        db = sqlite3.connect(file, _BUSY_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False)
        for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
            db.execute(f"PRAGMA {pragma}")
        return db

    return sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=sqlalchemy.QueuePool, max_overflow=-1)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (dbos_errors.DBOSException, sqlalchemy.exc.SQLAlchemyError) as error:
        raise StorageError(f"Cannot use {file}: {str(error).splitlines()[0]}. {MAKE_ROOM}") from error
