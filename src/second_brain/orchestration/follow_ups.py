"""What a question means, given the conversation. It needs nothing but the turns' text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from second_brain.contracts import ConversationTurn, FollowUp
from second_brain.contracts.context_packet import MAX_QUERY_CHARACTERS
from second_brain.language.phrasing import bare, loose_pronoun, names_in, noun_phrases, subject_words, unnamed_things
from second_brain.language.terms import stem, terms
from second_brain.orchestration.options import offered_options, picked_options
from second_brain.orchestration.wording import SAY_MORE

REMEMBERED_TURNS = 12
_CONTEXT_WORDS = 60
_PLAIN_QUESTION_WORDS = 4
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
    if rest.lower().startswith("the other") and chosen in previous.options:
        return _picking(previous, previous.options[previous.options.index(chosen) - 1], previous.options)
    if rest.lower().startswith("the other"):
        return Meaning(previous.query, rest.strip(" ?.!"), FollowUp(rejected=reply.content, asked_back=not options))
    if asked_back and len(subject_words(rest)) <= 2 and _names_the_unnamed(previous.query, rest):
        return Meaning(_naming(previous.query, rest), "", FollowUp(asked_back=True))
    answered = reply.action_taken != "fallback" and not options
    answer = " ".join(_CITATION.sub("", reply.content).split()[: _CONTEXT_WORDS * answered])
    context = f"{previous.shown} {answer}"
    meaning = _rewritten(rest, previous, answer, continues=bool(lead), corrects=bool(correction))
    # Only a whole question that shares no word with the last exchange is a change of subject.
    own = {stem(word) for word in subject_words(rest)}
    if (
        not meaning
        and own.isdisjoint(terms(context))
        and _WHOLE_QUESTION.match(rest)
        and (len(own) > 1 or noun_phrases(rest))
    ):
        return Meaning(query)
    meaning = meaning or Meaning(query)
    # A new name must not be pulled back to the old one.
    new_name = set(names_in(meaning.query)) - set(names_in(f"of {context}", at_start=True))
    swapped = lead and not meaning.subject and set(names_in(previous.query)) - set(names_in(meaning.query))
    follow_up = FollowUp(context="" if swapped else context, chosen="" if swapped or new_name else chosen)
    return Meaning(meaning.query[:MAX_QUERY_CHARACTERS], meaning.subject, follow_up, previous.options)


def _picking(previous: Meaning, chosen: str, options: tuple[str, ...]) -> Meaning:
    return Meaning(previous.query, chosen, FollowUp(chosen=chosen, asked_back=True), options)


def _again(previous: Meaning, **changes: object) -> Meaning:
    return replace(previous, follow_up=previous.follow_up.model_copy(update=changes))


def _rewritten(rest: str, previous: Meaning, answer: str, *, continues: bool, corrects: bool) -> Meaning | None:
    """The question made whole, or None when it stands by itself."""
    own, subject = subject_words(rest), _subject(previous)
    if not set(own) - _ABOUT_THE_ANSWER:
        if re.match(r"why|how come", rest, re.IGNORECASE):
            return Meaning(f"Why {_lower_first(_OPENING.sub('', previous.query))}", previous.subject)
        if "example" in rest.lower():
            return Meaning(_adding(previous.query, "example"), previous.subject)
        if re.search(r"\b(more|else|elaborate|go on)\b", rest, re.IGNORECASE) and subject:
            return Meaning(f"Tell me about {subject}")
    if subject and (pronoun := loose_pronoun(rest)):
        word = bare(pronoun[0])
        # In long questions the guess at the subject is too often wrong to be written into them.
        if max(len(subject_words(previous.query)), len(own) + 1, len(subject.split())) > _PLAIN_QUESTION_WORDS:
            return Meaning(rest, subject)
        if word in ("he", "him", "his", "she", "her"):
            subject = next(iter(names_in(previous.shown) + names_in(answer, at_start=True)), subject)
        elif re.match(r"what (did|do|does|am|have|has|should)\b", previous.query, re.IGNORECASE):
            # "It" is then the thing in the answer, which only the context has.
            return Meaning(rest, subject)
        return Meaning(_in_place_of(pronoun, subject))
    if continues and own and not _WHOLE_QUESTION.match(rest):
        fragment = rest.strip(" ?.!")
        if (which := re.fullmatch(r"the (.+) one", fragment)) and not names_in(previous.query) and " " in subject:
            return Meaning(previous.query.replace(subject, f"the {which[1]} {subject.split()[-1]}"))
        new, old = names_in(fragment, at_start=True), names_in(previous.query)
        if new and re.search("['’]s$", fragment) and re.search(r"\b(my|our)\b", previous.query):
            return Meaning(re.sub(r"\b(my|our)\b", lambda _: fragment, previous.query, count=1))
        if old and len(own) <= max(len(new), 1) + ("one" in own) and (new or len(fragment.split()) == 1):
            return Meaning(previous.query.replace(old[-1], new[0] if new else fragment))
        if len(own) <= 2 and (new or corrects or re.match(r"(in|on|for|at|last|this|during) ", fragment)):
            return Meaning(_adding(previous.query, fragment))
        plain = len(own) <= _PLAIN_QUESTION_WORDS and len(fragment.split()) <= 2 * _PLAIN_QUESTION_WORDS
        return Meaning(f"What about {fragment}?" if plain else rest, subject)
    if not own:
        return Meaning(_adding(rest, subject))
    points = any(not phrase.lower().startswith("the ") for phrase in unnamed_things(rest))
    verb_alone = len(own) == 1 and re.fullmatch(r"(who|what) \w+\W*", rest, re.IGNORECASE)
    return Meaning(rest, subject) if points or verb_alone else None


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
