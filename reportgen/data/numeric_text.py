"""Decides whether a column of text holds numbers, and reads them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.ledger import Ledger
from reportgen.data.numbers import MISSING_MARKS, Written, is_missing_mark, proved_mark, take_apart
from reportgen.data.raw import Cells, holds_any

SAMPLE = 20
MOST_STRAYS = 0.2  # the share of cells that may be text in a numeric column
FEW_VALUES = 12
_INFINITIES = {"inf", "infinity"}
_BLANKS = ("", "NA")  # too usual to be worth a note
_MARKS = pa.array(sorted({spelling for mark in MISSING_MARKS for spelling in (mark, mark.upper())}))


class AmbiguousMark(Exception):
    """Nothing in a column says whether its 1,234 is a thousand or a little over one."""

    def __init__(self, example: str, separator: str, looks_grouped: bool) -> None:
        self.example, self.separator, self.looks_grouped = example, separator, looks_grouped


@dataclass(frozen=True)
class Marks:
    """The decimal mark that the user gave, and the one to use where a column's own cells prove none."""

    given: str | None = None
    otherwise: str | None = None


def read_plain(name: str, cells: Cells, marks: Marks, ledger: Ledger) -> Cells | None:
    """The numbers of a column that holds nothing but digits and one decimal mark, without a pass in Python."""
    sample = [take_apart(text) for text in cells[:SAMPLE].to_pylist() if text and not is_missing_mark(text)]
    if not all(sample):
        return None
    mark = marks.given or proved_mark(sample)
    blank = pc.is_in(cells, _MARKS)
    marked = cells.filter(blank)
    if len(marked):
        cells = pc.if_else(blank, pa.scalar(None, cells.type), cells)
    if holds_any(cells, {".": "xX", ",": ".xX", None: ".,xX"}[mark]):  # Arrow would take 0x1F for a number
        return None
    try:
        numbers = pc.cast(pc.replace_substring(cells, ",", ".") if mark == "," else cells, pa.float64())
    except pa.ArrowInvalid:
        return None
    if counts := Counter(text for text in marked.to_pylist() if text not in _BLANKS):
        ledger.column("missing-marks", name, counts.total(), counts)
    if mark:
        ledger.decimal_marks.add(mark)
    if mark == ",":
        ledger.column("decimal-comma", name, len(cells) - cells.null_count)
    return numbers


def read_written(
    name: str, texts: list[str], counts: np.ndarray, stored: frozenset[str], marks: Marks, ledger: Ledger
) -> tuple[np.ndarray, np.ndarray] | None:
    """The number that each distinct text stands for, and which texts are strays; None for a column of labels."""
    spread = texts[:: max(1, len(texts) // 200)]
    if len(spread) > 50 and sum(take_apart(text) is not None for text in spread) < len(spread) / 4:
        return None
    written = [None if text in stored else take_apart(text) for text in texts]
    blank = np.array([is_missing_mark(text) for text in texts], bool)
    values = np.array([float(text) if text in stored or _is_infinity(text) else np.nan for text in texts])
    readable = ~np.isnan(values) | np.array([number is not None for number in written], bool)
    if not _mostly_numbers(counts[readable], counts[~readable & ~blank]):
        return None

    unit = _commonest_unit(written, counts)
    mark = _decimal_mark(texts, written, marks)
    used = [i for i, number in enumerate(written) if number and mark in number.marks and number.unit in ("", unit)]
    numbers = [number for i in used if (number := written[i])]
    values[used] = [number.value(mark) for number in numbers]
    strays = np.isnan(values) & ~blank
    if not _mostly_numbers(counts[~np.isnan(values)], counts[strays]):
        if counts[readable & strays].sum():
            ledger.column("mixed-numbers", name, counts[strays].sum(), (texts[i] for i in np.flatnonzero(strays)))
        return None

    recorded: set[int] = set()

    def record(code: str, positions: list[int]) -> None:
        recorded.update(positions)
        if positions:
            ledger.column(code, name, counts[positions].sum(), [texts[i] for i in positions[:3]])

    with_unit = [i for i, number in zip(used, numbers, strict=True) if number.unit]
    if unit == "%" and _among_fractions(values, with_unit):
        values[with_unit] /= 100
        record("percent-as-fraction", with_unit)
    else:
        record("units", with_unit)
    separators = set(",.' ") - {mark}
    record("thousands", [i for i, number in zip(used, numbers, strict=True) if separators & set(number.digits)])
    record("decimal-comma", [i for i in used if mark == "," and "," in texts[i]])
    record("negatives", [i for i in used if values[i] < 0 and "-" not in texts[i].strip()[:-1]])
    record("respelt", [i for i in used if i not in recorded and not _is_plain(texts[i])])
    record("missing-marks", [int(i) for i in np.flatnonzero(blank) if texts[i].strip() not in _BLANKS])
    if any(number.marks == mark for number in numbers):
        ledger.decimal_marks.add(mark)
    return values, strays


def _is_plain(text: str) -> bool:
    """As any program would read it: unlike full-width digits, or a space after the sign."""
    return text.isascii() and " " not in text.strip()


def _is_infinity(text: str) -> bool:
    return text.strip().lower().removeprefix("-") in _INFINITIES


def _mostly_numbers(numbers: np.ndarray, strays: np.ndarray) -> bool:
    """Judged on the cell counts of each distinct number and each distinct other text."""
    if not len(strays):
        return True
    share = strays.sum() / (strays.sum() + numbers.sum())
    if len(numbers) <= FEW_VALUES and strays.max() > 1 and share > 0.01:
        return False  # a scale such as 0, 1, 2, 3+
    lone_mark = len(strays) == 1 and (len(numbers) > FEW_VALUES or (strays[0] == 1 and len(numbers) > 2))
    return bool(share <= MOST_STRAYS or lone_mark)


def _commonest_unit(written: list[Written | None], counts: np.ndarray) -> str:
    units: Counter[str] = Counter()
    for number, count in zip(written, counts.tolist(), strict=True):
        if number and number.unit:
            units[number.unit] += count
    return units.most_common(1)[0][0] if units else ""


def _decimal_mark(texts: list[str], written: list[Written | None], marks: Marks) -> str:
    if mark := marks.given or proved_mark(written) or marks.otherwise:
        return mark
    for text, number in zip(texts, written, strict=True):
        if number and number.is_ambiguous:
            # Beside 477, the 1,395 is in thousands: decimals written to three places would make it 477,000.
            bare = any(other and len(other.digits) == 3 and other.digits.isdigit() for other in written)
            separator = "," if "," in number.digits else "."
            raise AmbiguousMark(text.strip(), separator, bare or number.unit in ("₩", "원", "명", "개", "건"))
    return "."


def _among_fractions(values: np.ndarray, percentages: list[int]) -> bool:
    """Whether cells such as 5% stand among shares such as 0.04."""
    bare = np.abs(np.delete(values, percentages))
    bare = bare[bare > 0]
    are_apart = len(bare) > 1 and bool(np.median(np.abs(values[percentages])) > 1)
    return (len(bare) > len(percentages) or are_apart) and bool(bare.max() <= 1)
