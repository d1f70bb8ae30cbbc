"""Finds the sentence, and with the reader the very words, that answer a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from second_brain.encoders.reader import Reader
from second_brain.language.dates import spoken_date
from second_brain.language.markup import for_models
from second_brain.language.terms import count_words
from second_brain.providers.protocol import Hit
from second_brain.recall.ranking import Ranked
from second_brain.recall.reading.statements import Reading, Statement

ANSWER_WORDS = 55
# A sentence that fits a little better does not outweigh a passage that ranks clearly higher.
_RANK_WEIGHT = 0.7
_CODE_LINES = 14
_SELF = {"i": "{}", "me": "{}", "my": "{}'s", "i'm": "{} is", "i've": "{} has", "i'll": "{} will", "i'd": "{} would"}
_SELF_WORD = re.compile(r"\b(?:I(?:['’](?:m|ve|ll|d))?|[Mm]y|me)\b")


@dataclass(frozen=True)
class Answer:
    statement: Statement
    span: str | None = None
    margin: float | None = None
    """How much the reader prefers the span to saying that there is no answer."""


def answer_by_words(best: Sequence[Ranked], reading: Reading) -> Answer:
    scored = [(reading.best_statement(entry.hit), entry.score) for entry in best]
    return Answer(max(scored, key=lambda pair: reading.fit(pair[0]) + _RANK_WEIGHT * pair[1])[0])


def answer_by_reader(hit: Hit, question: str, reading: Reading, reader: Reader) -> Answer:
    statements = reading.statements(hit)
    dated = f", {spoken_date(hit.date)}" if hit.dated and hit.date and reading.question.wants == "date" else ""
    text, starts = f"{hit.label}{dated}. {'' if hit.speakers else hit.context}".strip(), []
    for at, statement in enumerate(statements):
        if statement.speaker and (not at or statements[at - 1].turn != statement.turn):
            text += f" {statement.speaker}:"
        starts.append(len(text))
        text += f" {_in_third_person(statement)}"
    span = reader.read(question, text)
    by_words = reading.best_statement(hit)
    if span is None or span.start < starts[0]:
        return Answer(by_words, None, span.margin if span else None)
    statement = statements[sum(start <= span.start for start in starts) - 1]
    if statement.only_points or (statement is not by_words and _needs_no_span(by_words, reading)):
        return Answer(by_words, None, span.margin)
    words = text[span.start : span.end].strip(" ,;:")
    return Answer(statement, words if words and words in hit.text else None, span.margin)


def _needs_no_span(statement: Statement, reading: Reading) -> bool:
    """The reader was trained on questions of fact, and picks at random for a definition or bare keywords."""
    return reading.question.wants == "keywords" or reading.is_definition(statement)


def _in_third_person(statement: Statement) -> str:
    """The reader cannot tell who "I" is in a transcript, so it is told."""
    if not (name := statement.speaker):
        return for_models(statement.text) if statement.is_code else statement.text
    return _SELF_WORD.sub(lambda m: _SELF[m[0].lower().replace("’", "'")].format(name), statement.text)


def quotation(statement: Statement, reading: Reading, span: str | None = None) -> str:
    """A statement as a reply shows it: with its speaker, and what it needs to make sense."""
    statements = reading.statements(statement.hit)
    at = statements.index(statement)
    if statement.is_code:
        return _code(statement)
    if statement.text.startswith("|"):
        return _table_row(statement, statements[:at])
    text = _around(statement.text, span)
    leans = re.match(r"(It|They|He|She|This|That|These|Those|So|Then|But)\b", text)
    if leans and at and (before := statements[at - 1]).turn == statement.turn and not before.is_code:
        text = f"{before.text} {text}" if count_words(before.text + text) < ANSWER_WORDS else text
    # One more sentence is a hedge when the exact words are not known.
    spare = int(reading.question.wants in ("method", "reason", "keywords") or span is None)
    listing, speaking = False, statement.speaker
    for following in statements[at + 1 :]:
        if following.only_points:
            break
        if following.is_code:
            text += f"\n{_code(following)}"
            break
        is_item = re.match(r"[-*+] |\d+[.)] ", following.hit.text[following.start :]) is not None
        listing = is_item and (listing or text.endswith(":"))
        if not (listing or text.endswith((":", "?")) or count_words(text) < 5) and (
            is_item or (spare := spare - 1) < 0
        ):
            break
        if count_words(f"{text} {following.text}") > ANSWER_WORDS or following.text.startswith(("|", "#")):
            break
        if following.turn != statement.turn and not statement.text.endswith("?"):
            break
        if listing:
            text += f"\n{following.text}" if following.text[0].isdigit() else f"\n- {following.text}"
            continue
        new_voice = following.speaker and following.speaker not in (statement.speaker, speaking)
        speaking = following.speaker
        text += f" {following.speaker}: {following.text}" if new_voice else f" {following.text}"
    return f"{statement.speaker}: {text}" if statement.speaker else text


def _table_row(row: Statement, before: list[Statement]) -> str:
    """Each cell under its column's name."""
    header = row.hit.context or next((other.text for other in before if other.text.startswith("|")), "")
    names, cells = ([cell.strip() for cell in line.strip("|").split("|")] for line in (header, row.text))
    if len(names) != len(cells):
        return ", ".join(filter(None, cells))
    return ", ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell)


def _code(statement: Statement) -> str:
    lines = statement.text.splitlines()
    return statement.text if len(lines) <= _CODE_LINES else "\n".join([*lines[: _CODE_LINES - 2], "…", "```"])


def _around(text: str, span: str | None) -> str:
    """A very long sentence, cut to the stretch that holds the span."""
    words = text.split()
    if len(words) <= ANSWER_WORDS or not span or span not in text:
        return text
    end = max(len(text[: text.index(span) + len(span)].split()) + 10, ANSWER_WORDS)
    start = max(end - ANSWER_WORDS, 0)
    return "… " * (start > 0) + " ".join(words[start:end]) + " …" * (end < len(words))
