"""The index in PostgreSQL, which several machines publish their notes to and search."""
