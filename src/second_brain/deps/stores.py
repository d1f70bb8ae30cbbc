"""Where conversations, councils and runs are kept."""

from second_brain.config import Settings
from second_brain.errors import SettingsError
from second_brain.services.conversation import Conversations, ConversationStore
from second_brain.services.journal import Journal, MemoryJournal, SQLiteJournal
from second_brain.services.postgres_conversation import PostgresConversationStore
from second_brain.services.postgres_journal import PostgresJournal
from second_brain.services.sqlite_conversation import SQLiteConversationStore
from second_brain.storage.postgres import Postgres
from second_brain.storage.sqlite import Database


class Stores:
    """The stored ones are opened even when history is off, so that `history_days` still purges them."""

    def __init__(self, settings: Settings, state: Database) -> None:
        days = settings.history_days
        self.postgres = Postgres(settings) if settings.database_url else None
        self._home_journal = SQLiteJournal(state, keep_days=days)
        self._home_conversations = SQLiteConversationStore(state, keep_days=days)
        self.stored_journal: Journal = self._home_journal
        conversations: Conversations = self._home_conversations
        if self.postgres:
            self.stored_journal = PostgresJournal(self.postgres, keep_days=days)
            conversations = PostgresConversationStore(self.postgres, keep_days=days)
        self.journal = self.stored_journal if settings.history else MemoryJournal()
        self.conversations = conversations if settings.history else ConversationStore()

    def copy_in(self) -> int:
        """Copy the home's history into Postgres. Gives how many entries were new; the others are left as they are."""
        if self.postgres is None:
            raise SettingsError("There is no database to copy to. Set SECOND_BRAIN_DATABASE_URL.")
        conversations, journal = PostgresConversationStore(self.postgres), PostgresJournal(self.postgres)
        copied = 0
        for entry in self._home_conversations.list_sessions():
            if session := self._home_conversations.get_session(entry.id):
                copied += conversations.adopt(session)
        for entry in self._home_journal.entries():
            if bodies := self._home_journal.read(entry.id, entry.kind):
                copied += journal.adopt(entry, bodies)
        return copied

    def close(self) -> None:
        """The state database is its opener's to close."""
        if self.postgres:
            self.postgres.close()
