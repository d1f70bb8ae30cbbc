"""The signals that confidence is worked out from.

None is a raw BM25 score, a count or a z-score: those move with a collection's size and style, and a
model fitted on them does not carry over to other notes.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from second_brain.language.terms import terms
from second_brain.recall.question import NEGATION
from second_brain.recall.ranking import Ranked, in_period
from second_brain.recall.reading.answer import Answer
from second_brain.recall.reading.people import Attribution
from second_brain.recall.reading.statements import Reading

Signals = dict[str, float]
MEANINGS = {
    "relevance": "the reranker's score for the best passage",
    "high_relevance": "how far that score is above zero",
    "short_relevance": "that score, for a question of few words",
    "follow_up_relevance": "that score, for a follow-up",
    "similarity": "closeness in meaning",
    "lead": "the best passage's lead over the fourth",
    "keyword": "the keyword match",
    "passage_words": "share of the question's words in one passage",
    "sentence_words": "share of them in and around one sentence",
    "all_words": "one passage has every word",
    "phrases": "share of the question's word pairs found side by side",
    "unknown_words": "share of the question's words that no note has",
    "name_missing": "a name in the question is not in the passage",
    "number_missing": "a number in the question is not in the passage",
    "negation_missing": "the question is negated and the sentence is not",
    "value_missing": "the sentence lacks the date, amount or name asked for",
    "speaker_asked": "the question is about a speaker in a transcript",
    "speaker_words": "share of the question's words said of that speaker",
    "other_speaker": "more of them are said of another speaker",
    "speaker_lead": "more of them are said of that speaker than of others",
    "speaker_relevance": "the reranker's score for what is said of that speaker",
    "speaker_fit": "… and its lead over what is said of others",
    "other_subject": "more of them are said of somebody or something else",
    "in_period": "the passage is from the time asked about",
    "outside_period": "the passage is from another time",
    "loose_pronoun": "the question points at something never named",
    "unnamed": 'the question says "the …", and the title and heading do not say which',
    "unnamed_topic": "… it names nothing, and another note fits nearly as well",
    "follows_up": "the question leans on the conversation",
    "new_words_missing": "… and its own words are not in the passage",
    "yes_no": "it is a yes-or-no question",
    "keywords": "it is bare keywords",
    "open_question": "it asks how or why",
    "short": "it has few words",
    "detailed": "it asks for an impersonal fact in several words, any of which may not hold",
    "title_words": "share of the question's words in the title and heading",
    "definition": "it asks what a thing is, and the sentence says so",
    "personal": 'the question says "I" or "my"',
    "reader": "the reader's preference for an answer over none",
    "reader_found": "the reader found an answer",
    "reader_objects": "the passage is on the topic, yet the reader finds no answer in it",
    "reader_other_speaker": "… in what another speaker says of themselves",
}


def gather_signals(
    ranked: Sequence[Ranked], reading: Reading, answer: Answer, attribution: Attribution | None, follows_up: bool
) -> Signals:
    question, best, statement = reading.question, ranked[:3], answer.statement
    hit = statement.hit
    passage_words = max(reading.share(set(entry.hit.terms)) for entry in best)
    has_value = statement.values(question.wants) - set(question.names) or reading.is_answered_by_its_date(hit)
    timely = [in_period(question, entry.hit) for entry in best]
    label = set(terms(hit.label, hit.language))
    unnamed = [phrase for phrase in question.unnamed if not label & set(terms(phrase)[1:])]
    signals = {
        "similarity": max(entry.hit.similarity or 0.0 for entry in best),
        # Among very few passages there is no fourth, and one that has the words stands out.
        "lead": min(best[0].score - ranked[3].score, 1.5) if len(ranked) > 3 else passage_words,
        "keyword": min(max(entry.hit.keyword for entry in best), 1.5),
        "passage_words": passage_words,
        "sentence_words": max(s.reach for entry in best for s in reading.statements(entry.hit)),
        "all_words": passage_words > 0.99,
        "phrases": _phrase_share(reading, hit.terms),
        "unknown_words": reading.share({form for term in reading.terms if not term.count for form in term.forms}),
        "name_missing": hit.language != "german"
        and any(not set(terms(n, hit.language)) & set(hit.terms) for n in reading.names),
        "number_missing": any(
            number not in f"{hit.label} {hit.context} {hit.text}" and number != str(hit.date)[:4]
            for number in question.numbers
        ),
        "negation_missing": question.negated and not NEGATION.search(statement.text),
        "value_missing": question.wants in ("date", "amount", "name") and not has_value,
        "in_period": True in timely,
        "outside_period": False in timely and True not in timely,
        "loose_pronoun": question.pronoun is not None,
        "unnamed": bool(unnamed),
        "unnamed_topic": bool(unnamed) and not question.names and _are_close(best),
        "follows_up": follows_up,
        "new_words_missing": follows_up * (1 - passage_words),
        "yes_no": question.wants == "yes_no",
        "keywords": question.wants == "keywords",
        "open_question": question.wants in ("method", "reason"),
        "short": 1 / max(len(reading.terms), 1),
        "title_words": reading.share(label),
        "definition": reading.is_definition(statement),
        "personal": bool(re.search(r"\b(i|my|me|we|our)\b", question.text, re.IGNORECASE)),
    }
    loose = any(signals[name] for name in ("keywords", "follows_up", "personal", "definition", "yes_no"))
    signals["detailed"] = len(reading.terms) > 2 and not loose and not reading.people
    if logits := [entry.logit for entry in best if entry.logit is not None]:
        signals |= {"relevance": max(logits) / 5, "high_relevance": max(*logits, 0) / 5}
        signals["short_relevance"] = signals["short"] * signals["relevance"]
        signals["follow_up_relevance"] = follows_up * signals["relevance"]
    if attribution:
        gap = attribution.other_share - attribution.own_share
        if attribution.in_transcript:
            signals |= {"speaker_asked": 1, "speaker_words": attribution.own_share}
            signals |= {"other_speaker": min(max(gap, 0), 0.5), "speaker_lead": min(max(-gap, 0), 0.5)}
        else:
            signals["other_subject"] = max(gap, 0)
        if attribution.own_logit is not None and attribution.other_logit is not None:
            signals["speaker_relevance"] = attribution.own_logit / 5
            signals["speaker_fit"] = max(min(attribution.own_logit - attribution.other_logit, 5), -5) / 5
    if answer.margin is not None:
        margin = max(min(answer.margin / 10, 1.5), -1.5)
        signals |= {"reader": margin, "reader_found": margin > 0}
        whole_question = question.wants != "keywords" and not follows_up
        signals["reader_objects"] = whole_question * signals.get("high_relevance", 0) * max(-margin, 0)
        signals["reader_other_speaker"] = bool(reading.people and statement.about not in (None, reading.people[0]))
    return {name: float(value) for name, value in signals.items()}


def _are_close(best: Sequence[Ranked]) -> bool:
    return any(entry.hit.note != best[0].hit.note and best[0].score - entry.score < 0.5 for entry in best)


def _phrase_share(reading: Reading, passage: list[str]) -> float:
    places = [[at for at, word in enumerate(passage) if word in term.forms] for term in reading.terms]
    near = [any(0 < b - a <= 3 for a in first for b in second) for first, second in pairwise(places)]
    return sum(near) / len(near) if near else float(any(places))
