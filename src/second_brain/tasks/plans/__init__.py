"""A plan as data: its file, graph, references, checks and effects."""
