"""A draft that says why the goal cannot be reached, in place of steps."""

from collections.abc import Mapping

from second_brain.errors import GoalDeclinedError, InvalidPlanError
from second_brain.tasks.plans.bounds import short_line

_MOST_MISSING = 8
_SHAPE = '{"declined": "the reason", "missing": ["what would be needed"]}'


def raise_if_declined(draft: object) -> None:
    """Raises GoalDeclinedError, or InvalidPlanError if the draft declines in the wrong shape."""
    if not isinstance(draft, Mapping) or not draft.get("declined"):
        return
    reason, missing = draft["declined"], draft.get("missing") or []
    missing = [missing] if isinstance(missing, str) else missing
    is_text = isinstance(missing, list) and all(isinstance(each, str) for each in [reason, *missing])
    if draft.get("steps") or not is_text or not reason.strip():
        raise InvalidPlanError([f"declined: to decline, send no steps and only {_SHAPE}"])
    raise GoalDeclinedError(short_line(reason.strip()), [short_line(each) for each in missing[:_MOST_MISSING]])
