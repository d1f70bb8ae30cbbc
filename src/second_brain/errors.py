"""The exceptions that Second Brain raises. Each message is one line that a person can act on."""

from collections.abc import Mapping, Sequence
from typing import Any

__all__ = [
    "BrainError",
    "ChatModelError",
    "GoalDeclinedError",
    "InvalidInputError",
    "InvalidPlanError",
    "MissingExtraError",
    "ModelUnavailableError",
    "NotFoundError",
    "SettingsError",
    "StorageError",
]


class BrainError(Exception):
    """The base of every error that Second Brain raises on purpose."""


class InvalidInputError(BrainError, ValueError):
    """An argument is outside what is allowed."""


class InvalidPlanError(InvalidInputError):
    """A plan cannot be run. `problems` lists everything that is wrong with it."""

    def __init__(self, problems: Sequence[str]) -> None:
        more = f"; and {len(problems) - 5} more" if len(problems) > 5 else ""
        super().__init__(f"The plan is not valid: {'; '.join(problems[:5])}{more}")
        self.problems = list(problems)


class GoalDeclinedError(BrainError, ValueError):
    """The planner finds that no plan can reach the goal. `missing` lists what it would need."""

    def __init__(self, reason: str, missing: Sequence[str] = ()) -> None:
        needs = f" Missing: {'; '.join(each.rstrip('.') for each in missing)}." if missing else ""
        super().__init__(f"The goal was declined: {reason.rstrip('.')}.{needs}")
        self.reason, self.missing = reason, list(missing)


class NotFoundError(BrainError, LookupError):
    """A folder, note or conversation does not exist."""


class SettingsError(BrainError):
    """`config.toml` or a `SECOND_BRAIN_*` variable is wrong."""


class ModelUnavailableError(BrainError):
    """A local model could not be fetched, converted or loaded."""


class ChatModelError(BrainError, RuntimeError):
    """No chat model is set, or it could not give a usable reply."""


class MissingExtraError(BrainError, ImportError):
    """An optional integration is set up, but not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(f"This needs the {extra} extra. In Second Brain's clone, run: pip install '.[{extra}]'")


class StorageError(BrainError):
    """The home folder cannot be read or written."""


def describe_problems(problems: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's list of errors as one line that names each field."""
    lines = []
    for problem in problems:
        field = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        given = repr(problem.get("input"))
        shown = f" (got {given})" if field and len(given) <= 60 and problem["type"] != "missing" else ""
        lines.append(f"{field}: {message}{shown}" if field else message)
    return "; ".join(lines)
