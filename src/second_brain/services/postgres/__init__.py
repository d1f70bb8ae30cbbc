"""The shared PostgreSQL database, and the conversations and records kept in it."""

from second_brain.services.postgres.database import Postgres

__all__ = ["Postgres"]
