"""Runs councils: loads a session, feeds the engine what it needs, and records every turn as it happens."""

import logging
import shlex
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from second_brain.config import Settings
from second_brain.contracts.base import utc_now
from second_brain.contracts.council import (
    ConversationSession,
    CouncilRequest,
    CouncilResponse,
    Driver,
    Exchange,
    MessageTurn,
    TurnKind,
)
from second_brain.council import engine
from second_brain.council.background import OnExchange
from second_brain.council.compact import compact_response, later_page
from second_brain.council.evidence import Evidence
from second_brain.council.lookups import looked_up, opening_evidence
from second_brain.council.opening import EvidenceFor, request_turn, seating
from second_brain.council.options import spell_as_before
from second_brain.council.personas import Persona
from second_brain.council.preparing import preparation
from second_brain.council.replies import addition_turn, persons_turn, stop_turn
from second_brain.council.response import phase_of, response_for, seconds_between, still_at_work
from second_brain.council.speakers import Models, evidence_alone, host_turns, model_turns
from second_brain.errors import ChatModelError, InvalidInputError, NotFoundError
from second_brain.services.journal import Journal, MemoryJournal, SequenceTakenError
from second_brain.services.unreadable import reading

KIND = "council"
logger = logging.getLogger(__name__)


def load_session(journal: Journal, session_id: str) -> ConversationSession | None:
    turns = journal.read(session_id, KIND)
    with reading(KIND, session_id):
        return engine.replay(session_id, map(MessageTurn.model_validate_json, turns)) if turns else None


class Convener:
    def __init__(
        self, journal: Journal, evidence_for: EvidenceFor, personas: list[Persona], models: Models, settings: Settings
    ) -> None:
        self._journal = journal
        self._evidence_for = evidence_for
        self._personas = personas
        self._models = models
        self._settings = settings

    def discuss(self, call: CouncilRequest, *, host: bool, on_exchange: OnExchange | None) -> CouncilResponse:
        """Take one step, then go on until the person or the host is needed, or the council is complete."""
        driver = self._driver(host)
        session = self._load(call) or ConversationSession()
        if call.page:
            return later_page(session, driver, call.page)
        session.session_id, since = call.session_id or session.session_id, len(session.turns)
        has_moved = False

        def record(turn: MessageTurn) -> None:
            self._record(session, turn, driver)
            if on_exchange and "exchange" in turn.data:
                on_exchange(Exchange.model_validate(turn.data["exchange"]))

        try:
            for turn in (self._moves if session.selection else self._opening)(session, call, driver):
                record(turn)
            has_moved = True
            # A restart brings back what was assumed from the notes.
            evidence = self._evidence_within_sight(session)
            while (needed := _need(session, driver)) not in ("answer", None) and not self._has_expired(session):
                if needed == "turns" and driver == "host":
                    break
                for turn in self._supplied(session, needed, driver, evidence):
                    record(turn)
        except SequenceTakenError:
            # Another caller got there first, and what it recorded stands. A stop or an addition still holds after it.
            session = self._load(CouncilRequest(session_id=session.session_id)) or session
            may_repeat = call.answer is None and not (call.skip or call.restart or has_moved)
            if session.selection is None or may_repeat:
                return self.discuss(call, host=host, on_exchange=on_exchange)
        if on_exchange and session.status == "clarifying" and (model := self._models(None)):
            # Whoever watches live will go on in this process, so the libraries load while they think.
            threading.Thread(target=model.warm_up).start()
        return _response(session, call, driver, since)

    def so_far(self, call: CouncilRequest, *, host: bool) -> CouncilResponse:
        """The reply to a call whose work is still under way."""
        assert call.session_id is not None
        driver, session = self._driver(host), load_session(self._journal, call.session_id)
        if session is None or session.status != "debating" or driver != "model":
            return still_at_work(call.session_id, driver, call.expected_sequence or 0)
        self._evidence_within_sight(session)
        return _response(session, call, driver, len(session.turns))

    def _driver(self, host: bool) -> Driver:
        return "model" if self._models(None) else "host" if host else "none"

    def _supplied(
        self, session: ConversationSession, needed: engine.Need | None, driver: Driver, evidence: Evidence
    ) -> Iterable[MessageTurn]:
        started_at = utc_now()
        if needed == "preparation":
            data = preparation(session, self._models(None), evidence) | {"skips_are_unknown": True}
            return [_by_the_council("preparation", data, started_at)]
        if needed == "evidence":
            data = opening_evidence(session, evidence, with_tables=driver != "none")
            return [_by_the_council("evidence", data, started_at)]
        if needed == "lookups":
            return [_by_the_council("lookup", looked_up(session, evidence), started_at)]
        return self._model_turns(session) if driver == "model" else [evidence_alone(session)]

    def _model_turns(self, session: ConversationSession) -> Iterator[MessageTurn]:
        def give_way() -> None:
            if self._journal.read(session.session_id, KIND, after=len(session.turns)):
                raise SequenceTakenError("Another caller has taken the council further.")

        try:
            yield from model_turns(session, self._models, give_way)
        except ChatModelError as error:
            if isinstance(self._journal, MemoryJournal):
                raise
            resume = f"brain council --resume {shlex.quote(session.session_id)}"
            raise ChatModelError(f"{error} The council is kept: `{resume}`.") from error

    def _evidence_within_sight(self, session: ConversationSession) -> Evidence:
        evidence = self._evidence_for(engine.participants(session))
        if not evidence.may_show(session):
            raise NotFoundError("That council quotes a note that is private, out of reach or gone. Begin a new one.")
        return evidence

    def _load(self, call: CouncilRequest) -> ConversationSession | None:
        session = load_session(self._journal, call.session_id) if call.session_id else None
        if session is None and not (call.request or "").strip():
            raise NotFoundError(f"There is no council {call.session_id!r}. `brain history` lists them.")
        if session:
            self._evidence_within_sight(session)
        if session and call.request and call.request.strip() != session.request:
            raise InvalidInputError("That session has another request. Leave out session_id to begin a new council.")
        return session

    def _opening(self, session: ConversationSession, call: CouncilRequest, driver: Driver) -> list[MessageTurn]:
        """Both turns are made before either is recorded, so a refused request leaves nothing behind."""
        started_at, request = utc_now(), session.request or (call.request or "").strip()
        seated = seating(request, session.context or call.context, call, self._personas, self._evidence_for)
        seated["to_prepare"] = driver == "model"
        turns = [request_turn(request, call, self._settings), _by_the_council("seating", seated, started_at)]
        return turns[len(session.turns) :]

    def _moves(self, session: ConversationSession, call: CouncilRequest, driver: Driver) -> list[MessageTurn]:
        if call.expected_sequence is not None and call.expected_sequence > len(session.turns):
            raise InvalidInputError(f"expected_sequence is ahead of the session, which is at {len(session.turns)}.")
        # A model's debate moves on by itself, so a stop or an addition cannot be expected to know where it is.
        turns = [addition_turn(session, call), stop_turn(session) if call.stop else None]
        if call.expected_sequence in (None, len(session.turns)):
            if call.turns is not None and driver != "host":
                raise InvalidInputError("Turns are taken only from an MCP host, and only when no chat model is set.")
            turns += [persons_turn(session, call)] if call.turns is None else host_turns(session, call.turns)
        elif not any(turns):
            return []
        if self._has_expired(session) and not call.restart and (any(turns) or session.status != "complete"):
            hours = self._settings.council_idle_hours
            raise InvalidInputError(
                f"This council expired after {hours:g} idle hours. `brain history` still shows it; restart it to go on."
            )
        return list(filter(None, turns))

    def _has_expired(self, session: ConversationSession) -> bool:
        return seconds_between(session.turns[-1].ended_at, utc_now()) > 3600 * self._settings.council_idle_hours

    def _record(self, session: ConversationSession, turn: MessageTurn, driver: Driver) -> None:
        turn.sequence = len(session.turns) + 1
        spell_as_before(session, turn)
        engine.apply(session, turn)
        turn.status = "awaiting_turns" if driver == "host" and engine.open_slots(session) else session.status
        self._journal.append(session.session_id, KIND, session.request, turn.sequence, turn.model_dump_json())
        facts = {
            "session": session.session_id,
            "sequence": turn.sequence,
            "kind": turn.kind,
            "persona": turn.sender if turn.sender_type == "persona" else None,
            "cycle": turn.data.get("exchange", {}).get("cycle"),
            "phase": phase_of(turn),
            "seconds": seconds_between(turn.started_at, turn.ended_at),
            "status": turn.status,
        }
        logger.info("council turn", extra={"facts": facts})
        if turn.kind in ("answer", "skip"):
            asked = [question.text for question in session.questions if question.id in turn.data["questions"]]
            logger.debug("council answer", extra={"facts": facts | {"questions": asked, "answer": turn.content}})


def _response(session: ConversationSession, call: CouncilRequest, driver: Driver, since: int) -> CouncilResponse:
    """`since` is where the session stood before the call."""
    if not call.compact:
        return response_for(session, driver, since)
    if call.expected_sequence is not None and call.expected_sequence < len(session.turns):
        return compact_response(session, driver, call.expected_sequence)
    # Whoever began the council knows the request. Whoever only looks may know nothing.
    return compact_response(session, driver, 0 if since == len(session.turns) else max(since, 1))


def _need(session: ConversationSession, driver: Driver) -> engine.Need | None:
    """A council that ended for want of a model is opened again once there is one."""
    needed = engine.need(session)
    went_unheard = needed is None and session.discussion and session.discussion.stop_reason == "no_model"
    return "evidence" if went_unheard and driver != "none" else needed


def _by_the_council(kind: TurnKind, data: dict[str, Any], started_at: str) -> MessageTurn:
    return MessageTurn(sender="Council", sender_type="council", kind=kind, data=data, started_at=started_at)
