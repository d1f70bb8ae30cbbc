"""The council: what it is asked, its sessions and turns, and what it gives back."""

import uuid
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from second_brain.contracts.base import Contract, Text, utc_now
from second_brain.contracts.source import Source

CouncilStatus = Literal["clarifying", "debating", "awaiting_turns", "complete"]
Stance = Literal["for", "against", "conditional", "undecided"]
StopReason = Literal["unanimous", "settled", "ceiling", "one_pass", "one_voice", "no_model", "stopped"]
Driver = Literal["model", "host", "none"]
Depth = Literal["brief", "normal", "deep"]
TurnKind = Literal[
    "request",
    "seating",
    "preparation",
    "answer",
    "skip",
    "revisit",
    "restart",
    "addition",
    "stop",
    "evidence",
    "lookup",
    "exchange",
    "failure",
    "conclusion",
]
LONGEST_REQUEST = 4000
LONGEST_CONTEXT = 20_000
MOST_OPTIONS = 8
MOST_SEARCHES = 10
MOST_QUERIES = 3
Option = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]
Search = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Query = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Participant(Contract):
    """A persona. `model` is set when it has a chat model of its own."""

    name: str
    remit: str
    voice: str
    model: str | None = None


class PersonaSelection(Contract):
    request_type: str
    participants: list[Participant]
    reason: str


class ClarificationQuestion(Contract):
    id: str
    text: str
    asked_by: list[str]
    why: str
    options: list[str] = Field(default_factory=list)
    round: int = 1
    if_skipped: str = Field("", description="What follows if the question is skipped.")


class ClarificationAnswer(Contract):
    question_id: str
    text: str


class Assumption(Contract):
    """What stands in for an answer. Revisit `question_id` to replace it."""

    question_id: str
    text: str
    basis: Literal["request", "notes", "skipped"]
    source: Source | None = None


class Citation(Contract):
    source: int = Field(description="The passage's number.")
    quote: Text = Field(max_length=600, description="A few words copied exactly from that passage.")


class Exchange(Contract):
    """One persona's turn in one cycle. `stance` is None when it failed to speak, and `error` says why."""

    persona: str
    cycle: int
    stance: Stance | None = None
    option: str | None = Field(None, description="The course that the stance is on, in a choice.")
    position: str = ""
    argument: str = ""
    change_reason: str | None = None
    citations: list[Citation] = Field(default_factory=list)
    error: str | None = None
    started_at: str = Field(default_factory=utc_now)
    ended_at: str = Field(default_factory=utc_now)


class TradeOff(Contract):
    tension: Text = Field(min_length=1, max_length=1000)
    resolution: Text = Field(min_length=1, max_length=1000)


class FinalAnswer(Contract):
    """`dissent` holds each dissenter's own last turn. A citation's number counts from 1 in `sources`."""

    recommendation: str
    option: str | None = Field(None, description="The course that is recommended, in a choice.")
    reasons: list[str] = Field(default_factory=list, description="The facts that decide it.")
    message: str | None = Field(None, description="Words to send or say, if somebody has to be told or asked.")
    agreeing: list[str] = Field(default_factory=list)
    trade_offs: list[TradeOff] = Field(default_factory=list)
    dissent: list[Exchange] = Field(default_factory=list)
    assumptions: list[Assumption] = Field(default_factory=list)
    next_steps: list[str] = Field(default_factory=list)
    citations: list[Citation] = Field(default_factory=list)
    sources: list[Source] = Field(default_factory=list)
    debated: bool = Field(True, description="False when there was no chat model, and so only evidence.")


class EarlierAnswer(Contract):
    """An answer that a later debate replaces. `changed` says, a line each, what the person has changed since."""

    answer: FinalAnswer
    changed: list[str]


class Lookup(Contract):
    """Something that was looked up in the notes. `sources` numbers the passages that it added."""

    kind: Literal["search", "query", "context"]
    text: str
    asked_by: str | None = Field(None, description="A persona, or None for the whole council.")
    sources: list[int] = Field(default_factory=list)
    error: str | None = None


class CouncilDiscussion(Contract):
    """The debate on the answers as they now stand. `evidence` gives each persona's numbers in `sources`."""

    opened_at_sequence: int
    sources: list[Source] = Field(default_factory=list)
    evidence: dict[str, list[int]] = Field(default_factory=dict)
    tables: str = Field("", description="Some of the tables that can be queried, with their columns.")
    lookups: list[Lookup] = Field(default_factory=list)
    exchanges: list[Exchange] = Field(default_factory=list)
    cycles: int = Field(0, description="How many are complete.")
    stop_reason: StopReason | None = None
    final_answer: FinalAnswer | None = None
    drivers: list[Driver] = Field(default_factory=list)


class MessageTurn(Contract):
    """One entry in a session's record. `status` is the session's after it, and `data` is internal."""

    sequence: int = 0
    sender: str
    sender_type: Literal["person", "persona", "council"]
    kind: TurnKind
    content: Text = ""
    data: dict[str, Any] = Field(default_factory=dict)
    status: CouncilStatus | None = None
    started_at: str = Field(default_factory=utc_now)
    ended_at: str = Field(default_factory=utc_now)


class ConversationSession(Contract):
    """A council. Everything but `turns` is worked out by replaying them."""

    session_id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    turns: list[MessageTurn] = Field(default_factory=list)
    status: CouncilStatus = "clarifying"
    request: str = ""
    context: str = ""
    options: list[str] = Field(default_factory=list, description="The courses to choose among, if it is a choice.")
    interactive: bool = True
    depth: Depth = "normal"
    most_cycles: int = 1
    selection: PersonaSelection | None = None
    questions: list[ClarificationQuestion] = Field(default_factory=list)
    rounds: int = Field(0, description="How many rounds of questions have been opened.")
    revisiting: str | None = None
    answers: list[ClarificationAnswer] = Field(default_factory=list)
    assumptions: list[Assumption] = Field(default_factory=list)
    discussion: CouncilDiscussion | None = None
    earlier_answers: list[EarlierAnswer] = Field(default_factory=list, description="The oldest first.")

    def quoted_paths(self) -> set[str]:
        """Every note that any turn quotes, even in a debate that a new answer has voided."""
        sources = [source for turn in self.turns for source in turn.data.get("sources", [])]
        sources += [a["source"] for turn in self.turns for a in turn.data.get("assumptions", []) if a["source"]]
        # A query's rows come from many notes, and so do the names of tables.
        behind = [path for each in [*sources, *(turn.data for turn in self.turns)] for path in each.get("paths", [])]
        return {*behind, *(source["path"] for source in sources if source["path"])}


class Brief(Contract):
    """A turn for the host's model to write. Its `id` goes back as the turn's `brief`."""

    id: str
    persona: str
    prompt: str


class CouncilRequest(Contract):
    """Begin with `request`. Go on with `session_id` and one of answer, skip, revisit, restart, turns, stop or page.

    `context`, `options`, `searches` and `queries` can go with any call.
    """

    model_config = ConfigDict(extra="forbid")

    request: Text | None = Field(None, max_length=LONGEST_REQUEST)
    session_id: Text | None = Field(None, min_length=1, max_length=200)
    answer: Text | None = Field(None, max_length=LONGEST_REQUEST)
    skip: bool | Literal["all"] = False
    revisit: str | None = Field(None, description="A question's id. It may come with its new answer.")
    restart: bool = False
    turns: list[dict[str, Any]] | None = Field(None, max_length=20)
    context: Text = Field("", max_length=LONGEST_CONTEXT)
    personas: list[Text] = Field(default_factory=list, max_length=20)
    interactive: bool = True
    extended: bool = Field(False, description="Use the administrator's higher ceiling on cycles.")
    cycles: int | None = Field(None, ge=1, description="Lowers the ceiling, and never raises it.")
    depth: Depth = "normal"
    expected_sequence: int | None = Field(None, ge=0, description="The last reply's; makes a retry harmless.")
    options: list[Option] = Field(default_factory=list, max_length=MOST_OPTIONS)
    questions: list[dict[str, Any] | Text] | None = Field(
        None, description="For the person, in place of the stock ones: each a QuestionDraft, or its text."
    )
    searches: list[Search] = Field(default_factory=list, max_length=MOST_SEARCHES)
    queries: list[Query] = Field(default_factory=list, max_length=MOST_QUERIES)
    stop: bool = Field(False, description="End the debate, and conclude from what was said.")
    compact: bool = Field(False, description="Keep the reply under 8,000 characters, with only what is new.")
    page: Text | None = Field(None, min_length=1, description="A compact reply's `next_page`.")

    @model_validator(mode="after")
    def _one_thing_at_a_time(self) -> Self:
        replies = [self.answer is not None, bool(self.skip)]
        moves = sum(replies) + (self.turns is not None) + self.restart + (bool(self.revisit) and not any(replies))
        moves += self.stop + (self.page is not None)
        if moves > 1:
            raise ValueError("give only one of answer, skip, revisit, restart, turns, stop and page")
        if self.page and (self.searches or self.queries):
            raise ValueError("page only reads; send searches and queries in a call of their own")
        if not self.session_id and moves:
            raise ValueError("session_id is needed to go on with a council")
        if not self.session_id and not (self.request or "").strip():
            raise ValueError("request is empty; say what the council should decide")
        if self.answer is not None and not self.answer.strip():
            raise ValueError("answer is empty; skip the question instead")
        return self


class CouncilResponse(Contract):
    schema_version: Literal["v1"] = "v1"
    session_id: str
    status: CouncilStatus
    personas: list[str]
    selection_reason: str
    sequence: int
    question: ClarificationQuestion | None = None
    answers: list[ClarificationAnswer] = Field(default_factory=list)
    assumptions: list[Assumption] = Field(default_factory=list)
    exchanges: list[Exchange] = Field(default_factory=list)
    sources: list[Source] = Field(default_factory=list, description="Citations count from 1 in this list.")
    shared_brief: str = Field("", description="The rules, the case and the passages, for all of `briefs`.")
    briefs: list[Brief] = Field(default_factory=list)
    final_answer: FinalAnswer | None = None
    stop_reason: StopReason | None = None
    options: list[str] = Field(default_factory=list)
    lookups: list[Lookup] = Field(default_factory=list)
    earlier_answers: list[EarlierAnswer] = Field(default_factory=list)
    next_page: str | None = Field(None, description="Send it as `page` for the rest of a compact reply.")
    display_markdown: str
    metadata: dict[str, Any] = Field(default_factory=dict)
