"""What is kept between questions: the state database, conversations and traces."""

from second_brain.services.conversation import ConversationStore
from second_brain.services.trace import TraceCollector

__all__ = ["ConversationStore", "TraceCollector"]
