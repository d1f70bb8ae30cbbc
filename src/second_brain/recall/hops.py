"""A question about somebody who is only described, as in "my manager's birthday": find who, then ask of them."""

import re
from collections.abc import Callable
from dataclasses import replace

from second_brain.language.phrasing import names_in
from second_brain.recall.confidence.model import Estimate
from second_brain.recall.report import Report

_ROLE = (
    r"(?:mum|mom|dad|son|wife|husband|aunt|uncle|cousin|niece|nephew|friend|boss|neighbour|colleague|landlord|landlady"
    r"|vet|gp|coach|guide|lead|head|contact|client|agent|mechanic|\w*(?:parent|mate|man)|\w{3,}(?:er|or|ist|ian|ant))"
    r"(?:-in-law)?"
)
_THING = r"(?:(?:the|my|our) )?[\w-]+(?: [\w-]+){0,3}?"
_END = r"(?=['’]s\b|\W*$| (?:work|live|do|have|charge|like|go|come|drink|eat|from|based|born)\b)"
# Each with the question that finds the person.
_DESCRIPTIONS = [
    (rf"\b(?:the \w+ who|the (?:person|one) that|whoever)((?:['’]s| is)? \w+ {_THING}){_END}", r"Who\1?"),
    (rf"\b(the {_ROLE} (?:of|for|on) {_THING}){_END}", r"Who is \1?"),
    (rf"\b((?:my|our|(?!wh|how|it|that)\w+['’]s) (?:\w+ ){{0,2}}?{_ROLE}){_END}", r"Who is \1?"),
    (rf"\b(the (?:[\w-]+ ){{1,3}}?{_ROLE})(?=['’]s\b)", r"Who is \1?"),
]
_SURE_ENOUGH = 0.45
_NAME = re.compile(r"(?:[A-Z][\w'’-]*\.? ?){1,4}")


def by_two_hops(query: str, ask: Callable[[str], Report]) -> Report | None:
    """None unless the question describes somebody whom the notes name. Both answers are cited."""
    for description, asking in _DESCRIPTIONS:
        found = re.search(description, query, re.IGNORECASE)
        if found and not re.match(r"(?i)who(?:['’]?s| is| was) $", query[: found.start()]):
            who = ask(found.expand(asking))
            if who.objection or who.confidence < _SURE_ENOUGH or not (name := _name_in(who, query)):
                return None
            return _joined(who, ask(query[: found.start()] + name + query[found.end() :]), found[0], name)
    return None


def _name_in(report: Report, query: str) -> str | None:
    findings = report.findings
    if not findings.excerpts:
        return None
    said, title = (findings.short_answer or "").rstrip(","), findings.excerpts[0].origin.title
    if findings.computation:
        return said if _NAME.fullmatch(said) else None
    key = findings.excerpts[0].key or said
    others = {name for name in names_in(key, at_start=True) if name.lower() not in query.lower()}
    runs = [run.strip(" .") for run in _NAME.findall(key) if others & set(run.replace(".", " ").split())]
    # Any sentence starts with a capital.
    names = [name for name in runs if not key.startswith(name) or re.match(r" (?:is|was)\b", key[len(name) :])]
    # What a person's own note says without a name, it says of that person.
    of_the_note = not names and _NAME.fullmatch(title) and title.lower() not in query.lower()
    return title if of_the_note else names[0] if len(names) == 1 else None


def _joined(who: Report, what: Report, description: str, name: str) -> Report:
    said = f"{description[0].upper()}{description[1:]} is {name}."
    first = who.findings.excerpts[0].model_copy(update={"text": said, "key": "", "lines_left": 0})
    used = [*what.findings.notes_used, *who.findings.notes_used]
    findings = what.findings.model_copy(update={"first_hop": first, "notes_used": used})
    ranked = {entry.hit.id: entry for entry in [*what.ranked[:1], *who.ranked[:1], *what.ranked[1:]]}
    both = Estimate(who.confidence * what.confidence, who.estimate.calibrated and what.estimate.calibrated)
    return replace(what, findings=findings, ranked=list(ranked.values()), estimate=both)
