"""From an assessment to the findings that a reply is worded from, and any objection to answering."""

from dataclasses import dataclass

from second_brain.contracts import Excerpt, Findings, RetrievalRequest
from second_brain.language.dates import spoken_date
from second_brain.language.periods import WRITTEN_LATER_DAYS
from second_brain.language.terms import terms
from second_brain.recall.assessment import Assessment
from second_brain.recall.citation import origin_of
from second_brain.recall.confidence.weighing import RELEVANT, Objection
from second_brain.recall.ranking import Ranked, in_period
from second_brain.recall.reading.answer import quotation
from second_brain.recall.reading.people import named_note_passed_over
from second_brain.recall.reading.rivals import find_disagreement
from second_brain.recall.reading.statements import Statement
from second_brain.recall.report import Report

_SUPPORT_GAP = 0.35
_OVERVIEW_GAP = 0.9
_CLEARLY_OTHER = 0.2
_MOST_OF_IT = 0.5
_NEARLY_ALL = 0.7
_FAR_WORSE_LOGITS = 2.0
_PERSONAL = ("he", "him", "his", "she", "her")


@dataclass
class _Draft:
    findings: Findings
    ranked: list[Ranked]


def examine(request: RetrievalRequest, assessment: Assessment) -> Report:
    reading = assessment.reading
    missing = [term.word for term in reading.terms if not term.count]
    findings = Findings(kind=reading.question.kind, searched=request.query, missing_words=missing)
    if assessment.result.text != assessment.asked:
        findings.searched = request.query.replace(assessment.asked, assessment.result.text)
    draft, objection = _Draft(findings, assessment.ranked), None
    if assessment.answer:
        if reading.question.kind == "overview":
            _survey(draft, assessment, request.top_k)
        else:
            _quote(draft, assessment)
        objection = _objection(draft, assessment, request)
    return Report(assessment.result, findings, draft.ranked, assessment.probability, objection, assessment)


def _objection(draft: _Draft, assessment: Assessment, request: RetrievalRequest) -> Objection | None:
    asked_back = bool(request.follow_up and request.follow_up.asked_back)
    confident = assessment.probability >= request.threshold
    comparable = assessment.probability >= RELEVANT and assessment.reading.question.kind == "answer"
    if comparable and _compare_notes(draft, assessment, asked_back):
        return Objection("rivals", guesses=len(draft.findings.rivals))
    if _is_from_another_time(draft, assessment, confident):
        return Objection("dates", rules_out=True)
    if not asked_back and _names_nobody(draft, assessment):
        return Objection("unnamed", guesses=2)
    if confident:
        another = _is_about_a_namesake(draft, assessment) or _quotes_another(draft, assessment)
        return Objection("person", rules_out=True) if another else None
    if _is_about_another(draft, assessment):
        return Objection("person")
    return Objection("unnamed") if not asked_back and _points_at_nothing(draft, assessment) else None


def _excerpt(statement: Statement, assessment: Assessment) -> Excerpt:
    answer = assessment.answer
    span = answer.span if answer and answer.statement is statement else None
    text = quotation(statement, assessment.reading, span)
    hit, question = statement.hit, assessment.reading.question
    dated = hit.dated and (question.wants == "date" or question.period is not None)
    return Excerpt(candidate_id=hit.id, text=text, origin=origin_of(hit), dated=dated)


def _lead_with(draft: _Draft, statements: list[Statement], assessment: Assessment) -> None:
    """Quoted passages come first, so that [1] is the first source."""
    order = {statement.hit.id: at for at, statement in enumerate(statements)}
    draft.ranked = sorted(draft.ranked, key=lambda entry: order.get(entry.hit.id, len(order)))
    draft.findings.excerpts = [_excerpt(statement, assessment) for statement in statements]


def _quote(draft: _Draft, assessment: Assessment) -> None:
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
    _lead_with(draft, quoted, assessment)
    draft.findings.span = assessment.answer.span


def _survey(draft: _Draft, assessment: Assessment, top_k: int) -> None:
    """One passage from each note on the topic."""
    reading = assessment.reading
    by_note: dict[str, Ranked] = {}
    for entry in assessment.ranked:
        by_note.setdefault(entry.hit.note, entry)
    draft.ranked = list(by_note.values())
    lowest = draft.ranked[0].score - _OVERVIEW_GAP
    on_topic = [
        entry
        for entry in draft.ranked
        if entry.hit.kind != "links" and (entry.score >= lowest or reading.share(set(entry.hit.terms)) > 0.99)
    ]
    shown = (on_topic or draft.ranked[:1])[: min(top_k, 3)]
    _lead_with(draft, [reading.best_statement(entry.hit) for entry in shown], assessment)
    draft.findings.more_notes = len(on_topic) > len(shown)


def _compare_notes(draft: _Draft, assessment: Assessment, asked_back: bool) -> bool:
    """Lead with the newer of two dated notes. Gives whether rivals remain to be asked about."""
    assert assessment.answer is not None
    found = find_disagreement(assessment.ranked, assessment.reading, assessment.answer.statement)
    findings = draft.findings
    if found.newer and found.older:
        _lead_with(draft, [found.newer, found.older], assessment)
        findings.superseded = findings.excerpts.pop()
        findings.span = findings.span if found.newer is assessment.answer.statement else None
    elif found.rivals:
        _lead_with(draft, found.rivals, assessment)
        if not asked_back:
            findings.rivals = findings.excerpts
    return bool(findings.rivals)


def _is_from_another_time(draft: _Draft, assessment: Assessment, confident: bool) -> bool:
    question, hit = assessment.reading.question, draft.ranked[0].hit
    period = question.period
    if period is None or hit.date is None or not assessment.is_from_another_time(hit):
        return False
    reach = assessment.reading.best_statement(hit).reach
    rivals = [assessment.reading.best_statement(e.hit) for e in draft.ranked[:3] if in_period(question, e.hit)]
    soon_after = confident and 0 < period.days_after(hit.date) <= 2 * WRITTEN_LATER_DAYS
    if soon_after or any(rival.reach >= 0.7 * reach for rival in rivals) or not (confident or reach >= _NEARLY_ALL):
        return False
    draft.findings.asked_for, draft.findings.found_instead = period.spoken(), spoken_date(hit.date)
    return True


def _is_about_another(draft: _Draft, assessment: Assessment) -> bool:
    found = assessment.attribution
    if not (found and found.other and found.statement and found.other != found.asked):
        return False
    if found.other_share < _MOST_OF_IT or found.other_share - found.own_share < _CLEARLY_OTHER:
        return False
    # Outside a transcript, only a sentence that has the whole rest of the question is clear enough.
    clear = found.in_transcript or (found.other_share > _NEARLY_ALL and found.asked.istitle())
    if len(assessment.reading.people) > 1 or not clear:
        return False
    draft.findings.asked_for, draft.findings.found_instead = found.asked, found.other
    draft.findings.excerpts = [_excerpt(found.statement, assessment)]
    return True


def _is_about_a_namesake(draft: _Draft, assessment: Assessment) -> bool:
    """Such as the deposit of one flat, when the question names the other."""
    hit = draft.ranked[0].hit
    named = named_note_passed_over([entry.hit for entry in draft.ranked], assessment.reading, hit)
    if named is None or not set(terms(named.title)) & set(terms(hit.title)):
        return False
    draft.findings.asked_for, draft.findings.found_instead = named.title, hit.title
    return True


def _quotes_another(draft: _Draft, assessment: Assessment) -> bool:
    """In a transcript: the answering words are of somebody else, and what is said of the one asked fits far worse."""
    found, answer = assessment.attribution, assessment.answer
    if not (found and answer and found.own_logit is not None and found.other_logit is not None):
        return False
    other = answer.statement.about
    if other is None or other in assessment.reading.people or found.other_logit - found.own_logit < _FAR_WORSE_LOGITS:
        return False
    draft.findings.asked_for, draft.findings.found_instead = found.asked, other
    return True


def _names_nobody(draft: _Draft, assessment: Assessment) -> bool:
    """However well a passage fits "when is his birthday?", answering would be a guess."""
    pronoun = assessment.reading.question.pronoun
    return (
        pronoun is not None and pronoun.lower() not in ("it", "this", "that") and _points_at_nothing(draft, assessment)
    )


def _points_at_nothing(draft: _Draft, assessment: Assessment) -> bool:
    reading = assessment.reading
    question = reading.question
    thing = question.pronoun or next(iter(question.unnamed), None)
    # If the notes lack the rest of the question, knowing which one was meant would not help.
    best = max(reading.share(set(entry.hit.terms)) for entry in assessment.ranked[:3])
    lacking = best < _MOST_OF_IT or draft.findings.missing_words
    if thing is None or (not question.pronoun and (lacking or reading.people)):
        return False
    by_note: dict[str, Statement] = {}
    for entry in assessment.ranked[:6]:
        if entry.hit.kind != "links" and reading.share(set(entry.hit.terms)) >= max(0.8 * best, _MOST_OF_IT):
            by_note.setdefault(entry.hit.title, reading.best_statement(entry.hit))
    if not question.pronoun and (len(by_note) < 2 or question.names) and assessment.probability >= RELEVANT:
        return False
    # "What is the wifi password?" asks for the thing itself, which the notes then simply lack.
    if not question.pronoun and len(by_note) < 2 and reading.share(terms(thing)) > 0.99:
        return False
    draft.findings.asked_for = thing
    if thing.lower() in _PERSONAL:
        # Only a note named after somebody can stand for "he" or "she".
        by_note = {title: statement for title, statement in by_note.items() if title.istitle() and title.isalpha()}
    if len(by_note) > 1:
        draft.findings.rivals = [_excerpt(statement, assessment) for statement in list(by_note.values())[:3]]
    return True
