"""Brain's methods for the notes as tables."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from second_brain.contracts import QueryResult, RetrievalFilters
from second_brain.deps import Parts
from second_brain.errors import InvalidInputError
from second_brain.indexing.library import Library


class Querying:
    _parts: Parts
    _library: Library

    def query(
        self, sql: str | None = None, *, filters: RetrievalFilters | Mapping[str, Any] | None = None
    ) -> QueryResult:
        """Run one SQLite SELECT on the notes as tables, or on those within `filters`. With no `sql`, describe them all.

        SQL that is wrong, does more than read or goes over a limit raises `InvalidInputError`.
        """
        from second_brain.querying.description import describe_tables
        from second_brain.querying.guarded import run_select

        checked = RetrievalFilters._checked(**dict(filters)) if filters else None
        tables = self._parts.tables(self._library.scope)
        with self._library.fresh(checked):
            return self._parts.indexer.mending(
                lambda: run_select(tables, sql, checked) if sql and sql.strip() else describe_tables(tables)
            )

    def tasks(
        self,
        *,
        overdue: bool = False,
        done: bool = False,
        filters: RetrievalFilters | Mapping[str, Any] | None = None,
        now: datetime | None = None,
    ) -> QueryResult:
        """The open tasks in the notes, or those done, by due date. `since` and `until` apply to that date."""
        from second_brain.querying.task_list import list_tasks

        if overdue and done:
            raise InvalidInputError("A task that is done is not overdue. Ask for one or the other.")
        checked = RetrievalFilters._checked(**dict(filters or {}))
        tables = self._parts.tables(self._library.scope)
        before = (now or datetime.now()).date() if overdue else None
        with self._library.fresh(checked):
            return self._parts.indexer.mending(lambda: list_tasks(tables, checked, "done" if done else "open", before))
