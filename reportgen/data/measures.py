"""Measurements written with words or signs, as numbers. It takes a whole column to tell them from labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from reportgen.data.dates import looks_like_date
from reportgen.data.durations import as_numbers_of_time
from reportgen.data.numbers import CURRENCY, is_missing_mark, take_apart

_SAMPLE = 200
_MOST_OTHERS = 0.2  # of the distinct texts
_FEW_VALUES = 12
_NUMBER = r"[-+]?[.,]?\d(?:[\d.,']*\d)?"
_UNIT = r"(?:[^\W\d_]|[°/])(?:[^\W_]|[°/%·^.]){0,11}"
_WITH_UNIT = re.compile(rf"({_NUMBER})( ?)({_UNIT})")
_NO_UNIT = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|([ap]\.?m\.?|th|[조반번호동기]|호선)$")
_MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])/\d\d")
_POWERS = {"k": 3, "K": 3, "천": 3, "만": 4, "M": 6, "m": 6, "mn": 6, "백만": 6, "억": 8, "B": 9, "bn": 9, "조": 12}
_PLAINLY_NUMBERS = {"k", "K", "천", "만", "백만", "억", "mn", "bn"}
_SHORTENED = re.compile(rf"(-?(?:{CURRENCY})? ?{_NUMBER}) ?({'|'.join(_POWERS)})( ?(?:{CURRENCY}|원|명))?")
_ACCOUNTING_ZERO = re.compile(rf"(?:{CURRENCY}) *[-–]|[-–] *(?:{CURRENCY})")
_CODE_LIST = re.compile(r"[1-9]\d?(, ?[1-9]\d?)*")
_AMOUNT = rf"[<>~≈≤≥]? ?(?:{CURRENCY})? ?{_NUMBER}"
_MEASUREMENT = re.compile(
    rf"{_AMOUNT}(?: ?(?:{_UNIT}|[%'\"+]))?(?: ?[-–~/x×:]? ?\d{{1,4}}(?:[.,]\d+)? ?(?:{_UNIT}|[%'\"])?)?"
)


class Respelling(NamedTuple):
    note: str  # its code
    texts: list[str]

    @property
    def is_exact(self) -> bool:
        """Whether the numbers were computed, so that no decimal mark of the file's applies to them."""
        return self.note == "clock-times"


def respell(texts: list[str], cells: int) -> Respelling | None:
    """From a column's distinct texts. Those that no rule concerns stay as they are."""
    sample = [text for text in texts[:: max(1, len(texts) // _SAMPLE)] if not is_missing_mark(text)]
    if 2 * sum(any(map(str.isdigit, text)) and len(text) < 40 for text in sample) < len(sample):
        return None
    tidy = [unicodedata.normalize("NFKC", text).strip() for text in texts]
    filled = [text for text in tidy if not is_missing_mark(text)]
    is_scale = len(filled) <= min(_FEW_VALUES, cells / 2)
    rules: dict[str, Callable[[list[str]], dict[str, str]]] = {
        "accounting-zeros": _accounting_zeros,
        "clock-times": partial(as_numbers_of_time, is_scale=is_scale),
        "shortened": partial(_lengthened, is_scale=is_scale),
        "units": _without_shared_unit,
    }
    for note, rule in rules.items():
        if numbers := rule(filled):
            return Respelling(note, [numbers.get(plain, text) for plain, text in zip(tidy, texts, strict=True)])
    return None


def _accounting_zeros(texts: list[str]) -> dict[str, str]:
    zeros = [text for text in texts if _ACCOUNTING_ZERO.fullmatch(text)]
    return dict.fromkeys(zeros, "0") if len(zeros) < len(texts) else {}


def _lengthened(texts: list[str], is_scale: bool) -> dict[str, str]:
    """1.2K and $3M. But 4K and 8K are labels, 12B is a flat, 25M is a man, and 400m is a race."""
    found = {text: match for text in texts if (match := _SHORTENED.fullmatch(text))}
    suffixes = {match[2] for match in found.values()}
    is_money = any(match[3] or not re.fullmatch(_NUMBER, match[1]) for match in found.values())
    if len(suffixes) == 1 and len(found) == len(texts) and (take_apart(texts[0]) or " " in texts[0]):
        return {}  # a unit, as in 5만원 or 300 K
    if not is_money:
        others = sum(text not in found and not take_apart(text) for text in texts)
        has_decimals = any("." in match[1] for match in found.values())
        is_believed = not suffixes.isdisjoint(_PLAINLY_NUMBERS) or (has_decimals and len(found) < len(texts))
        is_varied = has_decimals or (len(texts) > _FEW_VALUES and len(found) > 1)
        if is_scale or "m" in suffixes or others > _MOST_OTHERS * len(texts) or not (is_believed and is_varied):
            return {}
    return {text: f"{match[1]}e{_POWERS[match[2]]}{match[3] or ''}" for text, match in found.items()}


def _without_shared_unit(texts: list[str]) -> dict[str, str]:
    """Any word that follows nearly every number. Where it is joined to a few, as in 2Story, they are labels."""
    found = {text: match for text in texts if not take_apart(text) and (match := _WITH_UNIT.fullmatch(text))}
    units = {text: _unit_of(match[3]) for text, match in found.items()}
    if not units:
        return {}
    unit = Counter(units.values()).most_common(1)[0][0]
    alike = {text: match for text, match in found.items() if units[text] == unit}
    others = [text for text in texts if text not in alike and not ((number := take_apart(text)) and not number.unit)]
    if len(alike) < max(3, len(texts) / 2) or len(others) > _MOST_OTHERS * len(texts) or _NO_UNIT.match(unit):
        return {}
    is_spaced, has_decimals = all(m[2] for m in alike.values()), any("." in m[1] for m in alike.values())
    is_letter = len(unit) == 1 and unit.isascii() and not has_decimals  # as in flat 12A
    if not (is_spaced or (len(alike) > _FEW_VALUES and not is_letter)):
        return {}
    return {text: match[1] for text, match in alike.items()}


def _unit_of(written: str) -> str:
    """Case tells mW from MW, and nothing in a longer word."""
    return written.casefold().removesuffix("s") if len(written) > 2 else written


def are_code_lists(texts: list[str], expects_decimals: bool) -> bool:
    """Whether these answer "tick all that apply", as 1,3 and 2 do. Decimals would not always ascend."""
    filled = [text.strip() for text in texts if not is_missing_mark(text)]
    if not all(map(_CODE_LIST.fullmatch, filled)):
        return False
    answers = [[int(code) for code in text.split(",")] for text in filled]
    lists, singles = [codes for codes in answers if codes[1:]], {codes[0] for codes in answers if not codes[1:]}
    if not lists or any(codes != sorted(set(codes)) for codes in lists):
        return False
    later = {code for codes in lists for code in codes[1:]}
    are_known_codes = later != {5} and 2 * len(later & singles) >= len(later) and max(later) <= max(singles) + 1
    return any(codes[2:] for codes in lists) or (are_known_codes and not expects_decimals)


def look_like_measurements(labels: tuple[str, ...]) -> bool:
    """Of labels that could not be read as numbers, as with mixed units, 120/80 or 5'11"."""
    sample = labels[:: max(1, len(labels) // _SAMPLE)]
    if all(looks_like_date(label) or _MONTH_AND_YEAR.fullmatch(label) for label in sample):
        return False
    is_serial = len(set(map(len, sample))) == 1 and not any(" " in label or "." in label for label in sample)
    matches = sum(bool(_MEASUREMENT.fullmatch(label)) and not re.search(r"\d{7}", label) for label in sample)
    return not is_serial and matches >= (1 - _MOST_OTHERS) * len(sample)
