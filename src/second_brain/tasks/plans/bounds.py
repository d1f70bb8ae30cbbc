"""How large a plan may be. Checked first, so that nothing later meets a value that it cannot walk or store."""

import math
from collections.abc import Iterator, Mapping, Sequence

MOST_BYTES = 2_000_000
MOST_STEPS = 1000
MOST_ITEMS = 1000
DEEPEST = 40
_LONGEST_INTEGER_BITS = 4000
_LONGEST_PROBLEM = 400

Place = Sequence[str | int]


def place_name(place: Place) -> str:
    """Such as `steps[2].inputs.code`."""
    parts = [f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in place[:8]]
    return "".join(parts).removeprefix(".") + ("…" if len(place) > 8 else "") or "the plan"


def short_line(problem: str) -> str:
    """Problems quote the plan, which may be long or hold a terminal's control codes."""
    line = "".join(each if each.isprintable() else " " for each in problem[:_LONGEST_PROBLEM])
    return line + ("…" if len(problem) > _LONGEST_PROBLEM else "")


def bounds_problem(plan: object) -> str | None:
    """The first place where it is too large, too deep, or not JSON."""
    size = 0
    for value, place in _parts(plan, ()):
        size += 1 + (len(value) if isinstance(value, str) else 0)
        if size > MOST_BYTES:
            return short_line(f"{place_name(place)}: the plan grows past {MOST_BYTES:,} characters here")
        if problem := f"nested more than {DEEPEST} deep" if len(place) > DEEPEST else _not_json(value):
            return short_line(f"{place_name(place)}: {problem}")
    return None


def _parts(value: object, place: Place) -> Iterator[tuple[object, Place]]:
    yield value, place
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield key, place
            yield from _parts(inner, (*place, key))
    elif isinstance(value, list | tuple):
        for at, inner in enumerate(value):
            yield from _parts(inner, (*place, at))


def _not_json(value: object) -> str | None:
    match value:
        case str():
            return None if value.encode(errors="ignore").decode() == value else "the text is not valid Unicode"
        case float():
            return None if math.isfinite(value) else "the number is not finite"
        case int():
            return None if value.bit_length() <= _LONGEST_INTEGER_BITS else "the number is too long"
        case Mapping():
            return None if all(isinstance(key, str) for key in value) else "every key must be text"
        case None | list() | tuple():
            return None
    return f"JSON cannot hold a {type(value).__name__}"
