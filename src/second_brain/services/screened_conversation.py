"""Conversations as a caller with a limited view of the notes may see them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from second_brain.contracts import ConversationState, ConversationTurn, HistoryEntry
from second_brain.services.conversation import Conversations
from second_brain.services.unreadable import UnreadableEntryError


class ScreenedConversationStore(Conversations):
    """Hides a session's turns up to the last one that cites a note out of sight.

    Otherwise a follow-up in a session begun elsewhere would carry that note's words into its reply.
    """

    def __init__(self, store: Conversations, is_visible: Callable[[str], bool]) -> None:
        self._store = store
        self._is_visible = is_visible

    def get_or_create(self, session_id: str | None = None) -> ConversationState:
        return self._screened(self._store.get_or_create(session_id))

    def get_session(self, session_id: str) -> ConversationState | None:
        session = self._store.get_session(session_id)
        return self._screened(session) if session else None

    def add_turn(self, session_id: str, turn: ConversationTurn) -> None:
        self._store.add_turn(session_id, turn)

    def add_exchange(self, session_id: str, turns: Sequence[ConversationTurn]) -> None:
        self._store.add_exchange(session_id, turns)

    def delete_session(self, session_id: str) -> bool:
        return self._store.delete_session(session_id)

    def delete_sessions(self, session_ids: Collection[str]) -> bool:
        return self._store.delete_sessions(session_ids)

    def list_sessions(self, limit: int | None = None, *, id_start: str = "") -> list[HistoryEntry]:
        return list(islice(self._entries_in_sight(id_start), limit))

    def _entries_in_sight(self, id_start: str) -> Iterator[HistoryEntry]:
        for entry in self._store.list_sessions(id_start=id_start):
            with suppress(UnreadableEntryError):
                if (session := self.get_session(entry.id)) and session.turns:
                    yield entry.model_copy(update={"title": session.turns[0].content, "turns": len(session.turns)})

    def _screened(self, session: ConversationState) -> ConversationState:
        cited = [{source.path for source in turn.sources or [] if source.path} for turn in session.turns]
        hidden = {path for path in set().union(*cited) if not self._is_visible(path)}
        start = max((at + 1 for at, paths in enumerate(cited) if paths & hidden), default=0)
        # What a follow-up was taken to mean may hold words of the turns before it.
        turns = [turn.model_copy(update={"resolved_query": None}) if start else turn for turn in session.turns[start:]]
        return session.model_copy(update={"turns": turns})
