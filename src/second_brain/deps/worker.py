"""A worker, put together from a home's parts."""

from typing import TYPE_CHECKING

from second_brain.deps.parts import Parts
from second_brain.deps.running import run_folder
from second_brain.errors import InvalidInputError
from second_brain.storage.postgres import Postgres

if TYPE_CHECKING:
    from second_brain.tasks.workers.worker import Embedding, Worker

_BATCH_SIZE = 64


def create_worker(parts: Parts, lease_seconds: float) -> "Worker":
    settings, postgres = parts.settings, parts.stores.postgres
    if postgres is None or not settings.database_url or not settings.workers:
        raise InvalidInputError("A worker needs the setting database_url, and workers = true.")
    from second_brain.tasks.workers.jobs import Jobs
    from second_brain.tasks.workers.leases import Leases
    from second_brain.tasks.workers.queues import Queues
    from second_brain.tasks.workers.steps import Steps
    from second_brain.tasks.workers.worker import Worker

    leases, journal = Leases(postgres), parts.stores.stored_journal
    jobs = Jobs(leases)
    jobs.sweep(journal)
    access = parts.access_for_runs(parts.library((), (), private=True, progress=None))
    embedding = None if settings.embedder == "none" else _embedding(parts, postgres)
    steps = Steps(settings, journal, access, jobs, run_folder(settings))
    return Worker(leases, Queues(settings.database_url, postgres.space), steps, embedding, lease_seconds)


def _embedding(parts: Parts, postgres: Postgres) -> "Embedding":
    from second_brain.index.postgres.embedding import embed_batch, waiting_batches
    from second_brain.tasks.workers.worker import Embedding

    return Embedding(
        lambda: waiting_batches(postgres, _BATCH_SIZE, parts.embedders),
        lambda ids: embed_batch(postgres, parts.embedders, ids),
    )
