"""Which language a text is in."""

import re
from collections.abc import Collection
from itertools import groupby

import gcld3

from second_brain.language.terms import ENGLISH, LANGUAGE_NAMES, composed

_SAMPLE_BYTES = 1000
# On a few words the detector is often sure and wrong: it needs a sentence, or half of one and no doubt.
_SENTENCE_BYTES = 70
_PHRASE_BYTES = 28
_NO_DOUBT = 0.99
_NO_WORD = re.compile(r"[\d_/\\=<>{}@]|\w\.\w|^\W+$")
_detector = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=_SAMPLE_BYTES)
# The detector throws repetitive text away. With nothing left it still names a language, and calls that reliable.
_FROM_NOTHING = _detector.FindLanguage(b"").probability


def detect_language(text: str, default: str = ENGLISH, expected: Collection[str] = (ENGLISH,)) -> str:
    """`default` if the text is too short to tell. A few words are enough to tell an `expected` language."""
    prose = _prose(text[: 4 * _SAMPLE_BYTES])
    data = prose.encode(errors="ignore")
    guess = _detector.FindLanguage(data)
    # In another script, a doubt is between near neighbours, and either is better than the default.
    trusted = guess.is_reliable or len(data) > 1.5 * len(prose)
    # A code such as ru-Latn is a language out of its own script, and mostly a wrong guess.
    if guess.probability == _FROM_NOTHING or not trusted or "-" in guess.language:
        return default
    language: str = LANGUAGE_NAMES.get(guess.language, guess.language)
    needed = _PHRASE_BYTES if guess.probability >= _NO_DOUBT else _SENTENCE_BYTES
    return language if language in expected or len(data) >= needed else default


def _prose(text: str) -> str:
    """Without identifiers, addresses, symbols and runs of names, which are the same in every language.

    Each word comes once: a list that repeats two words says no more than they do.
    """
    words = [word for word in composed(text).split() if not (word.isascii() and _NO_WORD.search(word))]
    runs = ((capital, list(run)) for capital, run in groupby(words, lambda word: word.lstrip("[(*\"'")[:1].isupper()))
    spellings: dict[str, str] = {}
    for word in (word for capital, run in runs if not capital or len(run) < 3 for word in run):
        if letters := "".join(filter(str.isalpha, word)):
            spellings.setdefault(letters, word)
    return " ".join(spellings.values())
