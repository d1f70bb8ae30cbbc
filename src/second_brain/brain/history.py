"""The part of Brain that lists, finds and deletes conversations, councils and runs."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from second_brain.contracts import ConversationSession, ConversationState, HistoryEntry
from second_brain.deps import Parts
from second_brain.errors import InvalidInputError, NotFoundError
from second_brain.index.scope import Scope
from second_brain.indexing.library import Library
from second_brain.language.terms import fold
from second_brain.orchestration.planner import Planner
from second_brain.services.conversation import stored_id
from second_brain.services.unreadable import UnreadableEntryError

if TYPE_CHECKING:
    from second_brain.tasks.running.runs import Runs


class History:
    _parts: Parts
    _library: Library
    _planner: Planner

    @property
    def _runs(self) -> "Runs":
        return self._parts.runs(self._library)

    def history(self, limit: int | None = None, *, kind: str | None = None, search: str = "") -> list[HistoryEntry]:
        """Conversations, councils and runs, or those of one kind. The most recently active first.

        With `search`, those that have each of its words in their title or, for a conversation, in any turn.
        """
        if limit is not None and limit < 1:
            raise InvalidInputError(f"limit must be at least 1 (got {limit})")
        entries = filter(self._is_in_sight, self._entries(kind, None if search else limit))
        entries = filter(partial(self._mentions, fold(search).split()), entries)
        return sorted(entries, key=lambda entry: entry.last_active, reverse=True)[:limit]

    def history_entry(self, entry_id: str, kind: str | None = None) -> HistoryEntry:
        """An entry, by its id or a start of it that no other has."""
        return self._the_one(self._entries(kind, id_start=entry_id) if entry_id else [], entry_id, kind)

    def _entries_named(self, entry_ids: Sequence[str]) -> list[HistoryEntry]:
        """What `history_entry` gives for each, without repeats, from one reading of the history."""
        if len(entry_ids) == 1:
            return [self.history_entry(entry_ids[0])]
        entries = sorted(self._entries(None), key=lambda entry: entry.id)
        ids = [entry.id for entry in entries]

        def named(start: str) -> HistoryEntry:
            first, end = bisect_left(ids, start), bisect_right(ids, start, key=lambda whole: whole[: len(start)])
            return self._the_one(entries[first:end] if start else [], start)

        return list({entry.id: entry for entry in map(named, map(stored_id, entry_ids))}.values())

    def _the_one(self, starting_so: list[HistoryEntry], entry_id: str, kind: str | None = None) -> HistoryEntry:
        matches = list(filter(self._is_in_sight, starting_so))
        matches = [entry for entry in matches if entry.id == entry_id][:1] or matches
        if len(matches) == 1:
            return matches[0]
        problem = "Several entries start with" if matches else f"There is no {kind or 'entry'}"
        raise NotFoundError(f"{problem} {entry_id!r}. `brain history` lists them.")

    def _entries(
        self, kind: str | None, most_conversations: int | None = None, id_start: str = ""
    ) -> list[HistoryEntry]:
        store = self._planner.conversations
        entries = store.list_sessions(most_conversations, id_start=id_start) if kind in (None, "conversation") else []
        others = self._parts.journal.entries(id_start) if kind != "conversation" else []
        return entries + [entry for entry in others if kind in (None, entry.kind)]

    def _mentions(self, words: list[str], entry: HistoryEntry) -> bool:
        missing = [word for word in words if word not in fold(entry.title)]
        if missing and entry.kind == "conversation":
            with suppress(UnreadableEntryError):
                session = self._planner.conversations.get_session(entry.id)
                said = fold("\n".join(turn.content for turn in session.turns)) if session else ""
                return all(word in said for word in missing)
        return not missing

    def _is_in_sight(self, entry: HistoryEntry) -> bool:
        if entry.kind == "conversation" or self._library.scope == Scope():
            return True  # The store of conversations screens its own.
        with suppress(UnreadableEntryError):
            return self._runs.is_in_sight(entry.id) if entry.kind == "run" else bool(self._council_in_sight(entry.id))
        return False

    def _council_in_sight(self, session_id: str) -> ConversationSession | None:
        from second_brain.council.convener import load_session

        session = load_session(self._parts.journal, session_id)
        is_visible = self._parts.visibility(self._library.scope)
        return session if session and all(map(is_visible, session.quoted_paths())) else None

    def conversation(self, session_id: str) -> ConversationState:
        """A conversation, by its id or a start of it that no other has."""
        store = self._planner.conversations
        session = store.get_session(session_id) or store.get_session(self.history_entry(session_id, "conversation").id)
        if session is None:
            raise NotFoundError(f"The conversation {session_id!r} has just been deleted.")
        return session

    def delete_history(self, entry_id: str) -> str:
        """Delete one entry of the history for good. Gives its whole id."""
        entry = self.history_entry(entry_id)
        self._delete_entries([entry])
        return entry.id

    def _delete_entries(self, entries: Sequence[HistoryEntry]) -> None:
        """Each kind in one go, since taking deleted text off the disk costs as much for one as for all."""
        if conversations := [entry.id for entry in entries if entry.kind == "conversation"]:
            self._planner.conversations.delete_sessions(conversations)
        if councils := [entry.id for entry in entries if entry.kind == "council"]:
            self._parts.journal.delete(*councils)
        if runs := [entry.id for entry in entries if entry.kind == "run"]:
            self._runs.delete(*runs)
