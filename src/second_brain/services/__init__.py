"""What is kept between questions: conversations, the journal of councils and runs, and traces."""

from second_brain.services.conversation import ConversationStore
from second_brain.services.trace import TraceCollector

__all__ = ["ConversationStore", "TraceCollector"]
