"""A council's reply in the room that any MCP host gives a tool: what is new, said once, and the rest on later pages."""

import json
import re
import tomllib
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from string import Template

from second_brain.contracts.council import Brief, ConversationSession, CouncilResponse, Driver, FinalAnswer
from second_brain.contracts.source import Source
from second_brain.council import briefs
from second_brain.council.display import step_markdown
from second_brain.council.engine import Slot, labels, open_questions, open_slots, participants, replay, standing
from second_brain.council.paging import Piece, paged
from second_brain.council.rows import PROVIDER
from second_brain.errors import InvalidInputError
from second_brain.language.markup import plain_text
from second_brain.notes.model import HEADING_SEPARATOR
from second_brain.querying.fitting import ROOM, shortened

PASSAGES_FIRST = 4800
"""Passages up to this many characters come before anything else that can wait for a later page."""
_LONGEST_LABEL = 36
_ROOM_FOR_REMITS = 700
_LONGEST_REMINDER = 160
_LEFT_TO_THE_MARKDOWN = ("reasons", "trade_offs", "assumptions", "citations", "sources")
_WORDS = {"brief": 50, "normal": 80, "deep": 150}
_PAGE = re.compile(r"(\d{1,6})-(\d{1,6})-(\d{1,4})")


class _Part(IntEnum):
    SHOWN = 0
    CASE = 1
    PASSAGES = 2
    TASK = 3


def compact_response(session: ConversationSession, driver: Driver, since: int, page: int = 1) -> CouncilResponse:
    """What happened after sequence `since`. With 0 the caller is taken to know nothing, not even the request."""
    slots = open_slots(session) if driver == "host" else []
    later = _bare(session, driver, slots)
    first = later.model_copy(update=_headline(session, slots, since))
    pieces = [Piece(_Part.SHOWN, line) for line in step_markdown(session, since).splitlines()]
    pieces += _brief(session, slots, since) if slots else []

    def next_page(number: int) -> str:
        return f"{since}-{len(session.turns)}-{number + 1}"

    def room(response: CouncilResponse) -> int:
        more = {"next_page": next_page(99), "shared_brief": _wording("more", page=next_page(99))}
        # With spaces, as a host may write the structured content out.
        return ROOM - 1 - len(json.dumps(response.model_copy(update=more).model_dump(mode="json"), ensure_ascii=False))

    pages = paged(pieces, room(first), room(later))
    if not 1 <= page <= len(pages):
        raise InvalidInputError(f"That reply has {len(pages)} pages. Send its `next_page` as it is.")
    response, on_page = first if page == 1 else later, sorted(pages[page - 1], key=lambda piece: piece.part)
    told = [piece.text for piece in on_page if piece.part != _Part.SHOWN]
    if page < len(pages):
        response.next_page = next_page(page)
        told.append(_wording("more", page=response.next_page))
    response.display_markdown = "\n".join(piece.text for piece in on_page if piece.part == _Part.SHOWN)
    response.shared_brief = "\n".join(told)
    return response


def later_page(session: ConversationSession, driver: Driver, page: str) -> CouncilResponse:
    """Of the council as it stood when the first page was given."""
    named = _PAGE.fullmatch(page.strip())
    since, until, number = map(int, named.groups()) if named else (0, 0, 0)
    if not max(since, 2) <= until <= len(session.turns):
        raise InvalidInputError(f"There is no page {page[:40]!r}. Send a reply's `next_page` as it is.")
    response = compact_response(replay(session.session_id, session.turns[:until]), driver, since, number)
    response.sequence = len(session.turns)
    return response


def passage_line(number: int, source: Source) -> str:
    """On one line, under as short a label as tells what and when it is."""
    section = source.heading.rpartition(HEADING_SEPARATOR)[2] * (source.provider != PROVIDER)
    name = shortened(", ".join(dict.fromkeys(filter(None, [source.title, section]))), _LONGEST_LABEL)
    day = str(source.date or "")
    label = " ".join([*name.split(), *[day] * bool(day and day not in name), *["(by a model)"] * source.generated])
    lines = (" ".join(line.split()) for line in plain_text(source.text).splitlines())
    return f"[{number}] {label}: {briefs.quoted(' / '.join(filter(None, lines)))}"


@cache
def _wordings() -> dict[str, str]:
    return tomllib.loads((Path(__file__).with_name("prompts") / "compact.toml").read_text(encoding="utf-8"))


def _wording(name: str, **values: object) -> str:
    return Template(_wordings()[name]).substitute(values)


def _bare(session: ConversationSession, driver: Driver, slots: list[Slot]) -> CouncilResponse:
    return CouncilResponse(
        session_id=session.session_id,
        status="awaiting_turns" if slots else session.status,
        personas=[],
        selection_reason="",
        sequence=len(session.turns),
        stop_reason=session.discussion.stop_reason if session.discussion else None,
        display_markdown="",
        metadata={"driver": driver, "compact": True},
    )


def _headline(session: ConversationSession, slots: list[Slot], since: int) -> dict[str, object]:
    """The fields of a first page."""
    answer = session.discussion.final_answer if session.discussion and session.status == "complete" else None
    return {
        "personas": [persona.name for persona in participants(session)] * (since <= 1),
        "question": next(iter(open_questions(session)), None),
        "briefs": [Brief(id=slot.id, persona=slot.speaker, prompt=_role(session, slot, since)) for slot in slots],
        "final_answer": answer and _gist(answer),
    }


def _gist(answer: FinalAnswer) -> FinalAnswer:
    """The whole of it is in the Markdown, so a long answer is only begun here."""
    gist = answer.model_copy(update={name: [] for name in _LEFT_TO_THE_MARKDOWN} | {"message": None})
    gist.dissent = [turn.model_copy(update={"argument": "", "citations": []}) for turn in answer.dissent]
    if len(gist.model_dump_json()) <= ROOM // 2:
        return gist
    begun = shortened(answer.recommendation, _LONGEST_REMINDER)
    return gist.model_copy(update={"recommendation": begun, "dissent": [], "next_steps": []})


def _role(session: ConversationSession, slot: Slot, since: int) -> str:
    """The remit comes with the first brief. The voice can wait until there is somebody to answer."""
    if slot.persona and _opens(session, since):
        return shortened(slot.persona.remit, _ROOM_FOR_REMITS // len(participants(session)))
    is_first_reply = slot.cycle == 2 and _has_moved_on(session, since)
    return shortened(slot.persona.voice, _LONGEST_REMINDER) if slot.persona and is_first_reply else ""


def _opens(session: ConversationSession, since: int) -> bool:
    """Whether the caller has had no brief for this debate."""
    return session.discussion is not None and session.discussion.opened_at_sequence > since


def _has_moved_on(session: ConversationSession, since: int) -> bool:
    return any(turn.kind in ("exchange", "stop") for turn in session.turns[since:])


def _brief(session: ConversationSession, slots: list[Slot], since: int) -> Iterator[Piece]:
    """In the order of their claim to the first page."""
    discussion, opens = session.discussion, _opens(session, since)
    assert discussion is not None
    yield from (Piece(_Part.TASK, text) for text in _task(session, slots[0], since))
    new = sum(len(turn.data["lookups"]) for turn in session.turns[since:] if turn.kind == "lookup")
    lookups = discussion.lookups[max(len(discussion.lookups) - new, 0) :]
    numbers = range(1, len(discussion.sources) + 1) if opens else [n for each in lookups for n in each.sources]
    passages = [Piece(_Part.PASSAGES, passage_line(number, discussion.sources[number - 1])) for number in numbers]
    first = paged(passages, PASSAGES_FIRST, 2**31)[0]
    yield from first
    if opens and not passages:
        yield Piece(_Part.PASSAGES, briefs.NO_PASSAGES)
    yield from (Piece(_Part.PASSAGES, line) for line in briefs.lookup_remarks(lookups))
    if opens or any("options" in turn.data for turn in session.turns[since:]):
        yield from (Piece(_Part.CASE, line) for line in _case(session, since))
    yield from passages[len(first) :]
    if opens:
        yield from (Piece(_Part.PASSAGES, line) for line in briefs.positions(session).splitlines())


def _case(session: ConversationSession, since: int) -> list[str]:
    """A caller who has been there all along wrote the request and context, and is only reminded of the answers."""
    if not since:
        return briefs.case(session).splitlines()
    asked = {question.id: question.text for question in session.questions}
    known = [(a.question_id, a.text) for a in session.answers]
    known += [(a.question_id, f"(notes) {a.text}") for a in session.assumptions if a.basis == "notes"]
    lines = [f"{asked[key]} {briefs.quoted(shortened(text, _LONGEST_REMINDER))}" for key, text in known]
    return [briefs.today(session), *briefs.options(session), *lines]


def _task(session: ConversationSession, slot: Slot, since: int) -> list[str]:
    discussion, words = session.discussion, _WORDS[session.depth]
    assert discussion is not None
    opens = _opens(session, since)
    if not opens and not _has_moved_on(session, since):
        return [_wording("go_on")]
    lines = [_wording("rules"), briefs.tables(session)] if opens else []
    if slot.persona is None:
        stances = standing(discussion, discussion.cycles)
        letters = ", ".join(f"{label} {name}" for name, label in labels(session).items() if name in stances)
        sent = f"Letters: {letters or 'none'}. Send one turn, with `brief` and `citations`: [{{source, quote}}]."
        return [*lines, briefs.task(session, slot), sent]
    if slot.cycle == 1:
        has_searched = any(lookup.kind == "search" for lookup in discussion.lookups)
        looking = _wording("go_on") if has_searched else briefs.template("look_up").template
        return [*lines, looking, _wording("draft", words=words)]
    lines += [_wording("probe")] * (slot.cycle == 2)
    return [*lines, _wording("reply", cycle=slot.cycle, words=words * 3 // 4), *[_wording("turn")] * opens]
