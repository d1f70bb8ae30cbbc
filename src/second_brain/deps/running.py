"""Where runs keep their files and claims."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from second_brain.config import Settings

if TYPE_CHECKING:
    from second_brain.storage.postgres.database import Postgres
    from second_brain.tasks.running.storage import RunStorage


def run_folder(settings: Settings) -> Path:
    """One for each journal, since folders of runs that a journal does not have are erased."""
    if not settings.database_url:
        return settings.home / "runs"
    return settings.home / "shared-runs" / hashlib.sha256(settings.space.encode()).hexdigest()[:16]


def run_storage(settings: Settings, postgres: "Postgres | None") -> "RunStorage":
    from second_brain.tasks.running.storage import RunStorage

    if postgres is None or not settings.history:
        return RunStorage(run_folder(settings) if settings.history else None)
    from second_brain.tasks.workers.leases import Leases
    from second_brain.tasks.workers.storage import SharedRunStorage

    return SharedRunStorage(run_folder(settings), Leases(postgres), settings)
