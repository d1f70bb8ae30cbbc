"""The notes as tables: what a query gives, and the working behind a reply that was computed."""

from pydantic import Field

from second_brain.contracts.base import Contract

Cell = str | int | float | None


class Computation(Contract):
    """How a reply was worked out."""

    sql: str
    description: str = Field(description="The same in plain words.")
    result: list[dict[str, Cell]] = Field(default_factory=list, description="What the SQL gives.")
    rows: list[dict[str, Cell]] = Field(default_factory=list, description="Those used, each with its path and line.")
    rows_sql: str = Field("", description="A query for all of the rows that were used.")
    row_count: int = Field(0, description="How many were used. `rows` may have only the first of them.")
    truncated: bool = Field(False, description="Whether `rows` or `result` is cut.")


class QueryResult(Contract):
    """The rows that a query gives."""

    columns: list[str] = Field(description="In order. A name that comes again has a number added, as in path:2.")
    rows: list[dict[str, Cell]]
    truncated: bool = Field(False, description="Whether anything is left out. `notices` then says what.")
    notices: list[str] = Field(default_factory=list, description="Cuts, and doubts about the columns that were read.")
