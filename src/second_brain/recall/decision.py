"""From an assessment to a reason, and the findings that a reply is worded from."""

from dataclasses import dataclass

from second_brain.contracts import Excerpt, Findings, ReasonCode, RetrievalRequest
from second_brain.language.dates import spoken_date
from second_brain.language.periods import WRITTEN_LATER_DAYS
from second_brain.language.terms import terms
from second_brain.recall.assessment import Assessment
from second_brain.recall.citation import origin_of
from second_brain.recall.ranking import Ranked, in_period
from second_brain.recall.reading.answer import quotation
from second_brain.recall.reading.people import named_note_passed_over
from second_brain.recall.reading.rivals import find_disagreement
from second_brain.recall.reading.statements import Statement

# Below this, nothing found is worth showing.
RELEVANT = 0.2
_SUPPORT_GAP = 0.35
_OVERVIEW_GAP = 0.9
_CLEARLY_OTHER = 0.2
_MOST_OF_IT = 0.5
_NEARLY_ALL = 0.7
_FAR_WORSE_LOGITS = 2.0
_PERSONAL = ("he", "him", "his", "she", "her")


@dataclass
class Decision:
    reason: ReasonCode
    confidence: float
    findings: Findings
    ranked: list[Ranked]


def decide(request: RetrievalRequest, assessment: Assessment) -> Decision:
    reading, probability = assessment.reading, assessment.probability
    missing = [term.word for term in reading.terms if not term.count]
    findings = Findings(kind=reading.question.kind, searched=request.query, missing_words=missing)
    if assessment.result.text != assessment.asked:
        findings.searched = request.query.replace(assessment.asked, assessment.result.text)
    decision = Decision(ReasonCode.NOTHING_RELEVANT, probability, findings, assessment.ranked)
    if assessment.answer is None:
        return decision
    if reading.question.kind == "overview":
        _survey(decision, assessment, request.top_k)
    else:
        _quote(decision, assessment)
    asked_back = bool(request.follow_up and request.follow_up.asked_back)
    confident = probability >= request.threshold
    if (probability >= RELEVANT and reading.question.kind == "answer") and _compare_notes(
        decision, assessment, asked_back
    ):
        decision.reason = ReasonCode.RIVAL_NOTES
    elif _is_from_another_time(decision, assessment, confident):
        decision.reason = ReasonCode.OUTSIDE_DATES
    elif not asked_back and _names_nobody(decision, assessment):
        decision.reason = ReasonCode.UNCLEAR_REFERENCE
    elif confident and (_is_about_a_namesake(decision, assessment) or _quotes_another(decision, assessment)):
        decision.reason = ReasonCode.OTHER_PERSON
    elif confident:
        decision.reason = _why_proceeding(request, assessment)
    elif _is_about_another(decision, assessment):
        decision.reason = ReasonCode.OTHER_PERSON
    elif not asked_back and _points_at_nothing(decision, assessment):
        decision.reason = ReasonCode.UNCLEAR_REFERENCE
    elif probability >= RELEVANT:
        decision.reason = ReasonCode.BELOW_THRESHOLD
    return decision


def _why_proceeding(request: RetrievalRequest, assessment: Assessment) -> ReasonCode:
    if assessment.reranked:
        return ReasonCode.CONFIDENT
    if assessment.result.ranked:
        return ReasonCode.PROVIDER_RANKED
    return ReasonCode.FAST_MODE if request.mode == "fast" else ReasonCode.NO_RERANKER


def _excerpt(statement: Statement, assessment: Assessment) -> Excerpt:
    answer = assessment.answer
    span = answer.span if answer and answer.statement is statement else None
    text = quotation(statement, assessment.reading, span)
    hit, question = statement.hit, assessment.reading.question
    dated = hit.dated and (question.wants == "date" or question.period is not None)
    return Excerpt(candidate_id=hit.id, text=text, origin=origin_of(hit), dated=dated)


def _lead_with(decision: Decision, statements: list[Statement], assessment: Assessment) -> None:
    """Quoted passages come first, so that [1] is the first source."""
    order = {statement.hit.id: at for at, statement in enumerate(statements)}
    decision.ranked = sorted(decision.ranked, key=lambda entry: order.get(entry.hit.id, len(order)))
    decision.findings.excerpts = [_excerpt(statement, assessment) for statement in statements]


def _quote(decision: Decision, assessment: Assessment) -> None:
    assert assessment.answer is not None
    reading, best = assessment.reading, assessment.ranked[:3]
    quoted = [assessment.answer.statement]
    for entry in best:
        statement = reading.best_statement(entry.hit)
        is_new = all(statement.hit is not other.hit and statement.text != other.text for other in quoted)
        adds = statement.reach >= max(0.8 * quoted[0].reach, _MOST_OF_IT) and best[0].score - entry.score < _SUPPORT_GAP
        says_more = len(set(statement.terms) - set(terms(reading.question.text))) > 3
        if is_new and adds and says_more and not statement.only_points and entry.hit.kind != "properties":
            quoted.append(statement)
    _lead_with(decision, quoted, assessment)
    decision.findings.span = assessment.answer.span


def _survey(decision: Decision, assessment: Assessment, top_k: int) -> None:
    """One passage from each note on the topic."""
    reading = assessment.reading
    by_note: dict[str, Ranked] = {}
    for entry in assessment.ranked:
        by_note.setdefault(entry.hit.note, entry)
    decision.ranked = list(by_note.values())
    lowest = decision.ranked[0].score - _OVERVIEW_GAP
    on_topic = [
        entry
        for entry in decision.ranked
        if entry.hit.kind != "links" and (entry.score >= lowest or reading.share(set(entry.hit.terms)) > 0.99)
    ]
    shown = (on_topic or decision.ranked[:1])[: min(top_k, 3)]
    _lead_with(decision, [reading.best_statement(entry.hit) for entry in shown], assessment)
    decision.findings.more_notes = len(on_topic) > len(shown)


def _compare_notes(decision: Decision, assessment: Assessment, asked_back: bool) -> bool:
    """Lead with the newer of two dated notes. Gives whether rivals remain to be asked about."""
    assert assessment.answer is not None
    found = find_disagreement(assessment.ranked, assessment.reading, assessment.answer.statement)
    findings = decision.findings
    if found.newer and found.older:
        _lead_with(decision, [found.newer, found.older], assessment)
        findings.superseded = findings.excerpts.pop()
        findings.span = findings.span if found.newer is assessment.answer.statement else None
    elif found.rivals:
        _lead_with(decision, found.rivals, assessment)
        if not asked_back:
            findings.rivals = findings.excerpts
            # Answering now would be a guess among them.
            decision.confidence /= len(found.rivals)
    return bool(findings.rivals)


def _is_from_another_time(decision: Decision, assessment: Assessment, confident: bool) -> bool:
    question, hit = assessment.reading.question, decision.ranked[0].hit
    period = question.period
    if period is None or hit.date is None or not assessment.is_from_another_time(hit):
        return False
    reach = assessment.reading.best_statement(hit).reach
    rivals = [assessment.reading.best_statement(e.hit) for e in decision.ranked[:3] if in_period(question, e.hit)]
    soon_after = confident and 0 < period.days_after(hit.date) <= 2 * WRITTEN_LATER_DAYS
    if soon_after or any(rival.reach >= 0.7 * reach for rival in rivals) or not (confident or reach >= _NEARLY_ALL):
        return False
    decision.findings.asked_for, decision.findings.found_instead = period.spoken(), spoken_date(hit.date)
    decision.confidence = min(decision.confidence, RELEVANT)
    return True


def _is_about_another(decision: Decision, assessment: Assessment) -> bool:
    found = assessment.attribution
    if not (found and found.other and found.statement and found.other != found.asked):
        return False
    if found.other_share < _MOST_OF_IT or found.other_share - found.own_share < _CLEARLY_OTHER:
        return False
    # Outside a transcript, only a sentence that has the whole rest of the question is clear enough.
    clear = found.in_transcript or (found.other_share > _NEARLY_ALL and found.asked.istitle())
    if len(assessment.reading.people) > 1 or not clear:
        return False
    decision.findings.asked_for, decision.findings.found_instead = found.asked, found.other
    decision.findings.excerpts = [_excerpt(found.statement, assessment)]
    return True


def _is_about_a_namesake(decision: Decision, assessment: Assessment) -> bool:
    """Such as the deposit of one flat, when the question names the other."""
    hit = decision.ranked[0].hit
    named = named_note_passed_over([entry.hit for entry in decision.ranked], assessment.reading, hit)
    if named is None or not set(terms(named.title)) & set(terms(hit.title)):
        return False
    decision.findings.asked_for, decision.findings.found_instead = named.title, hit.title
    decision.confidence = min(decision.confidence, RELEVANT)
    return True


def _quotes_another(decision: Decision, assessment: Assessment) -> bool:
    """In a transcript: the answering words are of somebody else, and what is said of the one asked fits far worse."""
    found, answer = assessment.attribution, assessment.answer
    if not (found and answer and found.own_logit is not None and found.other_logit is not None):
        return False
    other = answer.statement.about
    if other is None or other in assessment.reading.people or found.other_logit - found.own_logit < _FAR_WORSE_LOGITS:
        return False
    decision.findings.asked_for, decision.findings.found_instead = found.asked, other
    decision.confidence = min(decision.confidence, RELEVANT)
    return True


def _names_nobody(decision: Decision, assessment: Assessment) -> bool:
    """However well a passage fits "when is his birthday?", answering would be a guess."""
    pronoun = assessment.reading.question.pronoun
    if pronoun is None or pronoun.lower() in ("it", "this", "that") or not _points_at_nothing(decision, assessment):
        return False
    decision.confidence /= 2
    return True


def _points_at_nothing(decision: Decision, assessment: Assessment) -> bool:
    reading = assessment.reading
    question = reading.question
    thing = question.pronoun or next(iter(question.unnamed), None)
    # If the notes lack the rest of the question, knowing which one was meant would not help.
    best = max(reading.share(set(entry.hit.terms)) for entry in assessment.ranked[:3])
    lacking = best < _MOST_OF_IT or decision.findings.missing_words
    if thing is None or (not question.pronoun and (lacking or reading.people)):
        return False
    by_note: dict[str, Statement] = {}
    for entry in assessment.ranked[:6]:
        if entry.hit.kind != "links" and reading.share(set(entry.hit.terms)) >= max(0.8 * best, _MOST_OF_IT):
            by_note.setdefault(entry.hit.title, reading.best_statement(entry.hit))
    if not question.pronoun and (len(by_note) < 2 or question.names) and decision.confidence >= RELEVANT:
        return False
    # "What is the wifi password?" asks for the thing itself, which the notes then simply lack.
    if not question.pronoun and len(by_note) < 2 and reading.share(terms(thing)) > 0.99:
        return False
    decision.findings.asked_for = thing
    if thing.lower() in _PERSONAL:
        # Only a note named after somebody can stand for "he" or "she".
        by_note = {title: statement for title, statement in by_note.items() if title.istitle() and title.isalpha()}
    if len(by_note) > 1:
        decision.findings.rivals = [_excerpt(statement, assessment) for statement in list(by_note.values())[:3]]
    return True
