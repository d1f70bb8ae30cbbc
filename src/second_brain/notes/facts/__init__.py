"""A note's properties, tasks and tables."""
