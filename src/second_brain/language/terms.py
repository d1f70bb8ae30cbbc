"""Text to the terms that keyword search compares."""

import re
import threading
import tomllib
import unicodedata
from functools import cache, lru_cache
from itertools import repeat
from pathlib import Path

import Stemmer

ENGLISH = "english"
# The language of a note too short to tell. It is indexed as English, and searched as its collection's language too.
UNTOLD = ""
# Kana, Hangul, Thai and Han put no spaces between words, or glue endings on, so they are indexed as character pairs.
UNSPACED = "\u3041-\u30fa\u30fc\uac00-\ud7af\u0e01-\u0eff\u3400-\u9fff\uf900-\ufaff"
_IN_OTHER_SCRIPTS = frozenset(
    "arabic armenian chinese greek hebrew hindi japanese korean nepali persian russian tamil thai yiddish".split()
)
_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+"
_EMOJI = "[\u2600-\u27bf\u2b50\U0001f300-\U0001faff]"
_WORD = re.compile(rf"{_LETTERS}(?:[-_.]{_LETTERS})*(?:\+\+|#(?!\w))?|[{UNSPACED}]+|{_EMOJI}")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*(?:\+\+|#(?!\w))?")
_JOINT = re.compile("[-_.]")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652\u0591-\u05c7]")
# Unicode does not take these apart into a letter and an accent.
_SPELLINGS = dict(zip("øłđðħŧıæœþ", "o l d d h t i ae oe th".split(), strict=True))
_PLAIN_LETTERS = str.maketrans({letter.upper(): plain.title() for letter, plain in _SPELLINGS.items()} | _SPELLINGS)
_FRACTION_OR_POWER = re.compile(r"(\d?)([¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,9}[⁄/][₀-₉]+)|(\d)([⁰¹²³⁴-⁹⁻]+)")
_HAS_HUMPS = re.compile(r"[A-Z](?:(?<=[a-z\d].)|[A-Z][a-z]{2})")
_HUMP = re.compile(r"[A-Z]{2,}(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")
_BETWEEN_HUMPS = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SHORTEST_HUMP = 3
_LONGEST_WORD = 60
_stemmer_lock = threading.Lock()


def _word_lists(name: str) -> dict[str, frozenset[str]]:
    lists = tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return {key: frozenset(text.split()) for key, text in lists.items()}


STOP_WORDS = _word_lists("stop_words.toml")
LANGUAGE_NAMES = {code: name for name, codes in _word_lists("languages.toml").items() for code in codes}
_BASE_FORMS = {form: base for base, forms in _word_lists("irregular_words.toml").items() for form in forms}


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def plain_letters(text: str) -> str:
    """Letters such as ø and ł, fractions and powers, as they are typed on an English keyboard."""
    if text.isascii():
        return text
    return _FRACTION_OR_POWER.sub(_typed_number, text).translate(_PLAIN_LETTERS)


def _typed_number(found: re.Match[str]) -> str:
    typed = f"{found[1]} {found[2]}".lstrip() if found[2] else f"{found[3]}^{found[4]}"
    return unicodedata.normalize("NFKC", typed).replace("⁄", "/").replace("−", "-")


def fold(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", plain_letters(text)).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """Folded words. An identifier such as `gpt-4` gives its parts and also itself."""
    found: list[str] = []
    is_ascii = text.isascii()
    for word in (_ASCII_WORD if is_ascii else _WORD).findall(fold(text)):
        if not (is_ascii or word.isascii()) and _UNSPACED_CHARACTER.match(word):
            found += [word[at : at + 2] for at in range(len(word) - 1)]
            # A single Han character or Korean syllable is often a word.
            found += [character for character in word if character >= "\u3400" or len(word) == 1]
        elif len(word) <= _LONGEST_WORD:
            if not word.isalnum() and len(parts := _JOINT.split(word)) > 1:
                found += parts
            found.append(word)
    return found


@cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    return Stemmer.Stemmer(language, 0) if language in Stemmer.algorithms() else None


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = ENGLISH) -> str:
    # Latin words among other scripts are nearly always English.
    if language == UNTOLD or (word.isascii() and language in _IN_OTHER_SCRIPTS):
        language = ENGLISH
    return _stems([word], language)[0] if word.isalpha() else word


def stems_of_guesses(guesses: list[str], language: str) -> list[str]:
    """Of ASCII letters alone. Most are no words, and would crowd those that `stem` remembers."""
    return _stems(guesses, ENGLISH if language == UNTOLD or language in _IN_OTHER_SCRIPTS else language)


def _stems(plain: list[str], language: str) -> list[str]:
    if (stemmer := _stemmer(language)) is None:
        return plain
    with _stemmer_lock:
        found = stemmer.stemWords(map(_BASE_FORMS.get, plain, plain) if language == ENGLISH else plain)
    return [its or word for its, word in zip(found, plain, strict=True)]


def terms(text: str, language: str = ENGLISH) -> list[str]:
    """A camelCase name also gives its parts. `words` does not, or a question on GitHub would ask for a hub."""
    found = words(text)
    if _HAS_HUMPS.search(text):
        names = [name for name in re.findall(_LETTERS, text) if len(name) <= _LONGEST_WORD and _HAS_HUMPS.search(name)]
        found += [fold(hump) for name in names for hump in _HUMP.findall(name) if len(hump) >= _SHORTEST_HUMP]
    return list(map(stem, found, repeat(language)))


def with_humps_apart(parts: tuple[str, ...], wanted: frozenset[str]) -> tuple[str, ...]:
    """A camelCase name as separate words, where a wanted term is only to be had inside it, where models miss it."""
    if not _HAS_HUMPS.search(whole := " ".join(parts)):
        return parts
    hidden = wanted.intersection(terms(whole)).difference(map(stem, words(whole)))

    def apart(name: re.Match[str]) -> str:
        return name[0] if hidden.isdisjoint(terms(name[0])) else _BETWEEN_HUMPS.sub(" ", name[0])

    return tuple(re.sub(_LETTERS, apart, part) for part in parts) if hidden else parts


def content_words(text: str, language: str = ENGLISH) -> list[str]:
    """The distinct words that carry meaning, in order."""
    small = STOP_WORDS.get(language, STOP_WORDS[ENGLISH])
    return [word for word in dict.fromkeys(words(text)) if word not in small]


def count_words(text: str) -> int:
    """Length in words, taking two unspaced characters as one."""
    unspaced = 0 if text.isascii() else len(_UNSPACED_CHARACTER.findall(text))
    return len(text.split()) + unspaced // 2
