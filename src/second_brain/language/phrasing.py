"""The little English grammar that questions need: names, noun phrases and pronouns."""

import re

from second_brain.language.dates import MONTHS
from second_brain.language.terms import ENGLISH, STOP_WORDS, content_words, fold

_TOKEN = re.compile(r"[^\W_](?:[\w+#]|[-.](?=\w))*(?:['’]\w+)?|[^\w\s]")
_SMALL = STOP_WORDS[ENGLISH]
# Words about asking, not about the subject.
FILLER = frozenset(
    "tell show know explain give mention mentioned say said kind kinds type types sort thing things ok okay "
    "thanks thank hi hello hey please remember remind wondering want need like anything something details "
    "exactly actually really likely well yes yeah note notes wrote write written get got".split()
)
_WEEKDAYS = frozenset("monday tuesday wednesday thursday friday saturday sunday".split())
_DETERMINERS = frozenset("the a an my our your his her their its this that these those".split())
_BEFORE_NOUNS = _DETERMINERS | set("of for about in on at with from is are was were what which many much".split())
_BEFORE_VERBS = frozenset("i we you he she they it to who".split())
PERSONAL_PRONOUNS = frozenset("he him his she her".split())
_PRONOUNS = PERSONAL_PRONOUNS | set("it its they them their".split())
_POINTERS = frozenset("this that these those".split())
# In "is the shop still open?", what is said of a thing follows it with no small word between.
_PREDICATE = re.compile(
    r"(\w+ \S+.*?) (?:still|already|yet|ever|perhaps|maybe|now|\w{4,}ly|open|closed|due|ready|left)\b.*", re.IGNORECASE
)
_TIMES = frozenset("morning afternoon evening week weekend month quarter year time way summer winter".split())


def tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


def bare(token: str) -> str:
    """Folded, without a possessive or a contraction."""
    return folded if (folded := fold(token)).isalnum() else re.sub(r"['’]\w+$", "", folded)


def subject_words(text: str) -> list[str]:
    return [word for word in content_words(text) if word not in FILLER]


def names_in(text: str, *, at_start: bool = False) -> list[str]:
    """Capitalised words that are not dates. A sentence's first word counts only if `at_start`."""
    found, first = [], True
    for token in tokens(text):
        if token[0][0].isupper() and (at_start or not first) and len(word := bare(token[0])) > 1:
            ordinary = word in _SMALL or word in FILLER or word in MONTHS or word in _WEEKDAYS
            found += [] if ordinary else [re.sub(r"['’]\w+$", "", token[0])]
        first = token[0] in ".?!:"
    return found


def noun_phrases(question: str) -> list[str]:
    """Runs of content words that stand where nouns do, each with its determiner."""
    parts = tokens(question)
    words = [bare(part[0]) for part in parts]
    phrases, at = [], 0
    while at < len(parts):
        end = at
        while end < len(parts) and words[end][:1].isalnum() and words[end] not in _SMALL | FILLER:
            end += 1
        before = words[at - 1] if at else ""
        if end > at and (before in _BEFORE_NOUNS or parts[at][0][0].isupper() or not at):
            last = end - 1
            # In "when does the lease end" and "when was the car serviced", the run's last word is the verb.
            opening = set(words[max(at - 2, 0) : at])
            active = opening & {"do", "does", "did", "will", "can"} and not opening & _BEFORE_VERBS
            passive = opening & {"was", "were", "is", "are"} and words[last].endswith("ed")
            if last > at and (active or passive):
                last -= 1
            start = parts[at - 1] if before in _DETERMINERS else parts[at]
            phrases.append(question[start.start() : parts[last].end()])
        at = max(end, at + 1)
    return phrases


def named_things(question: str) -> list[str]:
    """The phrases that are surely things: those with a determiner, and names."""
    phrases = [phrase for phrase in noun_phrases(question) if bare(phrase.split()[0]) in _DETERMINERS]
    return [_PREDICATE.sub(r"\1", phrase) for phrase in phrases] + names_in(question)


def loose_pronoun(question: str) -> re.Match[str] | None:
    """The first pronoun that nothing earlier in the question could stand for."""
    parts = tokens(question)
    words = [bare(part[0]) for part in parts]
    for at, word in enumerate(words):
        following = words[at + 1] if at + 1 < len(words) else "?"
        alone = word in _POINTERS and (
            not following.isalnum() or following in _SMALL or following in ("mean", "cost", "work")
        )
        if word not in _PRONOUNS and not (
            alone and (word != "that" or words[at - 1] in _SMALL | FILLER or at >= len(words) - 2)
        ):
            continue
        # "Is it possible to" and "how long does it take to" point at nothing.
        if word == "it" and {"to", "that"} & set(words[at + 2 : at + 4]):
            continue
        earlier = question[: parts[at].start()]
        things = [phrase for phrase in noun_phrases(earlier) if " " in phrase] or len(subject_words(earlier)) > 2
        if not names_in(earlier) and (not things or (word in ("him", "her") and not following.isalnum())):
            return parts[at]
    return None


def unnamed_things(question: str) -> list[str]:
    """Phrases such as "the actor" or "this language", which assume that one is already known."""
    found = []
    for phrase in noun_phrases(question):
        first, _, rest = phrase.partition(" ")
        after = question[question.index(phrase) + len(phrase) :]
        described = re.match(r"\s+(of|that|which|who|where|between|for|to|in|from|on|with|I|we)\b", after)
        if not rest or (rest != rest.lower() and first.lower() == "the") or re.search(r"\d", rest) or rest in _TIMES:
            continue
        if first.lower() == "this" or (first.lower() in ("the", "that", "these", "those") and not described):
            found.append(phrase)
    return found
