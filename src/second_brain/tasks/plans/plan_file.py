"""Reads a plan from a JSON file that may hold anything."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from second_brain.errors import InvalidPlanError, NotFoundError
from second_brain.tasks.plans.bounds import DEEPEST, MOST_BYTES, bounds_problem, short_line

_STRING_BRACKET_OR_LONG_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|(?<!\d)\d{1000}', re.DOTALL)

_FILE_GOAL = "Carry out the plan "


def read_plan(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The file's JSON object, still to be validated as a plan.

    Raises:
        NotFoundError: there is no such file.
        InvalidPlanError: it is unreadable, malformed, too large or too deep. The message names the place.
    """
    file = Path(path).expanduser()
    try:
        with file.open("rb") as opened:
            return _plan_in(opened.read(MOST_BYTES + 1))
    except FileNotFoundError:
        raise NotFoundError(f"There is no plan file {file}.") from None
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
    except UnicodeDecodeError as error:
        problem = f"byte {error.start} is not {error.encoding.upper()} text"
    except ValueError as error:
        problem = short_line(str(error))
    raise InvalidPlanError([f"{file}: {problem}"])


def parse_json(text: str) -> Any:
    """Raises ValueError, naming the line and column where it can."""
    try:
        _check_depth(text)
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}") from None


def _plan_in(content: bytes) -> dict[str, Any]:
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is too large, as a plan may have {MOST_BYTES:,} bytes")
    # PowerShell's `>` writes UTF-16.
    plan = parse_json(content.decode(json.detect_encoding(content)))
    if not isinstance(plan, dict):
        raise ValueError('the top level must be a JSON object with "steps"')
    if problem := bounds_problem(plan):
        raise ValueError(problem)
    return plan


def _check_depth(text: str) -> None:
    """The parser would fail on these without saying where."""
    depth = 0
    for token in _STRING_BRACKET_OR_LONG_NUMBER.finditer(text):
        first = token[0][0]
        depth += (first in "[{") - (first in "]}")
        if depth > DEEPEST:
            raise json.JSONDecodeError(f"nested more than {DEEPEST} deep", text, token.start())
        if first.isdigit():
            raise json.JSONDecodeError("the number is too long", text, token.start())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Somebody reading the file would see the first value, and the run would use the last."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key[:60]!r} is given twice in one object")
    return members


def goal_for(file: Path) -> str:
    return f"{_FILE_GOAL}{file.name}"


def is_a_goal(text: str) -> bool:
    """Whether it says what is wanted, and is not empty or the stand-in for a plan file's goal."""
    return bool(text) and not (text.startswith(_FILE_GOAL) and text.lower().endswith(".json"))
