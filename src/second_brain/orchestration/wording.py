"""The words of each kind of reply."""

from collections.abc import Sequence

from second_brain.contracts import ContextPacket, Excerpt, Findings, ReasonCode
from second_brain.contracts.tables import Computation
from second_brain.language.dates import spoken_date
from second_brain.orchestration.options import list_options
from second_brain.recall.citation import place_of

SAY_MORE = 'Say "more" for the rest.'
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


def _quoted(excerpt: Excerpt, number: int, lead: str = "", remark: str = "") -> str:
    """Several lines stand clear of what is said before and after them."""
    text = excerpt.text
    lead += ("\n" if "\n" in text else " ") * bool(lead)
    mark = ("\n" if text.endswith("```") else f"{remark} ") + f"[{number}]"
    left = f"\n… and {excerpt.lines_left} more line{'s' * (excerpt.lines_left > 1)}. {SAY_MORE}" * bool(
        excerpt.lines_left
    )
    return lead + text + mark + left


def _day(excerpt: Excerpt) -> str:
    return spoken_date(excerpt.origin.date) if excerpt.origin.date else "undated"


def _answering(findings: Findings, excerpts: Sequence[Excerpt]) -> tuple[list[str], Sequence[Excerpt]]:
    """The lines that answer, and what they cite."""
    computation, hop = findings.computation, findings.first_hop
    lines, cited = _worked_out(findings, computation, excerpts) if computation else _quotations(findings, excerpts)
    return ([*lines, _quoted(hop, len(cited) + 1)], [*cited, hop]) if hop else (lines, cited)


def _quotations(findings: Findings, excerpts: Sequence[Excerpt]) -> tuple[list[str], Sequence[Excerpt]]:
    if findings.kind != "answer":
        lead = f"Written {findings.asked_for}:" if findings.kind == "listing" else "Your notes on this:"
        lines = [_quoted(excerpt, number, f"- {excerpt.origin.title}:") for number, excerpt in enumerate(excerpts, 1)]
        return [lead, *lines, *["There are more notes; `brain search` lists them."] * findings.more_notes], excerpts
    first, older = excerpts[0], findings.superseded
    when = "on" if (first.origin.path or "").lower().endswith(".ics") else "written"
    lines = [_quoted(first, 1, remark=f" ({when} {_day(first)})" * bool(first.dated or older))]
    if older:
        replaced = f"a note of {_day(older)}" if older.dated else "an undated note"
        return [*lines, _quoted(older, 2, f"This replaces {replaced}:")], [first, older]
    for number, other in enumerate(excerpts[1:], 2):
        where = f", in {other.origin.title}" * (other.origin.path != first.origin.path)
        lines.append(_quoted(other, number, f"Also{where}:"))
    return lines, excerpts


def _worked_out(
    findings: Findings, computation: Computation, excerpts: Sequence[Excerpt]
) -> tuple[list[str], Sequence[Excerpt]]:
    """The result, what was done, and any rows. Those of one note share a citation."""
    cited = sorted({excerpt.origin.path: excerpt for excerpt in reversed(excerpts)}.values(), key=excerpts.index)
    marks = {excerpt.origin.path: f" [{number}]" for number, excerpt in enumerate(cited, 1)}
    rows = [f"- {row.text}" + marks[row.origin.path] * (len(cited) > 1) for row in excerpts if row.text]
    said = f"{findings.short_answer} {computation.description}".strip() + ", within your filters" * findings.filtered
    said += ("." if findings.short_answer or not (rows or findings.lines) else ":") + "".join(marks.values()) * (
        len(cited) == 1 or not rows
    )
    left = [f"… and {findings.lines_left:,} more. Narrow the question, or see them all with `brain query`."]
    lines = [said + " and other notes" * findings.more_notes, *rows, *(f"- {line}" for line in findings.lines)]
    return lines + left * bool(findings.lines_left), cited


def answer_text(findings: Findings, excerpts: Sequence[Excerpt]) -> str:
    lines, cited = _answering(findings, excerpts)
    return _cited("\n".join(lines), cited)


def question_text(
    reason: ReasonCode | None, findings: Findings, excerpts: Sequence[Excerpt], options: list[str], *, again: bool
) -> str:
    """`again` when the last reply asked back too."""
    if options and reason == ReasonCode.RIVAL_NOTES:
        count = ("Two", "Three", "Four")[len(options) - 2]
        return f"{count} notes fit. Which one do you mean?\n{list_options(options)}"
    if reason == ReasonCode.RIVAL_READINGS:
        return f"That can be read in more than one way. Which do you mean?\n{list_options(options)}"
    if options:
        return f'I can\'t tell what "{findings.asked_for}" refers to. Which one do you mean?\n{list_options(options)}'
    if reason == ReasonCode.UNCLEAR_REFERENCE:
        return f'What do you mean by "{findings.asked_for}"? Name it and I will look.'
    lines, cited = _answering(findings, excerpts) if excerpts or findings.computation else ([], [])
    lead = _swapped(findings) or "I'm not sure that this answers it"
    ask = "That is still the nearest." if again else "Can you add a name, a date or a word that the note would use?"
    ask = "If that is not what you meant, name the column or the value." if findings.computation else ask
    return _cited("\n".join([f"{lead}:", *lines, _unmentioned(findings) + ask]), cited)


def fallback_text(reason: ReasonCode | None, packet: ContextPacket) -> str:
    if reason in _FALLBACKS:
        return _FALLBACKS[reason]
    findings, partly = packet.findings, packet.unreachable or packet.not_asked or packet.embedded_fraction % 1
    if findings.kind == "listing":
        lack = "What was searched has" if partly or findings.filtered else "Your notes have"
        return f"{lack} nothing written {findings.asked_for}. Try a longer stretch of time."
    if findings.filtered:
        return f"Nothing within your filters has this. {_unmentioned(findings)}Try without them, or in other words."
    lack = "What was searched doesn't have this." if partly else "Your notes don't have this."
    nearest = f"{_swapped(findings)}. " if findings.found_instead else _unmentioned(findings)
    return f"{lack} {nearest}If you did write it down, try the words that the note would use."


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
    return _cited(f"{lead}\n{_quoted(excerpts[0], 1)}", excerpts[:1])


def _swapped(findings: Findings) -> str:
    asked, found = findings.asked_for, findings.found_instead
    return f'I can\'t find "{asked}". The nearest is about "{found}"' * bool(found)


def _unmentioned(findings: Findings) -> str:
    quoted = [f'"{word}"' for word in findings.missing_words[:3]]
    return f"Nothing mentions {' or '.join(quoted)}. " if quoted else ""
