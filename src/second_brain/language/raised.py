"""Raised and lowered text in plain characters, so that 10² never reads as 102."""

import re

_RAISED = dict(zip("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True))
_LOWERED = dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
# An ordinal's ending, a sign or a footnote in brackets means the same on the line.
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|er|re|ème|\W*|\[.*\]")


def superscript(text: str) -> str:
    return text if _SAME_ON_THE_LINE.fullmatch(text.strip()) and text not in _RAISED else _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    if not (core := text.strip()):
        return text
    if set(core) <= forms.keys():
        return text.replace(core, "".join(forms[character] for character in core))
    return text.replace(core, sign + (core if core.isalnum() else f"({core})"))
