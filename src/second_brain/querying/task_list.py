"""The tasks in the notes, by due date."""

import re
from datetime import date
from typing import Any

from second_brain.contracts import QueryResult, RetrievalFilters
from second_brain.notes.links import tag_name
from second_brain.querying.note_tables import NoteTables

_IN_ORDER = """SELECT * FROM tasks WHERE state = ? ORDER BY due IS NULL, due,
    CASE priority WHEN 'highest' THEN 0 WHEN 'high' THEN 1 WHEN 'medium' THEN 2 WHEN 'low' THEN 4 WHEN 'lowest' THEN 5
    ELSE 3 END, path, line"""


def list_tasks(tables: NoteTables, filters: RetrievalFilters, state: str, due_before: date | None) -> QueryResult:
    """The filters' dates are about when a task is due, not about its note."""
    with tables.opened_fresh(["tasks"], filters.model_copy(update={"since": None, "until": None})) as snapshot:
        snapshot.fill("tasks")
        columns = snapshot.columns_of("tasks")
        tasks = [dict(zip(columns, row, strict=True)) for row in snapshot.db.execute(_IN_ORDER, (state,))]
        for tag in filters.tags:
            snapshot.fill("properties")
            texts = snapshot.db.execute("SELECT path, text FROM tasks")
            declared = snapshot.db.execute("SELECT path, '#' || value FROM properties WHERE key IN ('tag', 'tags')")
            # A tag on one task makes its note have it, but says nothing of the tasks beside it.
            by_task = {path for path, text in texts if _has_tag(text, tag)}
            by_task -= {path for path, text in declared if _has_tag(text, tag)}
            tasks = [task for task in tasks if task["path"] not in by_task or _has_tag(task["text"], tag)]
    return QueryResult(columns=columns, rows=[task for task in tasks if _is_due(task, filters, due_before)])


def _has_tag(text: str, tag: str) -> bool:
    return any(f"{tag_name(found)}/".startswith(f"{tag_name(tag)}/") for found in re.findall(r"#([\w/-]+)", text))


def _is_due(task: dict[str, Any], filters: RetrievalFilters, before: date | None) -> bool:
    if not task["due"]:
        return not (filters.since or filters.until or before)
    due = date.fromisoformat(task["due"])
    return (filters.since or due) <= due <= (filters.until or due) and (before is None or due < before)
