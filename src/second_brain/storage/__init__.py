"""Connections to SQLite and Postgres, their migrations, and files that are written whole."""
