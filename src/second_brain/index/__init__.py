"""Passages, terms and vectors as stored. What SQLite and Postgres share is here; the rest is in their folders."""
