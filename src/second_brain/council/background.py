"""Lets a council go on in the background, for a caller who cannot wait for its end."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, wait

from second_brain.contracts.council import CouncilRequest, CouncilResponse, Exchange
from second_brain.threads import POLL_SECONDS, in_background

OnExchange = Callable[[Exchange], None]
Discuss = Callable[[OnExchange], CouncilResponse]
_MOVES = ("answer", "skip", "revisit", "restart", "turns", "stop", "page", "context", "options", "searches", "queries")


class _Work:
    def __init__(self, call: CouncilRequest, discuss: Discuss) -> None:
        self.call = call
        self.exchanges: list[Exchange] = []
        self.is_abandoned = False
        self.future = in_background(lambda: discuss(self._hear))

    def _hear(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        if self.is_abandoned:
            raise CancelledError

    def follow(self, deadline: float, on_exchange: OnExchange | None, told: int) -> bool:
        """Whether it ended in time. Exchanges are passed on in the caller's thread, and an error there ends it."""
        while True:
            has_ended = bool(wait([self.future], POLL_SECONDS).done)
            try:
                while on_exchange and told < len(self.exchanges):
                    on_exchange(self.exchanges[told])
                    told += 1
            except BaseException:
                self.is_abandoned = True
                raise
            if has_ended or time.monotonic() >= deadline:
                return has_ended


class Background:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._works: list[_Work] = []

    def within(
        self, seconds: float, call: CouncilRequest, discuss: Discuss, on_exchange: OnExchange | None
    ) -> CouncilResponse | None:
        """None if the council is still at work by then.

        A call that asks nothing new waits for the work under way, since a second debate would pay for every turn
        twice, and it is given the error of work that failed while nobody waited.
        """
        deadline = time.monotonic() + seconds
        while True:
            with self._lock:
                work = self._joined(call)
                if is_own := work is None:
                    self._works.append(_Work(call, discuss))
                work = work or self._works[-1]
            if not work.follow(deadline, on_exchange, 0 if is_own else len(work.exchanges)):
                return None
            self._forget(work)
            # Another call's reply has what was new to that call, so this one goes round for its own.
            failure = work.future.exception()
            if not isinstance(failure, CancelledError) and (is_own or failure):
                return work.future.result()

    def abandon(self) -> None:
        with self._lock:
            for work in self._works:
                work.is_abandoned = True

    def _forget(self, ended: _Work) -> None:
        """With any older work on a council that has come to rest: its next turn will be refused."""
        is_at_rest = not ended.future.exception() and ended.future.result().status != "debating"
        with self._lock:
            older = self._works[: self._works.index(ended)] if is_at_rest and ended in self._works else []
            gone = [ended, *(work for work in older if work.call.session_id == ended.call.session_id)]
            self._works = [work for work in self._works if work not in gone]

    def _joined(self, call: CouncilRequest) -> _Work | None:
        def adds_to(work: _Work) -> bool:
            return any(getattr(call, name) not in (None, False, "", [], getattr(work.call, name)) for name in _MOVES)

        def still_matters(work: _Work) -> bool:
            is_superseded = work.call.session_id == call.session_id and adds_to(work)
            return not work.future.done() or (work.future.exception() is not None and not is_superseded)

        self._works = list(filter(still_matters, self._works))
        same = [work for work in self._works if work.call.session_id == call.session_id]
        return next((work for work in reversed(same) if not adds_to(work)), None)
