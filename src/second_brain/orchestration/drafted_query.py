"""A second try at a question over rows: a chat model writes the SQL, and the database computes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from second_brain.contracts import (
    FollowUp,
    PlannerResponse,
    QueryResult,
    ReasonCode,
    RetrievalFilters,
    RetrievalRequest,
    Source,
)
from second_brain.errors import BrainError, InvalidInputError
from second_brain.language.dates import day_of
from second_brain.language.markup import inert
from second_brain.orchestration.drafted_reply import MOST_ROWS, Drafted, reply_with, sources_behind
from second_brain.providers.gathering import IndexProvider
from second_brain.querying.description import describe_for
from second_brain.querying.fitting import shortened
from second_brain.querying.guarded import select_with_reads
from second_brain.querying.note_tables import NoteTables
from second_brain.querying.parsing.asked import read_question
from second_brain.querying.snapshot import Snapshot
from second_brain.querying.sql_text import words_of
from second_brain.services.conversation import Conversations
from second_brain.services.screened_conversation import ScreenedConversationStore

if TYPE_CHECKING:
    from second_brain.llm.chat_model import ChatModel

_ROW_CUES = ("sum", "much", "many", "average", "most", "least", "first", "last", "each", "list", "difference")
_NOTHING_SEARCHED = (ReasonCode.EMPTY_QUERY, ReasonCode.NO_NOTES, ReasonCode.PROVIDERS_DOWN)
_EARLIER_QUESTIONS = 4
_LONGEST_EARLIER_QUESTION = 300
_LONGEST_SQL = 2000
_MOST_NOTES_NAMED = 200


@dataclass(frozen=True)
class Sight:
    """The notes that a model may be shown."""

    tables: NoteTables
    provider: IndexProvider[Any]
    is_visible: Callable[[str], bool]


@dataclass(frozen=True)
class QueryDrafter:
    """`tables` are the caller's. `sight` may ask the model's server whether it is remote, so it is called late."""

    tables: NoteTables
    model: "Callable[[], ChatModel | None]"
    sight: Callable[[], Sight]
    conversations: Conversations

    def reconsider(
        self, request: RetrievalRequest, follow_up: FollowUp, reply: PlannerResponse, cited: list[Source]
    ) -> tuple[PlannerResponse, list[Source]]:
        """The reply to give, and the sources that its turn is screened by."""
        today = day_of(request.now or datetime.now())
        if not _is_worth_a_try(request, follow_up, reply, today):
            return reply, cited
        try:
            model = self.model()
            drafted = self._drafted(model, request, reply, today) if model else None
        except BrainError as error:
            # A rejected reply or query may quote notes that this turn does not cite.
            cause = "it gave no query that works." if isinstance(error.__cause__, ValueError) else str(error)
            notice = f"The chat model could not help: {inert(cause)}"
            return reply.model_copy(update={"response_text": f"{reply.response_text}\n\n{notice}"}), cited
        if drafted is None:
            return reply, cited
        provider, named = reply.retrieval_metadata["provider"], {source.path for source in drafted.sources}
        used = [
            Source(id=path, provider=provider, text="", score=0, path=path)
            for path in drafted.notes_used
            if path not in named
        ]
        return reply_with(drafted, reply, request), [*drafted.sources, *used]

    def _drafted(
        self, model: "ChatModel", request: RetrievalRequest, reply: PlannerResponse, today: date
    ) -> Drafted | None:
        from second_brain.llm.query_writing import write_query

        filters = (request.filters or RetrievalFilters())._unsorted()
        with self.tables.opened(filters) as snapshot:
            if not _has_rows(snapshot):
                return None
            callers_notes = set(snapshot.notes)
        sight = self.sight()
        if request.provider_override not in (None, sight.provider.name):
            return None
        questions = [*self._earlier_questions(reply.session_id, sight), request.query]
        with sight.tables.opened(filters) as snapshot:
            if not _has_rows(snapshot):
                return None
            tables = describe_for(snapshot, " ".join(questions), {source.path for source in reply.sources})
            sampled = set(snapshot.signatures_behind(str(table["name"]) for table in tables if "rows" in table))
        query = write_query(model, questions, tables, today)
        for is_repaired in (False, True):
            if not query.sql.strip():
                return None
            try:
                result, read = _run(sight.tables, query.sql, filters)
                break
            except InvalidInputError as error:
                if is_repaired:
                    raise BrainError("it gave no query that works.") from error
                query = write_query(model, questions, tables, today, (query.sql[:_LONGEST_SQL], str(error)))
        with sight.tables.opened(filters) as snapshot:
            sources, more_notes = sources_behind(result, read, snapshot, sight.provider)
            # The model's words may repeat a sample from a table that its query does not read.
            used = sampled.union(snapshot.signatures_behind(words_of(query.sql)))
            # A folder stands for a great many notes, and is in the sight of no limited caller.
            named = sorted(used) if len(used) <= _MOST_NOTES_NAMED else list(map(str, snapshot.reader.roots))
            left_out = sight.tables is not self.tables and bool(callers_notes - snapshot.notes.keys())
        return Drafted(model.name, query.sql.strip(), query.description, result, sources, more_notes, named, left_out)

    def _earlier_questions(self, session_id: str, sight: Sight) -> list[str]:
        """As typed: a resolved question may have words of a reply in it."""
        with self.tables.opened() as snapshot:
            callers_notes = set(snapshot.notes)
        with sight.tables.opened() as snapshot:
            folders = set(map(str, snapshot.reader.roots)) if callers_notes <= snapshot.notes.keys() else set()
        screened = ScreenedConversationStore(self.conversations, lambda path: path in folders or sight.is_visible(path))
        session = screened.get_session(session_id)
        asked = [turn.content for turn in (session.turns if session else ()) if turn.role == "user"]
        return [shortened(question, _LONGEST_EARLIER_QUESTION) for question in asked[-_EARLIER_QUESTIONS:]]


def _is_worth_a_try(request: RetrievalRequest, follow_up: FollowUp, reply: PlannerResponse, today: date) -> bool:
    if request.mode == "fast" or reply.action_taken == "proceed" or reply.reason_code in _NOTHING_SEARCHED:
        return False
    # A model could not be held to a limit on the rows' dates, and is not shown the options that were picked from.
    if follow_up.chosen or (request.filters and (request.filters.since or request.filters.until)):
        return False
    if reply.computation or reply.reason_code == ReasonCode.RIVAL_READINGS:
        return True
    return bool(read_question(follow_up.turns or [request.query], today, None).at(*_ROW_CUES))


def _has_rows(snapshot: Snapshot) -> bool:
    return bool(snapshot.families or snapshot.signatures_behind(["properties", "tasks"]))


def _run(tables: NoteTables, sql: str, filters: RetrievalFilters) -> tuple[QueryResult, list[str]]:
    """With the tables that it read."""
    if len(sql) > _LONGEST_SQL:
        raise InvalidInputError(f"The SQL is over {_LONGEST_SQL:,} characters. Write a shorter query.")
    result, read = select_with_reads(tables, sql, filters, MOST_ROWS)
    words = words_of(sql)
    if not any(column or "count" in words for _, column in read):
        raise InvalidInputError("The query reads nothing from the tables. Compute the answer from their rows.")
    # Counting one of several like tables is reported as a read of them all too.
    return result, list(dict.fromkeys(table for table, _ in read if table in words)) or words
