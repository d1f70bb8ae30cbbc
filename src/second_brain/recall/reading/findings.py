"""What a reply is worded from: its excerpts, and any cause not to answer that the person can be told of."""

from second_brain.contracts import Excerpt, Findings, FollowUp, RetrievalRequest
from second_brain.language.dates import spoken_date
from second_brain.language.periods import WRITTEN_LATER_DAYS
from second_brain.language.phrasing import PERSONAL_PRONOUNS, bare, named_things
from second_brain.language.terms import terms, words
from second_brain.recall.ranking import is_from_another_time
from second_brain.recall.reading.answer import Answer
from second_brain.recall.reading.match import Match
from second_brain.recall.reading.quoting import MOST_QUOTES, Quote
from second_brain.recall.reading.units import Unit
from second_brain.recall.report import Objection
from second_brain.recall.reranking import Shortlist
from second_brain.recall.settings import RELEVANT

_MOST_OF_IT = 0.5
_CLEARLY_OTHER = 0.2
_NEAREST = 6
# With less of the whole question than this, what is said of somebody else has only a stray word in common with it.
_SOME_OF_IT = 0.33


def unmentioned(match: Match) -> list[str]:
    """Things that no note has a word for. A verb or a word of asking says nothing by its absence."""
    text = match.question.text
    things = set(words(text if match.question.wants == "keywords" else " ".join(named_things(text))))
    return [term.word for term in match.terms if not term.count and term.word in things]


def objection_to(
    request: RetrievalRequest, shortlist: Shortlist, answer: Answer, confidence: float
) -> Objection | None:
    match, key, who = shortlist.match, answer.quotes[0].key, answer.attribution
    question, confident = match.question, confidence >= request.threshold
    may_ask = not (request.follow_up and request.follow_up.asked_back)
    if answer.rivals and may_ask and (confidence >= RELEVANT or match.share(key.hit.terms) > 0.99):
        return "rivals"
    if question.period and key.hit.date and is_from_another_time(question, shortlist.result, key.hit):
        soon_after = confident and 0 < question.period.days_after(key.hit.date) <= 2 * WRITTEN_LATER_DAYS
        if match.reach(key) >= _MOST_OF_IT and not soon_after:
            return "dates"
    # However well a passage fits "when is his birthday?", answering would be a guess.
    if may_ask and question.pronoun and (_is_personal(question.pronoun) or not (confident or len(match.terms) > 2)):
        return "unnamed"
    # Any other row would do as well as one that has no word of the question.
    if may_ask and question.unnamed and key.piece.kind == "table" and not (confident or match.share(key.terms)):
        return "unnamed"
    of_another = (
        who
        and who.other
        and who.other_share >= max(_MOST_OF_IT, who.own_share + _CLEARLY_OTHER)
        and who.other_share * (1 - match.share(terms(match.subject or ""))) >= _SOME_OF_IT
    )
    return "person" if of_another and not confident and len(match.speakers) < 2 else None


def findings_of(
    findings: Findings, request: RetrievalRequest, shortlist: Shortlist, answer: Answer, objection: Objection | None
) -> Findings:
    match, who, swap = shortlist.match, answer.attribution, answer.swap
    question, quotes, options, day = match.question, answer.quotes, list[Quote](), answer.quotes[0].key.hit.date
    asked, found = (swap.asked, swap.found) if swap else (None, None)
    if objection == "rivals":
        options = answer.rivals
    elif objection == "unnamed":
        asked = question.pronoun or question.unnamed[-1]
        options = [Quote.of(unit, match) for unit in _could_be_meant(shortlist) if question.pronoun]
    elif objection == "dates" and question.period and day:
        asked, found = question.period.spoken(), spoken_date(day)
    elif objection == "person" and who and who.unit:
        asked, found, quotes = match.subject, who.other, [Quote.of(who.unit, match)]
    page = (request.follow_up or FollowUp()).parts_shown
    return findings.model_copy(
        update={
            "excerpts": [quote.excerpt(match, page) for quote in quotes[: 1 if page else None]],
            "short_answer": None if page else quotes[0].short(),
            "span": answer.span if request.mode == "accurate" else None,
            "superseded": _with_its_date(answer.superseded, match),
            "rivals": [quote.excerpt(match) for quote in options],
            "asked_for": asked,
            "found_instead": found,
            "more_notes": answer.more_notes,
        }
    )


def _with_its_date(quote: Quote | None, match: Match) -> Excerpt | None:
    return quote.excerpt(match).model_copy(update={"dated": quote.key.hit.dated}) if quote else None


def _is_personal(pronoun: str) -> bool:
    return bare(pronoun) in PERSONAL_PRONOUNS


def _could_be_meant(shortlist: Shortlist) -> list[Unit]:
    """The notes that have the rest of the question, if there are several. Only a name can stand for "he" or "she"."""
    match = shortlist.match
    of_a_person = _is_personal(match.question.pronoun or "")
    hits = [entry.hit for entry in shortlist.ranked[:_NEAREST] if match.share(entry.hit.terms) >= _MOST_OF_IT]
    by_title = {
        hit.title: hit for hit in reversed(hits) if not of_a_person or (hit.title.istitle() and hit.title.isalpha())
    }
    units = [match.closest_unit(hit) for hit in hits if by_title.get(hit.title) is hit]
    return units[:MOST_QUOTES] if len(units) > 1 else []
