"""Words and turns of phrase that show what a request is about, and what it already states."""

import re
from collections.abc import Sequence
from functools import lru_cache

from second_brain.language.terms import fold

_NUMBER = r"(?:\d[\d,.]{0,12}|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty)"
_SPAN = rf"(?:{_NUMBER}|an?|a few)[ -](?:more )?(?:hour|day|week|fortnight|sprint|month|quarter|year)s?"
_DAY = (
    r"(?:(?:the )?(?:end|start|middle) of )?(?:the |this |next |early |mid-|late )?(?:\d\d?(?:st|nd|rd|th)? (?:of )?)?"
    r"(?:january|february|march|april|may|june|july|august|september|october|november|december|q[1-4]|20\d\d"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|christmas|easter|spring|summer|autumn|winter"
    r"|(?:the|this|next|end of) (?:week|month|quarter|year))"
)
_MONEY = r"(?:[£$€¥₹] ?\d[\d,.]{0,12}[km]?|\d[\d,.]{0,12}(?:k| ?(?:pounds|dollars|euros|usd|eur|gbp)))"
_PHRASES = {
    "number": _NUMBER,
    "span": _SPAN,
    "money": _MONEY,
    "deadline": rf"(?:by|before|due(?: on| in)?|(?:ends?|expires?|starts?|closes?) (?:on|in)) {_DAY}"
    rf"|(?:within|next|due in|(?:we|i) have|done in|live in|ready in|(?:ends?|expires?|is) in) {_SPAN}(?! of)"
    rf"|(?:we|i) have until {_DAY}|deadline(?: is|:| of)|no (?:fixed |hard |real )?(?:deadline|rush|hurry)",
    "budget": rf"(?:budget|afford|spend|up to|at most|no more than|under|capped at|limit)[^.?!\n]{{0,25}}?{_MONEY}"
    rf"|{_MONEY} (?:\w+ ){{0,2}}(?:budget|to spend|at most|max|all in)|no (?:extra |new )?(?:budget|money)",
    "goal": r"because|so that|so (?:we|i) can|in order to|(?:goal|aim|priority|objective|problem|point)s?(?: is| are|:)"
    r"|to (?:cut|reduce|lower|save|stop|avoid|speed up|minimi[sz]e|maximi[sz]e)|matters? most|(?:care|value) most"
    r"|most important|optimi[sz]\w+ for|(?:i|we) (?:mainly |mostly |just )?want (?:more|less|fewer|the \w+est)",
    "options": r"(?<!more )or(?! (?:not|so|more|less|something)\b)|versus|vs|instead of|rather than"
    r"|(?:choos\w+|choice|decid\w+|torn) (?:is )?between|(?:options?|alternatives?)(?: is| are|:| [a1]\b)",
    "constraint": r"must|cannot|can't|can only|ha(?:ve|s) to|needs? to (?:stay|keep|be)|at (?:most|least)|only have"
    r"|no more than|constraints?|required?|non-negotiable|won't|not allowed|frozen|without (?:losing|any)"
    r"|no (?:downtime|new|extra)",
    "situation": r"(?<!should )(?:we|i) (?:already |now |only )?(?:are|am|have|run|use|earn|pay|know|own|work|live|get)"
    r"|we're|i'm|currently|today|at the moment|right now|so far",
}


@lru_cache(maxsize=512)
def phrase_pattern(expression: str) -> re.Pattern[str]:
    """A regular expression for whole words in any case, where `<money>` and the like stand for stock phrases."""
    expanded = re.sub(f"<({'|'.join(_PHRASES)})>", lambda name: f"(?:{_PHRASES[name[1]]})", expression)
    return re.compile(rf"(?<!\w)(?:{expanded})(?!\w)".replace("'", "['’]"), re.IGNORECASE)


def plain(text: str) -> str:
    """Lower-case words with single spaces, so that "Devil’s-Advocate" and "devils advocate" are the same."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", fold(text))))


def find_cues(text: str, cues: Sequence[str]) -> list[str]:
    """The cues in `text`, as it words them. A cue matches its plural too, and `deploy*` any ending."""
    words = plain(text)
    found = (
        re.search(rf"\b{plain(cue)}" + (r"\w*" if cue.endswith("*") else r"(?:e?s)?\b"), words)
        for cue in cues
        # Most cues are absent, and this spares compiling a pattern for each.
        if plain(cue) and plain(cue) in words
    )
    return list(dict.fromkeys(match[0] for match in found if match))
