"""The one retry policy. The SDKs' own retries are switched off."""

import logging
from collections.abc import Callable
from time import monotonic, sleep
from typing import TypeVar

from second_brain.errors import ChatModelError
from second_brain.llm.endpoint import Endpoint
from second_brain.threads import is_stopped

T = TypeVar("T")

FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0

logger = logging.getLogger(__name__)


class ModelOutageError(ChatModelError):
    """The model could not be reached or used, whatever was asked of it. The same request may work later."""


class AttemptError(Exception):
    """One call gave nothing usable.

    Args:
        cause: what happened, as a clause.
        advice: what the person can do about it, as a sentence.
        fatal: trying again cannot help.
        outage: the fault lies with the server or the account, and not with the request.
        retry_after: the seconds that the server asked for.
        loading: the server is still loading its model, which uses up no attempt.
        lesson: the fields of the endpoint that this shows to be otherwise. Learning them uses up no attempt.
    """

    def __init__(
        self,
        cause: str,
        advice: str = "",
        *,
        fatal: bool = False,
        outage: bool = False,
        retry_after: float | None = None,
        loading: bool = False,
        lesson: dict[str, bool] | None = None,
    ) -> None:
        super().__init__(" ".join(cause.split()).rstrip("."))
        self.advice = advice
        self.fatal = fatal
        self.outage = outage
        self.retry_after = retry_after
        self.loading = loading
        self.lesson = lesson or {}


def with_retries(attempt: Callable[[], T], endpoint: Endpoint, attempts: int) -> T:
    """Call until it works.

    Raises:
        ChatModelError: attempts ran out or cannot help. Its `__cause__` is that of the last AttemptError.
    """
    loaded_by = monotonic() + endpoint.timeout
    made = 0
    while True:
        if is_stopped():
            raise ChatModelError(f"The call to {endpoint} was stopped.")
        try:
            return attempt()
        except AttemptError as error:
            failure = error
        if failure.loading and monotonic() < loaded_by:
            sleep(FIRST_WAIT)
            continue
        made += 1
        wait = min(FIRST_WAIT * 2 ** (made - 1), LONGEST_WAIT) if failure.retry_after is None else failure.retry_after
        if failure.fatal or made >= attempts or wait > LONGEST_WAIT:
            advice = f"The server asks to be left for {wait:.0f} s." if wait > LONGEST_WAIT else failure.advice
            count = "1 attempt" if made == 1 else f"{made} attempts"
            kind = ModelOutageError if failure.outage else ChatModelError
            raise kind(f"{endpoint} failed after {count}: {failure}. {advice}".strip()) from failure.__cause__
        logger.info("%s, attempt %d of %d: %s. Trying again in %g s.", endpoint, made, attempts, failure, wait)
        sleep(wait)
