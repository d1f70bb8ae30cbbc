"""What search must know of a council's saved note: which part is not the decision, and whether it was revised."""

from collections.abc import Collection

from second_brain.index.paths import as_published
from second_brain.index.tables import Tables

DEBATE = "The debate"
"""The heading over dissent and quotations."""
SUPERSEDES = "supersedes"
"""A revised decision's file stays as it is, and the newer note names it in this property."""


def name_of(path: str) -> str:
    return as_published(path).stem


def superseded(db: Tables, generated: Collection[str]) -> set[str]:
    """Those of these notes, all written by a model, that another of them replaces."""
    if len(generated) < 2:
        return set()
    query = f"""SELECT n.path, f.value FROM notes n CROSS JOIN properties f ON f.note = n.id
        WHERE n.path IN ({", ".join("?" * len(generated))}) AND f.key = ?"""
    named = {(as_published(path).parent, name) for path, name in db.execute(query, (*generated, SUPERSEDES))}
    return {path for path in generated if (as_published(path).parent, name_of(path)) in named}
