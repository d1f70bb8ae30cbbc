"""Fuses keyword and vector scores, then lets the cross-encoder settle the top."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from second_brain.encoders.embedder import MULTILINGUAL_EMBEDDER
from second_brain.language.periods import WRITTEN_LATER_DAYS
from second_brain.language.terms import fold
from second_brain.providers.protocol import Hit
from second_brain.recall.question import Question
from second_brain.recall.reading.statements import Reading
from second_brain.recall.settings import WIDE, Cascade, Ranking

# A list of links mentions everything and says nothing, and front matter is mostly its title.
_PENALTIES = {"links": 0.8, "properties": 0.25}
_READ_FOR_SPEAKERS = 16
_READ_FOR_DEFINITIONS = 8
_CONVINCING_LOGIT = 2
_HOPELESS_LOGIT = -5
_NEIGHBOURHOOD = 10
_SHORT_NOTE = 6
_READ_FOR_SENTENCES = 6
_LOOKING_BACK = re.compile(r"\b[Ll]ast (?:month|year)\b|\b(?:weeks|month) ago\b")
_EXAMPLE = re.compile(r"```|\b(?:for example|for instance|e\.g\.|examples?\b)", re.IGNORECASE)


@dataclass
class Ranked:
    hit: Hit
    fused: float
    score: float
    logit: float | None = None
    """The cross-encoder's verdict, if it was asked."""


def in_period(question: Question, hit: Hit) -> bool | None:
    """Whether a passage fits the time asked about; None when there is no telling."""
    period = question.period
    if period is None or hit.date is None:
        return None
    if all(word in fold(hit.text) for word in re.findall(r"\w+", period.phrase)):
        return None if period.relative and period.days_after(hit.date) else True
    looks_back = _LOOKING_BACK.search(hit.text)
    days = WRITTEN_LATER_DAYS if not looks_back else 365 if "year" in looks_back[0] else 45
    inside = 0 <= period.days_after(hit.date) <= days
    return inside if hit.dated else (period.relative and inside) or None


def fuse(hits: Sequence[Hit], reading: Reading, weights: Ranking, embedder: str | None) -> list[Ranked]:
    question = reading.question
    if embedder == MULTILINGUAL_EMBEDDER:
        weights = replace(weights, similarity=weights.multilingual_similarity)
    unembedded = min((hit.similarity for hit in hits if hit.similarity is not None), default=0.0)
    wants_example = "example" in question.text.lower()
    ranked = []
    for hit in hits:
        score = hit.keyword + weights.similarity * (unembedded if hit.similarity is None else hit.similarity)
        score += weights.context * (hit.context_keyword + weights.similarity * hit.context_similarity)
        if question.period and hit.date and (hit.dated or question.period.relative) and in_period(question, hit):
            score += weights.period * (0.75 if question.period.days_after(hit.date) else 1)
        score += weights.example * bool(wants_example and _EXAMPLE.search(hit.text))
        score -= _PENALTIES.get(hit.kind, 0)
        ranked.append(Ranked(hit, score, score))
    _sort(ranked)
    if question.defines and not reading.people:
        for entry in [e for e in ranked[:_READ_FOR_DEFINITIONS] if reading.share(set(e.hit.terms)) > 0.99]:
            entry.fused += weights.definition * any(map(reading.is_definition, reading.statements(entry.hit)))
            entry.score = entry.fused
        _sort(ranked)
    if reading.people:
        for entry in ranked[:_READ_FOR_SPEAKERS]:
            entry.fused += weights.speaker * reading.share_by([entry.hit], asked_about=True)[0]
            entry.fused += weights.self_report * reading.self_report(entry.hit)
            entry.score = entry.fused
        _sort(ranked)
    return ranked


def rerank(ranked: list[Ranked], score: Callable[[list[Hit]], list[float]], weights: Ranking, cascade: Cascade) -> int:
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
        for entry, logit in zip(batch, score([entry.hit for entry in batch]), strict=True):
            entry.logit = logit
            entry.score = entry.fused + weights.reranker * logit - _PENALTIES.get(entry.hit.kind, 0)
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


def arrange(ranked: list[Ranked], weights: Ranking) -> None:
    """In a transcript, the turns beside a good one gain from it.

    More of a short note steps back behind the other notes that are on the topic.
    """
    floor = ranked[min(_NEIGHBOURHOOD, len(ranked) - 1)].score
    above = {(e.hit.note, e.hit.position): (e.hit, e.score - floor) for e in ranked[:_NEIGHBOURHOOD]}
    for entry in ranked:
        beside = [above[key] for step in (-1, 1) if (key := (entry.hit.note, entry.hit.position + step)) in above]
        gains = [gain for hit, gain in beside if hit.speakers]
        entry.score += weights.neighbour * max(gains, default=0)
    _sort(ranked)
    firsts: dict[tuple[str, str], Ranked] = {}
    for entry in ranked:
        firsts.setdefault((entry.hit.note, entry.hit.heading), entry)
    best = ranked[0].score
    reach = weights.same_note if ranked[0].logit is not None else 0
    on_topic = [entry.score for entry in firsts.values() if best - entry.score < reach]
    for entry in ranked if len(on_topic) > 1 else []:
        hit = entry.hit
        first = firsts[hit.note, hit.heading]
        # One that the reranker prefers to the note's first passage may be where the answer is.
        adds = entry is first or (entry.logit is not None and entry.logit > (first.logit or 0))
        if hit.note_passages <= _SHORT_NOTE and not hit.speakers and not adds:
            entry.score = min(entry.score, min(on_topic) - 0.01 * (1 + best - entry.score))
    _sort(ranked)


def prefer_whole_sentences(ranked: list[Ranked], reading: Reading, weights: Ranking) -> None:
    """Without a reranker: the question's words in one sentence say more than the same words scattered."""
    for entry in ranked[:_READ_FOR_SENTENCES]:
        entry.score += weights.sentence * max(statement.share for statement in reading.statements(entry.hit))
    _sort(ranked)


def _sort(ranked: list[Ranked]) -> None:
    ranked.sort(key=lambda entry: (-round(entry.score, 5), entry.hit.generated, entry.hit.note, entry.hit.position))
