"""What each speaker is told. An API model and a host's model get the same words, packed differently."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from string import Template

from second_brain.contracts.council import Brief, ConversationSession, CouncilDiscussion, Exchange, Lookup
from second_brain.contracts.source import Source
from second_brain.council.engine import Slot, labels, standing
from second_brain.council.options import OTHER
from second_brain.language.markup import plain_text
from second_brain.llm.prompt import Prompt
from second_brain.querying.fitting import shortened

NO_PASSAGES = "Their notes have nothing on this, so cite nothing."
_LONGEST_ECHO = 60
_OUTPUT_TOKENS = {"brief": 900, "normal": 1200, "deep": 1600}
_WORDS = {"brief": 60, "normal": 110, "deep": 200}


def prompt_for(session: ConversationSession, slot: Slot) -> Prompt:
    """A persona sees its own evidence, what has been looked up, and whatever has been cited."""
    discussion = _discussion(session)
    cited = [c.source for e in discussion.exchanges if e.cycle <= discussion.cycles for c in e.citations]
    # A small context drops passages from the end, so neither kind may crowd the other out.
    latest = sorted(discussion.lookups, key=lambda lookup: lookup.asked_by == slot.speaker)[::-1]
    found = _in_turn(*(lookup.sources for lookup in latest))
    own = discussion.evidence.get(slot.speaker, range(1, len(discussion.sources) + 1))
    passages, kept = _passages(discussion.sources, [*cited, *_in_turn(own, found)]), len(set(cited))
    remarks = [*lookup_remarks(discussion.lookups), tables(session)] if slot.persona else []
    asked = "\n".join(filter(None, [task(session, slot), template("wanted").template * bool(slot.persona)]))
    return Prompt(
        system="\n\n".join(filter(None, [template("rules").template, _framing(session, slot)])),
        material=[*passages[:kept], *_openings(session), *passages[kept:], *filter(None, remarks)],
        task="\n\n".join(filter(None, [case(session), positions(session), asked, _own(session, slot)])),
        most_output_tokens=_OUTPUT_TOKENS[session.depth],
        abridgeable=positions(session).split("\n"),
    )


def preparing_prompt(session: ConversationSession, sources: Sequence[Source], table_names: str) -> Prompt:
    return Prompt(
        system=template("prepare").template,
        material=[*_passages(sources, range(1, len(sources) + 1)), f"Tables: {table_names}"],
        task="\n".join(_request(session)),
        most_output_tokens=_OUTPUT_TOKENS["normal"],
    )


def host_briefs(session: ConversationSession, slots: list[Slot]) -> tuple[str, list[Brief]]:
    """What all the briefs share, said once, and the briefs."""
    discussion = _discussion(session)
    passages = _passages(discussion.sources, range(1, len(discussion.sources) + 1))
    evidence = "\n".join([*passages, *lookup_remarks(discussion.lookups), *_openings(session)])
    shared = [template("host").template, template("rules").template, case(session), evidence, tables(session)]
    shared += [template("look_up").template * (not discussion.exchanges and not discussion.lookups), positions(session)]
    tasks = [task(session, slot) for slot in slots]
    if len(tasks) > 1 and len(set(tasks)) == 1:
        shared, tasks = [*shared, f"The task in every brief:\n{tasks[0]}"], [""] * len(tasks)
    briefs = []
    for slot, own_task in zip(slots, tasks, strict=True):
        prompt = "\n".join(filter(None, [_framing(session, slot), own_task, _own(session, slot)]))
        briefs.append(Brief(id=slot.id, persona=slot.speaker, prompt=prompt))
    return "\n\n".join(filter(None, shared)), briefs


@cache
def template(name: str) -> Template:
    return Template((Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip())


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _discussion(session: ConversationSession) -> CouncilDiscussion:
    assert session.discussion is not None
    return session.discussion


def _framing(session: ConversationSession, slot: Slot) -> str:
    if slot.persona is None:
        return ""
    return template("persona").substitute(dict(slot.persona), label=labels(session)[slot.speaker])


def today(session: ConversationSession) -> str:
    return f"Today is {session.turns[-1].ended_at[:10]}."


def options(session: ConversationSession) -> list[str]:
    listed = ", ".join(map(quoted, session.options))
    return [f'Options: {listed}, or "{OTHER}".'] if listed else []


def tables(session: ConversationSession) -> str:
    names = _discussion(session).tables
    return names and f"Tables: {names}"


def lookup_remarks(lookups: Iterable[Lookup]) -> list[str]:
    """What the passages do not show: which query gave which rows, and what came to nothing."""
    remarks = []
    for lookup in lookups:
        asked = f"The {lookup.kind} {quoted(shortened(lookup.text, _LONGEST_ECHO))}"
        if lookup.error:
            remarks.append(f"{asked} failed: {lookup.error}")
        elif lookup.kind == "query" and lookup.sources:
            remarks.append(f"{asked} gave [{lookup.sources[0]}].")
        elif lookup.kind != "context" and not lookup.sources:
            remarks.append(f"{asked} found nothing new.")
    return remarks


def _request(session: ConversationSession) -> list[str]:
    context = [f"Context: {quoted(session.context)}"] * bool(session.context)
    return [today(session), f"Request: {quoted(session.request)}", *context, *options(session)]


def case(session: ConversationSession) -> str:
    asked = {question.id: question.text for question in session.questions}
    lines = _request(session) + [f"{asked[a.question_id]} They answered: {quoted(a.text)}" for a in session.answers]
    basis = {"request": "From the request", "notes": "From their notes"}
    for assumed in session.assumptions:
        known = f"{basis[assumed.basis]}: {quoted(assumed.text)}" if assumed.basis in basis else "Not known."
        lines.append(f"{asked.get(assumed.question_id, '')} {known}")
    return "\n".join(lines)


def _in_turn(*rankings: Iterable[int]) -> list[int]:
    return [number for each in zip_longest(*rankings) for number in each if number]


def _passages(sources: Sequence[Source], numbers: Iterable[int]) -> list[str]:
    passages = []
    for number in dict.fromkeys(numbers):
        source = sources[number - 1]
        origin = [source.title, source.heading, str(source.date or ""), "written by a model" * source.generated]
        passages.append(f"[{number}] {quoted(', '.join(filter(None, origin)))}: {quoted(plain_text(source.text))}")
    return passages or [NO_PASSAGES]


def _nameless(session: ConversationSession, exchange: Exchange) -> str:
    text, letters = f"{exchange.position} {exchange.argument}", labels(session)
    for name in sorted(letters, key=len, reverse=True):
        text = text.replace(name, f"Advisor {letters[name]}")
    return quoted(text)


def _view(exchange: Exchange) -> str:
    return f"{exchange.stance}, on {quoted(exchange.option)}" if exchange.option else f"{exchange.stance}"


def positions(session: ConversationSession) -> str:
    """Complete cycles only, so that drafts stay independent even when a cycle is resumed."""
    discussion = _discussion(session)
    lines = [
        f"Advisor {labels(session)[name]} ({_view(latest)}): {_nameless(session, latest)}"
        for name, latest in standing(discussion, discussion.cycles).items()
    ]
    return "\n".join(["The advisors' turns:", *lines]) if lines else ""


def _openings(session: ConversationSession) -> list[str]:
    """First views that later turns have followed. They are material, so that a small context can drop them."""
    discussion = _discussion(session)
    latest = standing(discussion, discussion.cycles)
    return [
        f"Advisor {labels(session)[name]} opened with: {_nameless(session, first)}"
        for name, first in standing(discussion, min(discussion.cycles, 1)).items()
        if first is not latest[name]
    ]


def task(session: ConversationSession, slot: Slot) -> str:
    discussion, words = _discussion(session), _WORDS[session.depth]
    if slot.persona is None:
        return template("chair").substitute(words=words + 80)
    if slot.speaker in standing(discussion, discussion.cycles):
        return template("reply").substitute(cycle=slot.cycle, words=words * 3 // 4)
    return template("draft").substitute(words=words)


def _own(session: ConversationSession, slot: Slot) -> str:
    """The part of the task that differs between personas."""
    discussion = _discussion(session)
    if slot.persona is None:
        return ""
    if before := standing(discussion, discussion.cycles).get(slot.speaker):
        option = f", on {quoted(before.option)}" if before.option else ""
        return f'Your last stance was "{before.stance}"{option}.'
    own = [n for n in discussion.evidence[slot.speaker] if any(n not in each for each in discussion.evidence.values())]
    return f"Passages recalled through your remit: {', '.join(map(str, sorted(own)))}." if own else ""
