"""The embedded index: passages, FTS5 keywords and vectors in one SQLite file."""
