"""Where sentences start and end, and who speaks them."""

import re
from collections import Counter
from collections.abc import Collection

_BREAK = re.compile(
    r"""(?<=[.!?…])["'”’)\]*_]*(?=\s+[^\sa-z])"""
    r"""|[。！？；][”’」』）]*"""
    r"""|\n(?=[ \t>]*(?:\n|[-*+•]\s|\d+[.)]\s|\||\#|```|\**[A-Z][\w'. -]{0,30}:\**\s))"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|vs|No|Fig|Gen|Col|Lt|Inc|Co|ca?|approx|Nr|bzw|e\.g|i\.e|al)"
    r"|^[ \t>]*\d{1,3}|\b(?:am|den|vom|zum|im|des|der) \d\d?)\.\Z",
    re.MULTILINE,
)
_TURN = re.compile(
    r"^[ \t>*-]*+(?:\[?\d\d?:\d\d(?::\d\d)?\]?[ -]*)?\**((?:[A-ZÀ-Þ][\w'.-]{1,20} ?){1,3}?)\**"
    r"(?: \([^)\n]{1,20}\))?:\**[ \t]+(?=\S)",
    re.MULTILINE,
)
_LABELS = frozenset(
    "note example warning tip todo source question answer definition proof theorem pros cons pro con input "
    "output result action decision date status owner due step time total why goal problem solution".split()
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Offsets of each sentence, list item or table row, without the white space around it."""
    cuts = [0]
    for match in _BREAK.finditer(text):
        if match[0] == "\n" or not _ABBREVIATION.search(text, max(0, match.start() - 12), match.start()):
            cuts.append(match.end())
    spans = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def find_speakers(text: str) -> tuple[str, ...]:
    """The people in a transcript of `Name: words` lines, or none when the text is not one."""
    turns = [name for name in _TURN.findall(text) if name.lower() not in _LABELS]
    counts = Counter(turns)
    is_transcript = len(counts) >= 2 and len(turns) >= max(3, 1.5 * len(counts))
    if not is_transcript or len(turns) * 4 < text.count("\n\n"):
        return ()
    return tuple(sorted(counts))


def turn_starts(text: str, speakers: Collection[str]) -> list[tuple[int, int, str]]:
    """For each turn: where its line starts, where its words start, and whose it is."""
    return [(m.start(), m.end(), m[1]) for m in _TURN.finditer(text) if m[1] in speakers] if speakers else []
