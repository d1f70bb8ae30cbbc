"""Every single day, month, quarter, season or year that a folded text may name, and where."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from second_brain.language.dates import ENGLISH_MONTHS, MONTHS, find_date

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
COUNTS = {"a": 1, "few": 3, "couple of": 2} | {word: number for number, word in enumerate(_NUMBERS, 1)}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_DAYS_AWAY = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "this morning": 0}
_DAYS_AWAY |= {"tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
_STEPS = {"last": -1, "this": 0, "next": 1}
_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
COUNT = rf"(\d{{1,3}}|{'|'.join(COUNTS)}) (day|week|month|year)s?"
_YEAR = r"(?:19|20)\d\d"
_STEP = r"(?:(?<!the )(?P<step>last|this|next) )?"
_OF_YEAR = rf"(?:,? (?:of |in )?(?:(?P<year>{_YEAR})|(?P<year_step>last|this|next) year)| of the year)?"
_PART = rf"(?P<nth>{'|'.join(_ORDINALS)}) (?P<part>quarter|half(?=,? (?:of )?(?:{_YEAR}|(?:the|last|this|next) year)))"
_WHEN = r"\b(?:in|during|throughout|since|until|till|before|after|early|late|mid|(?:end|start|beginning) of)[ -]"

# These months are people too, so they need a word of time before them, or talk of sums and deadlines.
_ALSO_NAMES = {"jan", "mar", "april", "may", "june", "jun", "august"}
_RECKONING = re.compile(
    r"\b(?:total|sum|average|how many|how much|spen[dt]\w*|costs?|expenses?|bills?|invoices?|rent|budget|income|sales"
    r"|due|deadlines?|tasks?|entries|journal)\b"
)
_BEFORE_PERSON_OR_VERB = re.compile(
    r"\b(?:with|to|and|did|does|do|is|was|has|will|would|can|should|i|we|you|they|he|she|it|a|ask\w*|tell|told"
    r"|call\w*|me[e]?t|owe[ds]?|pay|paid|give|gave|len[dt]|(?:gifts?|presents?) (?:for|from)|spen[dt] on) $"
)
_AFTER_PERSON_OR_VERB = re.compile(
    r" (?:sa(?:id|ys?)|told|owes?|paid|gave|sent|wants?|thinks?|on|to|through|past|against)\b"
    r"|['’]s (?:birthday|wedding|party|phone|number|address|gift|present)\b"
)


@dataclass(frozen=True)
class Stretch:
    at: tuple[int, int]
    start: date
    end: date
    yearless: bool = False
    relative: bool = False
    plain: bool = True
    """False where the words are a time only as part of a range or a limit, like the "may" of "march to may"."""
    loose: bool = False


def months(year: int, month: int, count: int = 1) -> tuple[date, date]:
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    return date(first_year, first + 1, 1), date(last_year, last + 1, calendar.monthrange(last_year, last + 1)[1])


def find_stretches(text: str, today: date, order: str | None, ahead: bool) -> list[Stretch]:
    """In the order of the text. Of two that share words, the longer is kept."""
    found = [
        *_near_days(text, today, ahead),
        *_units(text, today),
        *_written_days(text, today, order, ahead),
        *_parts_of_years(text, today, ahead),
        *_in_digits(text),
    ]
    kept: list[Stretch] = []
    for stretch in sorted(found, key=lambda stretch: stretch.at[0] - stretch.at[1]):
        if all(stretch.at[1] <= other.at[0] or other.at[1] <= stretch.at[0] for other in kept):
            kept.append(stretch)
    return sorted(kept, key=lambda stretch: stretch.at)


def _follows(pattern: str, match: re.Match[str]) -> bool:
    return bool(re.search(rf"(?:{pattern})$", match.string[: match.start()]))


def _near_days(text: str, today: date, ahead: bool) -> Iterator[Stretch]:
    def away(match: re.Match[str], first: int, last: int, *, plain: bool = True) -> Stretch:
        start, end = today + timedelta(first), today + timedelta(last)
        return Stretch(match.span(), start, end, relative=True, plain=plain, loose=last > 0)

    for match in re.finditer(rf"\b(?:{'|'.join(_DAYS_AWAY)})\b", text):
        yield away(match, _DAYS_AWAY[match[0]], _DAYS_AWAY[match[0]])
    for match in re.finditer(rf"\b(?:(last|past|next|coming) )?{COUNT}( ago)?\b", text):
        unit = _UNIT_DAYS[match[3]]
        count = COUNTS.get(match[2]) or int(match[2])
        days = count * 365 // 12 if match[3] == "month" and count >= 12 else count * unit
        if match[1]:
            yield away(match, -days, 0) if match[1] in ("last", "past") else away(match, 0, days)
        elif match[4]:
            yield away(match, -days - unit // 2, -days + unit // 2)
    for match in re.finditer(rf"\b{_STEP}({'|'.join(WEEKDAYS)})\b", text):
        days = WEEKDAYS.index(match[2]) - today.weekday()
        if match["step"] == "last":
            days = days % 7 - 7
        elif match["step"] == "next":
            days = days % 7 or 7
        elif ahead or _follows(r"\bby ", match):
            days %= 7
        elif not match["step"]:
            days = -(-days % 7)
        # "The class on Monday" is as often every Monday.
        yield away(match, days, days, plain=bool(match["step"]) or (ahead and not _follows("every ", match)))


def _units(text: str, today: date) -> Iterator[Stretch]:
    def whole(unit: str, step: int) -> tuple[date, date]:
        monday = today + timedelta(7 * step - today.weekday())
        return {
            "week": (monday, monday + timedelta(6)),
            "weekend": (monday + timedelta(5), monday + timedelta(6)),
            "month": months(today.year, today.month + step),
            "quarter": months(today.year, (today.month - 1) // 3 * 3 + 1 + 3 * step, 3),
            "year": months(today.year + step, 1, 12),
        }[unit]

    units = "(weekend|week|month|quarter|year)"
    for match in re.finditer(rf"(?<!the )\b(last|this|next) {units}\b(?! of)", text):
        start, end = whole(match[2], _STEPS[match[1]])
        yield Stretch(match.span(), start, end, relative=True, loose=start > today)
    for match in re.finditer(rf"\b{units}[ -]to[ -]date\b|\bytd\b", text):
        yield Stretch(match.span(), whole(match[1] or "year", 0)[0], today, relative=True)
    for match in re.finditer(rf"\bend of (?:the |(last|this|next) )?{units}\b(?! of)", text):
        end = whole(match[2], _STEPS[match[1] or "this"])[1]
        yield Stretch(match.span(), end, end, relative=True, loose=True)


def _written_days(text: str, today: date, order: str | None, ahead: bool) -> Iterator[Stretch]:
    while written := find_date(text, order):
        at = re.search(rf"(?<!\d){re.escape(written.spelling)}(?!\d)", text)
        if not at:
            return
        text = text[: at.start()] + "#" * len(at[0]) + text[at.end() :]
        day = written.in_year(written.year or today.year)
        if written.year is None and (day < today if ahead else day > today):
            day = written.in_year(today.year + (1 if ahead else -1))
        if not written.ambiguous:
            yield Stretch(at.span(), day, day, yearless=written.year is None)


def _parts_of_years(text: str, today: date, ahead: bool) -> Iterator[Stretch]:
    def placed(match: re.Match[str], month: int, count: int, *, plain: bool, loose: bool) -> Stretch:
        step, year = match["step"], int(match["year"] or 0)
        if match["year_step"] or match[0].endswith("the year"):
            year = today.year + _STEPS[match["year_step"] or "this"]
        around = [months(today.year + away, month, count) for away in range(-2, 3)]
        if year:
            days = months(year, month, count)
        elif step == "last":
            days = max(days for days in around if days[1] < today)
        elif step == "next":
            days = min(days for days in around if days[0] > today)
        elif ahead:
            days = min(days for days in around if days[1] >= today)
        elif step == "this":
            days = next((days for days in around if days[0] <= today <= days[1]), months(today.year, month, count))
        else:
            days = max(days for days in around if days[0] <= today)
        yearless = not (year or step)
        return Stretch(match.span(), *days, yearless, plain=plain or not yearless, loose=loose or step == "next")

    for match in re.finditer(rf"\b{_STEP}(?P<name>{'|'.join(MONTHS)})\b{_OF_YEAR}\b", text):
        if match["year"] or (match["name"] in ENGLISH_MONTHS and not _is_modal(match)):
            bare = match[0] == match["name"] and not _follows(rf"{_WHEN}|\b(?:from|of) ", match)
            yield placed(match, MONTHS[match["name"]], 1, plain=_is_month(match), loose=bare)
    for match in re.finditer(rf"\b{_STEP}(?:(?:(?P<led>{_YEAR})[ -]?)?q(?P<q>[1-4])|{_PART}){_OF_YEAR}\b", text):
        nth, count = int(match["q"] or _ORDINALS[match["nth"]]), 6 if match["part"] == "half" else 3
        first = (nth - 1) * count + 1
        if match["led"]:
            yield Stretch(match.span(), *months(int(match["led"]), first, count), loose=True)
        elif first <= 12:
            plain = bool(match["q"]) or not text.startswith(" of ", match.end())
            yield placed(match, first, count, plain=plain, loose=True)
    for match in re.finditer(rf"\b{_STEP}(?P<name>{'|'.join(_SEASONS)}){_OF_YEAR}\b", text):
        plain = _follows(rf"(?:{_WHEN}|\bover )(?:the )?", match)
        if match["step"] or not text.startswith(" of ", match.end()):
            yield placed(match, _SEASONS[match["name"]], 3, plain=plain, loose=True)


def _is_modal(match: re.Match[str]) -> bool:
    verb = r" (?:i|we|you|be|have|not|help|need|take|cost|seem|mean|work|change|cause)\b"
    return match["name"] == "may" and not _follows(_WHEN, match) and bool(re.match(verb, match.string[match.end() :]))


def _is_month(match: re.Match[str]) -> bool:
    """Whether a month's name by itself is the month, and neither a person nor a verb."""
    name, before, after = match["name"], match.string[: match.start()], match.string[match.end() :]
    if _follows(_WHEN, match) or (name not in _ALSO_NAMES and name != "march"):
        return True
    if name == "march" and _follows(r"\b(?:for|from|of|by) ", match):
        return True
    if _BEFORE_PERSON_OR_VERB.search(before) or _AFTER_PERSON_OR_VERB.match(after):
        return False
    if name in ("may", "june", "august") and _follows(r"\b(?:from|of) ", match):
        return True
    if name == "march":
        return not _follows(r"\b(?:the|protest|long) ", match) or bool(_RECKONING.match(after.lstrip()))
    if name == "may" and re.match(r" \w", after) and not _follows(r"\b(?:for|from|of|by|the|my) ", match):
        return False
    return bool(_RECKONING.search(match.string))


def _in_digits(text: str) -> Iterator[Stretch]:
    month = r"(0?[1-9]|1[0-2])"
    for match in re.finditer(rf"(?<![\w/.-])(?:{month}/({_YEAR})|({_YEAR})[-/]{month})(?![\w/]|[-.]\d)", text):
        yield Stretch(match.span(), *months(int(match[2] or match[3]), int(match[1] or match[4])))
    for match in re.finditer(rf"\b{_YEAR}\b(?![-/.]\d\d?\b| (?:euros?|dollars|pounds|km|miles|steps|words)\b)", text):
        plain = _follows(r"\b(?:in|during|from) ", match)
        yield Stretch(match.span(), *months(int(match[0]), 1, 12), plain=plain)
