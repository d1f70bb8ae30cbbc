"""What each speaker is told. An API model and a host's model get the same words, packed differently."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

from second_brain.contracts.council import Brief, ConversationSession, CouncilDiscussion, Exchange
from second_brain.council.engine import Slot, labels, standing
from second_brain.language.markup import plain_text
from second_brain.llm.prompt import Prompt

_OUTPUT_TOKENS = {"brief": 800, "normal": 1000, "deep": 1600}
_WORDS = {"brief": 60, "normal": 110, "deep": 200}


def prompt_for(session: ConversationSession, slot: Slot) -> Prompt:
    """A persona sees its own evidence, and whatever has been cited since."""
    discussion = _discussion(session)
    cited = [c.source for e in discussion.exchanges if e.cycle <= discussion.cycles for c in e.citations]
    numbers = [*cited, *discussion.evidence.get(slot.speaker, range(1, len(discussion.sources) + 1))]
    passages, kept = _passages(discussion, numbers), len(set(cited))
    task = [_case(session), _positions(session), _task(session, slot), _own(session, slot)]
    return Prompt(
        system="\n\n".join(filter(None, [_template("rules").template, _framing(session, slot)])),
        material=[*passages[:kept], *_openings(session), *passages[kept:]],
        task="\n\n".join(filter(None, task)),
        most_output_tokens=_OUTPUT_TOKENS[session.depth],
        abridgeable=_positions(session).split("\n"),
    )


def host_briefs(session: ConversationSession, slots: list[Slot]) -> tuple[str, list[Brief]]:
    """What all the briefs share, said once, and the briefs."""
    discussion = _discussion(session)
    passages = "\n".join(_passages(discussion, range(1, len(discussion.sources) + 1)) + _openings(session))
    shared = [_template("host").template, _template("rules").template, _case(session), passages, _positions(session)]
    tasks = [_task(session, slot) for slot in slots]
    if len(tasks) > 1 and len(set(tasks)) == 1:
        shared, tasks = [*shared, f"The task in every brief:\n{tasks[0]}"], [""] * len(tasks)
    briefs = []
    for slot, task in zip(slots, tasks, strict=True):
        prompt = "\n".join(filter(None, [_framing(session, slot), task, _own(session, slot)]))
        briefs.append(Brief(id=slot.id, persona=slot.speaker, prompt=prompt))
    return "\n\n".join(filter(None, shared)), briefs


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip())


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _discussion(session: ConversationSession) -> CouncilDiscussion:
    assert session.discussion is not None
    return session.discussion


def _framing(session: ConversationSession, slot: Slot) -> str:
    if slot.persona is None:
        return ""
    return _template("persona").substitute(dict(slot.persona), label=labels(session)[slot.speaker])


def _case(session: ConversationSession) -> str:
    asked = {question.id: question.text for question in session.questions}
    lines = [f"Today is {session.turns[-1].ended_at[:10]}.", f"Request: {_quoted(session.request)}"]
    lines += [f"Context: {_quoted(session.context)}"] * bool(session.context)
    lines += [f"{asked[a.question_id]} They answered: {_quoted(a.text)}" for a in session.answers]
    basis = {"request": "From the request", "notes": "From their notes", "skipped": "Not answered, so assumed"}
    lines += [f"{asked.get(a.question_id, '')} {basis[a.basis]}: {_quoted(a.text)}" for a in session.assumptions]
    return "\n".join(lines)


def _passages(discussion: CouncilDiscussion, numbers: Iterable[int]) -> list[str]:
    passages = []
    for number in dict.fromkeys(numbers):
        source = discussion.sources[number - 1]
        origin = [source.title, source.heading, str(source.date or ""), "written by a model" * source.generated]
        passages.append(f"[{number}] {_quoted(', '.join(filter(None, origin)))}: {_quoted(plain_text(source.text))}")
    return passages or ["Their notes have nothing on this, so cite nothing."]


def _nameless(session: ConversationSession, exchange: Exchange) -> str:
    text, letters = f"{exchange.position} {exchange.argument}", labels(session)
    for name in sorted(letters, key=len, reverse=True):
        text = text.replace(name, f"Advisor {letters[name]}")
    return _quoted(text)


def _positions(session: ConversationSession) -> str:
    """Complete cycles only, so that drafts stay independent even when a cycle is resumed."""
    discussion = _discussion(session)
    lines = [
        f"Advisor {labels(session)[name]} ({latest.stance}): {_nameless(session, latest)}"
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


def _task(session: ConversationSession, slot: Slot) -> str:
    discussion, words = _discussion(session), _WORDS[session.depth]
    if slot.persona is None:
        return _template("chair").substitute(words=words + 40)
    if slot.speaker in standing(discussion, discussion.cycles):
        return _template("reply").substitute(cycle=slot.cycle, words=words * 3 // 4)
    return _template("draft").substitute(words=words)


def _own(session: ConversationSession, slot: Slot) -> str:
    """The part of the task that differs between personas."""
    discussion = _discussion(session)
    if slot.persona is None:
        return ""
    if before := standing(discussion, discussion.cycles).get(slot.speaker):
        return f'Your last stance was "{before.stance}".'
    own = [n for n in discussion.evidence[slot.speaker] if any(n not in each for each in discussion.evidence.values())]
    return f"Passages recalled through your remit: {', '.join(map(str, sorted(own)))}." if own else ""
