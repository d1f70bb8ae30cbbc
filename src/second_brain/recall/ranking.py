"""Fuses keyword and vector scores, then lets the cross-encoder settle the top."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from second_brain.contracts import FollowUp
from second_brain.encoders.embedder import MULTILINGUAL_EMBEDDER
from second_brain.encoders.reranker import Verdict
from second_brain.index.decisions import DEBATE
from second_brain.language.periods import WRITTEN_LATER_DAYS, Period
from second_brain.language.terms import fold, terms
from second_brain.notes.formats import CODE_EXTENSIONS
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.citation import option_labels
from second_brain.recall.question import Question
from second_brain.recall.reading.match import FIRST_PERSON, Match
from second_brain.recall.settings import WIDE, Cascade, Ranking

# A list of links mentions everything and says nothing, and front matter is mostly its title.
_PENALTIES = {"links": 0.8, "properties": 0.25, "source": 0.5, "debate": 0.8}
_READ_FOR_SPEAKERS = 16
_READ_FOR_SENTENCES = 6
_ANOTHER_SUBJECT = 0.6
_SUBJECT_SHARPNESS = 6
_CONVINCING_LOGIT = 2
_HOPELESS_LOGIT = -5
_LOOKING_BACK = re.compile(r"\b[Ll]ast (?:month|year)\b|\b(?:weeks|month) ago\b")


@dataclass(eq=False)
class Ranked:
    hit: Hit
    fused: float
    score: float
    logit: float | None = None
    """The cross-encoder's score, if it was asked."""
    verdict: Verdict | None = None
    on_subject: float = 0.0
    """From 0 to 1: how surely its note is the one that the conversation was about."""


def days_after(period: Period, hit: Hit) -> int:
    """0 when any day that the passage covers is in the period."""
    first = hit.date or period.start
    return min((period.days_after(first + timedelta(day)) for day in range(hit.days)), key=abs)


def in_period(question: Question, hit: Hit) -> bool | None:
    """Whether a passage fits the time asked about; None when there is no telling."""
    period = question.period
    if period is None or hit.date is None:
        return None
    if all(word in fold(hit.text) for word in re.findall(r"\w+", period.phrase)):
        return None if period.relative and days_after(period, hit) else True
    looks_back = _LOOKING_BACK.search(hit.text)
    days = WRITTEN_LATER_DAYS if not looks_back else 365 if "year" in looks_back[0] else 45
    inside = 0 <= days_after(period, hit) <= days
    if period.loose and not inside:
        return None
    return inside if hit.dated else (period.relative and inside) or None


def is_from_another_time(question: Question, result: SearchResult, hit: Hit) -> bool:
    """A year long before the first dated note belongs to the subject, and says nothing of when."""
    period, span = question.period, result.dated_span
    if period is None or span is None or in_period(question, hit) is not False:
        return False
    return period.relative or period.any_year or period.end >= span[0] - timedelta(365)


def fuse(hits: Sequence[Hit], match: Match, weights: Ranking, embedder: str | None) -> list[Ranked]:
    question = match.question
    meaning = weights.multilingual_similarity if embedder == MULTILINGUAL_EMBEDDER else weights.similarity
    unembedded = min((hit.similarity for hit in hits if hit.similarity is not None), default=0.0)
    ranked, subjects = [], _subjects(hits, meaning)
    for hit in hits:
        score = hit.keyword + meaning * (unembedded if hit.similarity is None else hit.similarity)
        fits_context = hit.context_keyword + meaning * hit.context_similarity
        score += question.leaning**0.5 * (weights.context * fits_context + weights.subject * subjects[hit.note])
        if question.period and hit.date and (hit.dated or question.period.relative) and in_period(question, hit):
            score += weights.period * (0.75 if days_after(question.period, hit) else 1)
        score -= _penalty(hit)
        ranked.append(Ranked(hit, score, score, on_subject=subjects[hit.note]))
    _sort(ranked)
    for entry in ranked[: _READ_FOR_SPEAKERS * bool(match.speakers)]:
        own = [u for u in match.units(entry.hit) if u.speaker == match.subject and FIRST_PERSON.search(u.text)]
        entry.score = entry.fused = entry.fused + weights.self_report * sum(len(u.raw) for u in own) / len(
            entry.hit.text
        )
    _sort(ranked)
    return ranked


def _penalty(hit: Hit) -> float:
    """A note that says as much as a file of source code comes before it, and a decision before its dissent."""
    is_source = hit.kind == "code" and os.path.splitext(hit.path or "")[1].lower() in CODE_EXTENSIONS
    kind = "source" if is_source else "debate" if hit.generated and hit.heading == DEBATE else hit.kind
    return _PENALTIES.get(kind, 0)


def _subjects(hits: Sequence[Hit], meaning: float) -> dict[str, float]:
    """Each note's fit to the last exchange, where the best has 1. Outside a conversation all have 0."""
    fits = {hit.note: 0.0 for hit in hits}
    for hit in hits:
        fits[hit.note] = max(fits[hit.note], hit.context_keyword + meaning * hit.context_similarity)
    best = max(fits.values(), default=0.0)
    return {note: (fit / best) ** _SUBJECT_SHARPNESS if best else 0.0 for note, fit in fits.items()}


def narrowed(ranked: list[Ranked], follow_up: FollowUp, match: Match) -> list[Ranked]:
    """Keep to the note that the person picked, or away from the one that they turned down."""
    if follow_up.chosen:
        picked = [e for e in ranked if follow_up.chosen in option_labels(e.hit.title, e.hit.heading, e.hit.path)]
        notes = {entry.hit.note for entry in picked}
        kept = picked + [e for e in ranked if e.hit.note in notes and e not in picked and not e.hit.dated]
        # A pick lasts until a question is about something that only other notes have.
        own, best = (max((match.share(e.hit.terms) for e in some), default=-1) for some in (kept, ranked[:3]))
        return kept if own >= best - _ANOTHER_SUBJECT else ranked
    if follow_up.rejected and ranked:
        said = set(terms(follow_up.rejected.partition("[1]")[0]))
        wrong = max(ranked, key=lambda entry: len(said.intersection(entry.hit.terms))).hit.note
        return [entry for entry in ranked if entry.hit.note != wrong]
    return ranked


def rerank(
    ranked: list[Ranked], judge: Callable[[list[Hit]], Sequence[Verdict | float]], weights: Ranking, cascade: Cascade
) -> int:
    """Rerank in rounds, stopping once the rest are too far behind. Gives how many were reranked."""
    done = 0
    while done < min(cascade.most, len(ranked)):
        if done:
            best = max(ranked[:done], key=lambda entry: entry.score)
            doubt = cascade.doubt * max(_CONVINCING_LOGIT - (best.logit or 0), 0)
            hopeless = done >= 4 and cascade != WIDE and (best.logit or 0) < _HOPELESS_LOGIT
            if hopeless or ranked[done].fused + cascade.reach + doubt < best.fused:
                break
        batch = ranked[done : min(done + (2 if done else cascade.first_round), cascade.most)]
        for entry, found in zip(batch, judge([entry.hit for entry in batch]), strict=True):
            entry.logit, entry.verdict = (found.logit, found) if isinstance(found, Verdict) else (found, None)
            entry.score = entry.fused + weights.reranker * entry.logit - _penalty(entry.hit)
        done += len(batch)
    if done:
        # The rest are taken to be as good as the worse of those that were read.
        logits = sorted(entry.logit for entry in ranked[:done] if entry.logit is not None)
        for entry in ranked[done:]:
            entry.score = entry.fused + weights.reranker * logits[len(logits) // 4]
        _sort(ranked)
    return done


def keep_order(ranked: list[Ranked], hits: Sequence[Hit]) -> None:
    """Put the passages back in their provider's order, with our scores handed out along it."""
    places = {hit.id: place for place, hit in enumerate(hits)}
    scores = sorted((entry.score for entry in ranked), reverse=True)
    ranked.sort(key=lambda entry: places[entry.hit.id])
    for entry, score in zip(ranked, scores, strict=True):
        entry.score = score


def prefer_whole_sentences(ranked: list[Ranked], match: Match, weights: Ranking) -> None:
    """Without a reranker: the question's words in one sentence say more than the same words scattered."""
    for entry in ranked[:_READ_FOR_SENTENCES]:
        entry.score += weights.sentence * max(match.share(unit.terms) for unit in match.units(entry.hit))
    _sort(ranked)


def _sort(ranked: list[Ranked]) -> None:
    ranked.sort(key=lambda entry: (-round(entry.score, 5), entry.hit.generated, entry.hit.note, entry.hit.position))
