"""Three ways to get turns for the engine: a chat model, an MCP host's model, or neither."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError

from second_brain.contracts.base import utc_now
from second_brain.contracts.council import ConversationSession, Driver, Exchange, FinalAnswer, MessageTurn
from second_brain.council.briefs import prompt_for
from second_brain.council.drafts import (
    Draft,
    StanceDraft,
    answer_from,
    broken_rules,
    draft_type,
    draft_type_for_model,
    exchange_from,
    wrong_citations,
)
from second_brain.council.engine import CHAIR, Slot, open_slots
from second_brain.errors import ChatModelError, InvalidInputError, describe_problems
from second_brain.llm.chat_model import NO_MODEL, ChatModel
from second_brain.llm.retries import ModelOutageError
from second_brain.querying.fitting import shortened
from second_brain.threads import in_background, is_stopped, stopped_by

_ROOM_FOR_PROBLEMS = 4000
_LOOK_SECONDS = 0.2
Models = Callable[[str | None], ChatModel | None]
"""Gives the model of that name, or with None the default one."""


def model_turns(session: ConversationSession, models: Models, meanwhile: Callable[[], None]) -> Iterator[MessageTurn]:
    """One cycle, all at once, each turn as it arrives. Failures come last, and only if somebody spoke.

    `meanwhile` is called while they are awaited. An error from it ends the calls that are still out.

    Raises:
        ChatModelError: nobody spoke.
    """
    slots, failures = open_slots(session), []
    # The caller records turns while the calls are still being made.
    snapshot = session.model_copy(deep=True)
    for turn in _as_they_speak(snapshot, slots, models, meanwhile):
        if turn.kind == "failure":
            failures.append(turn)
        else:
            yield turn
    assert snapshot.discussion is not None
    resumed = any(exchange.cycle > snapshot.discussion.cycles for exchange in snapshot.discussion.exchanges)
    if len(failures) == len(slots) and not resumed:
        kind = ModelOutageError if all(turn.data["outage"] for turn in failures) else ChatModelError
        raise kind(failures[0].content)
    yield from failures


def host_turns(session: ConversationSession, written: list[dict[str, Any]]) -> list[MessageTurn]:
    """All of them or none. A turn that was already taken is passed over, so a retry is harmless.

    Raises:
        InvalidInputError: with every problem, and how to mend it.
    """
    slots, taken = {slot.id: slot for slot in open_slots(session)}, {turn.data.get("brief") for turn in session.turns}
    fresh = [fields for fields in written if str(fields.get("brief")) not in taken]
    if written and not fresh:
        return []
    if not slots or session.discussion is None:
        raise InvalidInputError(f"No turns are awaited: the council is {session.status}.")
    turns, problems, expected = [], [], ", ".join(slots)
    for fields in fresh:
        name = str(fields.get("brief"))[:40]
        if (slot := slots.pop(name, None)) is None:
            problems.append(f"brief {name!r} is unknown or given twice; set `brief` to one of {expected}")
            continue
        try:
            draft = draft_type(slot).model_validate({key: value for key, value in fields.items() if key != "brief"})
        except ValidationError as error:
            problems.append(f"brief {name}: {describe_problems(error.errors())}")
            continue
        if wrong := broken_rules(session, slot, draft) + wrong_citations(draft, session.discussion.sources):
            problems.append(f"brief {name}: {'; '.join(wrong)}")
        else:
            turns.append(_turn(session, slot, draft, "host", session.turns[-1].ended_at))
    problems += [f"brief {slot.id} ({slot.speaker}) has no turn" for slot in slots.values()]
    if problems:
        listed = shortened(". ".join(problems), _ROOM_FOR_PROBLEMS)
        raise InvalidInputError(f"Nothing was recorded. Mend this and send every turn again: {listed}.")
    return turns


def evidence_alone(session: ConversationSession) -> MessageTurn:
    assert session.discussion is not None
    answer = FinalAnswer(
        recommendation=f"This is not a debate, and there is no recommendation. {NO_MODEL}",
        assumptions=session.assumptions,
        sources=session.discussion.sources,
        debated=False,
    )
    return _conclusion(answer, {"driver": "none"}, utc_now())


def _as_they_speak(
    session: ConversationSession, slots: list[Slot], models: Models, meanwhile: Callable[[], None]
) -> Iterator[MessageTurn]:
    """Calls that nobody awaits any more are ended, since they would keep the next from a local server's few places."""
    unwanted = threading.Event()
    with stopped_by(unwanted):
        calls = {_start_speaking(session, slot, models) for slot in slots}
    try:
        while calls:
            if is_stopped():
                unwanted.set()
            ended, calls = wait(calls, _LOOK_SECONDS, FIRST_COMPLETED)
            yield from (call.result() for call in ended)
            if calls:
                meanwhile()
    finally:
        unwanted.set()


def _start_speaking(session: ConversationSession, slot: Slot, models: Models) -> Future[MessageTurn]:
    return in_background(lambda: _speak(session, slot, models), share_context=True)


def _speak(session: ConversationSession, slot: Slot, models: Models) -> MessageTurn:
    def check(draft: Draft) -> None:
        if problems := broken_rules(session, slot, draft):
            raise ValueError("; ".join(problems))

    started_at = utc_now()
    try:
        if (model := models(slot.persona.model if slot.persona else None)) is None:
            raise ChatModelError(NO_MODEL)
        completion = model.complete(prompt_for(session, slot), draft_type_for_model(session, slot), check=check)
    except ChatModelError as error:
        failed = Exchange(persona=slot.speaker, cycle=slot.cycle, error=str(error), started_at=started_at)
        return _spoken(failed, {"driver": "model", "brief": slot.id, "outage": isinstance(error, ModelOutageError)})
    turn = _turn(session, slot, completion.value, "model", started_at)
    turn.data |= {"model": model.name, "usage": asdict(completion.usage)}
    return turn


def _turn(session: ConversationSession, slot: Slot, draft: Draft, driver: Driver, started_at: str) -> MessageTurn:
    data = {"driver": driver, "brief": slot.id}
    if isinstance(draft, StanceDraft):
        wanted = draft.model_dump(include={"searches", "queries"}, exclude_defaults=True)
        return _spoken(exchange_from(session, slot, draft, started_at), data | wanted)
    return _conclusion(answer_from(session, draft), data, started_at)


def _spoken(exchange: Exchange, data: dict[str, Any]) -> MessageTurn:
    return MessageTurn(
        sender=exchange.persona,
        sender_type="persona",
        kind="failure" if exchange.error else "exchange",
        content=exchange.error or exchange.position,
        data=data | {"exchange": exchange.model_dump(mode="json")},
        started_at=exchange.started_at,
    )


def _conclusion(answer: FinalAnswer, data: dict[str, Any], started_at: str) -> MessageTurn:
    return MessageTurn(
        sender=CHAIR,
        sender_type="council",
        kind="conclusion",
        content=answer.recommendation,
        data=data | {"answer": answer.model_dump(mode="json")},
        started_at=started_at,
    )
