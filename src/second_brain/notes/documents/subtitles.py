"""Subtitles and transcripts (WebVTT, SubRip): each turn under its time and speaker."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from second_brain.notes.decoding import decode
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.inline import struck
from second_brain.notes.model import Outline, Place
from second_brain.notes.structure import OutlineBuilder

_WORDS_IN_A_TURN = 60
_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d)(?:[.,]\d+)?\s*-->")
_VOICE = re.compile(r"<v(?:\.\S+)? ([^<>]+)>|^(?:<[ibu]>|- ?|>> ?)*((?:[A-ZÀ-Þ][\w'.-]* ?){1,3}(?:\d+)?): ")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}")


class _Line(NamedTuple):
    number: int
    time: str
    speaker: str
    words: str


def read_subtitles(data: bytes) -> Outline:
    builder = OutlineBuilder()
    for turn in _turns(_spoken(decode(data).split("\n"))):
        number, time, speaker, _ = turn[0]
        builder.path.enter(1, f"{speaker} at {time}" if speaker else time)
        words = " ".join(line.words for line in turn)
        builder.add(f"{speaker}: {words}" if speaker else words, Place("line", number))
    return with_text(builder.finish(), "it holds no subtitles")


def _spoken(lines: list[str]) -> Iterator[_Line]:
    time = speaker = previous = ""
    is_rolling = any("<c>" in line for line in lines[:50])
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if timing := _TIMING.match(line):
            time, speaker = f"{int(timing[1] or 0)}:{timing[2]:0>2}:{timing[3]}", ""
        elif not line:
            time = ""
        elif time and not (line.strip().isdigit() and _TIMING.match(following)):
            if voice := _VOICE.search(line):
                speaker, line = html.unescape(voice[1] or voice[2]).strip(), line.replace(voice[0], "", 1)
            line = re.sub(r"<s>([^<>]*)</s>", lambda found: struck(found[1]), line)
            words = " ".join(html.unescape(_TAG.sub("", line)).split())
            # Automatic captions show each line again, above the next.
            if words and not (is_rolling and words == previous):
                yield _Line(number, time, speaker, previous := words)


def _turns(lines: Iterator[_Line]) -> Iterator[list[_Line]]:
    """A long turn is cut at the end of a sentence, so that its time stays near its words."""
    turn, length = list[_Line](), 0
    for line in lines:
        is_full = turn and length > _WORDS_IN_A_TURN * (1 if turn[-1].words[-1] in ".?!。" else 2)
        if turn and (is_full or line.speaker != turn[0].speaker):
            yield turn
            turn, length = [], 0
        turn.append(line)
        length += len(line.words.split())
    if turn:
        yield turn
