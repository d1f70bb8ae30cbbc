"""Why recall proceeds, asks back, falls back or escalates."""

from second_brain.contracts import BranchCodes, NextAction, ReasonCode, RetrievalRequest
from second_brain.recall.report import Objection, Report
from second_brain.recall.settings import RELEVANT, RELEVANT_THOUGH_UNMENTIONED

_OBJECTIONS: dict[Objection, ReasonCode] = {
    "rivals": ReasonCode.RIVAL_NOTES,
    "readings": ReasonCode.RIVAL_READINGS,
    "unnamed": ReasonCode.UNCLEAR_REFERENCE,
    "person": ReasonCode.OTHER_PERSON,
    "dates": ReasonCode.OUTSIDE_DATES,
    "folder": ReasonCode.OUTSIDE_FOLDER,
    "filters": ReasonCode.OUTSIDE_FILTERS,
}
_ACTIONS = {
    BranchCodes.SUCCESS: "proceed",
    BranchCodes.RERANK_BYPASSED: "proceed",
    BranchCodes.LOW_CONFIDENCE: "clarify",
    BranchCodes.EMPTY_SET: "fallback",
    BranchCodes.CHANNEL_MISMATCH: "escalate",
}
_REASONS: dict[BranchCodes, dict[ReasonCode, tuple[str, str | None]]] = {
    BranchCodes.SUCCESS: {
        ReasonCode.CONFIDENT: ("The words quoted answer the question.", None),
        ReasonCode.COMPUTED: ("The answer was worked out from the notes' tables, properties or tasks.", None),
    },
    BranchCodes.RERANK_BYPASSED: {
        ReasonCode.FAST_MODE: ("The words quoted answer the question; fast mode does not rerank.", None),
        ReasonCode.PROVIDER_RANKED: ("The words quoted answer the question; the provider ranked them.", None),
        ReasonCode.NO_RERANKER: ("The words quoted answer the question; no reranker was used.", None),
    },
    BranchCodes.LOW_CONFIDENCE: {
        ReasonCode.BELOW_THRESHOLD: (
            "Something related was found, but it may not be the answer.",
            "Add a name, a date or a word that the note would use.",
        ),
        ReasonCode.RIVAL_NOTES: ("Several notes answer differently.", "Reply with a number, or a word from an option."),
        ReasonCode.RIVAL_READINGS: ("The question can be read in several ways.", "Reply with a number."),
        ReasonCode.UNCLEAR_REFERENCE: ("The question points at something never named.", "Say which one you mean."),
    },
    BranchCodes.EMPTY_SET: {
        ReasonCode.NOTHING_RELEVANT: ("The notes do not have this.", "Try the words that the note itself would use."),
        ReasonCode.EMPTY_QUERY: ("The question is empty.", "Ask about something in your notes."),
        ReasonCode.NO_NOTES: ("There are no notes yet.", "Add notes with `brain add FOLDER`."),
        ReasonCode.PROVIDERS_DOWN: ("The notes could not be searched.", "Try again, or run `brain doctor`."),
    },
    BranchCodes.CHANNEL_MISMATCH: {
        ReasonCode.OUTSIDE_DATES: ("What fits is from another time.", "Ask again without the dates."),
        ReasonCode.OUTSIDE_FOLDER: ("What fits is in another folder.", "Ask again without the folder."),
        ReasonCode.OUTSIDE_FILTERS: ("What fits lies outside the filters.", "Ask again without the filters."),
        ReasonCode.OTHER_PERSON: ("What fits is about somebody else.", "Check whom you meant, and ask again."),
        ReasonCode.JUDGEMENT_CALL: ("This is a judgement call that no note settles.", "Try `brain council`."),
        ReasonCode.TASK: ("This is a task, not a question.", "Try `brain plan`."),
    },
}


def decide(
    request: RetrievalRequest, report: Report | None, *, some_failed: bool = False, some_not_asked: bool = False
) -> ReasonCode:
    """`report` is None when no provider gave one."""
    if not request.query.strip():
        return ReasonCode.EMPTY_QUERY
    # One empty store does not show that there are no notes.
    if report is None or (some_failed and not report.result.passages):
        return ReasonCode.PROVIDERS_DOWN
    if not report.result.passages and not some_not_asked:
        return ReasonCode.NO_NOTES
    if report.objection:
        return _OBJECTIONS[report.objection]
    floor = RELEVANT_THOUGH_UNMENTIONED if report.findings.missing_words else RELEVANT
    if not report.ranked or report.confidence < min(floor, request.threshold):
        return ReasonCode.NOTHING_RELEVANT
    if report.confidence < request.threshold:
        return ReasonCode.BELOW_THRESHOLD
    if report.findings.computation:
        return ReasonCode.COMPUTED
    if report.reranked:
        return ReasonCode.CONFIDENT
    if report.result.ranked:
        return ReasonCode.PROVIDER_RANKED
    return ReasonCode.FAST_MODE if request.mode == "fast" else ReasonCode.NO_RERANKER


def answers(request: RetrievalRequest, report: Report) -> bool:
    """Whether the notes hold an answer, or several."""
    reason = decide(request, report)
    return reason in (ReasonCode.RIVAL_NOTES, ReasonCode.RIVAL_READINGS) or next_action(reason).action == "proceed"


def next_action(code: ReasonCode) -> NextAction:
    branch = next(branch for branch, reasons in _REASONS.items() if code in reasons)
    reason, suggestion = _REASONS[branch][code]
    return NextAction(
        action=_ACTIONS[branch], reason=reason, reason_code=code, branch_code=branch, suggestion=suggestion
    )
