"""Which questions the council asks, and which of them the request or the notes already answer."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from second_brain.contracts.base import Text
from second_brain.contracts.council import Assumption, ClarificationQuestion, Option, Participant, Search
from second_brain.contracts.source import Source
from second_brain.council.cues import find_cues, phrase_pattern, plain
from second_brain.council.personas import Need, Persona, shipped_needs
from second_brain.council.request_types import classify
from second_brain.council.selection import read_summons
from second_brain.council.vagueness import is_ambiguous
from second_brain.errors import InvalidInputError, describe_problems
from second_brain.language.sentences import sentence_spans
from second_brain.language.terms import content_words, stem, terms

MOST_ROUNDS = 3
QUESTIONS_A_ROUND = 3
MOST_QUESTIONS = MOST_ROUNDS * QUESTIONS_A_ROUND
_IF_SKIPPED = "It is recorded as not known."
_LONGEST_QUOTE = 240
_SUBJECT_WORDS = 4
# Words of deciding, which say nothing of what is being decided.
_FRAMING = frozenset(
    """best better change choose decide decision get go going good help idea keep make move need new next now off one
    right start stay switch take think thinking time use want way worth year""".split()
)

LookUp = Callable[[str], tuple[str, Source] | None]
_Sentence = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class QuestionDraft(BaseModel):
    """`look_up` is the question as the person would put it to their own notes."""

    model_config = ConfigDict(extra="forbid")

    text: _Sentence
    why: _Sentence = "The advice depends on it."
    options: list[Option] = Field(default_factory=list, max_length=6)
    look_up: Search | None = None


def plan_questions(
    request: str, context: str, seated: Sequence[Persona], look_up: LookUp
) -> tuple[list[ClarificationQuestion], list[Assumption]]:
    """The questions in order, and an assumption for each that need not be asked. A clear request gets neither.

    `look_up` gives the notes' answer to a query, if they have one. It is called at most once a question.
    """
    matter, _, _ = read_summons(request, seated)
    if not is_ambiguous(f"{matter}\n\n{context}"):
        return [], []
    subject = [word for word in content_words(matter) if word not in _FRAMING][:_SUBJECT_WORDS]
    questions, assumptions = [], []
    for place, (need, asked_by) in enumerate(_needs_of(seated, matter)):
        questions.append(_question(need, asked_by, place))
        if assumption := _stated(need, request) or _stated(need, context) or _noted(need, subject, look_up):
            assumptions.append(assumption)
    return questions, assumptions


def read_drafts(written: Sequence[dict[str, Any] | str]) -> list[QuestionDraft]:
    """Raises InvalidInputError, with the number of the question that is wrong."""
    if len(written) > MOST_QUESTIONS:
        raise InvalidInputError(f"A council asks at most {MOST_QUESTIONS} questions (got {len(written)}).")
    drafts = []
    for number, fields in enumerate(written, 1):
        try:
            drafts.append(QuestionDraft.model_validate({"text": fields} if isinstance(fields, str) else fields))
        except ValidationError as error:
            problems = describe_problems(error.errors())[:500]
            raise InvalidInputError(f"Question {number} takes text, why, options and look_up. {problems}") from None
    return drafts


def drafted_questions(
    drafts: Sequence[QuestionDraft], seated: Sequence[Participant], look_up: LookUp
) -> tuple[list[ClarificationQuestion], list[Assumption]]:
    """As `plan_questions` gives them. Each is asked by the persona whose remit is nearest to it."""
    questions, assumptions = [], []
    for place, draft in enumerate({plain(draft.text): draft for draft in drafts}.values()):
        need = Need(id=f"q{place + 1}", **dict(draft) | {"look_up": draft.look_up or draft.text})
        asked = set(terms(f"{draft.text} {draft.why}"))
        shared = [len(asked.intersection(map(stem, content_words(persona.remit)))) for persona in seated]
        questions.append(_question(need, [seated[shared.index(max(shared))].name], place))
        if assumption := _noted(need, [], look_up):
            assumptions.append(assumption)
    return questions, assumptions


def round_of(place: int) -> int:
    return place // QUESTIONS_A_ROUND + 1


def _question(need: Need, asked_by: list[str], place: int) -> ClarificationQuestion:
    wording = need.model_dump(include={"id", "text", "why", "options"})
    return ClarificationQuestion(**wording, asked_by=asked_by, round=round_of(place), if_skipped=_IF_SKIPPED)


def _needs_of(seated: Sequence[Persona], matter: str) -> list[tuple[Need, list[str]]]:
    """The needs that fit the request, each with who has it."""
    kind, _ = classify(matter)
    fitting: dict[str, dict[str, Need]] = {persona.name: {} for persona in seated}
    for persona in seated:
        for need in persona.must_know:
            if kind.name in (need.request_types or [kind.name]) and (not need.when or find_cues(matter, need.when)):
                fitting[persona.name].setdefault(need.id, need)
    # The personas take turns, so that the limit costs each its least pressing need and silences none.
    chosen: dict[str, Need] = {}
    for turn in zip_longest(*(needs.values() for needs in fitting.values())):
        for need in filter(None, turn):
            if need.id not in chosen or need not in shipped_needs():
                chosen[need.id] = need
    order = {need.id: place for place, need in enumerate(shipped_needs())}
    kept = list(chosen.values())[:MOST_QUESTIONS]
    kept.sort(key=lambda need: order.get(need.id, len(shipped_needs())))
    return [(need, [name for name, needs in fitting.items() if need.id in needs]) for need in kept]


def _stated(need: Need, text: str) -> Assumption | None:
    match = phrase_pattern(need.answered_by).search(text) if need.answered_by else None
    if not match:
        return None
    start, end = next((span for span in sentence_spans(text) if span[1] > match.start()), match.span())
    first = max(start, min(match.start() - _LONGEST_QUOTE // 2, end - _LONGEST_QUOTE))
    last = min(end, first + _LONGEST_QUOTE)
    quote = "…" * (first > start) + " ".join(text[first:last].split()) + "…" * (last < end)
    return Assumption(question_id=need.id, text=f"You said: “{quote}”", basis="request")


def _noted(need: Need, subject: list[str], look_up: LookUp) -> Assumption | None:
    """A wrong assumption costs more than a question, so recall's answer must also look like one to this need."""
    if not need.look_up:
        return None
    about_subject = "{subject}" in need.look_up
    if about_subject and not subject:
        return None
    found = look_up(need.look_up.replace("{subject}", " ".join(subject)))
    if not found:
        return None
    answer, source = found
    # A saved council lists what it assumed for skipped questions, which must not come back as the person's word.
    if source.generated or (need.note_says and not phrase_pattern(need.note_says).search(answer)):
        return None
    if about_subject and set(map(stem, subject)).isdisjoint(terms(f"{source.title} {source.heading} {answer}")):
        return None
    return Assumption(question_id=need.id, text=answer, basis="notes", source=source)
