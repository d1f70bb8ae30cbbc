"""The signals that confidence is worked out from.

None is a raw BM25 score, a count or a z-score: those move with a collection's size and style, and a
model fitted on them does not carry over to other notes.
"""

import math

from second_brain.encoders.network import Floats
from second_brain.language.terms import terms
from second_brain.recall.question import NEGATION
from second_brain.recall.ranking import in_period
from second_brain.recall.reading.answer import Answer
from second_brain.recall.reranking import Shortlist

Signals = dict[str, float]
_SUREST = 0.02
_NO_MATCH = -11
MEANINGS = {
    "shown": "the chance that, of all that was read, the words shown are those that answer",
    "answered": "the chance that anything that was read answers",
    "states": "how well the passage meets each word of the question, as the reranker reads it",
    "relevance": "the reranker's score for the passage",
    "other_notes": "the reranker's score for the best other note",
    "similarity": "closeness in meaning",
    "lead": "the passage's lead over the fourth",
    "passage_words": "share of the question's words in the passage",
    "all_words": "the key sentence and its title have every word of the question",
    "unknown_words": "share of the question's words that no note has",
    "name_missing": "a name in the question is not in the passage",
    "number_missing": "a number in the question is not in the passage",
    "negation_missing": "the question is negated and the key sentence is not",
    "value_missing": "the words shown lack the date, amount or name asked for",
    "swapped": "the note has another number, owner or thing in the place of the one asked about",
    "one_missing": "the note has every word of the question but one",
    "other_subject": "more of the question is said of somebody else",
    "said_by_another": "more of the question is said by another speaker",
    "other_speaker": "the likeliest words are about another speaker",
    "outside_period": "the passage is from another time",
    "rivals": "other notes answer differently",
    "follows_up": "the question leans on the conversation",
    "on_subject": "the passage is from the note that the conversation was about",
    "off_subject": "it leans on the conversation, and the passage is from another note",
    "keywords": "it is bare keywords",
    "open_question": "it asks how or why",
    "short": "it has few words",
    "reader": "the reader's preference for an answer over none",
}


def gather_signals(shortlist: Shortlist, answer: Answer) -> Signals:
    match, ranked, key, shown = shortlist.match, shortlist.ranked, answer.quotes[0].key, answer.quotes[0].units
    question, hit, who = match.question, key.hit, answer.attribution
    entry = next(entry for entry in ranked if entry.hit is hit)
    near = {*hit.terms, *hit.label_terms, *(term for unit in shown for term in unit.terms)}
    odds, chance = answer.picking.odds, min(max(answer.chance, _SUREST), 1 - _SUREST)
    # An entry's own date tells when something happened, but not when something is.
    has_value = any(map(match.values, shown)) or (question.wants == "date" and question.past and hit.dated)
    of_others = min(max(who.other_share - who.own_share, -0.5), 0.5) if who else 0
    signals = {
        "shown": math.log(chance / (1 - chance)) / 4,
        "answered": min(max(answer.picking.any_answers, -6), 6) / 4,
        "relevance": (entry.logit or 0) / 5,
        "other_notes": max((e.logit for e in ranked if e.logit and e.hit.note != hit.note), default=_NO_MATCH) / 5,
        "similarity": hit.similarity or 0.0,
        # Among very few passages there is no fourth, and one that has the words stands out.
        "lead": min(entry.score - ranked[3].score, 1.5) if len(ranked) > 3 else match.share(near),
        "passage_words": match.share(near),
        "all_words": match.share({*key.terms, *hit.label_terms}) > 0.99,
        "unknown_words": match.share({form for term in match.terms if not term.count for form in term.forms}),
        "name_missing": hit.language != "german"
        and any(near.isdisjoint(terms(n, hit.language)) for n in question.names),
        "number_missing": any(near.isdisjoint(terms(n)) and n != str(hit.date)[:4] for n in question.numbers),
        "negation_missing": question.negated and not NEGATION.search(key.text),
        "value_missing": question.wants in ("date", "amount", "name") and not has_value,
        "swapped": bool(answer.swap and answer.swap.exact),
        "one_missing": sum(term.forms.isdisjoint(near) for term in match.terms) == 1,
        "other_subject": of_others,
        "said_by_another": of_others * bool(match.speakers),
        "other_speaker": sum(p for u, p in odds.items() if match.speakers and not match.is_of_subject(u)),
        "outside_period": in_period(question, hit) is False,
        "rivals": bool(answer.rivals),
        "follows_up": question.leaning,
        "on_subject": entry.on_subject,
        "off_subject": question.leaning * (1 - entry.on_subject),
        "keywords": question.wants == "keywords",
        "open_question": question.wants in ("method", "reason"),
        "short": 1 / max(len(match.terms), 1),
    }
    return {name: float(value) for name, value in signals.items()}


def reader_signals(margin: float) -> Signals:
    return {"reader": max(min(margin / 10, 1.5), -1.5)}


def question_state(shortlist: Shortlist, answer: Answer) -> Floats | None:
    """The reranker's state for the question's words, which tells how well the quoted passage met each of them."""
    verdicts = (entry.verdict for entry in shortlist.ranked if entry.hit is answer.quotes[0].key.hit)
    verdict = next(verdicts) or next((entry.verdict for entry in shortlist.ranked if entry.verdict), None)
    return verdict.question.mean(axis=0) if verdict else None
