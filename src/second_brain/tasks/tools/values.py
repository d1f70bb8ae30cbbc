"""Turns what code or a server gave into JSON of a bounded size."""

import math
from datetime import date, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from second_brain.tasks.plans.references import as_text
from second_brain.tasks.tools.context import StepFailedError

MOST_OUTPUT = 1_000_000
_DEEPEST = 50
_MOST_BITS = 14_000  # Python will not write a number of over 4,300 digits.


def check_printed(printed: bytes | bytearray) -> None:
    if len(printed) > MOST_OUTPUT:
        raise StepFailedError(f"The code printed more than the limit of {MOST_OUTPUT:,} bytes.")


def tidied(cell: Any) -> Any:
    """Without the last digits of a float, which make a sum of 61.1 and 2.2 into 63.300000000000004."""
    return float(f"{cell:.14g}") if isinstance(cell, float) and not cell.is_integer() else cell


def as_json(value: Any) -> Any:
    """Size is counted on the way, since a small value that holds one list many times over is huge as JSON."""
    room = MOST_OUTPUT

    def convert(item: Any, depth: int) -> Any:
        nonlocal room
        if depth > _DEEPEST:
            raise StepFailedError(f"The result is nested more than {_DEEPEST} deep.")
        is_container = isinstance(item, dict | list | tuple | set | frozenset)
        scalar = None if is_container else _scalar(item)
        room -= 2 if is_container else len(str(scalar)) + 1
        if room < 0:
            raise StepFailedError(f"The result is over the limit of {MOST_OUTPUT:,} characters.")
        if isinstance(item, dict):
            return {as_text(convert(key, depth + 1)): convert(each, depth + 1) for key, each in item.items()}
        return [convert(each, depth + 1) for each in item] if is_container else scalar

    return convert(value, 0)


def _scalar(value: Any) -> str | float | None:
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise StepFailedError(f"The result holds {value}, which JSON cannot.")
        return float(value)
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise StepFailedError("The result holds a number that is too long for JSON.")
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, str | PurePath):
        return str(value).encode(errors="replace").decode()
    raise StepFailedError(f"The result holds a {type(value).__name__}. End with text, numbers, lists or dicts.")
