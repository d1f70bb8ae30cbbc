"""What a question means, given the conversation. It needs nothing but the turns' text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from second_brain.contracts import ConversationTurn, FollowUp
from second_brain.contracts.context_packet import MAX_QUERY_CHARACTERS
from second_brain.language.phrasing import (
    PERSONAL_PRONOUNS,
    bare,
    loose_pronoun,
    names_in,
    noun_phrases,
    subject_words,
    unnamed_things,
)
from second_brain.language.terms import terms
from second_brain.orchestration.leaning import leaning_of
from second_brain.orchestration.options import offered_options, picked_options
from second_brain.orchestration.wording import SAY_MORE

REMEMBERED_TURNS = 12
_CONTEXT_WORDS = 60
_TURNS_READ_AS_ONE = 5
_PLAIN_QUESTION_WORDS = 4
_LEANS, _SURELY_LEANS = 0.3, 0.8
_ACKNOWLEDGEMENT = re.compile(
    r"^(?:(?:ok(?:ay)?|thanks?(?: you)?|great|cool|right|i see|got it|good to know|wow|hmm+|oh|so"
    r"|then|also)\b[\s,.!]*)+",
    re.IGNORECASE,
)
_CORRECTION = re.compile(r"^(?:(?:no|nope|sorry)\b[\s,.!]*)*i meant?\b[\s,]*|^(?:no|nope)[,.!]\s*", re.IGNORECASE)
_CONTINUATION = re.compile(r"^(?:and\s+)?(?:what|how) about\s+|^(?:and|but|or)\s+", re.IGNORECASE)
_OPENING = re.compile(
    r"^(?:(?:what|which) \w+(?= (?:is|are|was|do|does|did)\b)|how \w+(?= (?:is|are|was|do|does|did)\b)|wh\w+|how)\s+",
    re.IGNORECASE,
)
_WHOLE_QUESTION = re.compile(
    r"(wh\w+|how|is|are|was|were|do|does|did|can|could|will|would|should|has|have)\b", re.IGNORECASE
)
_MORE = re.compile(
    r"(?:yes,? )?(?:please )?(?:(?:show|tell|give) (?:me )?)?(?:more|go on|continue|next|the rest)\b(?:,? please)?\W*",
    re.IGNORECASE,
)
_THE_OTHER = re.compile(r"the other( \w+){0,2}\W*", re.IGNORECASE)
_CITATION = re.compile(r"^\[\d\] .*$|\[\d\]", re.MULTILINE)
_ABOUT_THE_ANSWER = frozenset("example examples come one another elaborate go detail sure mean".split())


@dataclass(frozen=True)
class Meaning:
    query: str
    subject: str = ""
    """What the query leans on without saying so."""
    follow_up: FollowUp = field(default_factory=FollowUp)
    options: tuple[str, ...] = ()
    """Those that the note in `follow_up.chosen` was picked from."""

    @property
    def shown(self) -> str:
        return f"{self.query} ({self.subject})" if self.subject else self.query


def resolve(query: str, turns: Sequence[ConversationTurn]) -> Meaning:
    """Earlier questions are resolved again, in order, so that a chain of follow-ups keeps its subject."""
    previous, reply = None, None
    for turn in turns[-REMEMBERED_TURNS:]:
        if turn.role == "assistant":
            reply = turn
        elif turn.content.strip():
            previous, reply = _meaning(turn.content[:MAX_QUERY_CHARACTERS], previous, reply), None
    return _meaning(query, previous, reply)


def _meaning(query: str, previous: Meaning | None, reply: ConversationTurn | None) -> Meaning:
    query = " ".join(query.split())
    if previous is None or not query:
        return Meaning(query)
    reply = reply or ConversationTurn(role="assistant", content="")
    options, chosen = offered_options(reply), previous.follow_up.chosen
    asked_back = bool(options) or reply.action_taken == "clarify"
    said = _ACKNOWLEDGEMENT.sub("", query) or query
    correction = _CORRECTION.match(said)
    lead = correction or _CONTINUATION.match(said)
    rest = said[lead.end() :] if lead else said
    if picked := picked_options(query, options):
        return _picking(previous, picked[0] * (len(picked) == 1), tuple(options))
    if SAY_MORE in reply.content and _MORE.fullmatch(rest):
        return _again(previous, parts_shown=previous.follow_up.parts_shown + 1)
    if terms(query) == terms(previous.query):
        return replace(_again(previous, asked_back=asked_back, parts_shown=0), query=query)
    the_other = _THE_OTHER.fullmatch(rest)
    if the_other and chosen in previous.options:
        return _picking(previous, previous.options[previous.options.index(chosen) - 1], previous.options)
    if the_other and (correction or previous.options):
        return Meaning(previous.query, rest.strip(" ?.!"), FollowUp(rejected=reply.content, asked_back=not options))
    if asked_back and len(subject_words(rest)) <= 2 and _names_the_unnamed(previous.query, rest):
        return Meaning(_naming(previous.query, rest), "", FollowUp(asked_back=True))
    answered = reply.action_taken != "fallback" and not options
    answer = " ".join(_CITATION.sub("", reply.content).split()[: _CONTEXT_WORDS * answered])
    context = f"{previous.shown} {answer}"
    meaning = _rewritten(rest, previous, answer, continues=bool(lead), corrects=bool(correction)) or Meaning(query)
    # A new name must not be pulled back to the old one.
    new_name = set(names_in(meaning.query)) - set(names_in(f"of {context}", at_start=True))
    swapped = lead and not meaning.subject and set(names_in(previous.query)) - set(names_in(meaning.query))
    leaning = leaning_of(query)
    keeps_pick = leaning >= _LEANS and not (swapped or new_name)
    subject = meaning.subject or _subject(previous) * (meaning.query == query and leaning >= _SURELY_LEANS)
    turns = [*_leading_to(previous), query][-_TURNS_READ_AS_ONE:]
    follow_up = FollowUp(context="" if swapped else context, leaning=leaning, turns=turns, chosen=chosen * keeps_pick)
    return Meaning(meaning.query[:MAX_QUERY_CHARACTERS], subject, follow_up, previous.options)


def _picking(previous: Meaning, chosen: str, options: tuple[str, ...]) -> Meaning:
    asked = previous.follow_up
    follow_up = FollowUp(leaning=asked.leaning, turns=asked.turns, chosen=chosen, asked_back=True)
    return Meaning(previous.query, chosen, follow_up, options)


def _leading_to(meaning: Meaning) -> list[str]:
    turns = meaning.follow_up.turns or [meaning.query]
    return turns if meaning.follow_up.leaning >= _SURELY_LEANS else turns[-1:]


def _again(previous: Meaning, **changes: object) -> Meaning:
    return replace(previous, follow_up=previous.follow_up.model_copy(update=changes))


def _rewritten(rest: str, previous: Meaning, answer: str, *, continues: bool, corrects: bool) -> Meaning | None:
    """The question made whole, where that is safe. Elsewhere the context does the work."""
    own, subject = subject_words(rest), _subject(previous)
    if not set(own) - _ABOUT_THE_ANSWER:
        if re.match(r"why|how come", rest, re.IGNORECASE):
            return Meaning(f"Why {_lower_first(_OPENING.sub('', previous.query))}", previous.subject)
        if "example" in rest.lower():
            return Meaning(_adding(previous.query, "example"), previous.subject)
        if re.search(r"\b(more|else|elaborate|go on)\b", rest, re.IGNORECASE) and subject:
            return Meaning(f"Tell me about {subject}")
    if pronoun := loose_pronoun(rest):
        meant = _meant_by(bare(pronoun[0]), previous, answer)
        plain = meant and len(own) < _PLAIN_QUESTION_WORDS
        return Meaning(_in_place_of(pronoun, meant)) if plain else Meaning(rest, subject)
    if continues and own and not _WHOLE_QUESTION.match(rest):
        return _continued(rest.strip(" ?.!"), previous, corrects=corrects)
    return None if own else Meaning(_adding(rest, subject))


def _meant_by(pronoun: str, previous: Meaning, answer: str) -> str:
    """Empty unless only one thing can be meant."""
    if pronoun in PERSONAL_PRONOUNS:
        names = set(names_in(previous.shown)) or set(names_in(answer, at_start=True))
        return names.pop() if len(names) == 1 and not previous.query.lower().startswith("who") else ""
    phrases = [phrase for phrase in noun_phrases(previous.query) if subject_words(phrase)]
    # After "how do I…" or "what did I…", "it" is the deed or the answer.
    is_plain = len(phrases) == 1 and not re.search(r"\b(i|we)\b", previous.query, re.IGNORECASE)
    return phrases[0] if is_plain else ""


def _continued(fragment: str, previous: Meaning, *, corrects: bool) -> Meaning:
    """ "And Tom?" asks the last question of somebody else, and "and in May?" of another time."""
    own, subject = subject_words(fragment), _subject(previous)
    new, old = names_in(fragment, at_start=True), names_in(previous.query)
    if (which := re.fullmatch(r"the (.+) one", fragment)) and not old and " " in subject:
        return Meaning(previous.query.replace(subject, f"the {which[1]} {subject.split()[-1]}"))
    if new and re.search("['’]s$", fragment) and re.search(r"\b(my|our)\b", previous.query):
        return Meaning(re.sub(r"\b(my|our)\b", lambda _: fragment, previous.query, count=1))
    if old and len(own) <= max(len(new), 1) + ("one" in own) and (new or len(fragment.split()) == 1):
        return Meaning(previous.query.replace(old[-1], new[0] if new else fragment))
    if len(own) <= 2 and (new or corrects or re.match(r"(in|on|for|at|last|this|during) ", fragment)):
        return Meaning(_adding(previous.query, fragment))
    return Meaning(f"What about {fragment}?", subject)


def _in_place_of(pronoun: re.Match[str], subject: str) -> str:
    word, after = bare(pronoun[0]), pronoun.string[pronoun.end() :]
    owns = word in ("its", "his", "their") or (word == "her" and bool(subject_words(after[:12])))
    ending = "'s" if owns else " is" if re.search("['’]s$", pronoun[0]) else ""
    return pronoun.string[: pronoun.start()] + subject + ending + after


def _subject(meaning: Meaning) -> str:
    """What a question is about: its phrase with a name in it, else its longest."""
    phrases = [phrase for phrase in noun_phrases(meaning.query) if subject_words(phrase)]
    if not phrases:
        return meaning.subject or " ".join(subject_words(meaning.query)[:4])
    return max(reversed(phrases), key=lambda p: (bool(names_in(f"of {p}")), min(len(p.split()), 2)))


def _lower_first(text: str) -> str:
    return text[0].lower() + text[1:] if _WHOLE_QUESTION.match(text) else text


def _adding(question: str, words: str) -> str:
    if set(terms(words)) <= set(terms(question)):
        return question
    body = question.rstrip("?.! ")
    return f"{body} {' '.join(words.split())}{question[len(body) :]}"[:MAX_QUERY_CHARACTERS]


def _names_the_unnamed(question: str, reply: str) -> bool:
    vague = loose_pronoun(question) or unnamed_things(question)
    return bool(vague and subject_words(reply)) and not _WHOLE_QUESTION.match(reply) and "?" not in reply


def _naming(question: str, name: str) -> str:
    if pronoun := loose_pronoun(question):
        return _in_place_of(pronoun, name.strip(" .!"))[:MAX_QUERY_CHARACTERS]
    return _adding(question, name.strip(" .!"))
