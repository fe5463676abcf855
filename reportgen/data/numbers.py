"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 5%, (3.2), 70 kg."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", "−", ".", "..", "...", "…", ":", "*", "na", "n/a", "n.a.", "n.a", "n/d"}
    | {
        "nan",
        "null",
        "\\n",
        "<na>",
        "nat",
        "missing",
        "#n/a",
        "#div/0!",
        "#value!",
        "#ref!",
        "#name?",
        "#num!",
        "#null!",
    }
)

CURRENCY = r"(?:US|R|A|C|HK|NT)?\$|[€£¥₩₹₽₺₫₱฿\\]|USD|EUR|GBP|KRW|JPY|CHF|INR|Rs\.?"
# A closed list, since "1st", "2Story" and "5A" are labels.
_UNITS = (
    r"%|‰|°[CF]?|[mkµμ]?g|[mck]?m[23]?|m[lL]|km/h|mph|mpg|lbs?|oz|ft|sq ?ft|k?Wh|kW|hp|bhp|cc|CC|kcal|ms|sec|min|hrs?"
    r"|hours?|days?|months?|years?|yrs?|kr|zł|[천만억]?원|명|개|건|세|점|회|평|시간|분"
)
_NUMBER = re.compile(
    rf"(?P<open>\()? ?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?P<after>{CURRENCY}|{_UNITS})? ?(?P<close>[-)])?"
)
_SYMBOLS = str.maketrans("−–’", "--'")


def _digits_pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"  # the second is India's 12,34,567
    return re.compile(rf"(?:\d*|{grouped})(?:[{mark}]\d*)?")


_VALID = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class Written(NamedTuple):
    """A number taken apart, before its decimal mark is known."""

    sign: str
    digits: str
    exponent: str
    unit: str
    marks: str  # the decimal marks under which the digits make sense

    @property
    def is_ambiguous(self) -> bool:
        """Whether it is one number with a decimal point and another with a decimal comma, as 1,234 is."""
        return len(self.marks) == 2 and ("," in self.digits or "." in self.digits)

    def value(self, mark: str) -> float:
        return float(self.sign + self.digits.translate(_TO_PLAIN[mark]) + self.exponent)


def is_missing_mark(text: str) -> bool:
    return text.strip().lower() in MISSING_MARKS


def take_apart(text: str) -> Written | None:
    """The parts of a written number, or None for any other text."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    match = _NUMBER.fullmatch(text.strip())
    if not match:
        return None
    opening, sign, before, inner, digits, exponent, after, closing = match.groups("")
    signs = opening + sign + inner + closing
    if signs not in ("", "+", "-", "()"):
        return None
    marks = ("." if _VALID["."].fullmatch(digits) else "") + ("," if _VALID[","].fullmatch(digits) else "")
    if exponent and len(marks) == 2:  # nobody groups thousands in 1.234e5
        marks = "," if "," in digits else "." if "." in digits else marks
    return Written("" if signs in ("", "+") else "-", digits, exponent, before + after, marks) if marks else None


def proved_mark(numbers: Iterable[Written | None]) -> str | None:
    """The decimal mark that most of these numbers can't do without, if any can't."""
    marks = [number.marks for number in numbers if number]
    points, commas = marks.count("."), marks.count(",")
    return None if not points + commas else "." if points >= commas else ","
