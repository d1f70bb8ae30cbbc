"""Numbers as people write them in cells: with currency signs, units, separators and brackets."""

import re
import unicodedata
from typing import Literal, NamedTuple

from second_brain.language.dates import MONTHS
from second_brain.language.terms import fold

CURRENCY_SIGNS = "$£€¥₹₩₽₺₪₫฿₴₦"
_CODES = """usd eur gbp chf jpy cad aud nzd inr sek nok dkk isk pln czk huf ron bgn uah rub cny rmb hkd sgd twd krw
    myr thb idr vnd pkr bdt lkr aed sar ils egp ngn kes ghs ugx tzs zar brl mxn ars clp
    kr rs rp rm ksh lei zł kč fr yen 円 元""".split()
_CURRENCY = rf"(?:[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|(?i:{'|'.join(_CODES)})\.?)"
# After a number, "st" and "pm" make it a place or a time of day.
_UNIT = r"(?!(?:st|nd|rd|th|am|pm|AM|PM)\b)[^\W\d_]{1,10}(?:/\w{1,5})?\.?"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])? ?(?:(?P<before>{_CURRENCY}) ?)?(?P<inner>[-−–(])?"
    r"(?P<digits>\d+(?:[.,]\d+|['’ ]\d{3}(?!\d))*|\.\d+)(?:,-|/-)?"
    rf"(?: ?(?P<after>{_CURRENCY}|%|°[CF]?|/ ?(?:5|10|100)|/?{_UNIT}))?"
    r"(?P<close>\))?(?P<trailing>-)?\*{0,2}"
)
_DURATION = re.compile(r"(\d+) ?(?:h|hrs?|hours?) ?(\d+) ?(?:m|mins?|minutes?)?")
_STARS = re.compile("([★⭐]+)☆*")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:,\d{3})*)")
_PLAIN = re.compile(rf"(-?)([{CURRENCY_SIGNS}]?)((?:0|[1-9]\d*+)(?:[.,]\d++)?)")
_EXPONENT = re.compile(r"(-?)(\d(?:[.,]\d++)?)[eE]([-+]\d\d?)")
_WIDE = re.compile("[\xa0\u2009\u202f\uff01-\uffe6]")
_LONGEST = 40
_TIMES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9}
# Only after a currency: 5k is also a run, and 5m a length.
_TIMES_OF_MONEY = _TIMES | {"k": 1e3, "m": 1e6}
_SIGNS = {"eur": "€", "gbp": "£", "usd": "$", "us$": "$", "inr": "₹", "rs": "₹", "jpy": "¥", "yen": "¥", "円": "¥"}
Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")


class Amount(NamedTuple):
    digits: str
    times: float = 1
    """Below zero for a negative amount."""
    before: str = ""
    after: str = ""

    @property
    def unit(self) -> str:
        return self.before or self.after

    def value(self, decimal_mark: str) -> float | None:
        """None if the digits are no number with that mark."""
        whole, _, fraction = self.digits.partition(decimal_mark)
        if not whole.isdecimal() and whole:
            if not _GROUPED.fullmatch(re.sub(r"\D", ",", whole)):
                return None
            whole = re.sub(r"\D", "", whole)
        if (fraction and not fraction.isdecimal()) or len(whole) > 15:
            return None
        number = float(f"{whole or 0}.{fraction or 0}")
        return number * self.times if abs(self.times) == 1 else float(f"{number * self.times:.15g}")


def read_amount(cell: str) -> Amount | None:
    """None for anything but one amount. A day such as 7 Dec is none, nor is a code with its leading zero."""
    if len(cell) > _LONGEST:
        return None
    if plain := _PLAIN.fullmatch(cell):
        return Amount(plain[3], -1 if plain[1] else 1, plain[2])
    # A fourth decimal keeps the 1.250 of 1.250E+03 from being taken for thousands.
    if power := _EXPONENT.fullmatch(cell):
        return Amount(power[2].replace(",", ".").ljust(6 * (len(power[2]) == 5), "0"), float(f"{power[1]}1e{power[3]}"))
    if duration := _DURATION.fullmatch(cell):
        return Amount(str(60 * int(duration[1]) + int(duration[2])), after="min")
    if stars := _STARS.fullmatch(cell.replace("\ufe0f", "")):
        return Amount(str(len(stars[1])))
    found = _AMOUNT.fullmatch(_WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), cell))
    if not found or re.match(r"0\d", found["digits"]) or (found["sign"] == "+" and len(found["digits"]) > 10):
        return None
    if bool(found["close"]) != (bool(found["open"]) or found["inner"] == "("):
        return None
    negative = bool(found["close"] or found["inner"] or found["trailing"]) or found["sign"] not in (None, "+")
    before, after = found["before"] or "", found["after"] or ""
    if fold(after).rstrip(".") in MONTHS:
        return None
    times = (_TIMES_OF_MONEY if before else _TIMES).get(after.lower(), 1)
    return Amount(found["digits"], -times if negative else times, before, after if times == 1 else "")


def currency_of(unit: str) -> str:
    """One spelling for a currency's sign and its code. Empty for any other unit."""
    spelled = unit.lower().rstrip(".")
    return _SIGNS.get(spelled, spelled) if re.fullmatch(_CURRENCY, unit) else ""
