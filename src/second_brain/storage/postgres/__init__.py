"""The shared PostgreSQL database: its connections and migrations."""

from second_brain.storage.postgres.database import Postgres

__all__ = ["Postgres"]
