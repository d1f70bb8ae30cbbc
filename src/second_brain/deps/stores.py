"""Where conversations, councils and runs are kept."""

from second_brain.config import Settings
from second_brain.services.conversation import ConversationStore
from second_brain.services.journal import Journal, SQLiteJournal
from second_brain.services.sqlite import Database
from second_brain.services.stored_conversation import SQLiteConversationStore


class Stores:
    """The stored ones are opened even when history is off, so that `history_days` still purges them."""

    def __init__(self, settings: Settings, state: Database) -> None:
        self.stored_journal: Journal = SQLiteJournal(state, keep_days=settings.history_days)
        conversations = SQLiteConversationStore(state, keep_days=settings.history_days)
        self.journal = self.stored_journal if settings.history else Journal()
        self.conversations = conversations if settings.history else ConversationStore()

    def close(self) -> None:
        """The state database is its opener's to close."""
