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
    row_count: int = Field(0, description="How many were used. `rows` may have only the first of them.")
    truncated: bool = Field(False, description="Whether `rows` or `result` is cut.")
