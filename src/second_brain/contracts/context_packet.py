"""What recall is asked, and what it gives back."""

import datetime
import uuid
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from second_brain.contracts.base import Contract, Text, _encodable, utc_now
from second_brain.contracts.source import Origin
from second_brain.contracts.tables import Computation

MAX_QUERY_CHARACTERS = 4000
MAX_TOP_K = 100
Mode = Literal["fast", "conversation", "accurate"]


class BranchCodes(StrEnum):
    SUCCESS = "SUCCESS"
    RERANK_BYPASSED = "RERANK_BYPASSED"
    LOW_CONFIDENCE = "LOW_CONFIDENCE"
    EMPTY_SET = "EMPTY_SET"
    CHANNEL_MISMATCH = "CHANNEL_MISMATCH"


class ReasonCode(StrEnum):
    """Why a branch was taken."""

    CONFIDENT = "confident"
    FAST_MODE = "fast_mode"
    PROVIDER_RANKED = "provider_ranked"
    NO_RERANKER = "no_reranker"
    COMPUTED = "computed"
    RIVAL_READINGS = "rival_readings"
    BELOW_THRESHOLD = "below_threshold"
    RIVAL_NOTES = "rival_notes"
    UNCLEAR_REFERENCE = "unclear_reference"
    NOTHING_RELEVANT = "nothing_relevant"
    EMPTY_QUERY = "empty_query"
    NO_NOTES = "no_notes"
    PROVIDERS_DOWN = "providers_down"
    OUTSIDE_DATES = "outside_dates"
    OUTSIDE_FOLDER = "outside_folder"
    OUTSIDE_FILTERS = "outside_filters"
    OTHER_PERSON = "other_person"
    JUDGEMENT_CALL = "judgement_call"
    TASK = "task"


def _has_words(phrase: str) -> str:
    if not phrase.strip():
        raise ValueError("the phrase is empty")
    return phrase


def _is_a_pair(text: str) -> str:
    key, _, value = text.partition("=")
    if not (key.strip() and value.strip()):
        raise ValueError(f"write it as key=value, such as status=done (got {text!r})")
    return text


_ShortText = Annotated[str, Field(max_length=500), BeforeValidator(_encodable)]
_Phrase = Annotated[_ShortText, AfterValidator(_has_words)]
_Pair = Annotated[_ShortText, AfterValidator(_is_a_pair)]


class RetrievalFilters(Contract):
    """Hard limits on what is searched. Both dates are inclusive, and a note needs every tag."""

    model_config = ConfigDict(extra="forbid")

    since: datetime.date | None = None
    until: datetime.date | None = None
    tags: list[Text] = Field(default_factory=list, max_length=50)
    folder: Text | None = Field(None, description="Absolute, or relative to a folder of notes.")
    file_type: Text | None = Field(None, description="An extension such as md or pdf.")
    exact: _Phrase | None = Field(None, description="A phrase that the passage must hold as written, case aside.")
    without: list[_Phrase] = Field(default_factory=list, max_length=20, description="Phrases that it must not hold.")
    where: list[_Pair] = Field(default_factory=list, max_length=20, description="The note's properties, as key=value.")
    sort: Literal["relevance", "date"] = Field("relevance", description="date puts the newest of the best first.")

    def _unsorted(self) -> Self:
        return self.model_copy(update={"sort": "relevance"})

    def _limits_anything(self) -> bool:
        return self._unsorted() != RetrievalFilters()

    @model_validator(mode="after")
    def _only_equality(self) -> Self:
        if compared := next(
            (test for test in self.where if test.partition("=")[0].rstrip()[-1:] in ("<", ">", "!")), None
        ):
            raise ValueError(f"where takes key=value; for a comparison such as {compared!r}, use `brain query`")
        return self

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is after until ({self.until})")
        return self


class FollowUp(Contract):
    """What the conversation so far adds to a query."""

    context: Text = Field("", description="Earlier words, searched at a lower weight.")
    leaning: float = Field(0.6, ge=0, le=1, description="The chance that the query leans on the context.")
    turns: list[Text] = Field(default_factory=list, description="The questions as typed that lead to it, itself last.")
    chosen: Text = Field("", description="The option that the person picked.")
    rejected: Text = Field("", description="An answer that came from the wrong note.")
    asked_back: bool = Field(False, description="The last reply was a question, so do not ask it again.")
    parts_shown: int = Field(0, ge=0, description="How many parts of a long list or piece of code were shown already.")


class RetrievalRequest(Contract):
    query: Text = Field(max_length=MAX_QUERY_CHARACTERS)
    mode: Mode = "conversation"
    top_k: int = Field(5, ge=1, le=MAX_TOP_K)
    threshold: float = Field(0.6, ge=0, le=1)
    provider_override: str | None = None
    filters: RetrievalFilters | None = None
    follow_up: FollowUp | None = None
    now: datetime.datetime | None = Field(None, description='What "yesterday" is counted from.')

    @classmethod
    def _of(cls, *arguments: object) -> Self:
        """From a caller's arguments, in the order of `chat`'s."""
        names = ("query", "mode", "top_k", "threshold", "provider_override", "filters", "now")
        return cls._checked(**dict(zip(names, arguments, strict=True)))

    @model_validator(mode="after")
    def _now_is_plausible(self) -> Self:
        if self.now and not 1000 < self.now.year < 9000:
            raise ValueError(f"now must be between the years 1000 and 9000 (got {self.now.year})")
        return self


class ContextCandidate(Contract):
    """A passage. `source` names its provider, and `confidence` is its relevance."""

    id: str
    content: str
    source: str
    confidence: float = Field(ge=0, le=1)
    metadata: dict[str, Any] = Field(default_factory=dict)
    origin: Origin | None = None


class ConfidenceSummary(Contract):
    top_confidence: float = Field(ge=0, le=1)
    candidate_count: int
    threshold_met: bool
    branch: BranchCodes


class Excerpt(Contract):
    """The blocks of a note that bear on the question."""

    candidate_id: str
    text: str
    origin: Origin
    dated: bool = Field(False, description="Whether its date is part of the answer.")
    key: str = Field("", description="The sentence, item, row or code in `text` that is likeliest to answer.")
    lines_left: int = Field(0, description="How much of a long list or piece of code `text` leaves out.")

    @property
    def label(self) -> str:
        """How the excerpt's note is offered as an option."""
        return option_label(self.origin.title, self.origin.heading)


def option_label(title: str, heading: str) -> str:
    return f"{title} › {heading}" if heading else title


class Findings(Contract):
    """What recall learned by reading the best passages."""

    kind: Literal["answer", "overview", "listing", "computed"] = "answer"
    searched: str = Field("", description="The query, with its spelling mended.")
    excerpts: list[Excerpt] = Field(default_factory=list, description="Best first.")
    span: str | None = Field(None, description="The exact answer, in accurate mode.")
    superseded: Excerpt | None = Field(None, description="An older note that said otherwise.")
    rivals: list[Excerpt] = Field(default_factory=list, description="Notes that answer differently.")
    missing_words: list[str] = Field(default_factory=list, description="Words that no note has.")
    asked_for: str | None = Field(None, description="The person, period, folder or thing asked about.")
    found_instead: str | None = None
    short_answer: str | None = Field(None, description="The key words of the first excerpt, with what they lean on.")
    filtered: bool = Field(False, description="Whether filters kept some notes out of the search.")
    more_notes: bool = Field(False, description="Whether an overview or listing leaves notes out.")
    first_hop: Excerpt | None = Field(None, description="Who was meant, when that had to be looked up first.")
    computation: Computation | None = None
    lines: list[str] = Field(default_factory=list, description="What a computed reply lists, with no note to cite.")
    lines_left: int = Field(0, description="How much of a computed list is left out.")
    readings: list[str] = Field(default_factory=list, description="Ways to compute an answer that are about as likely.")
    notes_used: list[str] = Field(default_factory=list, exclude=True)


class ContextPacket(Contract):
    candidates: list[ContextCandidate] = Field(default_factory=list)
    summary: ConfidenceSummary
    provider: str
    rerank_applied: bool
    timestamp: str = Field(default_factory=utc_now)
    findings: Findings = Field(default_factory=Findings)
    calibrated: bool = False
    embedded_fraction: float = 1.0
    unreachable: list[str] = Field(default_factory=list)
    not_asked: list[str] = Field(default_factory=list, description="Providers that are on, but were passed over.")
    notices: list[str] = Field(default_factory=list, description="Limits of this search, to pass on.")


class NextAction(Contract):
    action: str = Field(description="proceed, clarify, fallback or escalate")
    reason: str
    reason_code: ReasonCode | None = None
    branch_code: BranchCodes
    suggestion: str | None = None


class RetrievalResponse(Contract):
    context_packet: ContextPacket
    next_action: NextAction
    routing_metadata: dict[str, Any] = Field(default_factory=dict)


class TraceStage(Contract):
    name: str
    candidates_before: int
    candidates_after: int
    milliseconds: float


class RetrievalTrace(Contract):
    """One call to recall. `error` holds the internal cause that replies leave out."""

    id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    time: str = Field(default_factory=utc_now)
    request: RetrievalRequest
    provider: str = ""
    stages: list[TraceStage] = Field(default_factory=list)
    branch: BranchCodes | None = None
    action: str | None = None
    reason: str | None = None
    error: str | None = None
