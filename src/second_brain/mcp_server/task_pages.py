"""A plan's review and a run's report in pages that a host can take. What the text repeats goes first."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from second_brain.contracts import ExecutionPlan, PlanReview, RunReport
from second_brain.errors import InvalidInputError
from second_brain.querying.fitting import ROOM, shortened

Result = dict[str, Any]
_ROOM_FOR_FIELDS = 3000
_LONGEST_FIELD = 600
_PAGE = Field(1, description="Of `brief`, `problems` or `display_markdown`, in a compact result.")
_TRUNCATED = Field(False, description="Whether other fields were emptied to fit. The text has what they held.")


class CutReview(PlanReview):
    """A `brief` to draft from, the `problems` of a draft, a valid `plan`, or the `reason` why there can be none."""

    status: Literal["awaiting_draft", "invalid", "valid", "declined", "planning"]  # type: ignore[assignment]
    page: int = _PAGE
    pages: int = 1
    truncated: bool = _TRUNCATED


class CutReport(RunReport):
    """`verified` means that every check passed, one could have shown a wrong result, and nothing was unsure or cut."""

    page: int = _PAGE
    pages: int = 1
    truncated: bool = _TRUNCATED


def small_review(review: Result, page: int) -> Result:
    fields = {name: value for name, value in review.items() if value}
    if problems := fields.pop("problems", None):
        return _page(fields, "problems", _grouped(problems, ROOM - _ROOM_FOR_FIELDS), page)
    cuts: list[Result] = []
    if plan := fields.get("plan"):
        fields["plan"] = ExecutionPlan(**plan).model_dump(mode="json", exclude_defaults=True)
        cuts = [{"previews": {}}, {"plan": _named(plan)}, {"not_checked": []}, {"effects": {}}]
    elif "reason" in fields:
        cuts = [{"missing": [shortened(each, 100) for each in fields.get("missing", [])]}]
    return _fitted(fields, "brief" if "brief" in fields else "display_markdown", cuts, page)


def small_report(report: Result, *, compact: bool = False, page: int = 1, step_id: str | None = None) -> Result:
    """With `step_id`, the text is all that the step gave."""
    if step_id is not None:
        if step_id not in report["steps"]:
            raise InvalidInputError(f"This run has no step {step_id[:64]!r}.")
        report = report | {"brief": None, "display_markdown": json.dumps(report["steps"][step_id], ensure_ascii=False)}
    if not compact:
        return report
    fields = {name: value for name, value in report.items() if value or value is False}
    fields |= {"plan": _named(report["plan"]), "audit": [], "previews": {}}
    fields["goal"] = shortened(report["goal"], _LONGEST_FIELD)
    fields |= {"error": shortened(report["error"], _LONGEST_FIELD)} if report["error"] else {}
    fields |= {"display_markdown": ""} if report["brief"] else {}
    states = {name: {"status": step["status"]} for name, step in report["steps"].items()}
    unknown = {name: state for name, state in states.items() if state["status"] == "unknown"}
    cuts: list[Result] = [{"steps": states}, {"replans": []}, {"checks": []}, {"files": report["files"][:5]}]
    cuts += [
        {"steps": dict([*unknown.items()][:5])},
        {"not_checked": []},
        {"files": []},
        {"widened": [], "effects": {}},
    ]
    return _fitted(fields, "brief" if report["brief"] else "display_markdown", cuts, page)


def _named(plan: Result) -> Result:
    """`run_plan` takes this for the plan itself."""
    return {"task_id": plan["task_id"], "steps": []}


def _fitted(fields: Result, name: str, cuts: Sequence[Result], page: int) -> Result:
    """The field `name` is paged. Of the others, no more is cut than it takes to get one page, or room for several."""
    text = fields.pop(name, "")
    fields |= {"page": 999, "pages": 999, "truncated": False, name: ""}
    for cut in cuts:
        if _size(fields) < max(ROOM - _size(text), _ROOM_FOR_FIELDS):
            break
        fields |= cut | {"truncated": True}
    room = ROOM - _size(fields) - 1
    # JSON spells a character with six at most.
    pieces = [
        line[start : start + step]
        for line in text.splitlines(keepends=True)
        for step in [len(line) if _size(line) < room else room // 7]
        for start in range(0, len(line), step)
    ]
    pages = [text] if _size(text) <= room else ["".join(group) for group in _grouped(pieces, room)]
    return _page(fields, name, pages, page)


def _grouped(pieces: Sequence[str], room: int) -> list[list[str]]:
    groups: list[list[str]] = []
    left = 0
    for piece in pieces:
        if _size(piece) > left:
            groups.append([])
            left = room
        groups[-1].append(piece)
        left -= _size(piece)
    return groups


def _page(fields: Result, name: str, pages: Sequence[object], page: int) -> Result:
    """A run that has moved on may have fewer pages than it had, so one past the end gives the last."""
    page = min(page, len(pages))
    return fields | {name: pages[page - 1], "page": page, "pages": len(pages)}


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))
