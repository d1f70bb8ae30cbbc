"""An index's tables, as the code that is shared between SQLite and Postgres reads them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar


class Tables(Protocol):
    def execute(self, sql: str, values: Sequence[Any] = ..., /) -> Any:
        """A cursor, whose rows are read by name or by position. A value's place is marked by `?`."""


_T_co = TypeVar("_T_co", bound=Tables, covariant=True)


class Index(Protocol[_T_co]):
    def read(self) -> AbstractContextManager[_T_co]: ...


def get_meta(db: Tables, key: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return None if row is None else str(row[0])
