"""What a question asks about that the best words lack, and what they have in its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from second_brain.language.phrasing import bare, named_things, names_in, subject_words, tokens
from second_brain.language.terms import stem, terms
from second_brain.providers.protocol import Hit
from second_brain.recall.reading.match import Match
from second_brain.recall.reading.quoting import Quote
from second_brain.recall.reading.units import Unit

_OWNERS = ("my", "our")


@dataclass(frozen=True)
class Swap:
    asked: str
    found: str
    exact: bool
    """A number, an owner, or the one thing in which the title differs from the question."""


@dataclass(frozen=True)
class Attribution:
    """How much of the question holds of its subject, and how much of somebody else."""

    own_share: float
    other_share: float
    unit: Unit | None
    other: str | None


def find_swap(quote: Quote, match: Match) -> Swap | None:
    """A word that the note lacks, beside one that it has, where the note has another: "car" or "flat" insurance."""
    hit, asked, swaps = quote.key.hit, _words(match.question.text), []
    present = {*hit.terms, *(term for unit in quote.units for term in unit.terms)}
    known, title = {term for _, term in asked}, set(map(stem, subject_words(hit.title)))
    lacks_one = sum(term.forms.isdisjoint(present) for term in match.terms) == 1
    things = terms(" ".join(named_things(match.question.text)))
    for step in (1, -1):
        for (word, term), (neighbour, anchor) in pairwise(asked[::step]):
            owner = term in _OWNERS and step == 1
            if not subject_words(neighbour) or not (owner or (term not in present and subject_words(word))):
                continue
            # Other words are often just put differently, so only a thing counts, and only in a title.
            texts = (
                [hit.label, quote.key.text] if owner or word.isdigit() else [hit.label] * (lacks_one and term in things)
            )
            exact = owner or word.isdigit() or (len(title - known) == 1 and len(title) > 2)
            swaps += [
                Swap(" ".join([word, neighbour][::step]), " ".join([other, neighbour][::step]), exact)
                for text in texts
                for (other, other_term), (_, beside) in pairwise(_words(text)[::step])
                if beside == anchor and other_term not in known and subject_words(other)
                if re.fullmatch("[A-Z].*['’]s", other) or (not owner and other.isdigit() == word.isdigit())
            ]
    return max(swaps, key=lambda swap: swap.exact, default=None)


def attribute(hits: Sequence[Hit], match: Match) -> Attribution | None:
    if match.subject is None:
        return None
    name = set(terms(match.subject))
    rest = max(1 - match.share(name), 0.01)
    sides: dict[bool, list[tuple[float, Unit]]] = {True: [], False: []}
    for unit in (unit for hit in hits for unit in match.units(hit)):
        side = match.is_of_subject(unit)
        # A reply leans on what came just before, of the same person.
        near = [other for other in match.beside(unit, 2 * bool(unit.speaker), 0) if match.is_of_subject(other) == side]
        said = {*unit.hit.label_terms, *(term for other in near for term in other.terms)}
        sides[side].append((match.share(said - name) / rest, unit))
    own = max((share for share, _ in sides[True]), default=0.0)
    share, other = max(sides[False], key=lambda pair: (pair[0], bool(_whose(pair[1], match))), default=(0.0, None))
    return Attribution(own, share, other, _whose(other, match) if other else None)


def _whose(unit: Unit, match: Match) -> str | None:
    if unit.speaker:
        return next((name for name in (unit.speaker, *unit.hit.speakers) if name != match.subject), None)
    # A title is always capitalised, so it is a name only if the text has it so too.
    return unit.hit.title if unit.hit.title in names_in(unit.hit.text, at_start=True) else None


def _words(text: str) -> list[tuple[str, str]]:
    return [(token[0], stem(bare(token[0]))) for token in tokens(text)]
