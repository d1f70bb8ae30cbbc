"""Whether what the notes say is about the person or thing asked about, or about another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from second_brain.language.phrasing import names_in
from second_brain.language.terms import terms
from second_brain.providers.protocol import Hit
from second_brain.recall.reading.statements import Reading, Statement

_NOTHING_SAID = -8.0
_ACTOR = re.compile(r"\b([A-Z][a-z]+)(?:['’]s| (?:is|was|has|had|will|said|got|went|took|ran|won|made|bought|\w+ed)\b)")


@dataclass(frozen=True)
class Attribution:
    """How much of the question holds of the one asked about, and how much of somebody else."""

    asked: str
    own_share: float
    other_share: float
    other: str | None
    statement: Statement | None
    in_transcript: bool
    own_logit: float | None = None
    """The reranker's score for what a transcript says of each side alone."""
    other_logit: float | None = None


def attribute(hits: Sequence[Hit], reading: Reading) -> Attribution | None:
    if reading.people and any(hit.speakers for hit in hits):
        own, _ = reading.share_by(hits, asked_about=True)
        prose = [hit for hit in hits if not hit.speakers]
        own = max(own, _in_prose(prose, reading, reading.people[0]).own_share)
        other, statement = reading.share_by(hits, asked_about=False)
        return Attribution(reading.people[0], own, other, statement.about if statement else None, statement, True)
    names = reading.people or reading.names
    return _in_prose(hits, reading, names[0]) if names else None


def _in_prose(hits: Sequence[Hit], reading: Reading, name: str) -> Attribution:
    """A sentence is about whom it names; failing that, whom the one before it or the heading names."""
    asked = set(terms(name))
    rest = 1 - reading.share(asked)
    own, best = 0.0, Attribution(name, 0.0, 0.0, None, None, False)
    for hit in hits if rest > 0 else []:
        label = set(terms(hit.label, hit.language))
        statements = reading.statements(hit)
        for at, statement in enumerate(statements):
            share = reading.share({*statement.terms, *label} - asked) / rest
            named = [other for other in names_in(statement.text) if other not in reading.names]
            before = statements[at - 1].terms if at and not named else []
            if asked & {*statement.terms, *before, *label}:
                own = max(own, share)
            elif share > best.other_share:
                known = [word for word in _ACTOR.findall(statement.text)[:1] if _is_name(word, hits)]
                titled = hit.title if _is_name(hit.title, hits) else None
                other = statement.about or titled or next(iter(known), None)
                best = Attribution(name, 0.0, share, other, statement, False)
    return Attribution(name, own, best.other_share, best.other, best.statement, False)


def _is_name(word: str, hits: Sequence[Hit]) -> bool:
    """A first word or a title is always capitalised, so a name is one that is never seen otherwise."""
    if not word.istitle() or not word.isalpha():
        return False
    return not any(word.lower() in hit.text for hit in hits) and (
        any(word in hit.speakers or word in names_in(hit.text) for hit in hits)
        or any(
            word == hit.title and any(f" {p} " in hit.text.lower() for p in ("he", "she", "her", "him")) for hit in hits
        )
    )


def weigh_sides(
    found: Attribution, hits: Sequence[Hit], reading: Reading, score: Callable[[list[str]], list[float]]
) -> Attribution:
    """A reranker ignores who said what. So show it each side alone, both as the words of the one asked about."""
    sides: dict[bool, list[str]] = {True: [], False: []}
    for hit in hits:
        for own, texts in sides.items():
            said = [s.text for s in reading.statements(hit) if s.about and (s.about == found.asked) == own]
            # Names in a greeting would give away whose words they are.
            text = re.sub(rf",? \b(?:{'|'.join(map(re.escape, hit.speakers))})\b", "", " ".join(said))
            texts += [f"{found.asked}: {text}"] * bool(said)
    if not (logits := score(sides[True] + sides[False])):
        return found
    own_logit = max(logits[: len(sides[True])], default=min(*logits, _NOTHING_SAID))
    return replace(found, own_logit=own_logit, other_logit=max(logits[len(sides[True]) :], default=_NOTHING_SAID))


def named_note_passed_over(hits: Sequence[Hit], reading: Reading, answer: Hit) -> Hit | None:
    """The note named after what was asked about, when the answer comes from one that never names it."""
    for name in reading.names if not reading.people else ():
        asked = set(terms(name))
        if not asked & set(answer.terms):
            return next((hit for hit in hits if asked <= set(terms(hit.title)) and len(hit.title.split()) <= 3), None)
    return None
