"""Which personas sit on a request, and why. The same request always seats the same ones."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from second_brain.contracts.council import PersonaSelection
from second_brain.council.cues import find_cues, plain
from second_brain.council.personas import Persona
from second_brain.council.request_types import GENERAL, REQUEST_TYPES, RequestType, classify
from second_brain.errors import InvalidInputError

FEWEST_SEATS = 3
MOST_SEATS = 5
MOST_NAMED = 8

_SUMMONS = r"ask|consult|include|invite|bring in|seat|hear from|(?:input|views?|opinions?|advice) (?:from|of)|play"
_REFUSAL = r"(?:don['’]?t|do not|no need to) (?:ask|consult|include|invite|seat)|leave out|exclude"
# Only an order can name a persona that does not exist: "Should I ask the tax expert?" names nobody.
_ORDER = re.compile(
    r"(?:^|[.?!] )(?:please )?ask the ((?:[\w'’]+ ){1,2}(?:expert|persona)\b|[\w'’]+(?: [\w'’]+)?(?=:))", re.IGNORECASE
)


def select(request: str, personas: Sequence[Persona], named: Sequence[str] = ()) -> PersonaSelection:
    """Seat exactly those `named`, or else three to five, starting with any whom the request asks for.

    Raises:
        InvalidInputError: a name is unknown, or too many are given.
    """
    matter, wanted, unwanted = read_summons(request, personas)
    kind, words = classify(matter)
    asked_for = named or [*(persona.name for persona in wanted), *_ORDER.findall(matter)]
    seated = list({persona.name: persona for persona in (_find(name, personas) for name in asked_for)}.values())
    if len(seated) > MOST_NAMED:
        raise InvalidInputError(f"A council seats at most {MOST_NAMED} personas (got {len(seated)}).")
    reasons = [f"You asked for {_listed([persona.name for persona in seated])}."] if seated else []
    if not named:
        free = [persona for persona in personas if persona not in seated and persona not in unwanted]
        added, why = _fill(matter, kind, words, free, len(seated))
        seated, reasons = seated + added, reasons + why
    participants = [persona.participant for persona in seated]
    return PersonaSelection(request_type=kind.name, participants=participants, reason=" ".join(reasons))


def read_summons(request: str, personas: Sequence[Persona]) -> tuple[str, list[Persona], list[Persona]]:
    """The request without phrases such as "ask the architect", then whom they ask for and whom they turn away."""
    by_name = _by_name(personas)
    spellings = (name.replace("s ", "['’]?s ").replace(" ", "[ -]") for name in sorted(by_name, key=len, reverse=True))
    name = rf"\b(?:{'|'.join(spellings)})\b"
    group = rf"(?:the )?{name}(?:(?:,? and|,| &) (?:the )?{name}){{0,20}}"
    summons = re.compile(
        rf"\b(?P<no>{_REFUSAL}) {group}"
        # In "should I ask the tech lead", it is a real colleague who would be asked.
        rf"|(?<!should i )(?<!should we )\b(?:{_SUMMONS}) {group}(?= *(?:[^\w ]|$)| (?:about|whether|if|what|how|why"
        r"|which|when|to|for|on|too|as|in|and|should|is|please|persona)\b)"
        rf"|\bwhat (?:do|does|would) {group} (?:think|say|make|advise|recommend)\b"
        rf"|{group}['’]s (?:view|opinion|take|advice|perspective)\b|^{group}:|@{name}",
        re.IGNORECASE,
    )
    wanted: dict[str, Persona] = {}
    unwanted: dict[str, Persona] = {}
    request = " ".join(request.split())
    for phrase in summons.finditer(request):
        for found in re.findall(name, phrase[0], re.IGNORECASE):
            if persona := by_name.get(plain(found)):
                (unwanted if phrase["no"] else wanted)[persona.name] = persona
    return summons.sub("", request), list(wanted.values()), list(unwanted.values())


def _fill(
    matter: str, kind: RequestType, words: list[str], free: list[Persona], taken: int
) -> tuple[list[Persona], list[str]]:
    """Those who sit on this type of request, then those whom its words call for, then generalists."""
    cues = {persona.name: find_cues(matter, persona.cues) for persona in free}
    ranked = sorted(free, key=lambda persona: (-len(cues[persona.name]), len(persona.sits_on), persona.name))
    room = max(0, MOST_SEATS - taken)
    regulars = [persona for persona in ranked if kind.name in persona.sits_on][:room]
    others = [persona for persona in ranked if persona not in regulars]
    called = [persona for persona in others if _is_called(persona, kind, cues[persona.name])][: room - len(regulars)]
    generalists = sorted((p for p in others if p not in called), key=lambda p: GENERAL not in p.sits_on)
    spare = generalists[: max(0, FEWEST_SEATS - taken - len(regulars) - len(called))]

    reasons = []
    if regulars:
        shown = f" ({_quoted(words)})" if words else ""
        reasons.append(f"The request is about {kind.about}{shown}, which seats {_listed([p.name for p in regulars])}.")
    reasons += [f"{persona.name} joins because it mentions {_quoted(cues[persona.name])}." for persona in called]
    if spare:
        reasons.append(f"The other seats go to {_listed([persona.name for persona in spare])}.")
    return regulars + called + spare, reasons


def _is_called(persona: Persona, kind: RequestType, cues: list[str]) -> bool:
    """Outside its own sphere one word is not enough: a security deposit is no matter for the Security Expert."""
    spheres = {REQUEST_TYPES[name].sphere for name in persona.sits_on}
    at_home = kind.sphere == "any" or not spheres or kind.sphere in spheres
    return len(cues) >= (1 if at_home else 2)


def _by_name(personas: Sequence[Persona]) -> dict[str, Persona]:
    aliases = {plain(alias): persona for persona in personas for alias in persona.aliases}
    return aliases | {plain(persona.name): persona for persona in personas}


def _find(name: str, personas: Sequence[Persona]) -> Persona:
    by_name, wanted = _by_name(personas), plain(name).removeprefix("the ")
    if persona := by_name.get(plain(name)) or by_name.get(wanted):
        return persona
    closest = sorted(by_name, key=lambda known: -SequenceMatcher(None, wanted[:60], known).ratio())
    nearest = list(dict.fromkeys(by_name[known].name for known in closest))[:3]
    raise InvalidInputError(f"There is no persona {name[:60]!r}. The nearest are {_listed(nearest)}.")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _quoted(words: list[str]) -> str:
    return ", ".join(f'"{word}"' for word in words[:3])
