"""Where a passage comes from."""

import datetime

from second_brain.contracts.base import Contract


class Location(Contract):
    """A place in a file, counted from 1. One of the four is set."""

    line: int | None = None
    page: int | None = None
    slide: int | None = None
    row: int | None = None

    def __str__(self) -> str:
        return ", ".join(f"{unit} {number}" for unit, number in self if number is not None)


class Origin(Contract):
    """The note, and the place in it, that a passage stands in."""

    uri: str = ""
    path: str | None = None
    title: str = ""
    heading: str = ""
    location: Location | None = None
    date: datetime.date | None = None
    generated: bool = False


class Source(Origin):
    """A cited passage. `text` is verbatim, and `score` is its relevance, from 0 to 1."""

    id: str
    provider: str
    text: str
    score: float
