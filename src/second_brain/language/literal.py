"""A person's exact words as regular expressions that Python and Postgres read alike, whatever the locale."""

import re
import unicodedata

from second_brain.language.terms import composed

# Digits, and the Latin, Greek and Cyrillic letters with their accents. Other scripts need not part words by spaces.
_IN_A_WORD = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f]"
_SPACE = "[ \t\r\n\u00a0\u202f]+"
_NUMBER = re.compile(r"([+-]?)([0-9]+)(?:\.([0-9]*))?")


def phrase_pattern(phrase: str) -> str:
    """Whole words, in any case, and with any spacing or line break between them."""
    words = composed(phrase).split()
    first = words[0][0]
    pattern = _SPACE.join("".join(map(_any_case, word)) for word in words)
    if re.match(_IN_A_WORD, first):
        letter = _any_case(first)
        # Python skips ahead quickly only when a pattern starts with its letter, and looks back only by a fixed width.
        start = f"{letter}(?<!{_IN_A_WORD}.)" if first.isascii() else f"(?<!{_IN_A_WORD}){letter}"
        pattern = start + pattern.removeprefix(letter)
    return pattern + (f"(?!{_IN_A_WORD})" if re.match(_IN_A_WORD, words[-1][-1]) else "")


def number_pattern(text: str) -> str | None:
    """A whole text that is the same number, as 5.0 is 5. None if `text` is no plain number."""
    if not (number := _NUMBER.fullmatch(text)):
        return None
    sign, decimals = "-" if number[1] == "-" else "[+]?", (number[3] or "").rstrip("0")
    # Leading zeros stay, since 007 is a code.
    return f"^{sign}{number[2]}" + (f"[.]{decimals}0*$" if decimals else "(?:[.]0*)?$")


def _any_case(character: str) -> str:
    cases = {character, character.lower(), character.upper(), character.upper().lower()}
    cases |= {"ς"} if "σ" in cases else set()
    forms = sorted(map(re.escape, cases | {unicodedata.normalize("NFD", case) for case in cases}))
    return forms[0] if len(forms) == 1 else f"(?:{'|'.join(forms)})"
