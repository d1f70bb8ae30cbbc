"""What a store of conversations does, and the one that keeps them in memory."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import Protocol

from second_brain.contracts import ConversationState, ConversationTurn, HistoryEntry
from second_brain.contracts.base import utc_now
from second_brain.errors import InvalidInputError

__all__ = ["ConversationStore"]


def stored_id(session_id: str) -> str:
    """An id as a session keeps it: without the bytes that a terminal could not decode."""
    return session_id.encode(errors="replace").decode()


def new_session(session_id: str | None) -> ConversationState:
    return ConversationState._checked(session_id=session_id) if session_id else ConversationState()


class Conversations(Protocol):
    """What every store of conversations does. `ConversationStore` describes each method."""

    def get_or_create(self, session_id: str | None = None) -> ConversationState: ...

    def add_turn(self, session_id: str, turn: ConversationTurn) -> None: ...

    def add_exchange(self, session_id: str, turns: Sequence[ConversationTurn]) -> None: ...

    def get_session(self, session_id: str) -> ConversationState | None: ...

    def delete_session(self, session_id: str) -> bool: ...

    def delete_sessions(self, session_ids: Collection[str]) -> bool: ...

    def list_sessions(self, limit: int | None = None, *, id_start: str = "") -> list[HistoryEntry]: ...


class ConversationStore:
    """Drops a session's oldest turns, and evicts the least recently active session. Thread-safe."""

    def __init__(self, max_turns_per_session: int = 50, max_sessions: int = 100) -> None:
        if min(max_turns_per_session, max_sessions) < 1:
            raise InvalidInputError("max_turns_per_session and max_sessions must be at least 1")
        self.max_turns_per_session = max_turns_per_session
        self.max_sessions = max_sessions
        self._sessions: OrderedDict[str, ConversationState] = OrderedDict()
        self._lock = threading.RLock()

    def get_or_create(self, session_id: str | None = None) -> ConversationState:
        """The session with this id, started if it is unknown."""
        with self._lock:
            started = new_session(session_id)
            session = self._sessions.setdefault(started.session_id, started)
            self._touch(session)
            while len(self._sessions) > self.max_sessions:
                self._sessions.popitem(last=False)
            return session

    def add_turn(self, session_id: str, turn: ConversationTurn) -> None:
        """Raises KeyError if the session is unknown."""
        with self._lock:
            session = self._sessions[stored_id(session_id)]
            # A new list, so that a thread reading the old one is not disturbed.
            session.turns = [*session.turns, turn][-self.max_turns_per_session :]
            self._touch(session)

    def add_exchange(self, session_id: str, turns: Sequence[ConversationTurn]) -> None:
        """Add turns side by side, starting the session again if it has gone meanwhile."""
        with self._lock:
            self.get_or_create(session_id)
            for turn in turns:
                self.add_turn(session_id, turn)

    def get_session(self, session_id: str) -> ConversationState | None:
        with self._lock:
            return self._sessions.get(stored_id(session_id))

    def delete_session(self, session_id: str) -> bool:
        """Whether it existed."""
        return self.delete_sessions([session_id])

    def delete_sessions(self, session_ids: Collection[str]) -> bool:
        """All at once. Whether any existed."""
        with self._lock:
            return sum(self._sessions.pop(stored_id(name), None) is not None for name in session_ids) > 0

    def list_sessions(self, limit: int | None = None, *, id_start: str = "") -> list[HistoryEntry]:
        """The sessions that have turns and whose id starts so, the most recently active first."""
        with self._lock:
            return [
                HistoryEntry(id=s.session_id, title=s.turns[0].content, last_active=s.last_active, turns=len(s.turns))
                for s in reversed(self._sessions.values())
                if s.turns and s.session_id.startswith(id_start)
            ][:limit]

    def _touch(self, session: ConversationState) -> None:
        session.last_active = utc_now()
        self._sessions.move_to_end(session.session_id)
