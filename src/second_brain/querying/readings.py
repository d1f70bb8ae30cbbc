"""One way to read a question, and its SQL."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from second_brain.querying.families import quoted
from second_brain.querying.parsing.conditions import Condition
from second_brain.querying.relations import Column, Relation

Operation = Literal["list", "count", "distinct", "sum", "avg", "top", "beside", "difference"]


@dataclass(frozen=True, eq=False)
class Selection:
    relation: Relation
    conditions: tuple[Condition, ...]
    rows: int
    """As bits, by rowid."""

    @cached_property
    def size(self) -> int:
        return self.rows.bit_count()

    def where(self, *more: str) -> str:
        every = [*(condition.sql for condition in self.conditions), *more]
        return f"FROM {self.relation.name}" + f" WHERE {' AND '.join(every)}" * bool(every)


@dataclass(frozen=True, eq=False)
class Reading:
    selection: Selection
    operation: Operation
    target: Column | None = None
    """What is shown or worked with. A list without one shows whole rows."""
    by: Column | None = None
    """What rows are grouped by or, for `top`, ordered by. Without it their order is the table's."""
    bucket: Literal["", "month", "year"] = ""
    direction: Literal["", "up", "down"] = ""
    """Towards the largest or last, or the other way. Groups with a direction give only the one at that end."""
    limit: int = 1

    @property
    def is_grouped(self) -> bool:
        return self.by is not None and self.operation != "top"

    @property
    def gives_rows(self) -> bool:
        return self.operation in ("list", "top", "beside")

    @cached_property
    def source(self) -> str:
        """From FROM on, for a reading that gives rows."""
        selection, relation, up = self.selection, self.selection.relation, self.direction == "up"
        if self.operation == "beside":
            beside = f"SELECT {'max(rowid) +' if up else 'min(rowid) -'} 1 {selection.where()}"
            return f"FROM {relation.name} WHERE rowid = ({beside})"
        if self.operation == "list":
            return selection.where() + " ORDER BY due IS NULL, due" * (relation.kind == "tasks")
        order = self.by.value if self.by else "rowid"
        order = f"abs({order})" if self.by and self.by.mostly_negative else order
        if self.limit > 1:
            return f"{selection.where(f'{order} IS NOT NULL')} ORDER BY {order}{' DESC' * up} LIMIT {self.limit}"
        return selection.where(f"{order} = (SELECT {'max' if up else 'min'}({order}) {selection.where()})")

    @cached_property
    def sql(self) -> str:
        selection, target = self.selection, self.target.value if self.target else ""
        if self.gives_rows:
            return f"SELECT {self.shown} {self.source}"
        if self.operation == "difference":
            [pair] = [condition for condition in selection.conditions if condition.parts]
            first, second = (f"total({target or 1}) FILTER (WHERE {part.sql})" for part in pair.parts)
            return f"SELECT round(abs({first} - {second}), 6) AS difference {selection.where()}"
        worked = {"count": "count(*)", "distinct": f"count(DISTINCT {target})"}.get(self.operation)
        worked = worked or f"round({self.operation}({target}), 6)"
        name = {"sum": "total", "avg": "average"}.get(self.operation, "count")
        if self.by is None:
            return f"SELECT {worked} AS {name} {selection.where()}"
        key = f"substr({self.by.value}, 1, {7 if self.bucket == 'month' else 4})" if self.bucket else self.by.value
        shown = f"{key} AS {quoted(self.bucket or self.by.name)}, {worked} AS {name}"
        groups = f"{selection.where(f'{key} IS NOT NULL')} GROUP BY 1 HAVING {worked} IS NOT NULL"
        size = f"abs({worked})" if self.target and self.target.mostly_negative else worked
        if not self.direction:
            return f"SELECT {shown} {groups} ORDER BY {'1' if self.bucket else f'{size} DESC'}"
        # A tie gives all that are tied.
        place = f"rank() OVER (ORDER BY {size}{' DESC' * (self.direction == 'up')}) AS place"
        return f"SELECT * FROM (SELECT {shown}, {place} {groups}) WHERE place <= {self.limit} ORDER BY place"

    @property
    def shown(self) -> str:
        """The columns of its rows."""
        relation = self.selection.relation
        if relation.kind != "notes":
            return "*"
        own = dict.fromkeys(c for c in (self.target, self.by) if c and c is not relation.label)
        return ", ".join(["title", *(f"{column.value} AS {quoted(column.name)}" for column in own), "path"])
