"""A space's two DBOS queues. They carry ids only. Importing this takes a second or two."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy
from dbos import DBOS, DBOSClient, WorkflowStatus
from dbos import error as dbos_errors

from second_brain.errors import StorageError
from second_brain.tasks.running.durable import APPLICATION, VERSION, JsonSerializer, dbos_config
from second_brain.tasks.workers.leases import IDLE_TRANSACTION_SECONDS

_SCHEMA = "second_brain_queues"
_STEP, _BATCH = "second_brain.step", "second_brain.batch"
_CONNECT_SECONDS = 5
_STEP_POLL_SECONDS = 0.1
_BATCH_POLL_SECONDS = 0.2


class Queues:
    def __init__(self, url: str, space: str) -> None:
        name = hashlib.sha256(space.encode()).hexdigest()[:16]
        self._steps, self._batches = f"steps-{name}", f"batches-{name}"
        # The engine is not told the URL, so none of its messages can quote it.
        self._engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=lambda: psycopg.connect(url, prepare_threshold=None, connect_timeout=_CONNECT_SECONDS),
            pool_pre_ping=True,
        )
        self._client = DBOSClient(
            system_database_engine=self._engine,
            dbos_system_schema=_SCHEMA,
            serializer=JsonSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
            sys_db_idle_transaction_timeout_sec=IDLE_TRANSACTION_SECONDS,
        )

    def serve(
        self, worker_id: str, steps: int, on_step: Callable[[str], None], on_batch: Callable[[list[int]], None]
    ) -> None:
        """Make the schema, and take jobs on other threads for as long as the process lives."""

        @DBOS.workflow(name=_STEP)
        def step(attempt_id: str) -> None:
            on_step(attempt_id)

        @DBOS.workflow(name=_BATCH)
        def batch(ids: list[int]) -> None:
            on_batch(ids)

        config = dbos_config("postgresql://given@engine/unused", self._engine, worker_id)
        config["dbos_system_schema"] = _SCHEMA
        config["use_listen_notify"] = False
        config["notification_listener_polling_interval_sec"] = 1
        config["sys_db_idle_transaction_timeout_sec"] = IDLE_TRANSACTION_SECONDS
        with _explained():
            DBOS(config=config)
            DBOS.listen_queues([self._steps, self._batches])
            DBOS.launch()
            DBOS.register_queue(self._steps, worker_concurrency=steps, polling_interval_sec=_STEP_POLL_SECONDS)
            DBOS.register_queue(self._batches, worker_concurrency=1, polling_interval_sec=_BATCH_POLL_SECONDS)

    def add_step(self, attempt_id: str) -> None:
        """Adding one that is already there does nothing."""
        with _explained():
            self._client.enqueue(
                {"queue_name": self._steps, "workflow_name": _STEP, "app_version": VERSION, "workflow_id": attempt_id},
                attempt_id,
            )

    def add_batches(self, batches: Sequence[list[int]]) -> None:
        with _explained():
            for ids in batches:
                self._client.enqueue(
                    {"queue_name": self._batches, "workflow_name": _BATCH, "app_version": VERSION}, ids
                )

    def has_batches(self) -> bool:
        with _explained():
            return bool(self._listed(self._batches, status=["ENQUEUED", "PENDING"], limit=1))

    def tidy(self, live_workers: Callable[[], set[str]]) -> None:
        """Put back what silent workers had taken, and drop what is finished."""
        with _explained():
            for queue in (self._steps, self._batches):
                if taken := self._listed(queue, status="PENDING"):
                    live = live_workers()
                    for orphan in (each for each in taken if each.executor_id not in live):
                        self._client.resume_workflow(orphan.workflow_id, queue_name=queue)
                if finished := self._listed(queue, status=["SUCCESS", "ERROR"]):
                    self._client.delete_workflows([each.workflow_id for each in finished])

    def close(self) -> None:
        self._client.destroy()
        self._engine.dispose()

    def _listed(self, queue: str, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(queue_name=queue, load_input=False, load_output=False, **filters)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (dbos_errors.DBOSException, sqlalchemy.exc.SQLAlchemyError, psycopg.Error) as error:
        raise StorageError(
            f"Cannot use the workers' queues in the database ({type(error).__name__}). "
            f"Check that it is up, and that its user may create and use the schema {_SCHEMA}."
        ) from error
