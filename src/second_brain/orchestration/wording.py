"""The words of each kind of reply."""

from collections.abc import Sequence

from second_brain.contracts import ContextPacket, Excerpt, Findings, ReasonCode
from second_brain.language.dates import spoken_date
from second_brain.orchestration.options import list_options
from second_brain.recall.citation import place_of

_FALLBACKS = {
    ReasonCode.EMPTY_QUERY: "There is no question to answer. Ask about something in your notes.",
    ReasonCode.NO_NOTES: "There are no notes to search yet. Add a folder with `brain add FOLDER`.",
    ReasonCode.PROVIDERS_DOWN: "Your notes could not be searched just now. Try again, or run `brain doctor`.",
}
_ELSEWHERE = {
    ReasonCode.JUDGEMENT_CALL: "This is a judgement call that your notes don't settle: try `brain council`.",
    ReasonCode.TASK: "This is a task rather than a question for your notes: try `brain plan`.",
}


def _cited(text: str, excerpts: Sequence[Excerpt]) -> str:
    places = [f"[{number}] {place_of(excerpt.origin)}" for number, excerpt in enumerate(excerpts, 1)]
    return "\n".join([text, "", *places]) if places else text


def _marked(text: str, number: int) -> str:
    return text + ("\n" if text.endswith("```") else " ") + f"[{number}]"


def _day(excerpt: Excerpt) -> str:
    return spoken_date(excerpt.origin.date) if excerpt.origin.date else "undated"


def answer_text(findings: Findings, excerpts: Sequence[Excerpt]) -> str:
    if findings.kind != "answer":
        lead = f"Written {findings.asked_for}:" if findings.kind == "listing" else "Your notes on this:"
        lines = [_marked(f"- {e.origin.title}: {e.text}", number) for number, e in enumerate(excerpts, 1)]
        more = ["There are more notes; `brain search` lists them."] * findings.more_notes
        return _cited("\n".join([lead, *lines, *more]), excerpts)
    first = excerpts[0]
    when = f" (written {_day(first)})" if first.dated or findings.superseded else ""
    lines = [_marked(first.text + ("" if first.text.endswith("```") else when), 1)]
    if older := findings.superseded:
        lines.append(_marked(f"This replaces a note of {_day(older)}: {older.text}", 2))
        return _cited("\n".join(lines), [first, older])
    for number, other in enumerate(excerpts[1:], 2):
        where = "" if other.origin.path == first.origin.path else f", in {other.origin.title}"
        lines.append(_marked(f"Also{where}: {other.text}", number))
    return _cited("\n".join(lines), excerpts)


def question_text(
    reason: ReasonCode | None, findings: Findings, excerpts: Sequence[Excerpt], options: list[str]
) -> str:
    unnamed = f'What do you mean by "{findings.asked_for}"?'
    if options and reason == ReasonCode.RIVAL_NOTES:
        count = ("Two", "Three", "Four")[len(options) - 2]
        return f"{count} notes fit. Which one do you mean?\n{list_options(options)}"
    if options:
        return f'I can\'t tell what "{findings.asked_for}" refers to. Which one do you mean?\n{list_options(options)}'
    if reason == ReasonCode.UNCLEAR_REFERENCE:
        return f"{unnamed} Name it and I will look."
    nearest = f" The nearest I found:\n{_marked(excerpts[0].text, 1)}\n" if excerpts else " "
    ask = f"{_unmentioned(findings)}Can you add a name, a date or a word that the note would use?"
    return _cited(f"I'm not sure that your notes answer this.{nearest}{ask}", excerpts[:1])


def fallback_text(reason: ReasonCode | None, packet: ContextPacket) -> str:
    if reason in _FALLBACKS:
        return _FALLBACKS[reason]
    partly = packet.unreachable or packet.not_asked
    if packet.findings.kind == "listing":
        lack = "What was searched has" if partly else "Your notes have"
        return f"{lack} nothing written {packet.findings.asked_for}. Try a longer stretch of time."
    lack = "What was searched doesn't have this." if partly else "Your notes don't have this."
    return f"{lack} {_unmentioned(packet.findings)}If you did write it down, try the words that the note would use."


def mismatch_text(reason: ReasonCode | None, findings: Findings, excerpts: Sequence[Excerpt]) -> str:
    if reason in _ELSEWHERE:
        return _ELSEWHERE[reason]
    asked, found = findings.asked_for, findings.found_instead
    if not (asked and found and excerpts):
        return "Related notes exist, but not for the dates, folder or person that you asked about."
    if reason == ReasonCode.OTHER_PERSON:
        lead = f"That was {found}, not {asked}:"
    else:
        lead = f"Nothing {asked}, but there is this {'from' if reason == ReasonCode.OUTSIDE_DATES else 'in'} {found}:"
    return _cited(f"{lead}\n{_marked(excerpts[0].text, 1)}", excerpts[:1])


def _unmentioned(findings: Findings) -> str:
    quoted = [f'"{word}"' for word in findings.missing_words[:3]]
    return f"Nothing mentions {' or '.join(quoted)}. " if quoted else ""
