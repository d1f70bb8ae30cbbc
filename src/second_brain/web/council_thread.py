"""One call to a council, on a thread of its own, so that it outlives the page that made it."""

import logging
import threading

from second_brain.brain import Brain
from second_brain.contracts import CouncilRequest
from second_brain.errors import BrainError
from second_brain.web.refusals import Refusal, explain
from second_brain.web.routing import Event

logger = logging.getLogger(__name__)


class CouncilThread:
    """`events` only grows, so any number of pages can follow it, each from the start."""

    def __init__(self, brain: Brain, call: CouncilRequest) -> None:
        self.session_id = call.session_id
        self.events: list[Event] = []
        self.failure: Exception | None = None
        self.ended = threading.Event()
        threading.Thread(target=self._sit, args=(brain, call), daemon=True).start()

    def _sit(self, brain: Brain, call: CouncilRequest) -> None:
        try:
            response = brain.council(**dict(call), on_exchange=lambda turn: self.events.append(("exchange", turn)))
            self.events.append(("response", response))
        except Exception as error:
            if not isinstance(error, BrainError):
                logger.error("The council failed: %r", error)
            self.failure = error
            self.events.append(("error", Refusal.saying(explain(error)[1])))
        finally:
            self.ended.set()
